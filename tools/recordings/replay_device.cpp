#include "recordings/replay_device.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstring>
#include <filesystem>

#include "audit/contract.hpp"
#include "base/math.hpp"
#include "device/image_format.hpp"
#include "device/isolated/isolated_device.hpp"
#include "heddle/program.hpp"
#include "offload/open_device.hpp"
#include "os/report.hpp"
#include "record/arena.hpp"
#include "record/device_memory.hpp"

namespace heddle::recordings {
namespace {

std::filesystem::path own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }
std::filesystem::path lib_directory() { return own_path().parent_path().parent_path(); }

offload::OpenDevice load_runtime() {
  void* const runtime = dlopen((lib_directory() / audit::kRuntimeFile).c_str(), RTLD_NOW);
  void* const entry = runtime != nullptr ? dlsym(runtime, "heddle_open_device") : nullptr;
  if (entry == nullptr) throw Problem(fmt::format("cannot use Heddle's runtime: {}", dlerror()));
  return reinterpret_cast<offload::OpenDevice>(entry);
}

std::vector<std::string> debugger_for(const std::string& kernel) {
  // The name becomes part of a command to gdb.
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '$';
  };
  if (!std::ranges::all_of(kernel, is_plain))
    throw Problem(fmt::format("gdb cannot be told of the kernel '{}'", kernel));
  return {command::find_program("gdb"),
          "-quiet",
          "-ex",
          "set breakpoint pending on",
          "-ex",
          "tbreak " + kernel,
          "-ex",
          "run",
          "--args"};
}

/// The emulator's kernels run in this process.
[[noreturn]] void restart_under_debugger(const Request& request, const std::string& kernel) {
  std::vector<std::string> words = debugger_for(kernel);
  words.push_back(own_path());
  words.insert(words.end(), request.words().begin(), request.words().end());
  words.erase(std::ranges::find(words, "--debug=1"));
  command::execute(words.front(), words);
}

}  // namespace

ReplayDevice::ReplayDevice(const Request& request, const Launch& launch, const device::Image& image,
                           const std::string& kernel) {
  std::vector<std::string> kinds{request.has("--device") ? request.text("--device") : launch.entry.device_kind};
  if (!request.has("--device") && kinds.front() == "cuda") {
    // Only the emulator lets a checker or gdb see inside GPU code.
    if (request.has("--check") || request.has("--debug")) kinds.clear();
    kinds.emplace_back("emu");
  }
  std::string refusals;
  for (const std::string& kind : kinds) {
    Status status = open(request, kind, static_cast<int>(launch.device), image, kernel);
    if (status) status = device_->accepts(image);
    if (status) {
      if (!refusals.empty()) os::note("replaying on the GPU emulator (%s)", refusals.substr(3).c_str());
      return;
    }
    refusals += fmt::format("\n  {}: {}", kind, status.error().message);
  }
  throw Problem(
      fmt::format("launch {} has {}, which cannot run here{}", launch.number, device::describe(image), refusals));
}

Status ReplayDevice::open(const Request& request, const std::string& kind, int number, const device::Image& image,
                          const std::string& kernel) {
  if (number >= kMostDevices) return Error{"there is no such device"};
  if (kind == "cpu" && !request.has("--check")) {
    auto started = device::isolated::IsolatedDevice::start(
        {.lib_directory = lib_directory(),
         .base = device::DeviceAddress{kArenas.begin + number * kArenaBytes},
         .size = kArenaBytes,
         .debugger = request.has("--debug") ? debugger_for(kernel) : std::vector<std::string>()});
    if (!started) return started.error();
    isolated_ = std::move(*started);
    device_ = isolated_.get();
    return {};
  }
  if (request.has("--debug") && kind != "emu") return Error{"gdb cannot follow its kernels; use --device emu"};
  if (request.has("--debug")) restart_under_debugger(request, kernel);

  // The runtime reads these when it is first asked for a device.
  setenv("HEDDLE_CHECK", request.has("--check") ? "1" : "0", 1);
  unsetenv("HEDDLE_RECORD");
  unsetenv("LIBOMPTARGET_RECORD");
  Result<offload::OpenedDevice> opened = offload::OpenedDevice{};
  load_runtime()(kind.c_str(), number, image, &opened);
  if (!opened) return opened.error();
  device_ = opened->device;
  checker_ = request.has("--check") ? opened->wrapper : nullptr;
  return {};
}

