#include "device/cuda/unroll.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>

namespace heddle::device::cuda {
namespace {

using namespace llvm::PatternMatch;

constexpr std::size_t kLongestBody = 40;
constexpr unsigned kCopies = 8;

bool is_short_reading_loop(llvm::BasicBlock& block) {
  return llvm::is_contained(llvm::successors(&block), &block) && block.hasNPredecessors(2) &&
         block.sizeWithoutDebug() <= static_cast<std::ptrdiff_t>(kLongestBody) &&
         std::ranges::any_of(block, [](const auto& each) { return llvm::isa<llvm::LoadInst>(each); }) &&
         std::ranges::none_of(block, [](const auto& each) { return each.mayHaveSideEffects(); });
}

/// Clang widens an `int` counter at the end of each turn and narrows it again, which hides the trip count from LLVM.
void carry_narrow_counter(llvm::PHINode& wide, llvm::CastInst& widened, llvm::Instruction& narrowed) {
  llvm::BasicBlock* loop = wide.getParent();
  llvm::BasicBlock* entry = wide.getIncomingBlock(wide.getIncomingBlock(0) == loop ? 1 : 0);
  llvm::Value* first = wide.getIncomingValueForBlock(entry);
  auto* narrow = llvm::PHINode::Create(narrowed.getType(), 2, "", loop->begin());
  narrow->addIncoming(new llvm::TruncInst(first, narrowed.getType(), "", entry->getTerminator()->getIterator()), entry);
  narrow->addIncoming(widened.getOperand(0), loop);
  narrowed.replaceAllUsesWith(narrow);
  wide.replaceAllUsesWith(new llvm::SExtInst(narrow, wide.getType(), "", loop->getFirstInsertionPt()));
}

/// Whether a counter of `loop` steps by the team's size.
bool expose_counter(llvm::BasicBlock& loop) {
  const auto team_size = m_ZExtOrSelf(m_Intrinsic<llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x>());
  for (llvm::PHINode& counter : loop.phis()) {
    llvm::Value* next = counter.getIncomingValueForBlock(&loop);
    if (match(next, m_c_Add(m_Specific(&counter), team_size))) return true;
    // That the narrowing loses nothing makes it safe to undo.
    llvm::Instruction* narrowed = nullptr;
    const auto exact = m_CombineAnd(m_NSWTrunc(m_Specific(&counter)), m_Instruction(narrowed));
    if (match(next, m_SExtLike(m_c_Add(exact, team_size)))) {
      carry_narrow_counter(counter, *llvm::cast<llvm::CastInst>(next), *narrowed);
      return true;
    }
  }
  return false;
}

void request_unrolling(llvm::BasicBlock& loop) {
  llvm::LLVMContext& context = loop.getContext();
  auto* copies = llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), kCopies));
  llvm::MDNode* request = llvm::MDNode::get(context, {llvm::MDString::get(context, "llvm.loop.unroll.count"), copies});
  llvm::MDNode* properties = llvm::MDNode::getDistinct(context, {nullptr, request});
  properties->replaceOperandWith(0, properties);
  loop.getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, properties);
}

}  // namespace

bool mark_reading_loops(llvm::Module& module) {
  bool found = false;
  for (llvm::Function& function : module) {
    if (function.hasOptNone()) continue;
    for (llvm::BasicBlock& block : function) {
      if (!is_short_reading_loop(block) || !expose_counter(block)) continue;
      request_unrolling(block);
      found = true;
    }
  }
  return found;
}

}  // namespace heddle::device::cuda
