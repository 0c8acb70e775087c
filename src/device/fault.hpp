#pragma once

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace heddle::device {

/// Why a thread that runs host-architecture code cannot go on. Plain data, so that it can cross between processes.
struct Fault {
  enum class Kind : std::uint8_t {
    kBadAddress,
    kBadCall,         ///< It jumped to `address`.
    kIllegalAddress,  ///< Misaligned, or outside the address space. The processor does not say which it was.
    kStackOverflow,
    kTrap,
    kAbort,  ///< Also a failed assertion.
    kArithmetic,
    kExit,           ///< It called `exit`.
    kSuspectAccess,  ///< Instrumented code asks about an access that it is about to make.
    kLost,           ///< Its process has gone.
  };

  /// In a signal handler. `stack_limit` is the lowest address of the thread's stack.
  static Fault from_signal(const siginfo_t& details, const void* context, std::uintptr_t stack_limit);
  /// With the stack from the call that returns to `caller`.
  static Fault from_call(Kind kind, const void* caller);

  /// "wrote to the illegal address 0x10".
  std::string describe() const;

  /// An address within the current instruction of each frame, innermost first.
  std::span<const std::uintptr_t> stack() const { return std::span(frames).first(std::min(depth, frames.size())); }

  Kind kind = Kind::kLost;
  bool is_write = false;
  bool is_copy = false;  ///< A suspect read whose bytes may only be carried along.
  std::uintptr_t address = 0;
  std::size_t size = 0;  ///< Zero if it is not known.
  std::size_t depth = 0;
  std::array<std::uintptr_t, 48> frames{};
};

/// The signals that `Fault::from_signal` understands.
inline constexpr std::array kFaultSignals{SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT};

/// Of the calling thread.
std::uintptr_t own_stack_limit();

}  // namespace heddle::device
