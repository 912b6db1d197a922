//! What an executor, a checkpoint and a compiler say to each other.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::cache::{self, Cache, Key};
use crate::ir::Package;
use crate::records::{Comment, Diagnostic, Place, Side};

/// How a front end is configured.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(crate) side: Side,
    /// A command line of Clang's driver, the program's name included.
    pub(crate) arguments: Vec<String>,
    pub(crate) check_pointers: bool,
    pub(crate) comparison_notes: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    /// As in a source file.
    #[default]
    Declarations,
    /// Statements too; a last one with no semicolon is printed.
    Prompt,
    /// As `Prompt`, with nothing printed.
    Quiet,
    /// Asks what could follow the text.
    Completion,
    /// Asks for the functions that the text names: each is `()` if it needs no argument, or `(...)`.
    FindFunction,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SourceFile {
    pub(crate) path: String,
    #[serde(with = "serde_bytes")]
    pub(crate) content: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct IncludePath {
    pub(crate) folder: String,
    /// Whether `#include <...>` looks here too.
    pub(crate) angled: bool,
}

/// What a script can change about its process, and directives can see.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Surroundings {
    pub(crate) folder: OsString,
    pub(crate) variables: Vec<(OsString, OsString)>,
}

/// One change to a compiler's state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Input {
    /// Rises from each input to the next.
    pub(crate) id: u64,
    pub(crate) name: String,
    pub(crate) first_line: u32,
    #[serde(with = "serde_bytes")]
    pub(crate) text: Vec<u8>,
    pub(crate) mode: Mode,
    pub(crate) optimization: u8,
    pub(crate) color: bool,
    /// The definitions to replace, from [`Report::clashes`].
    pub(crate) hide: Vec<(Side, u32)>,
    pub(crate) include_paths: Vec<IncludePath>,
    /// The names that it defines on behalf of `-D` and `-U`.
    pub(crate) macros: Vec<String>,
    pub(crate) surroundings: Option<Surroundings>,
    /// The files as they were when this input first read them, for a replay.
    pub(crate) pinned: Vec<SourceFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pragma {
    pub(crate) verb: String,
    pub(crate) argument: String,
    pub(crate) place: Place,
}

/// What the bridge recorded during one input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Report {
    pub(crate) failed: bool,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) comments: Vec<Comment>,
    pub(crate) pragmas: Vec<Pragma>,
    /// The functions that hold its statements, to call after its initialisers.
    pub(crate) statements: Vec<String>,
    /// Facts about the type of the value to print, as JSON.
    pub(crate) values: Vec<String>,
    pub(crate) managed: Vec<String>,
    pub(crate) clashes: Vec<u32>,
    pub(crate) completions: Vec<String>,
    pub(crate) files_read: Vec<String>,
    pub(crate) files_missing: Vec<String>,
    pub(crate) include_names: Vec<String>,
    /// Each use of `__TIME__` and its kin.
    pub(crate) clock_reads: Vec<String>,
}

/// One side's answer to one input.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub(crate) report: Report,
    pub(crate) files: Vec<SourceFile>,
    pub(crate) package: Package,
    /// The processor time that it took.
    pub(super) cost: std::time::Duration,
}

/// The flags and the first inputs of a script, which decide the checkpoint that it starts from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(crate) setup: Setup,
    pub(crate) steps: Vec<Input>,
    /// The working folder, if a flag may depend on it.
    pub(crate) folder: Option<OsString>,
}

impl Recipe {
    pub(super) fn key(&self) -> Key {
        cache::key("checkpoint", self)
    }
}

/// Asks the origin for a compiler, on the socket sent along.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Acquire {
    pub(super) recipe: Recipe,
    /// What the script means to add to it.
    pub(super) additions: Input,
    pub(super) cache: Option<Cache>,
    pub(super) sharing: Sharing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Sharing {
    Shared,
    /// The checkpoint said that it is stale: make it anew.
    Renewed,
    Private,
}

/// A compiler's first words.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Greeting<U> {
    /// The units of the recipe. If the last failed, the compiler is gone. A compiler that was forked
    /// from a checkpoint sends a socket along, on which that one takes [`Wake::Resume`].
    Ready(U),
    /// A file that the checkpoint read has changed.
    Stale,
    /// The additions would have changed what the checkpoint read.
    Conflict,
}

/// To a parked process, each with a socket.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Wake {
    /// Fork a compiler, if these additions would have changed nothing so far.
    Resume(Input),
    /// Fork a checkpoint that is one input further.
    Extend(Input),
    /// Write a precompiled header, and close the socket when it is done.
    Precompile(Cache, Key),
}

/// To a compiler.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Request<I> {
    Compile(I),
    /// As `Compile`, with no answer. The compiler dies if the input fails.
    Replay(I),
    /// Fork a copy that parks on the socket sent along.
    Snapshot,
}
