#include "device/emu/compiler/instructions.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/Regex.h>

namespace heddle::device::emu {
namespace {

using llvm::StringRef;
using llvm::Value;

constexpr StringRef kIntrinsicPrefix = "llvm.nvvm.";

/// Understands one instruction whose operands come in the order of the intrinsic with its name. Any other text gives
/// an instruction with no words.
GpuInstruction decode_assembly(StringRef text, llvm::CallInst& call) {
  static const llvm::Regex special_register(R"(^mov\.[bu](32|64)[[:space:]]+\$0,[[:space:]]*%+([a-z0-9_.]+);?$)");
  static const llvm::Regex without_inputs(R"(^((nanosleep|membar|fence|activemask|exit)[a-z0-9_.]*)[^;]*;?$)");
  static const llvm::Regex floating(R"(^([a-z0-9.]+\.f(32|64))[[:space:]]+\$0(, *\$1(, *\$2(, *\$3)?)?);?$)");

  GpuInstruction instruction{.operands = llvm::SmallVector<Value*, 4>(call.args()), .type = call.getType()};
  llvm::SmallVector<StringRef> match;
  if (special_register.match(text, &match)) {
    instruction.words = {"read", "ptx", "sreg"};
    llvm::SplitString(match[2], instruction.words, "._");
  } else if (without_inputs.match(text, &match) || floating.match(text, &match)) {
    match[1].split(instruction.words, '.');
  }
  return instruction;
}

StringRef assembly_text(const llvm::CallInst& call) {
  return StringRef(llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->getAsmString()).trim();
}

class Lowering {
 public:
  Lowering(llvm::CallInst& call, const GpuInstruction& instruction, Value* thread, std::uint32_t site)
      : emit_(&call), instruction_(instruction), thread_(thread), site_(site) {}

  /// Null if it cannot be emulated. Otherwise its result, or any value if it has none.
  Value* lower() {
    const StringRef name = instruction_.word(0);
    if (name == "read") return special_register(instruction_.word(3), instruction_.word(4));
    if (name == "barrier" && instruction_.word(1) == "cta") return barrier();
    if (name == "bar" && instruction_.word(1) == "warp") return meet(WarpOperation::kSync, operand(0), number(0));
    if (name == "activemask") return active_mask();
    if (name == "shfl") return shuffle();
    if (name == "vote") return vote();
    if (name == "match") return match();
    if (name == "redux") return reduce();
    if (name == "elect") return elect();
    if (name == "membar" || name == "fence") return fence();
    if (name == "atomic") return scoped_atomic();
    if (name == "isspacep") return is_in_space();
    if (name == "ldu") return emit_.CreateLoad(instruction_.type, operand(0));
    if (name == "exit") return emit_.call_service("exit", emit_.getVoidTy());
    // Hints. A sleep may last no time at all, and a loop around one yields.
    if (name == "nanosleep" || name.starts_with("prefetch")) return number(0);
    return lower_arithmetic(emit_, instruction_);
  }

 private:
  Value* operand(std::size_t index) const { return instruction_.operands[index]; }
  Value* number(std::uint32_t value) { return emit_.getInt32(value); }
  Value* number_register(std::size_t offset) { return emit_.fixed_register(offset, emit_.getInt32Ty()); }
  Value* thread() { return thread_ != nullptr ? thread_ : number_register(offsetof(Registers, thread)); }
  Value* lane() { return emit_.CreateAnd(thread(), kWarpSize - 1); }
  Value* active_mask() { return emit_.call_service("active_mask", emit_.getInt32Ty(), {number(site_)}); }

  Value* pair(Value* first, Value* second) {
    return emit_.CreateInsertValue(emit_.CreateInsertValue(llvm::PoisonValue::get(instruction_.type), first, 0), second,
                                   1);
  }

  Value* special_register(StringRef name, StringRef part) {
    Value* const value = name == "lanemask" ? lane_mask(part) : plain_register(name, part);
    return value != nullptr ? emit_.CreateZExtOrTrunc(value, instruction_.type) : nullptr;
  }

