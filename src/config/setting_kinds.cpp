#include "config/setting_kinds.hpp"

namespace heddle::config {

std::string_view unwrap(std::string_view value) {
  value = trim(value);
  const bool quoted = value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return quoted ? trim(value.substr(1, value.size() - 2)) : value;
}

std::string show_bytes(std::uint64_t bytes) {
  const char* unit = "BKMGT";
  for (; bytes != 0 && bytes % 1024 == 0 && unit[1] != '\0'; ++unit) bytes /= 1024;
  return format("%llu%c", static_cast<unsigned long long>(bytes), *unit);
}

}  // namespace heddle::config
