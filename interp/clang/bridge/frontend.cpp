#include "frontend.h"
#include "nvcc.h"
#include "whole_program.h"

using namespace clang;

namespace warplit {
namespace {

class Consumer final : public MultiplexConsumer {
public:
  Consumer(Frontend &Owner, std::vector<std::unique_ptr<ASTConsumer>> All)
      : MultiplexConsumer(std::move(All)), Owner(Owner) {}

  // A precompiled header hands over its definitions again.
  void HandleInterestingDecl(DeclGroupRef Group) override {
    for (Decl *Member : Group)
      if (!Owner.HasStoredCode || !Member->getASTContext().DeclMustBeEmitted(Member))
        MultiplexConsumer::HandleInterestingDecl(DeclGroupRef(Member));
  }

private:
  Frontend &Owner;
};

// Most of a small test's host code is instantiated from the system's templates. Their lines would
// cost a tenth of its time, and a backtrace is clearer without them.
class SystemLinesRemover final : public ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *Each : Group)
      if (auto *Function = dyn_cast<FunctionDecl>(Each)) {
        ASTContext &Context = Function->getASTContext();
        if (Context.getSourceManager().isInSystemHeader(Function->getLocation()))
          Function->addAttr(NoDebugAttr::CreateImplicit(Context));
      }
    return true;
  }
};

class IncrementalAction final : public ASTFrontendAction {
public:
  explicit IncrementalAction(Frontend &Owner) : Owner(Owner) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    auto Generator = CreateLLVMCodeGen(Compiler, "input", Owner.Context);
    Owner.Generator = Generator.get();
    std::vector<std::unique_ptr<ASTConsumer>> Consumers;
    Consumers.push_back(createRenamer(Owner));
    if (Owner.NvccRules)
      Consumers.push_back(createSharedVariableFinisher(Compiler));
    Consumers.push_back(createStaticsPinner(Owner));
    Consumers.push_back(createBodyChecks(Owner));
    if (!Owner.isDevice() &&
        Compiler.getCodeGenOpts().getDebugInfo() == llvm::codegenoptions::DebugLineTablesOnly)
      Consumers.push_back(std::make_unique<SystemLinesRemover>());
    Consumers.push_back(std::move(Generator));
    return std::make_unique<Consumer>(Owner, std::move(Consumers));
  }

private:
  Frontend &Owner;
};

template <class Base> class Watched final : public Base {
public:
  explicit Watched(Recorder &Out) : Out(Out) {}
  bool BeginSourceFileAction(CompilerInstance &Compiler) override {
    Out.watch(Compiler.getPreprocessor());
    return Base::BeginSourceFileAction(Compiler);
  }

private:
  Recorder &Out;
};

// The syntax-only action would miss the errors that code generation finds.
class GenerateAndDiscard : public ASTFrontendAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    return CreateLLVMCodeGen(Compiler, "input", Context);
  }
  llvm::LLVMContext Context;
};

std::unique_ptr<FrontendAction> wholeFileAction(frontend::ActionKind Kind, Recorder &Out) {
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

// Whether every unit that uses it has a definition.
bool isReplicated(const Decl &Source) {
  if (auto *Function = dyn_cast<FunctionDecl>(&Source))
    return Function->isInlined() ||
           Function->getTemplateSpecializationKind() == TSK_ImplicitInstantiation;
  auto *Variable = dyn_cast<VarDecl>(&Source);
  return Variable && (Variable->isInline() ||
                      Variable->getTemplateSpecializationKind() == TSK_ImplicitInstantiation);
}

// Whether a definition is hidden from other units. Clang's linkage does not say: it is made for a
// runtime that looks kernels up by name, and for a host that registers its own variables.
bool isPrivateToUnit(const llvm::GlobalObject &Global, const Decl *Source, const LangOptions &Is) {
  auto *Named = dyn_cast_or_null<NamedDecl>(Source);
  if (Named ? !Named->isExternallyVisible() : Global.hasLocalLinkage())
    return true;
  // Without -rdc, each unit has its own instance of a device template, as under nvcc.
  if (!Is.CUDA || Is.GPURelocatableDeviceCode)
    return false;
  if (!Named)
    return Is.CUDAIsDevice && Global.hasLinkOnceLinkage();
  bool StandsForDevice = Named->hasAttr<CUDAGlobalAttr>() ||
                         (isa<VarDecl>(Named) &&
                          (Named->hasAttr<CUDADeviceAttr>() || Named->hasAttr<CUDAConstantAttr>()));
  return (Is.CUDAIsDevice || StandsForDevice) && isReplicated(*Named);
}

} // namespace

