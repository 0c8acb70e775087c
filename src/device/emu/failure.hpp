#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::device::emu {

/// An address within the current instruction of each frame, innermost first.
using Backtrace = std::vector<std::uintptr_t>;

Backtrace current_backtrace();

/// Why a kernel stopped.
struct Failure {
  struct Thread {
    std::uint32_t number;
    std::string activity;  ///< Such as "waiting for 64 threads at barrier 1". Empty for the one that failed.
    Backtrace backtrace;
  };

  std::string cause;
  std::optional<std::uint32_t> team;  ///< Empty if the teams and threads that ran stood for others.
  std::vector<Thread> threads;        ///< Those involved, in ascending order.
};

/// The whole report. `object` is the compiled program, and `loaded` the memory that it is in.
std::string describe(const Failure& failure, std::string_view object, std::span<const std::byte> loaded);

}  // namespace heddle::device::emu
