#include "whole_program.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace warplit {
namespace {

class StaticsPinner final : public clang::ASTConsumer {
public:
  explicit StaticsPinner(Frontend &Owner) : Owner(Owner) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef Group) override {
    for (clang::Decl *Member : Group)
      if (!Owner.IsUnit)
        pin(Member);
    return true;
  }

private:
  static bool hasState(clang::Decl *D) {
    if (auto *Variable = dyn_cast<clang::VarDecl>(D))
      return Variable->hasGlobalStorage() && Variable->isThisDeclarationADefinition() &&
             !Variable->getType().isConstantStorage(D->getASTContext(), true, true) &&
             !Variable->hasAttr<clang::CUDASharedAttr>();
    auto *Scope = dyn_cast<clang::DeclContext>(D);
    return Scope && any_of(Scope->noload_decls(), hasState);
  }

  void pin(clang::Decl *D) {
    if (D->isFromASTFile() || D->isTemplated() || D->isInvalidDecl() ||
        Owner.Compiler->getSourceManager().isInSystemHeader(D->getLocation()))
      return;
    if (isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::CXXRecordDecl>(D))
      for (clang::Decl *Member : cast<clang::DeclContext>(D)->noload_decls())
        pin(Member);
    // To emit a device function is to report its calls of the other side, though it may never run.
    bool MayBePinned =
        isa<clang::VarDecl>(D) ||
        (isa<clang::FunctionDecl>(D) && !Owner.isDevice() && !D->hasAttr<clang::CUDADeviceAttr>());
    if (!MayBePinned || D->hasAttr<clang::UsedAttr>() || !hasState(D))
      return;
    D->addAttr(clang::UsedAttr::CreateImplicit(D->getASTContext()));
    // A member has been handed over with its class already.
    if (D->getLexicalDeclContext()->isRecord())
      Owner.Generator->HandleTopLevelDecl(clang::DeclGroupRef(D));
  }

  Frontend &Owner;
};

} // namespace

std::unique_ptr<clang::ASTConsumer> createStaticsPinner(Frontend &Owner) {
  return std::make_unique<StaticsPinner>(Owner);
}

void linkThreadLocalInitializers(Module &Code) {
  // Clang names an initialiser only where the variable is used.
  Function *All = Code.getFunction("__tls_init");
  for (GlobalVariable &Variable : Code.globals()) {
    StringRef Symbol = Variable.getName();
    std::string Name = Symbol.consume_front("_Z") ? ("_ZTH" + Symbol).str()
                                                  : ("_ZTH" + Twine(Symbol.size()) + Symbol).str();
    if (All && Variable.isThreadLocal() && !Variable.isDeclaration() && !Code.getNamedValue(Name))
      GlobalAlias::create(GlobalValue::WeakODRLinkage, Name, All);
  }
  for (GlobalAlias &Initializer : Code.aliases())
    if (Initializer.getName().starts_with("_ZTH") && Initializer.hasLocalLinkage())
      Initializer.setLinkage(GlobalValue::WeakODRLinkage);
  for (Function &Wrapper : Code) {
    StringRef Variable = Wrapper.getName();
    if (Wrapper.isDeclaration() || !Variable.consume_front("_ZTW"))
      continue;
    std::string Name = ("_ZTH" + Variable).str();
    if (Code.getNamedValue(Name))
      continue;
    IRBuilder<> Builder(Code.getContext());
    // It is absent if the variable's value is a constant.
    auto *Initializer = Function::Create(FunctionType::get(Builder.getVoidTy(), false),
                                         GlobalValue::ExternalWeakLinkage, Name, Code);
    BasicBlock *Rest = &Wrapper.getEntryBlock();
    BasicBlock *Call = BasicBlock::Create(Code.getContext(), "", &Wrapper, Rest);
    Builder.SetInsertPoint(BasicBlock::Create(Code.getContext(), "", &Wrapper, Call));
    Builder.CreateCondBr(Builder.CreateIsNotNull(Initializer), Call, Rest);
    Builder.SetInsertPoint(Call);
    Builder.CreateCall(Initializer);
    Builder.CreateBr(Rest);
  }
}

SmallVector<Function *> defineResolvers(Module &Code, const StringSet<> &Earlier) {
  SmallVector<Function *> Declared;
  for (GlobalIFunc &Indirect : Code.ifuncs()) {
    Function *Resolver = Indirect.getResolverFunction();
    if (Resolver && Resolver->isDeclaration() && Earlier.contains(Resolver->getName())) {
      // Clang has guessed at its type.
      Function *Stand = Function::Create(FunctionType::get(Resolver->getType(), false),
                                         GlobalValue::ExternalLinkage, "", Code);
      IRBuilder<>(BasicBlock::Create(Code.getContext(), "", Stand)).CreateUnreachable();
      Stand->takeName(Resolver);
      Resolver->replaceAllUsesWith(Stand);
      Resolver->eraseFromParent();
      Declared.push_back(Stand);
    }
  }
  return Declared;
}

void lowerIndirectFunctions(Module &Code) {
  for (GlobalIFunc &Indirect : make_early_inc_range(Code.ifuncs())) {
    IRBuilder<> Builder(Code.getContext());
    // A variadic thunk passes on its registers and its stack as they are, whatever the signature.
    FunctionType *Any = FunctionType::get(Builder.getVoidTy(), /*isVarArg=*/true);
    Function *Thunk = Function::Create(Any, Indirect.getLinkage(), "", Code);
    Thunk->addFnAttr("thunk");
    Thunk->addFnAttr(Attribute::NoInline);
    Builder.SetInsertPoint(BasicBlock::Create(Code.getContext(), "", Thunk));
    Value *Chosen =
        Builder.CreateCall(FunctionType::get(Builder.getPtrTy(), false), Indirect.getResolver());
    Builder.CreateCall(Any, Chosen)->setTailCallKind(CallInst::TCK_MustTail);
    Builder.CreateRetVoid();
    Thunk->takeName(&Indirect);
    Indirect.replaceAllUsesWith(Thunk);
    Indirect.eraseFromParent();
  }
}

void installAllocators(Module &Code) {
  // In the order of the table in host/bridge/allocators.cpp.
  StringRef Symbols[] = {"_Znwm", "_ZdlPv", "_ZdlPvm", "_Znam", "_ZdaPv", "_ZdaPvm"};
  for (auto [Index, Symbol] : enumerate(Symbols)) {
    Function *Own = Code.getFunction(Symbol);
    if (!Own || Own->isDeclaration())
      continue;
    auto *Shared = Function::Create(Own->getFunctionType(), GlobalValue::ExternalLinkage, "", Code);
    Own->replaceAllUsesWith(Shared);
    Shared->takeName(Own);
    Own->setName(Symbol + ".replacement");
    IRBuilder<> Builder(Code.getContext());
    auto Install = [&, Slot = Builder.getInt32(Index)](Value *Replacement) {
      Function *Step = Function::Create(FunctionType::get(Builder.getVoidTy(), false),
                                        GlobalValue::InternalLinkage, "install", Code);
      Builder.SetInsertPoint(BasicBlock::Create(Code.getContext(), "", Step));
      Builder.CreateCall(Code.getOrInsertFunction("__warplit_replace_allocator",
                                                  Builder.getVoidTy(), Slot->getType(),
                                                  Builder.getPtrTy()),
                         {Slot, Replacement});
      Builder.CreateRetVoid();
      return Step;
    };
    appendToGlobalCtors(Code, Install(Own), 0);
    appendToGlobalDtors(Code, Install(ConstantPointerNull::get(Builder.getPtrTy())), 0);
  }
}

} // namespace warplit