void ReplayDevice::provide(Range range) {
  if (kArenas.intersection(range) != range) throw Problem("the recording puts a variable where no device has memory");
  RangeSet missing;
  missing.add({chunk_of(range.begin), align_up(range.end, kChunkBytes)});
  provided_.for_each_in({chunk_of(range.begin), range.end},
                        [&](Range part) { missing.remove({part.begin, align_up(part.end, kChunkBytes)}); });
  missing.for_each([&](Range part) {
    const bool is_here = isolated_ == nullptr && has_host_memory(*device_);
    const Status mapped =
        is_here ? map_host_memory(part) : device_->map_at(device::DeviceAddress{part.begin}, part.size());
    if (!mapped) throw Problem("cannot give the device its recorded addresses: " + mapped.error().message);
    provided_.add(part);
  });
}

device::DeviceAddress ReplayDevice::map_for_checker(const Region& block, MovedBlock& moved) {
  moved.host_storage.resize(block.size + kCacheLine);
  const auto storage = reinterpret_cast<std::uintptr_t>(moved.host_storage.data());
  moved.original = &moved.host_storage[(block.address - storage) % kCacheLine];
  offload::Mapping mapping;
  mapping.range = offload::HostRange::of(offload::host_address(moved.original), block.size);
  mapping.base = mapping.range.begin + (block.origin - block.address);
  mapping.name = {block.name.empty() ? nullptr : block.name.c_str()};
  mapping.device = require(checker_->allocate_exactly(mapping, kCacheLine).value_or(Error{"checking is off"}));
  const offload::MapItem cause{mapping.base, mapping.range.begin, block.size, offload::MapFlags::kNone, mapping.name};
  checker_->mapped(mapping, &cause);
  return mapping.device;
}

std::uint64_t ReplayDevice::place(const Region& block) {
  if (block.kind == RegionKind::kBlock && checker_ == nullptr) {
    provide(block.range());
    return block.address;
  }
  MovedBlock moved{block.size};
  const device::DeviceAddress address = checker_ != nullptr
                                            ? map_for_checker(block, moved)
                                            : require(device_->allocate(block.size, device::MemoryKind::kDevice));
  return moved_.emplace(static_cast<std::uint64_t>(address), std::move(moved)).first->first;
}

void ReplayDevice::release_blocks() {
  for (const auto& [address, moved] : std::exchange(moved_, {})) {
    device_->release(device::DeviceAddress{address}, moved.size, device::MemoryKind::kDevice);
  }
}

Status ReplayDevice::write(device::Queue queue, std::uint64_t address, ByteView bytes) {
  const void* source = bytes.data();
  if (const auto above = moved_.upper_bound(address); checker_ != nullptr && above != moved_.begin()) {
    const auto& [begin, moved] = *std::prev(above);
    if (address - begin < moved.size) source = std::memcpy(moved.original + (address - begin), source, bytes.size());
  }
  return device_->copy_to_device(queue, device::DeviceAddress{address}, source, bytes.size());
}

Status ReplayDevice::launch(const device::Launch& launch, const std::string& kernel) {
  const offload::Activity activity{.kind = offload::Activity::Kind::kRegion, .kernel = kernel.c_str()};
  if (checker_ != nullptr) checker_->begin(activity);
  Status status = run_now(*device_, [&](device::Queue queue) { return device_->launch(queue, launch); });
  if (checker_ != nullptr) checker_->end(activity);
  return status;
}

}  // namespace heddle::recordings
