// The edits of IR that LLVM's C interface lacks.
#include "bridge.h"

#include <warplit-llvm/src/ffi.rs.h>

using namespace llvm;

namespace warplit {
namespace {

std::unique_ptr<Module> readLazily(LLVMContext &Context, Bytes Bitcode) {
  // Or the reader verifies each module with debug information, and aborts on a half-extracted one.
  [[maybe_unused]] static bool Failed =
      cl::getRegisteredOptions()["disable-auto-upgrade-debug-info"]->addOccurrence(0, "", "true");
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

bool writeConstant(const Constant *Value, uint64_t At, const DataLayout &Layout, uint8_t *Image,
                   rust::Vec<Relocation> &Relocations) {
  Type *Kind = Value->getType();
  if (Value->isNullValue() || isa<UndefValue>(Value))
    return true;
  if (auto *Data = dyn_cast<ConstantDataSequential>(Value)) {
    copy(Data->getRawDataValues(), Image + At);
    return true;
  }
  if (Kind->isAggregateType() || Kind->isVectorTy()) {
    auto *Struct = dyn_cast<StructType>(Kind);
    for (unsigned I = 0; const Constant *Part = Value->getAggregateElement(I); ++I) {
      uint64_t Offset = Struct ? Layout.getStructLayout(Struct)->getElementOffset(I)
                               : I * Layout.getTypeAllocSize(Part->getType());
      if (!writeConstant(Part, At + Offset, Layout, Image, Relocations))
        return false;
    }
    return true;
  }
  if (isa<ConstantInt, ConstantFP>(Value)) {
    auto *Float = dyn_cast<ConstantFP>(Value);
    StoreIntToMemory(Float ? Float->getValue().bitcastToAPInt() : Value->getUniqueInteger(),
                     Image + At, Layout.getTypeStoreSize(Kind));
    return true;
  }
  if (auto *Cast = dyn_cast<ConstantExpr>(Value); Cast && Cast->isCast())
    return writeConstant(Cast->getOperand(0), At, Layout, Image, Relocations);
  if (!Kind->isPointerTy())
    return false;
  APInt Offset(64, 0);
  auto *Target =
      dyn_cast<GlobalValue>(Value->stripAndAccumulateConstantOffsets(Layout, Offset, true));
  if (Target)
    Relocations.push_back(
        {At, rust::String::lossy(Target->getName().str()), Offset.getSExtValue()});
  return Target;
}

} // namespace

Module *extract(LLVMContext *Context, Bytes Bitcode, rust::Slice<const rust::Str> Names) {
  std::unique_ptr<Module> M = readLazily(*Context, Bitcode);
  if (!M)
    return nullptr;
  StringSet<> Wanted;
  for (rust::Str Name : Names)
    Wanted.insert(view(Name));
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
  return M.release();
}

bool linkNeeded(Module *Into, Bytes Bitcode) {
  Module &M = *Into;
  std::unique_ptr<Module> Library = readLazily(M.getContext(), Bitcode);
  if (!Library)
    return false;
  Library->setTargetTriple(M.getTargetTriple());
  Library->setDataLayout(M.getDataLayout());
  return !Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded);
}

void expandIndirectCalls(Module *M, rust::Slice<const rust::Str> Targets) {
  std::vector<CallBase *> Calls;
  for (Function &F : *M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->isIndirectCall())
        Calls.push_back(Call);
  for (CallBase *Call : Calls) {
    for (rust::Str Name : Targets)
      if (Function *Target = M->getFunction(view(Name)); Target && isLegalToPromote(*Call, Target))
        promoteCallWithIfThenElse(*Call, Target);
    IRBuilder<>(Call).CreateIntrinsic(Intrinsic::trap, {});
    changeToUnreachable(Call);
  }
}

void replaceAddress(Value *Function, Value *Replacement) {
  Function->replaceUsesWithIf(Replacement, [](Use &Mention) {
    auto *Call = dyn_cast<CallBase>(Mention.getUser());
    return !Call || !Call->isCallee(&Mention);
  });
}

bool loadAddress(Value *Global, Value *Table, uint64_t Index) {
  auto *Variable = cast<GlobalVariable>(Global);
  convertUsersOfConstantsToInstructions({Variable});
  if (!all_of(Variable->users(), IsaPred<Instruction>))
    return false;
  DenseMap<Function *, Value *> Loads;
  for (Use &Mention : make_early_inc_range(Variable->uses())) {
    Function *User = cast<Instruction>(Mention.getUser())->getFunction();
    Value *&Address = Loads[User];
    IRBuilder<> Entry(&User->getEntryBlock(), User->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    if (!Address)
      Address = Entry.CreateLoad(Variable->getType(),
                                 Entry.CreateConstGEP1_64(Entry.getInt64Ty(), Table, Index));
    Mention.set(Address);
  }
  return true;
}

bool initialBytes(Value *Global, rust::Slice<uint8_t> Zeroed, rust::Vec<Relocation> &Relocations) {
  auto *Variable = cast<GlobalVariable>(Global);
  return writeConstant(Variable->getInitializer(), 0, Variable->getDataLayout(), Zeroed.data(),
                       Relocations);
}

void detach(Value *Gone) {
  if (!Gone->use_empty())
    Gone->replaceAllUsesWith(PoisonValue::get(Gone->getType()));
  if (auto *Step = dyn_cast<Instruction>(Gone); Step && Step->getParent()) {
    Step->dropAllReferences();
    Step->removeFromParent();
  } else if (auto *Global = dyn_cast<GlobalObject>(Gone); Global && Global->getParent()) {
    // Function::dropAllReferences would free the instructions.
    if (auto *F = dyn_cast<Function>(Global))
      for (BasicBlock &Block : *F)
        Block.dropAllReferences();
    Global->User::dropAllReferences();
    Global->setComdat(nullptr);
    Global->removeFromParent();
  }
}

void useEmulatedTls(TargetMachine *Machine) { Machine->Options.EmulatedTLS = true; }

} // namespace warplit
