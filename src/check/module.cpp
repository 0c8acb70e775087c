// The check module's entry points, and its work when the process ends.

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>

#include "check/checker.hpp"
#include "check/host_accesses.hpp"
#include "config/settings.hpp"
#include "offload/kernel_faults.hpp"
#include "os/report.hpp"

namespace heddle::check {
namespace {

constinit Session* session = nullptr;

Status start_session(const config::CheckSettings& settings) {
  constexpr std::uint32_t kUsualLaunches = 3;
  Result<Suppressions> suppressions = Suppressions();
  if (settings.enabled && !settings.suppressions.empty()) suppressions = Suppressions::read(settings.suppressions);
  if (!suppressions) return suppressions.error();
  session = new Session{.settings = settings,
                        .reporter = Reporter(settings, std::move(*suppressions)),
                        .history = History(settings.launch_traces != 0 ? settings.launch_traces : kUsualLaunches)};
  pthread_atfork(nullptr, nullptr, [] {
    session->is_forked = true;
    new (&session->mutex) std::recursive_mutex;
  });
  return {};
}

void report_leaks() {
  struct Leak {
    const Block* first = nullptr;
    std::size_t count = 0;
    std::size_t bytes = 0;
  };
  std::vector<Leak> leaks;
  std::map<std::pair<Event, const char*>, std::size_t> indices;
  for (const auto& [begin, block] : session->blocks.live()) {
    if (block.origin != Block::Origin::kMapping && block.origin != Block::Origin::kRoutine) continue;
    for (Checker* checker : session->checkers) checker->check_canaries(block);
    const auto [known, is_new] = indices.try_emplace({block.allocation, block.name}, leaks.size());
    if (is_new) leaks.push_back({&block});
    ++leaks[known->second].count;
    leaks[known->second].bytes += block.size;
  }
  for (const Leak& each : leaks) {
    Finding finding = leak(*each.first, each.count, each.bytes);
    finding.stack = each.first->allocation.frames();
    finding.details.clear();
    session->reporter.report(finding);
  }
}

/// Destructors may still unmap and free, and a handler that is added while they run comes after them all.
[[gnu::destructor]] void conclude_last() {
  if (session == nullptr || !session->settings.enabled || session->is_forked) return;
  on_exit(
      [](int /*status*/, void* /*argument*/) {
        const std::lock_guard guard(session->mutex);
        report_leaks();
        session->reporter.conclude();
      },
      nullptr);
}

/// All that can be said with no checker.
void report_unchecked(const offload::FaultReport& report) {
  Finding finding = plain_fault(report.fault);
  finding.stack = host_frames(report.fault.stack());
  finding.details = report.nearby;
  finding.hint += finding.hint.empty() ? "" : kNewLine + std::string("hint: ");
  finding.hint += offload::kHowToLearnMore;
  os::flush_output();
  os::write_to_stderr(render(finding));
}

}  // namespace

HEDDLE_EXPORT void heddle_wrap_device(const offload::WrapRequest& request, Result<offload::Wrapper*>* wrapper) {
  // The runtime wraps one device at a time.
  if (const Status started = session == nullptr ? start_session(request.settings.check) : Status(); !started) {
    *wrapper = started.error();
    return;
  }
  const Result<Checker*> checker = Checker::create(*session, request);
  if (!checker) {
    *wrapper = checker.error();
    return;
  }
  const std::lock_guard guard(session->mutex);
  session->checkers.push_back(*checker);
  static constinit Hooks unused_hooks{};
  // A tool that loads this module may have no runtime.
  void* const runtime = dlopen("libomp-heddle.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* const hooks = runtime != nullptr ? dlsym(runtime, kHooksSymbol) : nullptr;
  if ((*checker)->freshness() != nullptr)
    watch_host(*session, hooks != nullptr ? *static_cast<Hooks*>(hooks) : unused_hooks);
  *wrapper = *checker;
}

HEDDLE_EXPORT bool heddle_report_fault(const offload::FaultReport& report) {
  if (session == nullptr || session->is_forked) {
    if (report.device) report_unchecked(report);
    return false;
  }
  const std::lock_guard guard(session->mutex);
  const auto owns = [&](const Checker* checker) { return checker->owns(report.fault.address); };
  if (report.may_be_expected && std::ranges::none_of(session->checkers, owns)) return false;
  for (Checker* checker : session->checkers) {
    if (checker->number() == report.device) {
      checker->on_kernel_fault(report.fault);
      // Outside a check the signal has its usual effect.
      return session->settings.enabled;
    }
  }
  if (report.fault.kind != device::Fault::Kind::kBadAddress) return false;
  for (Checker* checker : session->checkers) {
    if (!owns(checker)) continue;
    checker->on_host_fault(report.fault);
    return true;
  }
  Checker::blame_transfer(*session, report.fault);
  return false;
}

}  // namespace heddle::check
