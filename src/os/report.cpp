#include "os/report.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "os/rank.hpp"

namespace heddle::os {
namespace {

constinit std::atomic<bool> failing{false};

/// A short message needs no heap, as it may be to say that there is none left.
[[gnu::format(printf, 2, 0)]] void report(const char* kind, const char* pattern, std::va_list arguments) {
  char text[512];
  std::va_list copy;
  va_copy(copy, arguments);
  std::size_t length = std::snprintf(text, sizeof text, "heddle: %s: ", kind);
  length += std::max(std::vsnprintf(text + length, sizeof text - length, pattern, copy), 0);
  va_end(copy);
  if (length < sizeof text) {
    text[length] = '\n';
    return write_to_stderr({text, length + 1});
  }
  write_to_stderr(format("heddle: %s: %s\n", kind, format_list(pattern, arguments).c_str()));
}

/// In one call where it can. `label` is short enough never to be written in part.
void write_labelled(std::string_view label, std::string_view text) {
  while (!text.empty()) {
    const iovec pieces[] = {{const_cast<char*>(label.data()), label.size()},
                            {const_cast<char*>(text.data()), text.size()}};
    const ssize_t written = TEMP_FAILURE_RETRY(writev(STDERR_FILENO, pieces, std::size(pieces)));
    if (written <= 0 || static_cast<std::size_t>(written) < label.size()) return;
    text.remove_prefix(written - std::exchange(label, {}).size());
  }
}

/// Each message gets "[rank N] " before its "heddle: ", as the ranks of a job share one stream.
void write_for_rank(std::uint32_t number, std::string_view text) {
  char label[24] = "[rank ";
  char* end = std::to_chars(label + std::strlen(label), std::end(label), number).ptr;
  end = std::copy_n("] ", 2, end);
  while (!text.empty()) {
    const std::string_view message = text.substr(0, std::min(text.find("\nheddle: "), text.size()) + 1);
    write_labelled({label, message.starts_with("heddle: ") ? end : label}, message);
    text.remove_prefix(message.size());
  }
}

}  // namespace

void write_to_stderr(std::string_view text) {
  const int programs_errno = errno;
  const std::optional<std::uint32_t> number = rank();
  number ? write_for_rank(*number, text) : write_labelled({}, text);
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
