#pragma once

#include <omp-tools.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace heddle::ompt {

/// The records of one device, in buffers that the tool lends. A map record's arrays follow it in its buffer, so that
/// they last as long as the tool keeps that.
///
/// Invariant: one lock covers all devices' traces, and is held while the tool's buffer callbacks run, so a flush also
/// waits for a buffer that another thread is delivering. Those callbacks may call any entry point: the state is
/// consistent before each, and a thread that holds the lock does not take it again.
class DeviceTrace {
 public:
  explicit DeviceTrace(int device) : device_(device) {}

  ompt_set_result_t select(bool enable, unsigned type);
  bool start(ompt_callback_buffer_request_t request, ompt_callback_buffer_complete_t complete);
  bool pause(bool paused);
  void flush();
  void stop();
  /// Stops for good.
  void close();

  /// `record.type` is that of the plain callback. It becomes the EMI one if the tool has selected only that.
  void add(ompt_record_ompt_t record);

  /// Of a record in a buffer, with what follows it.
  static std::size_t size_of(const ompt_record_ompt_t& record);

 private:
  void append(const ompt_record_ompt_t& record);
  void append_map(ompt_record_ompt_t record);
  bool make_room(std::size_t size);
  void deliver();

  const int device_;
  /// A bit for each type of record. Relaxed: it only spares the lock when nothing is selected.
  std::atomic<std::uint64_t> selected_{0};
  ompt_callback_buffer_request_t request_ = nullptr;  ///< Null while the trace is stopped.
  ompt_callback_buffer_complete_t complete_ = nullptr;
  bool is_paused_ = false;
  bool is_closed_ = false;

  std::byte* buffer_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

}  // namespace heddle::ompt
