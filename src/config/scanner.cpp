#include "config/scanner.hpp"

#include <charconv>

namespace heddle::config {
namespace {

bool is_digit(char symbol) { return symbol >= '0' && symbol <= '9'; }
bool is_letter(char symbol) { return (symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z'); }

}  // namespace

bool Scanner::accept(char symbol) {
  if (!rest_.starts_with(symbol)) return false;
  advance(1);
  return true;
}

bool Scanner::accept(std::string_view word) {
  if (!equals_ignoring_case(rest_.substr(0, word.size()), word)) return false;
  if (rest_.size() > word.size() && (is_letter(rest_[word.size()]) || rest_[word.size()] == '_')) return false;
  advance(word.size());
  return true;
}

std::optional<std::int64_t> Scanner::number(std::int64_t least, std::int64_t most) {
  const char* begin = rest_.data();
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(begin + (rest_.starts_with('+') ? 1 : 0), begin + rest_.size(), value);
  if (error != std::errc{} || value < least || value > most) return std::nullopt;
  advance(static_cast<std::size_t>(end - begin));
  return value;
}

std::optional<std::uint64_t> Scanner::quantity(std::span<const Word<std::uint64_t>> units, std::uint64_t plain_unit) {
  Scanner ahead = *this;
  const std::optional<std::int64_t> whole = rest_.starts_with('-') ? std::nullopt : ahead.number(0, INT64_MAX);
  if (!whole) return std::nullopt;

  // Not strtod, whose decimal point depends on the program's locale.
  auto value = static_cast<double>(*whole);
  if (ahead.accept('.')) {
    for (double weight = 0.1; !ahead.at_end() && is_digit(ahead.rest_.front()); weight /= 10) {
      value += weight * (ahead.rest_.front() - '0');
      ahead.advance(1);
    }
  }
  std::uint64_t unit = plain_unit;
  for (const Word<std::uint64_t>& word : units) {
    if (!ahead.accept(word.text)) continue;
    unit = word.value;
    break;
  }
  value *= static_cast<double>(unit);
  if (value >= 0x1p62) return std::nullopt;
  *this = ahead;
  return static_cast<std::uint64_t>(value * 2 + 1) / 2;  // To the nearest, without libm.
}

std::optional<std::uint64_t> Scanner::bytes(std::uint64_t plain_unit) {
  constexpr std::uint64_t kK = 1 << 10, kM = kK << 10, kG = kM << 10, kT = kG << 10;
  static constexpr Word<std::uint64_t> kUnits[] = {{"b", 1},   {"k", kK},   {"kb", kK}, {"kib", kK}, {"m", kM},
                                                   {"mb", kM}, {"mib", kM}, {"g", kG},  {"gb", kG},  {"gib", kG},
                                                   {"t", kT},  {"tb", kT},  {"tib", kT}};
  return quantity(kUnits, plain_unit);
}

std::optional<bool> Scanner::truth() {
  static constexpr Word<bool> kWords[] = {{"true", true},      {"yes", true},      {"on", true},   {"1", true},
                                          {"enabled", true},   {".true.", true},   {"t", true},    {"y", true},
                                          {"false", false},    {"no", false},      {"off", false}, {"0", false},
                                          {"disabled", false}, {".false.", false}, {"f", false},   {"n", false}};
  return one_of(kWords);
}

}  // namespace heddle::config
