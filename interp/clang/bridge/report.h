// Records what Clang sees while it parses: diagnostics, comments, pragmas and files.
#pragma once

#include "text.h"

namespace warplit {

// The real file system under our own headers, with a record of every path asked about.
class Files final : public llvm::vfs::ProxyFileSystem {
public:
  explicit Files(const rust::Vec<ffi::Header> &Headers);
  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine &) override;
  void pin(llvm::StringRef Path, llvm::StringRef Content);
  void unpinAll() {
    Pinning = false;
    Absent.clear();
  }

  rust::Vec<rust::String> Read, Missing;
  // Pinned as not there.
  llvm::StringSet<> Absent;

private:
  llvm::vfs::FileSystem *memoryHolding(const llvm::Twine &Path);
  llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> Own;
  // The last is in force. Clang still points into the earlier ones.
  std::vector<llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem>> Pinned;
  bool Pinning = false;
};

inline constexpr unsigned UnusedValueWarnings[] = {
    clang::diag::warn_unused_expr,        clang::diag::warn_unused_call,
    clang::diag::warn_unused_comparison,  clang::diag::warn_unused_result,
    clang::diag::warn_unused_constructor, clang::diag::warn_unused_return_type,
    clang::diag::warn_unused_volatile};

class Recorder final : public clang::DiagnosticConsumer, clang::CommentHandler {
public:
  explicit Recorder(const rust::Vec<ffi::Header> &Headers) : Disk(new Files(Headers)) {}
  void watch(clang::Preprocessor &);
  void HandleDiagnostic(clang::DiagnosticsEngine::Level, const clang::Diagnostic &) override;
  void BeginSourceFile(const clang::LangOptions &Language, const clang::Preprocessor *) override {
    this->Language = &Language;
  }
  ffi::Report take();
  ffi::Place place(clang::SourceLocation) const;
  bool inInput(clang::SourceLocation) const;

  struct Error {
    clang::SourceLocation Loc;
    bool IsSyntax;
  };

  ffi::Report Found{};
  std::vector<Error> Errors;
  llvm::IntrusiveRefCntPtr<Files> Disk;
  std::vector<clang::FileID> UserFiles;
  // Those that `__has_include` found or `#embed` read.
  std::vector<clang::FileEntryRef> ProbedFiles;
  // The warnings that the flags make errors, and that a value at the prompt must not draw.
  llvm::DenseSet<unsigned> Demoted;
  // What a precompiled header would lose: pushes that await their pops, and tentative definitions.
  int OpenPragmas = 0;
  bool HasLooseState = false;
  clang::FileID Input;
  clang::Sema *Semantics = nullptr;
  bool InStatement = false;
  bool KeepComparisonNotes = false;
  bool Color = false;
  bool Failed = false;

private:
  bool HandleComment(clang::Preprocessor &, clang::SourceRange) override;
  void record(clang::DiagnosticsEngine::Level, llvm::StringRef Message, const clang::Diagnostic &);

  const clang::SourceManager *Sources = nullptr;
  const clang::LangOptions *Language = nullptr;
  bool DroppingNotes = false;
};

// A diagnostic in the parts that Clang would draw.
rust::Vec<ffi::Part> layOut(const clang::Diagnostic &, clang::DiagnosticsEngine::Level,
                            const clang::LangOptions *, bool Color);

void addIncludePath(clang::Preprocessor &, llvm::StringRef Directory, bool Angled);
void addClingPragmas(clang::Preprocessor &, Recorder &);

} // namespace warplit
