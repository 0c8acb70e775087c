#include "device/emu/watched.hpp"

#include <algorithm>
#include <mutex>

#include "base/text.hpp"
#include "device/emu/team.hpp"
#include "os/loaded_code.hpp"

namespace heddle::device::emu {
namespace {

std::uintptr_t number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

bool holds(const Extent& extent, std::uintptr_t address, std::size_t size) {
  return size <= extent.size && address - extent.begin <= extent.size - size;
}

std::vector<Extent> ascending(const GlobalRecord* records, std::size_t count) {
  std::vector<Extent> extents;
  for (const GlobalRecord& each : std::span(records, count))
    extents.push_back({number(each.address), each.size, each.name});
  std::ranges::sort(extents, {}, &Extent::begin);
  return extents;
}

/// Signed, so that an offset just before shared memory counts as near its start.
std::intptr_t distance(std::uintptr_t from, std::uintptr_t to) { return static_cast<std::intptr_t>(to - from); }

/// `extents` is not empty.
const Extent& nearest(const std::vector<Extent>& extents, std::uintptr_t address) {
  const auto after =
      std::ranges::partition_point(extents, [&](const Extent& each) { return distance(each.begin, address) >= 0; });
  if (after == extents.begin()) return *after;
  const Extent& before = *std::prev(after);
  const bool before_is_nearer =
      after == extents.end() || distance(before.begin + before.size, address) <= distance(address, after->begin);
  return before_is_nearer ? before : *after;
}

/// Nothing if the access is within the extent.
std::string problem_with(std::uintptr_t address, std::size_t size, const Extent& extent, const char* kind) {
  if (holds(extent, address, size)) return {};
  const bool is_before = distance(extent.begin, address) < 0;
  const std::intptr_t gap =
      is_before ? distance(address + size, extent.begin) : distance(extent.begin + extent.size, address);
  return format("%s %s of %s%s (%s bytes)", gap > 0 ? (with_commas(gap) + " bytes").c_str() : "just",
                is_before ? "before the start" : "past the end", kind,
                extent.name != nullptr ? format(" '%s'", extent.name).c_str() : "", with_commas(extent.size).c_str());
}

}  // namespace

void OwnBlocks::add(void* block, std::size_t size) {
  const std::lock_guard lock(mutex_);
  sizes_[number(block)] = size;
  lowest_.store(sizes_.begin()->first, std::memory_order_relaxed);
}

bool OwnBlocks::remove(const void* block) {
  const std::lock_guard lock(mutex_);
  return sizes_.erase(number(block)) != 0;
}

std::optional<Extent> OwnBlocks::near(std::uintptr_t address) const {
  if (address < lowest_.load(std::memory_order_relaxed)) return std::nullopt;
  const std::shared_lock lock(mutex_);
  const auto after = sizes_.upper_bound(address);
  if (after == sizes_.begin()) return std::nullopt;
  const auto [begin, size] = *std::prev(after);
  if (address - begin >= size + kNearBytes) return std::nullopt;
  return Extent{begin, size, nullptr};
}

WatchedProgram::WatchedProgram(AccessWatcher& watcher, OwnBlocks& blocks, const ProgramRecord& record)
    : watcher_(watcher),
      blocks_(blocks),
      loaded_(os::extent_of_object_at(&record)),
      static_shared_bytes_(record.static_shared_bytes),
      globals_(ascending(record.watched_globals, record.watched_global_count)),
      shared_(ascending(record.watched_shared, record.watched_shared_count)) {}

std::optional<std::string> WatchedProgram::judge(const AccessWatcher::Access& access, const Team& team) const {
  const Registers& registers = heddle_emu_registers;
  const std::uintptr_t address = access.address;
  if (address - number(registers.stack_limit) < kMaxStackBytes) return "";

  const std::uintptr_t offset = address - number(registers.shared);
  if (offset + kSharedAlignment < number(registers.shared_end) - number(registers.shared) + 2 * kSharedAlignment) {
    const Extent dynamic{static_shared_bytes_, registers.dynamic_shared_bytes, nullptr};
    if (shared_.empty() || distance(dynamic.begin, offset) >= 0) {
      return problem_with(offset, access.size, dynamic, "the team's dynamic shared memory");
    }
    return problem_with(offset, access.size, nearest(shared_, offset), "the shared variable");
  }
  if (address - number(loaded_.data()) < loaded_.size() && !globals_.empty()) {
    return problem_with(address, access.size, nearest(globals_, address), "the variable");
  }
  if (const std::optional<Extent> block = blocks_.near(address)) {
    return problem_with(address, access.size, *block, "a block that a kernel allocated");
  }
  if (team.stacks().contain(address)) return "in the stack of another thread, which a GPU thread cannot reach";
  return std::nullopt;
}

void WatchedProgram::check(const AccessWatcher::Access& access, const Team& team) const {
  if (access.size == 0) return;
  const std::optional<std::string> problem = judge(access, team);
  if (problem ? problem->empty() : watcher_.allows(access)) return;
  Backtrace stack = current_backtrace();
  std::erase_if(stack, [&](std::uintptr_t frame) { return frame - number(loaded_.data()) >= loaded_.size(); });
  watcher_.report(access, problem.value_or(""),
                  {.team = heddle_emu_registers.team, .thread = heddle_emu_registers.thread, .stack = stack});
}

}  // namespace heddle::device::emu
