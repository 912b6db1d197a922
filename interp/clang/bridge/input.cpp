// Parses one input. Statements are wrapped at the level of tokens, after preprocessing, so every
// diagnostic shows the user's own text.
#include "fork.h"
#include "frontend.h"
#include "junction.h"
#include "nvcc.h"
#include "statement.h"

using namespace clang;

namespace warplit {
namespace {

class InputParser {
public:
  InputParser(Frontend &Owner, const ffi::Input &Input)
      : Owner(Owner), P(*Owner.Parser), PP(Owner.preprocessor()), S(Owner.sema()), Input(Input),
        Mode(Input.mode) {}

  void parse(StringRef Text) {
    if (Mode == ffi::Mode::FindFunction)
      return findFunction(Owner, Text);
    if (Mode == ffi::Mode::Unit)
      return parseUnit(Text);
    if (Mode == ffi::Mode::UnitStart)
      return parseDeclarations(Text);
    if (Mode == ffi::Mode::End)
      return endUnit();
    enter(Text);
    hideDefinitions(Owner, Input.hide, Input.id);
    while (P.getCurToken().isNot(tok::eof)) {
      const Token &First = P.getCurToken();
      if (First.is(tok::semi))
        P.ConsumeToken();
      else if (mayBeStatement(First.getLocation()) &&
               (Mode == ffi::Mode::Completion || atStatement(Owner)))
        statement(noted(StatementReader(P).read()));
      else
        declaration();
    }
    for (FunctionDecl *Function : Pending)
      Owner.Report.Found.statements.push_back(utf8(Owner.Generator->GetMangledName(Function)));
  }

  // Parses up to the declaration or statement that `Watch` is about, and generates no code.
  ffi::Junction probe(StringRef Text, size_t Offset) {
    JunctionWatch Watch(Owner, Offset, Text.size());
    enter(Text);
    while (Watch.isBefore(P.getCurToken())) {
      Token First = P.getCurToken();
      bool IsValue = true, IsHollow = false;
      if (First.is(tok::semi)) {
        P.ConsumeToken();
      } else if (mayBeStatement(First.getLocation()) && atStatement(Owner)) {
        StatementReader Reader(P);
        parseInFunction(Reader.read());
        IsHollow = Reader.lastStart() == End;
      } else {
        DeclGroupRef Group = parseNext();
        Decl *Last = Group.isNull() ? nullptr : *std::prev(Group.end());
        IsValue = isa_and_nonnull<VarDecl>(Last);
        IsHollow = declaresNothing(Last) && First.isNot(tok::kw_template) && !Owner.Report.Failed;
      }
      if (Watch.isPast(P.getCurToken()))
        return Watch.verdict(IsValue, IsHollow);
    }
    return {ffi::JunctionKind::Closed, false, false};
  }

private:
  static bool declaresNothing(const Decl *D) {
    auto *Linkage = dyn_cast_or_null<LinkageSpecDecl>(D);
    if (Linkage && !Linkage->hasBraces())
      return Linkage->decls_empty() || declaresNothing(*Linkage->decls_begin());
    return !D || isa<EmptyDecl>(D);
  }

  void parseUnit(StringRef Lead) {
    SourceManager &Sources = PP.getSourceManager();
    auto Entry = PP.getFileManager().getFileRef(view(Input.name), /*OpenFile=*/true);
    if (!Entry) {
      S.Diag({}, diag::err_cannot_open_file) << view(Input.name) << toString(Entry.takeError());
      return;
    }
    PP.getHeaderSearchInfo().getFileInfo(*Entry);
    // Some warnings are for the main file alone.
    Sources.setMainFileID(Sources.createFileID(*Entry, {}, SrcMgr::C_User));
    PP.EnterSourceFile(Sources.getMainFileID(), nullptr, {});
    if (Input.skipped_bytes != 0)
      static_cast<Lexer *>(PP.getCurrentLexer())
          ->seek(Input.skipped_bytes, /*IsAtStartOfLine=*/true);
    parseDeclarations(Lead);
    endUnit();
  }

  void parseDeclarations(StringRef Text) {
    enter(Text);
    while (P.getCurToken().isNot(tok::eof))
      emit(parseNext());
  }

  void endUnit() {
    endNvccSides(S);
    S.ActOnEndOfTranslationUnit();
    for (Decl *Weak : S.WeakTopLevelDecls())
      emit(DeclGroupRef(Weak));
  }

  // As in cling, a file of the user's may hold statements too.
  bool mayBeStatement(SourceLocation Loc) const {
    const SourceManager &Sources = PP.getSourceManager();
    return Owner.Report.inInput(Loc) ? Mode != ffi::Mode::Declarations
                                     : !Sources.isInSystemHeader(Sources.getExpansionLoc(Loc));
  }

