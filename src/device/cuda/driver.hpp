#pragma once

#include <cstddef>

#include "base/result.hpp"

/// The part of NVIDIA's driver interface that Heddle uses. It is declared here so that building needs no toolkit, and
/// tests/cuda/header.cpp compares it with cuda.h.
namespace heddle::device::cuda {

// X(name, value)
#define HEDDLE_CUDA_CONSTANTS(X)                        \
  X(CUDA_SUCCESS, 0)                                    \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                        \
  X(CUDA_ERROR_DEINITIALIZED, 4)                        \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)       \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)   \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)   \
  X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88)     \
  X(CU_EVENT_DEFAULT, 0)                                \
  X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)         \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                         \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)              \
  X(CU_LIMIT_STACK_SIZE, 0)                             \
  X(CU_LIMIT_MALLOC_HEAP_SIZE, 2)                       \
  X(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3)              \
  X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                   \
  X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                     \
  X(CU_MEM_ATTACH_GLOBAL, 1)                            \
  X(CU_STREAM_NON_BLOCKING, 1)

#define HEDDLE_DEFINE(name, value) inline constexpr int name = value;
HEDDLE_CUDA_CONSTANTS(HEDDLE_DEFINE)
#undef HEDDLE_DEFINE

/// CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP
inline constexpr unsigned kPinnedForAllDevices = 3;

using Code = int;
using Pointer = unsigned long long;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Entry = struct OpaqueEntry*;
using StreamHandle = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Allocation = unsigned long long;

struct Uuid {
  unsigned char bytes[16];
};

struct Location {
  int type;
  int id;
};

struct AllocationProperties {
  int type;
  int handle_types;
  Location location;
  void* windows_metadata;
  unsigned char flags[8];
};

struct Access {
  Location location;
  int flags;
};

// X(name, version, parameters)
#define HEDDLE_CUDA_FUNCTIONS(X)                                                                                   \
  X(cuInit, , (unsigned flags))                                                                                    \
  X(cuGetErrorString, , (Code code, const char** text))                                                            \
  X(cuDeviceGetCount, , (int* count))                                                                              \
  X(cuDeviceGet, , (int* device, int ordinal))                                                                     \
  X(cuDeviceGetName, , (char* name, int size, int device))                                                         \
  X(cuDeviceGetUuid, _v2, (Uuid * uuid, int device))                                                               \
  X(cuDeviceTotalMem, _v2, (std::size_t* bytes, int device))                                                       \
  X(cuDeviceGetAttribute, , (int* value, int attribute, int device))                                               \
  X(cuDevicePrimaryCtxRetain, , (Context * context, int device))                                                   \
  X(cuCtxGetCurrent, , (Context * context))                                                                        \
  X(cuCtxSetCurrent, , (Context context))                                                                          \
  X(cuCtxGetLimit, , (std::size_t* value, int limit))                                                              \
  X(cuCtxSetLimit, , (int limit, std::size_t value))                                                               \
  X(cuModuleLoadDataEx, , (Module * module, const void* image, unsigned count, int* options, void** values))       \
  X(cuModuleUnload, , (Module module))                                                                             \
  X(cuModuleGetFunction, , (Entry * entry, Module module, const char* name))                                       \
  X(cuModuleGetGlobal, _v2, (Pointer * address, std::size_t* size, Module module, const char* name))               \
  X(cuFuncGetAttribute, , (int* value, int attribute, Entry entry))                                                \
  X(cuFuncSetAttribute, , (Entry entry, int attribute, int value))                                                 \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, , (int* blocks, Entry entry, int threads, std::size_t shared))    \
  X(cuMemAlloc, _v2, (Pointer * address, std::size_t size))                                                        \
  X(cuMemAllocManaged, , (Pointer * address, std::size_t size, unsigned flags))                                    \
  X(cuMemFree, _v2, (Pointer address))                                                                             \
  X(cuMemHostAlloc, , (void** address, std::size_t size, unsigned flags))                                          \
  X(cuMemFreeHost, , (void* address))                                                                              \
  X(cuMemAddressReserve, ,                                                                                         \
    (Pointer * address, std::size_t size, std::size_t alignment, Pointer wanted, unsigned long long flags))        \
  X(cuMemAddressFree, , (Pointer address, std::size_t size))                                                       \
  X(cuMemCreate, ,                                                                                                 \
    (Allocation * allocation, std::size_t size, const AllocationProperties* properties, unsigned long long flags)) \
  X(cuMemMap, ,                                                                                                    \
    (Pointer address, std::size_t size, std::size_t offset, Allocation allocation, unsigned long long flags))      \
  X(cuMemRelease, , (Allocation allocation))                                                                       \
  X(cuMemSetAccess, , (Pointer address, std::size_t size, const Access* access, std::size_t count))                \
  X(cuStreamCreate, , (StreamHandle * stream, unsigned flags))                                                     \
  X(cuStreamSynchronize, , (StreamHandle stream))                                                                  \
  X(cuEventCreate, , (Event * event, unsigned flags))                                                              \
  X(cuEventRecord, , (Event event, StreamHandle stream))                                                           \
  X(cuEventElapsedTime, , (float* milliseconds, Event start, Event end))                                           \
  X(cuMemcpyHtoDAsync, _v2, (Pointer to, const void* from, std::size_t size, StreamHandle stream))                 \
  X(cuMemcpyDtoHAsync, _v2, (void* to, Pointer from, std::size_t size, StreamHandle stream))                       \
  X(cuMemcpyDtoDAsync, _v2, (Pointer to, Pointer from, std::size_t size, StreamHandle stream))                     \
  X(cuLaunchKernel, ,                                                                                              \
    (Entry entry, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads, unsigned threads_y,     \
     unsigned threads_z, unsigned shared, StreamHandle stream, void** arguments, void** extra))

struct Driver {
#define HEDDLE_DECLARE(name, version, parameters) Code(*name) parameters;  // NOLINT(bugprone-macro-parentheses)
  HEDDLE_CUDA_FUNCTIONS(HEDDLE_DECLARE)
#undef HEDDLE_DECLARE
};

/// Usable once `load_driver` has succeeded.
extern Driver driver;

Status load_driver();

Error driver_error(Code code, const char* action);

/// `action` follows "cannot".
inline Status check(Code code, const char* action) {
  return code == CUDA_SUCCESS ? Status() : driver_error(code, action);
}

/// Makes a context the thread's current one. One that the program's own CUDA code chose is put back afterwards.
class CurrentContext {
 public:
  explicit CurrentContext(Context context) {
    driver.cuCtxGetCurrent(&previous_);
    if (previous_ == context) {
      previous_ = nullptr;
    } else {
      driver.cuCtxSetCurrent(context);  // If it fails, so does the next call.
    }
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    if (previous_ != nullptr) driver.cuCtxSetCurrent(previous_);
  }

 private:
  Context previous_ = nullptr;
};

}  // namespace heddle::device::cuda
