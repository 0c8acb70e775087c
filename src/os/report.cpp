#include "os/report.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "base/text.hpp"

namespace heddle::os {
namespace {

constinit std::atomic<bool> failing{false};

[[gnu::format(printf, 2, 0)]] void report(const char* kind, const char* pattern, std::va_list arguments) {
  write_to_stderr(format("heddle: %s: %s\n", kind, format_list(pattern, arguments).c_str()));
}

}  // namespace

void write_to_stderr(std::string_view text) {
  const int programs_errno = errno;
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(STDERR_FILENO, text.data(), text.size()));
    if (written <= 0) break;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  errno = programs_errno;
}

void note(const char* pattern, ...) {
  std::va_list arguments;
  va_start(arguments, pattern);
  report("note", pattern, arguments);
  va_end(arguments);
}

void warn(const char* pattern, ...) {
  std::va_list arguments;
  va_start(arguments, pattern);
  report("warning", pattern, arguments);
  va_end(arguments);
}

void flush_output() {
  // A thread that faulted inside printf may hold the stream's lock for ever.
  if (ftrylockfile(stdout) != 0) return;
  std::fflush(stdout);
  funlockfile(stdout);
}

bool is_failing() { return failing.load(); }

void fatal(const char* pattern, ...) {
  failing.store(true);
  flush_output();
  std::va_list arguments;
  va_start(arguments, pattern);
  report("error", pattern, arguments);
  va_end(arguments);
  std::abort();
}

}  // namespace heddle::os
