#include "check/sarif.hpp"

#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "os/rank.hpp"

namespace heddle::check {
namespace {

using Json = nlohmann::ordered_json;
namespace fs = std::filesystem;

/// Names and paths need not be UTF-8.
std::string as_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string uri_of(const std::string& file) {
  std::error_code error;
  std::string uri = "file://";
  for (const unsigned char letter : fs::absolute(file, error).lexically_normal().string()) {
    const bool is_plain = letter < 128 && (std::isalnum(letter) != 0 || std::strchr("/-._~", letter) != nullptr);
    uri += is_plain ? std::string(1, static_cast<char>(letter)) : format("%%%02X", letter);
  }
  return uri;
}

/// Code hosts find a file of a repository by a relative name. It is not for the program to make one, as it may have
/// changed its directory.
void make_relative(Json& value, const std::string& folder) {
  if (!value.is_structured()) return;
  for (Json& part : value) make_relative(part, folder);
  if (const auto uri = value.find("uri"); uri != value.end() && uri->is_string()) {
    if (const std::string whole = *uri; whole.starts_with(folder)) *uri = whole.substr(folder.size());
  }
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
  if (const auto rank = os::rank()) result["properties"]["rank"] = *rank;
  for (const debug::Frame& frame : finding.stack)
    result["stacks"][0]["frames"].push_back(Json::object({{"location", location_of(frame)}}));
  if (const debug::Frame* const frame = place_to_look(finding.stack); frame != nullptr && !frame->file.empty())
    result["locations"].push_back(location_of(*frame));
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
  make_relative(run["results"], uri_of("./"));
  Json file;
  file["$schema"] = "https://json.schemastore.org/sarif-2.1.0.json";
  file["version"] = "2.1.0";
  file["runs"].push_back(run);
  outcome.sarif = as_text(file, 2);
  return outcome;
}

}  // namespace heddle::check
