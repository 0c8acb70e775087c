// A strict stand-in for libcuda.so.1. It moves data and logs calls to standard error, but runs no kernel.
//
// It aborts on whatever the driver's manual forbids, and takes every liberty that the manual allows: work happens as
// late as it may, the host cannot touch device memory, and the driver shuts down early at exit. By its clock a kernel
// takes 500 microseconds and a copy 125.
//
//   DOUBLE_GPUS, DOUBLE_CAPABILITY, DOUBLE_MEGABYTES   the machine: 1, 90 and 1024
//   DOUBLE_FAULTY_LAUNCH                               which launch, from 1, makes a bad access
//   DOUBLE_PTXAS                                       a ptxas that must accept all PTX
#include <unistd.h>

#include "base/compiler.hpp"
#include "machine.hpp"

namespace heddle::device::cuda {
namespace {

bool assembles(const char* ptx) {
  const char* ptxas = std::getenv("DOUBLE_PTXAS");
  if (ptxas == nullptr) return true;
  // An assembler that gives up early must not break the pipe.
  const std::string command = "\"$DOUBLE_PTXAS\" -O0 -o /dev/null /dev/stdin -arch sm_" +
                              std::to_string(setting("DOUBLE_CAPABILITY", 90)) +
                              "; status=$?; cat >/dev/null; exit $status";
  FILE* input = popen(command.c_str(), "w");  // NOLINT(bugprone-command-processor): the text is our own.
  std::fputs(ptx, input);
  return pclose(input) == 0;
}

}  // namespace

#define HEDDLE_DECLARE(name, version, parameters) HEDDLE_EXPORT Code name##version parameters;
HEDDLE_CUDA_FUNCTIONS(HEDDLE_DECLARE)

Code cuInit(unsigned flags) {
  REQUIRE(flags == 0 && machine.phase == Machine::kFresh);
  machine.contexts.resize(setting("DOUBLE_GPUS", 1));
  if (machine.contexts.empty()) return kNoDevice;
  machine.phase = Machine::kRunning;
  std::atexit([] { machine.phase = Machine::kGone; });
  return CUDA_SUCCESS;
}

Code cuGetErrorString(Code code, const char** text) {
  *text = code == kIllegalAddress            ? "an illegal memory access was encountered"
          : code == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory"
                                             : "some error";
  return CUDA_SUCCESS;
}

Code cuDeviceGetCount(int* count) {
  ENTER();
  *count = static_cast<int>(machine.contexts.size());
  return CUDA_SUCCESS;
}

Code cuDeviceGet(int* device, int ordinal) {
  REQUIRE(is_device(ordinal));
  *device = ordinal;
  return CUDA_SUCCESS;
}

Code cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "Double %d", device);
  return CUDA_SUCCESS;
}

Code cuDeviceGetUuid_v2(Uuid* uuid, int device) {
  for (int i = 0; i < 16; ++i) uuid->bytes[i] = 16 * device + i;
  return CUDA_SUCCESS;
}

Code cuDeviceTotalMem_v2(std::size_t* bytes, int) {
  *bytes = memory_bytes();
  return CUDA_SUCCESS;
}

Code cuDeviceGetAttribute(int* value, int attribute, int device) {
  const long capability = setting("DOUBLE_CAPABILITY", 90);
  const std::map<int, long> values{{CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 10},
                                   {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability / 10},
                                   {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability % 10},
                                   {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0}};
  REQUIRE(is_device(device) && values.contains(attribute));
  *value = static_cast<int>(values.at(attribute));
  return CUDA_SUCCESS;
}

Code cuDevicePrimaryCtxRetain(Context* context, int device) {
  ENTER();
  REQUIRE(is_device(device));
  std::fprintf(stderr, "gpu %d: context\n", device);
  *context = &machine.contexts[device];
  return CUDA_SUCCESS;
}

Code cuCtxGetCurrent(Context* context) {
  ENTER();
  *context = current;
  return CUDA_SUCCESS;
}

Code cuCtxSetCurrent(Context context) {
  ENTER();
  current = context;
  return CUDA_SUCCESS;
}

Code cuCtxGetLimit(std::size_t* value, int limit) {
  ENTER_CONTEXT();
  *value = current->limits.at(limit);
  return CUDA_SUCCESS;
}

Code cuCtxSetLimit(int limit, std::size_t value) {
  ENTER_CONTEXT();
  REQUIRE(limit == CU_LIMIT_STACK_SIZE || !current->has_launched);
  LOG("%s limit %zu", limit == CU_LIMIT_STACK_SIZE ? "stack" : "heap", value);
  current->limits.at(limit) = value;
  return CUDA_SUCCESS;
}

