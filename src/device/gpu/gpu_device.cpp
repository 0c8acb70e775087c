#include "device/gpu/gpu_device.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.hpp"
#include "device/gpu/compile.hpp"
#include "device/gpu/messages.hpp"
#include "os/report.hpp"

namespace heddle::device::gpu {
namespace {

constexpr Shape kOneThread{.teams = 1, .threads = 1, .dynamic_shared_bytes = 0};

template <typename T>
Result<T*> allocate_zeroed_on_host(Device& device, std::size_t size) {
  const Result<DeviceAddress> address = device.allocate(size, MemoryKind::kHost);
  if (!address) return address.error();
  return static_cast<T*>(std::memset(reinterpret_cast<void*>(*address), 0, size));
}

}  // namespace

Status GpuDevice::run_now(FunctionRef<Status(Queue)> operation) {
  const Result<Queue> queue = open_queue();
  if (!queue) return queue.error();
  Status started = operation(*queue);
  Status finished = finish(*queue);
  return started ? std::move(finished) : std::move(started);
}

Result<Program> GpuDevice::load(const Image& image, int device_number) {
  if (const std::lock_guard lock(mutex_); failure_ == nullptr) {
    const Result<Failure*> failure = allocate_zeroed_on_host<Failure>(*this, sizeof(Failure));
    if (!failure) return failure.error();
    failure_ = *failure;
  }
  Result<Program> program = load_code(image);
  if (!program) return program;

  // Constructors have no launch environment, which tracing needs.
  Status status = write_environment(*program, device_number, 0);
  if (status) status = run_if_present(*program, kConstructorKernel);
  const std::uint32_t instrumentation = instrumentation_for(settings_);
  if (status && instrumentation != 0) status = write_environment(*program, device_number, instrumentation);
  if (status) return program;
  unload_code(*program);
  return status.error();
}

void GpuDevice::unload(Program program) {
  if (find_function(program, kDestructorKernel)) {
    constexpr std::uint32_t kNone = 0;
    const Result<Global> global = find_global(program, kDeviceEnvironmentName);
    static_assert(offsetof(DeviceEnvironment, instrumentation) == 0);
    Status status;
    if (global)
      status = run_now([&](Queue queue) { return copy_to_device(queue, global->address, &kNone, sizeof kNone); });
    if (status) status = run_if_present(program, kDestructorKernel);
    if (!status) os::warn("the device's destructors failed: %s", status.error().message.c_str());
  }
  unload_code(program);
}

Status GpuDevice::write_environment(Program program, int device_number, std::uint32_t instrumentation) {
  const Result<Global> global = find_global(program, kDeviceEnvironmentName);
  if (!global) return {};  // Nothing in the image asks for it.
  if (global->size != sizeof(DeviceEnvironment)) return Error{"the image was built by another version of Heddle"};
  const DeviceEnvironment environment{instrumentation, device_number, device_count_, cancellation_ ? 1U : 0U,
                                      reinterpret_cast<std::uintptr_t>(failure_.load())};
  return run_now([&](Queue queue) { return copy_to_device(queue, global->address, &environment, sizeof environment); });
}

Status GpuDevice::run_if_present(Program program, const char* name) {
  const Result<Function> function = find_function(program, name);
  if (!function) return {};
  return run_now([&](Queue queue) -> Status {
    const Status status = start(stream_of(queue), function->handle, kOneThread, {});
    return status ? Status() : explain(status.error());
  });
}

Result<Kernel> GpuDevice::find_kernel(Program program, const char* name) {
  Result<Function> function = find_function(program, name);
  if (!function) return function.error();

  KernelEnvironment environment{};  // A bare kernel has none.
  if (const Result<Global> global = find_global(program, format("%s_kernel_environment", name).c_str())) {
    if (global->size < sizeof environment) return Error{format("the environment of kernel %s is too short", name)};
    const Status read =
        run_now([&](Queue queue) { return copy_to_host(queue, &environment, global->address, sizeof environment); });
    if (!read) return read.error();
  }
  function->limits.needs_main_warp =
      environment.mode == ExecutionMode::kGeneric && find_global(program, "__omp_rtl_device_environment");
  const bool traced = settings_.trace_categories != 0 && std::string_view(name).contains(settings_.trace_kernel);
  const std::lock_guard lock(mutex_);
  return Kernel{
      reinterpret_cast<std::uintptr_t>(&kernels_.emplace_back(KernelRecord{name, *function, environment, traced}))};
}

Result<Queue> GpuDevice::open_queue() {
  const auto queue_for = [](std::unique_ptr<Stream>& stream) {
    return Queue{reinterpret_cast<std::uintptr_t>(stream.release())};
  };
  if (const std::lock_guard lock(mutex_); !idle_streams_.empty()) {
    const Queue queue = queue_for(idle_streams_.back());
    idle_streams_.pop_back();
    return queue;
  }
  Result<std::unique_ptr<Stream>> stream = make_stream();
  if (!stream) return stream.error();
  return queue_for(*stream);
}

Status GpuDevice::finish(Queue queue) {
  Stream& stream = stream_of(queue);
  const Status status = wait(stream);
  stream.close();
  const std::lock_guard lock(mutex_);
  idle_streams_.emplace_back(&stream);
  return status ? Status() : explain(status.error());
}

Status GpuDevice::launch(Queue queue, const Launch& launch) {
  Stream& stream = stream_of(queue);
  const auto& kernel = *reinterpret_cast<const KernelRecord*>(launch.kernel);
  const Shape shape = choose_shape(launch, kernel.environment, kernel.function.limits);
  if (launch.granted_teams != nullptr) *launch.granted_teams = shape.teams;
  if (kernel.environment.reduction_bytes > 0 || settings_.trace_categories != 0) {
    if (const Status status = prepare_environment(queue, kernel, shape); !status) return explain(status.error());
  }
  stream.arguments_.assign(1, reinterpret_cast<void*>(stream.environment_address_));
  stream.arguments_.insert(stream.arguments_.end(), launch.arguments.begin(), launch.arguments.end());
  remember(kernel, shape);
  const Status status = kernel.traced ? start_traced(stream, kernel, shape)
                                      : start(stream, kernel.function.handle, shape, stream.arguments_);
  return status ? Status() : explain(status.error());
}

// The buffers stay with the stream and kernels leave the environment as they found it, so this mostly does nothing.
Status GpuDevice::prepare_environment(Queue queue, const KernelRecord& kernel, const Shape& shape) {
  Stream& stream = stream_of(queue);
  const bool is_new = stream.environment_address_ == DeviceAddress::kNull;
  if (is_new) {
    const Result<DeviceAddress> address = allocate(sizeof(LaunchEnvironment), MemoryKind::kDevice);
    if (!address) return address.error();
    stream.environment_address_ = *address;
  }

  const std::size_t needed = std::size_t{shape.teams} * std::max(kernel.environment.reduction_bytes, 0);
  if (needed > stream.reduction_bytes_) {
    const Result<DeviceAddress> address = allocate(std::bit_ceil(needed), MemoryKind::kDevice);
    if (!address) return Error{"no room for a reduction across teams: " + address.error().message};
    if (stream.reduction_bytes_ != 0) {
      if (Status idle = wait(stream); !idle) return idle;
      release(stream.reduction_buffer_, stream.reduction_bytes_, MemoryKind::kDevice);
    }
    stream.reduction_buffer_ = *address;
    stream.reduction_bytes_ = std::bit_ceil(needed);
  }

  if (kernel.traced && stream.trace_ == nullptr) {
    const Result<TraceBuffer*> buffer =
        allocate_zeroed_on_host<TraceBuffer>(*this, sizeof(TraceBuffer) + settings_.trace_lines * sizeof(TraceLine));
    if (!buffer) return buffer.error();
    stream.trace_ = *buffer;
    stream.trace_->capacity = settings_.trace_lines;
  }

  const LaunchEnvironment wanted{.reduction_buffer = static_cast<std::uint64_t>(stream.reduction_buffer_),
                                 .trace_buffer = reinterpret_cast<std::uintptr_t>(stream.trace_),
                                 .trace_categories = kernel.traced ? settings_.trace_categories : 0,
                                 .trace_team = settings_.trace_team.value_or(kEvery),
                                 .trace_thread = settings_.trace_thread.value_or(kEvery)};
  if (!is_new && wanted == stream.environment_) return {};
  stream.environment_ = wanted;
  return copy_to_device(queue, stream.environment_address_, &wanted, sizeof wanted);
}

// The heading comes first and alone, so that it names a kernel that never ends.
Status GpuDevice::start_traced(Stream& stream, const KernelRecord& kernel, const Shape& shape) {
  static std::mutex one_at_a_time;  // Keeps each kernel's lines under its heading.
  const std::lock_guard lock(one_at_a_time);
  os::write_to_stderr("heddle: trace: kernel " + describe_launch(kernel.name, kernel.environment.mode, shape) + "\n");
  Status status = start(stream, kernel.function.handle, shape, stream.arguments_);
  if (status) status = wait(stream);
  drain_trace(*stream.trace_);
  return status;
}

void GpuDevice::remember(const KernelRecord& kernel, const Shape& shape) {
  RecentLaunch& recent = recent_[launches_.fetch_add(1, std::memory_order_relaxed) % recent_.size()];
  recent.teams.store(shape.teams, std::memory_order_relaxed);
  recent.threads.store(shape.threads, std::memory_order_relaxed);
  recent.kernel.store(&kernel, std::memory_order_release);  // Pairs with the acquire in `explain`.
}

Error GpuDevice::explain(const Error& error) const {
  const Failure* failure = failure_;
  std::string text = failure != nullptr ? describe_failure(*failure) : "";
  if (text.empty()) text = error.message;
  const std::uint64_t count = launches_.load(std::memory_order_relaxed);
  for (std::uint64_t age = 0; age < std::min<std::uint64_t>(count, recent_.size()); ++age) {
    const RecentLaunch& recent = recent_[(count - 1 - age) % recent_.size()];
    const KernelRecord* kernel = recent.kernel.load(std::memory_order_acquire);
    if (kernel == nullptr) continue;
    text += age == 0 ? "\n  latest launch: " : "\n  before that: ";
    text += describe_launch(kernel->name, kernel->environment.mode, {recent.teams, recent.threads, 0});
  }
  return Error{text};
}

}  // namespace heddle::device::gpu
