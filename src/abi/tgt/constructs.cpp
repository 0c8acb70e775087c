// The target constructs. A `nowait` construct arrives inside the task that the compiler made for it, so here it is
// like any other.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "abi/tgt/clause_items.hpp"
#include "abi/tgt/construct_target.hpp"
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

/// An update of a section with gaps has these in place of its begin, and their count in place of its size. The last
/// one is the element.
struct StridedDimension {
  static constexpr std::int64_t kTypeBit = 0x100000000000;

  std::uint64_t first;
  std::uint64_t count;
  std::uint64_t stride;  ///< In bytes, times the section's step.
};

/// Updates in batches, so that a section with many gaps needs little memory.
class StridedUpdate {
 public:
  StridedUpdate(Target& target, offload::Site site, MapItem section, std::span<const StridedDimension> dimensions)
      : target_(target), site_(site), piece_(section), element_size_(dimensions.back().stride) {
    visit(dimensions.first(dimensions.size() - 1), section.object_base());
    flush();
  }

 private:
  static constexpr std::size_t kBatch = 64;

  void visit(std::span<const StridedDimension> dimensions, offload::HostAddress origin) {
    if (dimensions.empty()) return add(origin, element_size_);
    const StridedDimension& dimension = dimensions.front();
    // The compiler leaves out the size of an outer dimension's rows. It is the stride, unless there is a step.
    const bool is_innermost = dimensions.size() == 1;
    origin = origin + dimension.first * (is_innermost ? element_size_ : dimension.stride);
    if (is_innermost && dimension.stride == element_size_) return add(origin, dimension.count * element_size_);
    for (std::uint64_t step = 0; step < dimension.count; ++step)
      visit(dimensions.subspan(1), origin + step * dimension.stride);
  }

  void add(offload::HostAddress begin, std::size_t size) {
    piece_.begin = begin;
    piece_.size = size;
    batch_.push_back(piece_);
    if (batch_.size() == kBatch) flush();
  }

  void flush() {
    target_.update_data(batch_, site_);
    batch_.clear();
  }

  Target& target_;
  offload::Site site_;
  MapItem piece_;
  std::size_t element_size_;
  SmallVector<MapItem, kBatch> batch_;
};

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
    while ((arrays.types[index] & static_cast<std::int64_t>(MapFlags::kWantsAddress)) == 0) ++index;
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
    if ((arrays.types[index] & StridedDimension::kTypeBit) == 0) {
      clauses.add(arrays, index);
      continue;
    }
    const std::span dimensions(static_cast<const StridedDimension*>(arrays.begins[index]), arrays.sizes[index]);
    const StridedUpdate update(*target, site_of(location), ClauseItems::item_at(arrays, index), dimensions);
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

HEDDLE_EXPORT std::int64_t __tgt_mapper_num_components(const ClauseItems* clauses) {
  return static_cast<std::int64_t>(clauses->items().size());
}

HEDDLE_EXPORT void __tgt_push_mapper_component(ClauseItems* clauses, void* base, void* begin, std::int64_t size,
                                               std::int64_t type, const char* name) {
  clauses->add_component(base, begin, size, type, name);
}
