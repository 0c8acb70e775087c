// Mutual exclusion, the constructs that one thread runs, and tasks.
// RUN: %check-on-emu -O0
// RUN: %check-on-emu -O2
// On a GPU no thread can reach the stack of another, which only a check tells here.
// RUN: %heddle check --device emu -- %t

#include "shapes.h"

static const int kFewLimits[] = {1, 33, 64};

static void exclusion(int limit) {
  enum { kTeams = 3 };
  int in_critical = 0, locked[kTeams] = {0}, nested[kTeams] = {0};
#pragma omp target teams num_teams(kTeams) thread_limit(limit) map(in_critical, locked, nested)
  {
    const int team = omp_get_team_num();
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel
    {
#pragma omp critical
      ++in_critical;
      omp_set_lock(&lock);
      ++locked[team];
      omp_unset_lock(&lock);
      omp_set_nest_lock(&nest);
      const int depth = omp_test_nest_lock(&nest);
      omp_unset_nest_lock(&nest);
      nested[team] += depth;
      omp_unset_nest_lock(&nest);
    }
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest);
  }
  EXPECT_EQ(in_critical, kTeams * limit);
  for (int team = 0; team < kTeams; ++team) EXPECT(locked[team] == limit && nested[team] == 2 * limit);
}

static void one_thread_of_many(int limit) {
  int singles = 0, saw_single = 0, masked = -1, sections = 0;
#pragma omp target parallel num_threads(limit) map(singles, saw_single, masked, sections)
  {
#pragma omp single
    ++singles;
#pragma omp atomic
    saw_single += singles;
#pragma omp masked filter(limit - 1)
    masked = omp_get_thread_num();
#pragma omp sections reduction(+ : sections)
    {
#pragma omp section
      sections += 1;
#pragma omp section
      sections += 10;
#pragma omp section
      sections += 100;
    }
  }
  EXPECT(singles == 1 && saw_single == limit && masked == limit - 1 && sections == 111);
}

#pragma omp begin declare target
static int fibonacci(int n) {
  if (n < 2) return n;
  int left = 0, right = 0;
#pragma omp task shared(left)
  left = fibonacci(n - 1);
#pragma omp task shared(right) if (n > 4)
  right = fibonacci(n - 2);
#pragma omp taskwait
  return left + right;
}
#pragma omp end declare target

static void tasks(int limit) {
  int results[64] = {0}, chain = 1, flags = 0, parts = 0, sum = 0, last = 0, starts[100] = {0};
#pragma omp target parallel num_threads(limit) map(results, chain, flags, parts, sum, last, starts)
  {
    results[omp_get_thread_num()] = fibonacci(7);
#pragma omp single
    {
#pragma omp task depend(out : chain)
      chain += 2;
#pragma omp task depend(inout : chain) final(1)
      {
        chain *= 5;
#pragma omp task
        flags = omp_in_final() + 2 * omp_in_explicit_task();
      }
#pragma omp task untied
      {
        ++parts;
#pragma omp taskyield
        parts += 10;
      }
      int first = -1;
#pragma omp taskloop num_tasks(4) firstprivate(first) lastprivate(last) reduction(+ : sum)
      for (int i = 0; i < 100; ++i) {
        if (first < 0) first = i;
        starts[i] = first;
        sum += i;
        last = i;
      }
#pragma omp taskwait
      flags += 4 * omp_in_explicit_task();
    }
  }
  for (int thread = 0; thread < limit; ++thread) EXPECT_EQ(results[thread], 13);
  EXPECT(chain == 15 && flags == 3 && parts == 11 && sum == 4950 && last == 99);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(starts[i], i / 25 * 25);
}

struct Triple {
  char tag;
  double values[3];
};

static void broadcast(int limit) {
  int right = 0;
#pragma omp target parallel num_threads(limit) map(right)
  for (int round = 1; round <= 3; ++round) {
    int number = -1;
    struct Triple triple = {0};
    long escapes[40] = {0};
#pragma omp single copyprivate(number, triple, escapes)
    {
      number = round;
      triple = (struct Triple){'x', {1, 2, round}};
      for (long* each = escapes; each != escapes + 40; ++each) *each = round;
    }
#pragma omp atomic
    right += number == round && triple.tag == 'x' && triple.values[2] == round && escapes[39] == round;
  }
  EXPECT_EQ(right, 3 * limit);
}

#pragma omp begin declare target
/// Appends a digit, so that a number tells in what order things happened.
static void note(long* story, int digit) { *story = *story * 10 + digit; }
#pragma omp end declare target

static void detached_tasks(int limit) {
  long stories[64] = {0};
  int early = 0;
  omp_event_handle_t events[64];
#pragma omp target parallel num_threads(limit) map(stories, early) map(alloc : events)
  {
    const int self = omp_get_thread_num();
    long* story = &stories[self];
    int first = 0, second = 0;
    omp_event_handle_t event, inner;
#pragma omp task detach(event) depend(out : first)
    note(story, 1);
#pragma omp task depend(in : first) depend(out : second)
    note(story, 3);
#pragma omp task depend(inout : second)
    note(story, 4);
#pragma omp task depend(out : story)
    {
      note(story, 2);
      omp_fulfill_event(event);
    }
#pragma omp taskwait depend(in : second)
    note(story, 5);

    // `taskwait` does not wait for a grandchild.
#pragma omp taskgroup
    {
#pragma omp task shared(inner)
      {
        omp_event_handle_t own;
#pragma omp task detach(own) if (0)
        note(story, 6);
        inner = own;
      }
#pragma omp taskwait
      omp_fulfill_event(inner);
    }

    // The last thread fulfills all, and each `taskwait` must last until then.
#pragma omp task detach(event)
    note(story, 7);
    __atomic_store_n(&events[self], event, __ATOMIC_RELAXED);
    __atomic_fetch_add(&early, 1, __ATOMIC_RELEASE);
    if (self == limit - 1) {
      while (__atomic_load_n(&early, __ATOMIC_ACQUIRE) != limit) {
      }
      for (int thread = 0; thread < limit; ++thread) {
        note(&stories[thread], 8);
        omp_fulfill_event(events[thread]);
      }
    }
#pragma omp taskwait
    note(story, 9);
  }
  for (int thread = 0; thread < limit; ++thread) EXPECT_EQ(stories[thread], 123456789);
}

#pragma omp begin declare target
static omp_nest_lock_t device_lock;
#pragma omp end declare target

/// Each launch has a thread 0 of team 0, and they are not one owner.
static void lock_between_launches(void) {
  int taken = -1;
#pragma omp target
  {
    omp_init_nest_lock(&device_lock);
    omp_set_nest_lock(&device_lock);
  }
#pragma omp target map(taken)
  taken = omp_test_nest_lock(&device_lock);
  EXPECT_EQ(taken, 0);
}

int main(void) {
  expect_device();
  FOR_EACH(limit, kFewLimits) {
    exclusion(limit);
    one_thread_of_many(limit);
    tasks(limit);
    broadcast(limit);
    detached_tasks(limit);
  }
  lock_between_launches();
}
