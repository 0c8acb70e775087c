// What compiled kernels call. The calls are made in compiler/, through `Emitter::call_service`.

#include <cstdio>
#include <cstdlib>

#include "base/compiler.hpp"
#include "base/text.hpp"
#include "device/emu/printf.hpp"
#include "device/emu/team.hpp"
#include "device/emu/watched.hpp"
#include "os/clock.hpp"

namespace heddle::device::emu {

HEDDLE_EXPORT std::uint64_t heddle_emu_meet(WarpOperation operation, Mask members, std::uint64_t value,
                                            std::uint32_t source) {
  return Team::current()->meet(operation, members, value, source);
}

HEDDLE_EXPORT Mask heddle_emu_active_mask(std::uint32_t site) { return Team::current()->active_mask(site); }

/// The votes in favour are in the result's low half, and those against in its high half.
HEDDLE_EXPORT std::uint64_t heddle_emu_barrier(BarrierKind kind, std::uint32_t id, std::uint32_t count,
                                               std::uint32_t vote, std::uint32_t site) {
  const BarrierVotes votes = Team::current()->barrier(kind, id, count, vote != 0, site);
  return std::uint64_t{votes.against} << 32 | votes.in_favour;
}

HEDDLE_EXPORT void heddle_emu_yield() { Team::current()->yield(); }

HEDDLE_EXPORT void heddle_emu_pace() { Team::current()->pace(); }

HEDDLE_EXPORT void heddle_emu_idle(std::uint32_t again) { Team::current()->idle(again != 0); }

HEDDLE_EXPORT void heddle_emu_exit() { Team::current()->exit_thread(); }

HEDDLE_EXPORT std::uint64_t heddle_emu_clock() { return os::now_ns(); }

HEDDLE_EXPORT void heddle_emu_fail(const char* cause) { Team::current()->fail(cause); }

HEDDLE_EXPORT void heddle_emu_assertion_failed(const char* condition, const char* file, std::uint32_t line) {
  Team::current()->fail(format("the assertion '%s' at %s:%u failed", condition, file, line));
}

HEDDLE_EXPORT void heddle_emu_access(AccessKind kind, std::uintptr_t address, std::size_t size) {
  const Team& team = *Team::current();
  team.grid().watched->check({.address = address,
                              .size = size,
                              .is_write = kind == AccessKind::kWrite,
                              .is_copy = kind == AccessKind::kCopy,
                              .instruction = reinterpret_cast<std::uintptr_t>(HEDDLE_CALLER.pointer)},
                             team);
}

/// Only watched programs call these two. Others go straight to the host's.
HEDDLE_EXPORT void* heddle_emu_malloc(std::size_t size) {
  void* const block = size <= PTRDIFF_MAX ? std::malloc(size + OwnBlocks::kNearBytes) : nullptr;
  if (block != nullptr) Team::current()->grid().watched->blocks().add(block, size);
  return block;
}

HEDDLE_EXPORT void heddle_emu_free(void* block) {
  if (block != nullptr && !Team::current()->grid().watched->blocks().remove(block)) {
    Team::current()->fail(format("a thread freed %p, which no kernel allocated or which is already free", block));
  }
  std::free(block);
}

/// Like a GPU's, it gives the number of arguments that it used.
HEDDLE_EXPORT int heddle_emu_vprintf(const char* pattern, const std::byte* arguments) {
  if (pattern == nullptr) return -1;
  const Formatted formatted = format_packed(pattern, arguments);
  std::fwrite(formatted.text.data(), 1, formatted.text.size(), stdout);
  return formatted.arguments;
}

}  // namespace heddle::device::emu
