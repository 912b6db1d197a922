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
  ClingPragma(StringRef Name, ffi::Verb Verb, Recorder &Out)
      : PragmaHandler(Name), Verb(Verb), Out(Out) {}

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
    if (Verb == ffi::Verb::AddIncludePath) {
      SmallString<256> Directory(Argument);
      PP.getFileManager().makeAbsolutePath(Directory);
      Argument = Directory.str();
      addIncludePath(PP, Argument, /*Angled=*/true);
    }
    Out.Found.pragmas.push_back({Verb, utf8(Argument), Out.place(Loc)});
  }

  ffi::Verb Verb;
  Recorder &Out;
};

} // namespace

void addClingPragmas(Preprocessor &PP, Recorder &Out) {
  std::pair<StringRef, ffi::Verb> Verbs[] = {{"load", ffi::Verb::Load},
                                             {"add_include_path", ffi::Verb::AddIncludePath},
                                             {"add_library_path", ffi::Verb::AddLibraryPath},
                                             {"optimize", ffi::Verb::Optimize}};
  for (auto [Name, Verb] : Verbs)
    PP.AddPragmaHandler("cling", new ClingPragma(Name, Verb, Out));
}

} // namespace warplit
