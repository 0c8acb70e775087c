#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "record/wording.hpp"
#include "recordings/reports.hpp"

namespace heddle::recordings {
namespace {

using Row = std::vector<std::string>;

/// `alignments` has '<' or '>' for each column.
void print_table(std::string_view alignments, const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(alignments.size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - row[column].size(), ' ');
      line += "  " + (alignments[column] == '<' ? row[column] + padding : padding + row[column]);
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string duration(std::uint64_t nanoseconds) {
  const auto amount = static_cast<double>(nanoseconds);
  if (amount < 1e6) return fmt::format("{:.1f} us", amount / 1e3);
  return amount < 1e9 ? fmt::format("{:.2f} ms", amount / 1e6) : fmt::format("{:.2f} s", amount / 1e9);
}

std::string choice(std::uint64_t count) { return count == 0 ? "any" : with_commas(count); }

std::string title(const Launch& launch) {
  return fmt::format("launch {} ({})", launch.number, describe_kernel(launch.entry.name));
}

std::string indented(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(trim(text), '\n')) lines += fmt::format("  {}\n", line);
  return lines;
}

/// `verb` is "differ" or "changed".
void print_mismatches(const std::vector<Mismatch>& mismatches, std::string_view verb, std::string_view left,
                      std::string_view right) {
  constexpr std::size_t kMostVariables = 20;
  for (const Mismatch& mismatch : std::span(mismatches).first(std::min(mismatches.size(), kMostVariables))) {
    fmt::print("  '{}'{}: {} of {} {} {}", mismatch.variable, mismatch.type ? " (" + *mismatch.type + ")" : "",
               with_commas(mismatch.differing), with_commas(mismatch.values), mismatch.type ? "values" : "bytes", verb);
    if (mismatch.largest_absolute) fmt::print(", by up to {:.3g}", *mismatch.largest_absolute);
    if (mismatch.largest_relative) fmt::print(" (relative {:.3g})", *mismatch.largest_relative);
    fmt::print("\n");
    for (const Mismatch::Example& example : mismatch.first) {
      fmt::print("    {}: {} {}, {} {}\n", example.element, example.left, left, example.right, right);
    }
  }
  if (mismatches.size() > kMostVariables) {
    fmt::print("  and {}; --json lists them all\n", count_of(mismatches.size() - kMostVariables, "more variable"));
  }
  if (std::ranges::any_of(mismatches, [](const Mismatch& mismatch) { return !mismatch.type; })) {
    fmt::print("  hint: to compare numbers and not bytes, build with -g or give --as TYPE\n");
  }
}

const char* describe(Trial::Verdict verdict) {
  switch (verdict) {
    case Trial::Verdict::kRan: return "not verified";
    case Trial::Verdict::kVerified: return "verified";
    case Trial::Verdict::kNothingToCompare: return "no recorded output to verify";
    case Trial::Verdict::kMismatch: return "MISMATCH";
    default: return "FAILED";
  }
}

void print_findings(const Launch& launch, const Trial& trial) {
  print_mismatches(trial.mismatches, "differ", "recorded", "replayed");
  if (trial.verdict != Trial::Verdict::kFailed) return;
  fmt::print("{}  {}\n", indented(trial.failure),
             launch.has_output() ? "hint: it finished when it was recorded; a recording lacks host memory that is not "
                                   "mapped, and memory from malloc in earlier kernels"
                                 : "it did not finish when it was recorded either");
}

}  // namespace

void print_text(const Overview& overview) {
  struct Totals {
    std::string site;
    std::uint64_t launches = 0;
    std::uint64_t nanoseconds = 0;
    std::uint64_t changed_bytes = 0;
  };
  std::map<std::string, Totals> kernels;
  std::vector<Row> rows{{"launch", "kernel", "device", "teams", "threads", "iterations", "time", "bytes changed"}};
  for (const Launch& launch : overview.launches) {
    const ResultRow result = launch.result.value_or(ResultRow{});
    rows.push_back({std::to_string(launch.number), describe_kernel(launch.entry.name),
                    fmt::format("{} {}", launch.device, launch.entry.device_kind), choice(launch.teams),
                    choice(launch.threads), launch.trip_count != 0 ? with_commas(launch.trip_count) : "-",
                    launch.result ? duration(result.nanoseconds) : "-",
                    launch.has_output() ? with_commas(result.changed_bytes)
                    : launch.result     ? "failed"
                                        : "did not finish"});
    Totals& totals = kernels[launch.entry.name];
    totals = {launch.entry.site, totals.launches + 1, totals.nanoseconds + result.nanoseconds,
              totals.changed_bytes + result.changed_bytes};
  }

  const HeaderRow& header = overview.header;
  fmt::print("{}: {} of {}, {} bytes, format {}, written by {}\n  command: {}\n", overview.path,
             count_launches(overview.launches.size()), count_of(kernels.size(), "kernel"),
             with_commas(overview.file_bytes), kFormatVersion, header.writer, header.command);
  if (!header.selection.empty()) fmt::print("  only launches with {}\n", header.selection);
  if (overview.launches.empty()) return;
  fmt::print("\n");
  print_table("><<>>>>>", rows);

  rows = {{"kernel", "launches", "time", "bytes changed", "source"}};
  for (const auto& [name, totals] : kernels) {
    rows.push_back({describe_kernel(name), with_commas(totals.launches), duration(totals.nanoseconds),
                    with_commas(totals.changed_bytes), totals.site});
  }
  fmt::print("\n");
  print_table("<>>><", rows);
}

void print_text(const LaunchDetails& details) {
  const Launch& launch = details.launch;
  fmt::print("{}\n", title(launch));
  if (!launch.entry.site.empty()) fmt::print("  at {}\n", launch.entry.site);
  fmt::print("  kernel {}, in {}\n  device {} ({}), teams {}, threads {}, iterations {}\n", launch.entry.name,
             details.image, launch.device, launch.entry.device_kind, choice(launch.teams), choice(launch.threads),
             launch.trip_count != 0 ? with_commas(launch.trip_count) : "not stated");
  if (!launch.result) {
    fmt::print("  did not finish\n");
  } else if (launch.has_output()) {
    fmt::print("  took {} and changed {}\n", duration(launch.result->nanoseconds),
               count_of(launch.result->changed_bytes, "byte"));
  } else {
    fmt::print("{}", indented("failed: " + launch.result->failure));
  }

  std::vector<Row> rows{{"argument", "name", "value", "type", "points to"}};
  for (const auto& argument : details.arguments) {
    rows.push_back({std::to_string(rows.size()), argument.name, argument.value, argument.type, argument.variable});
  }
  fmt::print("\n");
  print_table("><<<<", rows);

  rows = {{"variable", "type", "address", "bytes", "changed", "from"}};
  for (const auto& [variable, changed] : details.variables) {
    const Region& region = *variable.region;
    rows.push_back({variable.name, variable.is_typed() ? variable.type->name : "", fmt::format("{:#x}", region.address),
                    with_commas(region.size), changed ? with_commas(*changed) : "-",
                    region.kind == RegionKind::kGlobal ? "the image" : region.site});
  }
  fmt::print("\n");
  print_table("<<<>><", rows);
}

void print_text(const Changes& changes) {
  fmt::print("{} changed {}\n", title(changes.launch),
             changes.variables.empty() ? "nothing" : count_of(changes.variables.size(), "variable"));
  print_mismatches(changes.variables, "changed", "before", "after");
}

void print_text(const RunComparison& comparison) {
  if (!comparison.parting) {
    fmt::print("the runs agree in {}\n", count_launches(comparison.equal_launches));
    return;
  }
  const Parting& parting = *comparison.parting;
  fmt::print("the runs part at {}: {}\n", title(parting.launch), parting.reason);
  print_mismatches(parting.variables, "differ", "in " + comparison.left_path, "in " + comparison.right_path);
}

void print_text(const Replay& replay) {
  const auto fastest = [](const Trial& trial) {
    return trial.nanoseconds.empty() ? "-" : duration(trial.nanoseconds[0]);
  };
  const auto median = [](const Trial& trial) {
    return trial.nanoseconds.empty() ? "-" : duration(trial.nanoseconds[trial.nanoseconds.size() / 2]);
  };
  fmt::print("{} on {}", title(replay.launch), replay.device);
  if (replay.trials.size() == 1) {
    const Trial& trial = replay.trials.front();
    fmt::print(": {}", describe(trial.verdict));
    if (!trial.nanoseconds.empty()) fmt::print(", {}", fastest(trial));
    if (trial.nanoseconds.size() > 1)
      fmt::print(" at best, {} the median of {}", median(trial), trial.nanoseconds.size());
    fmt::print("\n");
    print_findings(replay.launch, trial);
    return;
  }
  std::vector<Row> rows{{"teams", "threads", "fastest", "median", "output"}};
  for (const Trial& trial : replay.trials) {
    rows.push_back(
        {choice(trial.teams), choice(trial.threads), fastest(trial), median(trial), describe(trial.verdict)});
  }
  fmt::print("\n");
  print_table(">>>><", rows);
  for (const Trial& trial : replay.trials) {
    if (trial.verdict < Trial::Verdict::kMismatch) continue;
    fmt::print("with teams {} and threads {}:\n", choice(trial.teams), choice(trial.threads));
    print_findings(replay.launch, trial);
  }
}

}  // namespace heddle::recordings
