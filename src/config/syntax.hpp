// The variables that have a syntax of their own. See `row` in setting_kinds.hpp.
#pragma once

#include <string>

#include "config/scanner.hpp"
#include "config/settings.hpp"

#define HEDDLE_SYNTAX(Name, expected)                       \
  struct Name {                                             \
    static constexpr const char* kExpected = expected;      \
    static bool read(Scanner& scanner, Settings& settings); \
    static std::string show(const Settings& settings);      \
  }

namespace heddle::config::syntax {

// In team_syntax.cpp.
HEDDLE_SYNTAX(NumThreads, "a number from 1 to 8192, or a list of them");
HEDDLE_SYNTAX(Nested, "true or false");
HEDDLE_SYNTAX(MaxActiveLevels, "a number from 0 up");
HEDDLE_SYNTAX(Schedule, "[monotonic:|nonmonotonic:]static|dynamic|guided|auto[,CHUNK]");
HEDDLE_SYNTAX(Library, "serial, turnaround or throughput");
HEDDLE_SYNTAX(BlockTime, "a time, such as 0, 200, 50us or infinite");
HEDDLE_SYNTAX(SpinCount, "a count, such as 0, 300k or infinite");

// In allocator_syntax.cpp.
HEDDLE_SYNTAX(Allocator, "a predefined allocator, or a memory space with optional traits");

// In place_syntax.cpp.
HEDDLE_SYNTAX(ProcBindList, "true, false, or a list of primary, close and spread");
HEDDLE_SYNTAX(Places,
              "threads, cores, ll_caches, numa_domains, sockets, or a list of up to 8192 places such as {0:4}:2:4");
HEDDLE_SYNTAX(CpuAffinity, "a list of up to 8192 processors, such as 0 3 4-15:2");
HEDDLE_SYNTAX(KmpAffinity, "[MODIFIER,...]none|compact|scatter|balanced|explicit|disabled[,PERMUTE[,OFFSET]]");
HEDDLE_SYNTAX(HardwareSubset, "a list such as 2s,4c@2,1t");

}  // namespace heddle::config::syntax

#undef HEDDLE_SYNTAX
