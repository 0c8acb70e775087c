#include "record/variable_types.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

#include "debug/entries.hpp"
#include "debug/source.hpp"
#include "record/dwarf_layout.hpp"

namespace heddle::record {
namespace {

/// A variable, a parameter or a member.
struct Declared {
  Dwarf_Die entry;
  std::optional<Dwarf_Die> owner;  ///< The function or class round it.
};

using Declarations = std::unordered_multimap<std::string_view, Declared>;

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view text_of(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text != nullptr ? text : "";
}

void gather(Dwarf_Die parent, std::optional<Dwarf_Die> owner, Declarations& declarations) {
  for (Dwarf_Die child : debug::children_of(parent)) {
    switch (dwarf_tag(&child)) {
      case DW_TAG_variable:
      case DW_TAG_formal_parameter:
      case DW_TAG_member:
        for (const std::string_view name : {text_of(child, DW_AT_name), text_of(child, DW_AT_linkage_name)}) {
          if (!name.empty()) declarations.emplace(name, Declared{child, owner});
        }
        break;
      case DW_TAG_subprogram:
      case DW_TAG_class_type:
      case DW_TAG_structure_type: gather(child, child, declarations); break;
      case DW_TAG_lexical_block:
      case DW_TAG_namespace:
      case DW_TAG_module: gather(child, owner, declarations); break;
      default: break;
    }
  }
}

bool has_file(Dwarf_Die unit, std::string_view file) {
  Dwarf_Files* files = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrcfiles(&unit, &files, &count) != 0) return false;
  for (std::size_t index = 0; index < count; ++index) {
    const char* name = dwarf_filesrc(files, index, nullptr, nullptr);
    if (name != nullptr && last_part(name) == last_part(file)) return true;
  }
  return false;
}

bool is_where_mentioned(Declared declared, const Mention& mention) {
  if (mention.file.empty()) return !declared.owner;
  int line = 0;
  return dwarf_decl_line(&declared.entry, &line) == 0 && line == mention.line;
}

bool is_in_scope(const Declared& declared, const Mention& mention, const std::string& kernel) {
  if (!declared.owner) return false;
  const std::string_view symbol = text_of(*declared.owner, DW_AT_linkage_name);
  if (!symbol.empty()) return kernel.contains(symbol);
  const std::string_view name = text_of(*declared.owner, DW_AT_name);
  return !name.empty() && (kernel.contains(name) || mention.function.contains(std::string(name) + "::"));
}

/// Debug information writes a template's argument as "8UL", and a function's name has it as "8".
std::string without_integer_suffixes(std::string_view name) {
  std::string plain;
  for (const char letter : name) {
    const bool follows_digit = !plain.empty() && plain.back() >= '0' && plain.back() <= '9';
    if (!follows_digit || (letter != 'U' && letter != 'L')) plain += letter;
  }
  return plain;
}

/// Nothing for an inherited member, as the object that it is part of has another layout.
debug::MaybeDie class_of_this(const Declared& member, const Mention& mention) {
  const std::string scope = without_integer_suffixes(debug::name_of(member.owner)) + "::";
  const std::string function = without_integer_suffixes(mention.function);
  return function.contains(" " + scope) || function.contains("::" + scope) ? member.owner : std::nullopt;
}

/// The type, if they all have the same.
std::optional<ElementType> agreed(const std::vector<ElementType>& candidates) {
  const auto differ = [](const ElementType& left, const ElementType& right) {
    return left.type.size != right.type.size || left.type.layout() != right.type.layout();
  };
  if (candidates.empty() || std::ranges::adjacent_find(candidates, differ) != candidates.end()) return std::nullopt;
  return candidates.front();
}

/// Where the variable's own name lies in "this->cells[0:n]" or "mesh::cells".
std::pair<std::size_t, std::size_t> find_name(std::string_view expression) {
  std::size_t begin = expression.starts_with("this->") ? expression.find('>') + 1 : 0;
  while (expression.substr(end_of_identifier(expression, begin)).starts_with("::")) {
    begin = end_of_identifier(expression, begin) + 2;
  }
  return {begin, end_of_identifier(expression, begin)};
}

}  // namespace

struct VariableTypes::Index {
  std::map<Dwarf_CU*, Declarations> units;
};

VariableTypes::VariableTypes() : index_(std::make_unique<Index>()) {}
VariableTypes::~VariableTypes() = default;

std::optional<ElementType> VariableTypes::find(const Mention& mention, const std::string& kernel) {
  const std::string_view expression = mention.expression;
  const auto [name_begin, name_end] = find_name(expression);
  std::vector<ElementType> all;
  std::vector<ElementType> in_scope;
  const auto search = [&](const Declarations& declarations) {
    const auto [first, last] = declarations.equal_range(expression.substr(name_begin, name_end - name_begin));
    for (auto next = first; next != last; ++next) {
      if (!is_where_mentioned(next->second, mention)) continue;
      std::optional<ElementType> type =
          element_type_of(next->second.entry, class_of_this(next->second, mention), expression, name_end);
      if (!type) continue;
      if (mention.file.empty()) type->stem.clear();
      if (is_in_scope(next->second, mention, kernel)) in_scope.push_back(*type);
      all.push_back(std::move(*type));
    }
  };
  debug::with_object(mention.object, [&](const debug::Object& object) {
    for (const Dwarf_Die unit : debug::units_of(object.dwarf())) {
      // A symbol has one definition, and a header's declaration may have a different type in each unit.
      if (mention.file.empty() ? !all.empty() : !in_scope.empty()) return;
      if (!mention.file.empty() && !has_file(unit, mention.file)) continue;
      const auto [declarations, is_new] = index_->units.try_emplace(unit.cu);
      if (is_new) gather(unit, std::nullopt, declarations->second);
      search(declarations->second);
    }
  });
  return agreed(in_scope.empty() ? all : in_scope);
}

}  // namespace heddle::record
