#include "record/selection.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "record/problem.hpp"

namespace heddle::record {
namespace {

std::shared_ptr<regex_t> compile(const std::string& pattern) {
  auto compiled = std::make_unique<regex_t>();
  if (const int code = regcomp(compiled.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB); code != 0) {
    char reason[128];
    regerror(code, compiled.get(), reason, sizeof reason);
    throw Problem(format("'%s' is not a regular expression: %s", pattern.c_str(), reason));
  }
  return {compiled.release(), [](regex_t* used) { regfree(std::unique_ptr<regex_t>(used).get()); }};
}

}  // namespace

Selection::Selection(const std::string& numbers, const std::string& kernels) {
  if (!trim(numbers).empty()) {
    numbers_ = NumberList::parse(numbers, 1);
    if (!numbers_) {
      throw Problem(format("'%s' is not a range of launches\n  hint: they count from 1, as in 57, 10-20 or 1,90-",
                           numbers.c_str()));
    }
    description_ = "number " + std::string(trim(numbers));
  }
  if (!kernels.empty()) {
    kernels_ = compile(kernels);
    description_ += (description_.empty() ? "kernel '" : " and kernel '") + kernels + "'";
  }
}

bool Selection::has_number(std::uint64_t number) const { return !numbers_ || numbers_->contains(number); }

bool Selection::has_kernel(const std::vector<std::string>& names) const {
  const auto matches = [&](const std::string& text) {
    return regexec(kernels_.get(), text.c_str(), 0, nullptr, 0) == 0;
  };
  return kernels_ == nullptr || std::ranges::any_of(names, matches);
}

}  // namespace heddle::record
