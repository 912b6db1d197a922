#include "report.h"
#include "nvcc.h"

using namespace clang;

namespace warplit {

Files::Files(const rust::Vec<ffi::Header> &Headers)
    : ProxyFileSystem(llvm::vfs::getRealFileSystem()), Own(new llvm::vfs::InMemoryFileSystem) {
  for (const ffi::Header &Header : Headers)
    Own->addFile(view(Header.path), 0, llvm::MemoryBuffer::getMemBufferCopy(view(Header.text)));
}

void Files::pin(StringRef Path, StringRef Content) {
  if (!std::exchange(Pinning, true))
    Pinned.emplace_back(new llvm::vfs::InMemoryFileSystem);
  Pinned.back()->addFile(Path, 0, llvm::MemoryBuffer::getMemBufferCopy(Content));
}

llvm::vfs::FileSystem *Files::memoryHolding(const Twine &Path) {
  if (StringRef(Path.str()).starts_with("/warplit/") || Absent.contains(Path.str()))
    return Own.get();
  if (!Pinning)
    return nullptr;
  auto Pin = Pinned.back()->status(Path);
  bool Wins = Pin && (Pin->isRegularFile() || !getUnderlyingFS().exists(Path));
  return Wins ? Pinned.back().get() : nullptr;
}

llvm::ErrorOr<llvm::vfs::Status> Files::status(const Twine &Path) {
  if (auto *Memory = memoryHolding(Path))
    return Memory->status(Path);
  auto Status = ProxyFileSystem::status(Path);
  if (!Status)
    Missing.push_back(utf8(Path.str()));
  return Status;
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> Files::openFileForRead(const Twine &Path) {
  if (auto *Memory = memoryHolding(Path))
    return Memory->openFileForRead(Path);
  auto File = ProxyFileSystem::openFileForRead(Path);
  if (Path.str() != "/dev/null")
    (File ? Read : Missing).push_back(utf8(Path.str()));
  return File;
}

namespace {

class PreprocessorLog final : public PPCallbacks {
public:
  PreprocessorLog(Recorder &Out, const SourceManager &Sources) : Out(Out), Sources(Sources) {}

  void InclusionDirective(SourceLocation, const Token &, StringRef Name, bool, CharSourceRange,
                          OptionalFileEntryRef, StringRef, StringRef, const Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    Out.Found.include_names.push_back(utf8(Name));
  }
  void HasInclude(SourceLocation Loc, StringRef Name, bool, OptionalFileEntryRef File,
                  SrcMgr::CharacteristicKind Kind) override {
    Out.Found.include_names.push_back(utf8(Name));
    probed(Loc, Kind == SrcMgr::C_User ? File : std::nullopt);
  }
  void HasEmbed(SourceLocation Loc, StringRef, bool, OptionalFileEntryRef File) override {
    probed(Loc, File);
  }
  void EmbedDirective(SourceLocation Loc, StringRef, bool, OptionalFileEntryRef File,
                      const LexEmbedParametersResult &) override {
    probed(Loc, File);
  }
  void PragmaDiagnosticPush(SourceLocation Loc, StringRef) override { count(Loc, 1); }
  void PragmaDiagnosticPop(SourceLocation Loc, StringRef) override { count(Loc, -1); }
  // Clang has no callback for these two.
  void PragmaDirective(SourceLocation Loc, PragmaIntroducerKind) override {
    const char *Text = Sources.getCharacterData(Loc);
    StringRef Line(Text, strcspn(Text, "\n"));
    count(Loc, Line.contains("push_macro") - Line.contains("pop_macro"));
  }
  void LexedFileChanged(FileID File, LexedFileChangeReason Reason, SrcMgr::CharacteristicKind Kind,
                        FileID, SourceLocation) override {
    if (Reason == LexedFileChangeReason::EnterFile && Kind == SrcMgr::C_User && File != Out.Input &&
        Sources.getFileEntryRefForID(File))
      Out.UserFiles.push_back(File);
  }
  void MacroExpands(const Token &Name, const MacroDefinition &Macro, SourceRange,
                    const MacroArgs *) override {
    if (!Macro.getMacroInfo()->isBuiltinMacro())
      return;
    StringRef Spelling = Name.getIdentifierInfo()->getName();
    if (Spelling == "__DATE__" || Spelling.starts_with("__TIME"))
      Out.Found.reads_clock = true;
  }

private:
  // No script pops what a library has pushed, and some libraries never do.
  void count(SourceLocation Loc, int Pushes) {
    if (!Sources.isInSystemHeader(Sources.getExpansionLoc(Loc)))
      Out.OpenPragmas += Pushes;
  }

  void probed(SourceLocation Loc, OptionalFileEntryRef File) {
    if (Sources.isInSystemHeader(Loc))
      return;
    Out.Found.probes_files = true;
    if (File && !File->isDeviceFile() && !File->isNamedPipe())
      Out.ProbedFiles.push_back(*File);
  }

  Recorder &Out;
  const SourceManager &Sources;
};

ffi::Severity severityOf(DiagnosticsEngine::Level Level) {
  switch (Level) {
  case DiagnosticsEngine::Note:
    return ffi::Severity::Note;
  case DiagnosticsEngine::Remark:
    return ffi::Severity::Remark;
  case DiagnosticsEngine::Warning:
    return ffi::Severity::Warning;
  default:
    return ffi::Severity::Error;
  }
}

// For the error that device code names a variable of the host's.
std::string captureAdvice(const Diagnostic &Info) {
  constexpr unsigned Named = 2;
  if (Info.getNumArgs() <= Named || Info.getArgKind(Named) != DiagnosticsEngine::ak_nameddecl)
    return "";
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Clang keeps every argument as an integer.
  auto *Variable = dyn_cast<VarDecl>(reinterpret_cast<const NamedDecl *>(Info.getRawArg(Named)));
  if (!Variable)
    return "";
  std::string Name = Variable->getNameAsString();
  return "; it is a global, which [=] does not copy: capture it as [" + Name + " = " + Name + "]";
}

bool isUndeclared(unsigned Id) {
  return llvm::is_contained<unsigned>(
      {diag::err_undeclared_var_use, diag::err_undeclared_var_use_suggest,
       diag::err_unknown_typename, diag::err_unknown_typename_suggest},
      Id);
}

} // namespace

void Recorder::watch(Preprocessor &PP) {
  Sources = &PP.getSourceManager();
  PP.addCommentHandler(this);
  PP.addPPCallbacks(std::make_unique<PreprocessorLog>(*this, *Sources));
}

bool Recorder::inInput(SourceLocation Loc) const {
  return Input.isValid() && Loc.isValid() &&
         Sources->getFileID(Sources->getExpansionLoc(Loc)) == Input;
}

ffi::Place Recorder::place(SourceLocation Loc) const {
  PresumedLoc Place = Sources ? Sources->getPresumedLoc(Loc) : PresumedLoc();
  if (Place.isInvalid())
    return {};
  ffi::Place Result{utf8(Place.getFilename()), Place.getLine(), Place.getColumn(), 0};
  // A place that #line has moved to another file, as in every input, has no physical line there.
  PresumedLoc Physical = Sources->getPresumedLoc(Loc, /*UseLineDirectives=*/false);
  if (!inInput(Loc) && StringRef(Physical.getFilename()) == Place.getFilename())
    Result.physical_line = Physical.getLine();
  return Result;
}

bool Recorder::HandleComment(Preprocessor &, SourceRange Range) {
  // -verify looks for directives in the system headers of Clang's own tests too.
  const char *Begin = Sources->getCharacterData(Range.getBegin());
  StringRef Text(Begin, Sources->getCharacterData(Range.getEnd()) - Begin);
  if (Input.isInvalid() || !Sources->isInSystemHeader(Range.getBegin()))
    Found.comments.push_back({place(Range.getBegin()), utf8(Text)});
  return false;
}

void Recorder::HandleDiagnostic(DiagnosticsEngine::Level Level, const Diagnostic &Info) {
  DiagnosticConsumer::HandleDiagnostic(Level, Info);
  SmallString<256> Message;
  Info.FormatDiagnostic(Message);
  unsigned Id = Info.getID();
  if (Level == DiagnosticsEngine::Note) {
    if (Id == diag::note_previous_definition || Id == diag::note_previous_declaration)
      Found.clashes.push_back(Info.getLocation().getRawEncoding());
    if (!DroppingNotes || (KeepComparisonNotes && Id == diag::note_equality_comparison_to_assign))
      record(Level, Message, Info);
    return;
  }
  bool AtPrompt = inInput(Info.getLocation());
  DroppingNotes = AtPrompt && InStatement && llvm::is_contained(UnusedValueWarnings, Id);
  if (Level == DiagnosticsEngine::Remark && Demoted.contains(Id))
    Level = DiagnosticsEngine::Error;
  if (Id == diag::err_capture_default_non_local) {
    // The prompt's variables are globals, which a lambda reaches with no capture.
    DroppingNotes = AtPrompt && *Sources->getCharacterData(Info.getLocation()) == '&';
    Level = AtPrompt ? DiagnosticsEngine::Warning : DiagnosticsEngine::Error;
    if (AtPrompt)
      Message = "captures will be by reference, not copy";
  }
  if (Level == DiagnosticsEngine::Remark && llvm::is_contained(ErrorsThatNvccMayAllow, Id)) {
    DroppingNotes = isAllowedByNvcc(Info);
    Level = DiagnosticsEngine::Error;
  }
  Found.lacks_name |= isUndeclared(Id);
  if (Id == diag::err_ref_bad_target && AtPrompt && Semantics->getCurLambda(true))
    Message += captureAdvice(Info);
  if (!DroppingNotes)
    record(Level, Message, Info);
}

void Recorder::record(DiagnosticsEngine::Level Level, StringRef Message, const Diagnostic &Info) {
  if (Level >= DiagnosticsEngine::Error) {
    Failed = true;
    Errors.push_back({Info.getLocation(), Info.getID() < diag::DIAG_START_AST});
  }
  Found.diagnostics.push_back({severityOf(Level), place(Info.getLocation()), utf8(Message),
                               layOut(Info, Level, Language, Color)});
}

ffi::Report Recorder::take() {
  Found.failed = Failed;
  Found.files_read = std::exchange(Disk->Read, {});
  Found.files_missing = std::exchange(Disk->Missing, {});
  return std::exchange(Found, {});
}

} // namespace warplit
