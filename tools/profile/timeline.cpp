#include "profile/timeline.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "base/math.hpp"
#include "base/text.hpp"
#include "os/clock.hpp"
#include "os/rank.hpp"

namespace heddle::profile {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kLongestNumber = 24;

/// Written in microseconds.
struct Time {
  Nanoseconds value;
};

std::size_t room_for(std::string_view text) { return text.size(); }
std::size_t room_for(std::uint64_t) { return kLongestNumber; }
std::size_t room_for(Time) { return kLongestNumber; }

char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }
char* put(char* out, std::uint64_t number) { return std::to_chars(out, out + kLongestNumber, number).ptr; }
char* put(char* out, Time time) {
  char* const point = put(out, time.value / 1000);
  // The 1 keeps the leading zeros, and gives way to the point.
  char* const end = put(point, 1000 + time.value % 1000);
  *point = '.';
  return end;
}

template <typename... Parts>
char* put_event(char* out, const Parts&... parts) {
  out = put(out, ",\n{"sv);
  ((out = put(out, parts)), ...);
  return put(out, "}"sv);
}

}  // namespace

Nanoseconds read_clock(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return static_cast<Nanoseconds>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

Lane::Lane(std::uint32_t number) : json(format(R"(,"pid":%d,"tid":%u)", getpid(), number)) {}

template <typename... Parts>
void Timeline::add(const Parts&... parts) {
  // Relaxed: a late look costs one more event that nobody writes.
  if (destination_.error.load(std::memory_order_relaxed) != 0) return;
  const std::size_t room = (room_for(parts) + ... + room_for(",\n{}"sv));
  std::size_t start = size_.load(std::memory_order_relaxed);
  const std::size_t page_end = align_up(start, TraceFile::kPageSize);
  if (start + room > kCapacity) {
    flush();
    start = 0;
  } else if (start + room > page_end) {
    std::fill(text_.data() + start, text_.data() + page_end, ' ');
    start = page_end;
  }
  // Release: pairs with the acquire in `write_pending`.
  size_.store(put_event(text_.data() + start, parts...) - text_.data(), std::memory_order_release);
}

void Timeline::introduce_process(std::string_view name, Nanoseconds start) {
  const Lane lane(0);
  const Nanoseconds wall_start = read_clock(CLOCK_REALTIME) - (os::now_ns() - start);
  add(kClockEvent, lane.json, R"(,"args":{"start_ns":)"sv, start, R"(,"wall_start_ns":)"sv, wall_start, R"(,"host":)"sv,
      json_string(host_name()), "}"sv);
  const std::optional<std::uint32_t> rank = os::rank();
  add(R"("name":"process_name","ph":"M")"sv, lane.json, R"(,"args":{"name":)"sv,
      json_string((rank ? format("rank %u: ", *rank) : "") + std::string(name)), "}"sv);
  if (rank) add(R"("name":"process_sort_index","ph":"M")"sv, lane.json, R"(,"args":{"sort_index":)"sv, *rank, "}"sv);
  flush();
}

void Timeline::name_lane(const Lane& lane, std::string_view name) {
  add(R"("name":"thread_name","ph":"M")"sv, lane.json, R"(,"args":{"name":)"sv, json_string(name), "}"sv);
}

void Timeline::slice(const Lane& lane, const Site& site, Nanoseconds begin, Nanoseconds end, std::string_view more) {
  add(site.json, R"(,"ph":"X")"sv, lane.json, R"(,"ts":)"sv, Time{begin}, R"(,"dur":)"sv, Time{end - begin}, more);
  if (end < due_) return;
  due_ = end + kLongestDelay;
  flush();
}

void Timeline::arrow(std::uint64_t id, const Lane& from, Nanoseconds left, const Lane& to, Nanoseconds arrived) {
  constexpr std::string_view kStart = R"("name":"dependence","cat":"task","id":)";
  add(kStart, id, R"(,"ph":"s")"sv, from.json, R"(,"ts":)"sv, Time{left});
  add(kStart, id, R"(,"ph":"f","bp":"e")"sv, to.json, R"(,"ts":)"sv, Time{arrived});
}

void Timeline::flush() {
  const int programs_errno = errno;
  {
    const TraceFile file(destination_.options.trace.c_str());
    write_pending(file);
    written_ = 0;
    size_.store(0, std::memory_order_relaxed);
  }
  errno = programs_errno;
}

void Timeline::write_pending(const TraceFile& file) {
  // Acquire: pairs with the release in `add`.
  const std::size_t size = size_.load(std::memory_order_acquire);
  if (size > written_) write(file, {text_.data() + written_, size - written_}, written_);
  written_ = size;
}

void Timeline::write_unfinished(const TraceFile& file, const Lane& lane, const Site& site, Nanoseconds begin) {
  std::array<char, TraceFile::kPageSize> page;
  const char* end = put_event(page.data(), site.json, R"(,"ph":"B")"sv, lane.json, R"(,"ts":)"sv, Time{begin});
  write(file, {page.data(), end}, 0);
}

void Timeline::write(const TraceFile& file, std::string_view text, std::size_t offset) {
  // Relaxed: the file is held.
  if (destination_.error.load(std::memory_order_relaxed) != 0) return;
  destination_.error.store(file.append(text, offset, destination_.options.trace_limit), std::memory_order_relaxed);
}

}  // namespace heddle::profile
