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
  void unpinAll() { Pinning = false; }

  rust::Vec<rust::String> Read, Missing;

private:
  llvm::vfs::FileSystem *memoryHolding(const llvm::Twine &Path);
  llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> Own;
  // The last is in force. Clang still points into the earlier ones.
  std::vector<llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem>> Pinned;
  bool Pinning = false;
};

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

  ffi::Report Found{};
  llvm::IntrusiveRefCntPtr<Files> Disk;
  std::vector<clang::FileID> UserFiles;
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
