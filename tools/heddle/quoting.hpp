#pragma once

#include <string>
#include <string_view>

namespace heddle::command {

/// With a backslash before each of the `special` characters.
inline std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.contains(letter)) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

/// One word for sh, bash and zsh.
inline std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

}  // namespace heddle::command
