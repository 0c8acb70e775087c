// The routines that ask about places.

#include <algorithm>
#include <numeric>

#include "base/compiler.hpp"
#include "config/settings.hpp"
#include "core/team/affinity.hpp"
#include "core/thread.hpp"

using namespace heddle;
using core::Thread;

namespace {

std::vector<int> processors_of(int place) {
  const std::vector<os::CpuSet>& places = config::settings().places;
  return place >= 0 && place < std::ssize(places) ? places[place].members() : std::vector<int>{};
}

}  // namespace

HEDDLE_EXPORT int omp_get_proc_bind() { return static_cast<int>(Thread::current().controls().bind); }
HEDDLE_EXPORT int omp_get_num_places() { return static_cast<int>(config::settings().places.size()); }
HEDDLE_EXPORT int omp_get_place_num_procs(int place) { return static_cast<int>(processors_of(place).size()); }
HEDDLE_EXPORT void omp_get_place_proc_ids(int place, int* ids) { std::ranges::copy(processors_of(place), ids); }
HEDDLE_EXPORT int omp_get_partition_num_places() { return Thread::current().placement().partition_count; }

HEDDLE_EXPORT int omp_get_place_num() {
  Thread& thread = Thread::current();
  // An initial thread is not bound until there is a reason, and the answer must be true.
  if (!config::settings().reset_affinity) core::move_to_place(thread, thread.placement().place);
  return thread.bound_place;
}

HEDDLE_EXPORT void omp_get_partition_place_nums(int* places) {
  const config::Placement placement = Thread::current().placement();
  std::iota(places, places + placement.partition_count, placement.partition_first);
}
