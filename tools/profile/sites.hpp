#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "debug/source.hpp"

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

/// One kind of thing at one call in the program. Sites never change, and last as long as the process.
struct Site {
  static constexpr int kNumberBits = 24;

  Kind kind;
  std::uint32_t number;  ///< From 1.
  const void* address;
  debug::Place call;
  std::string json;  ///< The members that name it in a timeline, if there is one.
};

/// For the call that returns to `address`. This takes a lock, so remember the answer.
const Site& find_site(Kind kind, const void* address);
const Site& site_numbered(std::uint32_t number);

/// "solver.c:41 in update_cells". Reading debug information is slow, so only a timeline does it while the program runs.
std::string place_of(const Site& site);

/// Before any other function here.
void prepare_sites(bool for_timeline);

/// Any bytes as a JSON string, with its quotes. Long text is cut short.
std::string json_string(std::string_view text);

}  // namespace heddle::profile