Frontend::Frontend(const ffi::Options &Options) : Report(Options.headers) {
  noteBottomOfStack();
  CheckPointers = Options.check_pointers;
  NvccRules = Options.nvcc_rules;
  HasStoredCode = Options.has_stored_code;
  Report.KeepComparisonNotes = Options.comparison_notes;
}

bool Frontend::configure(const ffi::Options &Options, StringRef MainText) {
  std::vector<const char *> Arguments;
  for (const rust::String &Argument : Options.arguments)
    Arguments.push_back(strdup(std::string(Argument).c_str()));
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
  if (StringRef Name = view(Options.main_name); !Name.empty())
    Main = FrontendInputFile(*llvm::MemoryBuffer::getMemBufferCopy(MainText, Name).release(),
                             Main.getKind());
  // A sanitizer looks the main file up in its lists, and crashes unless that has an entry.
  if (Main.isBuffer() && !Invocation->getLangOpts().Sanitize.empty()) {
    StringRef Name = view(Options.main_name);
    Invocation->getPreprocessorOpts().addRemappedFile(
        Name, llvm::MemoryBuffer::getMemBufferCopy(MainText, Name).release());
    Main = FrontendInputFile(Name, Main.getKind());
  }
  Compiler = std::make_unique<CompilerInstance>(Invocation);
  Compiler->createVirtualFileSystem(Report.Disk);
  Compiler->createDiagnostics(&Report, false);
  return true;
}

void Frontend::start() {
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
  // Recorder::HandleDiagnostic has the last word on these.
  Diagnostics.setSeverity(diag::err_capture_default_non_local, diag::Severity::Remark, {});
  for (unsigned Id : UnusedValueWarnings) {
    if (Diagnostics.getDiagnosticLevel(Id, {}) >= DiagnosticsEngine::Error) {
      Report.Demoted.insert(Id);
      Diagnostics.setSeverity(Id, diag::Severity::Remark, {});
    }
  }
  preprocessor().enableIncrementalProcessing();
  Report.watch(preprocessor());
  addClingPragmas(preprocessor(), Report);
  Compiler->createSema(TU_Complete, nullptr);
  Report.Semantics = &sema();
  Parser = std::make_unique<clang::Parser>(preprocessor(), sema(), /*SkipFunctionBodies=*/false);
  if (NvccRules)
    acceptNvcc();
  preprocessor().EnterMainSourceFile();
  if (ExternalASTSource *Precompiled = context().getExternalSource())
    Precompiled->StartTranslationUnit(&Compiler->getASTConsumer());
  Parser->Initialize();
  // A precompiled header keeps this built-in class's constructors, and not the fact that it has
  // them. Declaring them again is an error only inside a template.
  auto *VaList = dyn_cast_or_null<CXXRecordDecl>(context().getVaListTagDecl());
  if (VaList && context().getExternalSource())
    sema().ForceDeclarationOfImplicitMembers(VaList);
}

void Frontend::acceptNvcc() {
  for (unsigned Id : ErrorsThatNvccMayAllow)
    Compiler->getDiagnostics().setSeverity(Id, diag::Severity::Remark, {});
  acceptNvccTokens(preprocessor(), Report.Input);
  acceptNvccDeclarations(*Parser);
  // A header may give its functions sides under __CUDA_ARCH__ alone. This mode lets the host side's
  // kernels call them; the device side still rejects a call of what is really the host's.
  Compiler->getLangOpts().HIPStdPar = !isDevice();
  Compiler->getLangOpts().GPUExcludeWrongSideOverloads = !isDevice();
}

void Frontend::beginModule() {
  // Clang emits an inline or static function only into a module that mentions it.
  for (auto &[Symbol, Function] : Undefined)
    Generator->GetModule()->getOrInsertFunction(Symbol, Function.Type);
  for (auto &[Symbol, Variable] : UndefinedMembers)
    Generator->GetAddrOfGlobal(Variable, /*isForDefinition=*/false);
}

