#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "device/cuda/driver.hpp"
#include "device/gpu/launch_shape.hpp"

namespace heddle::device::cuda {

/// A driver stream whose small copies pass through pinned memory, so that none of them waits for the GPU.
/// The device's context must be current.
///
/// Invariant: the staging memory below `staged_` belongs to operations that may not have happened yet, and the upload
/// that is held back ends exactly there.
class StagedStream {
 public:
  Status open();

  Status upload(Pointer to, const void* from, std::size_t size);
  Status download(void* to, Pointer from, std::size_t size);
  Status copy(Pointer to, Pointer from, std::size_t size);
  Status launch(Entry entry, const gpu::Shape& shape, std::span<void* const> arguments);
  Status wait();

  bool idle() const { return !busy_; }

  /// `wait` will store how long the GPU took over the last operation before it.
  void measure(std::uint64_t& nanoseconds) { measured_ = &nanoseconds; }
  void stop_measuring() { measured_ = nullptr; }

  /// For the program's own work, which the next `wait` then covers.
  StreamHandle lend() {
    busy_ = true;
    return handle_;
  }

 private:
  /// The latest small upload is held back, in case the next one overlaps it or continues it.
  struct Upload {
    Pointer to = 0;
    std::byte* from = nullptr;
    std::size_t size = 0;
  };

  struct Download {
    void* to;
    const std::byte* from;
    std::size_t size;
  };

  /// Makes the driver's `call` for one operation, between two events if it is measured.
  Status submit(const char* action, const auto& call);
  Status read_events();
  bool merge(Pointer to, const void* from, std::size_t size);
  /// Comes before anything else is put on the stream.
  Status send_held_upload();
  Result<std::byte*> stage(std::size_t size);

  StreamHandle handle_ = nullptr;
  bool busy_ = false;
  std::byte* staging_ = nullptr;
  std::size_t staged_ = 0;
  Upload held_;
  std::vector<Download> downloads_;
  std::vector<void*> argument_addresses_;

  std::uint64_t* measured_ = nullptr;
  Event began_ = nullptr;
  Event ended_ = nullptr;
  bool events_unread_ = false;
};

}  // namespace heddle::device::cuda
