// A Clang parser and code generator that take one input after another.
//
// clang::Interpreter is not used: it parses a top-level statement outside any function, which
// the device side takes for device code. Here each statement becomes the body of a host function.
#pragma once

#include "report.h"

namespace warplit {

struct Frontend {
  explicit Frontend(const ffi::Options &Options);
  bool configure(const ffi::Options &Options, llvm::StringRef MainText);
  void start();
  void beginModule();
  std::unique_ptr<llvm::Module> finishModule();
  // Whether code uses something that Clang will emit only if it is reminded to.
  bool awaitsDefinitions() const;

  clang::Sema &sema() { return Compiler->getSema(); }
  clang::ASTContext &context() { return Compiler->getASTContext(); }
  clang::Preprocessor &preprocessor() { return Compiler->getPreprocessor(); }
  bool isDevice() const { return Compiler->getLangOpts().CUDAIsDevice; }

  Recorder Report;
  llvm::LLVMContext Context;
  std::unique_ptr<clang::CompilerInstance> Compiler;
  std::unique_ptr<clang::FrontendAction> Action;
  std::unique_ptr<clang::Parser> Parser;
  clang::CodeGenerator *Generator = nullptr;
  bool CheckPointers = false;
  bool NvccRules = false;
  // Whether the code of what the precompiled header defines comes from the cache.
  bool HasStoredCode = false;
  // Whether the input is a whole file, whose statics no other input sees.
  bool IsUnit = false;
  // The names that the current input defines again, and the ABI tag that sets them apart.
  llvm::DenseSet<clang::DeclarationName> Redefined;
  std::string RedefinitionTag;

private:
  struct Awaited {
    clang::FunctionDecl *Declaration;
    llvm::FunctionType *Type;
  };
  void acceptNvcc();
  void finishDeclarations();
  void annotate(llvm::Module &);
  // Functions in use with no definition yet, by symbol.
  std::map<std::string, Awaited> Undefined;
  // The same for the static members and variables that a template is to define.
  std::map<std::string, clang::VarDecl *> UndefinedMembers;
  llvm::StringSet<> Defined;
};

// Whether the parser stands at a statement, not a declaration.
bool atStatement(Frontend &);

// Makes a function print the value of its last statement, and reports the facts about its type.
void printLastValue(Frontend &, clang::FunctionDecl &, bool Inspecting);

// The device variable whose storage an expression names, if any.
const clang::VarDecl *deviceVariable(const clang::Expr *);

// Checks on function bodies: --ptrcheck, and host code that touches a device variable.
std::unique_ptr<clang::ASTConsumer> createBodyChecks(Frontend &);

// Lets the definitions of input `Id` take the names of those at `Places`.
void hideDefinitions(Frontend &, const rust::Vec<uint32_t> &Places, uint64_t Id);
// Gives those new definitions symbols of their own, so that old callers keep the old ones.
std::unique_ptr<clang::ASTConsumer> createRenamer(Frontend &);

void collectCompletions(Frontend &);
void findFunction(Frontend &, llvm::StringRef Name);

// The building blocks of calls into the prelude.
clang::NamedDecl *findGlobal(clang::Sema &, llvm::StringRef Name);
clang::Expr *callPrelude(clang::Sema &, llvm::StringRef Function, clang::MultiExprArg Arguments,
                         clang::SourceLocation);

} // namespace warplit