bool Frontend::awaitsDefinitions() const {
  return !UndefinedMembers.empty() || llvm::any_of(Undefined, [](const auto &Entry) {
    const FunctionDecl &Function = *Entry.second.Declaration;
    return isReplicated(Function) || !Function.isExternallyVisible();
  });
}

// The part of the end of a translation unit that can happen more than once.
void Frontend::finishDeclarations() {
  Sema &S = sema();
  for (auto &[Symbol, Function] : Undefined) {
    FunctionDecl *Pattern = Function.Declaration->getTemplateInstantiationPattern();
    if (Pattern && Pattern->isDefined() && !Function.Declaration->isDefined())
      S.PendingInstantiations.emplace_back(Function.Declaration,
                                           Function.Declaration->getPointOfInstantiation());
  }
  for (auto &[Symbol, Variable] : UndefinedMembers) {
    VarDecl *Pattern = Variable->getTemplateInstantiationPattern();
    if (Pattern && Pattern->getDefinition() && !Variable->getDefinition())
      S.PendingInstantiations.emplace_back(Variable, Variable->getPointOfInstantiation());
  }
  do {
    S.DefineUsedVTables();
    S.PerformPendingInstantiations();
  } while (!S.VTableUses.empty());
  S.emitDeferredDiags();
  S.DeclsToCheckForDeferredDiags.clear();
  auto &Tentative = S.TentativeDefinitions;
  for (auto It = Tentative.begin(nullptr, /*LocalOnly=*/true); It != Tentative.end(); ++It)
    if (VarDecl *Variable = (*It)->getActingDefinition()) {
      Report.HasLooseState = true;
      if (!Defined.contains(Generator->GetMangledName(Variable)))
        S.getASTConsumer().CompleteTentativeDefinition(Variable);
    }
  Tentative.erase(Tentative.begin(nullptr, /*LocalOnly=*/true), Tentative.end());
}

// Puts into the IR what later steps need to know from the declarations.
void Frontend::annotate(llvm::Module &Module) {
  for (llvm::GlobalObject &Global : Module.global_objects()) {
    std::string Symbol = Global.getName().str();
    const Decl *Source = Generator->GetDeclForMangledName(Symbol);
    if (Global.isDeclaration()) {
      auto *Function = const_cast<FunctionDecl *>(dyn_cast_or_null<FunctionDecl>(Source));
      if (Function && !Global.use_empty() && !Defined.contains(Symbol) &&
          !Compiler->getSourceManager().isInSystemHeader(Function->getLocation()))
        Undefined[Symbol] = {Function, cast<llvm::Function>(Global).getFunctionType()};
      auto *Member = const_cast<VarDecl *>(dyn_cast_or_null<VarDecl>(Source));
      if (Member && Member->getTemplateSpecializationKind() == TSK_ImplicitInstantiation &&
          !Defined.contains(Symbol))
        UndefinedMembers[Symbol] = Member;
      continue;
    }
    Undefined.erase(Symbol);
    UndefinedMembers.erase(Symbol);
    // Clang emits each version of a function again wherever it is called.
    auto *Function = dyn_cast_or_null<FunctionDecl>(Source);
    if (!Defined.insert(Symbol).second && Function && Function->isMultiVersion())
      Global.setLinkage(llvm::GlobalValue::WeakODRLinkage);
    if (IsUnit && !Global.getName().starts_with("llvm.") &&
        isPrivateToUnit(Global, Source, Compiler->getLangOpts()))
      Global.setLinkage(llvm::GlobalValue::InternalLinkage);
    // To later inputs, a static is one more thing that is defined once.
    else if (Global.hasInternalLinkage() && (Source || Global.getName().starts_with("_Z")))
      Global.setLinkage(llvm::GlobalValue::WeakODRLinkage);
    auto *Variable = dyn_cast_or_null<VarDecl>(Source);
    if (!Variable)
      continue;
    if (isManaged(*Variable))
      Report.Found.managed.push_back(utf8(Symbol));
    // Host code of a later input may write to it, even if none has so far.
    if (isDevice() && Variable->hasAttr<CUDAConstantAttr>() &&
        !Variable->getType().isConstant(context()))
      cast<llvm::GlobalVariable>(Global).setConstant(false);
  }
}

