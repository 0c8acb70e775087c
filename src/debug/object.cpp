#include "debug/object.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/text.hpp"
#include "debug/entries.hpp"
#include "os/report.hpp"

namespace heddle::debug {
namespace {

__attribute__((noreturn)) void fail_for_memory() { os::fatal("out of memory while reading debug information"); }

/// On this machine only. The standard search loads a network client, which would stall a report, and crashes at exit.
int find_debug_file(Dwfl_Module* module, void** user, const char* name, Dwarf_Addr base, const char* file,
                    const char* link, GElf_Word checksum, char** found) {
  const int by_build = dwfl_build_id_find_debuginfo(module, user, name, base, file, link, checksum, found);
  if (by_build >= 0 || file == nullptr || link == nullptr) return by_build;
  const std::string_view path = file;
  const std::string beside = std::string(path.substr(0, path.rfind('/') + 1)) + link;
  return open(beside.c_str(), O_RDONLY | O_CLOEXEC);
}

constexpr Dwfl_Callbacks kCallbacks{.find_debuginfo = find_debug_file};

/// Clang writes no table of address ranges, which libdw's own search relies on.
std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, Dwarf_Addr address) {
  for (Dwarf_Die& unit : units_of(dwarf)) {
    if (dwarf_haspc(&unit, address) > 0) return unit;
  }
  return std::nullopt;
}

/// Adds the functions that hold `address`, innermost first.
bool find_functions(Dwarf_Die parent, Dwarf_Addr address, std::vector<Dwarf_Die>& functions) {
  for (Dwarf_Die& child : children_of(parent)) {
    const int tag = dwarf_tag(&child);
    const bool holds = dwarf_haspc(&child, address) > 0;
    if (!holds && tag != DW_TAG_namespace && tag != DW_TAG_module) continue;
    const bool found_inside = find_functions(child, address, functions);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) functions.push_back(child);
    if (holds || found_inside) return true;
  }
  return false;
}

Frame line_at(Dwarf_Die& unit, Dwarf_Addr address) {
  // Line 0 marks code that the optimiser merged from several lines. What comes just before it is the best guess.
  constexpr Dwarf_Addr kFurthestBack = 64;
  Frame frame;
  for (Dwarf_Addr back = 0; back < kFurthestBack && frame.line == 0; ++back) {
    Dwarf_Line* const line = dwarf_getsrc_die(&unit, address - back);
    if (line == nullptr) break;
    frame.file = text_or_empty(dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &frame.line);
    dwarf_linecol(line, &frame.column);
  }
  return frame;
}

Frame call_of(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  return {.file = text_or_empty(dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), nullptr, nullptr)),
          .line = static_cast<int>(number_of(inlined, DW_AT_call_line)),
          .column = static_cast<int>(number_of(inlined, DW_AT_call_column))};
}

}  // namespace

std::string demangle(const char* symbol) {
  // Flang's names are in lower case, and capitals mark their parts. The last is the innermost.
  if (const std::string_view name = symbol; name.starts_with("_Q")) {
    return std::string(name.substr(name.find_last_of("BCEFMNPQST") + 1));
  }
  char* const readable =
      std::strncmp(symbol, "_Z", 2) == 0 ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr;
  std::string name = readable != nullptr ? readable : symbol;
  std::free(readable);
  return name;
}

Result<std::unique_ptr<Object>> Object::open(const std::string& name) {
  const int descriptor = ::open(name.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return Error{format("cannot read %s: %s", name.c_str(), std::strerror(errno))};
  Dwfl* const session = dwfl_begin(&kCallbacks);
  if (session == nullptr) fail_for_memory();
  Dwfl_Module* const module = dwfl_report_elf(session, name.c_str(), name.c_str(), descriptor, 0, true);
  if (module == nullptr) {
    Error error{format("cannot read %s: %s", name.c_str(), dwfl_errmsg(-1))};
    close(descriptor);
    dwfl_end(session);
    return error;
  }
  dwfl_report_end(session, nullptr, nullptr);
  return std::unique_ptr<Object>(new Object(session, module));
}

Object::~Object() { dwfl_end(session_); }

Dwarf* Object::dwarf() const {
  Dwarf_Addr bias = 0;
  Dwarf* const dwarf = dwfl_module_getdwarf(module_, &bias);
  // libdw's own handler calls exit, whose handlers would wait for the locks that this thread holds.
  if (dwarf != nullptr) dwarf_new_oom_handler(dwarf, fail_for_memory);
  return dwarf;
}

std::optional<Symbol> Object::symbol_at(std::uint64_t address) const {
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* const name = dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name == nullptr || offset >= symbol.st_size) return std::nullopt;
  return Symbol{demangle(name), offset, symbol.st_size};
}

std::vector<Frame> Object::frames_at(std::uint64_t address) const {
  std::vector<Frame> frames(1);
  if (std::optional<Dwarf_Die> unit = unit_at(dwarf(), address)) {
    frames.back() = line_at(*unit, address);
    std::vector<Dwarf_Die> functions;
    find_functions(*unit, address, functions);
    for (Dwarf_Die& function : functions) {
      frames.back().function = name_of(function);
      if (dwarf_tag(&function) == DW_TAG_inlined_subroutine) frames.push_back(call_of(*unit, function));
    }
    // A name may be relative to where the compiler ran.
    Dwarf_Attribute attribute;
    std::filesystem::path folder = text_or_empty(dwarf_formstring(dwarf_attr(&*unit, DW_AT_comp_dir, &attribute)));
    if (!folder.is_absolute()) folder.clear();
    for (Frame& frame : frames) {
      if (!frame.file.empty()) frame.file = (folder / frame.file).lexically_normal();
    }
  }
  if (frames.back().function.empty()) frames.back().function = symbol_at(address).value_or(Symbol{}).name;
  return frames;
}

}  // namespace heddle::debug
