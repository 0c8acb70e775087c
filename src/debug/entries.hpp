#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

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

}  // namespace heddle::debug