Code cuModuleLoadDataEx(Module* module, const void* image, unsigned count, int* options, void** values) {
  ENTER_CONTEXT();
  REQUIRE(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  const auto* code = static_cast<const char*>(image);
  const bool is_cubin = code[0] == '\x7f';
  const driver_double::ModuleFacts facts = is_cubin ? driver_double::read_cubin(code) : driver_double::read_ptx(code);
  if (!is_cubin && (facts.capability > setting("DOUBLE_CAPABILITY", 90) || !assembles(code))) {
    std::snprintf(static_cast<char*>(values[0]), reinterpret_cast<std::size_t>(values[1]), "the assembler's log");
    return kInvalidPtx;
  }
  LOG("load %s", is_cubin ? "cubin" : ("PTX for sm_" + std::to_string(facts.capability)).c_str());
  *module = *machine.modules.insert(new OpaqueModule).first;
  for (const auto& [name, kernel] : facts.kernels) (*module)->entries.emplace(name, OpaqueEntry{current, name, kernel});
  for (const auto& [name, bytes] : facts.variables) {
    if (!bytes.empty()) write((*module)->variables[name] = new_block(bytes.size()), bytes.data(), bytes.size());
  }
  return CUDA_SUCCESS;
}

Code cuModuleUnload(Module module) {
  ENTER_CONTEXT();
  REQUIRE(machine.modules.erase(module) == 1);
  for (const auto& variable : module->variables) machine.blocks.erase(variable.second);
  delete module;
  return CUDA_SUCCESS;
}

Code cuModuleGetFunction(Entry* entry, Module module, const char* name) {
  ENTER_CONTEXT();
  REQUIRE(machine.modules.contains(module));
  if (!module->entries.contains(name)) return kNotFound;
  *entry = &module->entries.at(name);
  return CUDA_SUCCESS;
}

Code cuModuleGetGlobal_v2(Pointer* address, std::size_t* size, Module module, const char* name) {
  ENTER_CONTEXT();
  REQUIRE(machine.modules.contains(module));
  if (!module->variables.contains(name)) return kNotFound;
  *address = module->variables.at(name);
  *size = machine.blocks.at(*address).size;
  return CUDA_SUCCESS;
}

Code cuFuncGetAttribute(int* value, int attribute, Entry entry) {
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  *value = entry->facts.max_threads;
  return CUDA_SUCCESS;
}

Code cuFuncSetAttribute(Entry entry, int attribute, int value) {
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  entry->allowed_shared = value;
  return CUDA_SUCCESS;
}

Code cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Entry entry, int threads, std::size_t) {
  REQUIRE(threads > 0 && threads <= entry->facts.max_threads);
  *blocks = std::min(2048 / threads, 32);
  return CUDA_SUCCESS;
}

Code cuMemAlloc_v2(Pointer* address, std::size_t size) {
  ENTER_CONTEXT();
  REQUIRE(size != 0);
  if (size > memory_bytes() - current->used) return CUDA_ERROR_OUT_OF_MEMORY;
  LOG("allocate %zu", size);
  current->used += size;
  *address = new_block(size);
  return CUDA_SUCCESS;
}

Code cuMemAllocManaged(Pointer* address, std::size_t size, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(flags == CU_MEM_ATTACH_GLOBAL);
  return allocate_on_host(reinterpret_cast<void**>(address), size);
}

Code cuMemFree_v2(Pointer address) {
  ENTER_CONTEXT();
  if (!machine.blocks.contains(address)) return free_on_host(reinterpret_cast<void*>(address));
  LOG("free %zu", machine.blocks.at(address).size);
  current->used -= machine.blocks.at(address).size;
  machine.blocks.erase(address);
  return CUDA_SUCCESS;
}

Code cuMemHostAlloc(void** address, std::size_t size, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(flags == kPinnedForAllDevices);
  LOG("pin %zu", size);
  return allocate_on_host(address, size);
}

Code cuMemFreeHost(void* address) {
  ENTER_CONTEXT();
  return free_on_host(address);
}

Code cuMemAddressReserve(Pointer* address, std::size_t size, std::size_t, Pointer wanted, unsigned long long flags) {
  ENTER_CONTEXT();
  REQUIRE(flags == 0 && size % kGranule == 0 && wanted % kGranule == 0);
  for (*address = wanted; machine.reservations.contains(*address);) *address += size;
  machine.reservations[*address] = size;
  return CUDA_SUCCESS;
}

Code cuMemAddressFree(Pointer address, std::size_t size) {
  ENTER_CONTEXT();
  REQUIRE(machine.reservations.at(address) == size);
  machine.reservations.erase(address);
  return CUDA_SUCCESS;
}

Code cuMemCreate(Allocation* allocation, std::size_t size, const AllocationProperties* properties, unsigned long long) {
  ENTER_CONTEXT();
  REQUIRE(size % kGranule == 0 && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED &&
          is_device(properties->location.id));
  *allocation = machine.next_address += 256;
  machine.allocations[*allocation] = size;
  return CUDA_SUCCESS;
}

