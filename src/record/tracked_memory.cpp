#include "record/tracked_memory.hpp"

#include "record/device_memory.hpp"
#include "record/progress.hpp"

namespace heddle::record {
namespace {

using device::DeviceAddress;
using device::MemoryKind;

std::span<std::byte> bytes_at(Range range) { return {reinterpret_cast<std::byte*>(range.begin), range.size()}; }

}  // namespace

TrackedMemory::TrackedMemory(device::Device& device, int device_number, bool asks_for_written_pages)
    : device_(device), is_host_memory_(has_host_memory(device)), arena_(device_number) {
  if (is_host_memory_ && asks_for_written_pages) written_pages_ = new os::WrittenPages;
}

void TrackedMemory::watch_pages(Range range) {
  if (written_pages_ == nullptr || range.empty()) return;
  if (getpid() != watching_process_ || !written_pages_->watch(bytes_at(range))) written_pages_ = nullptr;
}

void TrackedMemory::start_afresh() {
  fresh_ = in_use_;
  if (written_pages_ == nullptr) return;
  written_pages_ = new os::WrittenPages;
  watching_process_ = getpid();
  watch_pages(arena_.extent());
}

Result<std::uint64_t> TrackedMemory::allocate(std::uint64_t size, std::uint64_t offset, MemoryKind kind) {
  if (!is_steady(kind)) {
    const Result<DeviceAddress> address = device_.allocate(size, kind);
    if (!address) return address.error();
    watch(Range::of(static_cast<std::uint64_t>(*address), size));
    return static_cast<std::uint64_t>(*address);
  }
  const Result<Range> block = arena_.allocate(std::max(size, size + offset), [&](Range more) {
    if (!is_host_memory_) return device_.map_at(DeviceAddress{more.begin}, more.size());
    Status mapped = map_host_memory(more);
    if (mapped) watch_pages(more);
    return mapped;
  });
  if (!block) return block.error();
  in_use_.add(*block);
  fresh_.add(*block);
  return blocks_.emplace(block->begin + offset, *block).first->first;
}

void TrackedMemory::release(std::uint64_t address, std::uint64_t size, MemoryKind kind) {
  if (const auto block = blocks_.extract(address)) {
    in_use_.remove(block.mapped());
    fresh_.remove(block.mapped());
    return arena_.release(block.mapped());
  }
  stop_watching(Range::of(address, size));
  device_.release(DeviceAddress{address}, size, kind);
}

RangeSet TrackedMemory::take_suspects() {
  RangeSet suspects;
  const auto suspect = [&](Range range) { suspects.add(range); };
  const auto suspect_pages = [&](std::span<std::byte> pages) {
    in_use_.for_each_in(Range::of(reinterpret_cast<std::uintptr_t>(pages.data()), pages.size()), suspect);
  };
  if (written_pages_ != nullptr && !written_pages_->collect(bytes_at(arena_.extent()), suspect_pages))
    written_pages_ = nullptr;
  if (written_pages_ == nullptr) in_use_.for_each(suspect);
  outside_.for_each(suspect);
  return suspects;
}

void TrackedMemory::show_input(Mirror& mirror) {
  RangeSet suspects = take_suspects();
  std::exchange(fresh_, {}).for_each([&](Range range) { suspects.add(range); });
  show(suspects, mirror);
}

void TrackedMemory::show_output(Mirror& mirror) {
  RangeSet suspects = take_suspects();
  fresh_.for_each([&](Range range) { suspects.remove(range); });
  show(suspects, mirror);
}

void TrackedMemory::show(const RangeSet& suspects, Mirror& mirror) {
  std::uint64_t total = 0;
  suspects.for_each([&](Range range) { total += range.size(); });
  Progress progress("recording memory", total);
  suspects.for_each([&](Range range) {
    for_each_chunk_part(range, [&](Range part) {
      if (!is_host_memory_) {
        buffer_.resize(kChunkBytes);
        download(device_, part.begin, std::span(buffer_).first(part.size()));
      }
      mirror.update(part.begin, is_host_memory_ ? bytes_at(part) : std::span(buffer_).first(part.size()));
      progress.advance(part.size());
    });
  });
}

}  // namespace heddle::record
