#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/isolated/channel.hpp"

namespace heddle::device::isolated {

struct Options {
  std::string lib_directory;  ///< Heddle's.
  DeviceAddress base = Arena::default_base(0);
  std::size_t size = Arena::kDefaultSize;
  bool has_aliases = false;
  /// A command that the helper's own is appended to, such as {"gdb", "--args"}. It has the terminal until it ends.
  std::vector<std::string> debugger;
  /// Instrumented kernels consult the arena's notes.
  bool checks_accesses = false;
  cpu_set_t processors{};  ///< Empty for those of the calling thread.
};

/// A running helper and the channel to it, for one thread at a time. It ends when this process does, and unless it is
/// under a debugger it is no child of this process, whose `wait` therefore never meets it.
class HelperProcess {
 public:
  static Result<std::unique_ptr<HelperProcess>> start(const Options& options, const Arena& arena);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  Channel& channel() const { return channel_; }

  /// Sends the message and waits for the reply. False if the helper has gone.
  bool exchange();
  /// Sends it and goes on. The next message may be written after `catch_up`.
  void post();
  void catch_up();

 private:
  explicit HelperProcess(Channel& channel) : channel_(channel) {}

  Status spawn(const Options& options, int channel_descriptor, int arena_descriptor);
  bool is_alive();
  bool has_child(bool wait);

  Channel& channel_;
  pid_t child_ = 0;
  bool is_lost_ = false;
  bool owes_reply_ = false;
  std::uint32_t replies_ = 0;
};

}  // namespace heddle::device::isolated
