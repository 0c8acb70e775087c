#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::profile {

/// What a thread can spend time on. Each table of the report is a run of these.
enum class Kind : std::uint8_t {
  kSerial,
  kParallel,
  kTeams,
  kTask,
  kBarrier,
  kTaskwait,
  kTaskgroup,
  kReduction,
  kLock,
  kCritical,
  kAtomic,
  kOrdered,
  kTarget,
  kEnterData,
  kExitData,
  kUpdate,
  kKernel,
  kToDevice,
  kFromDevice,
  kBetweenDevices,
};

constexpr bool is_region(Kind kind) { return kind == Kind::kParallel || kind == Kind::kTeams; }
constexpr bool is_wait(Kind kind) { return Kind::kBarrier <= kind && kind <= Kind::kOrdered; }
const char* name_of(Kind kind);

/// One kind of thing at one source line. Sites never change, and last as long as the process.
struct Site {
  static constexpr int kNumberBits = 24;

  Kind kind;
  std::uint32_t number;  ///< From 1.
  const void* address;   ///< Any one of the calls on that line.
  std::string place;     ///< "solver.c:41 in update_cells", fit for a terminal.
  std::string json;      ///< The members that name it in a timeline.
};

/// For the call that returns to `address`. This takes a lock and may read debug information, so remember the answer.
const Site& find_site(Kind kind, const void* address);
const Site& site_numbered(std::uint32_t number);

/// Keeps the sites usable in a forked child.
void prepare_sites_for_fork();

/// `text` with a question mark for each character that a terminal would act on.
std::string printable(std::string_view text);

/// Any bytes as a JSON string, with its quotes. Long text is cut short.
std::string json_string(std::string_view text);

}  // namespace heddle::profile
