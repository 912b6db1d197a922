// Where nvcc's CUDA differs from Clang's. The rest is in include/warplit/cuda/nvcc.h.
#pragma once

#include "clang.h"

namespace warplit {

// Inline PTX with one percent sign or the "C" constraint, pragmas in macros, and which macros a
// file sees. `Input` is kept up to date as the file of the script's own lines.
void acceptNvccTokens(clang::Preprocessor &, const clang::FileID &Input);

// `__shared__` variables with constructors, and sides that only one of a function's declarations
// gives, or only the device side sees.
void acceptNvccDeclarations(const clang::Parser &);
// Undoes the above, which the end of a translation unit would take for a pragma left open.
void endNvccSides(clang::Sema &);

// Finishes the __shared__ variables, whose constructors are never run.
std::unique_ptr<clang::ASTConsumer> createSharedVariableFinisher(clang::CompilerInstance &);

// Whether an error is one that nvcc does not have. These must have been made remarks.
bool isAllowedByNvcc(const clang::Diagnostic &);
inline constexpr unsigned ErrorsThatNvccMayAllow[] = {clang::diag::err_embedded_directive,
                                                      clang::diag::err_alias_is_definition};

// threadIdx and its kin are variables to the parser, and registers to the GPU.
void lowerCoordinates(llvm::Module &);

} // namespace warplit
