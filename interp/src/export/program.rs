//! Writes a script's inputs as one program.
//!
//! Declarations stay as and where they are, and each run of statements becomes a function there,
//! so that every name means what it did. `main` calls those functions. One that must run before a
//! later variable's initialiser is called by an initialiser of its own.

use std::fmt::Write;

use warplit_base::facts::Facts;
use warplit_base::records::Place;
use warplit_clang::{Item, own_header};
use warplit_host::print::Enumerators;

use super::values::{Printers, literal};

const EXPECT_HEADER: &str = "warplit/expect.h";

/// An input that compiled, or comments.
pub(super) struct Chunk {
    pub(super) text: String,
    pub(super) place: Place,
    /// Its lines of the test, if the runner wants to know when it runs.
    pub(super) announced: Option<(u32, u32)>,
    pub(super) items: Vec<Item>,
    pub(super) value: Option<Facts>,
    pub(super) has_initializers: bool,
}

impl Chunk {
    pub(super) fn verbatim(text: &[u8], place: &Place) -> Self {
        Self {
            text: String::from_utf8_lossy(text).into_owned(),
            place: place.clone(),
            announced: None,
            items: Vec::new(),
            value: None,
            has_initializers: false,
        }
    }

    fn includes_expect(&self) -> bool {
        let text = self.text.trim();
        text.starts_with("#include") && text.contains(EXPECT_HEADER) && !text.contains('\n')
    }

    fn has_statements(&self) -> bool {
        self.value.is_some() || self.items.iter().any(|item| item.is_statement)
    }

    /// `main` cannot call what an `#if` may leave out.
    fn runs_before_main(&self) -> bool {
        self.has_initializers || self.has_statements() && has_directive(&self.text)
    }
}

/// What a program is like, apart from its inputs.
pub(super) struct Style {
    pub(super) enumerators: Enumerators,
    /// Whether it tells the runner of each input.
    pub(super) has_marks: bool,
    /// Whether the script or a linked file has a `main`, which only the script may call.
    pub(super) has_main: bool,
    pub(super) has_kernels: bool,
}

fn has_directive(text: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with('#'))
}

struct Writer {
    text: String,
    printers: Printers,
    /// The place that the compiler gives the line that is being written, as far as it is known.
    file: String,
    line: Option<u32>,
    /// The function that is open: where it starts in the text, and its name.
    open: Option<(usize, String)>,
    names: Vec<String>,
    is_before_main: bool,
    called_by_main: Vec<String>,
}

/// `macros` must come before any header.
pub(super) fn write(macros: &[String], chunks: &[Chunk], style: &Style) -> String {
    let mut writer = Writer {
        text: String::new(),
        printers: Printers::new(style.enumerators),
        file: String::new(),
        line: None,
        open: None,
        names: Vec::new(),
        is_before_main: true,
        called_by_main: Vec::new(),
    };
    let early = match style.has_main {
        true => Some(chunks.len()),
        false => chunks.iter().rposition(Chunk::runs_before_main),
    };
    for (index, chunk) in chunks.iter().enumerate() {
        if writer.is_before_main && early.is_none_or(|last| index > last) {
            writer.close();
            writer.is_before_main = false;
        }
        writer.chunk(chunk, style);
    }
    writer.close();
    let support = [
        (true, include_str!("support/steps.h")),
        (style.has_marks, include_str!("support/marks.h")),
        (writer.printers.prints, include_str!("support/values.h")),
        (
            writer.printers.prints_library_types,
            include_str!("support/library_values.h"),
        ),
        (
            chunks.iter().any(Chunk::includes_expect),
            own_header(EXPECT_HEADER).unwrap_or_default(),
        ),
    ];
    let mut program = macros.concat() + "#define __CLING__ 1\n";
    for (_, text) in support.into_iter().filter(|(is_used, _)| *is_used) {
        program += &format!("\n{text}");
    }
    program += &format!("\n// The script.\n\n{}\n", writer.text);
    let status = format!("warplit::exit_status({})", style.has_kernels);
    if style.has_main {
        let comment = "// The script ends here, and so `main` runs only if it has been called.";
        return program
            + &format!("{comment}\nstatic const bool ended = (exit({status}), true);\n");
    }
    let calls = writer.called_by_main.iter();
    let calls: String = calls.map(|name| format!("  {name}();\n")).collect();
    program + &format!("int main() {{\n{calls}  return {status};\n}}\n")
}

