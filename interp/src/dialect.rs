//! Every difference between our own behaviour and `--compat=cling1`.

use std::path::{Path, PathBuf};

use crate::input::{Piece, PieceKind};
use warplit_base::facts::Facts;
use warplit_base::records::{Diagnostic, Part, Place};
use warplit_base::rendering::render;
use warplit_host::print::Enumerators;
use warplit_llvm::demangle;

/// The inputs that cling has parsed before it reads its first line.
const CLING_FIRST_INPUT: u32 = 3;

/// Parts of the errors that Clang gives for code that nvcc may accept, each with the way round.
const WAYS_ROUND: [(&str, &str); 3] = [
    (
        "' in __host__ __device__ function",
        "nvcc may only warn of this; guard the call with __CUDA_ARCH__",
    ),
    (
        "embedding a #pragma directive",
        "nvcc allows this; write the pragma as _Pragma(\"...\")",
    ),
    (
        "this asm operand must be produced by a constant expression",
        "make the text of a \"C\" operand constexpr",
    ),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[default]
    Warplit,
    Cling1,
}

/// Gives inputs the places that their diagnostics carry.
#[derive(Clone)]
pub(crate) struct Namer {
    dialect: Dialect,
    next: u32,
    printed: bool,
}

impl Namer {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            next: CLING_FIRST_INPUT,
            printed: false,
        }
    }

    /// cling takes each input for a file, and puts all but definitions under a function's first line.
    pub(crate) fn place(&mut self, piece: &Piece, wrapped: bool) -> Place {
        if self.dialect == Dialect::Warplit {
            return piece.place.clone();
        }
        let number = self.next;
        self.next += u32::from(piece.kind != PieceKind::Command);
        Place::line_of(format!("input_line_{number}"), 1 + u32::from(wrapped))
    }

    /// For text that the interpreter makes up on behalf of the input at `place`.
    pub(crate) fn place_of_generated(&mut self, place: &Place) -> Place {
        self.place(&Piece::code(place.clone(), ""), false)
    }

    /// For the call that `.x` makes.
    pub(crate) fn place_of_call(&mut self, place: &Place) -> Place {
        self.place(&Piece::code(place.clone(), ""), true)
    }

    /// cling parses one more input the first time that it prints a value.
    pub(crate) fn note_printed(&mut self) {
        self.next += u32::from(!std::mem::replace(&mut self.printed, true));
    }
}

/// A symbol that nothing defines.
pub(crate) struct Unresolved {
    pub(crate) symbol: String,
    /// One that is not loaded, and has it.
    pub(crate) library: Option<PathBuf>,
    /// The linked files that use it.
    pub(crate) users: Vec<String>,
}

impl Dialect {
    fn is_cling(self) -> bool {
        self == Self::Cling1
    }

    pub(crate) fn enumerators(self) -> Enumerators {
        if self.is_cling() {
            Enumerators::Plain
        } else {
            Enumerators::Qualified
        }
    }

    /// cling drops the warning on a printed `a == b`, and not its note.
    pub(crate) fn notes_printed_comparisons(self) -> bool {
        self.is_cling()
    }

