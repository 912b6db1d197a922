// What LLVM's C interface lacks. `src/ffi.rs` says what each function does.
#pragma once

#include "llvm.h"

#include <rust/cxx.h>

namespace llvm::orc {
class LLJIT;
class LLJITBuilder;
} // namespace llvm::orc

namespace warplit {

struct Probe;
struct Relocation;
struct SourceLine;
using Bytes = rust::Slice<const uint8_t>;

inline llvm::StringRef view(Bytes Data) {
  return {reinterpret_cast<const char *>(Data.data()), Data.size()};
}
inline llvm::StringRef view(rust::Str Text) { return {Text.data(), Text.size()}; }

llvm::Module *extract(llvm::LLVMContext *, Bytes Bitcode, rust::Slice<const rust::Str> Names);
bool linkNeeded(llvm::Module *, Bytes Library);
void expandIndirectCalls(llvm::Module *, rust::Slice<const rust::Str> Targets);
void replaceAddress(llvm::Value *Function, llvm::Value *Replacement);
bool loadAddress(llvm::Value *Variable, llvm::Value *Table, uint64_t Index);
bool initialBytes(llvm::Value *Variable, rust::Slice<uint8_t> Zeroed, rust::Vec<Relocation> &);
void detach(llvm::Value *);
void useEmulatedTls(llvm::TargetMachine *);
void useArena(llvm::orc::LLJITBuilder *);
void recordFunctions(llvm::orc::LLJIT *);
rust::Vec<SourceLine> sourceLines(Bytes Object, Bytes Function, size_t Offset);
rust::Vec<Probe> addCounters(llvm::Module *, rust::Str Name, rust::Slice<const rust::Str> Excluded);
void completeLines(llvm::Module *);
void showCoordinates(llvm::Module *, llvm::Value *Registers, rust::Slice<const rust::Str> Names);

// The passes that turn a module into an object file.
struct ObjectPasses {
  Bytes run(llvm::Module *);

  llvm::SmallString<0> Object;
  llvm::raw_svector_ostream Stream{Object};
  llvm::legacy::PassManager Passes;
};

std::unique_ptr<ObjectPasses> createObjectPasses(llvm::TargetMachine *);
std::unique_ptr<std::string> writeBitcode(llvm::Module *);

} // namespace warplit
