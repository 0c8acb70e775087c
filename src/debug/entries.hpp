#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

/// Small helpers for walking DWARF.
namespace heddle::debug {

/// `dwarf` may be null.
inline std::vector<Dwarf_Die> units_of(Dwarf* dwarf) {
  std::vector<Dwarf_Die> units;
  Dwarf_Die unit;
  for (Dwarf_CU* next = nullptr; dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0;)
    units.push_back(unit);
  return units;
}

inline std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

/// Zero if the entry has no such attribute.
inline Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

inline std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

// These take a missing entry too, and give nothing, zero or false for it.

using MaybeDie = std::optional<Dwarf_Die>;

inline int tag_of(MaybeDie entry) { return entry ? dwarf_tag(&*entry) : 0; }
inline bool has_attribute(MaybeDie entry, unsigned name) { return entry && dwarf_hasattr(&*entry, name) != 0; }
inline std::string name_of(MaybeDie entry) { return text_or_empty(entry ? dwarf_diename(&*entry) : nullptr); }

inline bool is_reference(MaybeDie type) {
  return tag_of(type) == DW_TAG_reference_type || tag_of(type) == DW_TAG_rvalue_reference_type;
}

/// Without typedefs and qualifiers.
inline MaybeDie type_of(MaybeDie entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (!entry || dwarf_formref_die(dwarf_attr_integrate(&*entry, DW_AT_type, &attribute), &type) == nullptr) return {};
  return dwarf_peel_type(&type, &type) == 0 ? MaybeDie(type) : std::nullopt;
}

/// The same, and without a reference.
inline MaybeDie value_type_of(MaybeDie entry) {
  const MaybeDie type = type_of(entry);
  return is_reference(type) ? type_of(type) : type;
}

/// Zero if it is not a constant.
inline Dwarf_Word size_of(MaybeDie type) {
  Dwarf_Word size = 0;
  return type && dwarf_aggregate_size(&*type, &size) == 0 ? size : 0;
}

}  // namespace heddle::debug
