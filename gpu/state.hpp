#pragma once

#include "device/gpu/abi.hpp"
#include "hardware.hpp"

/// A function that compiled code calls.
#define HEDDLE_ENTRY extern "C"

namespace heddle::gpu {

using namespace device::gpu;

/// The compilers' `ident_t`, which the runtime never reads.
struct Location;

template <typename T>
constexpr T min(T left, T right) {
  return left < right ? left : right;
}

template <typename T>
constexpr T max(T left, T right) {
  return left < right ? right : left;
}

/// How many pieces of `size` hold `count` things.
template <typename T>
constexpr T pieces(T count, T size) {
  return count == 0 ? 0 : (count - 1) / size + 1;
}

/// Something that every kernel must prepare for, but only in a program that can reach its `use`.
template <typename Tag>
class Feature {
 public:
  static void use() { trace_of_use_ = hardware::nanoseconds(); }
  /// A variable that nothing stores to becomes a constant, and one that may hold the time never does. Unoptimised code
  /// has every feature.
  static bool in_program() { return !__builtin_constant_p(trace_of_use_); }

 private:
  static inline uint64_t trace_of_use_ = 0;
};

/// Who runs the code outside parallel regions.
enum class Sequential : uint32_t {
  kMainThread,  ///< Thread 0, with the others waiting to be its workers.
  kLoneThread,  ///< Thread 0, with no workers.
  kAllThreads,  ///< All, and it touches nothing that they share.
  kAllGuarded,  ///< All, and it may read what a parallel region writes.
};

/// Where a thread stands. Only the outermost parallel region has more than one thread.
///
/// Invariant: a thread reads and writes only its own context. So a kernel starts with no barrier, and where the
/// optimiser sees the whole kernel the context never reaches memory.
struct Context {
  static constexpr uint32_t kMaxLevel = 63;

  Sequential sequential : 2;
  uint32_t level : 6;
  uint32_t outer_team_size : 11;  ///< Of the region at level 1.
  uint32_t in_explicit_task : 1;
  uint32_t in_final_task : 1;
  uint32_t has_controls : 1;   ///< Otherwise the control variables have their defaults.
  uint32_t has_lone_loop : 1;  ///< See dynamic_loops.cpp.
  uint32_t has_copies : 1;     ///< See last_iteration.hpp.
  uint32_t stack_used : 8;     ///< See memory.cpp.

  uint32_t team_size() const { return level == 1 ? outer_team_size : 1; }
  uint32_t thread_number() const { return level == 1 ? hardware::thread() : 0; }
  bool all_run_sequential_code() const { return sequential >= Sequential::kAllThreads; }

  /// For a parallel region of `size` threads that starts here.
  Context nested(uint32_t size) const {
    Context inner = *this;
    if (level == 0) inner.outer_team_size = size;
    inner.level = min<uint32_t>(level + 1, kMaxLevel);
    inner.in_explicit_task = inner.in_final_task = false;
    return inner;
  }
};

/// The calling thread's own `T`.
template <typename T>
T& own() {
  return hardware::shared<T[kMaxTeamSize]>()[hardware::thread()];
}

inline Context& context() { return own<Context>(); }

/// The control variables that a program can set on the device.
struct Controls {
  uint16_t threads : 11;  ///< Zero for all that there are.
  uint16_t schedule : 3;  ///< An `omp_sched_t`, without its modifier.
  bool monotonic : 1;
  bool dynamic : 1;
  uint16_t allocator;
  int32_t chunk;
};

inline constexpr Controls kDefaultControls{
    .threads = 0, .schedule = 1, .monotonic = false, .dynamic = false, .allocator = 1, .chunk = 1};

/// In a program that sets none this is a constant, and all the code and memory for `Controls` fold away.
inline bool program_sets_controls = false;

inline bool has_controls(Context of) { return program_sets_controls && of.has_controls; }
inline Controls controls() { return has_controls(context()) ? own<Controls>() : kDefaultControls; }

inline Controls& edit_controls() {
  own<Controls>() = controls();
  program_sets_controls = true;
  context().has_controls = true;
  return own<Controls>();
}

/// What a task or a parallel region gives back to its thread when it ends.
struct SavedState {
  Context context = gpu::context();
  Controls controls = gpu::controls();

  void restore() const {
    gpu::context() = context;
    if (has_controls(context)) own<Controls>() = controls;
  }
};

class ScopedContext {
 public:
  explicit ScopedContext(Context inner) { context() = inner; }
  ~ScopedContext() { outer_.restore(); }

 private:
  SavedState outer_;
};

/// Every thread stores the same values here as it starts, so each may read them with no barrier.
struct Launch {
  LaunchEnvironment* environment;
};

inline LaunchEnvironment& launch_environment() { return *hardware::shared<Launch>().environment; }

extern "C" DeviceEnvironment __heddle_environment;

}  // namespace heddle::gpu
