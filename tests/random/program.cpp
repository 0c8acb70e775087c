#include "program.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>

namespace random_program {
namespace {

/// What is left for a subtree.
struct Room {
  unsigned size;
  unsigned depth = 7;
  /// Levels of constructs that start threads.
  unsigned forks = 3;
  bool outermost = true;
};

bool starts_threads(Kind kind) {
  return kind == Kind::kTargetLoop || (kind >= Kind::kParallel && kind <= Kind::kThreads);
}

class Generator {
 public:
  Generator(Dice& dice, std::uint32_t without) : dice_(dice), without_(without) {}

  Node for_one_task(Room room) {
    if (room.size < 2 || room.depth == 0) return build(dice_.one_in(4) ? Kind::kLocked : Kind::kLeaf, room);
    // Most of a program should have a team to run it.
    if (room.outermost && !dice_.one_in(3)) return build(Kind::kParallel, room);
    const Kind kind = pick(Kind::kMaps, Kind::kCancelledGroup);
    if ((starts_threads(kind) && room.forks == 0) || (kind == Kind::kLeague && !room.outermost)) {
      return for_one_task(room);
    }
    return build(kind, room);
  }

 private:
  Kind pick(Kind first, Kind last) {
    return static_cast<Kind>(dice_.from(static_cast<unsigned>(first), static_cast<unsigned>(last)));
  }

  unsigned count_for(Kind kind, unsigned size) {
    switch (kind) {
      case Kind::kLeaf:
      case Kind::kLocked: return 0;
      case Kind::kSections: return 3;
      case Kind::kThreads: return dice_.from(1, 3);
      case Kind::kSequence:
      case Kind::kSingle: return dice_.scaled(std::min(size, 6U));
      case Kind::kMaps:
      case Kind::kParallel:
      case Kind::kBarriers: return dice_.scaled(std::min(size, 40U));
      case Kind::kLoop:
      case Kind::kParallelLoop:
      case Kind::kTaskloop: return dice_.one_in(16) ? 0 : dice_.scaled(size);
      default: return dice_.scaled(size);
    }
  }

  Node build(Kind kind, Room room) {
    if ((without_ >> static_cast<unsigned>(kind) & 1) != 0) kind = kind >= Kind::kLoop ? Kind::kSingle : Kind::kLeaf;
    Node node{kind, count_for(kind, room.size), {}};
    if (kind < Kind::kSequence) return node;
    const Room inner{std::max(room.size / std::max(node.count, 1U), 1U), room.depth - (room.depth > 0),
                     room.forks - starts_threads(kind), room.outermost && kind == Kind::kSequence};
    for (unsigned left = std::clamp(node.count, 1U, dice_.from(1, 6)); left > 0; --left) {
      node.children.push_back(kind == Kind::kParallel ? build(pick(Kind::kLoop, Kind::kCancelledLoop), inner)
                                                      : for_one_task(inner));
    }
    return node;
  }

  Dice& dice_;
  std::uint32_t without_;
};

}  // namespace

unsigned Dice::scaled(unsigned most) { return from(1, std::min(most, 2U << below(std::bit_width(most)))); }

const char* name_of(Kind kind) {
  static constexpr const char* kNames[kKinds] = {
      "leaf",   "locked",  "maps",     "target-loop", "sequence",       "parallel", "parallel-loop", "cancelled-region",
      "league", "threads", "tasks",    "task-tree",   "task-reduction", "taskloop", "graph",         "cancelled-group",
      "loop",   "ordered", "doacross", "sections",    "single",         "barriers", "team-tasks",    "cancelled-loop"};
  return kNames[static_cast<unsigned>(kind)];
}

Node generate(Dice& dice, unsigned size, std::uint32_t without) {
  return Generator(dice, without).for_one_task({size});
}

void print(const Node& node, int indent) {
  std::printf("%*s%s x%u\n", indent, "", name_of(node.kind), node.count);
  for (const Node& child : node.children) print(child, indent + 2);
}

GraphTask plan_task(Instance graph, unsigned index) {
  Dice whole(graph.key);
  const unsigned cells = whole.scaled(kGraphCells);
  Dice dice(mix(index, graph.key));
  GraphTask task;
  if (dice.one_in(4))
    task.form = static_cast<GraphTask::Form>(dice.from(1, static_cast<unsigned>(GraphTask::Form::kTarget)));

  std::uint64_t taken = 0;
  const auto draw = [&](GraphTask::Cells& list, unsigned attempts) {
    for (; attempts > 0; --attempts) {
      const unsigned cell = dice.below(cells);
      if ((taken >> cell & 1) == 0) list.at[list.count++] = cell;
      taken |= std::uint64_t{1} << cell;
    }
  };
  if (task.form == GraphTask::Form::kTarget || task.form == GraphTask::Form::kDependObject) draw(task.inout, 1);
  if (task.form == GraphTask::Form::kTarget) return task;
  // Some graphs have long runs of tasks with one kind of dependence, which makes them wide.
  GraphTask::Cells* const favourites[] = {&task.mutex, &task.mutex, &task.in, &task.set};
  if (const unsigned favourite = whole.below(8); favourite < std::size(favourites) && !dice.one_in(10)) {
    draw(*favourites[favourite], dice.from(1, 2));
    return task;
  }
  draw(task.mutex, dice.one_in(4) ? dice.from(1, 2) : 0);
  draw(task.set, dice.one_in(5) ? 1 : 0);
  if (task.inout.count == 0) draw(task.inout, dice.below(3));
  draw(task.in, dice.below(4));
  return task;
}

std::vector<MapStep> plan_maps(Instance maps) {
  using enum MapStep::Action;
  Dice dice(maps.key);
  std::vector<MapStep> steps;
  unsigned references[kMapParts] = {};
  for (unsigned left = maps.count(); left > 0; --left) {
    const unsigned part = dice.below(kMapParts);
    const auto action = static_cast<MapStep::Action>(dice.from(0, static_cast<unsigned>(kKernelThroughMember)));
    const bool enters = action <= kEnterAlloc;
    const bool whole = enters && references[part] == 0;
    const unsigned offset = whole ? 0 : dice.below(kPartLength);
    steps.push_back({action, part * kPartLength + offset, whole ? kPartLength : dice.from(1, kPartLength - offset)});
    // New storage has no value until it gets one.
    if (action == kEnterAlloc && whole) steps.push_back({kUpdateTo, part * kPartLength, kPartLength});
    if (enters) ++references[part];
    if (action >= kExit && action <= kRelease && references[part] > 0) --references[part];
    if (action == kDelete) references[part] = 0;
  }
  for (unsigned part = 0; part < kMapParts; ++part) {
    steps.insert(steps.end(), references[part], {kExit, part * kPartLength, kPartLength});
  }
  return steps;
}

}  // namespace random_program
