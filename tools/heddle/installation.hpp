#pragma once

#include <string>
#include <string_view>

namespace heddle::command {

/// The absolute path of something in Heddle's `lib` folder, which is found from this executable: "heddle/aliases".
std::string in_lib_directory(std::string_view relative);

}  // namespace heddle::command
