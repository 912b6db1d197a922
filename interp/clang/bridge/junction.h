// What the parser does at one place in an input, which tells whether the input ends there.
#pragma once

#include "frontend.h"

namespace warplit {

// Follows the tokens and the errors of a parse around that place.
class JunctionWatch {
public:
  JunctionWatch(Frontend &, size_t Offset, size_t Size);
  bool isBefore(const clang::Token &) const;
  // Whether the parser has taken the first token after the place.
  bool isPast(const clang::Token &Current) const;
  // A hollow declaration or statement has only the implied semicolon for its name or its body.
  ffi::Junction verdict(bool IsValue, bool IsHollow) const;

private:
  size_t offsetOf(clang::SourceLocation) const;

  Frontend &Owner;
  size_t Offset, Size;
  // The ends of the last tokens before the place and in the text, and the start of the first after.
  size_t EndBefore = 0, EndOfAll = 0;
  std::optional<size_t> StartAfter;
};

// The answer for a value that is spelt with variables and functions alone, which needs no parse.
std::optional<ffi::Junction> plainJunction(Frontend &, llvm::StringRef Text, size_t Offset);

} // namespace warplit
