#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstdint>

namespace heddle::os {

/// What a thread was doing when a signal came. `context` is a handler's third argument.
struct SignalContext {
#if defined(__x86_64__)
  static SignalContext of(const void* context) {
    constexpr greg_t kPageFaultOnWrite = 2;
    const auto& registers = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
    return {static_cast<std::uintptr_t>(registers[REG_RIP]), static_cast<std::uintptr_t>(registers[REG_RSP]),
            (registers[REG_ERR] & kPageFaultOnWrite) != 0};
  }

  /// For a thread that has only just made a call.
  static std::uintptr_t return_address_at_entry(const void* context) {
    return *reinterpret_cast<const std::uintptr_t*>(of(context).stack);
  }
#else
  static SignalContext of(const void* context) {
    constexpr std::uint64_t kSyndromeOfWrite = 1 << 6;
    const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
    const auto* record = reinterpret_cast<const _aarch64_ctx*>(machine.__reserved);
    while (record->magic != 0 && record->magic != ESR_MAGIC)
      record = reinterpret_cast<const _aarch64_ctx*>(reinterpret_cast<const char*>(record) + record->size);
    return {machine.pc, machine.sp,
            record->magic != 0 && (reinterpret_cast<const esr_context*>(record)->esr & kSyndromeOfWrite) != 0};
  }

  static std::uintptr_t return_address_at_entry(const void* context) {
    return static_cast<const ucontext_t*>(context)->uc_mcontext.regs[30];
  }
#endif

  std::uintptr_t instruction;
  std::uintptr_t stack;
  bool was_writing;
};

}  // namespace heddle::os
