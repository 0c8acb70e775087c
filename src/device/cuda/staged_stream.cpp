#include "device/cuda/staged_stream.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/math.hpp"

namespace heddle::device::cuda {
namespace {

constexpr std::size_t kLargestStaged = 64 << 10;
constexpr std::size_t kStagingBytes = 512 << 10;
constexpr std::size_t kStagingAlignment = 64;

}  // namespace

Status StagedStream::open() {
  return check(driver.cuStreamCreate(&handle_, CU_STREAM_NON_BLOCKING), "create a stream");
}

Status StagedStream::submit(const char* action, const auto& call) {
  if (measured_ == nullptr) return check(call(), action);
  Code code = CUDA_SUCCESS;
  for (Event* event : {&began_, &ended_}) {
    if (code == CUDA_SUCCESS && *event == nullptr) code = driver.cuEventCreate(event, CU_EVENT_DEFAULT);
  }
  if (code == CUDA_SUCCESS) code = driver.cuEventRecord(began_, handle_);
  if (code == CUDA_SUCCESS) code = call();
  if (code == CUDA_SUCCESS) code = driver.cuEventRecord(ended_, handle_);
  events_unread_ = code == CUDA_SUCCESS;
  return check(code, action);
}

Status StagedStream::read_events() {
  float milliseconds = 0;
  Status read = check(driver.cuEventElapsedTime(&milliseconds, began_, ended_), "read the GPU's clock");
  if (read) *measured_ = std::max(std::llround(milliseconds * 1e6), 1LL);
  return read;
}

Status StagedStream::upload(Pointer to, const void* from, std::size_t size) {
  if (size == 0 || merge(to, from, size)) return {};
  if (Status sent = send_held_upload(); !sent) return sent;
  if (size > kLargestStaged) {
    // If the program pinned its memory, the driver reads it later.
    Status started = submit("copy to the GPU", [&] { return driver.cuMemcpyHtoDAsync(to, from, size, handle_); });
    return started ? wait() : std::move(started);
  }
  const Result<std::byte*> staged = stage(size);
  if (!staged) return staged.error();
  std::memcpy(*staged, from, size);
  held_ = {to, *staged, size};
  return {};
}

bool StagedStream::merge(Pointer to, const void* from, std::size_t size) {
  if (held_.size == 0 || to < held_.to || to - held_.to > held_.size || size > kLargestStaged) return false;
  const std::size_t offset = to - held_.to;
  // Neighbours may be two of the driver's allocations, which one copy cannot span. Those start at multiples of 256.
  if (offset == held_.size && to % 256 == 0) return false;
  const std::size_t merged = std::max(held_.size, offset + size);
  const std::size_t end = held_.from - staging_ + merged;
  if (end > kStagingBytes) return false;
  std::memcpy(held_.from + offset, from, size);
  held_.size = merged;
  staged_ = end;
  return true;
}

Status StagedStream::download(void* to, Pointer from, std::size_t size) {
  if (size == 0) return {};
  // A staged download lands last, and so must not be overtaken by this one.
  if (size > kLargestStaged && !downloads_.empty()) {
    if (Status landed = wait(); !landed) return landed;
  }
  if (Status sent = send_held_upload(); !sent) return sent;
  if (size <= kLargestStaged) {
    const Result<std::byte*> staged = stage(size);
    if (!staged) return staged.error();
    downloads_.push_back({to, *staged, size});
    to = *staged;
  }
  return submit("copy from the GPU", [&] { return driver.cuMemcpyDtoHAsync(to, from, size, handle_); });
}

Status StagedStream::copy(Pointer to, Pointer from, std::size_t size) {
  if (size == 0) return {};
  if (Status sent = send_held_upload(); !sent) return sent;
  return submit("copy within the GPU", [&] { return driver.cuMemcpyDtoDAsync(to, from, size, handle_); });
}

Status StagedStream::launch(Entry entry, const gpu::Shape& shape, std::span<void* const> arguments) {
  if (Status sent = send_held_upload(); !sent) return sent;
  argument_addresses_.clear();
  for (void* const& argument : arguments)
    argument_addresses_.push_back(static_cast<void*>(const_cast<void**>(&argument)));
  return submit("launch the kernel", [&] {
    return driver.cuLaunchKernel(entry, shape.teams, 1, 1, shape.threads, 1, 1, shape.dynamic_shared_bytes, handle_,
                                 arguments.empty() ? nullptr : argument_addresses_.data(), nullptr);
  });
}

Status StagedStream::wait() {
  Status status = send_held_upload();
  if (status) status = check(driver.cuStreamSynchronize(handle_), "finish the GPU's work");
  if (std::exchange(events_unread_, false) && status) status = read_events();
  if (status) {
    for (const Download& download : downloads_) std::memcpy(download.to, download.from, download.size);
  }
  downloads_.clear();
  staged_ = 0;
  busy_ = false;
  return status;
}

Status StagedStream::send_held_upload() {
  busy_ = true;
  if (held_.size == 0) return {};
  const Upload held = std::exchange(held_, {});
  return submit("copy to the GPU", [&] { return driver.cuMemcpyHtoDAsync(held.to, held.from, held.size, handle_); });
}

Result<std::byte*> StagedStream::stage(std::size_t size) {
  if (staging_ == nullptr) {
    void* pinned = nullptr;
    const Code code = driver.cuMemHostAlloc(&pinned, kStagingBytes, kPinnedForAllDevices);
    if (code != CUDA_SUCCESS) return driver_error(code, "pin memory for copies");
    staging_ = static_cast<std::byte*>(pinned);
  }
  if (align_up(staged_, kStagingAlignment) + size > kStagingBytes) {
    if (const Status drained = wait(); !drained) return drained.error();
    busy_ = true;
  }
  const std::size_t start = align_up(staged_, kStagingAlignment);
  staged_ = start + size;
  return staging_ + start;
}

}  // namespace heddle::device::cuda