  /// OpenMP launches have one dimension.
  Value* plain_register(StringRef name, StringRef axis) {
    if (name == "tid") return axis == "x" ? thread() : number(0);
    if (name == "ntid") return axis == "x" ? number_register(offsetof(Registers, threads)) : number(1);
    if (name == "ctaid") return axis == "x" ? number_register(offsetof(Registers, team)) : number(0);
    if (name == "nctaid") return axis == "x" ? number_register(offsetof(Registers, teams)) : number(1);
    if (name == "gridid") return number_register(offsetof(Registers, grid));
    if (name == "laneid") return lane();
    if (name == "warpsize") return number(kWarpSize);
    if (name == "warpid") return emit_.CreateUDiv(thread(), number(kWarpSize));
    if (name == "nwarpid") return number(kMaxTeamSize / kWarpSize);
    if (name == "smid") return number(0);
    if (name == "nsmid") return number(1);
    if (name.starts_with("dynamic")) return number_register(offsetof(Registers, dynamic_shared_bytes));
    if (name == "clock" || name == "clock64" || (name == "globaltimer" && axis != "hi")) {
      return emit_.call_service("clock", emit_.getInt64Ty());
    }
    return nullptr;
  }

  Value* lane_mask(StringRef relation) {
    Value* const own = emit_.CreateShl(number(1), lane());
    Value* const below = emit_.CreateSub(own, number(1));
    if (relation == "eq") return own;
    if (relation == "lt") return below;
    if (relation == "ge") return emit_.CreateNot(below);
    Value* const up_to_own = emit_.CreateOr(own, below);
    return relation == "le" ? up_to_own : emit_.CreateNot(up_to_own);
  }

  Value* barrier() {
    const bool counted = instruction_.has("count");
    const bool votes = instruction_.has("red");
    BarrierKind kind = instruction_.has("aligned") && !counted ? BarrierKind::kAligned : BarrierKind::kSync;
    if (instruction_.has("arrive")) kind = BarrierKind::kArrive;
    Value* const vote = votes ? emit_.CreateZExt(instruction_.operands.back(), emit_.getInt32Ty()) : number(0);
    Value* const tally = emit_.call_service(
        "barrier", emit_.getInt64Ty(),
        {number(static_cast<std::uint32_t>(kind)), operand(0), counted ? operand(1) : number(0), vote, number(site_)});
    if (instruction_.has("and")) return emit_.CreateIsNull(emit_.CreateLShr(tally, 32));
    Value* const in_favour = emit_.CreateTrunc(tally, emit_.getInt32Ty());
    return instruction_.has("or") ? emit_.CreateIsNotNull(in_favour) : in_favour;
  }

  Value* meet(WarpOperation operation, Value* members, Value* value, Value* source = nullptr) {
    // An undefined value is harmless to a GPU as long as no lane uses it.
    Value* const wide = emit_.CreateZExt(emit_.CreateFreeze(value), emit_.getInt64Ty());
    Value* const result = emit_.call_service(
        "meet", emit_.getInt64Ty(),
        {number(static_cast<std::uint32_t>(operation)), members, wide, source != nullptr ? source : number(0)});
    return operation == WarpOperation::kShuffle ? emit_.CreateTrunc(result, value->getType())
                                                : emit_.CreateTrunc(result, emit_.getInt32Ty());
  }

  /// The forms from before Volta name no lanes, and act on those that happen to be together.
  Value* members() { return instruction_.has("sync") ? operand(0) : active_mask(); }

  /// The source lane is as the PTX manual defines it under shfl.sync.
  Value* shuffle() {
    const auto operands = llvm::ArrayRef(instruction_.operands).take_back(3);
    Value* const own = lane();
    Value* const distance = emit_.CreateAnd(operands[1], kWarpSize - 1);
    Value* const segment_bits = emit_.CreateAnd(emit_.CreateLShr(operands[2], 8), kWarpSize - 1);
    const auto in_own_segment = [&](Value* index) {
      return emit_.CreateOr(emit_.CreateAnd(own, segment_bits), emit_.CreateAnd(index, emit_.CreateNot(segment_bits)));
    };
    Value* const bound = in_own_segment(emit_.CreateAnd(operands[2], kWarpSize - 1));
    Value* const wanted = instruction_.has("up")     ? emit_.CreateSub(own, distance)
                          : instruction_.has("down") ? emit_.CreateAdd(own, distance)
                          : instruction_.has("bfly") ? emit_.CreateXor(own, distance)
                                                     : in_own_segment(distance);
    Value* const in_range =
        instruction_.has("up") ? emit_.CreateICmpSGE(wanted, bound) : emit_.CreateICmpSLE(wanted, bound);
    llvm::Type* const integer = emit_.getIntNTy(operands[0]->getType()->getScalarSizeInBits());
    Value* const bits = meet(WarpOperation::kShuffle, members(), emit_.CreateBitCast(operands[0], integer),
                             emit_.CreateSelect(in_range, wanted, own));
    Value* const result = emit_.CreateBitCast(bits, operands[0]->getType());
    return instruction_.type->isStructTy() ? pair(result, in_range) : result;
  }

