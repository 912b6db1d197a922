// nvcc's rules for declarations. Clang calls a plug-in's attribute just before it judges one.
#include "nvcc.h"

using namespace clang;

namespace warplit {
namespace {

// `__shared__`. Clang gives an alias no initialiser, so a variable whose type may have a
// constructor passes for one until it is declared.
struct SharedAttribute final : ParsedAttrInfo {
  SharedAttribute() {
    static constexpr Spelling Names[] = {{ParsedAttr::AS_GNU, "warplit_shared"}};
    Spellings = Names;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Mark) const override {
    auto *Variable = dyn_cast<VarDecl>(D);
    if (!Variable) {
      S.Diag(Mark.getLoc(), diag::warn_attribute_ignored) << "'__shared__'";
      return AttributeNotApplied;
    }
    if (Variable->hasLocalStorage() &&
        S.CUDA().DiagIfHostCode(Mark.getLoc(), diag::err_cuda_host_shared)
            << S.CUDA().CurrentTarget())
      return AttributeNotApplied;
    Variable->addAttr(CUDASharedAttr::Create(S.Context, Mark.getRange()));
    QualType Element = S.Context.getBaseElementType(Variable->getType());
    if (!Variable->hasExternalStorage() && (Element->isRecordType() || Element->isDependentType()))
      Variable->addAttr(AliasAttr::CreateImplicit(S.Context, "", Mark.getRange()));
    return AttributeApplied;
  }
};

class SharedVariableFinisher final : public ASTConsumer {
public:
  explicit SharedVariableFinisher(CompilerInstance &Compiler) : Compiler(Compiler) {}

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *Member : Group)
      finish(Member);
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl *Member) override { finish(Member); }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override { finish(Variable); }

private:
  void finish(Decl *D) {
    if (D->isTemplated() || D->isFromASTFile())
      return;
    if (auto *Scope = dyn_cast<DeclContext>(D))
      for (Decl *Member : Scope->noload_decls())
        finish(Member);
    auto *Variable = dyn_cast<VarDecl>(D);
    if (!Variable || !Variable->hasAttr<CUDASharedAttr>() || !Variable->hasAttr<AliasAttr>())
      return;
    Variable->dropAttr<AliasAttr>();
    if (Compiler.getSema().RequireCompleteType(Variable->getLocation(), Variable->getType(),
                                               diag::err_typecheck_decl_incomplete_type))
      Variable->setInvalidDecl();
  }

  CompilerInstance &Compiler;
};

struct Sides {
  explicit Sides(const FunctionDecl &Function)
      : Host(isWritten<CUDAHostAttr>(Function)), Device(isWritten<CUDADeviceAttr>(Function)),
        Kernel(Function.hasAttr<CUDAGlobalAttr>()) {}

  template <class Mark> static bool isWritten(const FunctionDecl &Function) {
    return Function.hasAttr<Mark>() && !Function.getAttr<Mark>()->isImplicit();
  }

  // Clang takes a function of one side alone for an overload of the other side's.
  bool mayBeOverloaded() const { return !Kernel && !(Host && Device); }
  bool isSameAs(Sides Other) const {
    return Device == Other.Device && Kernel == Other.Kernel && (!Device || Host == Other.Host);
  }

  void addTo(FunctionDecl &Function) const {
    auto Add = [&](auto *Mark, bool Wanted) {
      using Kind = std::remove_pointer_t<decltype(Mark)>;
      if (Wanted && !Function.hasAttr<Kind>())
        Function.addAttr(Kind::Create(Function.getASTContext()));
    };
    Add(static_cast<CUDAHostAttr *>(nullptr), Host);
    Add(static_cast<CUDADeviceAttr *>(nullptr), Device);
    Add(static_cast<CUDAGlobalAttr *>(nullptr), Kernel);
  }

  bool Host, Device, Kernel;
};

// The attribute is told only of Sema, and a process has one front end.
const Parser *Reader;

