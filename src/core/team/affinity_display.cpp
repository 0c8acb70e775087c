#include "core/team/affinity_display.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <mutex>
#include <optional>

#include "base/text.hpp"
#include "config/scanner.hpp"
#include "config/settings.hpp"
#include "core/fork_safe_mutex.hpp"
#include "core/memory/address_map.hpp"
#include "core/thread.hpp"
#include "os/needed.hpp"

namespace heddle::core {
namespace {

constinit ForkSafeMutex format_mutex;
constinit std::string* programs_format = nullptr;

constexpr std::size_t kWidestField = 4096;

constexpr config::Word<char> kLongNames[] = {{"team_num", 't'},       {"num_teams", 'T'},   {"nesting_level", 'L'},
                                             {"thread_num", 'n'},     {"num_threads", 'N'}, {"ancestor_tnum", 'a'},
                                             {"host", 'H'},           {"process_id", 'P'},  {"native_thread_id", 'i'},
                                             {"thread_affinity", 'A'}};

std::optional<long> number_in_field(const Thread& thread, char letter) {
  const Region& region = thread.region();
  switch (letter) {
    case 't': return region.group->team_number;
    case 'T': return region.group->team_count;
    case 'L': return region.level;
    case 'n': return thread.member->index;
    case 'N': return thread.member->team_size();
    case 'a': return region.level == 0 ? -1L : thread.ancestor(region.level - 1)->index;
    case 'P': return getpid();
    case 'i': return gettid();
    default: return std::nullopt;
  }
}

std::string text_in_field(char letter) {
  if (letter == 'A') return os::CpuSet::of_this_thread().to_string();
  char host[HOST_NAME_MAX + 1] = {};
  return letter == 'H' && gethostname(host, HOST_NAME_MAX) == 0 ? host : "undefined";
}

/// Consumes `[[[0].]WIDTH]LETTER` or `[[[0].]WIDTH]{NAME}`.
std::string expand_field(const Thread& thread, std::string_view& rest) {
  const auto accept = [&](std::string_view prefix) {
    const bool found = rest.starts_with(prefix);
    if (found) rest.remove_prefix(prefix.size());
    return found;
  };
  const bool zeros = accept("0.");
  const bool to_the_right = zeros || accept(".");
  std::size_t width = 0;
  for (; !rest.empty() && rest.front() >= '0' && rest.front() <= '9'; rest.remove_prefix(1)) {
    width = std::min(width * 10 + static_cast<std::size_t>(rest.front() - '0'), kWidestField);
  }
  char letter = rest.empty() ? '\0' : rest.front();
  const std::size_t last = letter == '{' ? std::min(rest.find('}'), rest.size()) : 0;
  if (letter == '{') letter = config::Scanner(rest.substr(1, last - 1)).one_of(kLongNames).value_or('\0');
  rest.remove_prefix(std::min(last + 1, rest.size()));

  const std::optional<long> number = number_in_field(thread, letter);
  std::string text = number ? format("%0*ld", zeros ? static_cast<int>(width) : 0, *number) : text_in_field(letter);
  if (text.size() < width) text.insert(to_the_right ? 0 : text.size(), width - text.size(), ' ');
  return text;
}

/// All that the fields depend on and that can differ between two regions of one team. It is the same for all members.
struct Situation {
  std::uint32_t generation;  ///< Changes with the team's size, also for a member that sat a region out.
  std::uint32_t level;
  long ancestor;
  std::uint32_t team_number;
  std::uint32_t team_count;
  config::Placement primary;
  config::ProcBind binding;

  bool operator==(const Situation&) const = default;
};

/// By member.
constinit AddressMap<Situation> last_displayed;

}  // namespace

std::string affinity_format() {
  const config::Settings& settings = config::settings();
  const std::lock_guard lock(format_mutex);
  return programs_format != nullptr ? *programs_format : settings.affinity_format;
}

void set_affinity_format(std::string_view format) {
  const std::lock_guard lock(format_mutex);
  delete programs_format;
  programs_format = new std::string(format);
}

std::string describe_affinity(const Thread& thread, std::string_view format) {
  const std::string pattern = format.empty() ? affinity_format() : std::string(format);
  std::string text;
  for (std::string_view rest = pattern; !rest.empty();) {
    const bool escaped = rest.starts_with("%%");
    const char symbol = rest.front();
    rest.remove_prefix(escaped ? 2 : 1);
    text += symbol == '%' && !escaped ? expand_field(thread, rest) : std::string(1, symbol);
  }
  return text;
}

void display_affinity(const Thread& thread, std::string_view format) {
  std::FILE* stream = os::is_library_needed("libomp") || os::is_library_needed("libiomp") ? stdout : stderr;
  const std::string line = describe_affinity(thread, format) + '\n';
  std::fwrite(line.data(), 1, line.size(), stream);
}

void display_affinity_if_changed(Thread& thread) {
  if (!config::settings().display_affinity) return;
  const Team& team = *thread.member->team;
  const Situation now{thread.member->generation,
                      team.region.level,
                      number_in_field(thread, 'a').value_or(0),
                      team.region.group->team_number,
                      team.region.group->team_count,
                      team.primary_placement,
                      team.binding};
  const bool changed = last_displayed.take(thread.member) != now;
  last_displayed.insert(thread.member, now);
  if (changed) display_affinity(thread, {});
}

}  // namespace heddle::core