    pub(crate) fn clang_flags(self) -> &'static [&'static str] {
        if self.is_cling() {
            &["-Werror=return-type"]
        } else {
            &[]
        }
    }

    /// cling indents a wrapped input, and puts its closing semicolon on a line of its own.
    pub(crate) fn text_to_compile(self, text: &[u8], wrapped: bool) -> Vec<u8> {
        if self.is_cling() && wrapped {
            [b" ", text, b"\n"].concat()
        } else {
            text.into()
        }
    }

    /// cling parses a variable inside a function, where Clang has other words for one error.
    pub(crate) fn reword(self, diagnostic: &mut Diagnostic) {
        let (outside, inside) = (
            "expected ';' after top level declarator",
            "expected ';' at end of declaration",
        );
        let in_input = diagnostic
            .place
            .as_ref()
            .is_some_and(|place| place.file.starts_with("input_line_"));
        if self.is_cling() && in_input && diagnostic.message == outside {
            diagnostic.message = inside.into();
        }
    }

    /// What to do about an error that nvcc may not have.
    pub(crate) fn way_round(self, diagnostic: &Diagnostic) -> Option<&'static str> {
        let fits = |(part, _): &(&str, _)| diagnostic.message.contains(part);
        let found = WAYS_ROUND
            .into_iter()
            .find(fits)
            .filter(|_| !self.is_cling());
        found.map(|(_, advice)| advice)
    }

    /// cling cannot print the compiler's vector types.
    pub(crate) fn refusal_to_print(self, value: &Facts) -> Option<String> {
        let name = value.vector_name.as_ref().filter(|_| self.is_cling())?;
        Some(format!(
            "{name} has unknown type, which is not supported for this kind of declaration"
        ))
    }

    /// cling prints what goes wrong in linking and running as plain text, which `-verify` never sees.
    pub(crate) fn verifies_run_time_errors(self) -> bool {
        !self.is_cling()
    }

    /// Without `-verify`, cling exits with 0 after any error that it recovers from.
    pub(crate) fn fails_after_errors(self) -> bool {
        !self.is_cling()
    }

    /// cling says nothing of a `main` that is never called, or of what follows `.q`.
    pub(crate) fn accounts_for_all_inputs(self) -> bool {
        !self.is_cling()
    }

    /// Whether the compilers may start with a leading `.L`, which cling gives a number of its own.
    pub(crate) fn shares_loads(self) -> bool {
        !self.is_cling()
    }

    /// cling includes a file argument, as `.x` does; we read it as a script.
    pub(crate) fn includes_file_arguments(self) -> bool {
        self.is_cling()
    }

    /// `#pragma cling load` takes source files too.
    pub(crate) fn pragma_loads_sources(self) -> bool {
        !self.is_cling()
    }

    /// cling runs the files of `.cling.d` first, and keeps a history even with no terminal.
    pub(crate) fn uses_cling_home(self) -> bool {
        self.is_cling()
    }

    pub(crate) fn help_title(self) -> &'static str {
        if self.is_cling() {
            "Cling (C/C++ interpreter) meta commands usage"
        } else {
            "Metacommands"
        }
    }

    pub(crate) fn unresolved(self, place: &Place, missing: &Unresolved) -> Diagnostic {
        let (symbol, library) = (
            &missing.symbol,
            missing.library.as_deref().map(Path::display),
        );
        let (name, lead) = (
            demangle(symbol),
            format!("symbol '{symbol}' unresolved while linking"),
        );
        let users = match missing.users.join(" and ") {
            none if none.is_empty() => none,
            files => format!(" in {files}"),
        };
        let advice = library
            .as_ref()
            .map(|path| format!("; it is in {path}, which .L loads"))
            .unwrap_or_default();
        if !self.is_cling() {
            return Diagnostic::error(
                place,
                format!("'{name}' is used{users}, and has no definition{advice}"),
            );
        }
        let mut lines = vec![format!(
            "IncrementalExecutor::executeFunction: {lead} [cling interface function]!"
        )];
        if name != *symbol {
            lines.push(format!("You are probably missing the definition of {name}"));
            lines.push("Maybe you need to load the corresponding shared library?".into());
        }
        lines.extend(library.map(|path| {
            format!("Symbol found in '{path}'; did you mean to load it with '.L {path}'?")
        }));
        lines.extend((!users.is_empty()).then(|| format!("It is used{users}")));
        let mut error = Diagnostic::error(place, lead);
        error.parts = vec![Part::Text(lines.join("\n") + "\n")];
        error
    }

    pub(crate) fn uncaught(self, place: &Place, description: &str) -> Diagnostic {
        let mut error =
            Diagnostic::error(place, format!("uncaught exception of type {description}"));
        if self.is_cling() {
            error.parts = vec![Part::Text(
                render(&error, false) + "Exception occurred. Recovering...\n",
            )];
        }
        error
    }
}
