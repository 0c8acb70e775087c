#pragma once

#include "base/compiler.hpp"
#include "base/result.hpp"
#include "offload/map_item.hpp"
#include "offload/mapping_table.hpp"
#include "offload/stream.hpp"

/// What the user is told when a clause cannot be honoured. All are called under the table's lock.
namespace heddle::offload {

/// `item` reaches outside `item.mapping`.
HEDDLE_COLD Error extension_error(const MapItem& item, Site site);

/// The same in `update` or `exit data`, where the item counts as absent. Once for each construct.
HEDDLE_COLD void warn_of_ignored_item(const MapItem& item, Site site);

HEDDLE_COLD Error not_present_error(NumberedDevice device, const MapItem& item, Site site, MappingTable& table);

HEDDLE_COLD Error negative_length_error(const MapItem& item, Site site);

[[noreturn]] HEDDLE_COLD void fail_for_lack_of_memory(NumberedDevice device, const Mapping& wanted, const Error& reason,
                                                      MappingTable& table);

}  // namespace heddle::offload
