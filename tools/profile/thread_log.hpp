#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/compiler.hpp"
#include "base/function_ref.hpp"
#include "base/math.hpp"
#include "profile/sites.hpp"
#include "profile/timeline.hpp"

namespace heddle::profile {

/// A figure that one thread changes and any may read. Relaxed: a report made while threads run is a little behind.
class Figure {
 public:
  std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }
  void set(std::uint64_t value) { value_.store(value, std::memory_order_relaxed); }
  void add(std::uint64_t amount) { set(get() + amount); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

/// A value that its own thread may change while another, which is ending the process, reads it.
template <typename T>
class Watched {
 public:
  Watched(T value) : value_(value) {}
  Watched& operator=(T value) {
    value_.store(value, std::memory_order_release);  // Pairs with the acquire below, for what a pointer leads to.
    return *this;
  }
  operator T() const { return value_.load(std::memory_order_acquire); }
  T operator->() const { return *this; }

 private:
  std::atomic<T> value_;
};

/// A thread's part in a parallel region.
struct Seat {
  static constexpr std::uint32_t kWholeTeam = UINT32_MAX;

  std::uint32_t team_size = 0;  ///< Zero in a league, where a seat is a thread's part in all the teams that it runs.
  std::uint32_t index = kWholeTeam;
};

/// What one thread did at one site.
struct Tally {
  void add_time(Nanoseconds amount) {
    time.add(amount);
    longest.set(std::max(longest.get(), amount));
  }
  void add_occurrence(Nanoseconds amount) {
    count.add(1);
    add_time(amount);
  }

  const Site& site;
  const Seat seat;
  Figure count;
  Figure time;  ///< For tasks and waits, without whatever else the thread did meanwhile.
  Figure longest;
  Figure waited;  ///< The part of `time` that went to waits.
  Figure bytes;
  Figure redundant_bytes;
};

/// Something that a thread is in the middle of.
struct Span {
  Watched<Tally*> tally = nullptr;
  const void* subject = nullptr;  ///< The runtime's name for it, by which its end is known.
  const void* resumes = nullptr;  ///< For a task, the task that it interrupted.
  Watched<Nanoseconds> begin = 0;
  Nanoseconds nested = 0;
  Nanoseconds waited_before = 0;
  Watched<bool> is_drawn = true;

  Span* outer = nullptr;
  std::unique_ptr<Span> inner;  ///< Kept for reuse, so that a signal handler never meets a freed span.
};

/// All that is known about one thread. A later thread takes over the log of one that has ended.
class alignas(kFalseSharingRange) ThreadLog {
 public:
  /// `destination` is null when there is no timeline.
  ThreadLog(std::uint32_t number, TraceDestination* destination);

  Tally& tally(std::uint32_t site_number, Seat seat = {}) {
    const Key key{site_number, std::uint64_t{seat.team_size} << 32 | seat.index};
    return remembered(key, [&]() -> Tally& { return add_tally(site_number, seat); });
  }
  Tally& tally(Kind kind, const void* address) {
    // No team has that size.
    const Key key{reinterpret_cast<std::uintptr_t>(address), ~static_cast<std::uint64_t>(kind)};
    return remembered(key, [&]() -> Tally& {
      has_found_site_ = true;
      return tally(find_site(kind, address).number);
    });
  }
  /// Whether `tally` has had to find a site since this was last asked.
  bool has_found_site() { return std::exchange(has_found_site_, false); }

  Span& begin(Tally& tally, const void* subject, Nanoseconds now);
  /// Ends the innermost span. On the timeline it goes to `lane`, or to the thread's own.
  void end(Nanoseconds now, const Lane* lane = nullptr, std::string_view more = {});
  /// With no tally and no subject when there is none.
  Span& innermost() { return *innermost_.load(std::memory_order_relaxed); }

  Timeline* timeline() { return timeline_.get(); }
  const Lane& lane() const { return lane_; }
  /// The lane for what this thread has a device do. Null when there is no timeline.
  const Lane* device_lane(int device, FunctionRef<std::string()> device_name);

  /// For any thread.
  void for_each_tally(FunctionRef<void(const Tally&)> visit);
  /// For any thread, also in a signal handler. Spans that change meanwhile may come out stale.
  void write_unfinished(const TraceFile& file);

  Nanoseconds lock_requested_at = 0;
  /// When it left a region's closing barrier, if its implicit task has yet to end. One look at the clock serves both.
  Nanoseconds left_region_at = 0;
  /// The league that it last ran a team of, and its seat there.
  std::uint64_t league = 0;
  std::uint32_t league_seat = 0;
  int construct_depth = 0;  ///< Of the parallel regions and target constructs that it is in.
  int target_device = 0;

 private:
  struct Key {
    bool operator==(const Key&) const = default;
    std::uint64_t operator()(const Key& key) const { return key.first * 31 + key.second; }

    std::uint64_t first;
    std::uint64_t second;
  };

  struct Recent {
    Key key{};  ///< No tally has the key of zeros.
    Tally* tally = nullptr;
  };

  /// Each event looks for a tally, and the index would cost it a division and two pointers to follow.
  HEDDLE_INLINE Tally& remembered(Key key, FunctionRef<Tally&()> find) {
    Recent& recent = recent_[scatter(key(key)) >> (64 - kRecentBits)];
    if (recent.key != key) [[unlikely]]
      recent = {key, &indexed(key, find)};
    return *recent.tally;
  }
  Tally& indexed(Key key, FunctionRef<Tally&()> find);
  Tally& add_tally(std::uint32_t site_number, Seat seat);

  static constexpr int kRecentBits = 8;

  const std::uint32_t number_;
  const Lane lane_;
  std::unique_ptr<Timeline> timeline_;
  std::map<int, Lane> device_lanes_;

  Span outermost_;
  std::atomic<Span*> innermost_{&outermost_};
  Nanoseconds waited_ = 0;
  bool has_found_site_ = false;

  std::array<Recent, 1 << kRecentBits> recent_;
  std::unordered_map<Key, Tally*, Key> tally_index_;
  std::mutex tallies_mutex_;  ///< Guards the container, not the figures.
  std::deque<Tally> tallies_;
};

}  // namespace heddle::profile
