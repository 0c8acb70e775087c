// Each function gives one input to one family of parsers, and aborts if a promise about the result is broken.
#pragma once

#include <string_view>

namespace heddle::fuzz {

void settings(std::string_view input);
void places(std::string_view input);
void names(std::string_view input);
void images(std::string_view input);
void programs(std::string_view input);
void suppressions(std::string_view input);
void pieces(std::string_view input);
void recordings(std::string_view input);

}  // namespace heddle::fuzz
