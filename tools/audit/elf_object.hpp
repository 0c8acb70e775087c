#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace heddle::audit {

inline constexpr std::string_view kRelinkHint =
    "link it against the shared runtime: without -static, -static-openmp, libgomp.a or libomp.a";

/// A 64-bit program or library, as a file or as the loader mapped it. No read leaves its segments.
class ElfObject {
 public:
  /// Empty if `bytes` is not a whole 64-bit ELF file.
  static std::optional<ElfObject> from_file(std::string_view bytes);

  /// `bias` is what the loader added to the object's addresses.
  static ElfObject from_memory(std::span<const Elf64_Phdr> segments, std::uintptr_t bias) {
    return {segments, bias, /*is_file=*/false};
  }

  /// Whether the code of libgomp or libomp is inside it.
  bool holds_openmp_runtime() const;

  /// Whether it imports libgomp's OpenACC entry points.
  bool needs_openacc() const;

  /// The loader that it names. Empty for a library or a static program.
  std::string_view interpreter() const;

  /// The room that its thread-local variables take in a static TLS block, at worst.
  std::size_t tls_bytes() const;

 private:
  ElfObject(std::span<const Elf64_Phdr> segments, std::uintptr_t base, bool is_file)
      : segments_(segments), base_(base), is_file_(is_file) {}

  const Elf64_Phdr* find_segment(Elf64_Word type) const;

  /// From a link-time address to the end of its segment. Empty if no segment has that address.
  std::string_view bytes_from(Elf64_Addr address) const;

  template <typename Entry>
  std::span<const Entry> entries_from(Elf64_Addr address) const;

  /// The link-time address that the dynamic section gives for `tag`, or one that no segment has.
  Elf64_Addr table_address(Elf64_Sxword tag) const;

  /// The text that `matches` gets runs on past the end of the name, which saves measuring each one.
  bool imports_any(bool (*matches)(std::string_view name)) const;

  std::span<const Elf64_Phdr> segments_;
  std::uintptr_t base_;  ///< The file's first byte, or the loader's bias.
  bool is_file_;
};

}  // namespace heddle::audit
