//! The prompt: line editing, history and completion.

use std::io;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use super::lines::{Line, Lines};

/// From the text before a name, the names that could stand there.
type Complete = Box<dyn Fn(&str) -> Vec<String>>;

/// Where past lines are kept.
pub(crate) struct History {
    pub(crate) path: PathBuf,
    pub(crate) most: usize,
}

impl History {
    /// Ours, or cling's where its variables ask for that.
    pub(crate) fn from_environment() -> Option<Self> {
        if std::env::var_os("CLING_NOHISTORY").is_some() {
            return None;
        }
        let ours = || {
            Some(
                etcetera::choose_base_strategy()
                    .ok()?
                    .state_dir()?
                    .join("warplit/history"),
            )
        };
        let most = std::env::var("CLING_HISTSIZE")
            .ok()
            .and_then(|text| text.parse().ok());
        Some(Self {
            path: std::env::var_os("CLING_HISTFILE")
                .map(PathBuf::from)
                .or_else(ours)?,
            most: most.unwrap_or(1000),
        })
    }

    /// Adds lines to the file in libedit's format, which is cling's.
    pub(crate) fn append(&self, text: &[u8]) -> io::Result<()> {
        const HEADER: &str = "_HiStOrY_V2_";
        let escape = |&byte: &u8| match byte {
            b'!'..=b'~' if byte != b'\\' => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        let old = std::fs::read_to_string(&self.path).unwrap_or_default();
        let mut lines: Vec<String> = old
            .lines()
            .filter(|line| *line != HEADER)
            .map(String::from)
            .collect();
        let new = text
            .split(|&byte| byte == b'\n')
            .filter(|line| !line.is_empty());
        lines.extend(new.map(|line| line.iter().chain(b"\n").map(escape).collect()));
        let kept = lines[lines.len().saturating_sub(self.most)..].join("\n");
        std::fs::write(&self.path, format!("{HEADER}\n{kept}\n"))
    }
}

struct Assistant {
    complete: Complete,
    commands: Vec<String>,
    color: bool,
    /// The earlier lines of the input that is being typed.
    earlier: String,
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let typed = &line[..cursor];
        let is_command = self.earlier.is_empty() && typed.starts_with('.');
        if is_command && typed.contains(' ') {
            return FilenameCompleter::new().complete_path(line, cursor);
        }
        let before =
            typed.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        let stem = &typed[before.len()..];
        let mut names = if is_command {
            self.commands.clone()
        } else {
            (self.complete)(&format!("{}{before}", self.earlier))
        };
        names.retain(|name| {
            name.starts_with(stem) && (!name.starts_with('_') || stem.starts_with('_'))
        });
        names.sort();
        names.dedup();
        Ok((
            before.len(),
            names
                .into_iter()
                .map(|name| Pair {
                    display: name.clone(),
                    replacement: name,
                })
                .collect(),
        ))
    }
}

impl Highlighter for Assistant {
    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(
        &'s self,
        prompt: &'p str,
        _: bool,
    ) -> std::borrow::Cow<'b, str> {
        if self.color {
            format!("\x1b[1;32m{prompt}\x1b[0m").into()
        } else {
            prompt.into()
        }
    }
}

impl rustyline::hint::Hinter for Assistant {
    type Hint = String;
}
impl rustyline::validate::Validator for Assistant {}
impl rustyline::Helper for Assistant {}

pub(crate) struct Terminal {
    editor: Editor<Assistant, FileHistory>,
    history: Option<History>,
}

impl Terminal {
    pub(crate) fn new(complete: Complete, commands: Vec<String>, color: bool) -> io::Result<Self> {
        let history = History::from_environment();
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .auto_add_history(true);
        let config = config
            .max_history_size(history.as_ref().map_or(1000, |history| history.most))
            .map_err(io::Error::other)?;
        let mut editor = Editor::with_config(config.build()).map_err(io::Error::other)?;
        editor.set_helper(Some(Assistant {
            complete,
            commands,
            color,
            earlier: String::new(),
        }));
        // After the editor, which sets a handler of its own.
        warplit_host::guard::catch_interrupts();
        if let Some(history) = &history {
            // A prompt with no history is better than none.
            let _ = history.path.parent().map(std::fs::create_dir_all);
            let _ = editor.load_history(&history.path);
        }
        Ok(Self { editor, history })
    }
}

impl Lines for Terminal {
    fn read(&mut self, continuation: bool) -> io::Result<Line> {
        if let Some(assistant) = self.editor.helper_mut().filter(|_| !continuation) {
            assistant.earlier.clear();
        }
        match self.editor.readline(if continuation {
            "    ...> "
        } else {
            "warplit> "
        }) {
            Ok(line) => {
                let line = line + "\n";
                self.editor
                    .helper_mut()
                    .into_iter()
                    .for_each(|assistant| assistant.earlier += &line);
                let _ = self
                    .history
                    .as_ref()
                    .map(|history| self.editor.append_history(&history.path));
                Ok(Line::Text(line.into_bytes()))
            }
            Err(ReadlineError::Interrupted) => Ok(Line::Cancelled),
            Err(ReadlineError::Eof) => Ok(Line::End),
            Err(error) => Err(io::Error::other(error)),
        }
    }

    fn is_ready(&mut self) -> bool {
        false
    }

    fn is_terminal(&self) -> bool {
        true
    }
}
