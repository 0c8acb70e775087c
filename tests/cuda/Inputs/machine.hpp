// The GPUs behind the double of the driver: their memory, their streams, and the rules that every call must keep.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "device/cuda/driver.hpp"
#include "module_reader.hpp"

namespace heddle::device::cuda {

struct OpaqueContext {
  std::size_t used = 0;
  std::map<int, std::size_t> limits{{CU_LIMIT_STACK_SIZE, 1024}, {CU_LIMIT_MALLOC_HEAP_SIZE, 8 << 20}};
  float milliseconds = 0;
  bool has_launched = false;
  Code fault = CUDA_SUCCESS;
};

struct OpaqueEntry {
  Context context;
  std::string name;
  driver_double::KernelFacts facts;
  unsigned allowed_shared = 48 << 10;
};

struct OpaqueModule {
  std::map<std::string, OpaqueEntry> entries;
  std::map<std::string, Pointer> variables;
};

struct OpaqueStream {
  Context context;
  std::vector<std::function<void()>> pending;
};

struct OpaqueEvent {
  Context context;
  std::optional<float> time;  ///< Once the stream has reached its latest record.
};

inline constexpr Code kNoDevice = 100, kInvalidPtx = 218, kNotFound = 500, kIllegalAddress = 700;
inline constexpr std::size_t kGranule = 2 << 20;
inline constexpr float kCopyMilliseconds = 0.125F, kKernelMilliseconds = 0.5F;

struct Block {
  Context context;
  std::size_t size;
  std::unique_ptr<char, decltype(&std::free)> bytes{static_cast<char*>(std::calloc(size + 1, 1)), std::free};
  bool accessible = true;
};

struct Machine {
  std::mutex mutex;
  enum { kFresh, kRunning, kGone } phase = kFresh;
  std::vector<OpaqueContext> contexts;
  std::map<Pointer, Block> blocks;
  std::map<const char*, std::size_t> host_blocks;
  std::map<Pointer, std::size_t> reservations;
  std::map<Allocation, std::size_t> allocations;
  std::set<Module> modules;
  std::list<OpaqueStream> streams;
  std::list<OpaqueEvent> events;
  Pointer next_address = Pointer{0xd} << 56;  // No host can dereference it.
  long launches = 0;
};

inline Machine& machine = *new Machine;  // NOLINT(bugprone-throwing-static-initialization): it must outlive exit.
inline thread_local Context current = nullptr;

inline long setting(const char* name, long otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtol(value, nullptr, 10) : otherwise;
}

inline void require(bool holds, const char* condition, const char* function) {
  if (holds) return;
  std::fprintf(stderr, "driver double: %s needs %s\n", function, condition);
  std::abort();
}

#define REQUIRE(condition) require(condition, #condition, __func__)

#define ENTER()                                                         \
  const std::lock_guard lock(machine.mutex);                            \
  if (machine.phase == Machine::kGone) return CUDA_ERROR_DEINITIALIZED; \
  REQUIRE(machine.phase == Machine::kRunning)

#define ENTER_CONTEXT()        \
  ENTER();                     \
  REQUIRE(current != nullptr); \
  if (current->fault != CUDA_SUCCESS) return current->fault

#define LOG(pattern, ...) std::fprintf(stderr, "gpu %td: " pattern "\n", current - machine.contexts.data(), __VA_ARGS__)

inline std::size_t memory_bytes() { return setting("DOUBLE_MEGABYTES", 1024) << 20; }
inline bool is_device(int device) { return device >= 0 && device < std::ssize(machine.contexts); }

inline Pointer new_block(std::size_t size) {
  const Pointer address = machine.next_address;
  machine.next_address += (size + 255) / 256 * 256;  // Neighbours touch, as the driver's do.
  machine.blocks.emplace(address, Block{current, size});
  return address;
}

/// A range must lie in one block, unless it is in a reservation.
inline void transfer(Pointer address, std::size_t size,
                     const std::function<void(char*, std::size_t, std::size_t)>& piece) {
  for (std::size_t done = 0; done < size;) {
    auto found = machine.blocks.upper_bound(address + done);
    REQUIRE(found != machine.blocks.begin());
    const auto& [start, block] = *--found;
    const std::size_t offset = address + done - start;
    REQUIRE(offset < block.size && block.accessible && block.context == current);
    const std::size_t count = std::min(size - done, block.size - offset);
    REQUIRE(count == size || address >> 56 == 0);
    piece(block.bytes.get() + offset, done, count);
    done += count;
  }
}

inline void write(Pointer to, const void* from, std::size_t size) {
  transfer(to, size, [&](char* bytes, std::size_t done, std::size_t count) {
    std::memcpy(bytes, static_cast<const char*>(from) + done, count);
  });
}

inline void read(void* to, Pointer from, std::size_t size) {
  transfer(from, size, [&](char* bytes, std::size_t done, std::size_t count) {
    std::memcpy(static_cast<char*>(to) + done, bytes, count);
  });
}

inline Code enqueue(StreamHandle stream, const std::function<void()>& work, float milliseconds = kCopyMilliseconds) {
  REQUIRE(stream != nullptr && stream->context == current);
  stream->pending.emplace_back([=] {
    work();
    current->milliseconds += milliseconds;
  });
  return CUDA_SUCCESS;
}

inline Code allocate_on_host(void** address, std::size_t size) {
  REQUIRE(size != 0);
  *address = std::memset(std::aligned_alloc(256, (size + 255) / 256 * 256), 0xAB, size);
  machine.host_blocks[static_cast<char*>(*address)] = size;
  return CUDA_SUCCESS;
}

inline Code free_on_host(void* address) {
  REQUIRE(machine.host_blocks.erase(static_cast<char*>(address)) == 1);
  std::free(address);
  return CUDA_SUCCESS;
}

}  // namespace heddle::device::cuda
