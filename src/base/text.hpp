#pragma once

#include <cstdarg>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

/// `printf` into a string.
[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);
[[gnu::format(printf, 1, 0)]] std::string format_list(const char* pattern, std::va_list arguments);

/// 1234567 as "1,234,567", whatever the locale.
std::string with_commas(std::uint64_t number);

/// "1 byte" or "1,024 bytes".
std::string count_of(std::uint64_t count, const char* noun, const char* plural_ending = "s");

/// Without the white space at both ends.
std::string_view trim(std::string_view text);

/// The trimmed pieces between separators. Empty text gives one empty piece.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Nothing unless the text is all decimal digits, and their value is at most `most`. Safe in a signal handler.
std::optional<std::uint64_t> parse_decimal(std::string_view text, std::uint64_t most = UINT64_MAX);

/// Compares ASCII letters whatever the locale.
bool equals_ignoring_case(std::string_view left, std::string_view right);

}  // namespace heddle
