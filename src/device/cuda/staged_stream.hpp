#pragma once

#include <cstddef>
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
};

}  // namespace heddle::device::cuda
