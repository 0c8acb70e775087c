// The target constructs. A `nowait` construct arrives inside the task that the compiler made for it, so here it is
// like any other.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "abi/tgt/clause_items.hpp"
#include "abi/tgt/construct_target.hpp"
#include "abi/tgt/strided_update.hpp"
#include "base/compiler.hpp"
#include "events/target.hpp"
#include "offload/registry.hpp"
#include "os/report.hpp"

using namespace heddle;
using namespace heddle::abi;
using events::TargetWork;
using kmpc::Location;
using offload::MapFlags;
using offload::MapItem;
using offload::Target;
using Mapper = ClauseArrays::Mapper;

namespace {

/// Version 3, of Clang and Flang 18 to 22. Its kernels take a hidden first parameter.
struct KernelArguments {
  static constexpr std::uint32_t kVersion = 3;

  std::uint32_t version;
  std::uint32_t count;
  void** bases;
  void** begins;
  const std::int64_t* sizes;
  const std::int64_t* types;
  const char* const* names;
  const Mapper* mappers;
  std::uint64_t trip_count;
  std::uint64_t flags;
  std::int32_t teams[3];  ///< -1 in a region without `teams`.
  std::int32_t thread_limit[3];
  std::uint32_t dynamic_shared_bytes;
};

HEDDLE_COLD void check_unusual(const KernelArguments& arguments, offload::Site site) {
  if (arguments.version != KernelArguments::kVersion) {
    os::fatal("a target region uses version %u of the kernel interface, and Heddle knows version %u%s",
              arguments.version, KernelArguments::kVersion,
              explain(site, "", "build the program with Clang or Flang 22").c_str());
  }
  if (std::max({arguments.teams[1], arguments.teams[2], arguments.thread_limit[1], arguments.thread_limit[2]}) > 1) {
    os::fatal("Heddle cannot launch a kernel with a grid of several dimensions%s",
              explain(site, "", "give num_teams and thread_limit one value each").c_str());
  }
}

void enter_data(const Location* location, std::int64_t device, const ClauseArrays& arrays, CodeAddress caller) {
  Target* target = target_for(device, location);
  if (target == nullptr) return;
  const events::TargetScope scope(TargetWork::kEnterData, target->number(), caller);
  ClauseItems clauses;
  clauses.add_all(arrays);
  target->enter_data(clauses.items(), site_of(location));
  // Addresses for use_device_ptr and use_device_addr go back in the bases. Such items keep their order.
  std::uint32_t index = 0;
  for (const MapItem& item : clauses.items()) {
    if (!item.has(MapFlags::kWantsAddress)) continue;
    while (!ClauseItems::item_at(arrays, index).has(MapFlags::kWantsAddress)) ++index;
    arrays.bases[index++] = offload::to_pointer(item.device_base);
  }
}

void exit_data(const Location* location, std::int64_t device, const ClauseArrays& arrays, CodeAddress caller) {
  Target* target = target_for(device, location);
  if (target == nullptr) return;
  const events::TargetScope scope(TargetWork::kExitData, target->number(), caller);
  ClauseItems clauses;
  clauses.add_all(arrays);
  target->exit_data(clauses.items(), site_of(location));
}

void update_data(const Location* location, std::int64_t device, const ClauseArrays& arrays, CodeAddress caller) {
  Target* target = target_for(device, location);
  if (target == nullptr) return;
  const events::TargetScope scope(TargetWork::kUpdate, target->number(), caller);
  ClauseItems clauses;
  for (std::uint32_t index = 0; index < arrays.count; ++index) {
    if (is_strided(arrays, index)) {
      update_strided(*target, site_of(location), arrays, index);
    } else {
      clauses.add(arrays, index);
    }
  }
  if (!clauses.items().empty()) target->update_data(clauses.items(), site_of(location));
}

}  // namespace

/// Anything but 0 makes the program run the region on the host.
HEDDLE_EXPORT int __tgt_target_kernel(const Location* location, std::int64_t device, std::int32_t /*teams*/,
                                      std::int32_t /*thread_limit*/, void* kernel, const KernelArguments* arguments) {
  Target* target = target_for(device, location);
  if (target == nullptr) return ~0;
  const events::TargetScope scope(TargetWork::kRegion, target->number(), HEDDLE_CALLER);
  const KernelArguments& given = *arguments;
  if (given.version != KernelArguments::kVersion || (given.teams[1] | given.thread_limit[1]) != 0)
    check_unusual(given, site_of(location));
  ClauseItems clauses;
  clauses.add_all({given.count, given.bases, given.begins, given.sizes, given.types, given.names, given.mappers});
  const offload::Region region{.kernel = offload::host_address(kernel),
                               .has_teams = given.teams[0] >= 0,
                               .teams = static_cast<std::uint32_t>(std::max(given.teams[0], 0)),
                               .thread_limit = static_cast<std::uint32_t>(std::max(given.thread_limit[0], 0)),
                               .trip_count = given.trip_count,
                               .dynamic_shared_bytes = given.dynamic_shared_bytes};
  target->run(region, clauses.items(), site_of(location));
  return 0;
}

HEDDLE_EXPORT void __tgt_target_data_begin_mapper(const Location* location, std::int64_t device, std::uint32_t count,
                                                  void** bases, void** begins, const std::int64_t* sizes,
                                                  const std::int64_t* types, const char* const* names,
                                                  const Mapper* mappers) {
  enter_data(location, device, {count, bases, begins, sizes, types, names, mappers}, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __tgt_target_data_end_mapper(const Location* location, std::int64_t device, std::uint32_t count,
                                                void** bases, void** begins, const std::int64_t* sizes,
                                                const std::int64_t* types, const char* const* names,
                                                const Mapper* mappers) {
  exit_data(location, device, {count, bases, begins, sizes, types, names, mappers}, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __tgt_target_data_update_mapper(const Location* location, std::int64_t device, std::uint32_t count,
                                                   void** bases, void** begins, const std::int64_t* sizes,
                                                   const std::int64_t* types, const char* const* names,
                                                   const Mapper* mappers) {
  update_data(location, device, {count, bases, begins, sizes, types, names, mappers}, HEDDLE_CALLER);
}

// Libraries that map data by hand call these.
HEDDLE_EXPORT void __tgt_target_data_begin(std::int64_t device, std::uint32_t count, void** bases, void** begins,
                                           const std::int64_t* sizes, const std::int64_t* types) {
  enter_data(nullptr, device, {count, bases, begins, sizes, types}, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __tgt_target_data_end(std::int64_t device, std::uint32_t count, void** bases, void** begins,
                                         const std::int64_t* sizes, const std::int64_t* types) {
  exit_data(nullptr, device, {count, bases, begins, sizes, types}, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __tgt_target_data_update(std::int64_t device, std::uint32_t count, void** bases, void** begins,
                                            const std::int64_t* sizes, const std::int64_t* types) {
  update_data(nullptr, device, {count, bases, begins, sizes, types}, HEDDLE_CALLER);
}

HEDDLE_EXPORT std::int64_t __tgt_mapper_num_components(const ClauseItems* clauses) {
  return static_cast<std::int64_t>(clauses->items().size());
}

HEDDLE_EXPORT void __tgt_push_mapper_component(ClauseItems* clauses, void* base, void* begin, std::int64_t size,
                                               std::int64_t type, const char* name) {
  clauses->add_component(base, begin, size, type, name);
}
