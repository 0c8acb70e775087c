#pragma once

#include <cstdint>

namespace heddle::kmpc {

/// `ident_t`, the first argument of most of Clang's calls.
struct Location {
  enum Flag : std::int32_t {
    kCanReduceAtomically = 0x10,
    kExplicitBarrier = 0x20,
    kImplicitBarrier = 0x40,
    kSections = 0x400,
    kDistribute = 0x800,
  };

  std::int32_t reserved_1;
  std::int32_t flags;
  std::int32_t reserved_2;
  std::int32_t reserved_3;
  /// ";file;function;line;column;;"
  const char* source;
};

inline bool has_flag(const Location* location, Location::Flag flag) {
  return location != nullptr && (location->flags & flag) != 0;
}

/// What `__kmpc_global_thread_num` gave. Heddle finds the thread faster without it.
using ThreadId = std::int32_t;

}  // namespace heddle::kmpc
