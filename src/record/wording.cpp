#include "record/wording.hpp"

#include "base/text.hpp"
#include "debug/kernel_name.hpp"
#include "debug/object.hpp"

namespace heddle::record {
namespace {

std::string without_parameters(std::string name) {
  if (name.ends_with(" const")) name.resize(name.rfind(' '));
  int depth = 0;
  for (std::size_t index = name.ends_with(')') ? name.size() : 0; index-- > 0;) {
    depth += name[index] == ')' ? 1 : name[index] == '(' ? -1 : 0;
    if (depth == 0) return name.substr(0, index);
  }
  return name;
}

}  // namespace

std::string count_launches(std::uint64_t count) { return count_of(count, "launch", "es"); }

std::string source_name(const std::string& symbol) { return without_parameters(debug::demangle(symbol.c_str())); }

std::string describe_kernel(const std::string& symbol) {
  const std::optional<debug::KernelName> name = debug::KernelName::parse(symbol);
  return name ? source_name(name->function) + ":" + std::to_string(name->line) : symbol;
}

}  // namespace heddle::record
