//! Cuts a script into inputs. A lexer finds runs of lines with nothing left open, and Clang says
//! which of those belong together.

mod classify;
mod definition;
mod junction;
mod lexer;
mod lines;
mod reader;
mod terminal;

pub(crate) use lines::Script;
pub(crate) use reader::Reader;
pub(crate) use terminal::{History, Terminal};

use warplit_base::records::{Comment, Place};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum PieceKind {
    /// Nothing but comments.
    Comments,
    /// One `#include` line. The text is the directive alone.
    Include,
    /// Directives, or something that could not stand in a function.
    Definition,
    Code,
    /// A metacommand, without its prefix.
    Command,
    /// Text that cannot be an input, and why.
    Refused(String),
}

/// One input.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) kind: PieceKind,
    pub(crate) place: Place,
    pub(crate) last_line: u32,
    pub(crate) text: Vec<u8>,
    /// The comments that Clang will not see, with lines counted from the piece's first as 0.
    pub(crate) comments: Vec<Comment>,
}

impl Piece {
    pub(crate) fn code(place: Place, text: impl Into<Vec<u8>>) -> Self {
        Self {
            kind: PieceKind::Code,
            last_line: place.line,
            place,
            text: text.into(),
            comments: Vec::new(),
        }
    }
}
