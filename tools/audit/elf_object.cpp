#include "audit/elf_object.hpp"

#include <algorithm>

namespace heddle::audit {
namespace {

constexpr Elf64_Addr kNowhere = ~Elf64_Addr{0};

/// OMP_DISPLAY_ENV must print this, so every runtime holds it, even once stripped.
constexpr std::string_view kRuntimeMark = "OPENMP DISPLAY ENVIRONMENT BEGIN";

std::string_view up_to_null(std::string_view bytes) { return {bytes.begin(), std::ranges::find(bytes, '\0')}; }

}  // namespace

std::optional<ElfObject> ElfObject::from_file(std::string_view bytes) {
  const auto within = [&](std::uint64_t offset, std::uint64_t size) {
    return offset <= bytes.size() && size <= bytes.size() - offset;
  };
  if (!within(0, sizeof(Elf64_Ehdr))) return std::nullopt;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(bytes.data());
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || !within(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) {
    return std::nullopt;
  }
  if (header.e_phoff % alignof(Elf64_Phdr) != 0) return std::nullopt;
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(bytes.data() + header.e_phoff), header.e_phnum);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD && segment.p_filesz != 0 && !within(segment.p_offset, segment.p_filesz)) {
      return std::nullopt;
    }
  }
  return ElfObject(segments, reinterpret_cast<std::uintptr_t>(bytes.data()), /*is_file=*/true);
}

const Elf64_Phdr* ElfObject::find_segment(Elf64_Word type) const {
  const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
  return found != segments_.end() ? &*found : nullptr;
}

std::string_view ElfObject::bytes_from(Elf64_Addr address) const {
  for (const Elf64_Phdr& segment : segments_) {
    const std::uint64_t skipped = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_R) == 0 || skipped >= segment.p_filesz) continue;
    const std::uintptr_t start = base_ + (is_file_ ? segment.p_offset : segment.p_vaddr);
    return {reinterpret_cast<const char*>(start + skipped), segment.p_filesz - skipped};
  }
  return {};
}

template <typename Entry>
std::span<const Entry> ElfObject::entries_from(Elf64_Addr address) const {
  const std::string_view bytes = bytes_from(address);
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(Entry) != 0) return {};
  return {reinterpret_cast<const Entry*>(bytes.data()), bytes.size() / sizeof(Entry)};
}

Elf64_Addr ElfObject::table_address(Elf64_Sxword tag) const {
  const Elf64_Phdr* dynamic = find_segment(PT_DYNAMIC);
  for (const Elf64_Dyn& entry : entries_from<Elf64_Dyn>(dynamic != nullptr ? dynamic->p_vaddr : kNowhere)) {
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag != tag) continue;
    // The loader adds its bias to these in place, unless the section is read-only.
    return !is_file_ && entry.d_un.d_ptr >= base_ ? entry.d_un.d_ptr - base_ : entry.d_un.d_ptr;
  }
  return kNowhere;
}

bool ElfObject::imports_any(bool (*matches)(std::string_view)) const {
  // The second word of a GNU hash table counts the symbols that it leaves out, which are the imports. That of the
  // older table counts all symbols.
  std::span<const Elf64_Word> hash = entries_from<Elf64_Word>(table_address(DT_GNU_HASH));
  if (hash.empty()) hash = entries_from<Elf64_Word>(table_address(DT_HASH));
  if (hash.size() < 2) return false;
  const Elf64_Addr symbols_address = table_address(DT_SYMTAB);
  const Elf64_Addr names_address = table_address(DT_STRTAB);
  // GNU ld writes 1 there if nothing is exported. It puts the names right after the symbols.
  const std::size_t count = hash[1] > 1 ? hash[1] : (names_address - symbols_address) / sizeof(Elf64_Sym);
  const std::span<const Elf64_Sym> symbols = entries_from<Elf64_Sym>(symbols_address);
  const std::string_view names = bytes_from(names_address);
  return std::ranges::any_of(symbols.first(std::min(count, symbols.size())), [&](const Elf64_Sym& symbol) {
    return symbol.st_shndx == SHN_UNDEF && symbol.st_name < names.size() &&
           matches({names.data() + symbol.st_name, names.size() - symbol.st_name});
  });
}

bool ElfObject::holds_openmp_runtime() const {
  // Searching the data of every library would slow every start. Few objects share these imports of libgomp and libomp.
  const auto is_telling = [](std::string_view name) {
    return name.starts_with("pthread_attr_setaffinity_np") || name.starts_with("catopen");
  };
  const bool is_static_program = is_file_ && interpreter().empty();
  if (!is_static_program && !imports_any(is_telling)) return false;
  return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0 &&
           bytes_from(segment.p_vaddr).contains(kRuntimeMark);
  });
}

bool ElfObject::needs_openacc() const {
  const std::string_view names = bytes_from(table_address(DT_STRTAB));
  for (Elf64_Addr file = table_address(DT_VERNEED);;) {
    const std::span<const Elf64_Verneed> needed = entries_from<Elf64_Verneed>(file);
    if (needed.empty()) return false;
    Elf64_Addr next = file + needed[0].vn_aux;
    for (int left = needed[0].vn_cnt; left > 0; --left) {
      const std::span<const Elf64_Vernaux> version = entries_from<Elf64_Vernaux>(next);
      if (version.empty() || version[0].vna_name >= names.size()) break;
      const std::string_view name(names.data() + version[0].vna_name, names.size() - version[0].vna_name);
      if (name.starts_with("OACC_") || name.starts_with("GOACC_")) return true;
      next += version[0].vna_next;
    }
    if (needed[0].vn_next == 0) return false;
    file += needed[0].vn_next;
  }
}

std::string_view ElfObject::interpreter() const {
  const Elf64_Phdr* segment = find_segment(PT_INTERP);
  return segment != nullptr ? up_to_null(bytes_from(segment->p_vaddr)) : std::string_view();
}

std::size_t ElfObject::tls_bytes() const {
  const Elf64_Phdr* segment = find_segment(PT_TLS);
  return segment != nullptr ? segment->p_memsz + segment->p_align : 0;
}

}  // namespace heddle::audit
