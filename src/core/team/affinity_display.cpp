#include "core/team/affinity_display.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>

#include "base/text.hpp"
#include "config/scanner.hpp"
#include "config/settings.hpp"
#include "core/fork_safe_mutex.hpp"
#include "core/thread.hpp"
#include "os/needed.hpp"

namespace heddle::core {
namespace {

constinit ForkSafeMutex mutex;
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

/// All that the fields depend on. It is the same for all members of a team.
struct Situation {
  const Team* team;
  std::uint32_t size;
  std::uint32_t level;
  long ancestor;
  std::uint32_t team_number;
  std::uint32_t team_count;
  config::Placement primary;
  config::ProcBind binding;

  bool operator==(const Situation&) const = default;
};

/// Whether a team displays in one phase. The first member to arrive decides, as the primary may be in a nested
/// region by the time that the last one does.
struct Decision {
  std::uint64_t phase;
  bool display;
};

struct History {
  std::map<const sync::Waiter*, Situation> last_displayed;  ///< By thread.
  std::map<const Team*, Decision> decisions;
};

constinit History* history = nullptr;

bool has_news(const Thread& thread) {
  const Member& member = *thread.member;
  const Team& team = *member.team;
  const Situation now{&team,
                      member.team_size(),
                      team.region.level,
                      number_in_field(thread, 'a').value_or(0),
                      team.region.group->team_number,
                      team.region.group->team_count,
                      team.primary_placement,
                      team.binding};
  const std::lock_guard lock(mutex);
  if (history == nullptr) history = new History;
  Decision& decision = history->decisions[&team];
  if (decision.phase != member.phase) decision = {member.phase, history->last_displayed[member.seats[0].waiter] != now};
  history->last_displayed[&thread.waiter] = now;
  return decision.display;
}

}  // namespace

std::string affinity_format() {
  const config::Settings& settings = config::settings();
  const std::lock_guard lock(mutex);
  return programs_format != nullptr ? *programs_format : settings.affinity_format;
}

void set_affinity_format(std::string_view format) {
  const std::lock_guard lock(mutex);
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

void display_affinity_if_changed(const Thread& thread) {
  if (config::settings().display_affinity && has_news(thread)) display_affinity(thread, {});
}

}  // namespace heddle::core
