#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "recordings/request.hpp"

namespace heddle::recordings {

/// A block or a global, as the user knows it.
struct Variable {
  bool is_typed() const { return type->fields.size() != 1 || type->fields[0].encoding != Encoding::kByte; }

  const Region* region;
  std::string name;      ///< "flux[2:250]". Never empty.
  std::string stem;      ///< "flux".
  std::uint64_t origin;  ///< Of element 0.
  const Type* type;      ///< Bytes, if nothing better is known.
};

/// The types that --as gives: "double" for all variables, or "flux=float,cells=int" for some.
class TypeChoices {
 public:
  explicit TypeChoices(const Request& request);

  /// Throws if it names a variable that none of these launches has.
  void require_names_in(Recording& recording, std::span<const Launch> launches) const;

  /// Null if it says nothing of this one.
  const Type* find(const Variable& variable) const;

 private:
  std::map<std::string, const Type*> by_name_;
};

/// `arguments` are a launch's, which name what has no name of its own.
Variable variable_of(Recording& recording, const Region& region, std::span<const Argument> arguments,
                     const TypeChoices& choices);

/// By address, so that each chunk is read just once.
std::vector<Variable> variables_of(Recording& recording, const Launch& launch, const TypeChoices& choices);

/// One number, as it lies in memory.
struct Value {
  static Value at(const std::byte* bytes, const Field& field);

  /// For a float.
  double real() const;
  /// As short as it can be while it still tells any two numbers apart.
  std::string text() const;

  Encoding encoding;
  std::uint64_t width;
  std::uint64_t bits;
};

/// An argument's value, if it is passed by value and its type is known.
std::optional<Value> value_of(Recording& recording, const Argument& argument);

}  // namespace heddle::recordings
