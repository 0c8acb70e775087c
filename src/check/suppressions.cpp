#include "check/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/text.hpp"

namespace heddle::check {
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 20;

std::string_view without_quotes(std::string_view text) {
  for (const auto& [open, close] : {std::pair<std::string_view, std::string_view>{"'", "'"},
                                    {"\"", "\""},
                                    {"\u2018", "\u2019"},
                                    {"\u201c", "\u201d"}}) {
    if (text.size() >= open.size() + close.size() && text.starts_with(open) && text.ends_with(close))
      return text.substr(open.size(), text.size() - open.size() - close.size());
  }
  return text;
}

/// Only * and ? are special, as brackets are part of a section's name.
std::string as_pattern(std::string_view text) {
  // A file matches from any folder on.
  while (text.starts_with("./") || text.starts_with("../")) text.remove_prefix(text.find('/') + 1);
  std::string pattern;
  for (const char letter : text)
    pattern += letter == '[' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  return pattern;
}

/// The name of a lambda has a '#' too, as in "{lambda(int)#1}".
std::string_view without_comment(std::string_view line) {
  std::size_t mark = line.find('#');
  while (mark != std::string_view::npos && mark != 0 && line[mark - 1] == ')') mark = line.find('#', mark + 1);
  return line.substr(0, mark);
}

void replace_all(std::string& text, std::string_view old_text, std::string_view new_text) {
  for (std::size_t at = 0; (at = text.find(old_text, at)) != std::string::npos; at += new_text.size())
    text.replace(at, old_text.size(), new_text);
}

}  // namespace

Result<Suppressions::Rule> Suppressions::parse(std::string_view line) {
  const std::size_t end = std::min(line.find_first_of(": \t"), line.size());
  std::string word(line.substr(0, end));
  std::ranges::replace(word, '_', '-');
  std::string_view rest = trim(line.substr(end));
  if (rest.starts_with(':')) rest = trim(rest.substr(1));
  Rule rule{.pattern = as_pattern(without_quotes(rest))};

  const auto known = std::ranges::find_if(kKinds, [&](KindText kind) { return equals_ignoring_case(kind.name, word); });
  if (known != kKinds.end()) rule.kind = static_cast<Kind>(known - kKinds.begin());
  if (!rule.kind && word != "*") {
    std::string names;
    for (const KindText& kind : kKinds) names.append(kind.name).append(", ");
    return Error{format("'%.60s' is not a kind\n  hint: write 'KIND: PATTERN', where KIND is one of %sor *",
                        std::string(line.substr(0, end)).c_str(), names.c_str())};
  }
  if (rule.pattern.empty())
    return Error{format("'%s' has no pattern\n  hint: '%s: *' hides all of that kind", word.c_str(), word.c_str())};
  return rule;
}

Result<Suppressions> Suppressions::read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestFile + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad())
    return Error{format("cannot read the suppressions in '%s': %s", path.c_str(), std::strerror(errno))};
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > kLargestFile) return Error{format("'%s' is too large: suppressions may take 1 MiB", path.c_str())};
  if (text.contains('\0'))
    return Error{format("'%s' is not UTF-8 text\n  hint: if it is UTF-16, save it as UTF-8", path.c_str())};
  // What editors add: byte order marks, other line ends, and spaces that do not break.
  replace_all(text, "\ufeff", "");
  replace_all(text, "\r\n", "\n");
  replace_all(text, "\r", "\n");
  replace_all(text, "\u00a0", " ");

  Suppressions suppressions;
  int number = 0;
  for (const std::string_view whole : split(text, '\n')) {
    ++number;
    const std::string_view line = trim(without_comment(whole));
    if (line.empty()) continue;
    const Result<Rule> rule = parse(line);
    if (!rule) return Error{format("%s:%d: %s", path.c_str(), number, rule.error().message.c_str())};
    suppressions.rules_.push_back(*rule);
  }
  return suppressions;
}

bool Suppressions::match(Kind kind, std::span<const std::string> names) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    const auto fits = [&](const std::string& name) { return fnmatch(rule.pattern.c_str(), name.c_str(), 0) == 0; };
    return rule.kind.value_or(kind) == kind && std::ranges::any_of(names, fits);
  });
}

}  // namespace heddle::check
