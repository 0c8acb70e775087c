#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>

#include "profile/options.hpp"
#include "profile/sites.hpp"
#include "profile/trace_file.hpp"

namespace heddle::profile {

using Nanoseconds = std::uint64_t;

Nanoseconds read_clock(clockid_t clock);

/// A row in the viewer, as the members that put an event there.
struct Lane {
  Lane() = default;
  explicit Lane(std::uint32_t number);

  std::string json;
};

/// Where the timelines of a process go.
struct TraceDestination {
  const Options& options;
  std::atomic<int> error{0};  ///< From `TraceFile::append`. After one, nothing more is written.
};

/// The events that one thread has not written yet, as text.
///
/// Invariant: only the owner adds text, beyond `size_`. Anybody who holds the file may write what is before `size_`.
/// `written_` changes, and `size_` shrinks, only while the file is held.
class Timeline {
 public:
  explicit Timeline(TraceDestination& destination) : destination_(destination) {}

  /// Writes at once, as merging needs this before any other event of the process.
  void introduce_process(std::string_view name, Nanoseconds start);
  void name_lane(const Lane& lane, std::string_view name);
  /// `more` is empty, or members with a comma before each.
  void slice(const Lane& lane, const Site& site, Nanoseconds begin, Nanoseconds end, std::string_view more = {});
  /// Joins the slices that are at these two points.
  void arrow(std::uint64_t id, const Lane& from, Nanoseconds left, const Lane& to, Nanoseconds arrived);

  /// For any thread, also in a signal handler.
  void write_pending(const TraceFile& file);
  void write_unfinished(const TraceFile& file, const Lane& lane, const Site& site, Nanoseconds begin);

 private:
  static constexpr std::size_t kCapacity = 32 * TraceFile::kPageSize;
  /// Bounds what a process loses when it dies with no warning.
  static constexpr Nanoseconds kLongestDelay = 1'000'000'000;

  template <typename... Parts>
  void add(const Parts&... parts);
  void flush();
  void write(const TraceFile& file, std::string_view text, std::size_t offset);

  TraceDestination& destination_;
  std::atomic<std::size_t> size_{0};
  std::size_t written_ = 0;
  Nanoseconds due_ = 0;
  std::array<char, kCapacity> text_;
};

}  // namespace heddle::profile
