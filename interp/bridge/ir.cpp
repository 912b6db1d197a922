// The edits of IR that LLVM's C interface lacks.
#include "bytes.h"

using namespace llvm;
using warplit::view;

namespace {

std::unique_ptr<Module> readLazily(LLVMContext &Context, WlBytes Bitcode) {
  auto Read = getLazyBitcodeModule(MemoryBufferRef(view(Bitcode), "bitcode"), Context);
  return expectedToOptional(std::move(Read)).value_or(nullptr);
}

void declareInstead(GlobalAlias &Alias) {
  Module &M = *Alias.getParent();
  GlobalValue *Declaration;
  if (auto *Type = dyn_cast<FunctionType>(Alias.getValueType()))
    Declaration = Function::Create(Type, GlobalValue::ExternalLinkage, "", M);
  else
    Declaration =
        new GlobalVariable(M, Alias.getValueType(), false, GlobalValue::ExternalLinkage, nullptr);
  Declaration->takeName(&Alias);
  Alias.replaceAllUsesWith(Declaration);
  Alias.eraseFromParent();
}

bool writeConstant(const Constant *Value, uint64_t At, const DataLayout &Layout, uint8_t *Bytes,
                   json::Array &Relocations) {
  Type *Kind = Value->getType();
  if (Value->isNullValue() || isa<UndefValue>(Value))
    return true;
  if (auto *Data = dyn_cast<ConstantDataSequential>(Value)) {
    copy(Data->getRawDataValues(), Bytes + At);
    return true;
  }
  if (Kind->isAggregateType() || Kind->isVectorTy()) {
    auto *Struct = dyn_cast<StructType>(Kind);
    for (unsigned I = 0; const Constant *Part = Value->getAggregateElement(I); ++I) {
      uint64_t Offset = Struct ? Layout.getStructLayout(Struct)->getElementOffset(I)
                               : I * Layout.getTypeAllocSize(Part->getType());
      if (!writeConstant(Part, At + Offset, Layout, Bytes, Relocations))
        return false;
    }
    return true;
  }
  if (isa<ConstantInt, ConstantFP>(Value)) {
    auto *Float = dyn_cast<ConstantFP>(Value);
    StoreIntToMemory(Float ? Float->getValue().bitcastToAPInt() : Value->getUniqueInteger(),
                     Bytes + At, Layout.getTypeStoreSize(Kind));
    return true;
  }
  if (auto *Cast = dyn_cast<ConstantExpr>(Value); Cast && Cast->isCast())
    return writeConstant(Cast->getOperand(0), At, Layout, Bytes, Relocations);
  if (!Kind->isPointerTy())
    return false;
  APInt Offset(64, 0);
  auto *Target =
      dyn_cast<GlobalValue>(Value->stripAndAccumulateConstantOffsets(Layout, Offset, true));
  if (Target)
    Relocations.push_back(json::Object{
        {"at", At}, {"symbol", Target->getName().str()}, {"offset", Offset.getSExtValue()}});
  return Target;
}

} // namespace

LLVMModuleRef wl_ir_extract(LLVMContextRef Context, WlBytes Bitcode, WlBytes Names) {
  std::unique_ptr<Module> M = readLazily(*unwrap(Context), Bitcode);
  if (!M)
    return nullptr;
  StringSet<> Wanted;
  for (StringRef Name : split(view(Names), '\0'))
    Wanted.insert(Name);
  for (Function &F : *M)
    if (!F.isDeclaration() && !Wanted.contains(F.getName()))
      F.deleteBody();
  if (errorToBool(M->materializeAll()))
    return nullptr;
  for (GlobalVariable &Variable : M->globals())
    if (!Wanted.contains(Variable.getName()))
      Variable.setInitializer(nullptr);
  for (GlobalAlias &Alias : make_early_inc_range(M->aliases()))
    if (!Wanted.contains(Alias.getName()))
      declareInstead(Alias);
  for (GlobalObject *Global : to_vector(make_pointer_range(M->global_objects()))) {
    // What was static is now in another object, which the JIT may put anywhere.
    Global->setDSOLocal(!Global->isDeclaration());
    Global->removeDeadConstantUsers();
    if (Global->isDeclaration() && Global->use_empty())
      Global->eraseFromParent();
  }
  return wrap(M.release());
}

bool wl_ir_link_needed(LLVMModuleRef Into, WlBytes Bitcode) {
  Module &M = *unwrap(Into);
  std::unique_ptr<Module> Library = readLazily(M.getContext(), Bitcode);
  if (!Library)
    return false;
  Library->setTargetTriple(M.getTargetTriple());
  Library->setDataLayout(M.getDataLayout());
  return !Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded);
}

void wl_ir_expand_indirect_calls(LLVMModuleRef M, const LLVMValueRef *Targets, size_t Count) {
  std::vector<CallBase *> Calls;
  for (Function &F : *unwrap(M))
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->isIndirectCall())
        Calls.push_back(Call);
  for (CallBase *Call : Calls) {
    for (LLVMValueRef Target : ArrayRef(Targets, Count))
      if (isLegalToPromote(*Call, unwrap<Function>(Target)))
        promoteCallWithIfThenElse(*Call, unwrap<Function>(Target));
    IRBuilder<>(Call).CreateIntrinsic(Intrinsic::trap, {});
    changeToUnreachable(Call);
  }
}

void wl_ir_replace_address(LLVMValueRef Function, LLVMValueRef Replacement) {
  unwrap(Function)->replaceUsesWithIf(unwrap(Replacement), [](Use &Mention) {
    auto *Call = dyn_cast<CallBase>(Mention.getUser());
    return !Call || !Call->isCallee(&Mention);
  });
}

bool wl_ir_initial_bytes(LLVMValueRef Global, uint8_t *Zeroed, WlSink Out) {
  auto *Variable = unwrap<GlobalVariable>(Global);
  json::Array Relocations;
  bool Written =
      writeConstant(Variable->getInitializer(), 0, Variable->getDataLayout(), Zeroed, Relocations);
  warplit::send(Out, warplit::serialize(std::move(Relocations)));
  return Written;
}

void wl_ir_use_emulated_tls(LLVMTargetMachineRef Machine) {
  reinterpret_cast<TargetMachine *>(Machine)->Options.EmulatedTLS = true;
}
