#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/text.hpp"

namespace heddle::config {

/// A word that a setting accepts. Of several words for one value, the first is the one shown.
template <typename T>
struct Word {
  const char* text;
  T value;
};

template <typename T, std::size_t kCount>
const char* word_for(const Word<T> (&words)[kCount], T value) {
  for (const Word<T>& word : words) {
    if (word.value == value) return word.text;
  }
  return "";
}

/// Reads the value of a setting from left to right. Spaces between tokens and the case of letters mean nothing.
/// A call that finds something else than it asks for consumes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(trim(text)) {}

  bool at_end() const { return rest_.empty(); }

  bool accept(char symbol);
  bool accept(std::string_view word);

  template <typename T, std::size_t kCount>
  std::optional<T> one_of(const Word<T> (&words)[kCount]) {
    for (const Word<T>& word : words) {
      if (accept(word.text)) return word.value;
    }
    return std::nullopt;
  }

  /// In decimal, with an optional sign.
  std::optional<std::int64_t> number(std::int64_t least, std::int64_t most);

  /// A number that may have a fraction, times the unit that follows it, or else times `plain_unit`.
  std::optional<std::uint64_t> quantity(std::span<const Word<std::uint64_t>> units, std::uint64_t plain_unit);

  /// A quantity in B, K, M, G or T, which are powers of 1024 and may be written KB or KiB.
  std::optional<std::uint64_t> bytes(std::uint64_t plain_unit);

  /// true, yes, on, 1 and their like.
  std::optional<bool> truth();

  /// Consumes a comma and tells whether another item follows, so that a list may end in a comma.
  bool next_item() { return accept(',') && !at_end(); }

 private:
  void advance(std::size_t length) { rest_ = trim(rest_.substr(length)); }

  std::string_view rest_;
};

}  // namespace heddle::config
