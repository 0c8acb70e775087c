#pragma once

#include <cstdint>
#include <span>

#include "base/result.hpp"
#include "base/small_vector.hpp"
#include "offload/copy_plan.hpp"
#include "offload/map_item.hpp"
#include "offload/mapping_table.hpp"
#include "offload/stream.hpp"

namespace heddle::offload {

/// The map clause's rules, for one construct on one table. `DataEnvironment` does the locking around it.
class Construct {
 public:
  enum class Access : std::uint8_t { kShared, kExclusive };

  /// A step that is not done has changed nothing.
  enum class Outcome : std::uint8_t { kDone, kFailed, kMetBusyMapping, kNeedsExclusiveAccess };

  Construct(MappingTable& table, NumberedDevice device, bool shares_host_memory, std::span<MapItem> items, Site site)
      : table_(table), device_(device), shares_host_memory_(shares_host_memory), items_(items), site_(site) {}

  /// A reader cannot leave notes in mappings, and without them its work grows with the square of the items.
  bool is_too_long_for_a_reader() const { return items_.size() > 128; }

  Outcome enter(Access access);
  Outcome exit(Access access);
  Outcome update(Access access);

  /// After `kFailed`.
  Status take_failure() { return std::move(failure_); }

  const CopyPlan& to_device() const { return to_device_; }
  const CopyPlan& to_host() const { return to_host_; }

  /// Whether the step left mappings busy, for `settle` to release once the copies are made.
  bool has_busy_mappings() const { return !busy_.empty(); }
  /// Whether some of those have ended, so that `settle` needs exclusive access.
  bool has_ended_mappings() const { return ended_count_ != 0; }
  void settle();

  /// These need no access. The first comes before the copies, and the others after.
  void await_updates() const;
  void unpin();
  void release_blocks();

 private:
  enum class Step : std::uint8_t { kEnter, kExit, kUpdate };

  /// What the construct as a whole does to one mapping.
  struct Use {
    Mapping* mapping;
    bool holds = false;
    bool deletes = false;
    bool was_counted = false;

    std::uint64_t unit() const { return holds ? Mapping::kHold : Mapping::kReference; }
  };

  struct Released {
    DeviceBlock block;
    DeviceAddress data;  ///< Where in the block the mapping was.
  };

  Outcome survey(Step step, Access access);
  Outcome survey_item(Step step, MapItem& item);
  Outcome handle_partial_overlap(Step step, MapItem& item);
  Mapping* find_overlapping(HostRange range, bool is_pointee);
  bool find_pointer_mapping(MapItem& item);

  void create_missing();
  void allocate(Mapping& mapping, const MapItem& item);
  bool is_pointer_gone(const MapItem& attachment) const;
  bool needs_attachment(const MapItem& item) const;
  void attach(const MapItem& item);

  void gather_uses();
  static bool drop_reference(Use& use, bool may_end);
  void plan_copy(CopyPlan& plan, Mapping& mapping, HostRange range, Name name);
  void make_busy(Mapping& mapping);
  void erase(Mapping& mapping);

  MappingTable& table_;
  const NumberedDevice device_;
  const bool shares_host_memory_;
  const std::span<MapItem> items_;
  const Site site_;

  bool exclusive_ = false;
  Mapping* recent_ = nullptr;
  std::size_t ended_count_ = 0;
  Status failure_;
  SmallVector<MapItem*, 16> missing_;
  SmallVector<Use, 32> uses_;
  SmallVector<Mapping*, 16> busy_;
  SmallVector<Mapping*, 16> pinned_;
  SmallVector<Released, 16> released_;
  CopyPlan to_device_;
  CopyPlan to_host_;
};

}  // namespace heddle::offload
