// The loader calls these functions in every process under `heddle run`; see rtld-audit(7). They answer each request for
// an OpenMP runtime with Heddle, and speak up when a runtime gets into the process some other way. The loader's lock
// covers all the calls.

#include <link.h>

#include <climits>

#include "audit/contract.hpp"
#include "audit/elf_object.hpp"
#include "audit/extra_names.hpp"
#include "audit/process.hpp"
#include "audit/runtime_names.hpp"
#include "audit/static_tls.hpp"
#include "base/compiler.hpp"

namespace heddle::audit {
namespace {

constexpr int kCannotRun = 126;

constinit Process process;
constinit char runtime_path[PATH_MAX] = {};
constinit bool starting = true;  ///< Until the libraries that the program was linked with are loaded.
constinit std::size_t library_tls_bytes = 0;

/// glibc passes the process's arguments to constructors.
[[gnu::constructor]] void remember_process(int, char** arguments, char** environment) {
  process = {arguments, environment};
}

/// The runtime lies beside the folder of this library, whose path is in LD_AUDIT.
bool locate_runtime() {
  const std::string_view list = process.variable("LD_AUDIT");
  const std::size_t end = list.find(kAuditFile);
  if (end == std::string_view::npos) return false;
  const std::string_view directory(list.data() + (list.rfind(':', end) + 1), list.data() + end);
  if (directory.size() + kRuntimeFile.size() >= sizeof runtime_path) return false;
  join(runtime_path, {directory, kRuntimeFile});
  return true;
}

bool is_heddle(const link_map& object) { return std::string_view(object.l_name) == runtime_path; }

/// Null if it is not yet in the namespace of `object`.
link_map* find_heddle_beside(link_map* object) {
  while (object->l_prev != nullptr) object = object->l_prev;
  while (object != nullptr && !is_heddle(*object)) object = object->l_next;
  return object;
}

/// Empty for the rare library that was not linked at address zero.
std::span<const Elf64_Phdr> segments_of(const link_map& object, bool is_program) {
  if (is_program) {
    return {reinterpret_cast<const Elf64_Phdr*>(process.auxiliary(AT_PHDR)), process.auxiliary(AT_PHNUM)};
  }
  // The loader does not say where a library's header is. What lies at the bias is it, if it describes this library.
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(object.l_addr);
  if (!is_readable(header) || std::string_view(reinterpret_cast<const char*>(header), SELFMAG) != ELFMAG) return {};
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(object.l_addr + header->e_phoff), header->e_phnum);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_DYNAMIC && object.l_addr + segment.p_vaddr == reinterpret_cast<Elf64_Addr>(object.l_ld)) {
      return segments;
    }
  }
  return {};
}

void inspect(const link_map& loaded, bool is_program) {
  const ElfObject object = ElfObject::from_memory(segments_of(loaded, is_program), loaded.l_addr);
  if (starting && !is_program) ensure_static_tls(process, library_tls_bytes += object.tls_bytes());
  if (is_heddle(loaded)) return;

  const std::string_view name = is_program ? process.arguments[0] : loaded.l_name;
  if (object.needs_openacc()) {
    print({"heddle: error: cannot run '", name, "' on Heddle: it uses OpenACC, and Heddle implements only OpenMP\n",
           "  hint: run it without Heddle, or build it without -fopenacc\n"});
    if (starting) exit_process(kCannotRun);  // Later, dlopen fails for want of the symbols.
  } else if (is_vendor_runtime(name) || is_replaced_runtime(name)) {
    print({"heddle: warning: '", name, "' is an OpenMP runtime that Heddle could not replace, ",
           "so the code that calls it does not run on Heddle\n"});
  } else if (object.holds_openmp_runtime()) {
    print({"heddle: warning: '", name, "' has an OpenMP runtime statically linked into it, ",
           "so the code that calls that runtime does not run on Heddle\n  hint: ", kRelinkHint, "\n"});
  }
}

}  // namespace

HEDDLE_EXPORT unsigned la_version(unsigned version) {
  if (locate_runtime()) return version < LAV_CURRENT ? version : LAV_CURRENT;
  print({"heddle: warning: this process does not run on Heddle: LD_AUDIT must name a path that ends in ", kAuditFile,
         "\n"});
  return 0;
}

/// The loader asks first about the name that was requested, and then about each path where it looks for that name.
/// Answering the first makes it record Heddle's true path, which debuggers and the runtime need. But if Heddle is
/// already loaded, only an answer to the second makes it record the requested name, which its version check needs.
HEDDLE_EXPORT char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  const std::string_view path = name;
  if (!is_replaced_runtime(path)) return const_cast<char*>(name);
  link_map* heddle = flag == LA_SER_ORIG ? find_heddle_beside(reinterpret_cast<link_map*>(*cookie)) : nullptr;
  if (heddle != nullptr) {
    if (file_name_of(path) == path) return const_cast<char*>(name);
    add_name(*heddle, path);  // No search follows a name with a slash.
  }
  return runtime_path;
}

HEDDLE_EXPORT unsigned la_objopen(link_map* map, Lmid_t lmid, uintptr_t*) {
  inspect(*map, /*is_program=*/lmid == LM_ID_BASE && map->l_prev == nullptr);
  return 0;  // Symbols bind at full speed, unaudited.
}

HEDDLE_EXPORT void la_activity(uintptr_t* cookie, unsigned flag) {
  // Other audit libraries are loaded before the program, each into a namespace whose first object has a name.
  if (flag == LA_ACT_CONSISTENT && *reinterpret_cast<const link_map*>(*cookie)->l_name == '\0') starting = false;
}

}  // namespace heddle::audit
