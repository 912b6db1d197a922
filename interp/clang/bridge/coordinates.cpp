#include "nvcc.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace warplit {
namespace {

// The registers for x, y and z follow each other among the intrinsics.
Value *readAxis(IRBuilder<> &Builder, Intrinsic::ID X, unsigned Axis) {
  return Builder.CreateIntrinsic(X + Axis, {});
}

// Nearly every use reads one axis, and so needs no copy.
void replaceLoads(GlobalVariable &Variable, Value &Pointer, Intrinsic::ID X) {
  const DataLayout &Layout = Variable.getDataLayout();
  for (User *Next : to_vector(Pointer.users())) {
    APInt Offset(64, 0);
    auto *Load = dyn_cast<LoadInst>(Next);
    if (isa<ConstantExpr>(Next)) {
      replaceLoads(Variable, *Next, X);
    } else if (Load && Load->getType()->isIntegerTy(32) &&
               Pointer.stripAndAccumulateConstantOffsets(Layout, Offset, true) == &Variable &&
               Offset.ult(12)) {
      IRBuilder<> Builder(Load);
      Load->replaceAllUsesWith(readAxis(Builder, X, Offset.getZExtValue() / 4));
      Load->eraseFromParent();
    }
  }
}

void lower(GlobalVariable &Variable, Intrinsic::ID X) {
  replaceLoads(Variable, Variable, X);
  convertUsersOfConstantsToInstructions({&Variable});
  for (Use &Mention : make_early_inc_range(Variable.uses())) {
    auto *User = dyn_cast<Instruction>(Mention.getUser());
    if (!User)
      continue;
    IRBuilder<> Builder(&*User->getFunction()->getEntryBlock().begin());
    Type *Axis = Builder.getInt32Ty();
    Value *Copy = Builder.CreateAlloca(ArrayType::get(Axis, 3));
    for (unsigned Index = 0; Index < 3; ++Index)
      Builder.CreateStore(readAxis(Builder, X, Index),
                          Builder.CreateConstGEP1_32(Axis, Copy, Index));
    // The user is the cast out of the variable's address space.
    if (isa<AddrSpaceCastInst>(User)) {
      User->replaceAllUsesWith(Copy);
      User->eraseFromParent();
    }
  }
  Variable.removeDeadConstantUsers();
  if (Variable.use_empty())
    Variable.eraseFromParent();
}

} // namespace

void lowerCoordinates(Module &Code) {
  std::pair<StringRef, Intrinsic::ID> All[] = {{"threadIdx", Intrinsic::nvvm_read_ptx_sreg_tid_x},
                                               {"blockIdx", Intrinsic::nvvm_read_ptx_sreg_ctaid_x},
                                               {"blockDim", Intrinsic::nvvm_read_ptx_sreg_ntid_x},
                                               {"gridDim", Intrinsic::nvvm_read_ptx_sreg_nctaid_x}};
  for (auto [Name, X] : All)
    if (GlobalVariable *Variable = Code.getNamedGlobal(Name); Variable && Variable->isDeclaration())
      lower(*Variable, X);
}

} // namespace warplit
