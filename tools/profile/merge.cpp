// The profiler puts each event on a line of its own. A quote inside a string has a backslash before it, so a search for
// a comma and a quoted name finds only members. That keeps every digit of the times, and is far quicker than parsing.

#include "profile/merge.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cinttypes>
#include <cstring>
#include <fstream>
#include <map>
#include <optional>
#include <set>

#include "base/function_ref.hpp"
#include "base/text.hpp"
#include "profile/trace_file.hpp"

namespace heddle::profile {
namespace {

constexpr std::string_view kProcess = R"(,"pid":)";
constexpr std::string_view kTime = R"(,"ts":)";
constexpr std::string_view kArrow = R"(,"id":)";
constexpr std::string_view kStart = R"({"start_ns":)";
constexpr std::string_view kWallStart = R"(,"wall_start_ns":)";

/// The digits of the member that starts with `name`. Empty if there is none.
std::string_view find_value(std::string_view event, std::string_view name) {
  const std::size_t at = event.find(name);
  const std::string_view rest = at != std::string_view::npos ? event.substr(at + name.size()) : "";
  return rest.substr(0, rest.find_first_not_of("0123456789."));
}

/// A time's point is left out, which makes nanoseconds of it.
std::optional<std::uint64_t> find_number(std::string_view event, std::string_view name) {
  std::string digits(find_value(event, name));
  std::erase(digits, '.');
  std::uint64_t number = 0;
  const bool is_number = std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc();
  return is_number ? std::optional(number) : std::nullopt;
}

void replace_value(std::string& event, std::string_view name, const std::string& value) {
  const std::string_view old = find_value(event, name);
  event.replace(old.data() - event.data(), old.size(), value);
}

bool is_clock(std::string_view event) { return event.substr(1).starts_with(kClockEvent); }

/// `visit` gives false for an event that makes no sense.
Status for_each_event(const std::string& path, FunctionRef<bool(std::string&)> visit) {
  std::ifstream file(path);
  // With its padding, no line of a timeline is as long.
  std::string buffer(4 * TraceFile::kPageSize, ' ');
  const auto size = static_cast<std::streamsize>(buffer.size());
  if (!file) return Error{format("cannot read '%s': %s", path.c_str(), std::strerror(errno))};
  if (!file.getline(buffer.data(), size) || !buffer.starts_with(kOpening))
    return Error{format("'%s' is not a timeline as 'heddle profile' writes them", path.c_str())};
  std::string event;
  std::size_t line = 2;
  for (; file.getline(buffer.data(), size); ++line) {
    event = trim(buffer.c_str());
    if (event.ends_with(',')) event = std::string(trim(std::string_view(event).substr(0, event.size() - 1)));
    if (event == "]") return {};
    if (!event.starts_with('{') || !event.ends_with('}') || !visit(event)) break;
  }
  // A process that was killed as it wrote leaves out the closing bracket.
  if (file.eof() && file.fail()) return {};
  return Error{format("'%s' is damaged at line %zu", path.c_str(), line)};
}

class Merger {
 public:
  Merger(std::uint64_t origin, std::FILE* output) : origin_(origin), output_(output) {}

  Status copy(const std::string& path) {
    processes_.clear();
    return for_each_event(path, [&](std::string& event) {
      if (!translate(event)) return false;
      std::fprintf(output_, ",\n%s", event.c_str());
      return true;
    });
  }

  std::size_t process_count() const { return numbers_.size(); }

 private:
  struct Process {
    std::uint64_t number;
    std::uint64_t shift;  ///< Added to its times, modulo 2^64.
  };

  bool translate(std::string& event) {
    const std::optional<std::uint64_t> number = find_number(event, kProcess);
    if (!number || (is_clock(event) && !begin_process(*number, event))) return false;
    const auto known = processes_.find(*number);
    if (known == processes_.end()) return false;
    const Process& process = known->second;
    replace_value(event, kProcess, std::to_string(process.number));
    if (const std::optional<std::uint64_t> time = find_number(event, kTime)) {
      const std::uint64_t shifted = *time + process.shift;
      replace_value(event, kTime, format("%" PRIu64 ".%03" PRIu64, shifted / 1000, shifted % 1000));
    }
    if (const std::optional<std::uint64_t> arrow = find_number(event, kArrow))
      replace_value(event, kArrow, std::to_string(arrow_name(process.number, *arrow)));
    return true;
  }

  /// The event then tells of the new times, so that merged timelines can be merged again.
  bool begin_process(std::uint64_t number, std::string& event) {
    const std::optional<std::uint64_t> start = find_number(event, kStart);
    const std::optional<std::uint64_t> wall_start = find_number(event, kWallStart);
    if (!start || !wall_start) return false;
    std::uint64_t unique = number;
    while (!numbers_.insert(unique).second) unique = ++last_spare_;
    processes_[number] = {unique, *wall_start - origin_ - *start};
    replace_value(event, kStart, std::to_string(*wall_start - origin_));
    return true;
  }

  const std::uint64_t origin_;
  std::FILE* const output_;
  std::map<std::uint64_t, Process> processes_;  ///< Of the file being copied, by their numbers there.
  std::set<std::uint64_t> numbers_;
  std::uint64_t last_spare_ = 0;
};

}  // namespace

Result<std::size_t> merge_traces(std::span<const std::string> paths, std::FILE* output) {
  std::uint64_t origin = UINT64_MAX;
  for (const std::string& path : paths) {
    const Status read = for_each_event(path, [&](const std::string& event) {
      if (is_clock(event)) origin = std::min(origin, find_number(event, kWallStart).value_or(origin));
      return true;
    });
    if (!read) return read.error();
  }
  Merger merger(origin, output);
  std::fwrite(kOpening.data(), 1, kOpening.size(), output);
  for (const std::string& path : paths) {
    if (const Status copied = merger.copy(path); !copied) return copied.error();
  }
  std::fwrite(kClosing.data(), 1, kClosing.size(), output);
  return merger.process_count();
}

}  // namespace heddle::profile
