#pragma once

#include <span>
#include <string>
#include <vector>

namespace heddle::os {

/// As `exec` and `posix_spawn` take arguments and variables: with a null at the end. It points into `words`.
inline std::vector<char*> as_c_strings(std::span<const std::string> words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) pointers[index] = const_cast<char*>(words[index].c_str());
  return pointers;
}

}  // namespace heddle::os
