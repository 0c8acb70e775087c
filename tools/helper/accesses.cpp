#include "helper/accesses.hpp"

#include <sys/mman.h>

#include <cerrno>

#include "check/notes.hpp"

namespace heddle::helper {
namespace {

using check::Notes;
using check::Use;

constinit const Notes* notes = nullptr;
constinit Server* listener = nullptr;

HEDDLE_COLD void ask(std::uintptr_t address, std::size_t size, Use use, const void* caller) {
  const int kernels_errno = errno;
  device::Fault question = device::Fault::from_call(device::Fault::Kind::kSuspectAccess, caller);
  question.address = address;
  question.size = size;
  question.is_write = use == Use::kWrite;
  question.is_copy = use == Use::kCopy;
  listener->report(question);
  errno = kernels_errno;
}

void on_access(std::uintptr_t address, std::size_t size, Use use) {
  const void* const caller = __builtin_return_address(0);
  std::uintptr_t noted = address;
  if (!notes->covers(address)) {
    Notes::Mirror* const mirror = notes->mirror_of(address, size);
    if (mirror == nullptr) return;
    noted = mirror->block + (address - mirror->variable);
    if (use == Use::kWrite && !mirror->was_written.load()) mirror->was_written.store(true);
    // A write through a pointer goes unseen, but for the difference that it makes.
    if (use != Use::kWrite && (notes->summarize(noted, size).all & check::kMayRead) == 0 &&
        std::memcmp(notes->bytes(noted), reinterpret_cast<const void*>(address), size) != 0) {
      return;
    }
  }
  if (!notes->admit(noted, size, use, reinterpret_cast<std::uintptr_t>(caller))) ask(address, size, use, caller);
}

bool admit_sweep(std::uintptr_t address, std::size_t size, Use use) {
  const auto caller = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  if (notes->covers(address)) return notes->admit_sweep(address, size, use, caller);
  Notes::Mirror* const mirror = notes->mirror_of(address, 1);
  if (mirror == nullptr) return true;
  const std::size_t offset = address - mirror->variable;
  if (size > mirror->size - offset || !notes->admit_sweep(mirror->block + offset, size, use, caller)) return false;
  if (use == Use::kWrite && !mirror->was_written.load()) mirror->was_written.store(true);
  return true;
}

}  // namespace

bool check_accesses(check::Hooks& hooks, const device::isolated::Arena& arena, Server& server) {
  notes = new Notes(arena);
  listener = &server;
  hooks.on_access = on_access;
  hooks.admit_sweep = admit_sweep;
  hooks.base = static_cast<std::uintptr_t>(arena.base());
  hooks.size = arena.span();
  hooks.states = reinterpret_cast<std::uint8_t*>(arena.map_span(nullptr, 0, PROT_READ));
  return hooks.states != nullptr;
}

}  // namespace heddle::helper
