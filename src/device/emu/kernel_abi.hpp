#pragma once

#include <cstddef>
#include <cstdint>

#include "device/gpu/abi.hpp"

/// What the emulator and the code that `emu-compile` makes agree on. That code is a shared object which exports
/// `kProgramSymbol` and imports the `heddle_emu_*` symbols of services.cpp.
namespace heddle::device::emu {

using gpu::kMaxTeamSize;
using gpu::kWarpSize;

inline constexpr std::uint32_t kBarriers = 16;

/// A GPU thread's most local memory. It bounds both the whole stack and, at compile time, one frame.
inline constexpr std::size_t kMaxStackBytes = std::size_t{512} << 10;
inline constexpr std::size_t kSharedAlignment = 1024;

/// In `Registers::thread`, while vector code runs several threads at once.
inline constexpr std::uint32_t kSomeThread = kMaxTeamSize;

/// The special registers of the GPU thread that a host thread is running, in its thread-local `heddle_emu_registers`.
/// A GPU thread never moves between host threads, so only `patience` changes under a running function.
struct Registers {
  std::uint32_t thread;
  std::uint32_t threads;
  std::uint32_t team;
  std::uint32_t teams;
  std::uint32_t grid;  ///< Counts the launches.
  std::uint32_t dynamic_shared_bytes;
  /// Counts down at each operation that a spin loop could be made of. At zero the thread lets others run.
  std::int32_t patience;
  std::byte* shared;
  std::byte* shared_end;
  std::byte* stack_limit;  ///< The stack is the `kMaxStackBytes` above this.
};

/// Runs threads [first, end) of the current team, one after another. The range is not empty.
using KernelEntry = void (*)(void* const* arguments, std::uint32_t first, std::uint32_t end);

/// How much of a launch's shape a kernel cannot tell. See compiler/narrow.hpp.
enum class Narrowing : std::uint64_t {
  kNone,
  kOneThread,  ///< It must be given one thread a team.
  kFewTeams,   ///< The same, and it may be given fewer teams.
};

/// Every field of these three is eight bytes wide, which is how the compiler lays them out.
struct KernelRecord {
  const char* name;
  KernelEntry entry;
  std::uint64_t parameters;
  std::uint64_t may_block;  ///< Whether it can reach anything that waits for another thread.
  Narrowing narrowing;
};

struct GlobalRecord {
  const char* name;
  void* address;
  std::uint64_t size;
};

struct ProgramRecord {
  const KernelRecord* kernels;
  std::uint64_t kernel_count;
  const GlobalRecord* globals;
  std::uint64_t global_count;
  std::uint64_t static_shared_bytes;  ///< Dynamic shared memory follows it.
  /// All variables, in a program that was compiled to be watched. A shared one's address is its offset.
  const GlobalRecord* watched_globals;
  std::uint64_t watched_global_count;
  const GlobalRecord* watched_shared;
  std::uint64_t watched_shared_count;
};

inline constexpr const char* kCompiler = "emu-compile";
inline constexpr const char* kWatchArgument = "watch";
inline constexpr const char* kProgramSymbol = "heddle_emu_program";

/// What the lanes named in a mask do once all of them have met.
enum class WarpOperation : std::uint32_t {
  kSync,
  kShuffle,  ///< Each takes the value of its source lane.
  kBallot,
  kAll,
  kAny,
  kUniform,
  kMatchAny,
  kMatchAll,
  kAdd,
  kAnd,
  kOr,
  kXor,
  kMin,
  kMax,
  kUnsignedMin,
  kUnsignedMax,
};

enum class BarrierKind : std::uint32_t {
  kSync,
  kAligned,  ///< The whole team must execute this very instruction.
  kArrive,   ///< Does not wait for other warps.
};

enum class AccessKind : std::uint32_t { kRead, kWrite, kCopy };

/// Of the threads that met at a barrier.
struct BarrierVotes {
  std::uint32_t in_favour;
  std::uint32_t against;
};

}  // namespace heddle::device::emu
