#include "ompt/device_trace.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/math.hpp"
#include "core/fork_safe_mutex.hpp"

namespace heddle::ompt {
namespace {

constexpr std::size_t kRecordSize = sizeof(ompt_record_ompt_t);
constexpr std::size_t kMapItemSize = 2 * sizeof(void*) + sizeof(std::size_t) + sizeof(unsigned);

constexpr std::uint64_t bit(unsigned type) { return type < 64 ? std::uint64_t{1} << type : 0; }

constexpr ompt_callbacks_t emi_form(ompt_callbacks_t type) {
  switch (type) {
    case ompt_callback_target: return ompt_callback_target_emi;
    case ompt_callback_target_data_op: return ompt_callback_target_data_op_emi;
    case ompt_callback_target_submit: return ompt_callback_target_submit_emi;
    default: return ompt_callback_target_map_emi;
  }
}

constexpr std::uint64_t both_forms(ompt_callbacks_t type) { return bit(type) | bit(emi_form(type)); }

constexpr std::uint64_t kTraceable = both_forms(ompt_callback_target) | both_forms(ompt_callback_target_data_op) |
                                     both_forms(ompt_callback_target_submit) | both_forms(ompt_callback_target_map);

bool is_map(const ompt_record_ompt_t& record) { return (bit(record.type) & both_forms(ompt_callback_target_map)) != 0; }

constinit core::ForkSafeMutex mutex;
/// Relaxed: a thread only asks whether it wrote the value itself.
constinit std::atomic<pthread_t> holder{};

class Guard {
 public:
  Guard() {
    if (!is_outermost_) return;
    mutex.lock();
    holder.store(pthread_self(), std::memory_order_relaxed);
  }
  ~Guard() {
    if (!is_outermost_) return;
    holder.store({}, std::memory_order_relaxed);
    mutex.unlock();
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

 private:
  const bool is_outermost_ = holder.load(std::memory_order_relaxed) != pthread_self();
};

/// Copies the next `count` elements of `array` to `out`, and gives the copy. Both pointers move on.
template <typename T>
T* take(T*& array, std::size_t count, std::byte*& out) {
  auto* copy = reinterpret_cast<T*>(out);
  out = reinterpret_cast<std::byte*>(std::copy_n(array, count, copy));
  array += count;
  return copy;
}

}  // namespace

std::size_t DeviceTrace::size_of(const ompt_record_ompt_t& record) {
  const std::size_t items = is_map(record) ? record.record.target_map.nitems : 0;
  return kRecordSize + align_up(items * kMapItemSize, alignof(ompt_record_ompt_t));
}

ompt_set_result_t DeviceTrace::select(bool enable, unsigned type) {
  const std::uint64_t types = type == 0 ? kTraceable : bit(type) & kTraceable;
  if (types == 0) return type <= ompt_callback_error ? ompt_set_never : ompt_set_error;
  enable ? selected_.fetch_or(types, std::memory_order_relaxed)
         : selected_.fetch_and(~types, std::memory_order_relaxed);
  // Of all types, those about threads and tasks inside a kernel are missing.
  return type == 0 ? ompt_set_sometimes_paired : ompt_set_always;
}

bool DeviceTrace::start(ompt_callback_buffer_request_t request, ompt_callback_buffer_complete_t complete) {
  const Guard guard;
  if (request == nullptr || complete == nullptr || is_closed_) return false;
  deliver();
  request_ = request;
  complete_ = complete;
  is_paused_ = false;
  return true;
}

bool DeviceTrace::pause(bool paused) {
  const Guard guard;
  is_paused_ = paused;
  return request_ != nullptr;
}

void DeviceTrace::flush() {
  const Guard guard;
  deliver();
}

void DeviceTrace::stop() {
  const Guard guard;
  request_ = nullptr;
  deliver();
}

void DeviceTrace::close() {
  const Guard guard;
  is_closed_ = true;
  stop();
}

void DeviceTrace::add(ompt_record_ompt_t record) {
  const std::uint64_t selected = selected_.load(std::memory_order_relaxed);
  if ((selected & both_forms(record.type)) == 0) return;
  if ((selected & bit(record.type)) == 0) record.type = emi_form(record.type);
  const Guard guard;
  if (is_paused_) return;
  if (is_map(record)) return append_map(record);
  if (make_room(kRecordSize)) append(record);
}

void DeviceTrace::append(const ompt_record_ompt_t& record) {
  std::memcpy(buffer_ + used_, &record, kRecordSize);
  used_ += size_of(record);
}

/// Items that do not fit go into further records.
void DeviceTrace::append_map(ompt_record_ompt_t record) {
  constexpr std::size_t kAlignment = alignof(ompt_record_ompt_t);
  ompt_record_target_map_t rest = record.record.target_map;
  ompt_record_target_map_t& part = record.record.target_map;
  while (rest.nitems != 0 && make_room(kRecordSize + align_up(kMapItemSize, kAlignment))) {
    const std::size_t room = (capacity_ - used_ - kRecordSize) / kAlignment * kAlignment;
    part.nitems = static_cast<unsigned>(std::min<std::size_t>(rest.nitems, room / kMapItemSize));
    rest.nitems -= part.nitems;
    std::byte* out = buffer_ + used_ + kRecordSize;
    part.host_addr = take(rest.host_addr, part.nitems, out);
    part.device_addr = take(rest.device_addr, part.nitems, out);
    part.bytes = take(rest.bytes, part.nitems, out);
    part.mapping_flags = take(rest.mapping_flags, part.nitems, out);
    append(record);
  }
}

/// False if the trace is stopped, or the tool gives no buffer that is large enough. It is asked again next time.
bool DeviceTrace::make_room(std::size_t size) {
  if (buffer_ != nullptr && capacity_ - used_ >= size) return true;
  deliver();
  if (request_ == nullptr) return false;
  ompt_buffer_t* buffer = nullptr;
  std::size_t capacity = 0;
  request_(device_, &buffer, &capacity);
  if (buffer == nullptr || capacity == 0) return false;
  buffer_ = static_cast<std::byte*>(buffer);
  capacity_ = capacity;
  if (request_ != nullptr && capacity >= size) return true;
  deliver();
  return false;
}

void DeviceTrace::deliver() {
  if (std::byte* buffer = std::exchange(buffer_, nullptr))
    complete_(device_, buffer, std::exchange(used_, 0), /*begin=*/0, /*buffer_owned=*/1);
}

}  // namespace heddle::ompt
