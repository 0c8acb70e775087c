#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "debug/object.hpp"
#include "debug/variables.hpp"

namespace heddle::check {

/// An address within the current instruction of each frame of a host thread, innermost first.
using Stack = std::vector<std::uintptr_t>;

Stack current_stack();

/// The program's own frames of a stack in this process.
std::vector<debug::Frame> host_frames(std::span<const std::uintptr_t> stack);

/// Something that the host did. Any part may be null.
struct Event {
  auto operator<=>(const Event&) const = default;

  /// The stack where there is one, and else the construct's line.
  std::vector<debug::Frame> frames() const;
  /// " by ROUTINE at LINE", and the rest of the stack on lines of its own.
  std::string describe() const;

  const char* site = nullptr;  ///< As in `offload::Site`.
  const char* routine = nullptr;
  const Stack* stack = nullptr;
};

/// "flux[0:250]" for a name as in `offload::Name`. Empty if the compiler did not say.
std::string variable_in(const char* name);
/// The variable that the name is of, if the name is no more than that and a section.
std::optional<debug::Declaration> declaration_in(const char* name);

/// Keeps what reports may need for good, as the library that a text is in may be unloaded, and the latest launches.
class History {
 public:
  explicit History(std::size_t launches_kept) : launches_kept_(launches_kept) {}

  const char* keep(const char* text);
  const Stack* keep(Stack stack) { return &*stacks_.insert(std::move(stack)).first; }

  /// On the thread that launches it.
  void add_launch(const char* kernel, Event event);
  /// Lines for a report, the latest first.
  std::string describe_launches() const;
  Event last_launch() const { return launches_.empty() ? Event{} : launches_.back().event; }

 private:
  struct Launch {
    const char* kernel;
    Event event;
    std::uint64_t first;  ///< Launches count from 1. Those in a row of one kernel from one place share an entry.
    std::uint64_t last;
  };

  /// Flang's sites name no file. The stack does, and is taken only the first time.
  const char* with_file(const char* site);

  const std::size_t launches_kept_;
  std::set<std::string, std::less<>> texts_;
  std::set<Stack> stacks_;
  std::map<const char*, const char*> sites_with_files_;
  std::deque<Launch> launches_;
};

}  // namespace heddle::check
