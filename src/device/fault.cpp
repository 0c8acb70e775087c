#include "device/fault.hpp"

#include <execinfo.h>
#include <pthread.h>

#include <algorithm>
#include <cinttypes>

#include "base/text.hpp"
#include "os/signal_context.hpp"

namespace heddle::device {
namespace {

/// Keeps the frames from `first` outwards. All but an interrupted one hold the address that they return to.
void unwind(Fault& fault, std::uintptr_t first, bool was_interrupted) {
  std::array<void*, 64> found;
  const std::span all(found.data(), static_cast<std::size_t>(backtrace(found.data(), found.size())));
  fault.frames[0] = was_interrupted ? first : first - 1;
  fault.depth = 1;
  auto next = std::ranges::find(all, reinterpret_cast<void*>(first));
  if (next == all.end()) return;
  while (++next != all.end() && fault.depth < fault.frames.size())
    fault.frames[fault.depth++] = reinterpret_cast<std::uintptr_t>(*next) - 1;
}

Fault::Kind classify(const siginfo_t& details, const os::SignalContext& context, std::uintptr_t stack_limit) {
  using enum Fault::Kind;
  if (details.si_signo == SIGABRT) return kAbort;
  if (details.si_signo == SIGFPE) return kArithmetic;
  if (details.si_signo == SIGILL || details.si_signo == SIGTRAP) return kTrap;
  if (details.si_code == SI_KERNEL) return kIllegalAddress;
  const auto address = reinterpret_cast<std::uintptr_t>(details.si_addr);
  if (address == context.instruction) return kBadCall;
  // A large frame takes the stack pointer far past the limit. Calls and leaf functions write a little below it.
  constexpr std::uintptr_t kSlack = 4096;
  return address + kSlack >= context.stack && address < stack_limit + kSlack ? kStackOverflow : kBadAddress;
}

}  // namespace

Fault Fault::from_signal(const siginfo_t& details, const void* context, std::uintptr_t stack_limit) {
  const os::SignalContext interrupted = os::SignalContext::of(context);
  Fault fault{.kind = classify(details, interrupted, stack_limit),
              .is_write = interrupted.was_writing,
              .address = reinterpret_cast<std::uintptr_t>(details.si_addr)};
  if (fault.kind != Kind::kBadCall) {
    unwind(fault, interrupted.instruction, true);
  } else {
    // The unwinder would read the code at the bad address.
    fault.frames[fault.depth++] = os::SignalContext::return_address_at_entry(context) - 1;
  }
  return fault;
}

Fault Fault::from_call(Kind kind, const void* caller) {
  Fault fault{.kind = kind};
  unwind(fault, reinterpret_cast<std::uintptr_t>(caller), false);
  return fault;
}

std::string Fault::describe() const {
  switch (kind) {
    case Kind::kBadAddress:
    case Kind::kSuspectAccess:
      return format("%s the illegal address 0x%" PRIxPTR, is_write ? "wrote to" : "read from", address);
    case Kind::kBadCall: return format("called the illegal address 0x%" PRIxPTR, address);
    case Kind::kIllegalAddress: return "used an illegal or misaligned address";
    case Kind::kStackOverflow: return "ran out of stack";
    case Kind::kTrap: return "trapped";
    case Kind::kAbort: return "aborted or failed an assertion";
    case Kind::kArithmetic: return "divided an integer by zero, or raised a floating-point trap";
    case Kind::kExit: return "called exit";
    case Kind::kLost: break;
  }
  return "lost its process, which was killed or ran out of memory";
}

std::uintptr_t own_stack_limit() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest);
}

}  // namespace heddle::device
