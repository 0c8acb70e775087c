#include "record/dwarf_layout.hpp"

#include <algorithm>

#include <cctype>
#include <map>

#include "debug/entries.hpp"
#include "record/range.hpp"

namespace heddle::record {
namespace {

using MaybeDie = std::optional<Dwarf_Die>;

/// Past this, arrays of structures inside a structure count as bytes.
constexpr std::size_t kMostFields = 256;

int tag_of(MaybeDie entry) { return entry ? dwarf_tag(&*entry) : 0; }

bool is_structure(MaybeDie type) { return tag_of(type) == DW_TAG_structure_type || tag_of(type) == DW_TAG_class_type; }

std::string name_of(Dwarf_Die entry) { return debug::text_or_empty(dwarf_diename(&entry)); }

/// Without typedefs and qualifiers.
MaybeDie type_of(MaybeDie entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (!entry || dwarf_formref_die(dwarf_attr_integrate(&*entry, DW_AT_type, &attribute), &type) == nullptr) return {};
  return dwarf_peel_type(&type, &type) == 0 ? MaybeDie(type) : std::nullopt;
}

bool is_reference(MaybeDie type) {
  return tag_of(type) == DW_TAG_reference_type || tag_of(type) == DW_TAG_rvalue_reference_type;
}

MaybeDie without_arrays(MaybeDie type) {
  while (tag_of(type) == DW_TAG_array_type) type = type_of(type);
  return type;
}

/// Fortran's allocatable and pointer arrays.
bool has_descriptor(MaybeDie type) { return type && dwarf_hasattr(&*type, DW_AT_data_location) != 0; }

std::uint64_t size_of(Dwarf_Die type) {
  Dwarf_Word size = 0;
  return dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

std::optional<Field> as_numbers(Dwarf_Die type) {
  const std::uint64_t size = size_of(type);
  Field field{.encoding = Encoding::kSigned, .width = size};
  if (tag_of(type) == DW_TAG_pointer_type || is_reference(type)) {
    field.encoding = Encoding::kPointer;
  } else if (tag_of(type) == DW_TAG_base_type) {
    switch (debug::number_of(type, DW_AT_encoding)) {
      case DW_ATE_float: field.encoding = Encoding::kFloat; break;
      case DW_ATE_complex_float: field = {.encoding = Encoding::kFloat, .width = size / 2, .count = 2}; break;
      case DW_ATE_signed:
      case DW_ATE_signed_char: break;
      default: field.encoding = Encoding::kUnsigned;
    }
  } else if (tag_of(type) != DW_TAG_enumeration_type) {
    return std::nullopt;
  }
  return Type{"", size, {field}}.is_valid() ? std::optional(field) : std::nullopt;
}

void add_members(Dwarf_Die structure, Range place, const std::string& name, std::vector<Field>& fields);

/// `room` reaches to the next member. What has no better description fills it as bytes.
void add_fields(MaybeDie type, Range room, const std::string& name, std::vector<Field>& fields) {
  const MaybeDie element = has_descriptor(type) ? std::nullopt : without_arrays(type);
  const std::uint64_t size = element ? size_of(*element) : 0;
  const std::uint64_t count = size != 0 && type ? size_of(*type) / size : 0;
  if (element && count != 0 && count * size <= room.size()) {
    if (const std::optional<Field> field = as_numbers(*element)) {
      return fields.push_back({room.begin, field->encoding, field->width, field->count * count, name});
    }
    if (is_structure(element) && fields.size() + count <= kMostFields) {
      for (std::uint64_t index = 0; index < count; ++index) {
        const std::string subscript = tag_of(type) == DW_TAG_array_type ? "[" + std::to_string(index) + "]" : "";
        add_members(*element, Range::of(room.begin + index * size, size), name + subscript, fields);
      }
      return;
    }
  }
  if (!room.empty()) fields.push_back({.offset = room.begin, .count = room.size(), .name = name});
}

void add_members(Dwarf_Die structure, Range place, const std::string& name, std::vector<Field>& fields) {
  std::multimap<std::uint64_t, Dwarf_Die> members;
  for (Dwarf_Die child : debug::children_of(structure)) {
    const bool is_static = dwarf_hasattr(&child, DW_AT_declaration) != 0;
    if ((tag_of(child) != DW_TAG_member && tag_of(child) != DW_TAG_inheritance) || is_static) continue;
    const Dwarf_Word offset = debug::number_of(child, DW_AT_data_member_location);
    const bool is_plain = dwarf_hasattr(&child, DW_AT_bit_size) == 0 && dwarf_hasattr(&child, DW_AT_virtuality) == 0;
    if (!is_plain || offset > place.size()) return add_fields(std::nullopt, place, name, fields);
    members.emplace(place.begin + offset, child);
  }
  for (auto next = members.begin(); next != members.end();) {
    const auto& [offset, member] = *next++;
    const Range room{offset, next != members.end() ? next->first : place.end};
    add_fields(type_of(member), room, name_of(member).empty() ? name : name + "." + name_of(member), fields);
  }
}

MaybeDie find_member(MaybeDie structure, std::string_view name) {
  if (!structure || !is_structure(structure)) return std::nullopt;
  MaybeDie inherited;
  for (const Dwarf_Die child : debug::children_of(*structure)) {
    if (tag_of(child) == DW_TAG_member && name_of(child) == name) return child;
    if (!inherited && tag_of(child) == DW_TAG_inheritance) inherited = find_member(type_of(child), name);
  }
  return inherited;
}

std::size_t end_of_subscript(std::string_view expression, std::size_t position) {
  for (int depth = 0; position < expression.size();) {
    const char letter = expression[position++];
    depth += letter == '[' || letter == '(' ? 1 : letter == ']' || letter == ')' ? -1 : 0;
    if (depth == 0) break;
  }
  return position;
}

}  // namespace

std::size_t end_of_identifier(std::string_view expression, std::size_t position) {
  const auto belongs = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80;
  };
  while (position < expression.size() && belongs(expression[position])) ++position;
  return position;
}

std::optional<ElementType> element_type_of(Dwarf_Die variable, std::string_view expression, std::size_t position) {
  MaybeDie type = type_of(variable);
  if (is_reference(type)) type = type_of(type);
  MaybeDie base = type;
  std::string_view stem = expression.substr(0, position);
  const auto go_through = [&](MaybeDie target) {
    base = type = target;
    stem = expression.substr(0, position);
  };
  while (position < expression.size() && type) {
    const std::string_view rest = expression.substr(position);
    const bool is_subscript = rest.starts_with('[') || rest.starts_with('(');
    if (tag_of(type) == DW_TAG_pointer_type && (is_subscript || rest.starts_with("->"))) {
      go_through(type_of(type));
    } else if (is_subscript) {
      // The last of an array's subscripts reaches its element. Any further one goes through a pointer.
      const std::size_t end = end_of_subscript(expression, position);
      if (tag_of(without_arrays(type)) == DW_TAG_pointer_type || !expression.substr(end).starts_with('[')) {
        type = without_arrays(type);
      }
    }
    if (is_subscript) {
      position = end_of_subscript(expression, position);
      continue;
    }
    const std::size_t begin = position + (rest.starts_with("->") ? 2 : 1);
    position = end_of_identifier(expression, begin);
    type = type_of(find_member(without_arrays(type), expression.substr(begin, position - begin)));
    if (has_descriptor(type)) go_through(type);
    if (is_reference(type)) go_through(type_of(type));
  }

  base = without_arrays(base);
  if (!type || !base) return std::nullopt;
  Type element{tag_of(base) == DW_TAG_pointer_type ? "pointer" : name_of(*base), size_of(*base)};
  if (element.name.empty()) element.name = "struct";
  add_fields(base, {0, element.size}, "", element.fields);
  if (!element.is_valid()) return std::nullopt;
  return ElementType{std::move(element), std::string(stem)};
}

}  // namespace heddle::record
