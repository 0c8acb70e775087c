// The GPU instructions that only compute. They mostly come from NVIDIA's math library. An approximate one gives the
// host's accurate answer, which is within its bounds.

#include <llvm/ADT/StringSwitch.h>

#include "device/emu/compiler/instructions.hpp"

namespace heddle::device::emu {
namespace {

using llvm::StringRef;
using llvm::Value;
using Operands = llvm::SmallVector<Value*, 4>;
namespace intrinsic = llvm::Intrinsic;

llvm::RoundingMode rounding_of(const GpuInstruction& instruction) {
  if (instruction.has("rz")) return llvm::RoundingMode::TowardZero;
  if (instruction.has("rm")) return llvm::RoundingMode::TowardNegative;
  if (instruction.has("rp")) return llvm::RoundingMode::TowardPositive;
  return llvm::RoundingMode::NearestTiesToEven;
}

Value* flush_subnormal(Emitter& emit, Value* value) {
  if (!value->getType()->isFloatingPointTy()) return value;
  return emit.CreateSelect(emit.createIsFPClass(value, llvm::fcSubnormal),
                           emit.CreateCopySign(llvm::ConstantFP::getZero(value->getType()), value), value);
}

Value* saturate(Emitter& emit, Value* value) {
  return emit.CreateMinNum(emit.CreateMaxNum(value, llvm::ConstantFP::getZero(value->getType())),
                           llvm::ConstantFP::get(value->getType(), 1.0));
}

/// Through volatile memory, so that the optimiser can neither fold what uses it nor move that past a change of mode.
Value* pin(Emitter& emit, Value* value) {
  llvm::BasicBlock& entry = emit.GetInsertBlock()->getParent()->getEntryBlock();
  Value* const slot = Emitter(&entry, entry.begin()).CreateAlloca(value->getType());
  emit.CreateStore(value, slot, true);
  return emit.CreateLoad(value->getType(), slot, true);
}

void set_rounding(Emitter& emit, llvm::RoundingMode mode) {
  emit.CreateIntrinsic(intrinsic::set_rounding, {emit.getInt32(static_cast<std::uint32_t>(mode))});
}

/// Saturates, and takes NaN to zero.
Value* to_integer(Emitter& emit, const GpuInstruction& instruction, Value* value) {
  const intrinsic::ID round = instruction.has("rz")   ? intrinsic::trunc
                              : instruction.has("rm") ? intrinsic::floor
                              : instruction.has("rp") ? intrinsic::ceil
                                                      : intrinsic::roundeven;
  const bool is_unsigned = instruction.word(0).contains("2u");
  return emit.CreateIntrinsic(instruction.type, is_unsigned ? intrinsic::fptoui_sat : intrinsic::fptosi_sat,
                              {emit.CreateUnaryIntrinsic(round, value)});
}

/// In whatever rounding mode is set.
Value* floating_result(Emitter& emit, StringRef name, const Operands& in, llvm::Type* type) {
  const intrinsic::ID same = llvm::StringSwitch<intrinsic::ID>(name)
                                 .Case("fma", intrinsic::fma)
                                 .Case("sqrt", intrinsic::sqrt)
                                 .Case("floor", intrinsic::floor)
                                 .Case("ceil", intrinsic::ceil)
                                 .Case("trunc", intrinsic::trunc)
                                 .Case("round", intrinsic::roundeven)
                                 .Cases({"fabs", "abs"}, intrinsic::fabs)
                                 .Case("fmin", intrinsic::minimumnum)
                                 .Case("fmax", intrinsic::maximumnum)
                                 .Case("ex2", intrinsic::exp2)
                                 .Case("lg2", intrinsic::log2)
                                 .Case("sin", intrinsic::sin)
                                 .Case("cos", intrinsic::cos)
                                 .Case("tanh", intrinsic::tanh)
                                 .Default(intrinsic::not_intrinsic);
  if (same != intrinsic::not_intrinsic) return emit.CreateIntrinsic(type, same, in);
  Value* const one = llvm::ConstantFP::get(type, 1.0);
  if (name == "add") return emit.CreateFAdd(in[0], in[1]);
  if (name == "sub") return emit.CreateFSub(in[0], in[1]);
  if (name == "mul") return emit.CreateFMul(in[0], in[1]);
  if (name == "div") return emit.CreateFDiv(in[0], in[1]);
  if (name == "rcp") return emit.CreateFDiv(one, in[0]);
  if (name == "rsqrt") return emit.CreateFDiv(one, emit.CreateUnaryIntrinsic(intrinsic::sqrt, in[0]));
  if (name == "saturate") return saturate(emit, in[0]);
  if (name == "d2f") return emit.CreateFPTrunc(in[0], type);
  if (llvm::is_contained({"i2f", "i2d", "ll2f", "ll2d"}, name)) return emit.CreateSIToFP(in[0], type);
  if (llvm::is_contained({"ui2f", "ui2d", "ull2f", "ull2d"}, name)) return emit.CreateUIToFP(in[0], type);
  return nullptr;
}

Value* lower_floating(Emitter& emit, const GpuInstruction& instruction, Operands in) {
  if (llvm::any_of(std::array{"relu", "nan", "xorsign"}, [&](StringRef word) { return instruction.has(word); })) {
    return nullptr;
  }
  const llvm::RoundingMode mode = rounding_of(instruction);
  const bool directed = mode != llvm::RoundingMode::NearestTiesToEven;
  if (directed) {
    set_rounding(emit, mode);
    for (Value*& operand : in) operand = pin(emit, operand);
  }
  Value* result = floating_result(emit, instruction.word(0), in, instruction.type);
  if (result == nullptr) return nullptr;
  if (directed) {
    result = pin(emit, result);
    set_rounding(emit, llvm::RoundingMode::NearestTiesToEven);
  }
  if (instruction.has("ftz")) result = flush_subnormal(emit, result);
  return instruction.has("sat") ? saturate(emit, result) : result;
}

Value* join_halves(Emitter& emit, Value* low, Value* high) {
  return emit.CreateOr(emit.CreateZExt(low, emit.getInt64Ty()),
                       emit.CreateShl(emit.CreateZExt(high, emit.getInt64Ty()), 32));
}

/// Each nibble of the selector picks one of the eight bytes, or with its top bit that byte's sign.
Value* permute_bytes(Emitter& emit, const Operands& in) {
  Value* const bytes = join_halves(emit, in[0], in[1]);
  Value* result = emit.getInt32(0);
  for (std::uint64_t index = 0; index < 4; ++index) {
    Value* const nibble = emit.CreateLShr(in[2], 4 * index);
    Value* const shift = emit.CreateZExt(emit.CreateShl(emit.CreateAnd(nibble, 7), 3), emit.getInt64Ty());
    Value* const byte = emit.CreateTrunc(emit.CreateLShr(bytes, shift), emit.getInt8Ty());
    Value* const chosen =
        emit.CreateSelect(emit.CreateIsNull(emit.CreateAnd(nibble, 8)), byte, emit.CreateAShr(byte, 7));
    result = emit.CreateOr(result, emit.CreateShl(emit.CreateZExt(chosen, emit.getInt32Ty()), 8 * index));
  }
  return result;
}

Value* lower_integer(Emitter& emit, const GpuInstruction& instruction, const Operands& in) {
  const StringRef name = instruction.word(0);
  const bool is_signed = !instruction.word(1).starts_with("u");
  llvm::Type* const type = instruction.type;
  const unsigned width = type->getIntegerBitWidth();
  const auto resize = [&](Value* value, unsigned bits) {
    return emit.CreateIntCast(value, emit.getIntNTy(bits), is_signed);
  };

  if (name == "d2i" && (instruction.has("lo") || instruction.has("hi"))) {
    Value* const bits = emit.CreateBitCast(in[0], emit.getInt64Ty());
    return emit.CreateTrunc(instruction.has("hi") ? emit.CreateLShr(bits, 32) : bits, type);
  }
  if (llvm::is_contained({"f2i", "f2ui", "f2ll", "f2ull", "d2i", "d2ui", "d2ll", "d2ull"}, name)) {
    return to_integer(emit, instruction, in[0]);
  }
  if (name == "f2h") return emit.CreateBitCast(emit.CreateFPTrunc(in[0], emit.getHalfTy()), type);
  if (name == "mulhi") {
    return resize(emit.CreateLShr(emit.CreateMul(resize(in[0], 2 * width), resize(in[1], 2 * width)), width), width);
  }
  if (name == "mul24") return emit.CreateMul(resize(resize(in[0], 24), width), resize(resize(in[1], 24), width));
  if (name == "sad") {
    Value* const smaller = is_signed ? emit.CreateICmpSLT(in[0], in[1]) : emit.CreateICmpULT(in[0], in[1]);
    return emit.CreateAdd(in[2],
                          emit.CreateSelect(smaller, emit.CreateSub(in[1], in[0]), emit.CreateSub(in[0], in[1])));
  }
  if (name == "prmt" && instruction.words.size() == 1) return permute_bytes(emit, in);
  return nullptr;
}

}  // namespace

Value* lower_arithmetic(Emitter& emit, const GpuInstruction& instruction) {
  Operands in = instruction.operands;
  if (instruction.has("ftz")) {
    for (Value*& operand : in) operand = flush_subnormal(emit, operand);
  }
  if (instruction.word(0) == "lohi") return emit.CreateBitCast(join_halves(emit, in[0], in[1]), instruction.type);
  if (instruction.type->isFPOrFPVectorTy()) return lower_floating(emit, instruction, in);
  return instruction.type->isIntegerTy() ? lower_integer(emit, instruction, in) : nullptr;
}

}  // namespace heddle::device::emu
