#pragma once

#include <stddef.h>
#include <stdint.h>

/// Everything that the runtime asks of the GPU. It needs sm_70, where the lanes of a warp make progress independently.
namespace heddle::gpu::hardware {

inline uint32_t thread() { return __nvvm_read_ptx_sreg_tid_x(); }
inline uint32_t threads() { return __nvvm_read_ptx_sreg_ntid_x(); }
inline uint32_t block() { return __nvvm_read_ptx_sreg_ctaid_x(); }
inline uint32_t blocks() { return __nvvm_read_ptx_sreg_nctaid_x(); }
/// Differs from launch to launch.
inline uint32_t grid() { return __nvvm_read_ptx_sreg_gridid(); }

inline uint64_t nanoseconds() { return __nvvm_read_ptx_sreg_globaltimer(); }

/// Belongs in every loop that waits for another thread.
inline void pause() { __nvvm_nanosleep(20); }

[[noreturn]] inline void trap() { __builtin_trap(); }

/// The block's one object of type `T`, in shared memory. It starts as garbage, and only kernels that use it pay for it.
template <typename T>
T& shared() {
  [[clang::loader_uninitialized]] static T __attribute__((address_space(3))) storage;
  return *(T*)&storage;  // Only this kind of cast changes the address space.
}

extern "C" char __attribute__((address_space(3), aligned(16))) __heddle_dynamic_shared[];

/// The shared memory whose size the launch chose.
inline void* dynamic_shared() { return (char*)__heddle_dynamic_shared; }

/// Whether it is in a thread's own memory. For any other thread, the same address stands for that thread's.
inline bool is_private(const void* address) { return __nvvm_isspacep_local(address); }

// Lanes of one warp meet these barriers and shuffles from different places in the code. From sm_70 on PTX allows that
// of `barrier.sync`, `bar.warp.sync` and `shfl.sync` with one mask, but never of `bar.sync` or any `.aligned` form.

enum class Barrier : uint32_t { kRegion, kTeam };

/// Waits for all threads of the block, which may arrive from different places in the code.
inline void wait_for_block(Barrier barrier) { __nvvm_barrier_sync(static_cast<uint32_t>(barrier)); }

/// Waits for `count` threads, which are whole warps.
inline void wait_for_warps(Barrier barrier, uint32_t count) {
  __nvvm_barrier_sync_cnt(static_cast<uint32_t>(barrier), count);
}

inline uint32_t active_lanes() { return __nvvm_activemask(); }
inline void wait_for_lanes(uint32_t lanes) { __nvvm_bar_warp_sync(lanes); }
inline uint32_t ballot(uint32_t lanes, bool vote) { return __nvvm_vote_ballot_sync(lanes, vote); }

/// The value of the lane `distance` above, within segments of `width` lanes. All of `lanes` must call.
template <typename T>
T shuffle_down(uint32_t lanes, T value, uint32_t distance, uint32_t width) {
  struct Words {
    int32_t each[sizeof(T) / 4];
  };
  auto words = __builtin_bit_cast(Words, value);
  for (int32_t& word : words.each) {
    word = __nvvm_shfl_sync_down_i32(lanes, word, static_cast<int>(distance), static_cast<int>((32 - width) << 8 | 31));
  }
  return __builtin_bit_cast(T, words);
}

/// The threads that a fence concerns.
enum Scope { kBlock, kDevice, kSystem };

/// Acquires, releases and is sequentially consistent. The atomic operations below are all relaxed.
template <Scope kScope>
void fence() {
  // Clang gives its portable fences the system's scope whatever they ask for, and that is slow.
  if (kScope == kBlock) __nvvm_membar_cta();
  if (kScope == kDevice) __nvvm_membar_gl();
  if (kScope == kSystem) __nvvm_membar_sys();
}

template <typename T>
T load(const T& object) {
  return __atomic_load_n(&object, __ATOMIC_RELAXED);
}

template <typename T>
void store(T& object, T value) {
  __atomic_store_n(&object, value, __ATOMIC_RELAXED);
}

template <typename T>
T fetch_add(T& object, T value) {
  return __atomic_fetch_add(&object, value, __ATOMIC_RELAXED);
}

template <typename T>
bool replace(T& object, T expected, T desired) {
  return __atomic_compare_exchange_n(&object, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/// Returns once `object` holds `value`, and acquires what was released before it was stored.
template <Scope kScope, typename T>
void await(const T& object, T value) {
  while (load(object) != value) pause();
  fence<kScope>();
}

/// The partner of `await`.
template <Scope kScope, typename T>
void publish(T& object, T value) {
  fence<kScope>();
  store(object, value);
}

// The driver provides these.
extern "C" {
void* malloc(size_t size);
void free(void* block);
int vprintf(const char* pattern, void* arguments);
}

}  // namespace heddle::gpu::hardware
