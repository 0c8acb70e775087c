#include "device/image_format.hpp"

#include <elf.h>

#include <optional>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace heddle::device {
namespace {

using Bytes = std::span<const std::byte>;

#if defined(__x86_64__)
constexpr Elf64_Half kHostMachine = EM_X86_64;
#else
constexpr Elf64_Half kHostMachine = EM_AARCH64;
#endif

/// Version 1 of LLVM's container. Offsets count from its start.
struct ContainerHeader {
  char magic[4];
  std::uint32_t version;
  std::uint64_t size, entry_offset, entry_size;
};
struct ContainerEntry {
  std::uint16_t image_kind, offload_kind;
  std::uint32_t flags;
  std::uint64_t properties_offset, property_count, image_offset, image_size;
};
struct ContainerProperty {
  std::uint64_t key_offset, value_offset;
};

std::optional<Image> unpack(Bytes bytes) {
  const auto header = read_at<ContainerHeader>(bytes, 0);
  if (!header || !as_text(bytes).starts_with("\x10\xff\x10\xad") || header->version != 1) return std::nullopt;
  const auto entry = read_at<ContainerEntry>(bytes, header->entry_offset);
  if (!entry || entry->image_offset > bytes.size() || entry->image_size > bytes.size() - entry->image_offset) {
    return std::nullopt;
  }
  Image image{.bytes = bytes.subspan(entry->image_offset, entry->image_size)};
  for (std::uint64_t index = 0; index < entry->property_count; ++index) {
    const auto property =
        read_at<ContainerProperty>(bytes, entry->properties_offset + index * sizeof(ContainerProperty));
    if (!property) return std::nullopt;
    const std::string_view key = string_at(bytes, property->key_offset);
    if (key == "triple") image.triple = string_at(bytes, property->value_offset);
    if (key == "arch") image.architecture = string_at(bytes, property->value_offset);
  }
  return image;
}

std::optional<Elf64_Half> elf_machine(Bytes bytes) {
  if (!as_text(bytes).starts_with(ELFMAG)) return std::nullopt;
  return read_at<Elf64_Half>(bytes, offsetof(Elf64_Ehdr, e_machine));
}

}  // namespace

ImageFormat format_of(Bytes bytes) {
  if (const auto machine = elf_machine(bytes)) {
    if (*machine == kHostMachine) return ImageFormat::kHostElf;
    return *machine == EM_CUDA ? ImageFormat::kCubin : ImageFormat::kForeignElf;
  }
  return as_text(bytes).starts_with("BC\xc0\xde") ? ImageFormat::kBitcode : ImageFormat::kUnknown;
}

Image identify_image(Bytes bytes) {
  Image image = unpack(bytes).value_or(Image{.bytes = bytes});
  if (format_of(image.bytes) == ImageFormat::kCubin) image.triple = "nvptx64-nvidia-cuda";
  return image;
}

std::string describe(const Image& image) {
  switch (format_of(image.bytes)) {
    case ImageFormat::kHostElf: return "code for the host's architecture";
    case ImageFormat::kCubin: return "an NVIDIA cubin";
    case ImageFormat::kBitcode: return "LLVM bitcode";
    case ImageFormat::kForeignElf: {
      const Elf64_Half machine = elf_machine(image.bytes).value_or(EM_NONE);
      return machine == EM_AMDGPU ? "code for an AMD GPU" : format("code for ELF machine %u", machine);
    }
    case ImageFormat::kUnknown: break;
  }
  return image.bytes.empty() ? "an empty image" : "an image in an unknown format";
}

}  // namespace heddle::device
