// A stateless model checker. It runs a scenario again and again, on fibers, once for each way in which the threads can
// interleave and their loads can see old values, within bounds on how often each happens in one execution.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/function_ref.hpp"
#include "model/memory.hpp"

namespace heddle::model {

/// A place in the source. As a default argument, it is the caller's.
struct Site {
  explicit Site(const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE(),
                const char* in_function = __builtin_FUNCTION())
      : file(in_file), line(at_line), function(in_function) {}

  bool operator==(const Site& other) const { return line == other.line && std::string_view(file) == other.file; }
  bool operator<(const Site& other) const {
    return line != other.line ? line < other.line : std::string_view(file) < other.file;
  }
  std::string text() const;

  const char* file;
  int line;
  const char* function;
};

/// The most that one execution may have of each.
struct Bounds {
  int preemptions = 2;  ///< Switches away from the thread that would go on.
  int surprises = 2;    ///< Loads of a value that is not the newest, and wake-ups for no reason.
};

struct Verdict {
  std::string failure;  ///< Empty if all executions passed. Otherwise what went wrong, and the steps that led there.
  std::uint64_t executions = 0;
  std::set<Site> ordered_sites;  ///< Those that asked for more than relaxed ordering.
};

/// Fails on a broken `require`, a data race, a thread that sleeps for ever, or an execution that does not end.
/// The operation at `weakened` gets the next weaker ordering than it asks for, and a fence there is left out.
Verdict explore(FunctionRef<void()> scenario, Bounds bounds = {}, const std::optional<Site>& weakened = {});

// For scenarios, which must make all their shared data afresh and do the same when given the same values.

/// Runs `body(0)` to `body(count - 1)` as threads, and joins them.
void run_threads(int count, FunctionRef<void(int)> body);

/// Returns once all other threads are asleep or have ended. It orders nothing.
void let_others_settle();

void require(bool condition, const char* what, Site site = Site());

// For the replacement of sync/platform.hpp.

std::uint64_t load(Cell& cell, std::memory_order order, Site site);
void store(Cell& cell, std::uint64_t value, std::memory_order order, Site site);
/// Gives the old value.
std::uint64_t modify(Cell& cell, FunctionRef<std::uint64_t(std::uint64_t)> change, std::memory_order order, Site site);
/// Gives the value that it saw.
std::uint64_t compare_exchange(Cell& cell, std::uint64_t expected, std::uint64_t desired, std::memory_order success,
                               std::memory_order failure, Site site);
void fence(Site site);
void sleep_while(Cell& cell, std::uint64_t expected, Site site);
void wake(const Cell& cell, int count, Site site);
/// Lets another thread run, so that spinning is fair.
void yield();
/// Advances by one at each call.
std::uint64_t tick();
void note_read(AccessLog& log);
void note_write(AccessLog& log);

}  // namespace heddle::model
