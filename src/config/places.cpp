#include "config/places.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/even_split.hpp"
#include "config/settings.hpp"
#include "os/report.hpp"

namespace heddle::config {
namespace {

constinit std::atomic<bool> has_warned{false};

Placement placement(std::uint32_t place, std::uint32_t first, std::uint32_t count) {
  return {static_cast<std::int16_t>(place), static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(count)};
}

}  // namespace

Placement initial_placement() {
  const Settings& all = settings();
  return {static_cast<std::int16_t>(all.initial_controls.bind == ProcBind::kFalse ? -1 : 0), 0,
          static_cast<std::uint16_t>(all.places.size())};
}

Placement place_thread(Placement primary, ProcBind policy, std::uint32_t team_size, std::uint32_t thread_index) {
  if (primary.place < 0 || policy == ProcBind::kFalse || policy == ProcBind::kPrimary) return primary;
  const std::uint32_t first = primary.partition_first, count = primary.partition_count;
  const std::uint32_t home = static_cast<std::uint32_t>(primary.place) - first;

  if (policy == ProcBind::kSpread && team_size <= count) {
    const EvenSplit partitions{count, team_size};
    const std::uint32_t partition = (partitions.group_of(home) + thread_index) % team_size;
    const std::uint32_t begin = partitions.first_of(partition);
    return placement(first + (thread_index == 0 ? home : begin), first + begin,
                     partitions.first_of(partition + 1) - begin);
  }

  // kTrue deals threads to places in turn, as the lists of GOMP_CPU_AFFINITY and KMP_AFFINITY promise.
  const bool in_runs = policy != ProcBind::kTrue && team_size > count;
  const std::uint32_t step = in_runs ? EvenSplit{team_size, count}.group_of(thread_index) : thread_index;
  const std::uint32_t place = first + (home + step) % count;
  return policy == ProcBind::kSpread ? placement(place, place, 1) : placement(place, first, count);
}

void bind_this_thread(int place) {
  const Settings& all = settings();
  // The list may have become shorter through kmp_set_defaults.
  const bool listed = place >= 0 && static_cast<std::size_t>(place) < all.places.size();
  const os::CpuSet& processors = listed ? all.places[place] : all.machine.mask;
  const int error = processors.apply_to_this_thread();
  if (error != 0 && all.warnings && !has_warned.exchange(true, std::memory_order_relaxed)) {
    os::warn("cannot bind a thread to processors %s: %s; it runs where it was", processors.to_string().c_str(),
             std::strerror(error));
  }
}

void restore_original_affinity() {
  const Settings& all = settings();
  if (all.initial_controls.bind == ProcBind::kFalse) return;
  if (std::ranges::contains(all.places, os::CpuSet::of_this_thread())) all.machine.mask.apply_to_this_thread();
}

}  // namespace heddle::config
