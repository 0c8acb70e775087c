#include "interpreter.hpp"

#include <pthread.h>

namespace random_program {
namespace {

struct Locks {
  Locks() noexcept {
    omp_init_lock(&plain);
    omp_init_lock(&polled);
    omp_init_nest_lock(&nested);
  }

  omp_lock_t plain, polled;
  omp_nest_lock_t nested;
} locks;  // Not local: the thread sanitizer would not see GCC's guard.

void update_under_lock(Value key) {
  Value& guarded = effects.guarded[key % kLocks];
  switch (key % kLocks) {
    case 0:
#pragma omp critical
      add_slowly(guarded, key);
      break;
    case 1:
#pragma omp critical(outer)
#pragma omp critical(inner)
      add_slowly(guarded, key);
      break;
    case 2:
#pragma omp critical(hinted) hint(omp_sync_hint_contended)
      add_slowly(guarded, key);
      break;
    case 3:
      omp_set_lock(&locks.plain);
      add_slowly(guarded, key);
      omp_unset_lock(&locks.plain);
      break;
    case 4:
      if (omp_test_lock(&locks.polled) == 0) omp_set_lock(&locks.polled);
      add_slowly(guarded, key);
      omp_unset_lock(&locks.polled);
      break;
    case 5:
      omp_set_nest_lock(&locks.nested);
      EXPECT_EQ(omp_test_nest_lock(&locks.nested), 2);
      omp_unset_nest_lock(&locks.nested);
      add_slowly(guarded, key);
      omp_unset_nest_lock(&locks.nested);
      break;
    default:
#pragma omp atomic
      guarded += key;
  }
}

Value run_leaf(Site site) {
  EXPECT_EQ(omp_get_level(), site.level);
  EXPECT_EQ(omp_in_final() != 0, site.in_final);
  EXPECT_EQ(omp_get_ancestor_thread_num(site.level), omp_get_thread_num());
  EXPECT_EQ(omp_get_team_size(site.level), omp_get_num_threads());
  add_atomically(effects.leaves, site.key);
  delay(site.key);
  return site.key;
}

Value run_sequence(Site site) {
  Value sum = 0;
  for (unsigned index = 0; index < site.count(); ++index) sum += run(site.item(index));
  return sum;
}

/// Each item runs on an initial thread of its own, which then ends and leaves its workers behind.
Value run_threads(Site site) {
  struct Started {
    Site site;
    Value value;
    pthread_t thread;
  };
  std::vector<Started> threads(site.count());
  for (unsigned index = 0; index < site.count(); ++index) {
    threads[index].site = {site.Instance::item(index)};
    const auto body = [](void* argument) -> void* {
      Started& self = *static_cast<Started*>(argument);
      omp_set_num_threads(static_cast<int>(Dice(self.site.key).from(1, 4)));
      self.value = run(self.site);
      return nullptr;
    };
    EXPECT_EQ(pthread_create(&threads[index].thread, nullptr, body, &threads[index]), 0);
  }
  Value sum = 0;
  for (Started& started : threads) {
    pthread_join(started.thread, nullptr);
    sum += started.value;
  }
  return sum;
}

Value dispatch(Site site) {
  switch (site.node->kind) {
    case Kind::kLocked: update_under_lock(site.key); return run_leaf(site);
    case Kind::kMaps: return run_maps(site);
    case Kind::kTargetLoop: return run_target_loop(site);
    case Kind::kSequence: return run_sequence(site);
    case Kind::kParallel: return run_parallel(site);
    case Kind::kParallelLoop: return run_parallel_loop(site);
    case Kind::kCancelledRegion: return run_cancelled_region(site);
    case Kind::kLeague: return run_league(site);
    case Kind::kThreads: return run_threads(site);
    case Kind::kTasks: return run_tasks(site);
    case Kind::kTaskTree: return run_task_tree(site);
    case Kind::kTaskReduction: return run_task_reduction(site);
    case Kind::kTaskloop: return run_taskloop(site);
    case Kind::kGraph: return run_graph(site);
    case Kind::kCancelledGroup: return run_cancelled_group(site);
    default: return run_leaf(site);
  }
}

}  // namespace

Value run(Site site) {
  const Value value = dispatch(site);
  if (options.compare_each && value != Model{options.has_device_memory, {}}.run(site)) {
    fprintf(stderr, "'%s x%u' at level %d has the wrong value\n", name_of(site.node->kind), site.count(), site.level);
    abort();
  }
  return value;
}

}  // namespace random_program
