#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "audit/contract.hpp"
#include "base/text.hpp"
#include "config/topology.hpp"
#include "heddle/installation.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {
namespace {

using Row = std::array<std::string, 3>;

/// The command asks the runtime itself, so that it shows just what a program would get.
Result<void*> find_symbol(std::string_view file, const char* name) {
  void* library = dlopen(in_lib_directory(file).c_str(), RTLD_NOW);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) return Error{dlerror()};
  return symbol;
}

/// Calls one of the runtime's `heddle_for_each_*` functions, whose visitor takes these cells.
template <typename... Cells>
std::vector<Row> rows_from_runtime(const char* name) {
  const Result<void*> symbol = find_symbol(audit::kRuntimeFile, name);
  if (!symbol) throw Failure(kBadUsage, "cannot use Heddle's runtime: " + symbol.error().message);
  using Visit = void (*)(void*, Cells...);
  const Visit add = [](void* rows, Cells... cells) { static_cast<std::vector<Row>*>(rows)->push_back({cells...}); };
  std::vector<Row> rows;
  reinterpret_cast<void (*)(Visit, void*)>(*symbol)(add, &rows);
  return rows;
}

std::vector<Row> topology_rows() {
  const Result<void*> module = find_symbol("heddle/hwloc.so", "heddle_topology_module");
  if (!module) return {{"unknown", "Heddle needs hwloc for this: " + module.error().message}};
  config::Topology threads;
  const auto add = [&](const config::HardwareThread& thread) { threads.push_back(thread); };
  if (!static_cast<const config::TopologyModule*>(*module)->walk(add)) {
    return {{"unknown", "hwloc cannot examine this machine"}};
  }
  const auto count = [&](const char* name, config::Level level) {
    std::set<int> units;
    for (const config::HardwareThread& thread : threads) units.insert(thread.unit(level));
    return Row{name, std::to_string(units.size())};
  };
  return {count("sockets", config::Level::kSocket), count("NUMA domains", config::Level::kNumaDomain),
          count("last-level caches", config::Level::kLastCache), count("cores", config::Level::kCore),
          count("hardware threads", config::Level::kThread)};
}

void print_section(std::string_view title, const std::vector<Row>& rows) {
  constexpr std::size_t kWidestColumn = 32;  // A longer cell pushes only its own line out.
  std::array<std::size_t, 2> widths{};
  for (const Row& row : rows) {
    for (const int column : {0, 1}) widths[column] = std::clamp(row[column].size(), widths[column], kWidestColumn);
  }
  fmt::print("\n{}\n", title);
  for (const auto& [name, value, remark] : rows) {
    const std::string text = remark.empty() ? value : fmt::format("{:{}}  {}", value, widths[1], remark);
    std::string_view label = name;
    for (const std::string_view line : split(text, '\n'))
      fmt::print("  {:{}}  {}\n", std::exchange(label, ""), widths[0], line);
  }
}

int print_info(const Invocation&) {
  std::vector<Row> settings = rows_from_runtime<const char*, const char*, const char*>("heddle_for_each_setting");
  for (auto& [name, value, origin] : settings) {
    if (value.empty()) value = "-";
    if (!origin.starts_with("default")) origin.insert(0, "set by ");
  }
  fmt::print("Heddle {}, {}\n", HEDDLE_VERSION, in_lib_directory(audit::kRuntimeFile));
  print_section("Devices", rows_from_runtime<const char*, const char*>("heddle_for_each_device"));
  print_section("Topology", topology_rows());
  print_section("Settings", settings);
  return 0;
}

}  // namespace

Subcommand info_subcommand() {
  return {
      .name = "info", .summary = "Show the devices, the topology, and each setting with its origin", .run = print_info};
}

}  // namespace heddle::command
