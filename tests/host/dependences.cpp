// Seeded random graphs of dependent tasks, checked against the specification's rule for each pair.
// RUN: %check-everywhere

#include <omp.h>
#include <sched.h>

#include <atomic>
#include <initializer_list>

#include "check.h"

namespace {

// The cross compiler for AArch64 is GCC 12.
#if defined(__clang__) || __GNUC__ >= 13
#define HAS_OPENMP_51_DEPENDENCES
enum Kind { kIn, kOut, kMutex, kSet, kKinds };
#else
enum Kind { kIn, kOut, kMutex, kKinds, kSet };
#endif

constexpr int kTasks = 400;
constexpr int kMostVariables = 200;
constexpr int kMostUses = 8;

struct Use {
  int variable;
  Kind kind;
};

struct Job {
  Use uses[kMostUses];
  int use_count;
  bool all_memory;
  int began;
  int ended;
} jobs[kTasks];

char variables[kMostVariables];
std::atomic<int> ticks;
unsigned seed = 1;

int below(int bound) {
  seed = seed * 1664525 + 1013904223;
  return static_cast<int>(seed >> 8) % bound;
}

void run(Job& job) {
  job.began = ++ticks;
  if ((&job - jobs) % 16 == 0) sched_yield();
  job.ended = ++ticks;
}

void submit(Job* job, bool deferred) {
  int named[4][kMostUses];
  int counts[4] = {};
  for (int use = 0; use < job->use_count; ++use) {
    const auto [variable, kind] = job->uses[use];
    named[kind][counts[kind]++] = variable;
  }
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a keyword.
#define ALL(kind, name) depend(iterator(i = 0 : counts[kind]), name : variables[named[kind][i]])
#ifdef HAS_OPENMP_51_DEPENDENCES
  if (job->all_memory) {
#pragma omp task depend(inout : omp_all_memory) if (deferred)
    run(*job);
    return;
  }
#pragma omp task ALL(kIn, in) ALL(kOut, inout) ALL(kMutex, mutexinoutset) ALL(kSet, inoutset) if (deferred)
#else
#pragma omp task ALL(kIn, in) ALL(kOut, inout) ALL(kMutex, mutexinoutset) if (deferred)
#endif
  run(*job);
}

void check_pair(const Job& earlier, const Job& later) {
  if (earlier.all_memory || later.all_memory) EXPECT(earlier.ended < later.began);
  for (int first = 0; first < earlier.use_count; ++first) {
    for (int second = 0; second < later.use_count; ++second) {
      const Kind kind = earlier.uses[first].kind;
      if (earlier.uses[first].variable != later.uses[second].variable) continue;
      if (kind == kOut || kind != later.uses[second].kind) EXPECT(earlier.ended < later.began);
      if (kind == kMutex) EXPECT(earlier.ended < later.began || later.ended < earlier.began);
    }
  }
}

void random_graph(int variable_count) {
  Kind fashion = kIn;
  for (Job& job : jobs) {
    // Runs of one kind make large groups.
    if (below(20) == 0) fashion = static_cast<Kind>(below(kKinds));
    job = {{}, 1 + (below(10) == 0 ? below(kMostUses) : below(2)), kKinds > kSet && below(150) == 0, 0, 0};
    for (Use& use : job.uses) use = {below(variable_count), below(8) == 0 ? static_cast<Kind>(below(kKinds)) : fashion};
  }
#pragma omp parallel
#pragma omp single
  for (Job& job : jobs) submit(&job, below(100) != 0);
  for (const Job& later : jobs) {
    EXPECT(later.ended != 0);
    for (const Job* earlier = jobs; earlier != &later; ++earlier) check_pair(*earlier, later);
  }
}

// Readers run together, and a task waits for nothing that it does not name.
void no_needless_order() {
  int value = 0;
  std::atomic<int> readers{0};
  omp_depend_t reading;
#pragma omp depobj(reading) depend(in : value)
#pragma omp parallel num_threads(4)
#pragma omp single
  {
#pragma omp task depend(out : value)
    value = 1;
    for (int reader = 0; reader < 3; ++reader) {
#pragma omp task depend(depobj : reading)
      for (readers += value; readers < 4;) sched_yield();
    }
    while (readers < 3) sched_yield();
#pragma omp taskwait depend(in : value)
    ++readers;
#pragma omp taskwait depend(out : value)
  }
  EXPECT_EQ(readers, 4);
}

// A team of one gives up deferring after a while, but must not wait for an event that it fulfils only later.
void team_of_one(int tasks_before_event) {
  int value = 0;
  int seen_early = -1;
#pragma omp parallel num_threads(1)
  {
    omp_event_handle_t event;
    for (int task = 0; task < 1000; ++task) {
      if (task == tasks_before_event) {
#pragma omp task detach(event) depend(inout : value)
        EXPECT_EQ(value, task);
      }
#pragma omp task depend(inout : value)
      EXPECT_EQ(value++, task);
    }
    seen_early = value;
    omp_fulfill_event(event);
  }
  EXPECT(seen_early <= tasks_before_event);
  EXPECT_EQ(value, 1000);
}

// Tasks that wait in ways that their dependences do not show still end.
void team_of_one_with_hidden_order(bool has_watcher) {
  constexpr int kTasks = 600;
  static int cells[kTasks];
  std::atomic<int> done{0};
  std::atomic<bool> all_made{false};
#pragma omp parallel num_threads(1)
  {
    if (has_watcher) {
#pragma omp task
      while (!all_made) sched_yield();
    }
    for (int task = 0; task < kTasks; ++task) {
#pragma omp task depend(out : cells[task])
      cells[task] = done++;
    }
    all_made = true;
  }
  for (int task = 0; task < kTasks; ++task) EXPECT_EQ(cells[task], task);
}

}  // namespace

int main() {
  for (int graph = 0; graph < 60; ++graph) random_graph(graph % 3 == 0 ? kMostVariables : 1 + graph % 7);
  no_needless_order();
  for (const int tasks_before_event : {0, 10, 500}) team_of_one(tasks_before_event);
  for (const bool has_watcher : {false, true}) team_of_one_with_hidden_order(has_watcher);
}
