#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/elf_file.hpp"
#include "recordings/compare.hpp"
#include "recordings/rebuilt_image.hpp"
#include "recordings/relocation.hpp"
#include "recordings/replay_device.hpp"

namespace heddle::recordings {

/// Where the launches of one recorded device are run again, one at a time. It keeps their images loaded.
class Stage {
 public:
  /// `first` chooses the device. `rebuilt` may be null.
  Stage(const Request& request, Recording& recording, const Launch& first, const RebuiltProgram* rebuilt);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  std::string device_kind() const { return std::string(device_.device().describe().kind); }

  /// Gives the launch's images and variables their places. The calls below are about this launch.
  void set(const Launch& launch);
  /// Gives back the blocks that the device placed.
  void clear();

  void restore_input();
  /// Gives the time taken, in nanoseconds.
  Result<std::uint64_t> run(std::uint32_t teams, std::uint32_t threads);

  /// False for a global that this image lacks.
  bool has(const Region& region) const { return places_.contains(region.id); }
  /// What the device holds now, by the recorded addresses and with pointers as they were recorded.
  void read(std::uint64_t address, std::span<std::byte> bytes);

 private:
  struct LoadedImage {
    device::Program program;
    device::Image code;
    Range extent;  ///< Empty unless it is cpu code.
    std::map<std::string, ElfFile::Symbol> symbols;
  };

  struct Placed {
    const Region* region;
    std::uint64_t address;
  };

  const LoadedImage& load(const Region& image, const device::Image& code);
  void place_image(const Region& image, const LoadedImage& loaded);
  std::optional<std::uint64_t> find_global(const Region& global, const LoadedImage& image);
  std::uint64_t place_block(const Region& block);

  Recording& recording_;
  const RebuiltProgram* rebuilt_;
  std::vector<Bytes> trimmed_;  ///< Images must outlive what is loaded from them.
  ReplayDevice device_;
  std::map<std::pair<Id, const std::byte*>, LoadedImage> images_;

  Launch launch_;
  Snapshot input_;
  device::Kernel kernel_{};
  std::string kernel_name_;
  std::vector<void*> arguments_;
  std::map<Id, std::uint64_t> places_;
  std::map<std::uint64_t, Placed> by_recorded_address_;
  Relocation relocation_;
  Relocation inverse_;
};

}  // namespace heddle::recordings
