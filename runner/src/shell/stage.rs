//! One command of a pipeline, resolved: its arguments, its environment, and who runs it.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::builtins::{self, Builtin};
use super::parse::{Command, Redirect, Word};
use super::state::{STATE_COMMANDS, State};
use super::{Job, Status};
use crate::config::{Environment, ShellKind};

pub(super) struct Stage<'a> {
    pub(super) program: Program,
    /// With the program's name first.
    pub(super) args: Vec<String>,
    /// `None` unless the command has an environment of its own.
    own_environment: Option<Environment>,
    pub(super) redirects: &'a [Redirect],
    /// Outermost first.
    negations: Vec<Negation>,
}

pub(super) enum Program {
    Builtin(Builtin),
    StateChange,
    External(PathBuf),
    /// `warplit repl`, and the arguments after `repl`.
    Interpreter(PathBuf, Vec<String>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Negation {
    Not,
    NotCrash,
    Bang,
}

/// Whether a command with this status passes under these negations. As with LLVM's `not`, a crash
/// is not the failure that a plain `not` expects.
pub(super) fn passes(negations: &[Negation], status: Status) -> bool {
    let (mut passed, mut crashed) = (
        status == Status::Exited(0),
        matches!(status, Status::Signaled(_)),
    );
    let mut unexpected_crash = false;
    for negation in negations.iter().rev() {
        unexpected_crash |= crashed && *negation == Negation::Not;
        passed = if *negation == Negation::NotCrash {
            crashed
        } else {
            !passed
        };
        crashed = false;
    }
    passed && !unexpected_crash
}

impl<'a> Stage<'a> {
    pub(super) fn resolve(
        command: &'a Command,
        state: &State,
        job: &Job,
        in_pipeline: bool,
    ) -> Result<Self, String> {
        let mut args = Vec::new();
        for word in &command.words {
            args.extend(expand(word, &state.cwd)?);
        }
        let mut stage = Self {
            program: Program::StateChange,
            args,
            own_environment: None,
            redirects: &command.redirects,
            negations: Vec::new(),
        };
        let under_env = stage.strip_prefixes(state, job.shell)?;
        let name = stage.args[0].as_str();
        let changes_state = STATE_COMMANDS.contains(&name);
        if job.shell == ShellKind::Internal
            && (changes_state
                || [":", "mkdir", "rm"].contains(&name)
                || (name == "echo" && !in_pipeline))
        {
            let misuses = [
                (in_pipeline, "in a pipeline"),
                (under_env, "under `env`"),
                (
                    stage.negations.contains(&Negation::NotCrash),
                    "under `not --crash`",
                ),
            ];
            if let Some((_, place)) = misuses.iter().find(|misuse| misuse.0) {
                return Err(format!("the built-in `{name}` cannot run {place}"));
            }
        }
        if !changes_state {
            stage.program = stage.find_program(state, job)?;
        }
        Ok(stage)
    }

    /// Takes `not`, `!`, `env` and `NAME=value` off the front, and says whether `env` was there.
    fn strip_prefixes(&mut self, state: &State, shell: ShellKind) -> Result<bool, String> {
        let args = std::mem::take(&mut self.args);
        let (mut rest, mut under_env, mut takes_options) = (&args[..], false, false);
        while let [first, tail @ ..] = rest {
            let second = tail.first().map(String::as_str);
            let mut environment = || {
                self.own_environment
                    .take()
                    .unwrap_or_else(|| state.environment.clone())
            };
            let mut length = 1;
            match (first.as_str(), first.split_once('=')) {
                ("not", _) if second == Some("--crash") => {
                    self.negations.push(Negation::NotCrash);
                    length = 2;
                }
                ("not", _) => self.negations.push(Negation::Not),
                ("!", _) => self.negations.push(Negation::Bang),
                ("env", _)
                    if shell == ShellKind::Internal
                        || second.is_some_and(|word| !word.starts_with('-')) =>
                {
                    under_env = true
                }
                ("-i", _) if takes_options => self.own_environment = Some(Environment::new()),
                ("-u", _) if takes_options => {
                    let mut changed = environment();
                    changed.remove(OsStr::new(second.unwrap_or_default()));
                    self.own_environment = Some(changed);
                    length = rest.len().min(2);
                }
                (_, Some((name, value))) if takes_options || is_variable_name(name) => {
                    let mut changed = environment();
                    changed.insert(name.into(), value.into());
                    self.own_environment = Some(changed);
                }
                _ => break,
            }
            takes_options = first == "env" || (takes_options && first != "not" && first != "!");
            rest = &rest[length..];
        }
        self.args = match rest {
            [] if takes_options => vec!["env".into()],
            [] => return Err(format!("`{}` needs a command after it", args.join(" "))),
            _ => rest.to_vec(),
        };
        Ok(under_env)
    }

    fn find_program(&self, state: &State, job: &Job) -> Result<Program, String> {
        let name = &self.args[0];
        if let Some(builtin) = builtins::find(&self.args, &state.cwd, job.shell) {
            return Ok(Program::Builtin(builtin));
        }
        let search = self
            .environment(state)
            .get(OsStr::new("PATH"))
            .or(state.environment.get(OsStr::new("PATH")));
        let path = if name.contains('/') {
            Some(state.cwd.join(name)).filter(|path| path.exists())
        } else {
            let is_runnable = |path: &PathBuf| {
                path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
            };
            search.and_then(|search| {
                std::env::split_paths(search)
                    .map(|folder| state.cwd.join(folder).join(name))
                    .find(is_runnable)
            })
        };
        let path = path.ok_or_else(|| match name.starts_with('%') {
            true => format!("`{name}`: command not found: no substitution has that name"),
            false => format!("`{name}`: command not found"),
        })?;
        if !job.interpreter.is_this_executable(&path) {
            return Ok(Program::External(path));
        }
        let tail = |skipped: usize| self.args.iter().skip(skipped).cloned();
        Ok(
            match (program_name(name), self.args.get(1).map(String::as_str)) {
                ("cling", _) => Program::Interpreter(
                    path,
                    std::iter::once(crate::CLING_FLAG.into())
                        .chain(tail(1))
                        .collect(),
                ),
                ("FileCheck", _) if builtins::filecheck::is_bounded(&self.args, &state.cwd) => {
                    Program::Builtin(builtins::filecheck::run)
                }
                (_, Some("repl")) => Program::Interpreter(path, tail(2).collect()),
                _ => Program::External(path),
            },
        )
    }

    pub(super) fn environment<'s>(&'s self, state: &'s State) -> &'s Environment {
        self.own_environment.as_ref().unwrap_or(&state.environment)
    }

    /// Whether a plain pipe joins the two. Any FileCheck waits for all of its input, so the
    /// interpreter's output can pass through us on its way there, and be shown if it fails.
    pub(super) fn runs_beside(&self, next: &Self) -> bool {
        let is_checked = matches!(self.program, Program::Interpreter(..))
            && program_name(&next.args[0]) == "FileCheck";
        self.is_process() && next.is_process() && !is_checked
    }

    fn is_process(&self) -> bool {
        matches!(
            self.program,
            Program::External(_) | Program::Interpreter(..)
        )
    }

    pub(super) fn passes(&self, status: Status) -> bool {
        passes(&self.negations, status)
    }

    pub(super) fn label(&self) -> String {
        let prefixes = self.negations.iter().map(|negation| match negation {
            Negation::Not => "not ",
            Negation::NotCrash => "not --crash ",
            Negation::Bang => "! ",
        });
        let name = if let Program::Interpreter(..) = self.program {
            "%cling"
        } else {
            program_name(&self.args[0])
        };
        prefixes.chain([name]).collect()
    }

    /// Whether `file` is an argument or is redirected to stdin.
    pub(super) fn reads(&self, file: &Path, cwd: &Path) -> bool {
        let redirected = self
            .redirects
            .iter()
            .filter(|redirect| redirect.operator == "<")
            .map(|redirect| &redirect.target.text);
        self.args
            .iter()
            .skip(1)
            .chain(redirected)
            .any(|word| cwd.join(word) == file)
    }
}

fn program_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_variable_name(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The files that a glob matches, sorted, or else the word itself with `%{readfile:...}` filled in.
pub(super) fn expand(word: &Word, cwd: &Path) -> Result<Vec<String>, String> {
    if let Some(pattern) = &word.glob {
        let pattern = Path::new(&glob::Pattern::escape(&cwd.to_string_lossy())).join(pattern);
        let options = glob::MatchOptions {
            require_literal_leading_dot: true,
            ..glob::MatchOptions::new()
        };
        let paths = glob::glob_with(&pattern.to_string_lossy(), options)
            .into_iter()
            .flatten()
            .flatten();
        let matches: Vec<_> = paths.map(|path| path.display().to_string()).collect();
        if !matches.is_empty() {
            return Ok(matches);
        }
    }
    let read = |file: &str| match builtins::read_file(&cwd.join(file)) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) => Err(format!("%{{readfile:{file}}}: {error}")),
    };
    Ok(vec![replace_readfile(&word.text, read)?.into_owned()])
}

pub(super) fn replace_readfile<E>(
    text: &str,
    mut value: impl FnMut(&str) -> Result<String, E>,
) -> Result<Cow<'_, str>, E> {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, (file, after))) = rest
        .split_once("%{readfile:")
        .and_then(|(before, inner)| Some((before, inner.split_once('}')?)))
    {
        result.extend([before, &value(file)?]);
        rest = after;
    }
    Ok(if rest.len() == text.len() {
        text.into()
    } else {
        (result + rest).into()
    })
}

#[cfg(test)]
mod tests {
    use super::Negation::{Bang, Not, NotCrash};
    use super::*;

    #[test]
    fn a_crash_passes_only_where_it_is_asked_for() {
        let statuses = [Status::Exited(0), Status::Exited(3), Status::Signaled(11)];
        for (negations, expected) in [
            (&[][..], [true, false, false]),
            (&[Not], [false, true, false]),
            (&[Not, Not], [true, false, false]),
            (&[Not, Not, Not], [false, true, false]),
            (&[NotCrash], [false, false, true]),
            (&[Not, NotCrash], [true, true, false]),
            (&[Bang], [false, true, true]),
        ] {
            assert_eq!(statuses.map(|status| passes(negations, status)), expected);
        }
    }
}
