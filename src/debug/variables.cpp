#include "debug/variables.hpp"

#include <filesystem>
#include <vector>

#include "debug/entries.hpp"
#include "debug/source.hpp"

namespace heddle::debug {
namespace {

void find_declarations(Dwarf_Die parent, const Declaration& sought, std::vector<Dwarf_Die>& found) {
  for (Dwarf_Die& child : children_of(parent)) {
    const int tag = dwarf_tag(&child);
    const bool is_variable = tag == DW_TAG_variable || tag == DW_TAG_formal_parameter;
    if (!is_variable) find_declarations(child, sought, found);
    // The compiler's copies of a variable, in the functions that it outlines, are artificial.
    if (is_variable && std::cmp_equal(number_of(child, DW_AT_decl_line), sought.line) &&
        name_of(child) == sought.name && !has_attribute(child, DW_AT_artificial)) {
      found.push_back(child);
    }
  }
}

/// Nothing if several fit and their sizes differ, as in the instances of a template.
MaybeDie declared_type(const Object& object, const Declaration& variable) {
  const auto file_name = [](const std::string& path) { return std::filesystem::path(path).filename(); };
  std::vector<Dwarf_Die> found;
  for (Dwarf_Die& unit : units_of(object.dwarf())) {
    if (file_name(name_of(unit)) == file_name(variable.file)) find_declarations(unit, variable, found);
  }
  if (found.empty()) return std::nullopt;
  for (const Dwarf_Die& other : found) {
    if (size_of(value_type_of(other)) != size_of(value_type_of(found.front()))) return std::nullopt;
  }
  return value_type_of(found.front());
}

std::string name_within(Dwarf_Die type, std::size_t offset);

std::string name_element(Dwarf_Die array_or_pointer, std::size_t offset) {
  const MaybeDie element = value_type_of(array_or_pointer);
  const std::size_t size = size_of(element);
  if (!element || size == 0) return "";
  std::size_t index = offset / size;
  std::string name = name_within(*element, offset % size);
  // One type has all of an array's dimensions.
  std::vector<Dwarf_Die> dimensions = children_of(array_or_pointer);
  for (; dimensions.size() > 1; dimensions.pop_back()) {
    Dwarf_Die& last = dimensions.back();
    const std::size_t length =
        has_attribute(last, DW_AT_upper_bound) ? number_of(last, DW_AT_upper_bound) + 1 : number_of(last, DW_AT_count);
    if (length == 0) return "";
    name.insert(0, "[" + std::to_string(index % length) + "]");
    index /= length;
  }
  return "[" + std::to_string(index) + "]" + name;
}

std::string name_within(Dwarf_Die type, std::size_t offset) {
  if (dwarf_tag(&type) == DW_TAG_array_type) return name_element(type, offset);
  for (Dwarf_Die& member : children_of(type)) {
    if (!has_attribute(member, DW_AT_data_member_location)) continue;
    const std::size_t inside = offset - number_of(member, DW_AT_data_member_location);
    const MaybeDie members_type = value_type_of(member);
    if (!members_type || inside >= size_of(members_type)) continue;
    const std::string name = name_of(member);
    // An empty base class shares its place with the members.
    std::string whole = (name.empty() ? "" : "." + name) + name_within(*members_type, inside);
    if (!whole.empty()) return whole;
  }
  return "";
}

}  // namespace

std::optional<std::size_t> size_of_array(const Object& object, const Declaration& variable) {
  const MaybeDie type = declared_type(object, variable);
  if (tag_of(type) != DW_TAG_array_type || size_of(type) == 0) return std::nullopt;
  return size_of(type);
}

std::optional<std::string> name_part(const Object& object, const Declaration& variable, std::size_t offset) {
  const MaybeDie type = declared_type(object, variable);
  // Fortran's bounds are mostly known only at run time.
  if (!type || is_fortran(variable.file)) return std::nullopt;
  return variable.name +
         (tag_of(type) == DW_TAG_pointer_type ? name_element(*type, offset) : name_within(*type, offset));
}

}  // namespace heddle::debug
