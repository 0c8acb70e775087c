#include "recordings/variables.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <set>

#include "base/text.hpp"
#include "record/problem.hpp"
#include "record/wording.hpp"

namespace heddle::recordings {
namespace {

const std::vector<Type>& named_types() {
  using enum Encoding;
  static const std::vector<Type> types = [] {
    std::vector<Type> all{Type::byte(),
                          Type::scalar("float", kFloat, 4),
                          Type::scalar("double", kFloat, 8),
                          Type::scalar("int", kSigned, 4),
                          Type::scalar("unsigned", kUnsigned, 4),
                          Type::scalar("long", kSigned, 8),
                          Type::scalar("pointer", kPointer, 8)};
    for (const std::uint64_t width : {1, 2, 4, 8}) {
      all.push_back(Type::scalar(fmt::format("int{}", 8 * width), kSigned, width));
      all.push_back(Type::scalar(fmt::format("uint{}", 8 * width), kUnsigned, width));
    }
    return all;
  }();
  return types;
}

const Type* type_named(std::string_view name) {
  std::string known;
  for (const Type& type : named_types()) {
    if (equals_ignoring_case(name, type.name) || equals_ignoring_case(name, type.name + "_t")) return &type;
    known += (known.empty() ? "" : ", ") + type.name;
  }
  throw Problem(fmt::format("--as does not know the type '{}'\n  hint: it knows {}", name, known));
}

std::string name_of(const Region& region, std::span<const Argument> arguments) {
  if (!region.name.empty()) return region.kind == RegionKind::kGlobal ? source_name(region.name) : region.name;
  std::string names;
  for (const Argument& argument : arguments) {
    if (argument.region != region.id) continue;
    names += (names.empty() ? "" : "+") +
             (argument.name.empty() ? fmt::format("argument{}", argument.position + 1) : argument.name);
  }
  return names.empty() ? fmt::format("block@{:#x}", region.address) : names;
}

}  // namespace

TypeChoices::TypeChoices(const Request& request) {
  if (!request.has("--as")) return;
  const std::string text = request.text("--as");
  for (const std::string_view choice : split(text, ',')) {
    const std::vector<std::string_view> sides = split(choice, '=');
    by_name_[sides.size() == 2 ? std::string(sides[0]) : ""] = type_named(sides.size() == 2 ? sides[1] : choice);
  }
}

void TypeChoices::require_names_in(Recording& recording, std::span<const Launch> launches) const {
  constexpr std::size_t kMostShown = 20;
  auto unknown = by_name_;
  unknown.erase("");
  std::set<std::string> stems;
  for (auto launch = launches.begin(); launch != launches.end() && !unknown.empty(); ++launch) {
    for (const Variable& variable : variables_of(recording, *launch, *this)) {
      unknown.erase(variable.name);
      unknown.erase(variable.stem);
      if (stems.size() < kMostShown) stems.insert(variable.stem);
    }
  }
  if (unknown.empty()) return;
  throw Problem(fmt::format("--as names '{}', and '{}' has no such variable there\n  hint: it has {}{}",
                            unknown.begin()->first, recording.path(), stems.empty() ? "none" : "",
                            fmt::join(stems, ", ")));
}

const Type* TypeChoices::find(const Variable& variable) const {
  for (const std::string& name : {variable.name, variable.stem, std::string()}) {
    if (const auto chosen = by_name_.find(name); chosen != by_name_.end()) return chosen->second;
  }
  return nullptr;
}

Variable variable_of(Recording& recording, const Region& region, std::span<const Argument> arguments,
                     const TypeChoices& choices) {
  Variable variable{&region, name_of(region, arguments), region.stem, region.origin, recording.type(region.type)};
  if (variable.stem.empty()) {
    const bool is_section = variable.name.ends_with(']');
    variable.stem = variable.name.substr(0, is_section ? variable.name.rfind('[') : std::string::npos);
  }
  if (const Type* chosen = choices.find(variable)) variable.type = chosen;
  if (variable.type == nullptr) variable.type = &named_types().front();
  // A pointer can be bent to anywhere, and elements before the first have no good name.
  if (variable.origin > region.address || !variable.is_typed()) variable.origin = region.address;
  return variable;
}

std::vector<Variable> variables_of(Recording& recording, const Launch& launch, const TypeChoices& choices) {
  const std::vector<Argument> arguments = recording.arguments_of(launch);
  std::vector<const Region*> regions = recording.regions_of(launch);
  std::ranges::sort(regions, {}, &Region::address);
  std::vector<Variable> variables;
  variables.reserve(regions.size());
  for (const Region* region : regions) {
    if (region->kind != RegionKind::kImage) variables.push_back(variable_of(recording, *region, arguments, choices));
  }
  return variables;
}

Value Value::at(const std::byte* bytes, const Field& field) {
  Value value{field.encoding, field.width, 0};
  if (field.width == sizeof value.bits) [[likely]] {
    std::memcpy(&value.bits, bytes, sizeof value.bits);
  } else {
    std::memcpy(&value.bits, bytes, field.width);
  }
  return value;
}

double Value::real() const {
  return width == sizeof(float) ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::string Value::text() const {
  const std::uint64_t unused_bits = 64 - 8 * width;
  switch (encoding) {
    case Encoding::kSigned: return fmt::to_string(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits);
    case Encoding::kUnsigned: return fmt::to_string(bits);
    case Encoding::kFloat:
      return width == sizeof(float) ? fmt::to_string(static_cast<float>(real())) : fmt::to_string(real());
    default: return fmt::format("{:#04x}", bits);
  }
}

std::optional<Value> value_of(Recording& recording, const Argument& argument) {
  const Type* type = recording.type(argument.type);
  if (type == nullptr || type->fields.size() != 1 || type->fields[0].width != type->size) return std::nullopt;
  return Value::at(reinterpret_cast<const std::byte*>(&argument.value), type->fields[0]);
}

}  // namespace heddle::recordings
