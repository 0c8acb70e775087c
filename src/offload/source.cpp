#include "offload/source.hpp"

#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace heddle::offload {
namespace {

/// The fields of a compiler's string are numbered from 1. Empty when it does not say.
std::string field(const char* text, std::size_t number) {
  if (text == nullptr) return {};
  if (*text != ';') return number == 1 ? text : "";
  const std::vector<std::string_view> fields = split(text, ';');
  return number < fields.size() && fields[number] != "unknown" ? std::string(fields[number]) : "";
}

}  // namespace

bool is_known(Site site) { return !field(site.text, 1).empty(); }

std::string describe(Site site) {
  if (!is_known(site)) return "an unknown line";
  const std::string function = field(site.text, 2);
  return field(site.text, 1) + ":" + field(site.text, 3) + (function.empty() ? "" : " in " + function);
}

std::string describe(Name name) {
  const std::string variable = field(name.text, 1);
  return variable.empty() ? "" : "'" + variable + "'";
}

std::string describe(Name name, const void* address, std::size_t size) {
  const std::string storage = format("%s at %p", describe_size(size).c_str(), address);
  const std::string variable = describe(name);
  return variable.empty() ? storage : variable + " (" + storage + ")";
}

std::string describe_size(std::size_t size) { return with_commas(size) + (size == 1 ? " byte" : " bytes"); }

std::string explain(Site site, const std::string& details, const char* hint) {
  std::string text;
  if (is_known(site)) text += "\n  at " + describe(site);
  for (const std::string_view line : split(details, '\n')) {
    if (!line.empty()) text += "\n  " + std::string(line);
  }
  if (hint != nullptr) text += std::string("\n  hint: ") + hint;
  if (site.text != nullptr && !is_known(site)) text += "\n  hint: build with -g to see names and lines here";
  return text;
}

}  // namespace heddle::offload
