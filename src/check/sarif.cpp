#include "check/sarif.hpp"

#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"

namespace heddle::check {
namespace {

using Json = nlohmann::ordered_json;
namespace fs = std::filesystem;

/// Names and paths need not be UTF-8.
std::string as_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// Relative to the working directory where it can be, which is how code hosts find a file in a repository.
std::string uri_of(const std::string& file) {
  std::error_code error;
  const fs::path whole = fs::absolute(file, error).lexically_normal();
  const fs::path relative = whole.lexically_relative(fs::current_path(error));
  const bool is_outside = relative.empty() || *relative.begin() == "..";
  std::string uri = is_outside ? "file://" : "";
  for (const unsigned char letter : (is_outside ? whole : relative).string()) {
    const bool is_plain = letter < 128 && (std::isalnum(letter) != 0 || std::strchr("/-._~", letter) != nullptr);
    uri += is_plain ? std::string(1, static_cast<char>(letter)) : format("%%%02X", letter);
  }
  return uri;
}

Json location_of(const debug::Frame& frame) {
  Json location;
  if (!frame.file.empty()) location["physicalLocation"]["artifactLocation"]["uri"] = uri_of(frame.file);
  if (!frame.file.empty() && frame.line > 0) location["physicalLocation"]["region"]["startLine"] = frame.line;
  location["logicalLocations"][0]["name"] = frame.function;
  return location;
}

}  // namespace

std::string log_line(const Finding& finding, const std::string& text) {
  Json result;
  result["ruleId"] = name_of(finding.kind);
  result["level"] = is_warning(finding.kind) ? "warning" : "error";
  result["message"]["text"] = text;
  result["properties"]["variable"] = finding.variable;
  for (const debug::Frame& frame : finding.stack) {
    result["stacks"][0]["frames"].push_back(Json::object({{"location", location_of(frame)}}));
    if (!frame.file.empty() && !result.contains("locations")) result["locations"].push_back(location_of(frame));
  }
  return as_text(result, -1);
}

Outcome read_log(std::string_view log) {
  Json run;
  run["tool"]["driver"]["name"] = "heddle check";
  run["tool"]["driver"]["version"] = HEDDLE_VERSION;
  for (const KindText& kind : kKinds) {
    Json& rule = run["tool"]["driver"]["rules"].emplace_back();
    rule["id"] = kind.name;
    rule["shortDescription"]["text"] = kind.meaning;
  }
  run["results"] = Json::array();

  Outcome outcome{.was_checked = !log.empty()};
  std::set<std::string> seen;
  for (const std::string_view line : split(log, '\n')) {
    const Json result = Json::parse(line, nullptr, false);
    if (!result.contains("ruleId")) continue;
    const Json identity = Json::array({result["ruleId"], result["properties"], result.value("stacks", Json())});
    if (!seen.insert(as_text(identity, -1)).second) continue;
    outcome.errors += result["level"] == "error" ? 1 : 0;
    run["results"].push_back(result);
  }
  Json file;
  file["$schema"] = "https://json.schemastore.org/sarif-2.1.0.json";
  file["version"] = "2.1.0";
  file["runs"].push_back(run);
  outcome.sarif = as_text(file, 2);
  return outcome;
}

}  // namespace heddle::check
