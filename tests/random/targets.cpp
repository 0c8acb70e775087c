// Target regions and mappings.

#include <numeric>

#include "interpreter.hpp"

namespace random_program {
namespace {

/// Every thread maps this, at any time, so its reference count is contended.
Value identity[4] = {0, 1, 2, 3};

struct View {
  Value* values;
  unsigned length;
};

/// Gives what a kernel that only reads saw, mixed into `seen`.
Value take_step(MapStep step, Value* array, Value key, Value seen) {
  using enum MapStep::Action;
  const unsigned first = step.first, length = step.length, end = first + length;
  switch (step.action) {
    // clang-format off
#define STANDALONE(action, ...) case action: { PRAGMA(omp target __VA_ARGS__) } break;
    STANDALONE(kEnter, enter data map(to : array[first : length]))
    STANDALONE(kEnterAlways, enter data map(always, to : array[first : length]))
    STANDALONE(kEnterAlloc, enter data map(alloc : array[first : length]))
    STANDALONE(kExit, exit data map(from : array[first : length]))
    STANDALONE(kExitAlways, exit data map(always, from : array[first : length]))
    STANDALONE(kRelease, exit data map(release : array[first : length]))
    STANDALONE(kDelete, exit data map(delete : array[first : length]))
    STANDALONE(kUpdateTo, update to(array[first : length]))
    STANDALONE(kUpdateFrom, update from(array[first : length]))
    // clang-format on
    case kHostWrites:
      for (unsigned at = first; at < end; ++at) array[at] = mix(array[at], key);
      break;
    case kKernel:
#pragma omp target map(tofrom : array[first : length]) map(to : identity)
      for (unsigned at = first; at < end; ++at) array[at] = mix(array[at], key * identity[1]);
      break;
    case kKernelTo:
#pragma omp target map(to : array[first : length]) map(tofrom : seen)
      for (unsigned at = first; at < end; ++at) seen = mix(seen, array[at]);
      break;
    case kKernelFrom:
#pragma omp target map(from : array[first : length])
      for (unsigned at = first; at < end; ++at) array[at] = key;
      break;
    case kKernelAlways:
#pragma omp target map(always, tofrom : array[first : length])
      for (unsigned at = first; at < end; ++at) array[at] = mix(array[at], key);
      break;
    case kKernelNowait:
#pragma omp target map(tofrom : array[first : length]) nowait
      for (unsigned at = first; at < end; ++at) array[at] = mix(array[at], key);
#pragma omp taskwait
      break;
    case kKernelInData:
#pragma omp target data map(tofrom : array[first : length])
    {
      Value* section = array + first;
#pragma omp target
      for (unsigned at = 0; at < length; ++at) section[at] = mix(section[at], key);
    } break;
    case kKernelThroughMember: {
      View view{array + first, length};
#pragma omp target map(tofrom : view, view.values[0 : length])
      for (unsigned at = 0; at < view.length; ++at) view.values[at] = mix(view.values[at], key);
      EXPECT(view.values == array + first);
    }
  }
  return seen;
}

}  // namespace

Value run_maps(Site site) {
  MappedArray array{};
  Value key = site.key;
  Value seen = 0;
  for (const MapStep& step : plan_maps(site)) {
    key = mix(key, 0);
    delay(key);
    seen = take_step(step, array.data(), key, seen);
  }
  for (std::size_t part = 0; options.has_device_memory && part < kMapParts; ++part) {
    EXPECT(!omp_target_is_present(&array[part * kPartLength], omp_get_default_device()));
  }
  return std::accumulate(array.begin(), array.end(), seen, mix);
}

Value run_target_loop(Site site) {
  Dice dice(site.key);
  const unsigned teams = dice.scaled(6);
  const unsigned threads = dice.from(1, 3);
  const unsigned count = site.count();
  const Value key = site.key;
  Value sum = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads) reduction(+ : sum) \
    map(to : identity)
  for (unsigned index = 0; index < count; ++index) sum += mix(key, index - index % 4 + identity[index % 4]);
  return sum;
}

void start_target_task(Value* cell, Value value) {
#pragma omp target nowait depend(inout : cell[0]) map(tofrom : cell[0 : 1])
  cell[0] = mix(cell[0], value);
}

}  // namespace random_program
