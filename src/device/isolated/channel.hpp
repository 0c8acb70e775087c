#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "base/compiler.hpp"
#include "base/function_ref.hpp"
#include "device/fault.hpp"
#include "device/isolated/arena.hpp"

namespace heddle::device::isolated {

inline constexpr const char* kHelperFile = "heddle/device-helper";

/// What the helper finds open when it starts.
enum HelperDescriptor : std::uint8_t { kChannelDescriptor = 3, kArenaDescriptor, kOwnerDescriptor, kFirstUnused };

/// Counts one side's messages to the other, across processes.
class alignas(kFalseSharingRange) Doorbell {
 public:
  void ring();
  /// Stays awake until it has been rung more than `heard` times, or for about that long.
  void poll(std::uint32_t heard, std::uint64_t nanoseconds) const;
  /// Sleeps until it has been rung more than `heard` times, and counts that. False if `goes_on`, which is asked several
  /// times a second, says no first.
  bool await(std::uint32_t& heard, FunctionRef<bool()> goes_on);

 private:
  std::atomic<std::uint32_t> rings_{0};
  std::atomic<bool> has_sleeper_{false};
};

enum class Operation : std::uint8_t {
  kNothing,     ///< Only the changes. Also answers a fault, and the thread then waits on.
  kResume,      ///< Answers a fault: the thread tries again.
  kLoad,        ///< The image is in `bytes`, after those that `kAppend` brought.
  kAppend,      ///< Brings the start of an image.
  kUnload,      //
  kFindKernel,  ///< The name is in `bytes`.
  kFindGlobal,  //
  kLaunch,      ///< The arguments are in `bytes`.
  kRead,        ///< Memory outside the arena.
  kWrite,       //
  kEnd,
};

enum class Answer : std::uint8_t { kDone, kFailed, kFault };

/// An executable or shared object in the helper.
struct LoadedObject {
  std::uintptr_t begin;
  std::uintptr_t end;
  std::uintptr_t bias;
  std::array<char, 488> path;
};

/// The memory that a device shares with its helper.
/// Invariant: the two sides take turns. Each touches the message only between hearing a bell and ringing the other.
struct Channel {
  Doorbell request;
  Doorbell reply;

  Operation operation;
  Answer answer;
  std::uint32_t change_count;
  std::uint32_t size;  ///< Of what is in `bytes`, which is the reason after a failure.
  std::uint32_t teams;
  std::uint32_t thread_limit;
  std::uintptr_t subject;  ///< A handle, an address or a device's number, each way.
  std::size_t subject_size;
  std::array<std::byte, std::size_t{1} << 20> bytes;
  std::array<AccessChange, 1024> changes;  ///< Made before the operation.
  Fault fault;
  std::uint32_t object_count;
  std::array<LoadedObject, 256> objects;

  // Set before the helper starts.
  DeviceAddress arena_base;
  std::size_t arena_size;
  bool has_aliases;
  bool is_under_debugger;
  bool checks_accesses;
  cpu_set_t processors;  ///< Empty to keep those that it inherits.

  /// A robust mutex that the helper holds all its life, from before its first reply.
  pthread_mutex_t life;
};

}  // namespace heddle::device::isolated
