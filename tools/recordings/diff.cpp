#include <fmt/core.h>

#include "debug/kernel_name.hpp"
#include "record/problem.hpp"
#include "record/progress.hpp"
#include "record/wording.hpp"
#include "recordings/rebuilt_image.hpp"
#include "recordings/reports.hpp"
#include "recordings/stored_memory.hpp"
#include "recordings/twins.hpp"

namespace heddle::recordings {
namespace {

using Stage = Parting::Stage;

int show_changes(const Request& request, Recording& recording) {
  Changes changes{request.launch(recording)};
  if (!changes.launch.has_output()) {
    throw Problem(fmt::format("launch {} did not finish, so the recording has only its input", changes.launch.number));
  }
  const MemoryPair memory = memory_around(recording, changes.launch);
  const Leniency leniency = Leniency::from(request);
  const TypeChoices choices(request);
  choices.require_names_in(recording, {&changes.launch, 1});
  Comparer comparer;
  bool has_changed = false;
  for (const Variable& variable : variables_of(recording, changes.launch, choices)) {
    if (request.has("--raw")) {
      has_changed |= comparer.print_runs(variable, memory, leniency);
    } else if (std::optional<Mismatch> mismatch = comparer.compare(variable, memory, leniency)) {
      changes.variables.push_back(std::move(*mismatch));
      has_changed = true;
    }
  }
  if (!request.has("--raw")) print(request, changes);
  return has_changed ? kFoundDifference : 0;
}

std::string function_of(const Launch& launch) {
  const std::optional<debug::KernelName> name = debug::KernelName::parse(launch.entry.name);
  return name ? name->function : launch.entry.name;
}

/// Follows two runs, launch by launch.
class RunComparer {
 public:
  RunComparer(const Request& request, Recording& left, Recording& right)
      : left_(left),
        right_(right),
        choices_(request),
        leniency_(Leniency::from(request)),
        is_raw_(request.has("--raw")) {
    // Host addresses change from run to run, and a kernel can only carry them.
    leniency_.is_significant_address = [this](std::uint64_t address) {
      return address == 0 || twins_->is_in_pair(address);
    };
  }

  std::optional<Parting> compare(const Launch& left, const Launch& right) {
    if (!is_same_kernel(left, right)) {
      return Parting{left, Stage::kKernel,
                     fmt::format("{} runs {} instead", right_.path(), describe_kernel(right.entry.name))};
    }
    twins_ = &by_devices_.try_emplace({left.device, right.device}, left_, right_).first->second;
    if (const std::optional<Twins::Lone> lone = twins_->advance(left, right)) {
      Recording& owner = lone->is_left ? left_ : right_;
      const Variable block =
          variable_of(owner, *lone->block, owner.arguments_of(lone->is_left ? left : right), choices_);
      return Parting{left, Stage::kInput,
                     fmt::format("only {} has '{}' ({} bytes)", owner.path(), block.name, lone->block->size)};
    }

    std::vector<Mismatch> found = compare_memory(left, left_.before(left), right_.before(right));
    compare_arguments(left, right, found);
    if (!found.empty()) return Parting{left, Stage::kInput, "its input differs", std::move(found)};
    if (left.has_output() != right.has_output()) {
      return Parting{left, Stage::kOutput,
                     fmt::format("it finished only in {}", (left.has_output() ? left_ : right_).path())};
    }
    if (left.has_output()) found = compare_memory(left, left_.after(left), right_.after(right));
    if (found.empty()) return std::nullopt;
    if (const std::optional<std::string> argument = find_bent_pointer(left, right)) {
      return Parting{left, Stage::kInput, *argument + " points elsewhere, so its output differs", std::move(found)};
    }
    return Parting{left, Stage::kOutput, explain_output(left, right), std::move(found)};
  }

 private:
  /// A function may have several target regions, and an edit between the runs may have moved them.
  bool is_same_kernel(const Launch& left, const Launch& right) {
    if (left.entry.name == right.entry.name) return true;
    if (function_of(left) != function_of(right)) return false;
    const auto [known, is_new] = counterparts_.try_emplace({left.kernel, right.entry.image});
    if (is_new) {
      known->second = counterpart_of(left.entry.name, left_.code(left_.image_of(left).code).bytes,
                                     right_.code(right_.image_of(right).code).bytes);
    }
    return known->second.value_or(right.entry.name) == right.entry.name;
  }

  /// By position, as arguments have names only with -g.
  std::vector<std::pair<Argument, Argument>> pair_arguments(const Launch& left, const Launch& right) {
    const std::vector<Argument> ours = left_.arguments_of(left);
    const std::vector<Argument> theirs = right_.arguments_of(right);
    std::vector<std::pair<Argument, Argument>> pairs;
    for (std::size_t at = 0; ours.size() == theirs.size() && at < ours.size(); ++at) {
      const bool are_named = !ours[at].name.empty() && !theirs[at].name.empty();
      if (!are_named || ours[at].name == theirs[at].name) pairs.emplace_back(ours[at], theirs[at]);
    }
    return pairs;
  }

  /// An argument that points to another variable in one run, or to another place in it.
  std::optional<std::string> find_bent_pointer(const Launch& left, const Launch& right) {
    const std::vector<const Region*> regions = left_.regions_of(left);
    for (const auto& [ours, theirs] : pair_arguments(left, right)) {
      const auto target = std::ranges::find(regions, ours.region, &Region::id);
      const Region* const twin = target != regions.end() ? twins_->twin_of(**target) : nullptr;
      if (twin == nullptr || ours.value - (*target)->address == theirs.value - twin->address) continue;
      return ours.name.empty() ? fmt::format("argument {}", ours.position + 1) : fmt::format("'{}'", ours.name);
    }
    return std::nullopt;
  }

