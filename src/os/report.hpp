#pragma once

#include <string_view>

namespace heddle::os {

/// Writes to standard error in one call where it can, so that threads do not interleave. Safe in a signal handler.
void write_to_stderr(std::string_view text);

/// Flushes the program's standard output, unless another thread holds it.
void flush_output();

/// Whether `fatal` has been called.
bool is_failing();

/// Each prints one message, "heddle: KIND: ...", and adds the final newline.
[[gnu::cold, gnu::format(printf, 1, 2)]] void note(const char* pattern, ...);
[[gnu::cold, gnu::format(printf, 1, 2)]] void warn(const char* pattern, ...);

/// Prints an error, flushes the program's own output, and aborts.
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fatal(const char* pattern, ...);

}  // namespace heddle::os
