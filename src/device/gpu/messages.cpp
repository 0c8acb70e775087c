#include "device/gpu/messages.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <span>

#include "base/text.hpp"
#include "os/report.hpp"

namespace heddle::device::gpu {
namespace {

/// A faulty kernel may have overwritten the message, so nothing in it is trusted.
template <std::uint32_t kTextBytes>
std::string render(const Message<kTextBytes>& message) {
  const auto* characters = reinterpret_cast<const char*>(message.text);
  std::string_view rest(characters, strnlen(characters, kTextBytes));
  std::string text = format("team %u thread %u (warp %u lane %u): ", message.team, message.thread,
                            message.thread / kWarpSize, message.thread % kWarpSize);
  for (const std::uint64_t value : std::span(message.values, std::min(message.value_count, message.kMaxValues))) {
    const std::size_t hole = rest.find('{');
    if (hole == std::string_view::npos || hole + 3 > rest.size()) break;
    text += rest.substr(0, hole);
    switch (rest[hole + 1]) {
      case 'x': text += format("0x%" PRIx64, value); break;
      case 'd': text += format("%" PRId64, static_cast<std::int64_t>(value)); break;
      default: text += format("%" PRIu64, value);
    }
    rest.remove_prefix(hole + 3);
  }
  return text.append(rest);
}

const char* mode_name(ExecutionMode mode) {
  switch (mode) {
    case ExecutionMode::kBare: return "bare";
    case ExecutionMode::kGeneric: return "generic";
    case ExecutionMode::kGuarded: return "guarded SPMD";
    default: return "SPMD";
  }
}

}  // namespace

std::string_view short_kernel_name(std::string_view name) {
  constexpr std::string_view kPrefix = "__omp_offloading_";
  if (!name.starts_with(kPrefix)) return name;
  const std::size_t after_device = name.find('_', kPrefix.size());
  return name.substr(name.find('_', after_device + 1) + 1);
}

std::string describe_launch(std::string_view kernel, ExecutionMode mode, const Shape& shape) {
  return std::string(short_kernel_name(kernel)) + format(" (%s mode, %u team%s of %u thread%s)", mode_name(mode),
                                                         shape.teams, shape.teams == 1 ? "" : "s", shape.threads,
                                                         shape.threads == 1 ? "" : "s");
}

void drain_trace(TraceBuffer& buffer) {
  const std::uint64_t kept = std::min(buffer.claimed, buffer.capacity);
  std::uint64_t cut_short = 0;
  std::string text;
  for (TraceLine& line : std::span(reinterpret_cast<TraceLine*>(&buffer + 1), kept)) {
    if (line.complete != 0) {
      text.append("heddle: trace: ").append(render(line)).append("\n");
    } else {
      ++cut_short;
    }
    line.complete = 0;
  }
  if (buffer.claimed > kept) {
    text += format("heddle: trace: %s more lines were dropped; narrow the trace, or raise HEDDLE_DEVICE_TRACE_LINES\n",
                   with_commas(buffer.claimed - kept).c_str());
  }
  if (cut_short != 0)
    text += format("heddle: trace: %s lines were lost as the kernel stopped\n", with_commas(cut_short).c_str());
  buffer.claimed = 0;
  os::write_to_stderr(text);
}

std::string describe_failure(const Failure& failure) {
  return failure.message.complete != 0 ? render(failure.message) : "";
}

}  // namespace heddle::device::gpu
