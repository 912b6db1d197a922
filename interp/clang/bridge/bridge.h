// The functions that Rust calls. `src/ffi.rs` says what each does, and defines the records.
#pragma once

#include "clang.h"

#include <rust/cxx.h>

namespace warplit {

struct Frontend;

namespace ffi {

struct File;
struct Input;
struct Junction;
struct Options;
struct Report;
using Bytes = rust::Slice<const uint8_t>;

Frontend *create(const Options &);
llvm::Module *parse(Frontend &, const Input &, Bytes Text);
Junction junction(Frontend &, const Input &, Bytes Text, size_t Offset);
Report runWhole(const Options &, Bytes Text);
Report takeReport(Frontend &);
rust::Vec<File> takeUserFiles(Frontend &);
void pinFile(Frontend &, rust::Str Path, Bytes Content);
void pinAbsence(Frontend &, rust::Str Path);
void addIncludePath(Frontend &, rust::Str Folder, bool Angled);
rust::Vec<rust::String> identifiers(Frontend &);
uint32_t counter(Frontend &);
std::unique_ptr<std::string> precompile(Frontend &);

} // namespace ffi
} // namespace warplit
