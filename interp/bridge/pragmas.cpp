// `#pragma cling VERB("argument", ...)`. Include paths take effect here, so that the next line of
// the same header sees them; the other verbs are left to the process that runs the code.
#include "report.h"

using namespace clang;

namespace warplit {

void addIncludePath(Preprocessor &PP, StringRef Directory, bool Angled) {
  // A folder that does not exist yet must not be remembered as missing.
  auto Entry = PP.getFileManager().getOptionalDirectoryRef(Directory, /*CacheFailure=*/false);
  HeaderSearch &Search = PP.getHeaderSearchInfo();
  // As with -I, a folder of the system's keeps its place, which #include_next relies on.
  auto IsIt = [&](const DirectoryLookup &Known) { return Known.getDir() == &Entry->getDirEntry(); };
  if (Entry && (!Angled || std::none_of(Search.angled_dir_begin(), Search.system_dir_end(), IsIt)))
    Search.AddSearchPath(DirectoryLookup(*Entry, SrcMgr::C_User, false), Angled);
}

namespace {

std::string expandVariables(StringRef Text) {
  std::string Expanded;
  for (size_t Dollar; (Dollar = Text.find('$')) != StringRef::npos;) {
    Expanded += Text.take_front(Dollar);
    Text = Text.drop_front(Dollar + 1);
    StringRef Name = Text.take_while([](char C) { return llvm::isAlnum(C) || C == '_'; });
    if (const char *Value = getenv(Name.str().c_str()))
      Expanded += Value;
    Text = Text.drop_front(Name.size());
  }
  return Expanded + Text.str();
}

class ClingPragma final : public PragmaHandler {
public:
  ClingPragma(StringRef Verb, Report &Out) : PragmaHandler(Verb), Out(Out) {}

  void HandlePragma(Preprocessor &PP, PragmaIntroducer Introducer, Token &Tok) override {
    for (PP.Lex(Tok); Tok.isNot(tok::eod);) {
      std::string Argument;
      if (Tok.isOneOf(tok::l_paren, tok::comma, tok::r_paren, tok::semi)) {
        PP.Lex(Tok);
      } else if (Tok.is(tok::numeric_constant)) {
        apply(PP, Introducer.Loc, PP.getSpelling(Tok));
        PP.Lex(Tok);
      } else if (PP.FinishLexStringLiteral(Tok, Argument, "#pragma cling", true)) {
        apply(PP, Introducer.Loc, expandVariables(Argument));
      } else {
        return;
      }
    }
  }

private:
  void apply(Preprocessor &PP, SourceLocation Loc, std::string Argument) {
    if (getName() == "add_include_path") {
      SmallString<256> Directory(Argument);
      PP.getFileManager().makeAbsolutePath(Directory);
      Argument = Directory.str();
      addIncludePath(PP, Argument, /*Angled=*/true);
    }
    Out.add(
        "pragmas",
        json::Object{{"verb", getName()}, {"argument", utf8(Argument)}, {"place", Out.place(Loc)}});
  }

  Report &Out;
};

} // namespace

void addClingPragmas(Preprocessor &PP, Report &Out) {
  for (StringRef Verb : {"load", "add_include_path", "add_library_path", "optimize"})
    PP.AddPragmaHandler("cling", new ClingPragma(Verb, Out));
}

} // namespace warplit