// Every function gets this one. It gives a function the sides of all its declarations.
struct MergedSidesAttribute final : ParsedAttrInfo {
  MergedSidesAttribute() {
    static constexpr Spelling Names[] = {{ParsedAttr::AS_GNU, "warplit_merged_sides"}};
    Spellings = Names;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &) const override {
    auto &New = *cast<FunctionDecl>(D);
    if (declaresLibraryFunctionForBoth(S, New)) {
      New.dropAttr<CUDADeviceAttr>();
      return AttributeApplied;
    }
    FunctionDecl *Old = declarationOnOtherSide(S, New);
    if (!Old)
      return AttributeNotApplied;
    Sides Before(*Old), Now(New);
    // A member that is defined out of line, or a prototype's definition, is no overload.
    const Token &Next = Reader->getCurToken();
    bool Defines = !Old->isDefined() && (New.isOutOfLine() || (Next.is(tok::l_brace) && !Now.Host));
    if (Before.mayBeOverloaded() && Now.mayBeOverloaded() && !Defines)
      return AttributeNotApplied;
    // A definition that names no side takes the prototype's. Any other adds to it.
    Before.Host |= !Before.Device && !Before.Kernel && !Now.Kernel;
    Before.addTo(New);
    if (!Old->isDefined())
      for (FunctionDecl *Version : Old->redecls())
        Now.addTo(*Version), Before.addTo(*Version);
    return AttributeApplied;
  }

  // To nvcc, a function of the C library is one for both sides. Clang has one for each.
  static bool declaresLibraryFunctionForBoth(Sema &S, FunctionDecl &New) {
    if (Sides(New).mayBeOverloaded() || !New.isInExternCContext())
      return false;
    auto IsDevices = [&](NamedDecl *Namesake) {
      FunctionDecl *Old = Namesake->getAsFunction();
      return Old && Sides(*Old).Device && !Sides(*Old).Host &&
             S.getSourceManager().isInSystemHeader(Old->getLocation());
    };
    return llvm::any_of(S.Context.getTranslationUnitDecl()->lookup(New.getDeclName()), IsDevices);
  }

  // An earlier declaration of the user's that differs in its sides alone, unless one is the same.
  static FunctionDecl *declarationOnOtherSide(Sema &S, FunctionDecl &New) {
    const SourceManager &Sources = S.getSourceManager();
    DeclContext *Scope = New.getDeclContext()->getRedeclContext();
    if (Scope->isFunctionOrMethod() || (Scope->isRecord() && !New.isOutOfLine()) ||
        Sources.isInSystemHeader(New.getLocation()))
      return nullptr;
    FunctionDecl *Found = nullptr;
    for (NamedDecl *Namesake : Scope->lookup(New.getDeclName())) {
      FunctionDecl *Old = Namesake->getAsFunction();
      if (!Old || Old->isImplicit() || Sources.isInSystemHeader(Old->getLocation()) ||
          S.IsOverload(&New, Old, /*UseMemberUsingDeclRules=*/false, /*ConsiderCudaAttrs=*/false))
        continue;
      if (Sides(*Old).isSameAs(Sides(New)))
        return nullptr;
      Found = Old;
    }
    return Found;
  }
};

} // namespace

std::unique_ptr<ASTConsumer> createSharedVariableFinisher(CompilerInstance &Compiler) {
  return std::make_unique<SharedVariableFinisher>(Compiler);
}

void acceptNvccDeclarations(const Parser &P) {
  static ParsedAttrInfoRegistry::Add<SharedAttribute> Shared("warplit_shared", "");
  static ParsedAttrInfoRegistry::Add<MergedSidesAttribute> MergedSides("warplit_merged_sides", "");
  Reader = &P;
  Sema &S = P.getActions();
  static AttributeFactory Factory;
  static ParsedAttributes Marks(Factory);
  IdentifierInfo *Name = &S.Context.Idents.get("warplit_merged_sides");
  ParsedAttr *Mark = Marks.addNew(Name, {}, {}, nullptr, 0, ParsedAttr::Form::GNU());
  Mark->setIsPragmaClangAttribute();
  S.PragmaAttributeStack.push_back(
      {{}, Name, {{{}, Mark, {attr::SubjectMatchRule_function}, /*IsUsed=*/true}}});
}

void endNvccSides(Sema &S) {
  llvm::erase_if(S.PragmaAttributeStack, [](const auto &Group) { return Group.Loc.isInvalid(); });
}

} // namespace warplit
