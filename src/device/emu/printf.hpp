#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace heddle::device::emu {

struct Formatted {
  std::string text;
  int arguments;
};

/// `printf` with the arguments as NVPTX passes them: promoted, one after another, each at its natural alignment.
/// A conversion that GPUs lack, such as `%n`, is copied as it stands.
Formatted format_packed(std::string_view pattern, const std::byte* arguments);

}  // namespace heddle::device::emu
