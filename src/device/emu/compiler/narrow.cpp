#include "device/emu/compiler/narrow.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "device/emu/compiler/rewrite.hpp"

namespace heddle::device::emu {
namespace {

using llvm::CallBase;
using llvm::Function;
using llvm::Instruction;
using llvm::StringRef;
using llvm::Value;

constexpr StringRef kOneThread = "heddle-one-thread";
constexpr StringRef kFewTeams = "heddle-few-teams";

// Positions among the arguments of __kmpc_for_static_init_4 and its kin, and of __kmpc_parallel_60.
constexpr unsigned kSchedule = 2, kFirstBound = 3, kUpperBound = 5, kLastBound = 6;
constexpr unsigned kRegionBody = 5, kStrict = 9;
constexpr unsigned kOneBlockEach = 34;

StringRef callee_of(const Instruction& instruction) {
  const auto* const call = llvm::dyn_cast<CallBase>(&instruction);
  return call != nullptr ? call->getCalledOperand()->getName() : "";
}

bool calls_any(const Instruction& instruction, std::initializer_list<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) { return callee_of(instruction).starts_with(prefix); });
}

class Analysis {
 public:
  Narrowing of_kernel(Function& kernel) {
    llvm::SmallVector<CallBase*> loops;
    for (Instruction& instruction : llvm::instructions(kernel)) {
      if (calls_any(instruction, {"__kmpc_parallel_60"})) {
        CallBase* const loop = only_loop_of_region(llvm::cast<CallBase>(instruction));
        if (loop == nullptr) return Narrowing::kNone;
        loops.push_back(loop);
      } else if (!is_sequential_bookkeeping(instruction) && !is_plain(instruction)) {
        return Narrowing::kNone;
      }
    }
    if (loops.empty()) return Narrowing::kNone;
    // Otherwise each team has something of its own to do.
    const bool only_distributes =
        llvm::none_of(loops, heeds_upper_bound) && llvm::all_of(llvm::instructions(kernel), [](Instruction& each) {
          return calls_any(each, {"__kmpc_"}) || !writes_beyond_frame(each);
        });
    for (CallBase* loop : llvm::make_filter_range(loops, heeds_upper_bound)) {
      loop->setArgOperand(kSchedule, llvm::ConstantInt::get(loop->getArgOperand(kSchedule)->getType(), kOneBlockEach));
    }
    return only_distributes ? Narrowing::kFewTeams : Narrowing::kOneThread;
  }

 private:
  static bool is_sequential_bookkeeping(const Instruction& instruction) {
    return calls_any(instruction,
                     {"__kmpc_target_", "__kmpc_global_thread_num", "__kmpc_get_hardware_",
                      "__kmpc_distribute_static_init", "__kmpc_distribute_static_fini", "__kmpc_barrier_simple_"});
  }