std::unique_ptr<llvm::Module> Frontend::finishModule() {
  finishDeclarations();
  if (Report.Failed)
    return nullptr;
  llvm::Module &Code = *Generator->GetModule();
  auto Resolvers = defineResolvers(Code, Defined);
  Generator->HandleTranslationUnit(context());
  if (Report.Failed)
    return nullptr;
  for (llvm::Function *Resolver : Resolvers)
    Resolver->deleteBody();
  if (isDevice()) {
    lowerCoordinates(Code);
  } else {
    if (!IsUnit)
      linkThreadLocalInitializers(Code);
    lowerIndirectFunctions(Code);
    installAllocators(Code);
  }
  annotate(Code);
  std::unique_ptr<llvm::Module> Module = Generator->ReleaseModule();
  Generator->StartModule("input", Context);
  return Module;
}

Frontend *ffi::create(const Options &Given) {
  auto &Owner = *new Frontend(Given);
  if (Owner.configure(Given, ""))
    Owner.start();
  else
    Owner.Report.Failed = true;
  if (!Owner.Report.Failed)
    Owner.preprocessor().setCounterValue(Given.counter);
  return &Owner;
}

ffi::Report ffi::runWhole(const Options &Given, Bytes Text) {
  auto &Owner = *new Frontend(Given);
  if (Owner.configure(Given, view(Text))) {
    CompilerInstance &Compiler = *Owner.Compiler;
    Compiler.setVerboseOutputStream(llvm::nulls());
    Compiler.ExecuteAction(
        *wholeFileAction(Compiler.getFrontendOpts().ProgramAction, Owner.Report).release());
  } else {
    Owner.Report.Failed = true;
  }
  return Owner.Report.take();
}

ffi::Report ffi::takeReport(Frontend &Owner) { return Owner.Report.take(); }

rust::Vec<ffi::File> ffi::takeUserFiles(Frontend &Owner) {
  rust::Vec<File> All;
  for (FileID Read : std::exchange(Owner.Report.UserFiles, {})) {
    const SourceManager &Sources = Owner.Compiler->getSourceManager();
    All.push_back({utf8(Sources.getFileEntryRefForID(Read)->getName()),
                   std::make_unique<std::string>(Sources.getBufferData(Read))});
  }
  for (FileEntryRef Seen : std::exchange(Owner.Report.ProbedFiles, {}))
    if (auto Content = Owner.Compiler->getFileManager().getBufferForFile(Seen))
      All.push_back({utf8(Seen.getName()), std::make_unique<std::string>((*Content)->getBuffer())});
  return All;
}

void ffi::pinFile(Frontend &Owner, rust::Str Path, Bytes Content) {
  Owner.Report.Disk->pin(view(Path), view(Content));
}

void ffi::pinAbsence(Frontend &Owner, rust::Str Path) {
  Owner.Report.Disk->Absent.insert(view(Path));
}

void ffi::addIncludePath(Frontend &Owner, rust::Str Folder, bool Angled) {
  warplit::addIncludePath(Owner.preprocessor(), view(Folder), Angled);
}

rust::Vec<rust::String> ffi::identifiers(Frontend &Owner) {
  rust::Vec<rust::String> All;
  for (const auto &Identifier : Owner.preprocessor().getIdentifierTable())
    All.push_back(utf8(Identifier.getKey()));
  return All;
}

uint32_t ffi::counter(Frontend &Owner) { return Owner.preprocessor().getCounterValue(); }

std::unique_ptr<std::string> ffi::precompile(Frontend &Owner) {
  CompilerInstance &Compiler = *Owner.Compiler;
  if (Owner.Report.HasLooseState || Owner.Report.OpenPragmas != 0 || Owner.awaitsDefinitions())
    return nullptr;
  // The errors that wait for a function to be used on the wrong side are not serialised.
  for (const auto &[Function, Waiting] : Owner.sema().DeviceDeferredDiags)
    if (!Compiler.getSourceManager().isInSystemHeader(Function->getLocation()))
      return nullptr;
  SmallVector<char, 0> Buffer;
  llvm::BitstreamWriter Stream(Buffer);
  ASTWriter Writer(Stream, Buffer, Compiler.getModuleCache(), Compiler.getCodeGenOpts(), {});
  Writer.WriteAST(&Owner.sema(), "", nullptr, "");
  return std::make_unique<std::string>(Buffer.data(), Buffer.size());
}

} // namespace warplit
