#pragma once

// The device runtime includes this too, and has no C++ library.
#include <stdint.h>

/// The data that the host, the compilers and the device runtime in gpu/ exchange.
namespace heddle::device::gpu {

inline constexpr uint32_t kWarpSize = 32;
inline constexpr uint32_t kMaxTeamSize = 1024;

/// How a kernel's threads start. The compilers fix the values.
enum class ExecutionMode : uint8_t {
  kBare = 0,        ///< As in CUDA, with no runtime.
  kGeneric = 1,     ///< One thread runs the sequential code, and the rest wait for parallel regions.
  kSpmd = 2,        ///< The kernel is one parallel region.
  kGuarded = 3,     ///< Was generic. All threads run the sequential code, whose side effects the optimiser guarded.
  kSpmdNoLoop = 6,  ///< SPMD, with a promise of a thread for each iteration.
};

/// The start of the constant `KERNEL_kernel_environment` that the compilers emit. A limit that is not positive is
/// unknown.
struct KernelEnvironment {
  uint8_t needs_state_machine;  ///< Zero if the optimiser gave the workers a loop of their own.
  uint8_t may_nest;
  ExecutionMode mode;
  int32_t min_threads;
  int32_t max_threads;
  int32_t min_teams;
  int32_t max_teams;
  int32_t reduction_bytes;  ///< Of one team's result in a `teams` reduction.
  int32_t reduction_records;
};

/// What is compiled into a kernel, as bits of `__omp_rtl_debug_kind`.
enum Instrumentation : uint32_t { kAsserts = 1, kTracing = 2 };

enum class TraceCategory : uint32_t { kCalls = 1, kParallel = 2, kLoops = 4, kSync = 8, kTasks = 16, kMemory = 32 };

/// A line from a device thread. In `text`, each `{d}`, `{u}` or `{x}` stands for the next value.
template <uint32_t kTextBytes>
struct Message {
  static constexpr uint32_t kMaxValues = 4;

  uint32_t complete;  ///< Written last, so that a trap leaves no half of a message.
  uint32_t team;
  uint32_t thread;
  uint32_t value_count;
  uint64_t values[kMaxValues];
  uint64_t text[kTextBytes / 8];  ///< Characters up to a zero, in words because each store crosses the bus.
};

using TraceLine = Message<112>;

/// Precedes the lines. It is in host memory, which stays readable after a trap.
struct TraceBuffer {
  uint64_t claimed;  ///< Those past `capacity` were dropped.
  uint64_t capacity;
};

/// Why a kernel stopped itself. Also in host memory.
struct Failure {
  uint32_t claimed;
  Message<1024> message;
};

inline constexpr uint32_t kEvery = UINT32_MAX;

/// A kernel's hidden first argument points to this. Launches that may overlap never share one.
/// The first three members are where LLVM's device runtime expects them.
struct LaunchEnvironment {
  uint32_t teams_reduced;  ///< Zero between launches.
  uint32_t reserved;
  uint64_t reduction_buffer;  ///< Has a record for each team.
  uint64_t trace_buffer;
  uint32_t trace_categories;
  uint32_t trace_team;    ///< Or kEvery.
  uint32_t trace_thread;  ///< Or kEvery.
  uint32_t padding;

  bool operator==(const LaunchEnvironment&) const = default;
};

/// The global `__heddle_environment`, which the host fills in when it loads an image.
struct DeviceEnvironment {
  uint32_t instrumentation;  ///< What is switched on, of that which is compiled in.
  int32_t device_number;
  int32_t device_count;
  uint32_t cancellation;  ///< OMP_CANCELLATION.
  uint64_t failure;
};

inline constexpr const char* kDeviceEnvironmentName = "__heddle_environment";
/// A global that PTX has if no one can tell how much stack its kernels need.
inline constexpr const char* kUnboundedStackName = "__heddle_unbounded_stack";

/// Kernels of one thread and no arguments, named as LLVM's NVPTX back end names them.
inline constexpr const char* kConstructorKernel = "nvptx$device$init";
inline constexpr const char* kDestructorKernel = "nvptx$device$fini";

}  // namespace heddle::device::gpu
