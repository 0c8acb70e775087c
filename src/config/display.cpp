#include "config/display.hpp"

#include "base/text.hpp"
#include "config/setting_table.hpp"
#include "os/report.hpp"

namespace heddle::config {
namespace {

/// OpenMP 5.2.
constexpr int kOpenMpVersion = 202111;

}  // namespace

std::vector<SettingInForce> settings_in_force(const Settings& settings) {
  const std::span<const Setting> table = setting_table();
  std::vector<SettingInForce> entries;
  for (const Setting& row : table) entries.push_back({row.name, row.show(settings), ""});

  // Variables act on each other, so the way to learn what one did is to leave it out.
  for (const std::string& assignment : settings.assignments) {
    const std::size_t equals = assignment.find('=');
    const std::string variable = assignment.substr(0, equals);
    std::vector<std::string> others = settings.assignments;
    std::erase(others, assignment);
    std::vector<Complaint> ignored;
    const Settings without = derive_settings(std::move(others), settings.machine, ignored);

    for (std::size_t index = 0; index < table.size(); ++index) {
      SettingInForce& entry = entries[index];
      Settings alone = without;
      const bool restates = variable == entry.name && table[index].read(assignment.substr(equals + 1), alone) &&
                            table[index].show(alone) == entry.value;
      if (restates || table[index].show(without) != entry.value) {
        entry.origin.append(entry.origin.empty() ? "" : ", ").append(variable);
      }
    }
  }
  for (SettingInForce& entry : entries) {
    if (!entry.origin.empty()) continue;
    entry.origin = "default";
    if (std::string_view(entry.name) != "OMP_NUM_THREADS") continue;
    entry.origin += settings.usable_processors < settings.processors ? ": the cgroup's quota" : ": the affinity mask";
  }
  return entries;
}

void display_environment(const Settings& settings, bool verbose) {
  std::string text = format("\nOPENMP DISPLAY ENVIRONMENT BEGIN\n  _OPENMP = '%d'\n", kOpenMpVersion);
  for (const Setting& row : setting_table()) {
    if (!verbose && !std::string_view(row.name).starts_with("OMP_")) continue;
    text += format("  [host] %s = '%s'\n", row.name, row.show(settings).c_str());
  }
  if (verbose) text += "  [host] HEDDLE_VERSION = '" HEDDLE_VERSION "'\n";
  os::write_to_stderr(text + "OPENMP DISPLAY ENVIRONMENT END\n");
}

void display_places(const Settings& settings) {
  os::note("the affinity mask is %s; %u processors are in use, and threads are %s",
           settings.machine.mask.to_string().c_str(), settings.processors,
           settings.initial_controls.bind == ProcBind::kFalse ? "not bound" : "bound");
  for (std::size_t place = 0; place < settings.places.size(); ++place) {
    os::note("place %zu is processors %s", place, settings.places[place].to_string().c_str());
  }
}

}  // namespace heddle::config
