// What a compiler does for a whole program, and must be arranged for code that comes in pieces.
#pragma once

#include "frontend.h"

namespace warplit {

// Has the input that defines a static variable emit it, so that undoing its first user keeps it.
std::unique_ptr<clang::ASTConsumer> createStaticsPinner(Frontend &);

// Has each use of a thread-local variable run the initialiser that an earlier input holds.
void linkThreadLocalInitializers(llvm::Module &);

// Clang wants a resolver in the module of its indirect function. This gives a body to each that an
// earlier input defines, and returns them.
llvm::SmallVector<llvm::Function *> defineResolvers(llvm::Module &,
                                                    const llvm::StringSet<> &Earlier);

// The JIT has no indirect functions, so each becomes one that asks its resolver.
void lowerIndirectFunctions(llvm::Module &);

// Hands a replacement of operator new or delete to the process, so that the C++ library uses it
// too.
void installAllocators(llvm::Module &);

} // namespace warplit
