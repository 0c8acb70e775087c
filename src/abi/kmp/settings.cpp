// libomp's routines that change settings while the program runs.

#include "config/settings.hpp"

#include <algorithm>
#include <atomic>
#include <climits>
#include <string>

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "base/text.hpp"
#include "core/thread.hpp"
#include "os/report.hpp"
#include "sync/spinner.hpp"

using namespace heddle;
using config::settings;
using core::Thread;

namespace {

constexpr std::uint64_t kMillisecond = 1'000'000;

enum Library { kSerial = 1, kTurnaround, kThroughput };

std::atomic<std::uint64_t>& awake_ns() {
  Thread::current();  // The runtime takes the first value from the settings when it starts.
  return sync::spin_policy.awake_ns;
}

/// Passes a change of the settings on to a runtime that has already started.
void follow(Thread& thread, const config::Settings& before, const config::Settings& after) {
  const auto follow_field = [&](auto field) {
    if (before.initial_controls.*field != after.initial_controls.*field)
      thread.edit_controls().*field = after.initial_controls.*field;
  };
  using config::TaskControls;
  follow_field(&TaskControls::num_threads);
  follow_field(&TaskControls::default_device);
  follow_field(&TaskControls::schedule);
  follow_field(&TaskControls::max_active_levels);
  follow_field(&TaskControls::dynamic);
  follow_field(&TaskControls::default_allocator);
  if (after.spin_ns && after.spin_ns != before.spin_ns) awake_ns().store(*after.spin_ns, std::memory_order_relaxed);
  if (after.warnings && after.places != before.places) {
    os::warn(
        "kmp_set_defaults came too late to bind this thread and its workers; call it before any other use of OpenMP");
  }
}

}  // namespace

// The text is "NAME=value|NAME=value".
HEDDLE_EXPORT void kmp_set_defaults(const char* text) {
  const config::Settings& before = settings();
  config::amend_settings(split(text, '|'));
  if (Thread* thread = Thread::current_if_known()) follow(*thread, before, settings());
}

HEDDLE_EXPORT void kmp_set_warnings_on() { kmp_set_defaults("KMP_WARNINGS=true"); }
HEDDLE_EXPORT void kmp_set_warnings_off() { kmp_set_defaults("KMP_WARNINGS=false"); }

HEDDLE_EXPORT std::size_t kmp_get_stacksize_s() { return settings().stack_size; }
HEDDLE_EXPORT int kmp_get_stacksize() {
  return static_cast<int>(std::min<std::size_t>(kmp_get_stacksize_s(), INT_MAX));
}
HEDDLE_EXPORT void kmp_set_stacksize_s(std::size_t bytes) {
  kmp_set_defaults(format("KMP_STACKSIZE=%zuB", bytes).c_str());
}
HEDDLE_EXPORT void kmp_set_stacksize(int bytes) { kmp_set_defaults(format("KMP_STACKSIZE=%dB", bytes).c_str()); }

// In milliseconds. INT_MAX is for ever.
HEDDLE_EXPORT int kmp_get_blocktime() {
  const std::uint64_t milliseconds = divide_rounding_up(awake_ns().load(std::memory_order_relaxed), kMillisecond);
  return static_cast<int>(std::min<std::uint64_t>(milliseconds, INT_MAX));
}

HEDDLE_EXPORT void kmp_set_blocktime(int milliseconds) {
  awake_ns().store(milliseconds == INT_MAX ? config::kSpinForever : std::max(milliseconds, 0) * kMillisecond,
                   std::memory_order_relaxed);
}

HEDDLE_EXPORT int kmp_get_library() {
  const config::TaskControls& controls = Thread::current().controls();
  if (controls.thread_limit == 1 || controls.max_active_levels == 0) return kSerial;
  return kmp_get_blocktime() == INT_MAX ? kTurnaround : kThroughput;
}

HEDDLE_EXPORT void kmp_set_library(int mode) {
  if (mode < kSerial || mode > kThroughput) {
    return os::warn("kmp_set_library(%d) is not 1 (serial), 2 (turnaround) or 3 (throughput); ignoring it", mode);
  }
  config::TaskControls& controls = Thread::current().edit_controls();
  const config::TaskControls& initial = settings().initial_controls;
  if (mode == kSerial) {
    controls.num_threads = 1;
    controls.max_active_levels = 0;
    return;
  }
  if (controls.max_active_levels == 0) {
    controls.num_threads = initial.num_threads;
    controls.max_active_levels = std::max<std::uint8_t>(initial.max_active_levels, 1);
  }
  if (mode == kTurnaround) {
    kmp_set_blocktime(INT_MAX);
  } else if (kmp_get_blocktime() == INT_MAX) {
    awake_ns().store(sync::SpinPolicy::kDefaultAwakeNs, std::memory_order_relaxed);
  }
}

HEDDLE_EXPORT void kmp_set_library_serial() { kmp_set_library(kSerial); }
HEDDLE_EXPORT void kmp_set_library_turnaround() { kmp_set_library(kTurnaround); }
HEDDLE_EXPORT void kmp_set_library_throughput() { kmp_set_library(kThroughput); }

// A hint on how far threads may run ahead through `nowait` loops. Heddle's distance is fixed.
HEDDLE_EXPORT void kmp_set_disp_num_buffers(int /*count*/) {}
