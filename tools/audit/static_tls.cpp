#include "audit/static_tls.hpp"

#include <elf.h>
#include <sys/syscall.h>

#include <charconv>

#include "audit/contract.hpp"
#include "os/system_call.hpp"

namespace heddle::audit {
namespace {

constexpr std::string_view kTunablesPrefix = "GLIBC_TUNABLES=";

/// What glibc adds for an audit library's own variables, of which this one has none.
constexpr std::size_t kAuditAllowance = 288;

std::size_t optional_tls(std::string_view tunables) {
  const std::size_t position = tunables.rfind(kTlsTunable);  // The last entry wins.
  if (position == std::string_view::npos) return kDefaultOptionalTls;
  tunables.remove_prefix(position + kTlsTunable.size());
  const bool is_hexadecimal = tunables.starts_with("0x");
  std::size_t bytes = kDefaultOptionalTls;
  std::from_chars(tunables.begin() + (is_hexadecimal ? 2 : 0), tunables.end(), bytes, is_hexadecimal ? 16 : 10);
  return bytes;
}

/// Returns only if the kernel refuses.
void restart(const Process& process, std::string_view tunables, std::size_t optional_bytes) {
  char digits[24];
  const std::string_view number(digits, std::to_chars(digits, std::end(digits), optional_bytes).ptr);
  auto* setting = static_cast<char*>(
      __builtin_alloca(kTunablesPrefix.size() + tunables.size() + kTlsTunable.size() + sizeof digits));
  join(setting, {kTunablesPrefix, tunables, tunables.empty() ? "" : ":", kTlsTunable, number});

  std::size_t count = 0;
  while (process.environment[count] != nullptr) ++count;
  auto** environment = static_cast<char**>(__builtin_alloca((count + 2) * sizeof(char*)));
  char** end = environment;
  for (char** entry = process.environment; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(kTunablesPrefix)) *end++ = *entry;
  }
  *end++ = setting;
  *end = nullptr;

  // The path that the kernel was given keeps the process's name. It is a script's, though, if it follows the
  // interpreter in the arguments.
  const auto* file = reinterpret_cast<const char*>(process.auxiliary(AT_EXECFN));
  for (int index = 1; index <= 2 && process.arguments[index] != nullptr; ++index) {
    if (std::string_view(process.arguments[index]) == file) file = "/proc/self/exe";
  }
  os::system_call(SYS_execve, reinterpret_cast<long>(file), reinterpret_cast<long>(process.arguments),
                  reinterpret_cast<long>(environment));
}

}  // namespace

void ensure_static_tls(const Process& process, std::size_t library_bytes) {
  if (library_bytes <= kAuditAllowance) return;
  const std::string_view tunables = process.variable("GLIBC_TUNABLES");
  if (library_bytes + kDefaultOptionalTls <= optional_tls(tunables) + kAuditAllowance) return;
  // A loader that was run as a command has dropped its own arguments, so the command cannot be repeated.
  if (process.auxiliary(AT_BASE) == 0) return;
  restart(process, tunables, library_bytes + kDefaultOptionalTls + kUsualLibraryTls);
}

}  // namespace heddle::audit
