#include "device/emu/compiler/watch.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "device/emu/compiler/emitter.hpp"

namespace heddle::device::emu {
namespace {

using llvm::GlobalVariable;
using llvm::Instruction;
using llvm::Value;

constexpr std::uint64_t kGapBytes = 256;

bool is_plainly_allowed(const Value* address, const Value* size, const llvm::DataLayout& layout) {
  if (llvm::isa<llvm::AllocaInst>(address->stripInBoundsOffsets())) return true;
  llvm::APInt offset(layout.getIndexTypeSizeInBits(address->getType()), 0);
  const auto* const variable =
      llvm::dyn_cast<GlobalVariable>(address->stripAndAccumulateConstantOffsets(layout, offset, true));
  const auto* const bytes = llvm::dyn_cast<llvm::ConstantInt>(size);
  return variable != nullptr && bytes != nullptr && offset.isNonNegative() &&
         (offset + bytes->getZExtValue()).ule(layout.getTypeAllocSize(variable->getValueType()));
}

void watch(Instruction& instruction) {
  Emitter emit(&instruction);
  const llvm::DataLayout& layout = instruction.getDataLayout();
  const auto announce = [&](AccessKind kind, Value* address, Value* size) {
    if (is_plainly_allowed(address, size, layout)) return;
    emit.call_service("access", emit.getVoidTy(),
                      {emit.getInt32(static_cast<std::uint32_t>(kind)),
                       emit.CreateAddrSpaceCast(address, emit.getPtrTy()), emit.CreateZExt(size, emit.getInt64Ty())});
  };
  const auto size_of = [&](const Value* value) { return emit.getInt64(layout.getTypeStoreSize(value->getType())); };

  if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    announce(AccessKind::kRead, load->getPointerOperand(), size_of(load));
  } else if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    announce(AccessKind::kWrite, store->getPointerOperand(), size_of(store->getValueOperand()));
  } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
    // Clang makes an atomic write of an exchange whose result is unused.
    const auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
    if (update == nullptr || update->getOperation() != llvm::AtomicRMWInst::Xchg || !update->use_empty()) {
      announce(AccessKind::kRead, instruction.getOperand(0), size_of(instruction.getOperand(1)));
    }
    announce(AccessKind::kWrite, instruction.getOperand(0), size_of(instruction.getOperand(1)));
  } else if (auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    if (auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(fill)) {
      announce(AccessKind::kCopy, copy->getRawSource(), copy->getLength());
    }
    announce(AccessKind::kWrite, fill->getRawDest(), fill->getLength());
  }
}

void add_gap(GlobalVariable& variable) {
  const std::uint64_t size = variable.getDataLayout().getTypeAllocSize(variable.getValueType());
  variable.setAlignment(variable.getDataLayout().getPreferredAlign(&variable));
  llvm::Type* const gap = llvm::ArrayType::get(llvm::Type::getInt8Ty(variable.getContext()), kGapBytes);
  variable.replaceInitializer(
      llvm::ConstantStruct::getAnon({variable.getInitializer(), llvm::Constant::getNullValue(gap)}));
  variable.setUnnamedAddr(GlobalVariable::UnnamedAddr::None);
  variable.addAttribute(kWatchedSizeAttribute, std::to_string(size));
}

}  // namespace

void prepare_to_watch(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) function.addFnAttr(llvm::Attribute::SanitizeAddress);
  }
}

void watch_accesses(llvm::Module& module) {
  const auto variables = llvm::to_vector(llvm::make_pointer_range(module.globals()));
  for (llvm::Function& function : module) {
    for (Instruction& instruction : llvm::instructions(function)) watch(instruction);
  }
  for (GlobalVariable* variable : variables) {
    if (!variable->isDeclaration() && !variable->getName().starts_with("llvm.")) add_gap(*variable);
  }
  for (const char* name : {"malloc", "free"}) {
    llvm::Function* const function = module.getFunction(name);
    if (function != nullptr && function->isDeclaration()) function->setName(llvm::Twine("heddle_emu_") + name);
  }
}

}  // namespace heddle::device::emu
