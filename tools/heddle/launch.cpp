#include "heddle/launch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "audit/contract.hpp"
#include "base/text.hpp"
#include "heddle/installation.hpp"
#include "heddle/program.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {
namespace {

/// The loader skips longer entries of LD_AUDIT without a word.
constexpr std::size_t kLongestAuditPath = 254;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string installed_file(std::string_view relative) {
  std::string path = in_lib_directory(relative);
  if (access(path.c_str(), R_OK) != 0) {
    throw Failure(kCannotRun, fmt::format("Heddle's installation is incomplete: cannot read '{}'", path));
  }
  return path;
}

void add_audit_library() {
  installed_file(audit::kRuntimeFile);
  std::string list = installed_file(audit::kAuditFile);
  if (list.find_first_of(":$") != std::string::npos || list.size() > kLongestAuditPath) {
    throw Failure(kCannotRun, fmt::format("the loader cannot take '{}'\n  hint: move Heddle so that this path has no "
                                          "':' or '$', and {} bytes at most",
                                          list, kLongestAuditPath));
  }
  // Other tools' entries stay. That of an enclosing `heddle run` gives way.
  for (const std::string_view entry : split(variable("LD_AUDIT"), ':')) {
    if (!entry.empty() && !entry.ends_with(audit::kAuditFile)) list += fmt::format(":{}", entry);
  }
  setenv("LD_AUDIT", list.c_str(), 1);
}

/// Adds `key` and `value` to a variable that lists settings between colons, unless the user has set that key.
void add_default(const char* name, std::string_view key, std::string_view value) {
  const std::string_view list = variable(name);
  if (list.find(key) != std::string_view::npos) return;
  setenv(name, fmt::format("{}{}{}{}", list, list.empty() ? "" : ":", key, value).c_str(), 1);
}

/// Under an audit library, glibc treats the TLS of a program's own libraries as if they came from dlopen.
void allow_for_late_tls() {
  // Spares nearly all programs the restart in audit/static_tls.hpp.
  add_default("GLIBC_TUNABLES", audit::kTlsTunable,
              std::to_string(audit::kDefaultOptionalTls + audit::kUsualLibraryTls));
  // GCC 12's AddressSanitizer guesses the bounds of such TLS, and crashes at exit when it guesses wrong. It still finds
  // pointers there, as it trusts all that the loader allocates.
  add_default("LSAN_OPTIONS", "intercept_tls_get_addr=", "0");
}

}  // namespace

void launch_on_heddle(const std::vector<std::string>& arguments) {
  const std::string file = find_program(arguments.front());
  require_servable(file);
  add_audit_library();
  allow_for_late_tls();
  execute(file, arguments);
}

}  // namespace heddle::command
