// Tasks, taskloops and graphs of dependences.

#include <algorithm>
#include <numeric>

#include "interpreter.hpp"

namespace random_program {
namespace {

/// Private data that is too large for a small descriptor, and has a constructor for the runtime to call.
struct Luggage {
  explicit Luggage(Value key) : self(this) { std::iota(words, words + 150, key); }
  Luggage(const Luggage& other) : self(this) { std::copy_n(other.words, 150, words); }

  bool holds(Value key) const { return self == this && words[0] == key && words[149] == key + 149; }

  const Luggage* self;
  Value words[150];
};

/// Starts a task with random clauses that adds the value of `site` to `slot`.
void start_task(Site site, Value* slot) {
  Dice dice(site.key);
  switch (dice.below(12)) {
    case 0: {
      const bool final = dice.one_in(2);
      const bool deferred = dice.one_in(2);
#pragma omp task final(final) if (deferred)
      *slot += run(site.in_task(final));
      break;
    }
    case 1:
#pragma omp task untied
    {
      const Value value = run(site);
#pragma omp taskyield
      *slot += value;
    } break;
    case 2: {
      const unsigned priority = dice.below(4);
#pragma omp task priority(priority)
      *slot += run(site);
      break;
    }
    case 3: {
      const Luggage luggage(site.key);
#pragma omp task firstprivate(luggage)
      {
        *slot += run(site);
        EXPECT(luggage.holds(site.key));
      }
      break;
    }
    case 4: {
      // A task has its own control variables, as they were when it was created.
      const int before = omp_get_max_threads();
      omp_set_num_threads(2);
#pragma omp task
      {
        EXPECT_EQ(omp_get_max_threads(), 2);
        omp_set_num_threads(3);
        *slot += run(site);
      }
      EXPECT_EQ(omp_get_max_threads(), 2);
      omp_set_num_threads(before);
      break;
    }
    default:
#pragma omp task
      *slot += run(site);
  }
}

/// Each task starts those for the rest of its range, and ends without waiting for them.
void start_tree(Site site, unsigned first, unsigned end, Value* slots) {
  if (first == end) return;
#pragma omp task
  {
    const unsigned middle = site.key % 3 == 0 ? end : Dice(site.key + first).from(first + 1, end);
    start_tree(site, first + 1, middle, slots);
    start_tree(site, middle, end, slots);
    slots[first] += run(site.item(first));
  }
}

/// Divide and conquer, with a wait at each level.
Value sum_by_halves(Site site, unsigned first, unsigned end) {
  if (end - first == 1) return run(site.item(first));
  const unsigned middle = first + (end - first) / 2;
  Value left = 0;
  Value right = 0;
#pragma omp task shared(left)
  left = sum_by_halves(site, first, middle);
#pragma omp task shared(right)
  right = sum_by_halves(site, middle, end);
#pragma omp taskwait
  return left + right;
}

/// Does to the cells what the task's dependences entitle it to.
Value touch_cells(const GraphTask& task, Value value, Value* cells) {
  for (const unsigned cell : task.in) value = mix(value, cells[cell]);
  for (const unsigned cell : task.inout) cells[cell] = mix(cells[cell], value);
  for (const unsigned cell : task.mutex) add_slowly(cells[cell], value);
  for (const unsigned cell : task.set) add_atomically(cells[cell], value);
  return task.form == GraphTask::Form::kAllMemory ? std::accumulate(cells, cells + kGraphCells, value, mix) : value;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are words of a clause.
#define ON(list, type) depend(iterator(int n = 0 : task.list.count), type : cells[task.list.at[n]])
#define DIRECTIVE(...) PRAGMA(omp __VA_ARGS__)
#define ALL_BUT_INOUT ON(in, in) ON(mutex, mutexinoutset) ON(set, inoutset)

void start_graph_task(Site graph, unsigned index, Value* cells, Value* slot) {
  using enum GraphTask::Form;
  const GraphTask task = plan_task(graph, index);
  const Site site = graph.item(index);
  const auto body = [=] { *slot += touch_cells(task, run(site), cells); };
  switch (task.form == kDetached && (!options.detach || site.in_final) ? kDeferred : task.form) {
    case kTarget: start_target_task(&cells[task.inout.at[0]], index); break;
    case kAfterTaskwait: {
      DIRECTIVE(taskwait ON(in, in) ON(inout, inout) ON(mutex, inout) ON(set, inout))
      body();
      break;
    }
    case kAllMemory: {
#pragma omp task depend(inout : omp_all_memory)
      body();
      break;
    }
    case kDependObject: {
      omp_depend_t object;
#pragma omp depobj(object) depend(inout : cells[task.inout.at[0]])
      DIRECTIVE(task ALL_BUT_INOUT depend(depobj : object))
      body();
#pragma omp depobj(object) destroy
      break;
    }
    case kDetached: {
      // Another thread does the work, so the task's successors must wait for the event. A task that is to be
      // exclusive only while its own code runs would not protect that thread, hence no mutexinoutset.
      omp_event_handle_t event;
      DIRECTIVE(task ON(in, in) ON(inout, inout) ON(mutex, inout) ON(set, inout) detach(event)) {
        run_outside([=, value = run(site)] {
          *slot += touch_cells(task, value, cells);
          omp_fulfill_event(event);
        });
      }
      break;
    }
    default: {
      DIRECTIVE(task ALL_BUT_INOUT ON(inout, inout) if (task.form != kUndeferred))
      body();
    }
  }
}

/// Calls `start`, and waits for the tasks that it starts in one of the two ways.
template <typename Start>
void wait_for_children(Site site, Start start) {
  if (site.key % 2 == 0) {
#pragma omp taskgroup
    start();
  } else {
    start();
#pragma omp taskwait
  }
}

}  // namespace

Value run_tasks(Site site) {
  std::vector<Value> slots(site.count());
  wait_for_children(site, [&] {
    for (unsigned index = 0; index < site.count(); ++index) start_task(site.item(index), &slots[index]);
  });
  return sum_of(slots);
}

Value run_task_tree(Site site) {
  // A chain may run on one stack, as a runtime is free to run any task at once.
  if (site.key % 2 == 0 || site.count() > 1000) return sum_by_halves(site, 0, site.count());
  std::vector<Value> slots(site.count());
#pragma omp taskgroup
  start_tree(site, 0, site.count(), slots.data());
  return sum_of(slots);
}

Value run_task_reduction(Site site) {
  Value sum = 0;
  Value counts[3] = {};
#pragma omp taskgroup task_reduction(+ : sum, counts)
  for (unsigned index = 0; index < site.count(); ++index) {
#pragma omp task in_reduction(+ : sum, counts)
    {
      const Value value = run(site.item(index));
      ++counts[index % 3];
      if (value % 4 == 0) {
#pragma omp task in_reduction(+ : sum)
        sum += value;
      } else {
        sum += value;
      }
    }
  }
  EXPECT(counts[0] + counts[1] + counts[2] == site.count() && counts[2] == site.count() / 3);
  return sum;
}

Value run_taskloop(Site site) {
  Dice dice(site.key);
  const unsigned count = site.count();
  const unsigned amount = dice.scaled(count + 2);
  std::vector<Value> results(count);
  Value* slots = results.data();
  // Clang tells the runtime that an empty loop with a 32-bit counter has 2^32 iterations.
  switch (count == 0 ? 1 : dice.below(5)) {
    case 0: {
      unsigned last = 0;
#pragma omp taskloop grainsize(amount) lastprivate(last)
      for (int at = -5; at < 3 * static_cast<int>(count) - 5; at += 3) {
        last = (at + 5) / 3;
        slots[last] += run(site.item(last));
      }
      EXPECT_EQ(last, count - 1);
      break;
    }
    case 1: {
      const Luggage luggage(site.key);
#pragma omp taskloop num_tasks(amount) firstprivate(luggage)
      for (unsigned long long at = count; at > 0; --at) {
        EXPECT(luggage.holds(site.key));
        slots[at - 1] += run(site.item(at - 1));
      }
      break;
    }
    case 2:
#pragma omp taskloop nogroup
      for (unsigned index = 0; index < count; ++index) slots[index] += run(site.item(index));
#pragma omp taskwait
      break;
    case 3: {
      const bool deferred = !dice.one_in(3);
      unsigned in_this_task = 0;
#pragma omp taskloop grainsize(strict : amount) firstprivate(in_this_task) if (deferred)
      for (unsigned index = 0; index < count; ++index) {
        EXPECT_EQ(in_this_task++, index % amount);
        slots[index] += run(site.item(index));
      }
      break;
    }
    default: {
      Value sum = 0;
#pragma omp taskloop num_tasks(amount) reduction(+ : sum)
      for (unsigned index = 0; index < count; ++index) {
        const Value value = run(site.item(index));
        sum += value;
      }
      return sum;
    }
  }
  return sum_of(results);
}

Value run_graph(Site site) {
  Value cells[kGraphCells] = {};
  std::vector<Value> slots(site.count());
  wait_for_children(site, [&] {
    for (unsigned index = 0; index < site.count(); ++index) start_graph_task(site, index, cells, &slots[index]);
  });
  return std::accumulate(cells, cells + kGraphCells, sum_of(slots), mix);
}

/// The items run in a chain, and then a task cancels the group. Its successors must not get past a cancellation point,
/// and tasks beside the chain run once at most.
Value run_cancelled_group(Site site) {
  const unsigned successors = Dice(site.key).scaled(20);
  std::vector<Value> beside(site.count());
  Value chain = 0;
  Value late = 0;
#pragma omp taskgroup
  {
    for (unsigned index = 0; index < site.count(); ++index) {
#pragma omp task depend(inout : chain) shared(chain)
      chain = mix(chain, run(site.item(index)));
#pragma omp task shared(beside)
      ++beside[index];
    }
#pragma omp task depend(inout : chain) shared(late)
    {
#pragma omp cancel taskgroup
      ++late;
    }
    for (unsigned index = 0; index < successors; ++index) {
#pragma omp task depend(in : chain) shared(late)
      {
#pragma omp cancellation point taskgroup
        add_atomically(late, 1);
      }
    }
  }
  EXPECT_EQ(late, omp_get_cancellation() ? 0 : successors + 1);
  for (const Value count : beside) EXPECT(count == 1 || (count == 0 && late == 0));
  return chain;
}

}  // namespace random_program
