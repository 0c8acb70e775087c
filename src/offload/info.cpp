#include "offload/info.hpp"

#include <cstdarg>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "os/report.hpp"
#include "sync/once.hpp"

namespace heddle::offload {

constinit std::atomic<std::uint32_t> detail::info_bits{0};

namespace {

constinit sync::Once info_started;

const char* map_type(const MapItem& item) {
  if (item.has(MapFlags::kByValue)) return "by value";
  if (item.has(MapFlags::kPrivate)) return item.has(MapFlags::kTo | MapFlags::kAttach) ? "firstprivate" : "private";
  if (item.has(MapFlags::kAttach)) return "attach";
  if (item.has(MapFlags::kDelete)) return "delete";
  if (item.has(MapFlags::kTo)) return item.has(MapFlags::kFrom) ? "tofrom" : "to";
  if (item.has(MapFlags::kFrom)) return "from";
  return item.size == 0 ? "pointer" : "storage";
}

}  // namespace

void set_info_bits(std::uint32_t bits) {
  start_info();
  detail::info_bits.store(bits, std::memory_order_relaxed);
}

void start_info() {
  info_started.call([] { detail::info_bits.store(config::settings().offload_info, std::memory_order_relaxed); });
}

void inform(int device_number, const char* pattern, ...) {
  std::va_list arguments;
  va_start(arguments, pattern);
  os::write_to_stderr(format("heddle: device %d: %s\n", device_number, format_list(pattern, arguments).c_str()));
  va_end(arguments);
}

void report_references(int device_number, std::span<const MapItem> items, bool entering) {
  for (const MapItem& item : items) {
    if (item.has(MapFlags::kByValue | MapFlags::kPrivate | MapFlags::kAttach)) continue;
    if (item.mapping != nullptr && wants(Info::kReferences)) {
      inform(device_number, "%s %s at %p: now %s", entering ? "found" : "released", describe(item).c_str(),
             to_pointer(item.mapping->translate(item.begin)), describe_references(*item.mapping).c_str());
    } else if (item.mapping == nullptr && entering && item.begin != HostAddress::kNull && wants(Info::kUnmapped)) {
      inform(device_number, "%s is not mapped, so the device gets the host's address", describe(item).c_str());
    }
  }
}

std::string describe(const MapItem& item) { return describe(item.name, to_pointer(item.begin), item.size); }

std::string describe(const Mapping& mapping) {
  return describe(mapping.name, to_pointer(mapping.range.begin), mapping.range.size());
}

std::string describe_clause(const MapItem& item) {
  std::string text;
  if (item.has(MapFlags::kImplicit)) text += "implicit ";
  if (item.has(MapFlags::kAlways)) text += "always ";
  if (item.has(MapFlags::kPresent)) text += "present ";
  if (item.has(MapFlags::kClose)) text += "close ";
  if (item.has(MapFlags::kHold)) text += "hold ";
  return text + map_type(item);
}

std::string describe_references(const Mapping& mapping) {
  if (mapping.owner == Mapping::Owner::kImage) return "declare target";
  if (mapping.owner == Mapping::Owner::kProgram) return "associated";
  const std::uint64_t references = mapping.references.load(std::memory_order_relaxed);
  const std::uint64_t holds = references / Mapping::kHold;
  return count_of(references % Mapping::kHold, "reference") + (holds == 0 ? "" : " and " + count_of(holds, "hold"));
}

std::string describe_origin(const Mapping& mapping) {
  switch (mapping.owner) {
    case Mapping::Owner::kImage: return describe(mapping) + " is a 'declare target' variable";
    case Mapping::Owner::kProgram: return describe(mapping) + " was mapped by omp_target_associate_ptr";
    case Mapping::Owner::kConstructs: break;
  }
  return describe(mapping) + " was mapped at " + describe(mapping.site);
}

}  // namespace heddle::offload
