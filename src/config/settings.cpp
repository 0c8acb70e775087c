#include "config/settings.hpp"

#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "config/display.hpp"
#include "config/place_list.hpp"
#include "config/setting_kinds.hpp"
#include "os/report.hpp"
#include "os/resources.hpp"

namespace heddle::config {
namespace {

std::string_view name_of(std::string_view assignment) { return assignment.substr(0, assignment.find('=')); }

/// Of the last entry for `name`. Nothing if that is blank, which means the same as unset.
std::optional<std::string_view> value_of(const std::vector<std::string>& assignments, std::string_view name) {
  std::string_view value;
  for (const std::string_view assignment : assignments) {
    if (name_of(assignment) == name) value = assignment.substr(std::min(name.size() + 1, assignment.size()));
  }
  return unwrap(value).empty() ? std::nullopt : std::optional(value);
}

std::vector<std::string> read_environment() {
  std::vector<std::string> assignments;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const auto is_for = [text = std::string_view(*entry)](const Setting& row) { return text.starts_with(row.name); };
    const bool may_be_ours = kInitialsOfSettings.contains(**entry);
    if (may_be_ours && std::ranges::any_of(setting_table(), is_for)) assignments.emplace_back(*entry);
  }
  return assignments;
}

/// As large as the initial thread's, which is what programs that run on either peer can count on.
std::size_t default_stack_size() {
  constexpr rlim_t kMiB = 1 << 20;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? 64 * kMiB : std::clamp(limit.rlim_cur, 8 * kMiB, 1024 * kMiB);
}

Machine examine_machine() {
  Machine machine{.mask = os::CpuSet::of_this_thread(),
                  .default_stack_size = default_stack_size(),
                  .privileged = getauxval(AT_SECURE) != 0};
  if (machine.mask.count() > 1) machine.quota = os::cgroup_processor_quota();
  return machine;
}

/// Keeps a message on one line, and short.
std::string printable(std::string_view value) {
  constexpr std::size_t kLongest = 100;
  std::string text(value.substr(0, kLongest));
  std::ranges::replace_if(text, [](unsigned char symbol) { return symbol < ' '; }, '?');
  return value.size() > kLongest ? text + "..." : text;
}

void warn(const Settings& settings, const Complaint& complaint) {
  if (!settings.warnings) return;
  const std::string value = printable(trim(value_of(settings.assignments, complaint.variable).value_or("")));
  os::warn("%s='%s' %s", complaint.variable.c_str(), value.c_str(), complaint.message.c_str());
}

}  // namespace

Settings derive_settings(std::vector<std::string> assignments, const Machine& machine,
                         std::vector<Complaint>& complaints, std::span<const char* const> suffixes) {
  Settings settings{.stack_size = machine.default_stack_size, .machine = machine};
  std::vector<std::pair<std::string, const Setting*>> refused;
  for (const Setting& row : assignments.empty() ? std::span<const Setting>{} : setting_table()) {
    const bool standard = std::string_view(row.name).starts_with("OMP_");
    for (const char* suffix : standard ? suffixes : suffixes.first(1)) {
      std::string variable = std::string(row.name) + suffix;
      const std::optional<std::string_view> value = value_of(assignments, variable);
      if (!value) continue;
      if (row.read(*value, settings)) break;
      refused.emplace_back(std::move(variable), &row);
    }
  }
  settings.assignments = std::move(assignments);

  resolve_places(settings, [] { return read_topology(); }, complaints);
  settings.usable_processors = std::min<std::uint32_t>(settings.processors, machine.quota.value_or(INT32_MAX));
  TaskControls& controls = settings.initial_controls;
  controls.num_threads =
      settings.num_threads_by_level.empty() ? settings.usable_processors : settings.num_threads_by_level.front();
  controls.bind = settings.bind_by_level.empty() ? ProcBind::kFalse : settings.bind_by_level.front();

  for (const auto& [variable, row] : refused) {
    const std::string used = row->show(settings);
    const std::string outcome = used.empty() ? "ignoring it" : "using " + printable(used);
    complaints.push_back({variable, "is not " + row->expected() + "; " + outcome});
  }
  return settings;
}

Settings settings_for_device(int device_number) {
  const std::string own = format("_DEV_%d", device_number);
  const auto is_for_device = [&](std::string_view name) { return name.ends_with(own) || name.ends_with("_DEV"); };
  if (std::ranges::none_of(settings().assignments, is_for_device, name_of)) return settings();
  std::vector<Complaint> complaints;
  Settings derived = derive_settings(settings().assignments, settings().machine, complaints,
                                     std::array{own.c_str(), "_DEV", "", "_ALL"});
  derived.warnings = settings().warnings;
  for (const Complaint& complaint : complaints) {
    if (is_for_device(complaint.variable)) warn(derived, complaint);  // The host has reported the others.
  }
  return derived;
}

void amend_settings(const std::vector<std::string_view>& assignments) {
  const Settings* before = &settings();
  while (true) {
    std::vector<std::string> all = before->assignments;
    for (const std::string_view assignment : assignments) {
      if (std::ranges::contains(all, assignment)) continue;
      std::erase_if(all, [&](const std::string& entry) { return name_of(entry) == name_of(assignment); });
      all.emplace_back(assignment);
    }
    if (all == before->assignments) return;

    std::vector<Complaint> complaints;
    auto after = std::make_unique<Settings>(derive_settings(std::move(all), before->machine, complaints));
    // Release: pairs with the acquire in `settings`. The old settings stay, as other threads may hold references.
    if (!detail::current_settings.compare_exchange_strong(before, after.get(), std::memory_order_acq_rel)) continue;
    const Settings& published = *after.release();
    for (const Complaint& complaint : complaints) {
      if (std::ranges::contains(assignments, complaint.variable, name_of)) warn(published, complaint);
    }
    return;
  }
}

namespace detail {

constinit std::atomic<const Settings*> current_settings{nullptr};

// Threads that race here each work the settings out, and one of them publishes. A lock could be caught by a fork, or
// deadlock with the loader's when hwloc is loaded.
const Settings& load_settings() {
  const int programs_errno = errno;
  std::vector<Complaint> complaints;
  auto loaded = std::make_unique<Settings>(derive_settings(read_environment(), examine_machine(), complaints));
  errno = programs_errno;

  const Settings* first = nullptr;
  // Release: pairs with the acquire in `settings`.
  if (!current_settings.compare_exchange_strong(first, loaded.get(), std::memory_order_acq_rel)) return *first;
  const Settings& published = *loaded.release();
  for (const Complaint& complaint : complaints) warn(published, complaint);
  if (published.display_environment != DisplayEnvironment::kNo) {
    display_environment(published, published.display_environment == DisplayEnvironment::kVerbose);
  }
  if (published.place_request.verbose) display_places(published);
  return published;
}

}  // namespace detail
}  // namespace heddle::config
