#pragma once

#include <string_view>

namespace heddle::audit {

constexpr std::string_view file_name_of(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

/// Whether `path` names a runtime that Heddle replaces: a known stem, the hashes that wheel builders add ("-a34b3233"),
/// ".so" and a version. Plugins and debugger libraries with the same stems do not count.
constexpr bool is_replaced_runtime(std::string_view path) {
  const auto skip = [](std::string_view& text, std::string_view letters) {
    while (!text.empty() && letters.contains(text.front())) text.remove_prefix(1);
  };
  for (const std::string_view stem : {"libgomp", "libomp", "libomp5", "libiomp5", "libomptarget", "libomp-heddle"}) {
    std::string_view rest = file_name_of(path);
    if (!rest.starts_with(stem)) continue;
    rest.remove_prefix(stem.size());
    if (rest.starts_with('-')) skip(rest, "-0123456789abcdef");
    if (rest == ".so" || rest.starts_with(".so.")) return true;
  }
  return false;
}

/// Whether `path` names a vendor's runtime whose compiler interface Heddle does not have.
constexpr bool is_vendor_runtime(std::string_view path) {
  const std::string_view name = file_name_of(path);
  return name.starts_with("libnvomp.so") || name.starts_with("libcraymp.so") || name.starts_with("libfjomp.so");
}

}  // namespace heddle::audit
