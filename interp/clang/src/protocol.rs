//! What an executor, a checkpoint and a compiler say to each other.

use std::ffi::OsString;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use warplit_base::cache::{self, Cache, Key};
use warplit_base::facts::Facts;
use warplit_base::records::{Comment, Diagnostic, InputId, Place, Side};
use warplit_llvm::Package;

/// How a front end is configured.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    /// The side that it compiles for.
    pub side: Side,
    /// A command line of Clang's driver, the program's name included.
    pub arguments: Vec<String>,
    /// `--ptrcheck`.
    pub check_pointers: bool,
    /// Whether a printed `a == b` draws Clang's note about `=`.
    pub comparison_notes: bool,
    /// Whether it is CUDA by nvcc's rules.
    pub nvcc_rules: bool,
    /// Set if it starts from a precompiled header of ours.
    pub resumed: Option<Resumed>,
}

/// What a precompiled header does not say.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Resumed {
    /// The next value of `__COUNTER__`.
    pub(crate) counter: u32,
    /// Whether the code of its definitions is in the cache too.
    pub(crate) has_code: bool,
}

/// How an input's text is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// As in a source file.
    #[default]
    Declarations,
    /// Statements too; a last one with no semicolon is printed.
    Prompt,
    /// As `Prompt`, for `.p`: the printer reads the value itself, and shows all its digits.
    Inspect,
    /// As `Prompt`, with nothing printed.
    Quiet,
    /// Asks what could follow the text.
    Completion,
    /// Asks for the functions that the text names.
    FindFunction,
    /// The first lines of a unit, whose code comes with the rest.
    UnitStart,
    /// The text, and then the file of the input's name, to the end of a translation unit.
    Unit,
    /// There is no text. Asks for what only the end of a translation unit shows.
    End,
}

/// What the parser does at a place in a text. At the end of the text, a semicolon is implied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Junction {
    /// A declaration or a statement ends there.
    Closed,
    /// What follows cannot follow. At the end, the text is incomplete.
    Broken,
    /// The preprocessor leaves nothing of what follows.
    NoCode,
    /// A declaration or a statement goes on.
    Crossed {
        /// Whether it has no error before the end of the text.
        is_valid: bool,
        /// Whether it is a statement or a variable, which prints if it lacks a semicolon.
        is_value: bool,
    },
}

/// A file of the user's, as a compiler read it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// As Clang found it.
    pub path: String,
    /// Its bytes.
    #[serde(with = "serde_bytes")]
    pub content: Vec<u8>,
}

/// A folder to search for includes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IncludePath {
    /// An absolute path.
    pub folder: String,
    /// Whether `#include <...>` looks here too.
    pub angled: bool,
}

/// What a script can change about its process, and directives can see.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment {
    /// The working folder.
    pub folder: OsString,
    /// The whole environment.
    pub variables: Vec<(OsString, OsString)>,
}

/// One change to a compiler's state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// Rises from each input to the next.
    pub id: InputId,
    /// The file name that its diagnostics carry.
    pub name: String,
    /// The number of its first line in that file.
    pub first_line: u32,
    /// For a unit, how many bytes of its file the inputs before it stand for.
    pub skipped_bytes: u32,
    /// The source.
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
    /// How to read it.
    pub mode: Mode,
    /// The level for host code.
    pub optimization: u8,
    /// Whether source lines in its diagnostics have colours.
    pub color: bool,
    /// Whether the C library's headers that nvcc always includes come before the text.
    pub implicit_headers: bool,
    /// The definitions to replace, from [`Report::clashes`].
    pub hide: Vec<(Side, u32)>,
    /// Folders to search from now on.
    pub include_paths: Vec<IncludePath>,
    /// The names that it defines on behalf of `-D` and `-U`.
    pub macros: Vec<String>,
    /// Set if the text has a directive.
    pub environment: Option<Environment>,
    /// The files as they were when this input first read them, for a replay.
    pub pinned: Vec<SourceFile>,
    /// Likewise, where it found no file.
    pub absent: Vec<String>,
}

/// What a `#pragma cling` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verb {
    /// `load`.
    Load,
    /// `add_include_path`.
    AddIncludePath,
    /// `add_library_path`.
    AddLibraryPath,
    /// `optimize`.
    Optimize,
}