impl Writer {
    fn chunk(&mut self, chunk: &Chunk, style: &Style) {
        let text = chunk.text.as_str();
        let line_at = |offset| chunk.place.line + text[..offset].matches('\n').count() as u32;
        let place_at = |offset| Place::line_of(&chunk.place.file, line_at(offset));
        if let Some((first, last)) = chunk.announced.filter(|_| style.has_marks)
            && (chunk.has_statements() || chunk.has_initializers)
        {
            self.statement(&format!("warplit::mark({first}, {last}); "), &chunk.place);
        }
        if chunk.includes_expect() {
            return;
        }
        let mut done = 0;
        for item in &chunk.items {
            let Some(range) = item.range.clone().filter(|range| range.start >= done) else {
                continue;
            };
            self.between(&text[done..range.start], &place_at(done));
            done = range.start;
            let printed = chunk.value.as_ref().filter(|_| item.lacks_semicolon);
            if item.is_statement {
                let statement = match printed {
                    Some(facts) => self.printers.statement(facts, &text[range.clone()]),
                    None if item.lacks_semicolon => format!("{};", &text[range.clone()]),
                    None => text[range.clone()].into(),
                };
                self.statement(&statement, &place_at(done));
                done = range.end;
                continue;
            }
            self.close();
            if item.lacks_semicolon {
                let rest = text[done..].trim_end();
                let last = rest.lines().last().unwrap_or_default();
                let needs_a_line = last.contains("//") || has_directive(last);
                let semicolon = if needs_a_line { "\n;" } else { ";" };
                self.user(&format!("{rest}{semicolon}"), &place_at(done));
                done = text.len();
            }
            if let Some((facts, name)) = printed.zip(item.printed_variable.as_ref()) {
                let statement = self.printers.statement(facts, &format!("::{name}"));
                self.statement(&statement, &place_at(range.start));
            }
        }
        self.between(&text[done..], &place_at(done));
        self.end_line();
    }

    /// Declarations, comments and directives.
    fn between(&mut self, text: &str, place: &Place) {
        if has_directive(text) {
            self.close();
        }
        if !text.trim().is_empty() || !self.text.ends_with('\n') {
            self.user(text, place);
        }
    }

    fn statement(&mut self, text: &str, place: &Place) {
        if self.open.is_none() {
            let mut name = format!("line_{}", place.line);
            while self.names.contains(&name) {
                name.push('_');
            }
            self.end_line();
            self.names.push(name.clone());
            self.open = Some((self.text.len(), name.clone()));
            self.own(&format!("static void {name}() {{\n"));
        }
        if let Some((start, _)) = &mut self.open {
            let definitions = self.printers.take_definitions();
            self.text.insert_str(*start, &definitions);
            *start += definitions.len();
        }
        self.user(text, place);
    }

    fn close(&mut self) {
        let Some((_, name)) = self.open.take() else {
            return;
        };
        self.own("}\n");
        match self.is_before_main {
            true => self.own(&format!(
                "static const bool ran_{name} = ({name}(), true);\n"
            )),
            false => self.called_by_main.push(name),
        }
    }

    fn own(&mut self, lines: &str) {
        self.end_line();
        self.text += lines;
        self.line = None;
    }

    /// Text of the script's keeps its place, for `__LINE__`, nvcc's errors and profilers.
    fn user(&mut self, text: &str, place: &Place) {
        if text.starts_with('#') {
            self.end_line();
        }
        let line = self.line.filter(|_| self.file == place.file);
        match line.and_then(|line| place.line.checked_sub(line)) {
            Some(gap @ ..3) => self.text += &"\n".repeat(gap as usize),
            _ => {
                self.end_line();
                let name = match self.file == place.file {
                    true => String::new(),
                    false => format!(" {}", literal(&place.file)),
                };
                let _ = writeln!(self.text, "#line {}{name}", place.line);
            }
        }
        self.text += text;
        let lines = text.matches('\n').count() as u32;
        self.file.clone_from(&place.file);
        self.line = Some(place.line + lines);
        // An `#if` may hide what was written, and a `#line` of the script's changes it.
        if has_directive(text) {
            (self.file, self.line) = Default::default();
        }
    }

    fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
            self.line = self.line.map(|line| line + 1);
        }
    }
}
