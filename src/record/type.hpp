#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::record {

/// Spelled in the file as its letter.
enum class Encoding : char { kSigned = 'i', kUnsigned = 'u', kFloat = 'f', kPointer = 'p', kByte = 'b' };

/// `count` numbers in a row.
struct Field {
  std::uint64_t end() const { return offset + width * count; }

  std::uint64_t offset = 0;
  Encoding encoding = Encoding::kByte;
  std::uint64_t width = 1;  ///< 1, 2, 4 or 8 bytes, and 4 or 8 for a float.
  std::uint64_t count = 1;
  std::string name;  ///< What follows the element to name it: ".velocity.x", or nothing.
};

/// The layout of one element of a variable. Its fields ascend and do not overlap, and the rest of it is padding.
struct Type {
  static Type scalar(std::string name, Encoding encoding, std::uint64_t width);
  static Type byte() { return scalar("byte", Encoding::kByte, 1); }

  /// From the text that `layout` gives. Throws `Damage` unless it makes a valid type.
  static Type parse(std::string name, std::uint64_t size, std::string_view layout);
  /// One line for each field: "8 f4 3 .velocity".
  std::string layout() const;
  bool is_valid() const;

  std::string name;
  std::uint64_t size = 0;
  std::vector<Field> fields;
};

}  // namespace heddle::record
