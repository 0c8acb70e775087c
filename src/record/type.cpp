#include "record/type.hpp"

#include <bit>
#include <sstream>
#include <utility>

#include "base/text.hpp"
#include "record/problem.hpp"

namespace heddle::record {
namespace {

constexpr std::uint64_t kLargestType = std::uint64_t{1} << 40;

bool is_valid(const Field& field) {
  if (!std::string_view("iufpb").contains(std::to_underlying(field.encoding))) return false;
  const std::uint64_t narrowest = field.encoding == Encoding::kFloat ? 4 : 1;
  return std::has_single_bit(field.width) && field.width >= narrowest && field.width <= 8 && field.count != 0 &&
         field.count <= kLargestType && field.offset <= kLargestType;
}

}  // namespace

Type Type::scalar(std::string name, Encoding encoding, std::uint64_t width) {
  return {std::move(name), width, {{.encoding = encoding, .width = width}}};
}

Type Type::parse(std::string name, std::uint64_t size, std::string_view layout) {
  Type type{std::move(name), size};
  std::istringstream lines{std::string(layout)};
  lines.imbue(std::locale::classic());
  Field field;
  for (char letter = 0;
       lines >> field.offset >> letter >> field.width >> field.count && std::getline(lines, field.name);) {
    field.encoding = Encoding{letter};
    field.name = trim(field.name);
    type.fields.push_back(field);
  }
  if (!type.is_valid() || type.layout() != layout) throw Damage("a type has an impossible layout");
  return type;
}

std::string Type::layout() const {
  std::string text;
  for (const Field& field : fields) {
    text += format("%ju %c%ju %ju %s\n", std::uintmax_t{field.offset}, std::to_underlying(field.encoding),
                   std::uintmax_t{field.width}, std::uintmax_t{field.count}, field.name.c_str());
  }
  return text;
}

bool Type::is_valid() const {
  std::uint64_t end = 0;
  for (const Field& field : fields) {
    if (!record::is_valid(field) || field.offset < end) return false;
    end = field.end();
  }
  return end != 0 && end <= size && size <= kLargestType;
}

}  // namespace heddle::record
