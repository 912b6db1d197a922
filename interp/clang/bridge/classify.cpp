// Declaration or statement? The first tokens and a name lookup settle most inputs. For the rest,
// a forked copy of this process lets Clang's own disambiguation parse the input and reports back.
#include "fork.h"
#include "frontend.h"

using namespace clang;

namespace warplit {
namespace {

enum class Form { Declaration, Statement, Unsure };

class Lookahead {
public:
  explicit Lookahead(Frontend &Owner) : P(*Owner.Parser), S(Owner.sema()) {}

  Form classify() {
    while (is(tok::l_square) && P.GetLookAheadToken(At + 1).is(tok::l_square))
      skipGroup(tok::l_square, tok::r_square);
    Token First = token();
    if (First.isAnnotation())
      return First.isOneOf(tok::annot_pragma_loop_hint, tok::annot_pragma_openmp)
                 ? Form::Statement
                 : Form::Declaration;
    if (First.isOneOf(tok::identifier, tok::coloncolon))
      return afterName();
    if (First.isOneOf(tok::kw_decltype, tok::kw_typename, tok::kw___extension__))
      return Form::Unsure;
    if (First.isSimpleTypeSpecifier(S.getLangOpts()) || First.is(tok::kw_auto)) {
      ++At;
      return afterType();
    }
    return First.getIdentifierInfo() && !startsStatement(First) ? Form::Declaration
                                                                : Form::Statement;
  }

private:
  static bool startsStatement(const Token &Word) {
    return Word.isOneOf(tok::kw_if, tok::kw_else, tok::kw_for, tok::kw_while, tok::kw_do,
                        tok::kw_switch, tok::kw_try, tok::kw_throw, tok::kw_return, tok::kw_goto,
                        tok::kw_break, tok::kw_continue, tok::kw_asm, tok::kw_new, tok::kw_delete,
                        tok::kw_true, tok::kw_false, tok::kw_nullptr, tok::kw___null, tok::kw_this,
                        tok::kw_sizeof, tok::kw_alignof, tok::kw__Alignof, tok::kw___alignof,
                        tok::kw_typeid, tok::kw_noexcept, tok::kw_requires, tok::kw__Generic,
                        tok::kw_static_cast, tok::kw_const_cast, tok::kw_dynamic_cast,
                        tok::kw_reinterpret_cast, tok::kw___func__, tok::kw___FUNCTION__,
                        tok::kw___PRETTY_FUNCTION__, tok::kw___real, tok::kw___imag, tok::exclaim,
                        tok::tilde) ||
           llvm::any_of(ArrayRef<StringRef>{"__builtin_", "__is_", "__has_"}, [&](StringRef Start) {
             return Word.getIdentifierInfo()->getName().starts_with(Start);
           });
  }

  Token token() { return P.GetLookAheadToken(At); }
  bool is(tok::TokenKind Kind) { return token().is(Kind); }

  bool skipGroup(tok::TokenKind Open, tok::TokenKind Close) {
    int Depth = 0;
    do {
      if (token().isOneOf(tok::eof, tok::semi))
        return false;
      if (is(tok::l_paren) && Open != tok::l_paren) {
        skipGroup(tok::l_paren, tok::r_paren);
        continue;
      }
      Depth += is(Open) - is(Close) - 2 * (Close == tok::greater && is(tok::greatergreater));
      ++At;
    } while (Depth > 0);
    return true;
  }

  Form afterType() {
    if (is(tok::l_brace))
      return Form::Statement;
    if (is(tok::l_paren) && !S.getLangOpts().CPlusPlus)
      return Form::Declaration;
    return token().isOneOf(tok::l_paren, tok::coloncolon) ? Form::Unsure : Form::Declaration;
  }

  Form afterName() {
    DeclContext *Scope = nullptr;
    if (is(tok::coloncolon)) {
      Scope = S.Context.getTranslationUnitDecl();
      ++At;
    }
    while (is(tok::identifier)) {
      LookupResult Found(S, token().getIdentifierInfo(), token().getLocation(),
                         Sema::LookupOrdinaryName);
      Found.suppressDiagnostics();
      Scope ? S.LookupQualifiedName(Found, Scope) : S.LookupName(Found, S.TUScope);
      ++At;
      if (Found.empty() && is(tok::identifier))
        return Form::Declaration;
      if (Found.empty())
        return is(tok::coloncolon) ? Form::Unsure : Form::Statement;
      NamedDecl *Named = (*Found.begin())->getUnderlyingDecl();
      if (isa<TypeDecl>(Named))
        return afterType();
      if (isa<ClassTemplateDecl, TypeAliasTemplateDecl>(Named))
        return !is(tok::less) || skipGroup(tok::less, tok::greater) ? afterType() : Form::Unsure;
      if (isa<ConceptDecl>(Named))
        return Form::Unsure;
      if (!is(tok::coloncolon))
        return Form::Statement;
      Scope = dyn_cast<NamespaceDecl>(Named);
      if (!Scope)
        return Form::Unsure;
      ++At;
    }
    return Form::Unsure;
  }

  Parser &P;
  Sema &S;
  unsigned At = 0;
};

bool clangSeesStatement(Frontend &Owner) {
  auto Parse = [&] {
    Owner.Compiler->getLangOpts().IncrementalExtensions = true;
    DeclContext *Unit = Owner.context().getTranslationUnitDecl();
    // A marker, since the statement node stays in the unit even when the statement is in error.
    Decl *Before = EmptyDecl::Create(Owner.context(), Unit, {});
    Unit->addDecl(Before);
    Owner.Parser->ParseTopLevelDecl();
    bool Statement = false;
    for (Decl *New = Before; New; New = New->getNextDeclInContext())
      Statement |= isa<TopLevelStmtDecl>(New);
    return Statement;
  };
  // A copy that crashed was parsing outside a function, so it was parsing a statement.
  return inForkedCopy<bool>(Parse).value_or(true);
}

} // namespace

bool atStatement(Frontend &Owner) {
  Form Quick = Lookahead(Owner).classify();
  return Quick == Form::Unsure ? clangSeesStatement(Owner) : Quick == Form::Statement;
}

} // namespace warplit
