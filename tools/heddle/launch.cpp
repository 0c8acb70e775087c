#include "heddle/launch.hpp"

#include <fmt/core.h>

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

std::string audit_library() {
  require_installed("../" + std::string(audit::kRuntimeFile));
  std::string path = require_installed("audit.so");
  if (path.find_first_of(":$") != std::string::npos || path.size() > kLongestAuditPath) {
    throw Failure(kCannotRun, fmt::format("the loader cannot take '{}'\n  hint: move Heddle so that this path has no "
                                          "':' or '$', and {} bytes at most",
                                          path, kLongestAuditPath));
  }
  return path;
}

void add(const ListEntry& entry) {
  const char* const found = std::getenv(entry.variable.c_str());
  const std::string_view earlier = found != nullptr ? found : "";
  std::string list = entry.key + entry.value;
  if (entry.key.empty()) {
    // Other tools' entries stay. That of an enclosing `heddle run` gives way.
    for (const std::string_view other : split(earlier, ':')) {
      if (!other.empty() && !other.ends_with(audit::kAuditFile)) list += fmt::format(":{}", other);
    }
  } else if (earlier.contains(entry.key)) {
    return;
  } else if (!earlier.empty()) {
    list.insert(0, fmt::format("{}:", earlier));
  }
  setenv(entry.variable.c_str(), list.c_str(), 1);
}

}  // namespace

std::vector<ListEntry> loader_entries() {
  return {
      {"LD_AUDIT", "", audit_library()},
      // Under an audit library, glibc treats the TLS of a program's own libraries as if they came from dlopen. This
      // spares nearly all programs the restart in audit/static_tls.hpp.
      {"GLIBC_TUNABLES", std::string(audit::kTlsTunable),
       std::to_string(audit::kDefaultOptionalTls + audit::kUsualLibraryTls)},
      // GCC 12's AddressSanitizer guesses the bounds of such TLS, and crashes at exit when it guesses wrong. It still
      // finds pointers there, as it trusts all that the loader allocates.
      {"LSAN_OPTIONS", "intercept_tls_get_addr=", "0"},
  };
}

void launch_on_heddle(const std::vector<std::string>& arguments) {
  const std::string file = find_program(arguments.front());
  require_servable(file);
  for (const ListEntry& entry : loader_entries()) add(entry);
  execute(file, arguments);
}

}  // namespace heddle::command
