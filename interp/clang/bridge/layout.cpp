// Lays a diagnostic out as Clang does, but keeps its places as records.
#include "report.h"

using namespace clang;

namespace warplit {
namespace {

class Layout final : public TextDiagnostic {
public:
  Layout(llvm::raw_string_ostream &Out, const LangOptions &Language, DiagnosticOptions &Style,
         StringRef Flag)
      : TextDiagnostic(Out, Language, Style), Out(Out), Flag(Flag) {}

  rust::Vec<ffi::Part> Parts;

private:
  void emitDiagnosticMessage(FullSourceLoc, PresumedLoc At, DiagnosticsEngine::Level,
                             StringRef Message, ArrayRef<CharSourceRange>,
                             DiagOrStoredDiag) override {
    bool First = !std::exchange(HasHeadline, true);
    add(First ? ffi::PartKind::Headline : ffi::PartKind::Note, At, First ? Flag : Message);
  }

  void emitIncludeLocation(FullSourceLoc, PresumedLoc At) override {
    add(ffi::PartKind::IncludedFrom, At, "");
  }

  void emitCodeContext(FullSourceLoc Loc, DiagnosticsEngine::Level Level,
                       SmallVectorImpl<CharSourceRange> &Ranges,
                       ArrayRef<FixItHint> Hints) override {
    TextDiagnostic::emitCodeContext(Loc, Level, Ranges, Hints);
    add(ffi::PartKind::Text, {}, std::exchange(Out.str(), {}));
  }

  void add(ffi::PartKind Kind, PresumedLoc At, StringRef Text) {
    ffi::Place Place{};
    if (At.isValid() && DiagOpts.ShowLocation)
      Place = {utf8(At.getFilename()), At.getLine(), DiagOpts.ShowColumn ? At.getColumn() : 0, 0};
    Parts.push_back({Kind, std::move(Place), utf8(Text)});
  }

  llvm::raw_string_ostream &Out;
  StringRef Flag;
  bool HasHeadline = false;
};

} // namespace

rust::Vec<ffi::Part> layOut(const Diagnostic &Info, DiagnosticsEngine::Level Level,
                            const LangOptions *Language, bool Color) {
  const DiagnosticsEngine &Engine = *Info.getDiags();
  StringRef Flag = Engine.getDiagnosticIDs()->getWarningOptionForDiag(Info.getID());
  if (Info.getLocation().isInvalid() || !Language)
    return {ffi::Part{ffi::PartKind::Headline, {}, utf8(Flag)}};
  std::string Snippet;
  llvm::raw_string_ostream Out(Snippet);
  Out.enable_colors(Color);
  DiagnosticOptions Style = Engine.getDiagnosticOptions();
  Style.ShowColors = Color;
  Layout Drawn(Out, *Language, Style, Flag);
  Drawn.emitDiagnostic(FullSourceLoc(Info.getLocation(), Info.getSourceManager()), Level, "",
                       Info.getRanges(), Info.getFixItHints());
  return std::move(Drawn.Parts);
}

} // namespace warplit
