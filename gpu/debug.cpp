#include "debug.hpp"

namespace heddle::gpu {
namespace {

/// Joins `texts` as far as they fit.
template <uint32_t kTextBytes>
void write_message(Message<kTextBytes>& message, const char* const* texts, uint32_t value_count) {
  message.team = hardware::block();
  message.thread = hardware::thread();
  message.value_count = value_count;
  uint32_t length = 0;
  uint64_t word = 0;
  for (; *texts != nullptr; ++texts) {
    for (const char* next = *texts; *next != 0 && length < kTextBytes - 1; ++next) {
      word |= uint64_t{static_cast<uint8_t>(*next)} << (length % 8 * 8);
      if (++length % 8 != 0) continue;
      message.text[length / 8 - 1] = word;
      word = 0;
    }
  }
  message.text[length / 8] = word;
  hardware::publish<hardware::kSystem>(message.complete, 1U);
}

bool selects(uint32_t filter, uint32_t number) { return filter == kEvery || filter == number; }

}  // namespace

[[gnu::noinline, gnu::cold]] void write_trace(TraceCategory category, const char* text, uint32_t value_count,
                                              uint64_t first, uint64_t second, uint64_t third, uint64_t fourth) {
  const LaunchEnvironment& launch = launch_environment();
  if ((launch.trace_categories & static_cast<uint32_t>(category)) == 0) return;
  if (!selects(launch.trace_team, hardware::block()) || !selects(launch.trace_thread, hardware::thread())) return;

  auto* buffer = reinterpret_cast<TraceBuffer*>(launch.trace_buffer);
  const uint64_t index = hardware::fetch_add(buffer->claimed, uint64_t{1});
  if (index >= buffer->capacity) return;
  TraceLine& line = reinterpret_cast<TraceLine*>(buffer + 1)[index];
  line.values[0] = first;
  line.values[1] = second;
  line.values[2] = third;
  line.values[3] = fourth;
  const char* const texts[] = {text, nullptr};
  write_message(line, texts, value_count);
}

// The first thread to fail writes. The others wait for it, because their trap would cut its message short.
[[gnu::noinline, gnu::cold]] void stop_with(const char* const* texts, uint32_t value_count, uint64_t first,
                                            uint64_t second) {
  Failure& failure = *reinterpret_cast<Failure*>(__heddle_environment.failure);
  if (hardware::fetch_add(failure.claimed, 1U) == 0) {
    failure.message.values[0] = first;
    failure.message.values[1] = second;
    write_message(failure.message, texts, value_count);
  }
  hardware::await<hardware::kSystem>(failure.message.complete, 1U);
  hardware::trap();
}

}  // namespace heddle::gpu
