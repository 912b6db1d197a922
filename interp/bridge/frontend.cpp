#include "frontend.h"

using namespace clang;
using namespace warplit;

namespace {

class IncrementalAction final : public ASTFrontendAction {
public:
  explicit IncrementalAction(WlFrontend &Owner) : Owner(Owner) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    auto Generator = CreateLLVMCodeGen(Compiler, "input", Owner.Context);
    Owner.Generator = Generator.get();
    std::vector<std::unique_ptr<ASTConsumer>> Consumers;
    Consumers.push_back(createRenamer(Owner));
    Consumers.push_back(createBodyChecks(Owner));
    Consumers.push_back(std::move(Generator));
    return std::make_unique<MultiplexConsumer>(std::move(Consumers));
  }

private:
  WlFrontend &Owner;
};

template <class Base> class Watched final : public Base {
public:
  explicit Watched(Report &Out) : Out(Out) {}
  bool BeginSourceFileAction(CompilerInstance &Compiler) override {
    Out.watch(Compiler.getPreprocessor());
    return Base::BeginSourceFileAction(Compiler);
  }

private:
  Report &Out;
};

// The syntax-only action would miss the errors that code generation finds.
class GenerateAndDiscard : public ASTFrontendAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    return CreateLLVMCodeGen(Compiler, "input", Context);
  }
  llvm::LLVMContext Context;
};

std::unique_ptr<FrontendAction> wholeFileAction(frontend::ActionKind Kind, Report &Out) {
  switch (Kind) {
  case frontend::PrintPreprocessedInput:
    return std::make_unique<Watched<PrintPreprocessedAction>>(Out);
  case frontend::GeneratePCH:
    return std::make_unique<Watched<GeneratePCHAction>>(Out);
  case frontend::EmitLLVM:
  case frontend::EmitLLVMOnly:
  case frontend::EmitAssembly:
  case frontend::EmitObj:
    return std::make_unique<Watched<GenerateAndDiscard>>(Out);
  default:
    return std::make_unique<Watched<SyntaxOnlyAction>>(Out);
  }
}

bool isManaged(const Decl &Variable) {
  return llvm::any_of(Variable.specific_attrs<AnnotateAttr>(), [](const AnnotateAttr *Mark) {
    return Mark->getAnnotation() == "warplit.managed";
  });
}

} // namespace

WlFrontend::WlFrontend(const json::Object &Options) : Report(*Options.getObject("headers")) {
  noteBottomOfStack();
  CheckPointers = *Options.getBoolean("check_pointers");
  Report.KeepComparisonNotes = *Options.getBoolean("comparison_notes");
}

bool WlFrontend::configure(const json::Object &Options, StringRef MainText) {
  std::vector<const char *> Arguments;
  for (const json::Value &Argument : *Options.getArray("arguments"))
    Arguments.push_back(strdup(Argument.getAsString()->str().c_str()));
  DiagnosticOptions Defaults;
  CreateInvocationOptions Driver;
  Driver.Diags = CompilerInstance::createDiagnostics(*Report.Disk, Defaults, &Report, false);
  Driver.Diags->setSeverityForGroup(diag::Flavor::WarningOrError, "unused-command-line-argument",
                                    diag::Severity::Ignored);
  auto Invocation = std::make_shared<CompilerInvocation>();
  if (StringRef(Arguments[1]) == "-cc1")
    CompilerInvocation::CreateFromArgs(*Invocation, ArrayRef(Arguments).drop_front(2),
                                       *Driver.Diags);
  else
    Invocation = createInvocation(Arguments, Driver);
  if (!Invocation || Report.Failed)
    return false;
  Invocation->getDiagnosticOpts().VerifyDiagnostics = false;
  FrontendInputFile &Main = Invocation->getFrontendOpts().Inputs.front();
  if (auto Name = Options.getString("main_name"))
    Main = FrontendInputFile(*llvm::MemoryBuffer::getMemBufferCopy(MainText, *Name).release(),
                             Main.getKind());
  Compiler = std::make_unique<CompilerInstance>(Invocation);
  Compiler->createVirtualFileSystem(Report.Disk);
  Compiler->createDiagnostics(&Report, false);
  return true;
}

