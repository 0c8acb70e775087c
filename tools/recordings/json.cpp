// docs/replay.md lists these keys. Addresses and values are strings, because JSON's numbers cannot hold them all.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "record/wording.hpp"
#include "recordings/reports.hpp"

namespace heddle::recordings {
namespace {

using Json = nlohmann::ordered_json;

void print_document(const Json& json) { fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace)); }

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <typename Item, typename Convert>
Json array_of(const std::vector<Item>& items, Convert convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json describe_launch(const Launch& launch) {
  const ResultRow result = launch.result.value_or(ResultRow{});
  return {{"number", launch.number},
          {"kernel", describe_kernel(launch.entry.name)},
          {"symbol", launch.entry.name},
          {"source", or_null(launch.entry.site)},
          {"device", launch.device},
          {"device_kind", launch.entry.device_kind},
          {"teams", launch.teams},
          {"threads", launch.threads},
          {"iterations", launch.trip_count},
          {"outcome", launch.has_output() ? "finished"
                      : launch.result     ? "failed"
                                          : "unfinished"},
          {"failure", or_null(result.failure)},
          {"nanoseconds", launch.result ? Json(result.nanoseconds) : Json()},
          {"changed_bytes", launch.has_output() ? Json(result.changed_bytes) : Json()}};
}

Json describe_mismatches(const std::vector<Mismatch>& mismatches, const char* left, const char* right) {
  return array_of(mismatches, [&](const Mismatch& mismatch) -> Json {
    const auto describe_example = [&](const Mismatch::Example& example) -> Json {
      return {{"element", example.element}, {"offset", example.offset}, {left, example.left}, {right, example.right}};
    };
    return {{"name", mismatch.variable},
            {"type", or_null(mismatch.type)},
            {"values", mismatch.values},
            {"differing", mismatch.differing},
            {"largest_absolute", or_null(mismatch.largest_absolute)},
            {"largest_relative", or_null(mismatch.largest_relative)},
            {"first", array_of(mismatch.first, describe_example)}};
  });
}

Json describe_trial(const Trial& trial) {
  constexpr std::array kVerdicts{"ran", "verified", "no-output", "mismatch", "failed"};
  return {{"teams", trial.teams},
          {"threads", trial.threads},
          {"verdict", kVerdicts[static_cast<std::size_t>(trial.verdict)]},
          {"nanoseconds", trial.nanoseconds},
          {"failure", or_null(trial.failure)},
          {"variables", describe_mismatches(trial.mismatches, "recorded", "replayed")}};
}

}  // namespace

void print_json(const Overview& overview) {
  print_document({{"file", overview.path},
                  {"bytes", overview.file_bytes},
                  {"format", kFormatVersion},
                  {"writer", overview.header.writer},
                  {"command", overview.header.command},
                  {"selection", or_null(overview.header.selection)},
                  {"complete", overview.header.closed != 0},
                  {"launches", array_of(overview.launches, describe_launch)}});
}

void print_json(const LaunchDetails& details) {
  const auto describe_argument = [](const LaunchDetails::ShownArgument& argument) -> Json {
    return {{"name", or_null(argument.name)},
            {"value", argument.value},
            {"type", or_null(argument.type)},
            {"variable", or_null(argument.variable)}};
  };
  const auto describe_variable = [](const LaunchDetails::ShownVariable& shown) -> Json {
    const Region& region = *shown.variable.region;
    return {{"name", shown.variable.name},
            {"type", shown.variable.is_typed() ? Json(shown.variable.type->name) : Json()},
            {"global", region.kind == RegionKind::kGlobal},
            {"address", fmt::format("{:#x}", region.address)},
            {"bytes", region.size},
            {"changed_bytes", or_null(shown.changed_bytes)},
            {"source", or_null(region.site)}};
  };
  print_document({{"launch", describe_launch(details.launch)},
                  {"image", details.image},
                  {"arguments", array_of(details.arguments, describe_argument)},
                  {"variables", array_of(details.variables, describe_variable)}});
}

void print_json(const Changes& changes) {
  print_document({{"launch", describe_launch(changes.launch)},
                  {"variables", describe_mismatches(changes.variables, "before", "after")}});
}

void print_json(const RunComparison& comparison) {
  constexpr std::array kStages{"launches", "kernel", "input", "output"};
  Json parting;
  if (const std::optional<Parting>& found = comparison.parting) {
    parting = {{"launch", describe_launch(found->launch)},
               {"stage", kStages[static_cast<std::size_t>(found->stage)]},
               {"reason", found->reason},
               {"variables", describe_mismatches(found->variables, "a", "b")}};
  }
  print_document({{"a", comparison.left_path},
                  {"b", comparison.right_path},
                  {"equal_launches", comparison.equal_launches},
                  {"parting", parting}});
}

void print_json(const std::vector<Replay>& replays) {
  const auto describe_replay = [](const Replay& replay) -> Json {
    return {{"launch", describe_launch(replay.launch)},
            {"device", replay.device},
            {"trials", array_of(replay.trials, describe_trial)}};
  };
  print_document({{"replays", array_of(replays, describe_replay)}});
}

}  // namespace heddle::recordings