  void enter(StringRef Text) {
    SourceManager &Sources = PP.getSourceManager();
    SourceLocation Main = Sources.getLocForStartOfFile(Sources.getMainFileID());
    StringRef Name = Mode == ffi::Mode::Unit ? "<command line>" : view(Input.name);
    // With no file of its own, Clang takes any two inputs for the same header included twice.
    std::string Path = llvm::formatv("/warplit/inputs/{0}-{1}", Sources.loaded_sloc_entry_size(),
                                     Sources.local_sloc_entry_size());
    FileEntryRef Entry = PP.getFileManager().getVirtualFileRef(Path, Text.size(), 0);
    Sources.overrideFileContents(Entry, llvm::MemoryBuffer::getMemBufferCopy(Text, Name));
    // The search for a quoted include expects its includer to be on record.
    PP.getHeaderSearchInfo().getFileInfo(Entry);
    FileID File = Sources.createFileID(Entry, Main, SrcMgr::C_User);
    // A line note numbers the line after its own.
    Sources.AddLineNote(Sources.getLocForStartOfFile(File), Input.first_line + 1,
                        Sources.getLineTableFilenameID(Name), false, false, SrcMgr::C_User);
    Owner.Report.Input = File;
    Owner.Report.Color = Input.color;
    End = Sources.getLocForEndOfFile(File);
    if (Mode == ffi::Mode::Completion)
      collectCompletions(Owner);
    // Whatever needs this closing semicolon lacked its own, and so is to be printed.
    if (Mode != ffi::Mode::Declarations && !Owner.IsUnit)
      push({make(Mode == ffi::Mode::Completion ? tok::code_completion : tok::semi, End)});
    PP.EnterSourceFile(File, nullptr, Main);
    if (Input.implicit_headers) {
      auto Header = PP.getFileManager().getFileRef("/warplit/include/warplit/cuda/implicit.h");
      PP.getHeaderSearchInfo().getFileInfo(*Header);
      PP.EnterSourceFile(Sources.createFileID(*Header, Main, SrcMgr::C_System), nullptr, Main);
    }
    P.ConsumeAnyToken();
  }

  Token make(tok::TokenKind Kind, SourceLocation Loc) {
    Token New;
    New.startToken();
    New.setKind(Kind);
    New.setLocation(Loc);
    if (const char *Keyword = tok::getKeywordSpelling(Kind))
      New.setIdentifierInfo(PP.getIdentifierInfo(Keyword));
    return New;
  }

  Token word(const Twine &Name, SourceLocation Loc) {
    Token New = make(tok::identifier, Loc);
    New.setIdentifierInfo(PP.getIdentifierInfo(Name.str()));
    return New;
  }

  Token freshName(SourceLocation Loc) {
    return word("__warplit_input_" + Twine(Input.id) + "_" + Twine(Names++), Loc);
  }

  void push(ArrayRef<Token> Stream) {
    auto Copy = std::make_unique<Token[]>(Stream.size());
    llvm::copy(Stream, Copy.get());
    PP.EnterTokenStream(std::move(Copy), Stream.size(), /*DisableMacroExpansion=*/true,
                        /*IsReinject=*/true);
  }

  // Parses a declaration that we wrote, then carries on where the parser stood.
  DeclGroupRef parseOwn(Tokens Stream) {
    Stream.push_back(make(tok::eof, End));
    Stream.push_back(P.getCurToken());
    push(Stream);
    P.ConsumeAnyToken(/*ConsumeCodeCompletionTok=*/true);
    DeclGroupRef Group = parseNext();
    while (P.getCurToken().isNot(tok::eof))
      P.ConsumeAnyToken();
    if (Mode != ffi::Mode::Completion)
      P.ConsumeAnyToken();
    return Group;
  }

  DeclGroupRef parseNext() {
    Parser::DeclGroupPtrTy Group;
    auto Imports = Sema::ModuleImportState::NotACXX20Module;
    P.ParseTopLevelDecl(Group, Imports);
    return Group ? Group.get() : DeclGroupRef();
  }

  void emit(DeclGroupRef Group) {
    if (!Group.isNull())
      S.getASTConsumer().HandleTopLevelDecl(Group);
  }

  DeclGroupRef parseInFunction(const Tokens &Body) {
    SourceLocation Start = Body.front().getLocation(), Stop = Body.back().getLocation();
    Tokens Function{make(tok::kw_void, Start), freshName(Start),
                    make(tok::l_paren, Start), make(tok::kw_void, Start),
                    make(tok::r_paren, Start), make(tok::l_brace, Start)};
    Function.append(Body);
    Function.push_back(make(tok::r_brace, Stop));
    llvm::SaveAndRestore Quiet(Owner.Report.InStatement, true);
    return parseOwn(std::move(Function));
  }

  size_t offset(SourceLocation Loc) const {
    return PP.getSourceManager().getDecomposedExpansionLoc(Loc).second;
  }

