#include "device/cuda/code.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>
#include <ranges>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "device/gpu/compile.hpp"
#include "device/image_format.hpp"
#include "os/module.hpp"

namespace heddle::device::cuda {
namespace {

struct Target {
  int capability;
  const char* ptx_version;
};

/// Newest first. The driver compiles PTX for any GPU at or after its target, and one that knows a GPU knows its
/// version.
constexpr Target kTargets[] = {{120, "87"}, {100, "86"}, {90, "78"}, {89, "78"},
                               {86, "78"},  {80, "78"},  {75, "78"}, {70, "78"}};

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// NVIDIA's maths library. Empty if there is none, which matters only to kernels that need it.
std::string find_libdevice() {
  std::vector<std::string> folders{os::own_directory()};
  for (const char* toolkit : {std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH")}) {
    if (toolkit != nullptr && *toolkit == '/') folders.push_back(format("%s/nvvm/libdevice", toolkit));
  }
  folders.insert(folders.end(), {"/usr/local/cuda/nvvm/libdevice", "/usr/lib/nvidia-cuda-toolkit/libdevice"});
  for (const std::string& folder : folders) {
    std::string file = folder + "/libdevice.10.bc";
    if (access(file.c_str(), R_OK) == 0) return file;
  }
  return "";
}

/// Zeros where `bytes` is too short.
template <typename T>
T read(std::span<const std::byte> bytes, std::uint64_t offset) {
  return read_at<T>(bytes, offset).value_or(T{});
}

Elf64_Shdr section_of(std::span<const std::byte> elf, std::size_t index) {
  return read<Elf64_Shdr>(elf, read<Elf64_Ehdr>(elf, 0).e_shoff + index * sizeof(Elf64_Shdr));
}

std::vector<Elf64_Shdr> sections_of(std::span<const std::byte> elf, std::uint32_t type) {
  std::vector<Elf64_Shdr> sections;
  for (std::size_t i = 0; i < read<Elf64_Ehdr>(elf, 0).e_shnum; ++i) {
    const Elf64_Shdr section = section_of(elf, i);
    if (section.sh_type == type && section.sh_size <= elf.size()) sections.push_back(section);
  }
  return sections;
}

}  // namespace

Status check_runs_on(const Image& image, int capability) {
  const ImageFormat kind = format_of(image.bytes);
  if (kind == ImageFormat::kBitcode && (image.triple.empty() || image.triple.starts_with("nvptx64"))) return {};
  if (kind != ImageFormat::kCubin) return Error{"an NVIDIA GPU cannot run " + describe(image)};
  // The second version of NVIDIA's ELF interface moved the architecture up by a byte.
  constexpr unsigned char kSecondAbi = 8;
  const auto header = read<Elf64_Ehdr>(image.bytes, 0);
  const int built_for =
      static_cast<int>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= kSecondAbi ? 8 : 0) & 0xff);
  if (built_for / 10 == capability / 10 && built_for <= capability) return {};
  return Error{format("the GPU is sm_%d and the cubin is for sm_%d; build with --offload=gpu or --offload=sm_%d",
                      capability, built_for, capability)};
}

Result<std::string> compile_to_ptx(const Image& image, int capability, const config::GpuSettings& settings) {
  const Target* target = std::ranges::find_if(kTargets, [&](Target each) { return each.capability <= capability; });
  if (target == std::end(kTargets))
    return Error{format("the GPU is sm_%d, and Heddle needs sm_70 or later", capability)};
  std::vector<std::string> arguments{format("sm_%d", target->capability), target->ptx_version};
  if (std::string libdevice = find_libdevice(); !libdevice.empty()) arguments.push_back(std::move(libdevice));
  return gpu::compile("cuda-compile", arguments, image, settings);
}

bool has_unbounded_stack(std::span<const std::byte> cubin) {
  // NVIDIA's sections of this type are lists of attributes. One that has a size is followed by that many bytes.
  struct Attribute {
    std::uint8_t format;
    std::uint8_t kind;
    std::uint16_t size;
  };
  constexpr std::uint8_t kSized = 4;
  constexpr std::uint8_t kStackOfKernel = 0x12;  // A symbol's index, and a number of bytes.
  for (const Elf64_Shdr& list : sections_of(cubin, SHT_LOPROC)) {
    for (std::uint64_t at = list.sh_offset; at - list.sh_offset < list.sh_size;) {
      const auto attribute = read<Attribute>(cubin, at);
      at += sizeof attribute;
      if (attribute.format != kSized) continue;
      if (attribute.kind == kStackOfKernel && read<std::uint32_t>(cubin, at + 4) == UINT32_MAX) return true;
      at += attribute.size;
    }
  }
  return false;
}

std::vector<std::string> symbols_by_priority(std::span<const std::byte> cubin, std::string_view prefix) {
  std::multimap<int, std::string> found;
  for (const Elf64_Shdr& table : sections_of(cubin, SHT_SYMTAB)) {
    for (std::uint64_t offset = 0; offset < table.sh_size; offset += sizeof(Elf64_Sym)) {
      const std::string_view name = string_at(
          cubin, section_of(cubin, table.sh_link).sh_offset + read<Elf64_Sym>(cubin, table.sh_offset + offset).st_name);
      if (name.starts_with(prefix)) found.emplace(leading_number(name.substr(name.rfind('_') + 1)), name);
    }
  }
  return found | std::views::values | std::ranges::to<std::vector>();
}

}  // namespace heddle::device::cuda
