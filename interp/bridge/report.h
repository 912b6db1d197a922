// Records what Clang sees while it parses: diagnostics, comments, pragmas and files.
#pragma once

#include "bytes.h"

namespace warplit {

// The real file system under our own headers, with a record of every path asked about.
class Files final : public llvm::vfs::ProxyFileSystem {
public:
  explicit Files(const json::Object &Headers);
  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine &) override;
  void pin(llvm::StringRef Path, llvm::StringRef Content);
  void unpinAll() { Pinning = false; }

  json::Array Read, Missing;

private:
  llvm::vfs::FileSystem *memoryHolding(const llvm::Twine &Path);
  llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> Own;
  // The last is in force. Clang still points into the earlier ones.
  std::vector<llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem>> Pinned;
  bool Pinning = false;
};

class Report final : public clang::DiagnosticConsumer, clang::CommentHandler {
public:
  explicit Report(const json::Object &Headers) : Disk(new Files(Headers)) {}
  void watch(clang::Preprocessor &);
  void HandleDiagnostic(clang::DiagnosticsEngine::Level, const clang::Diagnostic &) override;
  void BeginSourceFile(const clang::LangOptions &Language, const clang::Preprocessor *) override {
    this->Language = &Language;
  }
  json::Object take();
  json::Value place(clang::SourceLocation) const;
  bool inInput(clang::SourceLocation) const;
  void add(llvm::StringRef List, json::Value Item) { Lists[List].push_back(std::move(Item)); }

  llvm::IntrusiveRefCntPtr<Files> Disk;
  std::vector<clang::FileID> UserFiles;
  clang::FileID Input;
  bool InStatement = false;
  bool KeepComparisonNotes = false;
  bool Color = false;
  bool Failed = false;
  // The places of the definitions that the input clashed with.
  std::vector<clang::SourceLocation> Clashes;

private:
  bool HandleComment(clang::Preprocessor &, clang::SourceRange) override;
  void record(clang::DiagnosticsEngine::Level, llvm::StringRef Message, const clang::Diagnostic &);

  llvm::StringMap<json::Array> Lists;
  const clang::SourceManager *Sources = nullptr;
  const clang::LangOptions *Language = nullptr;
  bool DroppingNotes = false;
};

void addIncludePath(clang::Preprocessor &, llvm::StringRef Directory, bool Angled);
void addClingPragmas(clang::Preprocessor &, Report &);

} // namespace warplit
