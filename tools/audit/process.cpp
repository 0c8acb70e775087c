#include "audit/process.hpp"

#include <elf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "os/system_call.hpp"

namespace heddle::audit {

std::string_view Process::variable(std::string_view name) const {
  for (char** entry = environment; *entry != nullptr; ++entry) {
    if (**entry != name.front()) continue;
    const std::string_view text = *entry;
    if (text.starts_with(name) && (*entry)[name.size()] == '=') return *entry + name.size() + 1;
  }
  return {};
}

std::uintptr_t Process::auxiliary(std::uintptr_t type) const {
  char** end = environment;
  while (*end != nullptr) ++end;
  for (const auto* entry = reinterpret_cast<const Elf64_auxv_t*>(end + 1); entry->a_type != AT_NULL; ++entry) {
    if (entry->a_type == type) return entry->a_un.a_val;
  }
  return 0;
}

std::string_view join(char* buffer, std::initializer_list<std::string_view> pieces) {
  char* end = buffer;
  for (const std::string_view piece : pieces) {
    for (const char letter : piece) *end++ = letter;
  }
  *end = '\0';
  return {buffer, end};
}

void print(std::initializer_list<std::string_view> pieces) {
  std::size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  const std::string_view text = join(static_cast<char*>(__builtin_alloca(size + 1)), pieces);
  os::system_call(SYS_write, STDERR_FILENO, reinterpret_cast<long>(text.data()), static_cast<long>(text.size()));
}

bool is_readable(const void* address) {
  // The kernel reads the path before it looks at the descriptor, and then fails without touching a file.
  return os::system_call(SYS_faccessat, -1, reinterpret_cast<long>(address), F_OK) != -EFAULT;
}

void exit_process(int status) {
  os::system_call(SYS_exit_group, status);
  __builtin_unreachable();
}

}  // namespace heddle::audit
