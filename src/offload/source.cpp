#include "offload/source.hpp"

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace heddle::offload {
namespace {

/// What Flang passes in place of a site's file.
constexpr const char* kFlangFile = "FIRModule";

/// The fields of a compiler's string are numbered from 1. Empty when it does not say.
std::string field(const char* text, std::size_t number) {
  if (text == nullptr) return {};
  if (*text != ';') return number == 1 ? text : "";
  const std::vector<std::string_view> fields = split(text, ';');
  return number < fields.size() && fields[number] != "unknown" ? std::string(fields[number]) : "";
}

}  // namespace

Declaration declaration_of(Name name) {
  Declaration declaration{field(name.text, 1), field(name.text, 2),
                          static_cast<int>(std::strtol(field(name.text, 3).c_str(), nullptr, 10))};
  const auto may_be_path = [](const std::string& text) { return text.find_first_of("./") != std::string::npos; };
  if (declaration.line != 0 && !may_be_path(declaration.file) && may_be_path(declaration.name))
    std::swap(declaration.name, declaration.file);
  return declaration;
}

Declaration declaration_of(Site site) {
  const std::string file = field(site.text, 1);
  return {field(site.text, 2), file == kFlangFile ? "" : file,
          static_cast<int>(std::strtol(field(site.text, 3).c_str(), nullptr, 10))};
}

bool is_known(Site site) { return std::strtol(field(site.text, 3).c_str(), nullptr, 10) != 0; }

// The name is "__omp_offloading_DEVICE_INODE_FUNCTION_lLINE".
Site site_from_kernel_name(const char* name) {
  int function_begin = 0;
  std::sscanf(name, "__omp_offloading_%*x_%*x_%n", &function_begin);
  const std::string_view rest(name + function_begin);
  const std::size_t function_end = rest.rfind("_l");
  if (function_begin == 0 || function_end == std::string_view::npos) return {};
  const bool is_fortran = rest.starts_with("_Q");
  const auto* text =
      new std::string(format(";%s;%.*s;%ld;0;;", is_fortran ? kFlangFile : "unknown", static_cast<int>(function_end),
                             name + function_begin, std::strtol(&rest[function_end + 2], nullptr, 10)));
  return {text->c_str()};
}

std::string describe(Site site) {
  if (!is_known(site)) return "an unknown line";
  const auto [function, file, line] = declaration_of(site);
  return (file.empty() ? "line " : file + ":") + std::to_string(line) + (function.empty() ? "" : " in " + function);
}

std::string describe(Name name) {
  const std::string variable = declaration_of(name).name;
  return variable.empty() ? "" : "'" + variable + "'";
}

std::string describe(Name name, const void* address, std::size_t size) {
  const std::string storage = format("%s at %p", describe_size(size).c_str(), address);
  const std::string variable = describe(name);
  return variable.empty() ? storage : variable + " (" + storage + ")";
}

std::string describe_size(std::size_t size) { return count_of(size, "byte"); }

std::string explain(Site site, const std::string& details, const char* hint) {
  std::string text;
  if (is_known(site)) text += "\n  at " + describe(site);
  for (const std::string_view line : split(details, '\n')) {
    if (!line.empty()) text += "\n  " + std::string(line);
  }
  if (hint != nullptr) text += std::string("\n  hint: ") + hint;
  if (site.text != nullptr && field(site.text, 1).empty())
    text += "\n  hint: build with -g to see names and lines here";
  return text;
}

}  // namespace heddle::offload
