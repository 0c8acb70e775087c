#pragma once

#include <cstdint>
#include <string>

/// What the recorder's and the readers' messages have in common.
namespace heddle::record {

/// "Stream<double>::triad:41", or the symbol if it is not a compiler's.
std::string describe_kernel(const std::string& symbol);

/// "1 launch", "2,000 launches".
std::string count_launches(std::uint64_t count);

/// As the source spells it, without a function's parameters.
std::string source_name(const std::string& symbol);

}  // namespace heddle::record
