// Looks at each function body of the user's before code is generated for it.
#include "frontend.h"

using namespace clang;

namespace warplit {

const VarDecl *deviceVariable(const Expr *Place) {
  Place = Place->IgnoreParens();
  if (auto *Member = dyn_cast<MemberExpr>(Place))
    return Member->isArrow() ? nullptr : deviceVariable(Member->getBase());
  if (auto *Element = dyn_cast<ArraySubscriptExpr>(Place)) {
    const Expr *Base = Element->getBase()->IgnoreParenImpCasts();
    return Base->getType()->isArrayType() ? deviceVariable(Base) : nullptr;
  }
  auto *Name = dyn_cast<DeclRefExpr>(Place);
  auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  bool OnDevice = Variable && !Variable->hasAttr<AnnotateAttr>() &&
                  !Variable->getType().isConstant(Variable->getASTContext()) &&
                  (Variable->hasAttr<CUDADeviceAttr>() || Variable->hasAttr<CUDAConstantAttr>());
  return OnDevice ? Variable : nullptr;
}

namespace {

class BodyChecks final : public ASTConsumer {
public:
  explicit BodyChecks(Frontend &Owner) : Owner(Owner) {}

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    if (!Owner.isDevice() && Owner.Parser && !Owner.Report.Failed)
      for (Decl *Member : Group)
        visit(Member);
    return true;
  }

private:
  void visit(Decl *D) {
    if (D->isFromASTFile() || D->isTemplated() ||
        Owner.Compiler->getSourceManager().isInSystemHeader(D->getLocation()))
      return;
    if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(D))
      for (Decl *Member : cast<DeclContext>(D)->decls())
        visit(Member);
    if (D->hasAttr<CUDADeviceAttr>() || D->hasAttr<CUDAGlobalAttr>() || !Seen.insert(D).second)
      return;
    if (auto *Function = dyn_cast<FunctionDecl>(D)) {
      if (Function->doesThisDeclarationHaveABody() && !Function->isConstexpr())
        visit(Function->getBody());
    } else if (auto *Variable = dyn_cast<VarDecl>(D); Variable && !Variable->isConstexpr()) {
      visit(Variable->getInit());
    }
  }

  void visit(Stmt *Node) {
    if (!Node || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, ConstantExpr>(Node))
      return;
    if (auto *Lambda = dyn_cast<LambdaExpr>(Node)) {
      const CXXMethodDecl *Call = Lambda->getCallOperator();
      if (Call->isTemplated() || Call->hasAttr<CUDADeviceAttr>())
        return;
    }
    for (Stmt *Child : Node->children())
      visit(Child);
    if (Owner.Compiler->getLangOpts().CUDA)
      warnOfDeviceVariable(Node);
    if (Owner.CheckPointers)
      checkPointers(Node);
  }

  // The host has a placeholder of each device variable, whose value means nothing.
  void warnOfDeviceVariable(Stmt *Node) {
    const Expr *Place = nullptr;
    if (auto *Cast = dyn_cast<CastExpr>(Node); Cast && Cast->getCastKind() == CK_LValueToRValue)
      Place = Cast->getSubExpr();
    else if (auto *Assign = dyn_cast<BinaryOperator>(Node); Assign && Assign->isAssignmentOp())
      Place = Assign->getLHS();
    else if (auto *Unary = dyn_cast<UnaryOperator>(Node))
      if (Unary->isIncrementDecrementOp())
        Place = Unary->getSubExpr();
    if (const VarDecl *Variable = Place ? deviceVariable(Place) : nullptr) {
      DiagnosticsEngine &Diagnostics = Owner.Compiler->getDiagnostics();
      Diagnostics.Report(Place->getExprLoc(),
                         Diagnostics.getCustomDiagID(
                             DiagnosticsEngine::Warning,
                             "host code cannot read or write the device variable %0; copy it with "
                             "cudaMemcpyFromSymbol or cudaMemcpyToSymbol"))
          << Variable;
    }
  }

  void checkPointers(Stmt *Node) {
    if (auto *Unary = dyn_cast<UnaryOperator>(Node); Unary && Unary->getOpcode() == UO_Deref) {
      Unary->setSubExpr(checked(Unary->getSubExpr()));
    } else if (auto *Member = dyn_cast<MemberExpr>(Node); Member && Member->isArrow()) {
      Member->setBase(checked(Member->getBase()));
    } else if (auto *Call = dyn_cast<CallExpr>(Node); Call && Call->getDirectCallee()) {
      for (unsigned I = 0; I < Call->getNumArgs(); ++I)
        if (mustNotBeNull(*Call->getDirectCallee(), I))
          Call->setArg(I, checked(Call->getArg(I)));
    }
  }

  static bool mustNotBeNull(const FunctionDecl &Function, unsigned Index) {
    if (Index >= Function.getNumParams() || isa<CXXMethodDecl>(Function))
      return false;
    for (const NonNullAttr *Promise : Function.specific_attrs<NonNullAttr>())
      if (Promise->isNonNull(Index))
        return true;
    return Function.getParamDecl(Index)->hasAttr<NonNullAttr>();
  }

  Expr *checked(Expr *Pointer) {
    QualType Type = Pointer->getType();
    if (!Type->isPointerType() || Type->isFunctionPointerType() || isa<CXXThisExpr>(Pointer))
      return Pointer;
    Sema &S = Owner.sema();
    SourceLocation Loc = Pointer->getExprLoc();
    ffi::Place Site = Owner.Report.place(Loc);
    ASTContext &C = S.Context;
    auto Number = [&](unsigned Value) {
      return IntegerLiteral::Create(C, llvm::APInt(32, Value), C.UnsignedIntTy, Loc);
    };
    Expr *File =
        StringLiteral::Create(C, view(Site.file), StringLiteralKind::Ordinary, false,
                              C.getStringLiteralArrayType(C.CharTy, Site.file.size()), Loc);
    Expr *Arguments[] = {Pointer, File, Number(Site.line), Number(Site.column),
                         Number(Site.physical_line)};
    Expr *Call = callPrelude(S, "__warplit_check_pointer", Arguments, Loc);
    return S.ImpCastExprToType(Call, Type, CK_BitCast).get();
  }

  Frontend &Owner;
  llvm::DenseSet<Decl *> Seen;
};

} // namespace

std::unique_ptr<ASTConsumer> createBodyChecks(Frontend &Owner) {
  return std::make_unique<BodyChecks>(Owner);
}

} // namespace warplit
