#include "abi/memory/handles.hpp"

#include <bit>
#include <cinttypes>
#include <map>
#include <mutex>

#include "abi/memory/device_memory.hpp"
#include "config/settings.hpp"
#include "core/fork_safe_mutex.hpp"
#include "core/thread.hpp"
#include "os/report.hpp"

namespace heddle::abi {
namespace {

using config::AllocatorTraits;
using config::Fallback;
using config::MemorySpace;
using core::Allocator;

// Handles from here up, which are odd, spell out a space or its plain allocator. Even ones point to an `Allocator`.
constexpr std::uintptr_t kFirstComputed = 1 << 16;
constexpr int kKindShift = 1, kReachShift = 4, kDeviceShift = 16;
constexpr int kDeviceBias = 2;  // Keeps the field above zero for the initial device, which is -1.

constexpr bool is_spelt_out(std::uintptr_t handle) { return handle >= kFirstComputed && handle % 2 == 1; }
constexpr bool is_pointer(std::uintptr_t handle) { return handle >= kFirstComputed && handle % 2 == 0; }

// The extensions that name a space and its allocator by one number.
constexpr std::uintptr_t kLlvmHost = 100, kLlvmShared = 101, kLlvmDevice = 102;
constexpr SpaceHandle kLlvmCgroupSpace = 5, kLlvmDefaultSpace = 99, kGnuManagedSpace = 200;
constexpr AllocatorHandle kGnuPinned = 200, kGnuManaged = 201;

/// From `omp_default_mem_alloc`, which is 1, to `omp_thread_mem_alloc`.
constinit Allocator predefined[] = {Allocator({.fallback = Fallback::kNull}),
                                    Allocator({.space = MemorySpace::kLargeCapacity}),
                                    Allocator({.space = MemorySpace::kConstant}),
                                    Allocator({.space = MemorySpace::kHighBandwidth}),
                                    Allocator({.space = MemorySpace::kLowLatency}),
                                    Allocator({}),
                                    Allocator({}),
                                    Allocator({})};
constinit Allocator pinned({.fallback = Fallback::kNull, .pinned = true});

Allocator* new_allocator(const Space& space, AllocatorTraits traits) {
  traits.space = space.kind;
  Allocator* fallback = traits.fallback == Fallback::kAllocator ? &allocator_for(traits.fallback_allocator) : nullptr;
  return new Allocator(traits, source_of(space), fallback);
}

/// The allocator of a space with all the default traits. It lives for ever.
Allocator& plain_allocator(const Space& space) {
  static constinit core::ForkSafeMutex mutex;
  static constinit std::map<SpaceHandle, Allocator>* made = nullptr;
  // Host memory is no substitute for memory that a device is to use.
  const AllocatorTraits traits{.space = space.kind,
                               .fallback = space.reach == Reach::kHost ? Fallback::kDefaultMemory : Fallback::kNull};
  const core::MemorySource source = source_of(space);
  const std::lock_guard lock(mutex);
  if (made == nullptr) made = new std::map<SpaceHandle, Allocator>;
  return made->try_emplace(handle_of(space), traits, source).first->second;
}

Allocator& uncommon_allocator(AllocatorHandle handle) {
  if (handle == kGnuPinned) return pinned;
  if (handle == config::kEnvironmentAllocator) {
    static constinit sync::Once once;
    static constinit Allocator* allocator = nullptr;
    const AllocatorTraits& traits = config::settings().environment_allocator;
    once.call([&] { allocator = new_allocator({.kind = traits.space}, traits); });
    return *allocator;
  }
  const bool names_space = is_spelt_out(handle) || (handle >= kLlvmHost && handle <= kLlvmDevice);
  std::optional<Space> space = names_space ? space_for(handle) : std::nullopt;
  if (handle == kGnuManaged) space = space_for(kGnuManagedSpace);
  if (!space) os::fatal("%#" PRIxPTR " is not the handle of an allocator", handle);
  space->device = space->device.value_or(default_device());
  return plain_allocator(*space);
}

enum class TraitKey {
  kSyncHint = 1,
  kAlignment,
  kAccess,
  kPoolSize,
  kFallback,
  kFallbackData,
  kPinned,
  kPartition,
  kPinDevice,
  kPreferredDevice,
  kDeviceAccess,
  kTargetAccess,
  kAtomicScope,
  kPartSize
};

// Values of `omp_alloctrait_value_t`. GCC's `omp_atv_all` is LLVM's `omp_atv_device`.
constexpr std::uintptr_t kDefaultValue = UINTPTR_MAX;
constexpr std::uintptr_t kFirstHint = 3, kFirstAccess = 7, kFirstFallback = 11, kFirstPartition = 15;
constexpr std::uintptr_t kLlvmAll = 19, kLlvmMemspace = 22;

bool apply_trait(const AllocatorTrait& trait, Space& space, AllocatorTraits& traits) {
  const std::uintptr_t value = trait.value;
  if (value == kDefaultValue) return trait.key >= 1 && TraitKey{trait.key} <= TraitKey::kPartSize;
  const auto among_four = [value](std::uintptr_t first) { return value >= first && value < first + 4; };
  switch (TraitKey{trait.key}) {
    case TraitKey::kAlignment: traits.alignment = value; return std::has_single_bit(value);
    case TraitKey::kPoolSize: traits.pool_size = value; return value > 0;
    case TraitKey::kFallback: traits.fallback = Fallback(value - kFirstFallback); return among_four(kFirstFallback);
    case TraitKey::kFallbackData: traits.fallback_allocator = value; return true;
    case TraitKey::kPinned: traits.pinned = value != 0; return value <= 1;
    case TraitKey::kPartition:
      traits.partition = config::Partition(value - kFirstPartition);
      return among_four(kFirstPartition);
    case TraitKey::kPinDevice:
    case TraitKey::kPreferredDevice:
      if (space.reach != Reach::kDevice) space.device = static_cast<int>(value);
      return true;
    // These promise less than every allocator gives.
    case TraitKey::kSyncHint: return among_four(kFirstHint);
    case TraitKey::kAccess: return among_four(kFirstAccess) || value == kLlvmAll || value == kLlvmMemspace;
    case TraitKey::kDeviceAccess:
    case TraitKey::kTargetAccess:
    case TraitKey::kAtomicScope:
    case TraitKey::kPartSize: return true;
  }
  return false;
}

}  // namespace

std::optional<Space> space_for(SpaceHandle handle) {
  if (is_spelt_out(handle)) {
    const auto reach = Reach((handle >> kReachShift) % 4);
    const int device = static_cast<int>(handle >> kDeviceShift) - kDeviceBias;
    return Space{MemorySpace((handle >> kKindShift) % 8), reach,
                 reach != Reach::kHost ? std::optional(device) : std::nullopt};
  }
  if (handle <= static_cast<SpaceHandle>(MemorySpace::kLowLatency)) return Space{.kind = MemorySpace(handle)};
  switch (handle) {
    case kLlvmCgroupSpace:
    case kLlvmDefaultSpace: return Space{};
    case kLlvmHost: return Space{.reach = Reach::kHostPinnedForDevice};
    case kLlvmShared:
    case kGnuManagedSpace: return Space{.reach = Reach::kHostAndDevice};
    case kLlvmDevice: return Space{.reach = Reach::kDevice};
    default: return std::nullopt;
  }
}

SpaceHandle handle_of(const Space& space) {
  return 1 | SpaceHandle(space.kind) << kKindShift | SpaceHandle(space.reach) << kReachShift |
         SpaceHandle(space.device.value_or(0) + kDeviceBias) << kDeviceShift;
}

core::Allocator& allocator_for(AllocatorHandle handle) {
  if (handle == kNullAllocator) handle = core::Thread::current().controls().default_allocator;
  if (handle - 1 < std::size(predefined)) return predefined[handle - 1];
  return is_pointer(handle) ? *reinterpret_cast<Allocator*>(handle) : uncommon_allocator(handle);
}

AllocatorHandle create_allocator(SpaceHandle space_handle, std::span<const AllocatorTrait> list) {
  std::optional<Space> space = space_for(space_handle);
  if (!space) return kNullAllocator;
  AllocatorTraits traits;
  for (const AllocatorTrait& trait : list) {
    if (!apply_trait(trait, *space, traits)) return kNullAllocator;
  }
  if (traits.fallback == Fallback::kAllocator && traits.fallback_allocator == kNullAllocator) return kNullAllocator;
  return reinterpret_cast<AllocatorHandle>(new_allocator(*space, traits));
}

void destroy_allocator(AllocatorHandle handle) {
  if (is_pointer(handle)) delete reinterpret_cast<Allocator*>(handle);
}

}  // namespace heddle::abi
