// The cuda device: NVIDIA GPUs, through the driver alone.

#include <algorithm>
#include <mutex>

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "base/text.hpp"
#include "config/settings.hpp"
#include "device/cuda/code.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/fixed_memory.hpp"
#include "device/cuda/memory_pool.hpp"
#include "device/cuda/staged_stream.hpp"
#include "device/gpu/compile.hpp"
#include "device/gpu/gpu_device.hpp"
#include "device/image_format.hpp"
#include "os/report.hpp"

namespace heddle::device::cuda {
namespace {

constexpr std::size_t kStackForRecursion = 8 << 10;
/// With the runtime's own, more than this may pass the 48 KiB that a kernel can have without asking.
constexpr std::uint32_t kFreeDynamicSharedBytes = 16 << 10;

Pointer pointer(DeviceAddress address) { return static_cast<Pointer>(address); }
Module module_of(Program program) { return reinterpret_cast<Module>(program); }

struct Properties {
  int handle = 0;
  char name[128] = {};
  std::string uid = "GPU";  ///< As nvidia-smi writes it.
  std::size_t memory_bytes = 0;
  int processors = 0;
  int capability = 0;
  int reaches_host_memory = 0;
};

Result<Properties> read_properties(int ordinal) {
  Properties gpu;
  int major = 0;
  int minor = 0;
  Uuid uuid{};
  Code code = driver.cuDeviceGet(&gpu.handle, ordinal);
  if (code == CUDA_SUCCESS) code = driver.cuDeviceGetName(gpu.name, sizeof gpu.name - 1, gpu.handle);
  if (code == CUDA_SUCCESS) code = driver.cuDeviceGetUuid(&uuid, gpu.handle);
  if (code == CUDA_SUCCESS) code = driver.cuDeviceTotalMem(&gpu.memory_bytes, gpu.handle);
  for (const auto& [value, attribute] : {std::pair{&gpu.processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
                                         {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
                                         {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
                                         {&gpu.reaches_host_memory, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS}}) {
    if (code == CUDA_SUCCESS) code = driver.cuDeviceGetAttribute(value, attribute, gpu.handle);
  }
  if (code != CUDA_SUCCESS) return driver_error(code, "read the GPU's properties");
  gpu.capability = major * 10 + minor;
  for (int i = 0; i < 16; ++i) gpu.uid += format(i <= 10 && i % 2 == 0 && i != 2 ? "-%02x" : "%02x", uuid.bytes[i]);
  return gpu;
}

/// Other code in the process shares the limits, so they only rise. The driver refuses once they are in use.
void raise_limit(int limit, std::size_t bytes, const char* action) {
  std::size_t now = 0;
  if (driver.cuCtxGetLimit(&now, limit) == CUDA_SUCCESS && now >= bytes) return;
  if (const Status set = check(driver.cuCtxSetLimit(limit, bytes), action); !set)
    os::warn("%s", set.error().message.c_str());
}

class CudaDevice final : public gpu::GpuDevice {
 public:
  CudaDevice(const config::Settings& settings, int device_count, const Properties& properties)
      : GpuDevice(settings, device_count), gpu_(properties) {}

  Description describe() const override {
    return {"cuda",
            gpu_.name,
            gpu_.memory_bytes,
            static_cast<std::uint32_t>(gpu_.processors),
            gpu_.reaches_host_memory != 0,
            gpu_.uid};
  }

  Status accepts(const Image& image) const override { return check_runs_on(image, gpu_.capability); }

  Result<Global> find_global(Program program, const char* name) override {
    const CurrentContext current(context_);
    Pointer address = 0;
    std::size_t size = 0;
    const Code code = driver.cuModuleGetGlobal(&address, &size, module_of(program), name);
    if (code != CUDA_SUCCESS) return driver_error(code, format("find the variable %s", name).c_str());
    return Global{DeviceAddress{address}, size};
  }

  Result<DeviceAddress> allocate(std::size_t size, MemoryKind kind) override {
    if (const Status started = start_context(); !started) return started.error();
    const CurrentContext current(context_);
    size = std::max<std::size_t>(size, 1);
    if (kind == MemoryKind::kDevice) {
      const Result<Pointer> pooled = pool_.allocate(size);
      if (!pooled) return pooled.error();
      return DeviceAddress{*pooled};
    }
    Pointer managed = 0;
    void* pinned = nullptr;
    const Code code = kind == MemoryKind::kShared ? driver.cuMemAllocManaged(&managed, size, CU_MEM_ATTACH_GLOBAL)
                                                  : driver.cuMemHostAlloc(&pinned, size, kPinnedForAllDevices);
    if (code != CUDA_SUCCESS) return driver_error(code, format("allocate %s bytes", with_commas(size).c_str()).c_str());
    return DeviceAddress{kind == MemoryKind::kShared ? managed : reinterpret_cast<std::uintptr_t>(pinned)};
  }

  // This and `unload_code` run as the process ends, perhaps after the driver has. So they ignore its answers.
  void release(DeviceAddress address, std::size_t size, MemoryKind kind) override {
    const CurrentContext current(context_);
    switch (kind) {
      case MemoryKind::kDevice: pool_.release(pointer(address), size); break;
      case MemoryKind::kShared: driver.cuMemFree(pointer(address)); break;
      case MemoryKind::kHost: driver.cuMemFreeHost(reinterpret_cast<void*>(address)); break;
    }
  }

  Status map_at(DeviceAddress address, std::size_t size) override {
    if (Status started = start_context(); !started) return started;
    const CurrentContext current(context_);
    return fixed_.map(gpu_.handle, pointer(address), size);
  }

  Status copy_to_device(Queue queue, DeviceAddress destination, const void* source, std::size_t size) override {
    const CurrentContext current(context_);
    return staged(stream_of(queue)).upload(pointer(destination), source, size);
  }

  Status copy_to_host(Queue queue, void* destination, DeviceAddress source, std::size_t size) override {
    const CurrentContext current(context_);
    return staged(stream_of(queue)).download(destination, pointer(source), size);
  }

  Status copy_within(Queue queue, DeviceAddress destination, DeviceAddress source, std::size_t size) override {
    const CurrentContext current(context_);
    return staged(stream_of(queue)).copy(pointer(destination), pointer(source), size);
  }

  void measure(Queue queue, std::uint64_t& nanoseconds) override { staged(stream_of(queue)).measure(nanoseconds); }

  NativeHandles native_handles(Queue queue) override {
    return {reinterpret_cast<void*>(static_cast<std::intptr_t>(gpu_.handle)), context_,
            staged(stream_of(queue)).lend()};
  }

  Status wait_for_native_work(Queue queue) override {
    const CurrentContext current(context_);
    Status done = staged(stream_of(queue)).wait();
    staged(stream_of(queue)).lend();
    return done;
  }

 private:
  struct CudaStream final : Stream {
    void close() override { staged.stop_measuring(); }

    StagedStream staged;
  };

  static StagedStream& staged(Stream& stream) { return static_cast<CudaStream&>(stream).staged; }

  /// A context takes long to make and much of the GPU's memory, so only the GPUs that the program uses get one.
  Status start_context() {
    std::call_once(context_once_, [&] { context_code_ = driver.cuDevicePrimaryCtxRetain(&context_, gpu_.handle); });
    return check(context_code_, "start using the GPU");
  }

  Result<Program> load_code(const Image& image) override {
    if (const Status started = start_context(); !started) return started.error();
    const CurrentContext current(context_);
    std::call_once(limits_once_, [&] {
      raise_limit(CU_LIMIT_MALLOC_HEAP_SIZE, settings().heap_bytes, "enlarge the GPU's heap");
      raise_limit(CU_LIMIT_STACK_SIZE, settings().stack_bytes, "enlarge the GPU's stacks");
    });
    return format_of(image.bytes) == ImageFormat::kCubin ? load_cubin(image) : load_bitcode(image);
  }

  Result<Program> load_bitcode(const Image& image) {
    const Result<std::string> ptx = compile_to_ptx(image, gpu_.capability, settings());
    if (!ptx) return ptx.error();
    Result<Program> program = load_module(ptx->c_str());
    if (program && find_global(*program, gpu::kUnboundedStackName)) allow_recursion();
    return program;
  }

  /// Stacks are reserved for every thread that the GPU can hold, which is too much to do for all programs.
  void allow_recursion() {
    if (settings().stack_bytes == 0) raise_limit(CU_LIMIT_STACK_SIZE, kStackForRecursion, "enlarge the GPU's stacks");
  }

  Result<Program> load_cubin(const Image& image) {
    if (gpu::instrumentation_for(settings()) != 0) {
      os::note("a cubin has tracing and asserts only if it was built with -fopenmp-target-debug=3");
    }
    Result<Program> program = load_module(image.bytes.data());
    if (!program) return program;
    if (has_unbounded_stack(image.bytes)) allow_recursion();
    Status linked = link_function_list(*program, image, "__init_array");
    if (linked) linked = link_function_list(*program, image, "__fini_array");
    if (linked) return program;
    unload_code(*program);
    return linked.error();
  }

  static Result<Program> load_module(const void* code) {
    char log[2048] = {};
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
    Module module = nullptr;
    const Code result = driver.cuModuleLoadDataEx(&module, code, std::size(options), options, values);
    if (result == CUDA_SUCCESS) return Program{reinterpret_cast<std::uintptr_t>(module)};
    return Error{driver_error(result, "load the kernels").message + (log[0] != 0 ? "\n" : "") + log};
  }

  /// NVIDIA's linker makes no array of constructors. LLVM's kernel expects the host to, between LIST_start and
  /// LIST_end.
  Status link_function_list(Program program, const Image& image, const std::string& list) {
    const std::vector<std::string> names = symbols_by_priority(image.bytes, list + "_object_");
    if (names.empty()) return {};
    const Result<DeviceAddress> array = allocate(names.size() * sizeof(Pointer), MemoryKind::kDevice);
    if (!array) return array.error();
    return run_now([&](Queue queue) -> Status {
      DeviceAddress end = *array;
      for (const std::string& name : names) {
        const Result<Global> function = find_global(program, name.c_str());
        if (!function) return function.error();
        if (Status copied = copy_within(queue, end, function->address, sizeof(Pointer)); !copied) return copied;
        end = end + sizeof(Pointer);
      }
      for (const auto& [suffix, value] : {std::pair{"_start", *array}, {"_end", end}}) {
        const Result<Global> bound = find_global(program, (list + suffix).c_str());
        if (!bound) return bound.error();
        if (Status copied = copy_to_device(queue, bound->address, &value, sizeof value); !copied) return copied;
      }
      return {};
    });
  }

  void unload_code(Program program) override {
    const CurrentContext current(context_);
    driver.cuModuleUnload(module_of(program));
  }

  Result<Function> find_function(Program program, const char* name) override {
    constexpr int kUsualThreads = 128;
    const CurrentContext current(context_);
    Entry entry = nullptr;
    int max_threads = 0;
    int blocks = 0;
    Code code = driver.cuModuleGetFunction(&entry, module_of(program), name);
    if (code == CUDA_SUCCESS)
      code = driver.cuFuncGetAttribute(&max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, entry);
    const int threads = std::min(max_threads, kUsualThreads);
    if (code == CUDA_SUCCESS) code = driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, entry, threads, 0);
    if (code != CUDA_SUCCESS) return driver_error(code, format("find the kernel %s", name).c_str());
    return Function{entry,
                    {.max_threads = static_cast<std::uint32_t>(max_threads),
                     .resident_threads = align_up<std::uint32_t>(threads, gpu::kWarpSize) * blocks * gpu_.processors}};
  }

  Result<std::unique_ptr<Stream>> make_stream() override {
    if (const Status started = start_context(); !started) return started.error();
    const CurrentContext current(context_);
    auto stream = std::make_unique<CudaStream>();
    if (const Status opened = stream->staged.open(); !opened) return opened.error();
    return std::unique_ptr<Stream>(std::move(stream));
  }

  Status start(Stream& stream, void* function, const gpu::Shape& shape, std::span<void* const> arguments) override {
    const CurrentContext current(context_);
    auto* entry = static_cast<Entry>(function);
    if (shape.dynamic_shared_bytes <= kFreeDynamicSharedBytes) return staged(stream).launch(entry, shape, arguments);

    const std::lock_guard lock(large_shared_mutex_);
    Status allowed = check(driver.cuFuncSetAttribute(entry, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                     static_cast<int>(shape.dynamic_shared_bytes)),
                           "give the kernel that much shared memory");
    return allowed ? staged(stream).launch(entry, shape, arguments) : std::move(allowed);
  }

  Status wait(Stream& stream) override {
    if (staged(stream).idle()) return {};
    const CurrentContext current(context_);
    return staged(stream).wait();
  }

  const Properties gpu_;
  std::once_flag context_once_;
  std::once_flag limits_once_;
  Code context_code_ = CUDA_SUCCESS;
  Context context_ = nullptr;
  MemoryPool pool_;
  FixedMemory fixed_;
  std::mutex large_shared_mutex_;  ///< Keeps a kernel's allowance from changing before its launch.
};

Result<std::span<Device* const>> open_devices(const config::Settings& settings) {
  if (const Status loaded = load_driver(); !loaded) return loaded.error();
  int count = 0;
  if (const Status counted = check(driver.cuDeviceGetCount(&count), "count the GPUs"); !counted) return counted.error();
  if (count == 0) return Error{"the NVIDIA driver found no GPU"};
  static auto* const devices = new std::vector<Device*>;  // Programs offload from their own destructors.
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const Result<Properties> properties = read_properties(ordinal);
    if (!properties) return properties.error();
    devices->push_back(new CudaDevice(settings, count, *properties));
  }
  return std::span<Device* const>(*devices);
}

}  // namespace

HEDDLE_EXPORT void heddle_open_devices(const config::Settings& settings, Result<std::span<Device* const>>* devices) {
  *devices = open_devices(settings);
}

}  // namespace heddle::device::cuda
