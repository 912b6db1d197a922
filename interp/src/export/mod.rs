//! Turns a script into one program for nvcc: `--export` and `--compiler nvcc`.
//!
//! The script is compiled as usual, and none of it runs. An [`Export`] listens, and keeps each
//! input with what Clang said about it.

mod build;
mod command;
mod program;
mod values;

use std::collections::HashSet;
use std::path::PathBuf;

use warplit_base::records::{Comment, Place, Side};
use warplit_clang::{Input, Outputs, has_failed};

pub(crate) use build::{BuildError, Nvcc};
pub(crate) use command::{Build, Unsupported};
use program::{Chunk, Style};

use crate::dialect::Dialect;
use crate::engine::{Engine, Event, LinkedFile};

pub(crate) const LOADED_AGAIN: &str = "the file is loaded a second time";

/// What a script has done so far.
#[derive(Default)]
pub(crate) struct Export {
    /// The definitions that precede every header.
    macros: Vec<String>,
    chunks: Vec<Chunk>,
    /// The input that is being compiled.
    current: Option<Chunk>,
    /// The lines of the test that the next input is.
    announced: Option<(u32, u32)>,
    /// Whether `-verify` reads the comments.
    verifies: bool,
    /// What `.L` was given.
    loaded: HashSet<String>,
    /// The files of the user's that it includes.
    pub(crate) headers: Vec<PathBuf>,
    pub(crate) files: Vec<LinkedFile>,
    /// Those that `.L`, `-l` or a pragma loaded.
    pub(crate) libraries: Vec<PathBuf>,
    /// The first thing that no program can do.
    pub(crate) obstacle: Option<(Place, String)>,
}

impl Export {
    pub(crate) fn new(verifies: bool) -> Self {
        Self {
            verifies,
            ..Self::default()
        }
    }

    pub(crate) fn refuse(&mut self, place: &Place, why: impl Into<String>) {
        self.obstacle.get_or_insert((place.clone(), why.into()));
    }

    pub(crate) fn announce(&mut self, first_line: u32, last_line: u32) {
        self.announced = Some((first_line, last_line));
    }

    /// A macro that the compilers started with.
    pub(crate) fn predefine(&mut self, directive: &[u8]) {
        let directive = String::from_utf8_lossy(directive);
        self.macros.push(format!("{}\n", directive.trim_end()));
    }

    /// Comments, or an `#include` that the compilers started with.
    pub(crate) fn add_text(&mut self, text: &[u8], place: &Place) {
        self.chunks.push(Chunk::verbatim(text, place));
    }

    /// `input` is about to be compiled.
    pub(crate) fn begin(&mut self, input: &Input, place: &Place) {
        let chunk = Chunk::verbatim(&input.text, place);
        if chunk.text.len() != input.text.len() {
            self.refuse(place, "this input is not UTF-8");
        }
        self.current = Some(Chunk {
            announced: self.announced.take(),
            ..chunk
        });
    }

    /// Under `-verify`, a comment may expect an error, which a program cannot go on after.
    pub(crate) fn comment(&mut self, comment: &Comment) {
        let is_directive = |word: &str| {
            let name = word.split(['@', '{']).next().unwrap_or_default();
            name.ends_with("-error") || name.ends_with("-error-re")
        };
        if self.verifies
            && comment.text.contains("{{")
            && comment.text.split_whitespace().any(is_directive)
        {
            self.refuse(&comment.place, "the script expects an error");
        }
    }

    /// `line` is a metacommand without its prefix. Returns whether a program can do the same.
    pub(crate) fn command(&mut self, line: &str, prefix: &str, place: &Place) -> bool {
        let (name, argument) = line
            .trim()
            .split_once([' ', '\t'])
            .unwrap_or((line.trim(), ""));
        let is_portable = ["L", "link", "x", "X", "I", "include", "rawInput", "O", "p"]
            .contains(&name)
            && !argument.is_empty()
            || name == "q";
        if !is_portable {
            self.refuse(place, format!("only the interpreter has {prefix}{name}"));
        }
        // The script may write the file as it runs, so that it is not there now.
        if name == "L" && !self.loaded.insert(argument.trim().into()) {
            self.refuse(place, LOADED_AGAIN);
        }
        is_portable
    }

    pub(crate) fn event(&mut self, event: &Event) {
        match event {
            Event::Compiled(outputs) => self.compiled(outputs),
            Event::FileRead(path) if self.files.iter().all(|file| file.path() != *path) => {
                self.libraries.push(path.into())
            }
            _ => {}
        }
    }

    fn compiled(&mut self, outputs: &Outputs) {
        let hosts = || outputs.iter().filter(|(side, _)| *side == Side::Host);
        let read = outputs.iter().flat_map(|(_, output)| &output.files);
        self.headers
            .extend(read.map(|file| PathBuf::from(&file.path)));
        let comments = outputs
            .iter()
            .flat_map(|(_, output)| &output.report.comments);
        comments.for_each(|comment| self.comment(comment));
        let Some((mut chunk, (_, host))) = self.current.take().zip(hosts().next()) else {
            return;
        };
        let uses = |name: &str| {
            let mut symbols = host.package.symbols.iter();
            symbols.any(|symbol| symbol.uses.iter().any(|used| used == name))
        };
        if uses("gCling") || uses("gClingOpts") {
            self.refuse(
                &chunk.place,
                "only the interpreter has gCling and gClingOpts",
            );
        }
        if has_failed(outputs) {
            return;
        }
        let items = &host.report.items;
        if items.iter().any(|item| item.range.is_none()) {
            self.refuse(&chunk.place, "the file has statements outside a function");
        }
        let starts = items
            .iter()
            .filter_map(|item| Some((item.range.as_ref()?.start, item.is_statement)));
        if Vec::from_iter(starts)
            .windows(2)
            .any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
        {
            self.refuse(
                &chunk.place,
                "one macro gives both a declaration and a statement",
            );
        }
        chunk.items.clone_from(items);
        chunk.value.clone_from(&host.report.value);
        chunk.has_initializers = !host.package.initializers.is_empty();
        self.chunks.push(chunk);
    }

    /// The program's text. With `has_marks`, it tells the runner of each input.
    pub(crate) fn program(&self, engine: &Engine, dialect: Dialect, has_marks: bool) -> String {
        let style = Style {
            enumerators: dialect.enumerators(),
            has_marks,
            has_main: engine.has_host_symbol("main"),
            has_kernels: engine.mentions(|name| name.starts_with("cudaLaunch")),
        };
        program::write(&self.macros, &self.chunks, &style)
    }
}
