#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "os/file.hpp"
#include "record/problem.hpp"
#include "recordings/excerpt.hpp"
#include "recordings/reports.hpp"
#include "recordings/stage.hpp"
#include "recordings/stored_memory.hpp"

namespace heddle::recordings {
namespace {

using Verdict = Trial::Verdict;

/// What the options ask for.
struct Plan {
  explicit Plan(const Request& request)
      : teams(request.counts("--teams")),
        threads(request.counts("--threads")),
        leniency(Leniency::from(request)),
        choices(request),
        is_sweep(teams.size() > 1 || threads.size() > 1),
        verifies(request.has("--verify") || leniency.has_tolerance || is_sweep) {
    const std::vector<std::uint32_t> counts = request.counts("--repeat");
    if (counts.size() > 1) throw Problem("--repeat takes one number");
    repeats = counts.empty() ? 1 : counts.front();
    if (request.has("--debug") && request.has("--check")) throw Problem("give --debug or --check, not both");
    if (request.has("--save-output") && is_sweep)
      throw Problem("--save-output takes one number of teams and of threads");
  }

  std::vector<std::uint32_t> teams;
  std::vector<std::uint32_t> threads;
  Leniency leniency;
  TypeChoices choices;
  bool is_sweep;
  bool verifies;
  std::uint32_t repeats = 1;
};

Memory memory_of(Stage& stage) {
  return [&stage](std::uint64_t address, std::span<std::byte> bytes) { stage.read(address, bytes); };
}

/// Every variable counts, because a wrong kernel may change one that the right one left alone.
std::vector<Mismatch> verify(Recording& recording, const Launch& launch, Stage& stage, const Plan& plan) {
  const MemoryPair memory{recordings::memory_of(recording, recording.after(launch)), memory_of(stage)};
  std::vector<Mismatch> mismatches;
  Comparer comparer;
  for (const Variable& variable : variables_of(recording, launch, plan.choices)) {
    if (!stage.has(*variable.region)) continue;
    if (auto mismatch = comparer.compare(variable, memory, plan.leniency)) mismatches.push_back(std::move(*mismatch));
  }
  return mismatches;
}

/// Each run starts from the recorded input, and each is verified, as a race shows only in some.
void carry_out(Trial& trial, Recording& recording, const Launch& launch, Stage& stage, const Plan& plan) {
  if (plan.verifies) trial.verdict = launch.has_output() ? Verdict::kVerified : Verdict::kNothingToCompare;
  // Where times matter, one run goes first to start the threads and touch the pages.
  const std::uint32_t warm_ups = plan.is_sweep || plan.repeats > 1 ? 1 : 0;
  for (std::uint32_t run = 0; run < warm_ups + plan.repeats && trial.verdict < Verdict::kMismatch; ++run) {
    stage.restore_input();
    const Result<std::uint64_t> nanoseconds = stage.run(trial.teams, trial.threads);
    if (!nanoseconds) {
      trial.verdict = Verdict::kFailed;
      trial.failure = nanoseconds.error().message;
      break;
    }
    if (trial.verdict == Verdict::kVerified) trial.mismatches = verify(recording, launch, stage, plan);
    if (!trial.mismatches.empty()) trial.verdict = Verdict::kMismatch;
    if (run >= warm_ups || trial.verdict == Verdict::kMismatch) trial.nanoseconds.push_back(*nanoseconds);
  }
  std::ranges::sort(trial.nanoseconds);
}

Replay replay_launch(Recording& recording, const Launch& launch, Stage& stage, const Plan& plan) {
  const auto or_recorded = [](const std::vector<std::uint32_t>& counts, std::uint64_t recorded) {
    return counts.empty() ? std::vector{static_cast<std::uint32_t>(recorded)} : counts;
  };
  stage.set(launch);
  Replay replay{launch, stage.device_kind()};
  for (const std::uint32_t teams : or_recorded(plan.teams, launch.teams)) {
    for (const std::uint32_t threads : or_recorded(plan.threads, launch.threads)) {
      carry_out(replay.trials.emplace_back(Trial{teams, threads}), recording, launch, stage, plan);
      if (replay.trials.back().verdict == Verdict::kFailed) return replay;
    }
  }
  return replay;
}

void save_output(Recording& recording, Launch launch, const Trial& trial, Stage& stage, const std::string& path) {
  launch.teams = trial.teams;
  launch.threads = trial.threads;
  launch.entry.device_kind = stage.device_kind();
  launch.result = {.nanoseconds = trial.nanoseconds.empty() ? 0 : trial.nanoseconds.front(), .failure = trial.failure};
  write_excerpt(recording, launch, memory_of(stage), path);
}

}  // namespace

int replay(const Request& request) {
  const Plan plan(request);
  Recording recording = open_recording(request.files(1).front());
  const bool takes_one = request.has("--save-output") || request.has("--debug");
  const std::vector<Launch> launches = takes_one ? std::vector{request.launch(recording)} : request.launches(recording);
  plan.choices.require_names_in(recording, launches);
  if (request.has("--save-output")) require_free(request, request.text("--save-output"));
  std::optional<RebuiltProgram> rebuilt;
  if (request.has("--image-from")) rebuilt.emplace(request.text("--image-from"));

  // What kernels print must not spoil the JSON.
  const os::File output(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  if (output.descriptor() < 0) throw Problem(std::string("cannot write the output: ") + std::strerror(errno));
  if (request.has("--json")) dup2(STDERR_FILENO, STDOUT_FILENO);

  std::map<std::uint64_t, Stage> stages;
  std::vector<Replay> replays;
  int status = 0;
  for (const Launch& launch : launches) {
    Stage& stage =
        stages.try_emplace(launch.device, request, recording, launch, rebuilt ? &*rebuilt : nullptr).first->second;
    const Replay& done = replays.emplace_back(replay_launch(recording, launch, stage, plan));
    if (!request.has("--json")) print_text(done);
    if (request.has("--save-output"))
      save_output(recording, launch, done.trials.back(), stage, request.text("--save-output"));
    stage.clear();
    if (std::ranges::max(done.trials, {}, &Trial::verdict).verdict >= Verdict::kMismatch) status = kFoundDifference;
    // A device runs nothing more after a fault.
    if (done.trials.back().verdict == Verdict::kFailed) break;
  }
  std::fflush(stdout);
  dup2(output.descriptor(), STDOUT_FILENO);
  if (request.has("--json")) print_json(replays);
  return status;
}

}  // namespace heddle::recordings