/// One argument of a `#pragma cling`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pragma {
    /// What to do.
    pub verb: Verb,
    /// With variables expanded.
    pub argument: String,
    /// Where the pragma is.
    pub place: Place,
}

/// A declaration or a statement at the top level of an input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    /// Its bytes in the input's text; `None` for a statement in an included file. A declaration's
    /// go up to the next item.
    pub range: Option<Range<usize>>,
    /// If not, it is a declaration.
    pub is_statement: bool,
    /// Whether the end of the input stood in for its semicolon.
    pub lacks_semicolon: bool,
    /// The variable that a declaration with no semicolon prints.
    pub printed_variable: Option<String>,
}

/// What the bridge recorded during one input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// Whether there was an error.
    pub failed: bool,
    /// Whether one was about a name that nothing declares.
    pub lacks_name: bool,
    /// In order.
    pub diagnostics: Vec<Diagnostic>,
    /// Those outside the system's headers.
    pub comments: Vec<Comment>,
    /// In order.
    pub pragmas: Vec<Pragma>,
    /// The functions that hold its statements, to call after its initialisers.
    pub statements: Vec<String>,
    /// In order.
    pub items: Vec<Item>,
    /// The type of the value to print.
    pub value: Option<Facts>,
    pub(crate) managed: Vec<String>,
    /// The earlier definitions that it clashed with, in Clang's encoding of locations.
    pub clashes: Vec<u32>,
    /// The names that could follow the text.
    pub completions: Vec<String>,
    /// For each function that was asked for, how many arguments it needs.
    pub required_arguments: Vec<u32>,
    /// Every file that was opened.
    pub files_read: Vec<String>,
    pub(crate) files_missing: Vec<String>,
    pub(crate) include_names: Vec<String>,
    /// Whether the user's code asked if a file exists.
    pub(crate) probes_files: bool,
    /// Whether it used `__TIME__` or its kin.
    pub(crate) reads_clock: bool,
}

/// One side's answer to one input.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Output {
    /// What Clang saw.
    pub report: Report,
    /// The user's files that it read.
    pub files: Vec<SourceFile>,
    /// The code.
    pub package: Package,
    /// What the checkpoint had read, in the last of its outputs if a unit is to follow.
    pub(crate) manifest: Option<Manifest>,
    /// The processor time that it took.
    pub(crate) cost: std::time::Duration,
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
    pub(crate) fn key(&self) -> Key {
        cache::key("checkpoint", self)
    }
}

/// Asks the fork server for a compiler, on the socket sent along.
#[derive(Debug, Serialize, Deserialize)]
pub struct Acquire {
    pub(crate) recipe: Recipe,
    /// What the script means to add to it.
    pub(crate) additions: Input,
    pub(crate) cache: Option<Cache>,
    pub(crate) sharing: Sharing,
    /// Whether the checkpoint is worth a precompiled header.
    pub(crate) persists: bool,
}

impl Acquire {
    /// Whether it is the first request for a unit that is to be compiled.
    pub fn starts_a_unit(&self) -> bool {
        self.additions.mode == Mode::Unit && self.recipe.setup.side == Side::Host
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Sharing {
    Shared,
    /// The checkpoint said that it is stale: make it anew.
    Renewed,
    Private,
}

/// The first message from a new compiler.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Greeting<U> {
    /// The outputs of the recipe. If the last failed, the compiler is gone. A compiler that was forked
    /// from a checkpoint sends a socket along, on which that one takes [`Wake::Resume`].
    Ready(U),
    /// A file that the checkpoint read has changed.
    Stale,
    /// The additions would have changed what the checkpoint read.
    Conflict,
}

/// To a parked process, each with a socket.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Wake {
    /// Fork a compiler, if these additions would have changed nothing so far.
    Resume(Input),
    /// Fork a checkpoint that is one input further.
    Extend(Input),
    /// Write a precompiled header, and close the socket when it is done.
    Precompile(Cache, Key),
}

/// To a compiler.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request<I> {
    Compile(I),
    /// As `Compile`, with no answer. The compiler dies if the input fails.
    Replay(I),
    /// Answer with the [`Junction`] at that offset, and keep nothing of the input.
    Junction(I, usize),
    /// Fork a copy that parks on the socket sent along.
    Snapshot,
}
