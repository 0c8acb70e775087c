#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <cstdlib>
#include <optional>
#include <vector>

/// Finds the ranges of memory that innermost loops sweep, so that each can be checked once, before its loop.
namespace heddle::instrument {

/// Loads, or stores from one line, that move through memory side by side. Loads touch no more than the range, and
/// stores touch all of it.
struct Sweep {
  std::vector<llvm::Instruction*> accesses;
  llvm::Value* begin;
  llvm::Value* size;
};

struct SweptLoop {
  llvm::Instruction* entry;  ///< The branch into it. The values here are ready by then.
  llvm::Value* is_long;      ///< Enough to repay a call for each sweep.
  std::vector<Sweep> reads;
  std::vector<Sweep> writes;  ///< None unless `reads` has all the loads, as a write that is noted early hides bad ones.
};

class SweepFinder {
 public:
  using IsChecked = llvm::function_ref<bool(llvm::Instruction&)>;

  SweepFinder(llvm::Function& function, llvm::FunctionAnalysisManager& analyses)
      : loops_(analyses.getResult<llvm::LoopAnalysis>(function)),
        tree_(analyses.getResult<llvm::DominatorTreeAnalysis>(function)),
        evolution_(analyses.getResult<llvm::ScalarEvolutionAnalysis>(function)),
        expander_(evolution_, "sweep", false) {}

  /// `is_checked` is asked about loads and stores.
  std::vector<SweptLoop> find(IsChecked is_checked) {
    std::vector<SweptLoop> found;
    for (llvm::Loop* loop : loops_.getLoopsInPreorder()) {
      if (!is_plain(*loop)) continue;
      if (std::optional<SweptLoop> swept = sweep(*loop, is_checked)) found.push_back(std::move(*swept));
    }
    return found;
  }

 private:
  static constexpr std::int64_t kLongestStride = 512;
  static constexpr std::uint64_t kFewestChecks = 32;

  /// The bytes that an access touches in the first iteration.
  struct Part {
    auto operator<=>(const Part&) const = default;

    std::int64_t begin;
    std::int64_t end;
    bool is_after_exit;  ///< So the last iteration leaves it out, as happens in unrolled loops.
  };

  /// Accesses with one stride. Their parts count from `start`.
  struct Group {
    const llvm::SCEV* start;
    std::int64_t stride;
    std::vector<llvm::Instruction*> accesses;
    std::vector<Part> parts;
  };

  /// Whether it runs to its end, and can neither synchronise nor touch the program's memory unseen.
  static bool is_plain(const llvm::Loop& loop) {
    const auto is_harmless = [](const llvm::Instruction& instruction) {
      if (instruction.isVolatile() || instruction.isAtomic()) return false;
      const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr) return true;
      const llvm::MemoryEffects effects = call->getMemoryEffects().getWithoutLoc(llvm::IRMemLocation::ErrnoMem);
      return call->willReturn() && call->doesNotThrow() &&
             (llvm::isa<llvm::IntrinsicInst>(call) ? effects.onlyAccessesInaccessibleMem()
                                                   : effects.doesNotAccessMemory());
    };
    return loop.isInnermost() && loop.getLoopLatch() != nullptr && loop.getExitingBlock() != nullptr &&
           llvm::all_of(loop.blocks(),
                        [&](const llvm::BasicBlock* block) { return llvm::all_of(*block, is_harmless); });
  }

  static bool share_line(const llvm::DebugLoc& one, const llvm::DebugLoc& other) {
    return one && other ? one.getLine() == other.getLine() && one.getScope() == other.getScope() : !one && !other;
  }

