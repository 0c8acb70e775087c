#include "profile/profile.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/text.hpp"
#include "os/report.hpp"
#include "profile/report.hpp"

namespace heddle::profile {

Profile::Profile(Options options, Nanoseconds start)
    : options_(std::move(options)),
      start_(start),
      dependences_(options_.trace.empty() ? nullptr : std::make_unique<Dependences>()) {
  serial_since_.set(start);
}

ThreadLog& Profile::take_log() {
  const std::lock_guard guard(mutex_);
  if (!unused_logs_.empty()) {
    ThreadLog* log = unused_logs_.back();
    unused_logs_.pop_back();
    return *log;
  }
  if (log_count_ == 0 && !options_.trace.empty())
    std::make_unique<Timeline>(destination_)->introduce_process(program_invocation_short_name, start_);
  auto* entry = new Entry{{log_count_++, options_.trace.empty() ? nullptr : &destination_},
                          latest_log_.load(std::memory_order_relaxed)};
  // Release: pairs with the acquire in `for_each_log`.
  latest_log_.store(entry, std::memory_order_release);
  return entry->log;
}

void Profile::give_back(ThreadLog& log) {
  const std::lock_guard guard(mutex_);
  if (log.innermost().tally == nullptr) unused_logs_.push_back(&log);
}

void Profile::for_each_log(FunctionRef<void(ThreadLog&)> visit) {
  // Acquire: pairs with the release in `take_log`.
  for (Entry* entry = latest_log_.load(std::memory_order_acquire); entry != nullptr; entry = entry->earlier)
    visit(entry->log);
}

void Profile::name_device(int device, std::string name) {
  const std::lock_guard guard(mutex_);
  device_names_[device] = std::move(name);
}

bool Profile::is_device(int number) {
  const std::lock_guard guard(mutex_);
  return device_names_.contains(number);
}

std::string Profile::device_name(int device) {
  const std::lock_guard guard(mutex_);
  const auto known = device_names_.find(device);
  return format("device %d", device) + (known != device_names_.end() ? " (" + known->second + ")" : "");
}

Nanoseconds Profile::enter_construct(Nanoseconds now) {
  // Acquire: pairs with the release in `leave_construct`.
  if (open_constructs_.fetch_add(1, std::memory_order_acquire) != 0) return 0;
  return now - std::min(serial_since_.get(), now);
}

void Profile::leave_construct(Nanoseconds now) {
  serial_since_.set(now);
  open_constructs_.fetch_sub(1, std::memory_order_release);  // Pairs with the acquire in `enter_construct`.
}

void Profile::write_pending(const TraceFile& file) {
  for_each_log([&](ThreadLog& log) { log.timeline()->write_pending(file); });
}

void Profile::write_unfinished(const TraceFile& file) {
  for_each_log([&](ThreadLog& log) { log.write_unfinished(file); });
}

void Profile::print_report(Nanoseconds now) {
  Report report;
  for_each_log([&](ThreadLog& log) { log.for_each_tally([&](const Tally& tally) { report.add(tally); }); });
  if (report.empty()) return;
  if (open_constructs_.load() == 0) report.add_final_serial_time(now - std::min(serial_since_.get(), now));
  os::write_to_stderr(
      report.text(format("%s (process %d)", program_invocation_short_name, getpid()), now - start_, options_));
  if (const int error = destination_.error.load(std::memory_order_relaxed); error == EFBIG) {
    os::warn("the timeline in '%s' ends early, at its limit of %s bytes\n  hint: raise it with --trace-limit",
             options_.trace.c_str(), with_commas(options_.trace_limit).c_str());
  } else if (error != 0) {
    os::warn("the timeline in '%s' ends early: %s", options_.trace.c_str(), std::strerror(error));
  }
}

}  // namespace heddle::profile
