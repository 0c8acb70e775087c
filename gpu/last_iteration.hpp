#pragma once

#include "state.hpp"

namespace heddle::gpu {

/// Makes `lastprivate` right on a combined `distribute parallel for`.
///
/// Clang has every thread of an SPMD kernel allocate its own copy of the team's variable, lets one of them write it,
/// and then stores the copies of all threads that `distribute` called last. So once the inner loop has shown which
/// thread that is, the others' flags are taken back. A kernel that allocates no such copies has none of this code.
class LastIteration {
 public:
  static void note_allocation() {
    if (context().level == 0 && context().sequential == Sequential::kAllThreads) context().has_copies = true;
  }

  static void begin_distribute(int32_t* team_has_last) {
    if (!context().has_copies) return;
    own<Flag>().team_has_last = team_has_last;
    own<Witness>().ran_last = hardware::thread() == 0;
  }

  static void note_inner_loop(bool has_last) {
    if (context().has_copies && context().level == 1) own<Witness>().ran_last = has_last;
  }

  static void end_distribute() {
    if (context().has_copies && !own<Witness>().ran_last) *own<Flag>().team_has_last = 0;
  }

 private:
  struct Flag {
    int32_t* team_has_last;
  };
  struct Witness {
    bool ran_last;
  };
};

}  // namespace heddle::gpu