void WlFrontend::start() {
  CodeGenOptions &Code = Compiler->getCodeGenOpts();
  // With a name here, the host side says which kernel each stub stands for.
  Code.CudaGpuBinaryFileName = Compiler->getLangOpts().CUDA && !isDevice() ? "/dev/null" : "";
  Code.CXXCtorDtorAliases = false;
  Code.DisableO0ImplyOptNone = true;
  // The cache has checks of its own, which also know about headers that shadow others.
  Compiler->getPreprocessorOpts().DisablePCHOrModuleValidation =
      DisableValidationForModuleKind::PCH;
  Action = std::make_unique<IncrementalAction>(*this);
  if (!Compiler->createTarget() ||
      !Action->BeginSourceFile(*Compiler, Compiler->getFrontendOpts().Inputs.front())) {
    Report.Failed = true;
    return;
  }
  DiagnosticsEngine &Diagnostics = Compiler->getDiagnostics();
  // Report::HandleDiagnostic has the last word on both.
  Diagnostics.setSeverity(diag::err_capture_default_non_local, diag::Severity::Remark, {});
  Diagnostics.setDiagnosticGroupWarningAsError("unused-value", false);
  preprocessor().enableIncrementalProcessing();
  Report.watch(preprocessor());
  addClingPragmas(preprocessor(), Report);
  Compiler->createSema(TU_Complete, nullptr);
  Parser = std::make_unique<clang::Parser>(preprocessor(), sema(), /*SkipFunctionBodies=*/false);
  preprocessor().EnterMainSourceFile();
  if (ExternalASTSource *Precompiled = context().getExternalSource())
    Precompiled->StartTranslationUnit(&Compiler->getASTConsumer());
  Parser->Initialize();
}

void WlFrontend::beginModule() {
  // Clang emits an inline or static function only into a module that mentions it.
  for (auto &[Symbol, Function] : Undefined)
    Generator->GetModule()->getOrInsertFunction(Symbol, Function.Type);
}

// The part of the end of a translation unit that can happen more than once.
void WlFrontend::finishDeclarations() {
  Sema &S = sema();
  for (auto &[Symbol, Function] : Undefined) {
    FunctionDecl *Pattern = Function.Declaration->getTemplateInstantiationPattern();
    if (Pattern && Pattern->isDefined() && !Function.Declaration->isDefined())
      S.PendingInstantiations.emplace_back(Function.Declaration,
                                           Function.Declaration->getPointOfInstantiation());
  }
  do {
    S.DefineUsedVTables();
    S.PerformPendingInstantiations();
  } while (!S.VTableUses.empty());
  S.emitDeferredDiags();
  S.DeclsToCheckForDeferredDiags.clear();
  auto &Tentative = S.TentativeDefinitions;
  for (auto It = Tentative.begin(nullptr, /*LocalOnly=*/true); It != Tentative.end(); ++It)
    if (VarDecl *Variable = (*It)->getActingDefinition())
      S.getASTConsumer().CompleteTentativeDefinition(Variable);
  Tentative.erase(Tentative.begin(nullptr, /*LocalOnly=*/true), Tentative.end());
}

