// A random OpenMP program is a tree of constructs, each of which gives a value. The interpreter runs it with real
// directives, and the model computes the same value with none. Values travel through plain memory, so only the
// guarantees of the constructs make them arrive.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace random_program {

using Value = std::uint64_t;

#pragma omp begin declare target
/// Depends on the order of its arguments.
inline Value mix(Value left, Value right) {
  Value bits = (left ^ (left >> 29)) * 0xd6e8feb86659fd93 + right + 1;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}
#pragma omp end declare target

/// The same numbers for the same seed, with every compiler and library.
class Dice {
 public:
  explicit Dice(Value seed) : state_(seed) {}

  unsigned below(unsigned limit) { return (state_ = mix(state_, 0xd1ce)) % limit; }
  unsigned from(unsigned least, unsigned most) { return least + below(most - least + 1); }
  bool one_in(unsigned odds) { return below(odds) == 0; }
  /// From 1 to `most`, with each order of magnitude about as likely as the next.
  unsigned scaled(unsigned most);

 private:
  Value state_;
};

// clang-format off
enum class Kind {
  // These have no children.
  kLeaf, kLocked, kMaps, kTargetLoop,
  // One task meets these.
  kSequence, kParallel, kParallelLoop, kCancelledRegion, kLeague, kThreads,
  kTasks, kTaskTree, kTaskReduction, kTaskloop, kGraph, kCancelledGroup,
  // A whole team meets these, as children of kParallel.
  kLoop, kOrdered, kDoacross, kSections, kSingle, kBarriers, kTeamTasks, kCancelledLoop,
};
// clang-format on
inline constexpr unsigned kKinds = static_cast<unsigned>(Kind::kCancelledLoop) + 1;
const char* name_of(Kind kind);

/// A construct with `count` items (iterations, tasks, steps), which run its children in turn.
struct Node {
  Kind kind = Kind::kLeaf;
  unsigned count = 0;
  std::vector<Node> children;
};

/// One execution of a node. Clauses are drawn from the key, so they differ between executions.
struct Instance {
  const Node* node;
  Value key;

  unsigned count() const { return node->count; }
  Instance item(unsigned index) const { return {&node->children[index % node->children.size()], mix(key, index)}; }
};

/// A tree that runs about `size` leaves at most. It has no kind whose bit is set in `without`.
Node generate(Dice& dice, unsigned size, std::uint32_t without);
void print(const Node& node, int indent = 0);

inline constexpr unsigned kDoacrossColumns = 3;
inline constexpr unsigned kLocks = 7;

/// A task in a graph of dependences. No cell is in two of its lists.
struct GraphTask {
  enum class Form { kDeferred, kUndeferred, kAfterTaskwait, kDependObject, kDetached, kAllMemory, kTarget };
  struct Cells {
    int count = 0;
    unsigned at[3] = {};

    const unsigned* begin() const { return at; }
    const unsigned* end() const { return at + count; }
  };

  Form form = Form::kDeferred;
  Cells in, inout, mutex, set;
};
inline constexpr unsigned kGraphCells = 64;
GraphTask plan_task(Instance graph, unsigned index);

/// One construct on a section of an array. Each part of the array is mapped whole or not at all.
struct MapStep {
  // clang-format off
  enum class Action {
    kEnter, kEnterAlways, kEnterAlloc, kExit, kExitAlways, kRelease, kDelete, kUpdateTo, kUpdateFrom,
    kHostWrites, kKernel, kKernelTo, kKernelFrom, kKernelAlways, kKernelNowait, kKernelInData, kKernelThroughMember,
  };
  // clang-format on

  Action action;
  unsigned first, length;
};
inline constexpr unsigned kMapParts = 3, kPartLength = 24;
using MappedArray = std::array<Value, std::size_t{kMapParts} * kPartLength>;
/// Valid steps that leave nothing mapped.
std::vector<MapStep> plan_maps(Instance maps);

/// What a program leaves behind besides its value.
struct Effects {
  Value leaves = 0;
  std::array<Value, kLocks> guarded{};

  bool operator==(const Effects&) const = default;
};

/// Runs programs serially.
struct Model {
  bool has_device_memory;
  Effects effects;

  Value run(Instance instance);
};

}  // namespace random_program
