// Rewrites what nvcc spells in its own way, before the parser sees it.
#include "nvcc.h"

#include <clang/Lex/LiteralSupport.h>

using namespace clang;

namespace warplit {
namespace {

using Tokens = SmallVector<Token, 32>;

Token make(Preprocessor &PP, tok::TokenKind Kind, SourceLocation Loc, StringRef Text = "") {
  Token New;
  New.startToken();
  New.setKind(Kind);
  PP.CreateString(Text.empty() ? tok::getPunctuatorSpelling(Kind) : Text, New, Loc, Loc);
  if (Kind == tok::identifier)
    New.setIdentifierInfo(PP.getIdentifierInfo(Text));
  return New;
}

Token literal(Preprocessor &PP, StringRef Value, SourceLocation Loc) {
  std::string Quoted;
  llvm::raw_string_ostream(Quoted).write_escaped(Value);
  return make(PP, tok::string_literal, Loc, '"' + Quoted + '"');
}

// To nvcc, a percent sign before a letter starts the name of a register. Only %n is a modifier.
std::string escapeRegisters(StringRef Text) {
  std::string Escaped;
  for (size_t At = 0; At < Text.size(); ++At) {
    Escaped += Text[At];
    StringRef Rest = Text.substr(At + 1);
    if (Text[At] != '%' || Rest.empty())
      continue;
    bool Modifies = Rest.size() > 1 && (Rest[1] == '[' || (Rest[0] == 'n' && isDigit(Rest[1])));
    if (Rest[0] == '%' || (isAsciiIdentifierStart(Rest[0]) && !Modifies))
      Escaped += '%';
    At += Rest[0] == '%';
  }
  return Escaped;
}

// An asm statement, from after its keyword to its closing parenthesis.
class AsmStatement {
public:
  explicit AsmStatement(Preprocessor &PP) : PP(PP) {}

  Tokens read() {
    while (next().isOneOf(tok::kw_volatile, tok::kw_inline, tok::kw_goto))
      ;
    if (Read.back().isNot(tok::l_paren))
      return Read;
    size_t Start = Read.size();
    while (next().is(tok::string_literal))
      ;
    size_t Count = Read.size() - 1 - Start;
    if (Count == 0 || !Read.back().isOneOf(tok::colon, tok::coloncolon, tok::r_paren))
      return Read;
    StringLiteralParser Parsed(ArrayRef(Read).slice(Start, Count), PP);
    SourceLocation Loc = Read[Start].getLocation();
    // With no operands Clang leaves the text alone, where nvcc still reads %% as one sign.
    if (Read.back().is(tok::r_paren) && Parsed.GetString().contains("%%"))
      Read.insert(Read.end() - 1, make(PP, tok::colon, Loc));
    else if (Read.back().is(tok::r_paren))
      return Read;
    std::string Escaped = escapeRegisters(Parsed.GetString());
    Template.assign(Read.begin() + Start, Read.begin() + Start + Count);
    if (Escaped != Parsed.GetString() && !Parsed.hadError)
      Template = {literal(PP, Escaped, Loc)};
    readOperands();
    Read.erase(Read.begin() + Start, Read.begin() + Start + Count);
    Read.insert(Read.begin() + Start, Template.begin(), Template.end());
    return Read;
  }

private:
  const Token &next() {
    PP.Lex(Read.emplace_back());
    return Read.back();
  }

  void readGroup() {
    for (int Depth = 1; Depth > 0 && next().isNot(tok::eof);)
      Depth += Read.back().is(tok::l_paren) - Read.back().is(tok::r_paren);
  }

  void readOperands() {
    for (unsigned Number = 0; !Read.back().isOneOf(tok::r_paren, tok::eof);) {
      if (next().isNot(tok::l_paren))
        continue;
      size_t Constraint = Read.size() - 2;
      readGroup();
      if (Read[Constraint].is(tok::string_literal) && PP.getSpelling(Read[Constraint]) == "\"C\"")
        paste(Constraint, Number);
      ++Number;
      if (Read.back().isNot(tok::eof))
        next();
    }
  }

  // The operand becomes a part of the template, which Clang takes from a constant expression.
  void paste(size_t Constraint, unsigned Number) {
    SourceLocation Loc = Read[Constraint].getLocation();
    Token Open = make(PP, tok::l_paren, Loc), Close = make(PP, tok::r_paren, Loc);
    Token Comma = make(PP, tok::comma, Loc);
    Template.insert(Template.begin(),
                    {Open, make(PP, tok::identifier, Loc, "__warplit_paste"), Open});
    Template.append({Comma, make(PP, tok::numeric_constant, Loc, std::to_string(Number)), Comma});
    Template.append(Read.begin() + Constraint + 1, Read.end());
    Template.append({Close, Close});
    Read.truncate(Constraint);
    Read.append({literal(PP, "n", Loc), Open, make(PP, tok::numeric_constant, Loc, "0"), Close});
  }

