#include "check/host_accesses.hpp"

#include <array>
#include <cerrno>

#include "check/checker.hpp"

namespace heddle::check {
namespace {

constinit Session* watching = nullptr;

/// Host addresses that all belong to one pair, or all to none.
struct Stretch {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  Freshness* freshness = nullptr;  ///< Null for none.
  std::uintptr_t to_noted = 0;     ///< What takes an address to its notes.
};

/// The stretches that a thread has met since the pairs last changed.
struct Recent {
  std::uint64_t version = 0;
  std::size_t next = 0;
  std::array<Stretch, 8> stretches;
};
constinit thread_local Recent recent;

void judge(const Checker& checker, Freshness& freshness, Freshness::Pair& pair, const Access& access, Use use,
           std::uintptr_t instruction) {
  const std::size_t offset = access.address - pair.block.host;
  const std::optional<Freshness::Verdict> verdict = freshness.judge_host_read(pair, offset, access.size, use);
  if (!verdict) return;
  const std::uintptr_t writer = verdict->writer - 1;
  Finding finding =
      wrong_read(access, pair.block, offset + verdict->offset, verdict->kind,
                 verdict->writer != 0 ? checker.kernel_frames({&writer, 1}) : std::vector<debug::Frame>(), true);
  finding.stack = host_frames(current_stack());
  finding.details += watching->history.describe_launches();
  watching->reporter.report(finding);
  freshness.notes().mute(instruction, pair.noted, pair.block.size);
}

/// Visits the part of an access that lies in each pair of a device.
void visit_pairs(Checker& checker, std::uintptr_t address, std::size_t size, Use use, std::uintptr_t instruction) {
  Freshness& freshness = *checker.freshness();
  if (use == Use::kRenew) return freshness.forget(address, size);
  const std::uintptr_t end = address + size;
  for (Freshness::Pair* pair = freshness.pair_from(address); pair != nullptr && pair->block.host < end;
       pair = freshness.pair_from(pair->host_end())) {
    const std::uintptr_t first = std::max(address, pair->block.host);
    // A call says only where it starts to write. A delivery, which comes from no instruction, says how much.
    const std::size_t offset = first - pair->block.host;
    const std::size_t length = std::min(end, pair->host_end()) - first;
    if (use == Use::kHandOver && instruction != 0) {
      freshness.hand_over(*pair, offset, instruction);
    } else if (!freshness.note_host_access(first, pair->noted + offset, length, use, instruction) &&
               !freshness.notes().is_muted(instruction, pair->noted + offset)) {
      judge(checker, freshness, *pair, {"the host", first, length, false}, use, instruction);
    }
  }
}

/// Nothing if several devices have pairs there.
std::optional<Stretch> stretch_at(std::uintptr_t address) {
  Stretch stretch{0, UINTPTR_MAX};
  for (Checker* checker : watching->checkers) {
    Freshness* const freshness = checker->freshness();
    if (freshness == nullptr) continue;
    Freshness::Pair* const next = freshness->pair_from(address);
    const bool is_inside = next != nullptr && next->block.host <= address;
    if (is_inside && stretch.freshness != nullptr) return std::nullopt;
    if (is_inside) stretch = {stretch.begin, stretch.end, freshness, next->noted - next->block.host};
    stretch.begin = std::max(stretch.begin, is_inside ? next->block.host : freshness->end_before(address));
    if (next != nullptr) stretch.end = std::min(stretch.end, is_inside ? next->host_end() : next->block.host);
  }
  return stretch;
}

/// Calls `work` under the session's lock, and then learns the stretch at the address.
[[gnu::noinline]] void look_up(std::uintptr_t address, FunctionRef<void()> work) {
  // The program's own allocator may be instrumented, and is called from here.
  static constinit thread_local bool is_busy = false;
  if (watching->is_forked || std::exchange(is_busy, true)) return;
  const int programs_errno = errno;
  const std::lock_guard guard(watching->mutex);
  work();
  if (recent.version != Freshness::version()) recent = {.version = Freshness::version()};
  const auto holds = [&](const Stretch& known) { return known.begin <= address && address < known.end; };
  if (const std::optional<Stretch> stretch = stretch_at(address);
      stretch && std::ranges::none_of(recent.stretches, holds))
    recent.stretches[recent.next++ % recent.stretches.size()] = *stretch;
  errno = programs_errno;
  is_busy = false;
}

const Stretch* known_stretch(std::uintptr_t address, std::size_t size) {
  const Recent& mine = recent;
  if (mine.version != Freshness::version() || watching->is_forked) return nullptr;
  for (const Stretch& stretch : mine.stretches) {
    if (stretch.begin <= address && address + size <= stretch.end) return &stretch;
  }
  return nullptr;
}

bool admit(const Stretch& stretch, std::uintptr_t address, std::size_t size, Use use, std::uintptr_t instruction) {
  return stretch.freshness == nullptr ||
         (use <= Use::kCopy &&
          stretch.freshness->note_host_access(address, address + stretch.to_noted, size, use, instruction));
}

void on_access(std::uintptr_t address, std::size_t size, Use use) {
  if (size == 0) return;
  const auto instruction = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  if (const Stretch* const stretch = known_stretch(address, size)) {
    if (admit(*stretch, address, size, use, instruction)) return;
    if (use <= Use::kCopy && stretch->freshness->notes().is_muted(instruction, address + stretch->to_noted)) return;
  }
  look_up(address, [&] {
    for (Checker* checker : watching->checkers) {
      if (checker->freshness() != nullptr) visit_pairs(*checker, address, size, use, instruction);
    }
  });
}

bool admit_sweep(std::uintptr_t address, std::size_t size, Use use) {
  const Stretch* stretch = known_stretch(address, size);
  if (stretch == nullptr) {
    // Loops that are far from mapped data take no lock.
    if (!Freshness::is_any_near(address, size)) return true;
    look_up(address, [] {});
    stretch = known_stretch(address, size);
  }
  return stretch != nullptr &&
         admit(*stretch, address, size, use, reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)));
}

}  // namespace

void watch_host(Session& session, Hooks& hooks) {
  watching = &session;
  // Instrumented code reads the mask before the table, and calls only after it has read both.
  std::atomic_ref(hooks.on_access).store(on_access);
  std::atomic_ref(hooks.admit_sweep).store(admit_sweep);
  std::atomic_ref(hooks.pages).store(Freshness::pages().data());
  std::atomic_ref(hooks.page_mask).store(Freshness::pages().size() - 1);
}

void note_delivery(std::uintptr_t address, std::size_t size, const Checker* source) {
  for (Checker* checker : watching->checkers) {
    if (checker != source && checker->freshness() != nullptr) visit_pairs(*checker, address, size, Use::kHandOver, 0);
  }
}

}  // namespace heddle::check
