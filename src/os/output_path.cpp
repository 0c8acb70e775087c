#include "os/output_path.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "os/rank.hpp"

namespace heddle::os {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::size_t start_of_name(std::string_view path) { return path.rfind('/') + 1; }

/// A dot that starts a name hides the file, and is no extension.
std::size_t start_of_extension(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  return dot != kNowhere && dot > start_of_name(path) ? dot : path.size();
}

std::string with_tag(std::string_view path, std::string_view tag) {
  return std::string(path).insert(start_of_extension(path), tag);
}

bool has_mark(std::string_view pattern, std::string_view mark) {
  return pattern.find(mark, start_of_name(pattern)) != kNowhere;
}

void replace_mark(std::string& path, std::string_view mark, std::uint32_t number) {
  while (has_mark(path, mark)) path.replace(path.find(mark, start_of_name(path)), mark.size(), format("%u", number));
}

std::string path_of_rank(std::string_view pattern, std::optional<std::uint32_t> number) {
  std::string path = number && !has_mark(pattern, "%r") ? with_tag(pattern, ".rank%r") : std::string(pattern);
  replace_mark(path, "%r", number.value_or(0));
  return path;
}

bool is_path_or_spare(std::string_view path, std::string_view candidate) {
  if (candidate == path) return true;
  const std::string_view extension = path.substr(start_of_extension(path));
  const std::string start = std::string(path.substr(0, start_of_extension(path))) + ".pid";
  if (!candidate.starts_with(start)) return false;
  candidate.remove_prefix(start.size());
  const std::size_t digits = std::min(candidate.find_first_not_of("0123456789-"), candidate.size());
  return digits != 0 && candidate.substr(digits) == extension;
}

}  // namespace

std::string output_path(std::string_view pattern) {
  std::string path = path_of_rank(pattern, rank());
  replace_mark(path, "%p", getpid());
  return path;
}

std::string spare_output_path(std::string_view path, unsigned attempt) {
  return with_tag(path, format(".pid%d", getpid()) + (attempt > 1 ? format("-%u", attempt) : ""));
}

bool is_output_of(std::string_view pattern, std::string_view path) {
  if (has_mark(pattern, "%p")) return false;
  if (is_path_or_spare(path_of_rank(pattern, rank()), path)) return true;
  if (rank()) return false;
  // This process may start a whole job, and any digits in the name may be a rank.
  for (std::size_t first = start_of_name(path); first < path.size(); ++first) {
    std::uint32_t number = 0;
    for (std::size_t at = first; at < path.size() && path[at] >= '0' && path[at] <= '9'; ++at) {
      number = number * 10 + (path[at] - '0');
      if (is_path_or_spare(path_of_rank(pattern, number), path)) return true;
    }
  }
  return false;
}

}  // namespace heddle::os
