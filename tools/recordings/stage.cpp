#include "recordings/stage.hpp"

#include <fmt/core.h>

#include "os/clock.hpp"
#include "record/device_memory.hpp"
#include "record/progress.hpp"

namespace heddle::recordings {
namespace {

RebuiltProgram::Successor kernel_to_run(Recording& recording, const Launch& launch, const RebuiltProgram* rebuilt) {
  const Code& code = recording.code(recording.image_of(launch).code);
  if (rebuilt == nullptr) return {code.image(), launch.entry.name};
  return rebuilt->find(launch.entry.name, code.bytes);
}

ReplayDevice open_device(const Request& request, const Launch& launch, const RebuiltProgram::Successor& kernel) {
  return {request, launch, kernel.image, kernel.kernel};
}

}  // namespace

Stage::Stage(const Request& request, Recording& recording, const Launch& first, const RebuiltProgram* rebuilt)
    : recording_(recording),
      rebuilt_(rebuilt),
      device_(open_device(request, first, kernel_to_run(recording, first, rebuilt))) {}

const Stage::LoadedImage& Stage::load(const Region& image, const device::Image& code) {
  const std::pair key{image.id, code.bytes.data()};
  if (const auto known = images_.find(key); known != images_.end()) return known->second;
  const ElfFile file(image.size != 0 ? code.bytes : ByteView());
  const auto number = static_cast<int>(image.device);
  Result<device::Program> program = Error{};
  if (image.size != 0) program = device_.device().load({trimmed_.emplace_back(file.without_spare_libraries())}, number);
  // Its kernels may really call one of those libraries.
  if (!program) program = device_.device().load(code, number);
  if (!program) throw Problem("cannot load the recorded kernels: " + program.error().message);
  return images_[key] = {*program, code, file.extent_on(device_.device(), *program), file.symbols()};
}

/// The same code moves whole. In a rebuilt image, each function and constant is found by its name.
void Stage::place_image(const Region& image, const LoadedImage& loaded) {
  const Bytes& recorded = recording_.code(image.code).bytes;
  if (loaded.extent.empty()) return;
  if (loaded.code.bytes.data() == recorded.data())
    return relocation_.add(image.range(), loaded.extent.begin, image.address);
  for (const auto& [name, symbol] : ElfFile(recorded).symbols()) {
    const auto successor = loaded.symbols.find(name);
    if (successor == loaded.symbols.end()) continue;
    const Range from = Range::of(image.address + symbol.range.begin, symbol.range.size());
    relocation_.add(from, loaded.extent.begin + successor->second.range.begin, from.begin);
  }
}

std::optional<std::uint64_t> Stage::find_global(const Region& global, const LoadedImage& image) {
  Range range;
  if (!image.extent.empty()) {
    const auto symbol = image.symbols.find(global.name);
    if (symbol == image.symbols.end() || !symbol->second.is_variable) return std::nullopt;
    range = Range::of(image.extent.begin + symbol->second.range.begin, symbol->second.range.size());
  } else {
    const Result<device::Global> found = device_.device().find_global(image.program, global.name.c_str());
    if (!found) return std::nullopt;
    range = Range::of(static_cast<std::uint64_t>(found->address), found->size);
    relocation_.add(global.range(), range.begin, global.address);
  }
  if (range.size() != global.size) {
    throw Problem(fmt::format("the global '{}' had {} bytes, and now has {}", global.name, global.size, range.size()));
  }
  return range.begin;
}

std::uint64_t Stage::place_block(const Region& block) {
  const std::uint64_t address = device_.place(block);
  relocation_.add(block.range(), address, block.origin);
  return address;
}

void Stage::clear() {
  device_.release_blocks();
  places_.clear();
  by_recorded_address_.clear();
  relocation_ = {};
}

void Stage::set(const Launch& launch) {
  clear();
  launch_ = launch;
  input_ = recording_.before(launch);
  const RebuiltProgram::Successor kernel = kernel_to_run(recording_, launch, rebuilt_);
  std::map<Id, const LoadedImage*> images;
  for (const Region* image : recording_.images_of(launch)) {
    const device::Image code = image->id == launch.entry.image ? kernel.image : recording_.code(image->code).image();
    images[image->id] = &load(*image, code);
    place_image(*image, *images[image->id]);
  }
  for (const Region* region : recording_.regions_of(launch)) {
    if (region->kind == RegionKind::kImage) continue;
    const std::optional<std::uint64_t> address =
        region->kind == RegionKind::kGlobal ? find_global(*region, *images[region->image]) : place_block(*region);
    if (!address) continue;
    places_[region->id] = *address;
    by_recorded_address_[region->address] = {region, *address};
  }
  inverse_ = relocation_.inverse();

  kernel_name_ = kernel.kernel;
  kernel_ = require(device_.device().find_kernel(images[launch.entry.image]->program, kernel_name_.c_str()));
  arguments_.clear();
  for (const Argument& argument : recording_.arguments_of(launch)) {
    const auto place = places_.find(argument.region);
    const std::uint64_t value = place != places_.end()
                                    ? argument.value + place->second - recording_.region(argument.region).address
                                    : relocation_(argument.value);
    arguments_.push_back(reinterpret_cast<void*>(value));
  }
}

void Stage::restore_input() {
  std::uint64_t total = 0;
  for (const auto& [recorded, placed] : by_recorded_address_) total += placed.region->size;
  Progress progress(fmt::format("restoring launch {}", launch_.number), total);
  device::Device& device = device_.device();
  Bytes bytes;
  Bytes present;
  require(run_now(device, [&](device::Queue queue) {
    for (const auto& entry : by_recorded_address_) {
      const Region& region = *entry.second.region;
      for_each_chunk_part(region.range(), [&](Range part) {
        const std::uint64_t address = entry.second.address + (part.begin - region.address);
        bytes.resize(part.size());
        recording_.read(input_, part.begin, bytes);
        relocation_.apply(part.begin, bytes);
        progress.advance(part.size());
        if (region.kind == RegionKind::kGlobal) {
          // A constant may be in memory that cannot be written.
          present.resize(part.size());
          download(device, address, present);
          if (present == bytes) return;
        }
        require(device_.write(queue, address, bytes));
      });
    }
    return Status();
  }));
}

Result<std::uint64_t> Stage::run(std::uint32_t teams, std::uint32_t threads) {
  const device::Launch launch{kernel_, arguments_,         teams,
                              threads, launch_.trip_count, static_cast<std::uint32_t>(launch_.shared_bytes)};
  std::fflush(stdout);
  const std::uint64_t start = os::now_ns();
  const Status status = device_.launch(launch, kernel_name_);
  if (!status) return status.error();
  return os::now_ns() - start;
}

void Stage::read(std::uint64_t address, std::span<std::byte> bytes) {
  const auto above = by_recorded_address_.upper_bound(address);
  const Placed* const placed = above != by_recorded_address_.begin() ? &std::prev(above)->second : nullptr;
  if (placed == nullptr || address + bytes.size() > placed->region->range().end) {
    return recording_.read(input_, address, bytes);  // It is not here, so it has not changed.
  }
  download(device_.device(), placed->address + (address - placed->region->address), bytes);
  inverse_.apply(address, bytes);
}

}  // namespace heddle::recordings
