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
  Freshness* freshness = nullptr;
  Freshness::Pair* pair = nullptr;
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
  freshness.notes().mute(instruction);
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
    const bool is_open_ended = use == Use::kHandOver && instruction != 0;
    const std::size_t length = (is_open_ended ? pair->host_end() : std::min(end, pair->host_end())) - first;
    if (!freshness.note_host_access(*pair, first - pair->block.host, length, use, instruction))
      judge(checker, freshness, *pair, {"the host", first, length, false}, use, instruction);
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
    if (is_inside && stretch.pair != nullptr) return std::nullopt;
    if (is_inside) stretch = {stretch.begin, stretch.end, freshness, next};
    stretch.begin = std::max(stretch.begin, is_inside ? next->block.host : freshness->end_before(address));
    if (next != nullptr) stretch.end = std::min(stretch.end, is_inside ? next->host_end() : next->block.host);
  }
  return stretch;
}

[[gnu::noinline]] void look_up(std::uintptr_t address, std::size_t size, Use use, std::uintptr_t instruction) {
  // The program's own allocator may be instrumented, and is called from here.
  static constinit thread_local bool is_busy = false;
  if (size == 0 || watching->is_forked || std::exchange(is_busy, true)) return;
  const int programs_errno = errno;
  const std::lock_guard guard(watching->mutex);
  for (Checker* checker : watching->checkers) {
    if (checker->freshness() != nullptr) visit_pairs(*checker, address, size, use, instruction);
  }
  if (recent.version != Freshness::version()) recent = {.version = Freshness::version()};
  const auto holds = [&](const Stretch& known) { return known.begin <= address && address < known.end; };
  if (const std::optional<Stretch> stretch = stretch_at(address);
      stretch && std::ranges::none_of(recent.stretches, holds))
    recent.stretches[recent.next++ % recent.stretches.size()] = *stretch;
  errno = programs_errno;
  is_busy = false;
}

void on_access(std::uintptr_t address, std::size_t size, Use use) {
  const auto instruction = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  if (const Recent& mine = recent; mine.version == Freshness::version()) {
    for (const Stretch& stretch : mine.stretches) {
      if (address < stretch.begin || address + size > stretch.end) continue;
      if (stretch.pair == nullptr || size == 0) return;
      if (use > Use::kCopy || watching->is_forked) break;
      if (stretch.freshness->note_host_access(*stretch.pair, address - stretch.pair->block.host, size, use,
                                              instruction))
        return;
      break;
    }
  }
  look_up(address, size, use, instruction);
}

}  // namespace

void watch_host(Session& session, Hooks& hooks) {
  watching = &session;
  // Instrumented code reads the mask before the table, and calls only after it has read both.
  std::atomic_ref(hooks.on_access).store(on_access);
  std::atomic_ref(hooks.pages).store(Freshness::pages().data());
  std::atomic_ref(hooks.page_mask).store(Freshness::pages().size() - 1);
}

void note_delivery(std::uintptr_t address, std::size_t size, const Checker* source) {
  for (Checker* checker : watching->checkers) {
    if (checker != source && checker->freshness() != nullptr) visit_pairs(*checker, address, size, Use::kHandOver, 0);
  }
}

}  // namespace heddle::check
