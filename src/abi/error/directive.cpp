// The `error` directive, at execution.

#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <string>

#include "abi/kmpc/location.hpp"
#include "base/compiler.hpp"
#include "base/text.hpp"
#include "core/thread.hpp"
#include "events/events.hpp"
#include "os/report.hpp"

using namespace heddle;

namespace {

/// A fatal directive is the program's own decision and no crash, so it exits, which also flushes Fortran's units. A
/// whole team may get here, and before glibc 2.41 a second `exit` ends the process while the first is in its handlers.
[[noreturn]] void exit_once() {
  static constinit std::recursive_mutex exiting;  // A handler may reach a directive too.
  exiting.lock();
  std::exit(EXIT_FAILURE);
}

void report(bool fatal, std::string_view place, std::string_view message, CodeAddress caller) {
  // This may be the first use of OpenMP, which starts a tool.
  core::Thread::current();
  events::emit(&events::Listener::error, fatal, message, caller);
  std::string line = format("heddle: %s: the program reached an error directive", fatal ? "error" : "warning");
  if (!place.empty()) line.append(" at ").append(place);
  if (!message.empty()) line.append(": ").append(message);
  os::write_to_stderr(line + '\n');
  if (fatal) exit_once();
}

/// gfortran passes a length, and C passes -1.
std::string_view gcc_message(const char* text, std::size_t length) {
  if (text == nullptr) return {};
  return length == SIZE_MAX ? std::string_view(text) : std::string_view(text, length);
}

/// "file:line", or nothing.
std::string place_of(const kmpc::Location* location) {
  if (location == nullptr || location->source == nullptr) return {};
  const std::vector<std::string_view> fields = split(location->source, ';');
  return fields.size() < 4 || fields[1] == "unknown" ? "" : std::string(fields[1]).append(":").append(fields[3]);
}

}  // namespace

HEDDLE_EXPORT void GOMP_warning(const char* text, std::size_t length) {
  report(false, {}, gcc_message(text, length), HEDDLE_CALLER);
}
HEDDLE_EXPORT void GOMP_error(const char* text, std::size_t length) {
  report(true, {}, gcc_message(text, length), HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_error(const kmpc::Location* location, int severity, const char* message) {
  constexpr int kWarning = 1;
  report(severity != kWarning, place_of(location), message != nullptr ? message : "", HEDDLE_CALLER);
}