  Value* vote() {
    const auto operation = llvm::StringSwitch<WarpOperation>(instruction_.word(1))
                               .Case("all", WarpOperation::kAll)
                               .Case("any", WarpOperation::kAny)
                               .Case("uni", WarpOperation::kUniform)
                               .Default(WarpOperation::kBallot);
    return emit_.CreateTrunc(meet(operation, members(), instruction_.operands.back()), instruction_.type);
  }

  Value* match() {
    if (instruction_.has("any")) return meet(WarpOperation::kMatchAny, operand(0), operand(1));
    Value* const lanes = meet(WarpOperation::kMatchAll, operand(0), operand(1));
    return pair(lanes, emit_.CreateIsNotNull(lanes));
  }

  Value* reduce() {
    const auto operation = llvm::StringSwitch<std::optional<WarpOperation>>(instruction_.word(2))
                               .Case("add", WarpOperation::kAdd)
                               .Case("and", WarpOperation::kAnd)
                               .Case("or", WarpOperation::kOr)
                               .Case("xor", WarpOperation::kXor)
                               .Case("min", WarpOperation::kMin)
                               .Case("max", WarpOperation::kMax)
                               .Case("umin", WarpOperation::kUnsignedMin)
                               .Case("umax", WarpOperation::kUnsignedMax)
                               .Default(std::nullopt);
    return operation ? meet(*operation, operand(1), operand(0)) : nullptr;
  }

  Value* elect() {
    Value* const leader = meet(WarpOperation::kUnsignedMin, operand(0), lane());
    return pair(leader, emit_.CreateICmpEQ(leader, lane()));
  }

  /// A whole team runs on one host thread.
  Value* fence() {
    return emit_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent,
                             instruction_.has("cta") ? llvm::SyncScope::SingleThread : llvm::SyncScope::System);
  }

  Value* scoped_atomic() {
    using Operation = llvm::AtomicRMWInst;
    constexpr auto kOrdering = llvm::AtomicOrdering::Monotonic;
    if (instruction_.has("cas")) {
      return emit_.CreateExtractValue(
          emit_.CreateAtomicCmpXchg(operand(0), operand(1), operand(2), {}, kOrdering, kOrdering), 0);
    }
    const auto operation = llvm::StringSwitch<Operation::BinOp>(instruction_.word(1))
                               .Case("add", instruction_.has("f") ? Operation::FAdd : Operation::Add)
                               .Case("exch", Operation::Xchg)
                               .Case("max", Operation::Max)
                               .Case("min", Operation::Min)
                               .Case("inc", Operation::UIncWrap)
                               .Case("dec", Operation::UDecWrap)
                               .Case("and", Operation::And)
                               .Case("or", Operation::Or)
                               .Default(Operation::Xor);
    return emit_.CreateAtomicRMW(operation, operand(0), operand(1), {}, kOrdering);
  }

  Value* is_in_space() {
    const auto pointer_register = [&](std::size_t offset) { return emit_.fixed_register(offset, emit_.getPtrTy()); };
    const auto between = [&](Value* begin, Value* end) {
      return emit_.CreateAnd(emit_.CreateICmpUGE(operand(0), begin), emit_.CreateICmpULT(operand(0), end));
    };
    if (instruction_.has("const")) return nullptr;
    Value* const stack = pointer_register(offsetof(Registers, stack_limit));
    Value* const local = between(stack, emit_.CreateConstGEP1_64(emit_.getInt8Ty(), stack, kMaxStackBytes));
    Value* const shared =
        between(pointer_register(offsetof(Registers, shared)), pointer_register(offsetof(Registers, shared_end)));
    if (instruction_.has("global")) return emit_.CreateNot(emit_.CreateOr(local, shared));
    return instruction_.has("local") ? local : shared;
  }

