#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "base/result.hpp"

namespace heddle::os {

/// One of this process's descriptors, and the number that it has in a child.
struct Handover {
  int descriptor;
  int number;
};

/// Starts `words[0]`, looking for it on PATH. The handovers are made in order, and then the child's descriptors from
/// `first_closed` up are closed. An error has only the system's reason.
Result<pid_t> spawn(std::span<const std::string> words, char* const* environment,
                    std::initializer_list<Handover> handovers, std::optional<int> first_closed = {});

}  // namespace heddle::os