  // Says where a statement is, for `warplit export`.
  Tokens noted(Tokens Body) {
    bool IsOpen = Body.size() > 1 && Body.back().getLocation() == End;
    SourceLocation First = Body.front().getLocation();
    SourceLocation Last = PP.getSourceManager()
                              .getExpansionRange(Body[Body.size() - 1 - IsOpen].getLocation())
                              .getEnd();
    bool IsHere = Owner.Report.inInput(First) && Owner.Report.inInput(Last);
    size_t Stop = offset(Last) + Lexer::MeasureTokenLength(Last, S.SourceMgr, S.getLangOpts());
    Owner.Report.Found.items.push_back({offset(First), IsHere ? Stop : 0, true, IsOpen, {}});
    return Body;
  }

  void statement(const Tokens &Body) {
    DeclGroupRef Group = parseInFunction(Body);
    llvm::SaveAndRestore Quiet(Owner.Report.InStatement, true);
    if (Owner.Report.Failed || Group.isNull() || Mode == ffi::Mode::Completion)
      return;
    auto *Wrapper = cast<FunctionDecl>(*Group.begin());
    if (Body.back().getLocation() == End &&
        (Mode == ffi::Mode::Prompt || Mode == ffi::Mode::Inspect))
      printLastValue(Owner, *Wrapper, Mode == ffi::Mode::Inspect);
    emit(Group);
    Pending.push_back(Wrapper);
  }

  // Statements run after the input's initialisers, unless they are initialisers themselves.
  void runPendingBeforeNextInitializer() {
    for (FunctionDecl *Function : std::exchange(Pending, {})) {
      SourceLocation Loc = Function->getLocation();
      emit(parseOwn({make(tok::kw_bool, Loc), freshName(Loc), make(tok::l_paren, Loc),
                     make(tok::l_paren, Loc), word(Function->getName(), Loc),
                     make(tok::l_paren, Loc), make(tok::r_paren, Loc), make(tok::comma, Loc),
                     make(tok::kw_true, Loc), make(tok::r_paren, Loc), make(tok::r_paren, Loc),
                     make(tok::semi, Loc)}));
    }
  }

  void declaration() {
    if (S.getLangOpts().CPlusPlus)
      runPendingBeforeNextInitializer();
    SourceLocation First = P.getCurToken().getLocation();
    DeclGroupRef Group = parseNext();
    emit(Group);
    bool IsOpen = P.getCurToken().is(tok::eof) && Mode != ffi::Mode::Declarations;
    if (IsOpen || Owner.Report.inInput(First))
      Owner.Report.Found.items.push_back(
          {Owner.Report.inInput(First) ? offset(First) : 0, offset(End), false, IsOpen, {}});
    if (!IsOpen || Mode != ffi::Mode::Prompt || Group.isNull() || Owner.Report.Failed)
      return;
    auto *Variable = dyn_cast<VarDecl>(*std::prev(Group.end()));
    if (!Variable || !Variable->getIdentifier() || Variable->isOutOfLine())
      return;
    Owner.Report.Found.items.back().printed_variable = utf8(Variable->getName());
    Tokens Name{word(Variable->getName(), Variable->getLocation()), make(tok::semi, End)};
    // A using-directive may have brought in a namesake.
    if (S.getLangOpts().CPlusPlus)
      Name.insert(Name.begin(), make(tok::coloncolon, Variable->getLocation()));
    statement(Name);
  }

  Frontend &Owner;
  Parser &P;
  Preprocessor &PP;
  Sema &S;
  const ffi::Input &Input;
  ffi::Mode Mode;
  SourceLocation End;
  unsigned Names = 0;
  std::vector<FunctionDecl *> Pending;
};

} // namespace

ffi::Junction ffi::junction(Frontend &Owner, const Input &Question, Bytes Text, size_t Offset) {
  if (std::optional<Junction> Plain = plainJunction(Owner, view(Text), Offset))
    return *Plain;
  auto Probe = [&] { return InputParser(Owner, Question).probe(view(Text), Offset); };
  return inForkedCopy<Junction>(Probe).value_or(Junction{JunctionKind::Closed, false, false});
}

llvm::Module *ffi::parse(Frontend &Owner, const Input &Next, Bytes Text) {
  if (!Owner.isDevice()) {
    CodeGenOptions &Code = Owner.Compiler->getCodeGenOpts();
    Code.OptimizationLevel = Next.optimization;
    Code.UnrollLoops = Code.OptimizationLevel > 1;
    Code.setInlining(CodeGenOptions::NormalInlining);
  }
  Owner.IsUnit = Next.mode == Mode::Unit || Next.mode == Mode::UnitStart;
  Owner.beginModule();
  InputParser(Owner, Next).parse(view(Text));
  Owner.Report.Disk->unpinAll();
  return Next.mode == Mode::UnitStart ? nullptr : Owner.finishModule().release();
}

} // namespace warplit