  /// False if its addresses do not advance in short, even steps.
  bool join(std::vector<Group>& groups, llvm::Instruction& access, const llvm::Loop& loop) {
    const llvm::SCEV* start = evolution_.getSCEV(llvm::getLoadStorePointerOperand(&access));
    std::int64_t stride = 0;
    if (const auto* walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(start); walk != nullptr && walk->getLoop() == &loop) {
      const auto* const step = llvm::dyn_cast<llvm::SCEVConstant>(walk->getStepRecurrence(evolution_));
      if (step == nullptr || step->getAPInt().abs().ugt(kLongestStride)) return false;
      start = walk->getStart();
      stride = step->getAPInt().getSExtValue();
    }
    const llvm::TypeSize size = access.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access));
    if (size.isScalable() || !is_known_before(start, loop)) return false;

    std::int64_t offset = 0;
    auto group = llvm::find_if(groups, [&](const Group& each) {
      const std::optional<llvm::APInt> distance = evolution_.computeConstantDifference(start, each.start);
      if (each.stride != stride || !distance || distance->abs().ugt(kLongestStride)) return false;
      if (llvm::isa<llvm::StoreInst>(access) && !share_line(access.getDebugLoc(), each.accesses[0]->getDebugLoc()))
        return false;
      offset = distance->getSExtValue();
      return true;
    });
    if (group == groups.end()) group = groups.insert(group, {start, stride});
    group->accesses.push_back(&access);
    group->parts.push_back({offset, offset + static_cast<std::int64_t>(size.getFixedValue()),
                            tree_.properlyDominates(loop.getExitingBlock(), access.getParent())});
    return true;
  }

  bool is_known_before(const llvm::SCEV* value, const llvm::Loop& loop) const {
    return !llvm::isa<llvm::SCEVCouldNotCompute>(value) && evolution_.isLoopInvariant(value, &loop) &&
           expander_.isSafeToExpandAt(value, loop.getLoopPreheader()->getTerminator());
  }

  /// Nothing if stores leave gaps, or if most of the range lies between the loads.
  std::optional<Sweep> measure(Group& group, llvm::Value* repeats, llvm::IRBuilder<>& builder) {
    llvm::sort(group.parts);
    const std::int64_t low = group.parts.front().begin;
    struct Cover {
      std::int64_t high;
      bool has_gaps = false;
    };
    const auto extend = [](Cover& cover, const Part& part) {
      cover = {std::max(cover.high, part.end), cover.has_gaps || part.begin > cover.high};
    };
    Cover all{low};
    Cover last{low};  // In the last iteration.
    for (const Part& part : group.parts) {
      if (part.is_after_exit && group.stride < 0) return std::nullopt;
      extend(all, part);
      if (!part.is_after_exit) extend(last, part);
    }
    const std::int64_t step = std::abs(group.stride);
    const bool is_dense = llvm::isa<llvm::StoreInst>(group.accesses[0])
                              ? !all.has_gaps && !last.has_gaps && all.high - low >= step
                              : step <= 64 * std::ssize(group.accesses);
    if (!is_dense) return std::nullopt;
    llvm::Value* const start = expander_.expandCodeFor(group.start, nullptr, builder.GetInsertPoint());
    llvm::Value* const first =
        builder.CreateAdd(builder.CreatePtrToInt(start, builder.getInt64Ty()), builder.getInt64(low));
    llvm::Value* const travel = builder.CreateMul(repeats, builder.getInt64(step));
    return Sweep{group.accesses, group.stride < 0 ? builder.CreateSub(first, travel) : first,
                 builder.CreateAdd(travel, builder.getInt64(std::max(last.high, all.high - step) - low))};
  }

  std::optional<SweptLoop> sweep(llvm::Loop& loop, IsChecked is_checked) {
    if (loop.getLoopPreheader() == nullptr && InsertPreheaderForLoop(&loop, &tree_, &loops_, nullptr, false) == nullptr)
      return std::nullopt;
    if (!tree_.dominates(loop.getExitingBlock(), loop.getLoopLatch())) return std::nullopt;
    const llvm::SCEV* const count = evolution_.getBackedgeTakenCount(&loop);
    if (!is_known_before(count, loop) || evolution_.getTypeSizeInBits(count->getType()) > 64) return std::nullopt;

    std::vector<Group> loads;
    std::vector<Group> stores;
    bool has_all_loads = true;
    for (llvm::BasicBlock* block : loop.blocks()) {
      for (llvm::Instruction& access : *block) {
        if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) || !is_checked(access)) continue;
        if (llvm::isa<llvm::LoadInst>(access)) {
          has_all_loads &= join(loads, access, loop);
        } else if (tree_.dominates(block, loop.getLoopLatch())) {
          join(stores, access, loop);
        }
      }
    }

    SweptLoop swept{loop.getLoopPreheader()->getTerminator()};
    llvm::IRBuilder<> builder(swept.entry);
    if (loads.empty() && (stores.empty() || !has_all_loads)) return std::nullopt;
    llvm::Value* const repeats =
        builder.CreateZExt(expander_.expandCodeFor(count, nullptr, swept.entry), builder.getInt64Ty());
    std::uint64_t widest = 1;
    const auto add = [&](std::vector<Sweep>& sweeps, Group& group) {
      if (std::optional<Sweep> each = measure(group, repeats, builder)) sweeps.push_back(std::move(*each));
      widest = std::max<std::uint64_t>(widest, group.accesses.size());
    };
    for (Group& group : loads) add(swept.reads, group);
    if (has_all_loads && swept.reads.size() == loads.size()) {
      for (Group& group : stores) add(swept.writes, group);
    }
    // With an upper limit too, so that no size wraps round.
    swept.is_long = builder.CreateICmpULT(builder.CreateSub(repeats, builder.getInt64(kFewestChecks / widest + 1)),
                                          builder.getInt64(std::uint64_t{1} << 40));
    return swept;
  }

  llvm::LoopInfo& loops_;
  llvm::DominatorTree& tree_;
  llvm::ScalarEvolution& evolution_;
  llvm::SCEVExpander expander_;
};

}  // namespace heddle::instrument