  static bool writes_beyond_frame(const Instruction& instruction) {
    if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      return !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(store->getPointerOperand()));
    }
    return instruction.mayWriteToMemory() && !llvm::isAssumeLikeIntrinsic(&instruction);
  }

  /// Whether it does the same on any thread, and waits for no other.
  bool is_plain(const Instruction& instruction) {
    if (instruction.isVolatile() || instruction.isAtomic()) {
      return llvm::isa<llvm::AtomicRMWInst>(instruction) && instruction.use_empty();
    }
    const auto* const call = llvm::dyn_cast<CallBase>(&instruction);
    if (call == nullptr) return true;
    const Function* const callee = call->getCalledFunction();
    if (callee == nullptr || call->doesNotReturn()) return false;
    if (callee->isIntrinsic()) return !callee->isTargetIntrinsic();
    if (callee->isDeclaration()) return is_in_math_library(callee->getName().str());
    // Recursion finds the false that stands here meanwhile.
    if (const auto [known, is_new] = plain_.try_emplace(callee, false); !is_new) return known->second;
    const bool plain =
        !callee->getName().starts_with("__kmpc_") &&
        llvm::all_of(llvm::instructions(*callee), [&](const Instruction& each) { return is_plain(each); });
    return plain_[callee] = plain;
  }

  /// The call that starts the region's loop, if the region has no effect but that loop's iterations, and a thread takes
  /// nothing from one iteration to the next.
  CallBase* only_loop_of_region(CallBase& start) {
    auto* const body = llvm::dyn_cast<Function>(start.getArgOperand(kRegionBody));
    const auto* const strict = llvm::dyn_cast<llvm::Constant>(start.getArgOperand(kStrict));
    if (body == nullptr || body->isDeclaration() || strict == nullptr || !strict->isNullValue()) return nullptr;
    const llvm::LoopInfo loops((llvm::DominatorTree(*body)));
    CallBase* init = nullptr;
    for (Instruction& instruction : llvm::instructions(*body)) {
      const bool in_loop = loops.getLoopFor(instruction.getParent()) != nullptr;
      if (calls_any(instruction, {"__kmpc_for_static_init"})) {
        if (init != nullptr || in_loop) return nullptr;
        init = llvm::cast<CallBase>(&instruction);
      } else if (!calls_any(instruction, {"__kmpc_for_static_fini", "__kmpc_barrier", "__kmpc_global_thread_num"})) {
        if (!is_plain(instruction) || (!in_loop && writes_beyond_frame(instruction))) return nullptr;
      }
    }
    if (init == nullptr) return nullptr;
    const auto is_reset = [&](const Instruction& variable) {
      return !llvm::isa<llvm::AllocaInst>(variable) || is_bound(&variable, *init) ||
             lives_in_inner_scope(variable, loops);
    };
    const auto only_counts = [&](const llvm::Loop* loop) { return carries_only_bounds(*loop, *init); };
    return llvm::all_of(llvm::instructions(*body), is_reset) && llvm::all_of(loops, only_counts) ? init : nullptr;
  }

  static bool is_bound(const Value* address, const CallBase& init) {
    return llvm::any_of(llvm::seq_inclusive(kFirstBound, kLastBound), [&](unsigned index) {
      return init.getArgOperand(index)->stripPointerCasts() == address->stripPointerCasts();
    });
  }

  static bool lives_in_inner_scope(const Instruction& variable, const llvm::LoopInfo& loops) {
    return llvm::any_of(variable.users(), [&](const llvm::User* user) {
      const auto* const marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user);
      return marker != nullptr && marker->getIntrinsicID() == llvm::Intrinsic::lifetime_start &&
             loops.getLoopFor(marker->getParent()) != nullptr;
    });
  }

  /// The program cannot name the bounds, so a variable of its own never starts from one.
  static bool comes_from_bound(const Value* value, const CallBase& init) {
    if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(value))
      return is_bound(load->getPointerOperand(), init);
    return llvm::isa<llvm::CastInst, llvm::MinMaxIntrinsic>(value) &&
           llvm::any_of(llvm::cast<Instruction>(value)->operands(),
                        [&](const Value* operand) { return comes_from_bound(operand, init); });
  }

  static bool carries_only_bounds(const llvm::Loop& loop, const CallBase& init) {
    const llvm::BasicBlock* const entry = loop.getLoopPredecessor();
    return entry != nullptr && !loop.getHeader()->phis().empty() &&
           llvm::all_of(loop.getHeader()->phis(), [&](const llvm::PHINode& carried) {
             return comes_from_bound(carried.getIncomingValueForBlock(entry), init);
           });
  }

  /// Such a loop can take all its iterations as one chunk. The other kind is the inner one of a combined
  /// `distribute parallel for`, which runs to the end of its team's chunk.
  static bool heeds_upper_bound(const CallBase* init) {
    const Value* const upper = init->getArgOperand(kUpperBound)->stripPointerCasts();
    return llvm::any_of(llvm::instructions(*init->getFunction()), [&](const Instruction& each) {
      return llvm::isa<llvm::LoadInst>(each) && each.getOperand(0)->stripPointerCasts() == upper;
    });
  }

  llvm::DenseMap<const Function*, bool> plain_;
};

}  // namespace

void find_narrow_kernels(llvm::Module& module) {
  const llvm::GlobalVariable* const instrumentation = module.getNamedGlobal("__omp_rtl_debug_kind");
  if (instrumentation == nullptr || !instrumentation->getInitializer()->isNullValue()) return;
  Analysis analysis;
  for (Function& function : module) {
    if (function.getCallingConv() != llvm::CallingConv::PTX_Kernel) continue;
    const Narrowing narrowing = analysis.of_kernel(function);
    if (narrowing != Narrowing::kNone) function.addFnAttr(narrowing == Narrowing::kFewTeams ? kFewTeams : kOneThread);
  }
}

Narrowing narrowing_of(const Function& function) {
  if (function.hasFnAttribute(kFewTeams)) return Narrowing::kFewTeams;
  return function.hasFnAttribute(kOneThread) ? Narrowing::kOneThread : Narrowing::kNone;
}

void assume_one_thread(Function& kernel) {
  using namespace llvm::PatternMatch;
  // Clang steps an `int` counter by narrowing and widening it, which would keep the loop from using vectors.
  Value* counter = nullptr;
  const auto step =
      m_SExtLike(m_c_Add(m_NSWTrunc(m_Value(counter)), m_Intrinsic<llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x>()));
  for (Instruction& instruction : llvm::instructions(kernel)) {
    if (!match(&instruction, step) || counter->getType() != instruction.getType()) continue;
    instruction.replaceAllUsesWith(llvm::BinaryOperator::CreateNSWAdd(
        counter, llvm::ConstantInt::get(counter->getType(), 1), "", instruction.getIterator()));
  }
  for (Instruction& instruction : llvm::instructions(kernel)) {
    const auto* const call = llvm::dyn_cast<CallBase>(&instruction);
    const llvm::Intrinsic::ID name = call != nullptr ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic;
    if (name != llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x && name != llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x)
      continue;
    instruction.replaceAllUsesWith(
        llvm::ConstantInt::get(call->getType(), name == llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x ? 1 : 0));
  }
}

}  // namespace heddle::device::emu