  /// "The same input" sends the user to look for a race, so it is said only where nothing else may be the cause.
  std::string explain_output(const Launch& left, const Launch& right) {
    if (left.teams != right.teams || left.threads != right.threads) {
      return "other numbers of teams or threads gave different output";
    }
    for (const auto& [ours, theirs] : pair_arguments(left, right)) {
      const bool was_compared = ours.region != 0 || (value_of(left_, ours) && value_of(right_, theirs));
      if (was_compared || ours.value == theirs.value) continue;
      return fmt::format("its output differs, and so may argument {}, of unknown type ({:#x} and {:#x})",
                         ours.position + 1, ours.value, theirs.value);
    }
    return "the same input gave different output";
  }

  /// Without its type, there is no telling which bytes of an argument mean something.
  void compare_arguments(const Launch& left, const Launch& right, std::vector<Mismatch>& found) {
    const std::vector<Argument> theirs = right_.arguments_of(right);
    for (const Argument& argument : left_.arguments_of(left)) {
      const auto twin = std::ranges::find(theirs, argument.name, &Argument::name);
      const std::optional<Value> ours = value_of(left_, argument);
      std::optional<Value> other = twin != theirs.end() ? value_of(right_, *twin) : std::nullopt;
      if (!ours || !other || ours->encoding != other->encoding || ours->width != other->width) continue;
      other->bits = twins_->relocation()(other->bits);
      if (ours->bits == other->bits || leniency_.accepts(*ours, *other)) continue;
      found.push_back(
          {argument.name, left_.type(argument.type)->name, 1, 1, {{argument.name, 0, ours->text(), other->text()}}});
    }
  }

  std::vector<Mismatch> compare_memory(const Launch& launch, const Snapshot& left, const Snapshot& right) {
    const RangeSet suspects = twins_->take_suspects(left, right);
    const std::vector<Argument> arguments = left_.arguments_of(launch);
    std::uint64_t shift = 0;
    const MemoryPair memory{
        [&](std::uint64_t address, std::span<std::byte> bytes) { left_.read(left, address, bytes); },
        [&](std::uint64_t address, std::span<std::byte> bytes) {
          right_.read(right, address + shift, bytes);
          twins_->relocation().apply(address + shift, bytes);
        },
        [&](Range part) { return !suspects.overlaps(part); }};
    std::vector<Mismatch> found;
    for (const auto [ours, theirs] : twins_->pairs_in(suspects)) {
      shift = theirs->address - ours->address;
      const Variable variable = variable_of(left_, *ours, arguments, choices_);
      std::optional<Mismatch> mismatch = comparer_.compare(variable, memory, leniency_);
      if (mismatch && is_raw_) comparer_.print_runs(variable, memory, leniency_);
      if (mismatch) found.push_back(std::move(*mismatch));
    }
    return found;
  }

  Recording& left_;
  Recording& right_;
  TypeChoices choices_;
  Leniency leniency_;
  bool is_raw_;
  Comparer comparer_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Twins> by_devices_;
  Twins* twins_ = nullptr;  ///< For the launches in hand.
  /// By the left run's kernel and the right run's image.
  std::map<std::pair<Id, Id>, std::optional<std::string>> counterparts_;
};

RunComparison compare_runs(const Request& request, Recording& left, Recording& right) {
  RunComparison result{left.path(), right.path()};
  const std::vector<Launch> ours = request.launches(left);
  const std::vector<Launch> theirs = request.launches(right);
  // The first run gives the names and the types.
  TypeChoices(request).require_names_in(left, ours);
  RunComparer comparer(request, left, right);
  Progress progress("comparing", ours.size());
  for (const Launch& launch : ours) {
    const auto twin = std::ranges::lower_bound(theirs, launch.number, {}, &Launch::number);
    if (twin == theirs.end() || twin->number != launch.number) continue;
    result.parting = comparer.compare(launch, *twin);
    if (result.parting) return result;
    progress.reach(++result.equal_launches);
  }
  if (result.equal_launches == 0) {
    throw Problem(fmt::format("'{}' and '{}' have no launch number in common", left.path(), right.path()));
  }
  // A launch that is missing from a selection may still have happened.
  const bool is_left_longer = ours.back().number > theirs.back().number;
  const Recording& shorter = is_left_longer ? right : left;
  if (ours.back().number != theirs.back().number && shorter.header().selection.empty()) {
    const std::vector<Launch>& longer = is_left_longer ? ours : theirs;
    const std::uint64_t last = std::min(ours.back().number, theirs.back().number);
    result.parting = {*std::ranges::upper_bound(longer, last, {}, &Launch::number), Stage::kLaunches,
                      fmt::format("{} ends before it", shorter.path())};
  }
  return result;
}

}  // namespace

int diff(const Request& request) {
  const std::vector<std::string>& files = request.files(2);
  if (request.has("--raw") && request.has("--json")) throw Problem("give --raw or --json, not both");
  Recording left = open_recording(files.front());
  if (files.size() == 1) return show_changes(request, left);

  Recording right = open_recording(files.back());
  const RunComparison comparison = compare_runs(request, left, right);
  if (!request.has("--raw")) print(request, comparison);
  return comparison.parting ? kFoundDifference : 0;
}

}  // namespace heddle::recordings
