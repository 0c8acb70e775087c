// The variables that size teams, schedule loops and say how threads wait.

#include <algorithm>

#include "config/setting_kinds.hpp"
#include "config/syntax.hpp"

namespace heddle::config::syntax {
namespace {

// The last two are libomp's names for its variants of these.
constexpr Word<ScheduleKind> kSchedules[] = {
    {"STATIC", ScheduleKind::kStatic},        {"DYNAMIC", ScheduleKind::kDynamic},
    {"GUIDED", ScheduleKind::kGuided},        {"AUTO", ScheduleKind::kAuto},
    {"STATIC_STEAL", ScheduleKind::kDynamic}, {"TRAPEZOIDAL", ScheduleKind::kGuided}};

constexpr std::uint64_t kMicrosecond = 1'000, kMillisecond = 1'000'000, kSecond = 1'000'000'000;

/// What libgomp reckons for one turn of its waiting loop.
constexpr std::uint64_t kSpinNs = 10;

bool read_spin(Scanner& scanner, Settings& settings, std::span<const Word<std::uint64_t>> units, std::uint64_t plain) {
  const bool forever = scanner.accept("infinite") || scanner.accept("infinity");
  settings.spin_ns = forever ? kSpinForever : scanner.quantity(units, plain);
  return settings.spin_ns.has_value();
}

std::string show_spin(const Settings& settings, std::uint64_t unit, const char* suffix) {
  if (!settings.spin_ns) return "";
  if (*settings.spin_ns == kSpinForever) return "infinite";
  return format("%llu%s", static_cast<unsigned long long>(*settings.spin_ns / unit), suffix);
}

}  // namespace

bool NumThreads::read(Scanner& scanner, Settings& settings) {
  do {
    const auto threads = scanner.number(1, kLargestTeam);
    if (!threads) return false;
    settings.num_threads_by_level.push_back(static_cast<std::uint32_t>(*threads));
  } while (scanner.next_item());
  if (settings.num_threads_by_level.size() > 1) settings.initial_controls.max_active_levels = kSupportedActiveLevels;
  return true;
}

std::string NumThreads::show(const Settings& settings) {
  std::string text = format("%u", settings.initial_controls.num_threads);
  for (std::size_t level = 1; level < settings.num_threads_by_level.size(); ++level) {
    text += format(",%u", settings.num_threads_by_level[level]);
  }
  return text;
}

bool Nested::read(Scanner& scanner, Settings& settings) {
  const std::optional<bool> nested = scanner.truth();
  settings.initial_controls.max_active_levels = nested == true ? kSupportedActiveLevels : 1;
  return nested.has_value();
}

std::string Nested::show(const Settings& settings) {
  return Flag::show(settings.initial_controls.max_active_levels > 1);
}

bool MaxActiveLevels::read(Scanner& scanner, Settings& settings) {
  const auto levels = scanner.number(0, INT64_MAX);
  if (!levels) return false;
  settings.initial_controls.max_active_levels = std::min<std::int64_t>(*levels, kSupportedActiveLevels);
  return true;
}

std::string MaxActiveLevels::show(const Settings& settings) {
  return format("%d", settings.initial_controls.max_active_levels);
}

bool Schedule::read(Scanner& scanner, Settings& settings) {
  const bool monotonic = scanner.accept("monotonic");
  if ((monotonic || scanner.accept("nonmonotonic")) && !scanner.accept(':')) return false;
  const std::optional<ScheduleKind> kind = scanner.one_of(kSchedules);
  const std::optional<std::int64_t> chunk = scanner.next_item() ? scanner.number(0, INT32_MAX) : 0;
  if (!kind || !chunk) return false;
  settings.initial_controls.schedule = {*kind, monotonic, static_cast<std::int32_t>(*chunk)};
  return true;
}

std::string Schedule::show(const Settings& settings) {
  const RunSchedule& schedule = settings.initial_controls.schedule;
  const std::string text = format("%s%s", schedule.monotonic ? "MONOTONIC:" : "", word_for(kSchedules, schedule.kind));
  return schedule.chunk == 0 ? text : text + format(",%d", schedule.chunk);
}

bool Library::read(Scanner& scanner, Settings& settings) {
  if (scanner.accept("serial")) {
    settings.num_threads_by_level = {1};
    settings.initial_controls.thread_limit = 1;
  } else if (scanner.accept("turnaround")) {
    settings.spin_ns = kSpinForever;
  } else {
    return scanner.accept("throughput");
  }
  return true;
}

std::string Library::show(const Settings& settings) {
  if (settings.initial_controls.thread_limit == 1) return "serial";
  return settings.spin_ns == kSpinForever ? "turnaround" : "throughput";
}

bool BlockTime::read(Scanner& scanner, Settings& settings) {
  static constexpr Word<std::uint64_t> kUnits[] = {{"ns", 1},      {"us", kMicrosecond}, {"ms", kMillisecond},
                                                   {"s", kSecond}, {"m", 60 * kSecond},  {"h", 3600 * kSecond}};
  return read_spin(scanner, settings, kUnits, kMillisecond);
}

std::string BlockTime::show(const Settings& settings) {
  const bool whole = settings.spin_ns.value_or(0) % kMillisecond == 0;
  return whole ? show_spin(settings, kMillisecond, "ms") : show_spin(settings, kMicrosecond, "us");
}

bool SpinCount::read(Scanner& scanner, Settings& settings) {
  static constexpr Word<std::uint64_t> kUnits[] = {{"k", kSpinNs * 1'000},
                                                   {"m", kSpinNs * 1'000'000},
                                                   {"g", kSpinNs * 1'000'000'000},
                                                   {"t", kSpinNs * 1'000'000'000'000}};
  return read_spin(scanner, settings, kUnits, kSpinNs);
}

std::string SpinCount::show(const Settings& settings) { return show_spin(settings, kSpinNs, ""); }

}  // namespace heddle::config::syntax
