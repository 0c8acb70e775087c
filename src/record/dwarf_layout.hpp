#pragma once

#include <optional>
#include <string_view>

#include "debug/entries.hpp"
#include "record/variable_types.hpp"

namespace heddle::record {

/// Follows `expression`, from the end of the variable's name at `position`, to the last pointer that it goes through.
/// That is what a mapping's base points to. For a member the first such pointer is `this`, whose class may not be
/// known.
std::optional<ElementType> element_type_of(Dwarf_Die variable, debug::MaybeDie class_of_this,
                                           std::string_view expression, std::size_t position);

/// Where the identifier that starts at `position` ends.
std::size_t end_of_identifier(std::string_view expression, std::size_t position);

}  // namespace heddle::record
