// Work on the names in scope: finding, hiding and completing them.
#include "frontend.h"

using namespace clang;

namespace warplit {

NamedDecl *findGlobal(Sema &S, StringRef Name) {
  return S.LookupSingleName(S.TUScope, &S.Context.Idents.get(Name), {}, Sema::LookupOrdinaryName);
}

Expr *callPrelude(Sema &S, StringRef Name, MultiExprArg Arguments, SourceLocation Loc) {
  auto *Function = cast<FunctionDecl>(findGlobal(S, Name));
  ASTContext &C = S.Context;
  Expr *Callee = DeclRefExpr::Create(C, {}, {}, Function, false, Loc, Function->getType(),
                                     C.getLangOpts().CPlusPlus ? VK_LValue : VK_PRValue);
  Callee = S.CallExprUnaryConversions(Callee).get();
  for (auto [Argument, Parameter] : llvm::zip(Arguments, Function->parameters()))
    Argument = S.ImpCastExprToType(S.DefaultFunctionArrayConversion(Argument).get(),
                                   Parameter->getType(), CK_BitCast)
                   .get();
  return CallExpr::Create(C, Callee, Arguments, Function->getReturnType(), VK_PRValue, Loc, {});
}

namespace {

void hide(Sema &S, NamedDecl *Old) {
  if (S.TUScope->isDeclScope(Old))
    S.TUScope->RemoveDecl(Old);
  DeclarationName Name = Old->getDeclName();
  if (llvm::is_contained(S.IdResolver.decls(Name), Old))
    S.IdResolver.RemoveDecl(Old);
  Old->getLexicalDeclContext()->removeDecl(Old);
  // An unscoped enum's constants are names in the same scope.
  if (auto *Enum = dyn_cast<EnumDecl>(Old))
    for (EnumConstantDecl *Constant : llvm::to_vector(Enum->enumerators()))
      hide(S, Constant);
}

void findAt(DeclContext *Scope, SourceLocation Loc, std::vector<NamedDecl *> &Found) {
  for (Decl *Member : Scope->noload_decls()) {
    auto *Named = dyn_cast<NamedDecl>(Member);
    if (Named && Named->getLocation() == Loc && !Named->isOutOfLine())
      for (Decl *Version : Named->redecls())
        Found.push_back(cast<NamedDecl>(Version));
    else if (auto *Namespace = dyn_cast<NamespaceDecl>(Member))
      findAt(Namespace, Loc, Found);
  }
}

class Renamer final : public ASTConsumer {
public:
  explicit Renamer(Frontend &Owner) : Owner(Owner) {}

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *Member : Group)
      rename(Member);
    return true;
  }
  // A member's symbol can be asked for before its class is handed over.
  void HandleInlineFunctionDefinition(FunctionDecl *Member) override { rename(Member); }

private:
  void rename(Decl *D) {
    if (Owner.Redefined.empty() || !Owner.Report.inInput(D->getLocation()))
      return;
    if (auto *Namespace = dyn_cast<NamespaceDecl>(D))
      for (Decl *Member : Namespace->decls())
        rename(Member);
    while (isa<RecordDecl>(D->getDeclContext()))
      D = cast<Decl>(D->getDeclContext());
    if (auto *Template = dyn_cast<TemplateDecl>(D))
      D = Template->getTemplatedDecl();
    auto *Named = dyn_cast_or_null<NamedDecl>(D);
    if (!Named || !Owner.Redefined.contains(Named->getDeclName()) || !Named->isFirstDecl() ||
        Named->hasAttr<AbiTagAttr>())
      return;
    StringRef Tag = Owner.RedefinitionTag;
    Named->addAttr(AbiTagAttr::CreateImplicit(Owner.context(), &Tag, 1));
  }

  Frontend &Owner;
};

class CompletionLog final : public CodeCompleteConsumer {
public:
  explicit CompletionLog(Recorder &Out)
      : CodeCompleteConsumer(options()), Out(Out),
        Strings(std::make_shared<GlobalCodeCompletionAllocator>()) {}

  void ProcessCodeCompleteResults(Sema &, CodeCompletionContext, CodeCompletionResult *Results,
                                  unsigned Count) override {
    for (const CodeCompletionResult &Result : ArrayRef(Results, Count)) {
      std::string Storage;
      if (Result.Availability == CXAvailability_Available)
        Out.Found.completions.push_back(utf8(Result.getOrderedName(Storage)));
    }
  }
  CodeCompletionAllocator &getAllocator() override { return Strings.getAllocator(); }
  CodeCompletionTUInfo &getCodeCompletionTUInfo() override { return Strings; }

private:
  static CodeCompleteOptions options() {
    CodeCompleteOptions Options;
    Options.IncludeMacros = true;
    return Options;
  }
  Recorder &Out;
  CodeCompletionTUInfo Strings;
};

} // namespace

void hideDefinitions(Frontend &Owner, const rust::Vec<uint32_t> &Places, uint64_t Id) {
  Owner.Redefined.clear();
  Owner.RedefinitionTag = "input" + std::to_string(Id);
  std::vector<NamedDecl *> Found;
  for (uint32_t Place : Places)
    findAt(Owner.context().getTranslationUnitDecl(), SourceLocation::getFromRawEncoding(Place),
           Found);
  for (NamedDecl *Old : Found)
    if (Old->getLexicalDeclContext()->containsDecl(Old)) {
      Owner.Redefined.insert(Old->getDeclName());
      hide(Owner.sema(), Old);
    }
}

std::unique_ptr<ASTConsumer> createRenamer(Frontend &Owner) {
  return std::make_unique<Renamer>(Owner);
}

void findFunction(Frontend &Owner, StringRef Name) {
  ASTContext &C = Owner.context();
  for (NamedDecl *Found : C.getTranslationUnitDecl()->lookup(&C.Idents.get(Name)))
    // A script called time.C does not mean the C library's function.
    if (Found->getAsFunction() && !Found->isImplicit() &&
        !C.getSourceManager().isInSystemHeader(Found->getLocation()))
      Owner.Report.Found.required_arguments.push_back(
          Found->getAsFunction()->getMinRequiredArguments());
}

void collectCompletions(Frontend &Owner) {
  Owner.sema().CodeCompletion().CodeCompleter = new CompletionLog(Owner.Report);
}

} // namespace warplit
