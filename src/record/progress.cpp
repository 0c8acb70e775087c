#include "record/progress.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "os/clock.hpp"
#include "os/report.hpp"

namespace heddle::record {
namespace {

constexpr std::uint64_t kDelayNs = 500'000'000;
constexpr std::uint64_t kIntervalNs = 100'000'000;
constexpr const char* kWipeLine = "\r\033[K";

}  // namespace

Progress::Progress(std::string activity, std::uint64_t total)
    : activity_(std::move(activity)), total_(std::max<std::uint64_t>(total, 1)), next_ns_(os::now_ns() + kDelayNs) {}

Progress::~Progress() {
  if (is_shown_) os::write_to_stderr(kWipeLine);
}

void Progress::reach(std::uint64_t done) {
  done_ = done;
  const std::uint64_t now = os::now_ns();
  if (now < next_ns_) return;
  is_shown_ = isatty(STDERR_FILENO) != 0;
  next_ns_ = is_shown_ ? now + kIntervalNs : UINT64_MAX;
  const int percent = static_cast<int>(std::min(done_, total_) * 100 / total_);
  if (is_shown_) os::write_to_stderr(format("%sheddle: %s: %d%%", kWipeLine, activity_.c_str(), percent));
}

}  // namespace heddle::record
