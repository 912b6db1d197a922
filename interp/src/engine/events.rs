//! What the engine tells its client, and asks of it.

use std::fmt::Display;
use std::path::Path;

use warplit_base::records::{Diagnostic, InputId, Place};
use warplit_base::sites::Frame;
use warplit_clang::Outputs;

use super::Engine;
use crate::dialect::Unresolved;

/// An input went wrong, and the client has had an event that says why.
#[derive(Debug)]
pub(crate) struct Reported;

pub(crate) type Outcome<T = ()> = Result<T, Reported>;

pub(crate) enum Event<'e> {
    /// What each side saw in an input: its comments, its diagnostics and its files.
    Compiled(&'e Outputs),
    /// The same for flags that Clang rejects. These are not the script's diagnostics.
    BadFlags(&'e Outputs),
    /// One of the engine's own, or a device's.
    Diagnostic(Diagnostic),
    /// An input with a value to print is about to run.
    WillPrint,
    /// The line that shows a value.
    Value(Vec<u8>),
    /// The input at that place did not run to its end.
    Fault(&'e Place, Fault),
    /// A library or another binary was read.
    FileRead(&'e Path),
    /// A mark of `.storeState` went with the input before it.
    MarkLost(String),
    /// The engine takes no more inputs.
    GaveUp(&'e dyn std::error::Error),
}

pub(crate) enum Fault {
    Unresolved(Unresolved),
    Uncaught {
        type_name: String,
        what: Option<String>,
        frames: Vec<Frame>,
    },
    /// `--ptrcheck` stopped it, with this warning.
    BadPointer(Diagnostic),
}

/// What running code, or a pragma, wants of the interpreter.
pub(crate) enum Request<'r> {
    /// `gCling->process`.
    Process(&'r [u8]),
    /// `gCling->execute`.
    Execute(&'r [u8]),
    /// `gCling->declare`.
    Declare(&'r [u8]),
    /// `gCling->loadFile`.
    Load(&'r str),
    /// `gCling->AddIncludePath`.
    AddIncludePath(&'r str),
    /// `#pragma cling load`, in that input.
    LoadForPragma(&'r str, InputId),
}

/// Whoever gives the engine its inputs.
pub(crate) trait Client {
    fn event(&mut self, event: Event);

    /// Carries out a request of the input at `place`, which may give the engine more inputs.
    fn request(&mut self, engine: &mut Engine, request: Request, place: &Place) -> Outcome;

    fn error(&mut self, place: &Place, message: &dyn Display) -> Reported {
        self.event(Event::Diagnostic(Diagnostic::error(
            place,
            message.to_string(),
        )));
        Reported
    }
}
