// Runs a program's tree with real OpenMP directives.
#pragma once

#include <omp.h>

#include "check.h"
#include "disturbance.hpp"
#include "program.hpp"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

namespace random_program {

/// An instance, and what the runtime must say about the place where it runs.
struct Site : Instance {
  int level = 0;
  bool in_final = false;

  Site item(unsigned index) const { return {Instance::item(index), level, in_final}; }
  Site in_region() const { return {*this, level + 1, false}; }
  Site in_task(bool final) const { return {*this, level, in_final || final}; }
};

struct Options {
  /// Whether tasks may have a `detach` clause.
  bool detach = true;
  /// Whether each construct is compared with the model as it ends, which names the culprit but slows the program.
  bool compare_each = false;
  bool has_device_memory = false;
};
inline Options options;
inline Effects effects;

/// Runs a construct that one task meets. All that it started has ended when it returns.
Value run(Site site);

Value run_parallel(Site site);
Value run_parallel_loop(Site site);
Value run_cancelled_region(Site site);
Value run_league(Site site);
Value run_tasks(Site site);
Value run_task_tree(Site site);
Value run_task_reduction(Site site);
Value run_taskloop(Site site);
Value run_graph(Site site);
Value run_cancelled_group(Site site);
Value run_maps(Site site);
Value run_target_loop(Site site);

/// A target task that depends on `cell`, and mixes `value` into it.
void start_target_task(Value* cell, Value value);

class Share;

/// One construct that a whole team meets, and what its threads share. Its directives are orphaned, so they reduce into
/// array sections: the compilers refuse or mistranslate references and data members there.
class Step {
 public:
  explicit Step(Site site) : slots_(std::size_t{site.count() + 1} * (kDoacrossColumns + 1)) {}

  /// The construct's value is the sum of what all threads return, and of what its tasks add to `at_end`.
  Value take(Site site, Value* at_end);

 private:
  Value loop(Site site);
  template <typename Counter, bool kUp>
  Value loop_over(Site site, Share& share);
  Value loop_with_task_reduction(Site site);
  Value doacross(Site site);
  Value cancelled_loop(Site site);
  Value sections(Site site);
  Value single(Site site);
  Value barriers(Site site);
  Value tasks(Site site, Value* at_end);

  Value sum_ = 0;
  bool went_on_ = false;
  std::vector<Value> slots_;
};

/// This thread's part of a value that the whole team should see. The parts add up to it if all do.
inline Value part_of(Value value) {
  return omp_get_thread_num() != 0 ? 2 * value : value - 2 * value * (omp_get_num_threads() - 1);
}

inline Value sum_of(const std::vector<Value>& values) {
  Value sum = 0;
  for (const Value value : values) sum += value;
  return sum;
}

inline void add_atomically(Value& sum, Value value) { __atomic_fetch_add(&sum, value, __ATOMIC_RELAXED); }

/// Loses an update if two threads are here at once.
inline void add_slowly(Value& sum, Value value) {
  const Value before = sum;
  delay(value);
  sum = before + value;
}

}  // namespace random_program
