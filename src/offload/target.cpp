#include "offload/target.hpp"

#include "base/small_vector.hpp"
#include "base/text.hpp"
#include "config/settings.hpp"
#include "events/target.hpp"
#include "offload/info.hpp"
#include "offload/private_copies.hpp"
#include "offload/wrapping.hpp"
#include "os/report.hpp"

namespace heddle::offload {
namespace {

std::uint32_t first_set(std::uint32_t preferred, std::uint32_t otherwise) {
  return preferred != 0 ? preferred : otherwise;
}

HEDDLE_COLD void report_items(int device_number, const char* action, std::span<const MapItem> items, Site site) {
  std::string rows;
  for (const MapItem& item : items) rows += "\n  " + describe_clause(item) + ": " + describe(item);
  inform(device_number, "%s %s%s", describe(site).c_str(), action, rows.c_str());
}

HEDDLE_COLD void report_launch(int device_number, const char* name, const device::Launch& launch) {
  const auto choice = [](std::uint32_t count) { return count == 0 ? std::string("any") : with_commas(count); };
  inform(device_number, "launching %s: teams %s, thread limit %s, iterations %s", name, choice(launch.teams).c_str(),
         choice(launch.thread_limit).c_str(), with_commas(launch.trip_count).c_str());
}

/// While the items are mapped.
HEDDLE_COLD void announce_maps(events::TargetListener& listener, DataEnvironment& data,
                               std::span<const MapItem> items) {
  SmallVector<events::MappedItem, 16> mapped;
  for (const MapItem& item : items) {
    if (item.has(MapFlags::kByValue | MapFlags::kPrivate | MapFlags::kAttach)) continue;
    const DeviceAddress unmapped = data.shares_host_memory() ? untranslated(item.begin) : DeviceAddress::kNull;
    mapped.push_back({to_pointer(item.begin), to_pointer(data.find(item.begin).value_or(unmapped)), item.size,
                      item.has(MapFlags::kTo), item.has(MapFlags::kFrom), item.has(MapFlags::kDelete),
                      item.has(MapFlags::kImplicit)});
  }
  listener.mapped(mapped);
}

}  // namespace

Target::Target(NumberedDevice device) : device_(device), data_(device), programs_(device, data_) {
  const device::Description description = device.device.describe();
  uid_ = description.uid.empty() ? format("%s-%d", std::string(description.kind).c_str(), device.number)
                                 : std::string(description.uid);
  const config::Settings own = config::settings_for_device(device.number);
  default_teams_ = own.num_teams;
  default_thread_limit_ = own.teams_thread_limit;
}

void Target::forget_other_threads() {
  data_.forget_other_threads();
  programs_.forget_other_threads();
}

void Target::add(const Library& library) {
  if (library.requires_unified_memory) data_.share_host_memory();
  programs_.add(library);
}

HEDDLE_INLINE void Target::prepare(const char* action, std::span<const MapItem> items, Site site) {
  programs_.load_globals_for(items, site);
  if (wants(Info::kArguments)) report_items(number(), action, items, site);
}

HEDDLE_INLINE void Target::require(const Status& status) {
  if (status) [[likely]]
    return;
  if (wants(Info::kTable)) data_.print_table();
  os::fatal("%s", status.error().message.c_str());
}

void Target::apply(Step step, const char* action, std::span<MapItem> items, Site site) {
  prepare(action, items, site);
  const Activity::Kind kind = step == &DataEnvironment::enter  ? Activity::Kind::kEnterData
                              : step == &DataEnvironment::exit ? Activity::Kind::kExitData
                                                               : Activity::Kind::kUpdate;
  const ActivityScope activity(device_, {kind, site, items});
  Stream stream(device_, site);
  events::TargetListener* const listener = events::target_listener();
  if (listener != nullptr && kind == Activity::Kind::kExitData) announce_maps(*listener, data_, items);
  require((data_.*step)(items, stream));
  if (listener != nullptr && kind == Activity::Kind::kEnterData) announce_maps(*listener, data_, items);
  if (wants(Info::kTable)) data_.print_table();
}

void Target::run(const Region& region, std::span<MapItem> items, Site site) {
  const Programs::Kernel kernel = programs_.kernel(region.kernel, site);
  site = kernel.site;
  prepare("starts a target region", items, site);
  const ActivityScope activity(device_, {Activity::Kind::kRegion, site, items, kernel.name});
  Stream stream(device_, site);
  require(data_.enter(items, stream));
  if (events::TargetListener* listener = events::target_listener()) announce_maps(*listener, data_, items);
  const PrivateCopies private_copies(device_, items, stream);

  SmallVector<void*, 64> arguments;
  bool holds_references = false;
  for (MapItem& item : items) {
    if (item.has(MapFlags::kArgument)) arguments.push_back(to_pointer(item.device_base));
    holds_references |= item.mapping != nullptr;
  }
  const device::Launch launch{
      .kernel = kernel.handle,
      .arguments = arguments,
      .teams = region.has_teams ? first_set(region.teams, default_teams_) : 1,
      .thread_limit = first_set(region.thread_limit, region.has_teams ? default_thread_limit_ : 0),
      .trip_count = region.trip_count,
      .dynamic_shared_bytes = region.dynamic_shared_bytes};
  if (wants(Info::kLaunches)) report_launch(number(), kernel.name, launch);
  stream.launch(launch);
  // Once the references are dropped, another thread may copy the data back and free it.
  stream.finish();

  // What was not mapped may be by now, through another thread, and this region has no reference to drop.
  for (MapItem& item : items) {
    if (item.mapping == nullptr) item.flags = MapFlags::kByValue;
  }
  if (holds_references) require(data_.exit(items, stream));
  if (wants(Info::kTable)) data_.print_table();
}

std::optional<DeviceAddress> Target::find(HostAddress address) {
  const MapItem item{.base = address, .begin = address};
  programs_.load_globals_for({&item, 1}, {});
  return data_.find(address);
}

}  // namespace heddle::offload
