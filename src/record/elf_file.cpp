#include "record/elf_file.hpp"

#include <gelf.h>

#include <cstring>
#include <set>

namespace heddle::record {
namespace {

std::string_view name_of(Elf* elf, Elf_Scn* section) {
  std::size_t names = 0;
  GElf_Shdr header;
  if (elf_getshdrstrndx(elf, &names) != 0 || gelf_getshdr(section, &header) == nullptr) return {};
  const char* name = elf_strptr(elf, names, header.sh_name);
  return name != nullptr ? name : "";
}

Elf_Scn* find_section(Elf* elf, std::string_view name, GElf_Shdr& header) {
  Elf_Scn* section = elf_nextscn(elf, nullptr);
  while (section != nullptr && name_of(elf, section) != name) section = elf_nextscn(elf, section);
  return gelf_getshdr(section, &header) != nullptr ? section : nullptr;
}

/// The toolchain's own variables hold addresses in other libraries, and are no part of the program's state.
bool is_variable(std::string_view name, std::string_view section) {
  const bool is_writable = section == ".data" || section == ".bss" || section == ".ldata" || section == ".lbss";
  constexpr std::string_view kOwn[] = {".", "DW.ref.", "completed.", "__dso_handle", "__omp_", "_ZStL8__ioinit"};
  return is_writable && std::ranges::none_of(kOwn, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

ElfFile::ElfFile(ByteView bytes) : bytes_(bytes) {
  elf_version(EV_CURRENT);
  // libelf writes only when asked to change the file.
  elf_.reset(elf_memory(const_cast<char*>(reinterpret_cast<const char*>(bytes.data())), bytes.size()), elf_end);
}

ByteView ElfFile::section(std::string_view name) const {
  GElf_Shdr header;
  if (find_section(elf_.get(), name, header) == nullptr || header.sh_offset > bytes_.size()) return {};
  return bytes_.subspan(header.sh_offset, std::min(header.sh_size, bytes_.size() - header.sh_offset));
}

std::map<std::string, ElfFile::Symbol> ElfFile::symbols() const {
  Elf* const elf = elf_.get();
  GElf_Shdr header{};
  Elf_Scn* table = find_section(elf, ".symtab", header);
  if (table == nullptr) table = find_section(elf, ".dynsym", header);
  Elf_Data* const entries = elf_getdata(table, nullptr);

  std::map<std::string, Symbol> symbols;
  std::map<std::string_view, int> namesakes;
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(entries, index, &entry) != nullptr; ++index) {
    const char* name = elf_strptr(elf, header.sh_link, entry.st_name);
    const int type = GELF_ST_TYPE(entry.st_info);
    if (name == nullptr || entry.st_size == 0 || entry.st_shndx == SHN_UNDEF) continue;
    if (type != STT_FUNC && type != STT_OBJECT) continue;
    const int count = ++namesakes[name];
    symbols[count == 1 ? name : name + ("#" + std::to_string(count))] = {
        .range = Range::of(entry.st_value, entry.st_size),
        .is_exported = count == 1 && GELF_ST_BIND(entry.st_info) != STB_LOCAL,
        .is_variable = type == STT_OBJECT && is_variable(name, name_of(elf, elf_getscn(elf, entry.st_shndx)))};
  }
  return symbols;
}

Bytes ElfFile::without_spare_libraries() const {
  GElf_Shdr header{};
  Elf_Data* const needs = elf_getdata(find_section(elf_.get(), ".gnu.version_r", header), nullptr);
  std::set<std::uint64_t> used;  // Their names' offsets.
  GElf_Verneed need;
  for (int at = 0; used.size() < header.sh_info && gelf_getverneed(needs, at, &need) != nullptr;) {
    if (!used.insert(need.vn_file).second) break;
    at += static_cast<int>(need.vn_next);
  }

  Bytes copy(bytes_.begin(), bytes_.end());
  ByteView entries = section(".dynamic");
  for (Elf64_Dyn entry; entries.size() >= sizeof entry; entries = entries.subspan(sizeof entry)) {
    std::memcpy(&entry, entries.data(), sizeof entry);
    if (entry.d_tag != DT_NEEDED || used.contains(entry.d_un.d_val)) continue;
    entry = {DT_DEBUG};  // The loader ignores it in a library.
    std::memcpy(&copy[entries.data() - bytes_.data()], &entry, sizeof entry);
  }
  return copy;
}

Range ElfFile::extent_on(device::Device& device, device::Program program) const {
  std::uint64_t size = 0;
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_.get(), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD) size = std::max(size, segment.p_vaddr + segment.p_memsz);
  }
  for (const auto& [name, symbol] : symbols()) {
    if (!symbol.is_exported) continue;
    if (const Result<device::Global> found = device.find_global(program, name.c_str())) {
      return Range::of(static_cast<std::uint64_t>(found->address) - symbol.range.begin, size);
    }
  }
  return {};
}

}  // namespace heddle::record
