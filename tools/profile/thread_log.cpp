#include "profile/thread_log.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace heddle::profile {
namespace {

/// Shorter waits are counted, but would only crowd the timeline.
constexpr Nanoseconds kShortestDrawnWait = 1000;

/// Viewers sort lanes by number, so the devices come after all threads.
constexpr std::uint32_t kLanesOfADevice = 100'000;

}  // namespace

ThreadLog::ThreadLog(std::uint32_t number, TraceDestination* destination) : number_(number), lane_(number + 1) {
  if (destination == nullptr) return;
  timeline_ = std::make_unique<Timeline>(*destination);
  timeline_->name_lane(lane_, format("thread %u", number));
}

Tally& ThreadLog::indexed(Key key, FunctionRef<Tally&()> find) {
  Tally*& known = tally_index_[key];
  if (known == nullptr) known = &find();
  return *known;
}

Tally& ThreadLog::add_tally(std::uint32_t site_number, Seat seat) {
  const Site& site = site_numbered(site_number);
  const std::lock_guard guard(tallies_mutex_);
  return tallies_.emplace_back(site, seat);
}

Span& ThreadLog::begin(Tally& tally, const void* subject, Nanoseconds now) {
  Span& outer = innermost();
  if (!outer.inner) {
    outer.inner = std::make_unique<Span>();
    outer.inner->outer = &outer;
  }
  Span& span = *outer.inner;
  span.tally = &tally;
  span.subject = subject;
  span.resumes = nullptr;
  span.begin = now;
  span.nested = 0;
  span.waited_before = waited_;
  span.is_drawn = true;
  // Release: pairs with the acquire in `write_unfinished`.
  innermost_.store(&span, std::memory_order_release);
  return span;
}

void ThreadLog::end(Nanoseconds now, const Lane* lane, std::string_view more) {
  const Span& span = innermost();
  Tally& tally = *span.tally;
  const bool waits = is_wait(tally.site.kind);
  const bool is_task = tally.site.kind == Kind::kTask;
  const Nanoseconds duration = now - span.begin;
  const Nanoseconds time = waits || is_task ? duration - std::min(span.nested, duration) : duration;
  if (waits) waited_ += time;
  // A task is counted when it is created, as an untied one may run in several parts.
  is_task ? tally.add_time(time) : tally.add_occurrence(time);
  tally.waited.add(waited_ - span.waited_before);
  // A parallel region or a target construct inside a task is that task's own work.
  span.outer->nested += waits || is_task ? duration : span.nested;
  innermost_.store(span.outer, std::memory_order_relaxed);

  if (timeline_ && span.is_drawn && (!waits || duration >= kShortestDrawnWait))
    timeline_->slice(lane != nullptr ? *lane : lane_, tally.site, span.begin, now, more);
}

const Lane* ThreadLog::device_lane(int device, FunctionRef<std::string()> device_name) {
  if (!timeline_) return nullptr;
  const auto [entry, is_new] = device_lanes_.try_emplace(device, (device + 1) * kLanesOfADevice + number_);
  if (is_new) timeline_->name_lane(entry->second, format("%s for thread %u", device_name().c_str(), number_));
  return &entry->second;
}

void ThreadLog::for_each_tally(FunctionRef<void(const Tally&)> visit) {
  const std::lock_guard guard(tallies_mutex_);
  for (const Tally& tally : tallies_) visit(tally);
}

void ThreadLog::write_unfinished(const TraceFile& file) {
  // Acquire: pairs with the release in `begin`.
  const Span* const last = innermost_.load(std::memory_order_acquire);
  for (const Span* span = &outermost_; span != last;) {
    span = span->inner.get();
    if (span->is_drawn) timeline_->write_unfinished(file, lane_, span->tally->site, span->begin);
  }
}

}  // namespace heddle::profile
