#include "junction.h"

using namespace clang;

namespace warplit {

JunctionWatch::JunctionWatch(Frontend &Owner, size_t Offset, size_t Size)
    : Owner(Owner), Offset(Offset), Size(Size) {
  Preprocessor &PP = Owner.preprocessor();
  PP.setTokenWatcher([this, &PP](const Token &Next) {
    size_t Start = offsetOf(Next.getLocation());
    if (Next.is(tok::eof) || Start >= this->Size)
      return;
    SourceLocation Last = PP.getSourceManager().getExpansionRange(Next.getLocation()).getEnd();
    EndOfAll = offsetOf(PP.getLocForEndOfToken(Last));
    if (Start < this->Offset)
      EndBefore = EndOfAll;
    else if (!StartAfter)
      StartAfter = Start;
  });
}

// A place in a macro or a header counts as that of its use in the input.
size_t JunctionWatch::offsetOf(SourceLocation Loc) const {
  const SourceManager &Sources = Owner.Compiler->getSourceManager();
  while (Loc.isValid()) {
    auto [File, At] = Sources.getDecomposedExpansionLoc(Loc);
    if (File == Owner.Report.Input)
      return At;
    Loc = Sources.getIncludeLoc(File);
  }
  return Size + 1;
}

bool JunctionWatch::isBefore(const Token &Next) const {
  return Next.isNot(tok::eof) && offsetOf(Next.getLocation()) < Offset;
}

bool JunctionWatch::isPast(const Token &Current) const {
  return Current.is(tok::eof) || offsetOf(Current.getLocation()) > StartAfter.value_or(Size) ||
         llvm::any_of(Owner.Report.Errors, [&](const Recorder::Error &Error) {
           return Error.IsSyntax && offsetOf(Error.Loc) >= EndBefore;
         });
}

ffi::Junction JunctionWatch::verdict(bool IsValue, bool IsHollow) const {
  if (!StartAfter && Offset < Size)
    return {ffi::JunctionKind::NoCode, false, false};
  bool IsBroken = IsHollow && !StartAfter, IsValid = true;
  for (const Recorder::Error &Error : Owner.Report.Errors) {
    size_t At = offsetOf(Error.Loc);
    IsBroken |= Error.IsSyntax && At >= EndBefore && At <= StartAfter.value_or(Size);
    IsValid &= Error.IsSyntax && At >= EndOfAll;
  }
  return {IsBroken ? ffi::JunctionKind::Broken : ffi::JunctionKind::Crossed, IsValid, IsValue};
}

namespace {

// Reads words as they are written, before the preprocessor.
class PlainReader {
public:
  PlainReader(Frontend &Owner, StringRef Text)
      : Owner(Owner), Copy(Text),
        Raw({}, Owner.Compiler->getLangOpts(), Copy.data(), Copy.data(), &Copy[Copy.size()]) {}

  // Whether the whole text is operands and operators, and ends with an operand.
  bool readValue() {
    bool AfterOperand = false, AfterDot = false;
    while (next().isNot(tok::eof)) {
      if (Word.isOneOf(tok::l_paren, tok::l_square)) {
        // Any other bracket may start a cast or a lambda.
        if (!AfterOperand || !skipGroup())
          return false;
      } else if (Word.is(tok::raw_identifier) || Word.isLiteral()) {
        if (AfterOperand || (!Word.isLiteral() && !isValueName(AfterDot)))
          return false;
        AfterOperand = true;
      } else if (Word.isOneOf(tok::hash, tok::semi, tok::l_brace, tok::coloncolon, tok::colon)) {
        return false;
      } else {
        AfterOperand = false;
      }
      AfterDot = Word.isOneOf(tok::period, tok::arrow);
    }
    return AfterOperand;
  }

  // Whether the text starts with a word that cannot follow an operand.
  bool readNewStart() {
    if (next().isNot(tok::raw_identifier))
      return Word.is(tok::numeric_constant);
    IdentifierInfo *Name = name();
    return !Name->hasMacroDefinition() && !Name->isCPlusPlusOperatorKeyword();
  }

private:
  const Token &next() {
    Raw.LexFromRawLexer(Word);
    return Word;
  }

  IdentifierInfo *name() { return Owner.preprocessor().getIdentifierInfo(Word.getRawIdentifier()); }

  bool isValueName(bool IsMember) {
    IdentifierInfo *Name = name();
    if (Name->hasMacroDefinition() || Name->getTokenID() != tok::identifier)
      return false;
    LookupResult Found(Owner.sema(), Name, {}, Sema::LookupOrdinaryName);
    Found.suppressDiagnostics();
    return IsMember || (Owner.sema().LookupName(Found, Owner.sema().TUScope) &&
                        isa<ValueDecl>((*Found.begin())->getUnderlyingDecl()));
  }

  bool skipGroup() {
    for (int Depth = 1; Depth > 0;) {
      if (next().is(tok::eof))
        return false;
      Depth +=
          Word.isOneOf(tok::l_paren, tok::l_square) - Word.isOneOf(tok::r_paren, tok::r_square);
    }
    return true;
  }

  Frontend &Owner;
  std::string Copy;
  Lexer Raw;
  Token Word;
};

} // namespace

std::optional<ffi::Junction> plainJunction(Frontend &Owner, StringRef Text, size_t Offset) {
  if (!PlainReader(Owner, Text.take_front(Offset)).readValue())
    return std::nullopt;
  if (Offset == Text.size())
    return ffi::Junction{ffi::JunctionKind::Crossed, true, true};
  if (PlainReader(Owner, Text.drop_front(Offset)).readNewStart())
    return ffi::Junction{ffi::JunctionKind::Broken, false, false};
  return std::nullopt;
}

} // namespace warplit