  Preprocessor &PP;
  Tokens Read, Template;
};

// nvcc compiles preprocessed text, in which `#define UNROLL #pragma unroll` has made a directive.
class PragmaMacros final : public PPCallbacks {
public:
  explicit PragmaMacros(Preprocessor &PP) : PP(PP) {}

  void MacroDefined(const Token &Name, const MacroDirective *Directive) override {
    ArrayRef<Token> Body = Directive->getMacroInfo()->tokens();
    if (Body.size() < 3 || Body[0].isNot(tok::hash) || PP.getSpelling(Body[1]) != "pragma" ||
        Directive->getMacroInfo()->isFunctionLike())
      return;
    std::string Text;
    for (const Token &Word : Body.drop_front(2))
      Text += PP.getSpelling(Word) + " ";
    // The tokens of a macro's body must be in the file that defines it.
    auto InScratch = [&](Token Word) {
      Word.setLocation(PP.getSourceManager().getSpellingLoc(Word.getLocation()));
      return Word;
    };
    SourceLocation Loc = Body[0].getLocation();
    MacroInfo *Macro = PP.AllocateMacroInfo(Name.getLocation());
    Macro->setDefinitionEndLoc(Body.back().getLocation());
    Macro->setTokens({InScratch(make(PP, tok::identifier, Loc, "_Pragma")),
                      InScratch(make(PP, tok::l_paren, Loc)), InScratch(literal(PP, Text, Loc)),
                      InScratch(make(PP, tok::r_paren, Loc))},
                     PP.getPreprocessorAllocator());
    PP.appendDefMacroDirective(Name.getIdentifierInfo(), Macro);
  }

private:
  Preprocessor &PP;
};

// Libraries take `__CUDA__` for Clang, and then switch off what they think that it lacks. So no
// file sees it. A script's own lines, which were not written for nvcc, do.
class ClangMacroHider final : public PPCallbacks {
public:
  ClangMacroHider(Preprocessor &PP, const FileID &Input) : PP(PP), Input(Input) {}

  void LexedFileChanged(FileID File, LexedFileChangeReason, SrcMgr::CharacteristicKind, FileID,
                        SourceLocation Loc) override {
    IdentifierInfo *Name = PP.getIdentifierInfo("__CUDA__");
    // Clang's own headers come first, and need it.
    if (!PP.isMacroDefined("__NVCC__") || Name->hasMacroDefinition() == (File == Input))
      return;
    if (File != Input)
      return PP.appendMacroDirective(Name,
                                     new (PP.getPreprocessorAllocator()) UndefMacroDirective(Loc));
    MacroInfo *One = PP.AllocateMacroInfo(Loc);
    const MacroInfo &Model = *PP.getMacroInfo(PP.getIdentifierInfo("__NVCC__"));
    One->setTokens(Model.tokens(), PP.getPreprocessorAllocator());
    One->setDefinitionEndLoc(Loc);
    PP.appendDefMacroDirective(Name, One, Loc);
  }

private:
  Preprocessor &PP;
  const FileID &Input;
};

} // namespace

void acceptNvccTokens(Preprocessor &PP, const FileID &Input) {
  PP.addPPCallbacks(std::make_unique<ClangMacroHider>(PP, Input));
  PP.addPPCallbacks(std::make_unique<PragmaMacros>(PP));
  // The host side never looks into a device function's asm, and its own has other modifiers.
  if (!PP.getLangOpts().CUDAIsDevice)
    return;
  PP.setTokenWatcher([&PP, Reading = false](const Token &Word) mutable {
    if (Word.isNot(tok::kw_asm) || PP.isBacktrackEnabled() || std::exchange(Reading, true))
      return;
    Tokens Rest = AsmStatement(PP).read();
    Reading = false;
    auto Copy = std::make_unique<Token[]>(Rest.size());
    llvm::copy(Rest, Copy.get());
    PP.EnterTokenStream(std::move(Copy), Rest.size(), /*DisableMacroExpansion=*/true,
                        /*IsReinject=*/true);
  });
}

bool isAllowedByNvcc(const Diagnostic &Info) {
  const char *Text = Info.getSourceManager().getCharacterData(Info.getLocation());
  // The mark of a __shared__ variable is no alias, and Clang goes on to judge its initialiser.
  if (Info.getID() == diag::err_alias_is_definition)
    return StringRef(Text, strcspn(Text, ")")) == "warplit_shared";
  // Clang skips a pragma among a macro's arguments, which costs nothing if it is only a hint.
  StringRef Line(Text, strcspn(Text, "\n"));
  return Line.consume_front("pragma") &&
         (Line.ltrim().starts_with("unroll") || Line.ltrim().starts_with("nv_"));
}

} // namespace warplit
