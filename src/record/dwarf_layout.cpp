#include "record/dwarf_layout.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "record/range.hpp"

namespace heddle::record {
namespace {

using namespace debug;

/// Past this, arrays of structures inside a structure count as bytes.
constexpr std::size_t kMostFields = 256;

/// Not one that is only declared here, and so lists no members.
bool is_structure(MaybeDie type) {
  return (tag_of(type) == DW_TAG_structure_type || tag_of(type) == DW_TAG_class_type) &&
         !has_attribute(type, DW_AT_declaration);
}

MaybeDie without_arrays(MaybeDie type) {
  while (tag_of(type) == DW_TAG_array_type) type = type_of(type);
  return type;
}

/// Fortran's allocatable and pointer arrays.
bool has_descriptor(MaybeDie type) { return has_attribute(type, DW_AT_data_location); }

/// The members and bases that take room. An empty class may share its place with any other.
std::vector<Dwarf_Die> parts_of(MaybeDie structure) {
  if (!structure || !is_structure(structure)) return {};
  std::vector<Dwarf_Die> parts = children_of(*structure);
  std::erase_if(parts, [](Dwarf_Die child) {
    const bool is_static = has_attribute(child, DW_AT_declaration);
    if ((tag_of(child) != DW_TAG_member && tag_of(child) != DW_TAG_inheritance) || is_static) return true;
    return is_structure(type_of(child)) && parts_of(type_of(child)).empty();
  });
  return parts;
}

/// A virtual base lies after all the members, even if it is a base's base. A class that is only declared may have one.
bool may_have_virtual_base(MaybeDie structure) {
  return std::ranges::any_of(parts_of(structure), [](Dwarf_Die part) {
    return tag_of(part) == DW_TAG_inheritance && (has_attribute(part, DW_AT_virtuality) ||
                                                  !is_structure(type_of(part)) || may_have_virtual_base(type_of(part)));
  });
}

/// Whether a structure's last member is an array of no more than `most` elements.
bool ends_in_short_array(MaybeDie structure, std::uint64_t most) {
  const std::vector<Dwarf_Die> parts = parts_of(structure);
  if (parts.empty()) return false;
  const MaybeDie last = type_of(parts.back());
  if (tag_of(last) != DW_TAG_array_type) return ends_in_short_array(last, most);
  return !has_descriptor(last) && size_of(last) <= most * size_of(without_arrays(last));
}

std::optional<Field> as_numbers(Dwarf_Die type) {
  const std::uint64_t size = size_of(type);
  Field field{.encoding = Encoding::kSigned, .width = size};
  if (tag_of(type) == DW_TAG_pointer_type || is_reference(type)) {
    field.encoding = Encoding::kPointer;
  } else if (tag_of(type) == DW_TAG_base_type) {
    switch (number_of(type, DW_AT_encoding)) {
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
  const std::uint64_t size = element ? size_of(element) : 0;
  const std::uint64_t count = size != 0 ? size_of(type) / size : 0;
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

/// What gets no field is padding, and is never compared. So whatever is in doubt counts as bytes.
void add_members(Dwarf_Die structure, Range place, const std::string& name, std::vector<Field>& fields) {
  std::map<std::uint64_t, Dwarf_Die> members;
  for (Dwarf_Die part : parts_of(structure)) {
    const Dwarf_Word offset = number_of(part, DW_AT_data_member_location);
    if (has_attribute(part, DW_AT_bit_size) || has_attribute(part, DW_AT_virtuality) || offset > place.size())
      return add_fields(std::nullopt, place, name, fields);
    // Of two at one place, one is an empty class that is only declared.
    const auto [other, is_alone] = members.try_emplace(place.begin + offset, part);
    if (is_alone || has_attribute(type_of(part), DW_AT_declaration)) continue;
    if (!has_attribute(type_of(other->second), DW_AT_declaration)) return add_fields(std::nullopt, place, name, fields);
    other->second = part;
  }
  for (auto next = members.begin(); next != members.end();) {
    const auto& [offset, member] = *next++;
    const Range room{offset, next != members.end() ? next->first : place.end};
    add_fields(type_of(member), room, name_of(member).empty() ? name : name + "." + name_of(member), fields);
  }
  if (may_have_virtual_base(structure) && !fields.empty())
    add_fields(std::nullopt, {fields.back().end(), place.end}, name, fields);
}

MaybeDie find_member(MaybeDie structure, std::string_view name) {
  if (!structure || !is_structure(structure)) return std::nullopt;
  MaybeDie inherited;
  for (const Dwarf_Die child : children_of(*structure)) {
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

std::optional<ElementType> element_type_of(Dwarf_Die variable, MaybeDie class_of_this, std::string_view expression,
                                           std::size_t position) {
  MaybeDie type = value_type_of(variable);
  MaybeDie base = type;
  std::string_view stem = expression.substr(0, position);
  // A member that is a reference gives its name to two mappings: its object's, and that of what it refers to.
  if (tag_of(variable) == DW_TAG_member && !has_attribute(variable, DW_AT_declaration)) {
    base = is_reference(type_of(variable)) ? std::nullopt : class_of_this;
    stem = "(*this)";
  }
  bool may_be_stretched = false;
  const auto go_through = [&](MaybeDie target) {
    const std::string_view rest = expression.substr(position);
    may_be_stretched = rest.starts_with("->") || rest.starts_with("[:]");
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
    if (is_reference(type)) {
      type = type_of(type);
      base.reset();
    }
  }

  base = without_arrays(base);
  // Such a structure goes on past its size, and does not repeat. Old code gives the array one element.
  if (!type || !base || ends_in_short_array(base, may_be_stretched ? 1 : 0)) return std::nullopt;
  Type element{tag_of(base) == DW_TAG_pointer_type ? "pointer" : name_of(base), size_of(base)};
  if (element.name.empty()) element.name = "struct";
  add_fields(base, {0, element.size}, "", element.fields);
  if (!element.is_valid()) return std::nullopt;
  return ElementType{std::move(element), std::string(stem)};
}

}  // namespace heddle::record
