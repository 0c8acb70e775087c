#include "recordings/rebuilt_image.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "base/bytes.hpp"
#include "debug/kernel_name.hpp"
#include "device/image_format.hpp"
#include "os/file.hpp"
#include "record/elf_file.hpp"
#include "record/problem.hpp"
#include "record/wording.hpp"

namespace heddle::recordings {
namespace {

using debug::KernelName;
using debug::kKernelPrefix;

constexpr auto kNowhere = std::string_view::npos;

/// The symbols of a function's kernels, by line and count. ELF and bitcode both keep their names as plain text.
std::map<std::pair<unsigned long, unsigned long>, std::string> kernels_of(const std::string& function, ByteView image) {
  constexpr std::size_t kLongestSurroundings = 64;
  std::map<std::pair<unsigned long, unsigned long>, std::string> kernels;
  const std::string_view text = as_text(image);
  for (std::size_t at = text.find(kKernelPrefix); at != kNowhere; at = text.find(kKernelPrefix, at + 1)) {
    const auto name = KernelName::parse(text.substr(at, function.size() + kLongestSurroundings));
    if (name && name->function == function) kernels[{name->line, name->count}] = name->symbol;
  }
  return kernels;
}

}  // namespace

std::optional<std::string> counterpart_of(const std::string& kernel, ByteView recorded, ByteView other) {
  const KernelName wanted = KernelName::parse(kernel).value_or(KernelName{});
  const auto before = kernels_of(wanted.function, recorded);
  const auto place = before.find({wanted.line, wanted.count});
  if (place == before.end()) return std::nullopt;
  // Edits move lines, but seldom change the order of a function's kernels.
  const auto now = kernels_of(wanted.function, other);
  const auto found = now.size() == before.size() ? std::next(now.begin(), std::distance(before.begin(), place))
                                                 : now.find(place->first);
  return found != now.end() ? std::optional(found->second) : std::nullopt;
}

RebuiltProgram::RebuiltProgram(std::string path) : path_(std::move(path)) {
  const os::File file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.descriptor() < 0) throw Problem(fmt::format("cannot read '{}': {}", path_, std::strerror(errno)));
  bytes_ = file.read_all();
  ByteView rest = ElfFile(std::as_bytes(std::span(bytes_))).section(".llvm.offloading");
  // Containers follow each other, with zeros between them.
  for (std::size_t start = 0; (start = as_text(rest).find_first_not_of('\0')) != kNowhere;) {
    const device::Image image = device::identify_image(rest.subspan(start));
    images_.push_back(image);
    rest = rest.subspan(std::max<std::size_t>(image.bytes.data() + image.bytes.size() - rest.data(), 1));
  }
  if (images_.empty()) {
    throw Problem(fmt::format("'{}' has no device code\n  hint: build it with 'heddle cc --offload=...'", path_));
  }
}

RebuiltProgram::Successor RebuiltProgram::find(const std::string& kernel, ByteView recorded) const {
  for (const device::Image& image : images_) {
    if (device::format_of(image.bytes) != device::format_of(recorded)) continue;
    if (std::optional<std::string> successor = counterpart_of(kernel, recorded, image.bytes)) {
      return {image, std::move(*successor)};
    }
  }
  throw Problem(
      fmt::format("'{}' has no kernel that matches {}\n  hint: build it for the same device; its function must keep "
                  "its name, and either its number of target regions or this one's line",
                  path_, describe_kernel(kernel)));
}

}  // namespace heddle::recordings
