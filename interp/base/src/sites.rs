//! Where running code is in the source, and how a report shows that.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use crate::records::{Diagnostic, Part, Place};

const MAX_SHOWN: usize = 24;
/// Where the headers of the system, of Clang and of ours are.
pub const SYSTEM_FOLDERS: [&str; 6] = [
    "/usr/include",
    "/usr/lib",
    "/usr/lib64",
    "/usr/bin",
    "/usr/local/cuda",
    "/warplit/include",
];
/// How the functions begin that hold a script's statements and initialisers.
const UNNAMED: [&str; 3] = ["__warplit_input_", "__cxx_global_", "_GLOBAL__sub_"];

/// One call of a chain, whether or not it was inlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Without its parameters.
    pub function: String,
    /// Where in that function.
    pub place: Place,
}

impl Frame {
    /// Whether it is in the script itself, outside any function that the user wrote.
    pub fn is_top_level(&self) -> bool {
        is_generated_function(&self.function)
    }
}

/// Whether a name or a symbol is of a function that holds top-level code.
pub fn is_generated_function(name: &str) -> bool {
    UNNAMED.iter().any(|part| name.contains(part))
}

/// Whether `file` is a header that the user did not write. It cannot know a toolkit's folder.
pub fn is_system_file(file: &str) -> bool {
    file.contains("/__clang_cuda_")
        || SYSTEM_FOLDERS
            .iter()
            .any(|folder| Path::new(file).starts_with(folder))
}

/// `diagnostic` with a note for each of `frames`, innermost first. They are only drawn, so
/// `-verify` need not expect them.
pub fn with_frames(diagnostic: Diagnostic, frames: &[Frame]) -> Diagnostic {
    let own_line = diagnostic.place.as_ref().map(|at| (&at.file, at.line));
    let is_own_line = |frame: &Frame| Some((&frame.place.file, frame.place.line)) == own_line;
    let adds = |frame: &Frame| !(frame.is_top_level() && is_own_line(frame));
    let Some(last) = frames.iter().rposition(adds) else {
        return diagnostic;
    };
    append(diagnostic, notes(&frames[..=last]))
}

/// `diagnostic` with a note that is only drawn, likewise.
pub fn with_advice(diagnostic: Diagnostic, advice: &str) -> Diagnostic {
    append(diagnostic, vec![Part::Text(format!("note: {advice}\n"))])
}

/// The same, for something that happened in `frame`.
pub fn with_event(diagnostic: Diagnostic, what: &str, frame: &Frame) -> Diagnostic {
    let note = Part::Note {
        place: Some(frame.place.clone()),
        message: format!("{what} in '{}'", frame.function),
    };
    let source = snippet(&frame.place).map(Part::Text);
    append(diagnostic, [note].into_iter().chain(source).collect())
}

fn append(mut diagnostic: Diagnostic, parts: Vec<Part>) -> Diagnostic {
    if diagnostic.parts.is_empty() {
        let place = diagnostic.place.clone();
        diagnostic.parts.push(Part::Headline {
            place: place.map(|place| Place { column: 0, ..place }),
            flag: String::new(),
        });
    }
    diagnostic.parts.extend(parts);
    diagnostic
}

fn notes(frames: &[Frame]) -> Vec<Part> {
    let mut parts = Vec::new();
    for (depth, run) in frames.chunk_by(PartialEq::eq).enumerate() {
        if depth == MAX_SHOWN {
            parts.push(Part::Text("note: further callers are left out\n".into()));
            break;
        }
        let Frame { function, place } = &run[0];
        let lead = if depth == 0 { "in" } else { "called from" };
        let mut message = match run[0].is_top_level() {
            true => format!("{lead} the top level"),
            false => format!("{lead} '{function}'"),
        };
        if run.len() > 1 {
            message += ", recursively";
        }
        parts.push(Part::Note {
            place: Some(place.clone()),
            message,
        });
        if !is_system_file(&place.file) {
            parts.extend(snippet(place).map(Part::Text));
        }
    }
    parts
}

/// The line at `place` with a caret under it, if its file can be read.
pub fn snippet(place: &Place) -> Option<String> {
    // A `#line` may name a pipe or a terminal, and reading that would wait.
    let path = Some(Path::new(&place.file)).filter(|path| path.is_file())?;
    draw_line(&std::fs::read(path).ok()?, place)
}

fn draw_line(text: &[u8], place: &Place) -> Option<String> {
    let mut lines = text.split(|&byte| byte == b'\n');
    let line = lines.nth(place.line.checked_sub(1)? as usize)?;
    let printable = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\r');
        text.replace('\t', "    ").replace(char::is_control, "?")
    };
    let mut drawn = format!("{:5} | {}\n", place.line, printable(line));
    let column = (place.column as usize).checked_sub(1);
    if let Some(before) = column.and_then(|column| line.get(..column)) {
        let indent = printable(before).chars().count();
        drawn += &format!("      | {}^\n", " ".repeat(indent));
    }
    Some(drawn)
}

/// How the handler of `SIGTERM` asks the emulator where the threads of a kernel wait.
pub struct HangQuestion {
    listeners: AtomicUsize,
    is_open: AtomicBool,
}

/// A signal handler can reach nothing but a static.
pub static HANG: HangQuestion = HangQuestion {
    listeners: AtomicUsize::new(0),
    is_open: AtomicBool::new(false),
};

impl HangQuestion {
    /// Runs `work`, which calls [`Self::take`] from time to time.
    pub fn listening<T>(&self, work: impl FnOnce() -> T) -> T {
        self.listeners.fetch_add(1, SeqCst);
        let result = work();
        self.listeners.fetch_sub(1, SeqCst);
        result
    }

    /// Returns whether anything may answer.
    pub fn ask(&self) -> bool {
        self.is_open.store(true, SeqCst);
        self.listeners.load(SeqCst) > 0
    }

    /// Whether the caller is the one to answer.
    pub fn take(&self) -> bool {
        self.is_open.load(SeqCst) && self.is_open.swap(false, SeqCst)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caret_allows_for_tabs_a_bom_and_control_bytes() {
        let place = Place::new("a.cu".into(), 1, 8, 0);
        let drawn = draw_line("\u{feff}\ta\x1b = 1;\r\nb".as_bytes(), &place);
        assert_eq!(drawn.unwrap(), "    1 |     a? = 1;\n      |        ^\n");
        assert_eq!(draw_line(b"a", &Place::line_of("a.cu", 2)), None);
    }
}
