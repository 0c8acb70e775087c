#include "profile/report.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "base/text.hpp"

namespace heddle::profile {
namespace {

using Cells = std::vector<std::string>;

/// `text` with a question mark for each character that a terminal would act on.
std::string printable(std::string_view text) {
  std::string shown;
  for (const char symbol : text) {
    const auto byte = static_cast<unsigned char>(symbol);
    // U+0080 to U+009F are controls too.
    const bool ends_control = byte >= 0x80 && byte < 0xa0 && shown.ends_with('\xc2');
    if (ends_control) shown.pop_back();
    shown += byte < 0x20 || byte == 0x7f || ends_control ? '?' : symbol;
  }
  return shown;
}

/// With three digits, in the largest unit that leaves a whole part. Each unit is a thousand of the one before.
std::string scaled(double value, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  const int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return format("%.*f %s", decimals, value, units[unit]);
}

std::string duration(Nanoseconds time) { return scaled(static_cast<double>(time), std::array{"ns", "us", "ms", "s"}); }
std::string size(std::uint64_t bytes) {
  return scaled(static_cast<double>(bytes), std::array{"B", "kB", "MB", "GB", "TB"});
}
std::string percent(std::uint64_t part, std::uint64_t whole) {
  return format("%.0f%%", whole == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole));
}
std::string mean_time(const Row& row) { return duration(row.time / std::max<std::uint64_t>(row.count, 1)); }

Cells region_cells(const Row& row) {
  const std::vector<Nanoseconds>& work = row.work_of_seats;
  const Nanoseconds mean = std::reduce(work.begin(), work.end()) / std::max<std::size_t>(work.size(), 1);
  const Nanoseconds most = work.empty() ? 0 : std::ranges::max(work);
  return {with_commas(work.size()), percent(std::min(mean, row.time), row.time), percent(most - mean, row.time)};
}

struct Table {
  const char* title;
  Kind first;
  Kind last;
  bool is_wall_time;  ///< Otherwise its times are sums over threads.
  Cells more_headings;
  Cells (*more_cells)(const Row& row, const Options& options);
};

std::vector<Table> tables() {
  const auto longest = [](const Row& row, const Options&) { return Cells{duration(row.longest)}; };
  return {
      {"Parallel regions",
       Kind::kParallel,
       Kind::kTeams,
       true,
       {"threads", "working", "imbalance"},
       [](const Row& row, const Options&) { return region_cells(row); }},
      {"Serial time", Kind::kSerial, Kind::kSerial, true, {"longest"}, longest},
      {"Waiting, summed over threads", Kind::kBarrier, Kind::kOrdered, false, {"longest"}, longest},
      {"Tasks, summed over threads", Kind::kTask, Kind::kTask, false, {"longest"}, longest},
      {"Target constructs and their kernels", Kind::kTarget, Kind::kKernel, true, {"longest"}, longest},
      {"Transfers",
       Kind::kToDevice,
       Kind::kBetweenDevices,
       true,
       {"bytes", "redundant"},
       [](const Row& row, const Options& options) {
         const bool is_known = options.compares_transfers && row.kind != Kind::kBetweenDevices;
         return Cells{size(row.bytes), is_known ? size(row.redundant_bytes) : "-"};
       }},
  };
}

/// The last column, whose text comes from the program and may be of any length, is not padded.
std::string aligned(const std::vector<Cells>& lines) {
  std::vector<std::size_t> widths(lines.front().size() - 1);
  for (const Cells& cells : lines) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], cells[column].size());
  }
  std::string text;
  for (const Cells& cells : lines) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      text += std::string(2 + widths[column] - cells[column].size(), ' ') + cells[column];
    text += "  " + cells.back() + "\n";
  }
  return text;
}

std::string render(const Table& table, std::vector<const Row*> rows, Nanoseconds elapsed, const Options& options) {
  std::ranges::sort(rows, std::greater(), &Row::time);
  const std::size_t shown = std::min(rows.size(), options.rows);
  std::vector<Cells> lines;
  const auto add_line = [&](Cells cells, const Cells& more, std::string where) {
    if (!table.is_wall_time) cells.erase(cells.begin() + 1);
    cells.insert(cells.end(), more.begin(), more.end());
    cells.push_back(std::move(where));
    lines.push_back(std::move(cells));
  };
  add_line({"time", "of run", "count", "mean"}, table.more_headings, "where");
  for (const Row* row : std::span(rows).first(shown)) {
    add_line({duration(row->time), percent(row->time, elapsed), with_commas(row->count), mean_time(*row)},
             table.more_cells(*row, options), name_of(row->kind) + (" " + row->place));
  }
  std::string text = format("\n%s\n", table.title) + aligned(lines);
  Nanoseconds rest = 0;
  for (const Row* row : std::span(rows).subspan(shown)) rest += row->time;
  if (shown < rows.size())
    text += format("  and %zu more, with %s in all\n", rows.size() - shown, duration(rest).c_str());
  return text;
}

}  // namespace

void Report::add(const Tally& tally) {
  if (tally.count.get() == 0 && tally.time.get() == 0) return;
  const Seat seat = tally.seat;
  const auto [known, is_new] = places_.try_emplace(&tally.site);
  if (is_new) known->second = printable(place_of(tally.site));
  const Kind kind = tally.site.kind;
  Row& row =
      rows_.try_emplace({kind, known->second, seat.team_size}, kind, known->second, seat.team_size).first->second;
  if (seat.index != Seat::kWholeTeam) {
    row.work_of_seats.resize(std::max<std::size_t>({row.work_of_seats.size(), seat.team_size, seat.index + 1}));
    row.work_of_seats[seat.index] += tally.time.get() - std::min(tally.waited.get(), tally.time.get());
    return;
  }
  row.count += tally.count.get();
  row.time += tally.time.get();
  row.longest = std::max(row.longest, tally.longest.get());
  row.bytes += tally.bytes.get();
  row.redundant_bytes += tally.redundant_bytes.get();
}

void Report::add_final_serial_time(Nanoseconds time) {
  rows_[{Kind::kSerial, "", 0}] = {
      .kind = Kind::kSerial, .place = "the end", .count = 1, .time = time, .longest = time};
}

std::string Report::text(const std::string& process, Nanoseconds elapsed, const Options& options) const {
  Nanoseconds serial = 0;
  for (const auto& [key, row] : rows_) serial += row.kind == Kind::kSerial ? row.time : 0;
  std::string text = format("heddle: profile of %s: %s, of which %s (%s) is serial\n", printable(process).c_str(),
                            duration(elapsed).c_str(), duration(serial).c_str(), percent(serial, elapsed).c_str());
  for (const Table& table : tables()) {
    std::vector<const Row*> chosen;
    for (const auto& [key, row] : rows_) {
      if (table.first <= row.kind && row.kind <= table.last) chosen.push_back(&row);
    }
    if (!chosen.empty()) text += render(table, std::move(chosen), elapsed, options);
  }
  return text;
}

}  // namespace heddle::profile