// Puts into the IR what later steps need to know from the declarations.
void WlFrontend::annotate(llvm::Module &Module) {
  for (llvm::GlobalObject &Global : Module.global_objects()) {
    std::string Symbol = Global.getName().str();
    const Decl *Source = Generator->GetDeclForMangledName(Symbol);
    if (Global.isDeclaration()) {
      auto *Function = const_cast<FunctionDecl *>(dyn_cast_or_null<FunctionDecl>(Source));
      if (Function && !Global.use_empty() && !Defined.contains(Symbol) &&
          !Compiler->getSourceManager().isInSystemHeader(Function->getLocation()))
        Undefined[Symbol] = {Function, cast<llvm::Function>(Global).getFunctionType()};
      continue;
    }
    Undefined.erase(Symbol);
    Defined.insert(Symbol);
    // To later inputs, a static is one more thing that is defined once.
    if (Global.hasInternalLinkage() && (Source || Global.getName().starts_with("_Z")))
      Global.setLinkage(llvm::GlobalValue::WeakODRLinkage);
    auto *Variable = dyn_cast_or_null<VarDecl>(Source);
    if (!Variable)
      continue;
    if (isManaged(*Variable))
      Report.add("managed", Symbol);
    // Host code of a later input may write to it, even if none has so far.
    if (isDevice() && Variable->hasAttr<CUDAConstantAttr>() &&
        !Variable->getType().isConstant(context()))
      cast<llvm::GlobalVariable>(Global).setConstant(false);
  }
}

std::unique_ptr<llvm::Module> WlFrontend::finishModule() {
  finishDeclarations();
  if (!Report.Failed)
    Generator->HandleTranslationUnit(context());
  if (Report.Failed)
    return nullptr;
  annotate(*Generator->GetModule());
  std::unique_ptr<llvm::Module> Module = Generator->ReleaseModule();
  Generator->StartModule("input", Context);
  return Module;
}

WlFrontend *wl_frontend_create(WlBytes Json) {
  json::Object Options = parseObject(Json);
  auto *Frontend = new WlFrontend(Options);
  if (Frontend->configure(Options, ""))
    Frontend->start();
  else
    Frontend->Report.Failed = true;
  return Frontend;
}

void wl_frontend_run_whole(WlBytes Json, WlBytes Text, WlSink Out) {
  json::Object Options = parseObject(Json);
  auto *Frontend = new WlFrontend(Options);
  bool Configured = Frontend->configure(Options, view(Text));
  if (Configured) {
    CompilerInstance &Compiler = *Frontend->Compiler;
    Compiler.setVerboseOutputStream(llvm::nulls());
    Compiler.ExecuteAction(
        *wholeFileAction(Compiler.getFrontendOpts().ProgramAction, Frontend->Report).release());
  }
  Frontend->Report.Failed |= !Configured;
  wl_frontend_report(Frontend, Out);
}

void wl_frontend_report(WlFrontend *Frontend, WlSink Out) {
  send(Out, serialize(Frontend->Report.take()));
}

void wl_frontend_user_files(WlFrontend *Frontend, WlSink Out) {
  for (FileID File : std::exchange(Frontend->Report.UserFiles, {})) {
    const SourceManager &Sources = Frontend->Compiler->getSourceManager();
    send(Out, Sources.getFileEntryRefForID(File)->getName());
    send(Out, Sources.getBufferData(File));
  }
}

void wl_frontend_pin_file(WlFrontend *Frontend, WlBytes Path, WlBytes Content) {
  Frontend->Report.Disk->pin(view(Path), view(Content));
}

void wl_frontend_add_include_path(WlFrontend *Frontend, WlBytes Directory, bool Angled) {
  addIncludePath(Frontend->preprocessor(), view(Directory), Angled);
}

void wl_frontend_identifiers(WlFrontend *Frontend, WlSink Out) {
  for (const auto &Identifier : Frontend->preprocessor().getIdentifierTable())
    send(Out, Identifier.getKey());
}

void wl_frontend_precompile(WlFrontend *Frontend, WlSink Out) {
  CompilerInstance &Compiler = *Frontend->Compiler;
  // The errors that wait for a function to be used on the wrong side are not serialised.
  for (const auto &[Function, Waiting] : Frontend->sema().DeviceDeferredDiags)
    if (!Compiler.getSourceManager().isInSystemHeader(Function->getLocation()))
      return;
  SmallVector<char, 0> Buffer;
  llvm::BitstreamWriter Stream(Buffer);
  ASTWriter Writer(Stream, Buffer, Compiler.getModuleCache(), Compiler.getCodeGenOpts(), {});
  Writer.WriteAST(&Frontend->sema(), "", nullptr, "");
  send(Out, {Buffer.data(), Buffer.size()});
}
