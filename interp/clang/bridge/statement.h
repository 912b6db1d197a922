#pragma once

#include "clang.h"

namespace warplit {

namespace tok = clang::tok;

using Tokens = llvm::SmallVector<clang::Token, 32>;

// Takes the tokens of one statement from the parser.
class StatementReader {
public:
  explicit StatementReader(clang::Parser &P) : P(P) {}

  Tokens read() {
    statement();
    return std::move(Taken);
  }

  // Where the last of its statements starts. A loop's body is one.
  clang::SourceLocation lastStart() const { return LastStart; }

private:
  bool at(tok::TokenKind Kind) const { return P.getCurToken().is(Kind); }

  bool take(tok::TokenKind Kind) {
    if (!at(Kind) || at(tok::eof))
      return false;
    Taken.push_back(P.getCurToken());
    P.ConsumeAnyToken(/*ConsumeCodeCompletionTok=*/true);
    return true;
  }

  // One token, or one bracketed group.
  void item() {
    int Depth = 0;
    do {
      const clang::Token &Next = P.getCurToken();
      Depth += Next.isOneOf(tok::l_paren, tok::l_square, tok::l_brace) -
               Next.isOneOf(tok::r_paren, tok::r_square, tok::r_brace);
      take(Next.getKind());
    } while (Depth > 0 && !at(tok::eof));
  }

  void statement() {
    while (at(tok::annot_pragma_loop_hint) ||
           (at(tok::l_square) && P.NextToken().is(tok::l_square)))
      item();
    LastStart = P.getCurToken().getLocation();
    if (take(tok::annot_pragma_openmp)) {
      while (!at(tok::eof) && !take(tok::annot_pragma_openmp_end))
        item();
      statement();
    } else if (take(tok::kw_if)) {
      branches();
    } else if (take(tok::kw_for) || take(tok::kw_while) || take(tok::kw_switch)) {
      item();
      statement();
    } else if (take(tok::kw_try)) {
      item();
      while (take(tok::kw_catch)) {
        item();
        item();
      }
    } else if (at(tok::l_brace)) {
      item();
    } else {
      if (take(tok::kw_do))
        statement();
      while (!at(tok::eof) && !take(tok::semi))
        item();
    }
  }

  void branches() {
    do {
      take(tok::kw_constexpr);
      take(tok::exclaim);
      if (!take(tok::kw_consteval))
        item();
      statement();
      if (!take(tok::kw_else))
        return;
    } while (take(tok::kw_if));
    statement();
  }

  clang::Parser &P;
  Tokens Taken;
  clang::SourceLocation LastStart;
};

} // namespace warplit
