#include "offload/mapping_errors.hpp"

#include <algorithm>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "offload/info.hpp"
#include "os/report.hpp"
#include "sync/mutex.hpp"

namespace heddle::offload {
namespace {

constinit sync::Mutex warned_mutex;
constinit std::set<const char*>* warned_sites = nullptr;

/// "starts 8 bytes before and ends 16 bytes after".
std::string describe_excess(HostRange item, HostRange mapped) {
  const HostRange before{item.begin, mapped.begin};
  const HostRange after{mapped.end, item.end};
  std::string text;
  if (!before.empty()) text += "starts " + describe_size(before.size()) + " before";
  if (!before.empty() && !after.empty()) text += " and ";
  if (!after.empty()) text += "ends " + describe_size(after.size()) + " after";
  return text;
}

std::string describe_extension(const MapItem& item) {
  return describe(item) + " " + describe_excess(item.range(), item.mapping->range) + " a mapping that it overlaps";
}

}  // namespace

Error extension_error(const MapItem& item, Site site) {
  return {describe_extension(item) +
          explain(site, describe_origin(*item.mapping),
                  "a mapping cannot grow: map the whole section first, or unmap the earlier one before this")};
}

void warn_of_ignored_item(const MapItem& item, Site site) {
  const std::lock_guard guard(warned_mutex);
  if (warned_sites == nullptr) warned_sites = new std::set<const char*>;
  if (!warned_sites->insert(site.text).second) return;
  os::warn("%s, so it is ignored and nothing is copied%s", describe_extension(item).c_str(),
           explain(site, describe_origin(*item.mapping), "name a section that lies within the mapped one").c_str());
}

Error not_present_error(NumberedDevice device, const MapItem& item, Site site, MappingTable& table) {
  std::string relatives;
  table.for_each([&](const Mapping& mapping) {
    if (relatives.empty() && mapping.base == item.object_base())
      relatives = "of the same object, " + describe_origin(mapping);
  });
  return {format("%s must be 'present', but is not mapped to %s", describe(item).c_str(), describe(device).c_str()) +
          explain(site, relatives, "map it before this, with 'target data' or 'target enter data'")};
}

Error negative_length_error(const MapItem& item, Site site) {
  const std::string name = describe(item.name);
  return {format("%s has a negative length, %td bytes", name.empty() ? "a section" : name.c_str(),
                 static_cast<std::ptrdiff_t>(item.size)) +
          explain(site, "", "a section is [first:length]; look for an overflow or an unset variable in the length")};
}

void fail_for_lack_of_memory(NumberedDevice device, const Mapping& wanted, const Error& reason, MappingTable& table) {
  constexpr std::size_t kListed = 3;
  std::vector<const Mapping*> largest;
  std::size_t total = 0;
  table.for_each([&](const Mapping& mapping) {
    if (mapping.block.size != 0) largest.push_back(&mapping);
    total += mapping.block.size != 0 ? mapping.range.size() : 0;
  });
  std::ranges::sort(largest, std::greater(), [](const Mapping* mapping) { return mapping->range.size(); });
  std::string details =
      format("the device has %s in all, and mappings take %s\n",
             describe_size(device.device.describe().memory_bytes).c_str(), describe_size(total).c_str());
  largest.resize(std::min(largest.size(), kListed));
  for (const Mapping* mapping : largest) details += describe_origin(*mapping) + "\n";
  os::fatal(
      "%s is out of memory for %s: %s%s", describe(device).c_str(), describe(wanted).c_str(), reason.message.c_str(),
      explain(wanted.site, details, "check the section's length, unmap what is no longer needed, or work in pieces")
          .c_str());
}

}  // namespace heddle::offload
