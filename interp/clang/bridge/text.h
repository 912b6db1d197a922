// Conversions between Rust's strings and LLVM's.
#pragma once

#include "bridge.h"

#include <warplit-clang/src/ffi.rs.h>

namespace warplit {

inline llvm::StringRef view(rust::Str Text) { return {Text.data(), Text.size()}; }

inline llvm::StringRef view(ffi::Bytes Data) {
  return {reinterpret_cast<const char *>(Data.data()), Data.size()};
}

// Rust's strings hold UTF-8 alone, and source files hold anything.
inline rust::String utf8(llvm::StringRef Bytes) {
  return Bytes.empty() ? rust::String() : rust::String::lossy(Bytes.data(), Bytes.size());
}

} // namespace warplit