  Emitter emit_;
  const GpuInstruction& instruction_;
  Value* thread_;
  std::uint32_t site_;
};

void replace(llvm::CallInst& call, Value* replacement) {
  if (!call.getType()->isVoidTy()) call.replaceAllUsesWith(replacement);
  call.eraseFromParent();
}

void replace_with_failure(llvm::CallInst& call, const llvm::Twine& cause) {
  Emitter(&call).fail(cause);
  replace(call, call.getType()->isVoidTy() ? nullptr : llvm::PoisonValue::get(call.getType()));
}

void lower_call(llvm::CallInst& call, Value* thread, std::uint32_t& next_site) {
  const llvm::Intrinsic::ID intrinsic = call.getIntrinsicID();
  if (intrinsic == llvm::Intrinsic::trap || intrinsic == llvm::Intrinsic::debugtrap ||
      intrinsic == llvm::Intrinsic::ubsantrap) {
    replace_with_failure(call, "a thread trapped");
    return;
  }
  if (call.isInlineAsm() && assembly_text(call).rtrim(';') == "trap") {
    replace_with_failure(call, "a thread trapped");
    return;
  }
  const std::optional<GpuInstruction> instruction = decode(call);
  if (!instruction) return;
  if (Value* const result = Lowering(call, *instruction, thread, next_site++).lower()) {
    replace(call, result);
  } else if (call.isInlineAsm()) {
    replace_with_failure(call, "the emulator cannot run the inline PTX '" + assembly_text(call) + "'");
  } else {
    replace_with_failure(call, "the emulator cannot run the instruction '" + call.getCalledFunction()->getName() + "'");
  }
}

bool is_shuffle(const llvm::Instruction& instruction) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::nvvm_shfl_sync_down_i32;
}

/// The shuffle before `second` that goes to the same lane, if nothing between them needs its result or has an effect.
llvm::CallInst* other_half_of(llvm::CallInst& second) {
  llvm::Instruction* earlier = second.getPrevNode();
  while (earlier != nullptr && !earlier->mayHaveSideEffects()) earlier = earlier->getPrevNode();
  if (earlier == nullptr || !is_shuffle(*earlier)) return nullptr;
  const auto is_alike = [&](unsigned index) { return earlier->getOperand(index) == second.getOperand(index); };
  const auto comes_later = [&](const llvm::User* user) {
    const auto* const instruction = llvm::cast<llvm::Instruction>(user);
    return instruction->getParent() != second.getParent() || second.comesBefore(instruction);
  };
  return is_alike(0) && is_alike(2) && is_alike(3) && llvm::all_of(earlier->users(), comes_later)
             ? llvm::cast<llvm::CallInst>(earlier)
             : nullptr;
}

/// A GPU shuffles a 64-bit value in two halves. Here one meeting of the warp carries both.
void lower_wide_shuffles(llvm::Function& function, Value* thread) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::CallInst* const low =
        is_shuffle(instruction) ? other_half_of(llvm::cast<llvm::CallInst>(instruction)) : nullptr;
    if (low == nullptr) continue;
    auto& high = llvm::cast<llvm::CallInst>(instruction);
    Emitter emit(&high);
    const auto widened = [&](const llvm::CallInst& half) {
      return emit.CreateZExt(emit.CreateFreeze(half.getOperand(1)), emit.getInt64Ty());
    };
    GpuInstruction both = decode(high).value_or(GpuInstruction{});
    both.operands[1] = emit.CreateOr(widened(*low), emit.CreateShl(widened(high), 32));
    Value* const result = Lowering(high, both, thread, 0).lower();
    replace(*low, emit.CreateTrunc(result, emit.getInt32Ty()));
    replace(high, emit.CreateTrunc(emit.CreateLShr(result, 32), emit.getInt32Ty()));
  }
}

/// A team runs on one host thread. The host's code generator would drop a fence of any scope that it does not know.
void translate_scope(llvm::Instruction& atomic) {
  const std::optional<llvm::SyncScope::ID> scope = llvm::getAtomicSyncScopeID(&atomic);
  if (!scope || *scope == llvm::SyncScope::SingleThread) return;
  llvm::setAtomicSyncScopeID(&atomic, has_team_scope(atomic) ? llvm::SyncScope::SingleThread : llvm::SyncScope::System);
}

}  // namespace

std::optional<GpuInstruction> decode(llvm::CallInst& call) {
  if (call.isInlineAsm()) {
    // With no text and no operands it only holds back the optimiser, as it does on the host.
    if (assembly_text(call).empty() && call.arg_empty() && call.getType()->isVoidTy()) return std::nullopt;
    return decode_assembly(assembly_text(call), call);
  }
  StringRef name = call.getCalledFunction() != nullptr ? call.getCalledFunction()->getName() : "";
  if (!name.consume_front(kIntrinsicPrefix)) return std::nullopt;
  GpuInstruction instruction{.operands = llvm::SmallVector<Value*, 4>(call.args()), .type = call.getType()};
  name.split(instruction.words, '.');
  return instruction;
}

void lower_instructions(llvm::Function& function, Value* thread, std::uint32_t& next_site) {
  lower_wide_shuffles(function, thread);
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      lower_call(*call, thread, next_site);
    } else {
      translate_scope(instruction);
    }
  }
}

}  // namespace heddle::device::emu