Code cuMemMap(Pointer address, std::size_t size, std::size_t offset, Allocation allocation, unsigned long long) {
  ENTER_CONTEXT();
  auto reserved = machine.reservations.upper_bound(address);
  REQUIRE(reserved != machine.reservations.begin());
  --reserved;
  REQUIRE(address % kGranule == 0 && address + size <= reserved->first + reserved->second);
  REQUIRE(offset == 0 && machine.allocations.at(allocation) == size && !machine.blocks.contains(address));
  machine.blocks.emplace(address, Block{current, size}).first->second.accessible = false;
  return CUDA_SUCCESS;
}

Code cuMemRelease(Allocation allocation) {
  ENTER_CONTEXT();
  REQUIRE(machine.allocations.erase(allocation) == 1);
  return CUDA_SUCCESS;
}

Code cuMemSetAccess(Pointer address, std::size_t size, const Access* access, std::size_t count) {
  ENTER_CONTEXT();
  REQUIRE(count == 1 && access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE && machine.blocks.at(address).size == size);
  machine.blocks.at(address).accessible = true;
  return CUDA_SUCCESS;
}

Code cuStreamCreate(StreamHandle* stream, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(flags == CU_STREAM_NON_BLOCKING);
  LOG("%s", "stream");
  *stream = &machine.streams.emplace_back(OpaqueStream{current, {}});
  return CUDA_SUCCESS;
}

Code cuStreamSynchronize(StreamHandle stream) {
  ENTER_CONTEXT();
  REQUIRE(stream->context == current);
  LOG("%s", "wait");
  for (const auto& work : std::exchange(stream->pending, {})) {
    if (current->fault == CUDA_SUCCESS) work();
  }
  return current->fault;
}

Code cuEventCreate(Event* event, unsigned flags) {
  ENTER_CONTEXT();
  REQUIRE(flags == CU_EVENT_DEFAULT);
  LOG("%s", "event");
  *event = &machine.events.emplace_back(OpaqueEvent{current, {}});
  return CUDA_SUCCESS;
}

Code cuEventRecord(Event event, StreamHandle stream) {
  ENTER_CONTEXT();
  REQUIRE(event->context == current);
  event->time.reset();
  return enqueue(stream, [=] { event->time = current->milliseconds; }, 0);
}

Code cuEventElapsedTime(float* milliseconds, Event start, Event end) {
  ENTER_CONTEXT();
  REQUIRE(start->context == current && end->context == current && start->time && end->time);
  *milliseconds = end->time.value_or(0) - start->time.value_or(0);
  // No clock runs faster than the host's.
  usleep(static_cast<useconds_t>(*milliseconds * 1000));
  return CUDA_SUCCESS;
}

// Any host memory may be pinned, and is then read only when the copy's turn comes.
Code cuMemcpyHtoDAsync_v2(Pointer to, const void* from, std::size_t size, StreamHandle stream) {
  ENTER_CONTEXT();
  LOG("upload %zu", size);
  return enqueue(stream, [=] { write(to, from, size); });
}

Code cuMemcpyDtoHAsync_v2(void* to, Pointer from, std::size_t size, StreamHandle stream) {
  ENTER_CONTEXT();
  LOG("download %zu", size);
  return enqueue(stream, [=] { read(to, from, size); });
}

Code cuMemcpyDtoDAsync_v2(Pointer to, Pointer from, std::size_t size, StreamHandle stream) {
  ENTER_CONTEXT();
  LOG("copy %zu", size);
  return enqueue(stream, [=] {
    std::vector<char> bytes(size);
    read(bytes.data(), from, size);
    write(to, bytes.data(), size);
  });
}

Code cuLaunchKernel(Entry entry, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                    unsigned threads_y, unsigned threads_z, unsigned shared, StreamHandle stream, void** arguments,
                    void** extra) {
  ENTER_CONTEXT();
  REQUIRE(entry->context == current && extra == nullptr && blocks_y * blocks_z * threads_y * threads_z == 1);
  REQUIRE(blocks > 0 && blocks <= INT32_MAX && shared <= entry->allowed_shared);
  REQUIRE(threads > 0 && threads <= static_cast<unsigned>(entry->facts.max_threads));
  std::string values;
  for (int i = 0; i < entry->facts.parameters; ++i)
    values += " " + std::to_string(*static_cast<Pointer*>(arguments[i]));
  LOG("launch %s %ux%u:%s", entry->name.c_str(), blocks, threads, values.c_str());
  current->has_launched = true;
  const bool faults = ++machine.launches == setting("DOUBLE_FAULTY_LAUNCH", 0);
  return enqueue(
      stream,
      [faults] {
        if (faults) current->fault = kIllegalAddress;
      },
      kKernelMilliseconds);
}

}  // namespace heddle::device::cuda
