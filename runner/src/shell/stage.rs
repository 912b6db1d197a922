//! One command of a pipeline, resolved: its arguments, its environment, and who runs it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::builtins::{self, Builtin};
use super::negation::{self, Negation};
use super::parse::{Command, Redirect};
use super::state::{STATE_COMMANDS, State};
use super::words::expand;
use super::{Job, Status};
use crate::config::{Environment, ShellKind};

pub(super) struct Stage<'a> {
    pub(super) program: Program,
    /// With the program's name first.
    pub(super) args: Vec<String>,
    /// `None` unless the command has an environment of its own.
    own_environment: Option<Environment>,
    under_env: bool,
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
            under_env: false,
            redirects: &command.redirects,
            negations: Vec::new(),
        };
        stage.strip_prefixes(state, job.shell)?;
        if job.shell == ShellKind::Internal {
            stage.refuse_misplaced_builtin(in_pipeline)?;
        }
        if !STATE_COMMANDS.contains(&&*stage.args[0]) {
            stage.program = stage.find_program(state, job)?;
        }
        Ok(stage)
    }

    /// lit runs some commands in its own process, and so refuses them where one would be needed.
    fn refuse_misplaced_builtin(&self, in_pipeline: bool) -> Result<(), String> {
        let name = self.args[0].as_str();
        let has_no_process = STATE_COMMANDS.contains(&name)
            || [":", "mkdir", "rm"].contains(&name)
            || (name == "echo" && !in_pipeline);
        let place = if !has_no_process {
            return Ok(());
        } else if in_pipeline {
            "in a pipeline"
        } else if self.under_env {
            "under `env`"
        } else if self.negations.contains(&Negation::NotCrash) {
            "under `not --crash`"
        } else {
            return Ok(());
        };
        Err(format!("the built-in `{name}` cannot run {place}"))
    }

    /// Takes `not`, `!`, `env` and `NAME=value` off the front.
    fn strip_prefixes(&mut self, state: &State, shell: ShellKind) -> Result<(), String> {
        let args = std::mem::take(&mut self.args);
        let (mut rest, mut takes_options) = (&args[..], false);
        while let [first, tail @ ..] = rest {
            let second = tail.first().map(String::as_str);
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
                    self.under_env = true
                }
                ("-i", _) if takes_options => self.own_environment = Some(Environment::new()),
                ("-u", _) if takes_options => {
                    let name = OsStr::new(second.unwrap_or_default());
                    self.environment_mut(state).remove(name);
                    length = rest.len().min(2);
                }
                (_, Some((name, value))) if takes_options || is_variable_name(name) => {
                    self.environment_mut(state)
                        .insert(name.into(), value.into());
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
        Ok(())
    }

    fn find_program(&self, state: &State, job: &Job) -> Result<Program, String> {
        let name = &self.args[0];
        if let Some(builtin) = builtins::find(&self.args, &state.cwd, job.shell) {
            return Ok(Program::Builtin(builtin));
        }
        let path = self
            .locate(state)
            .ok_or_else(|| match name.starts_with('%') {
                true => format!("`{name}`: command not found: no substitution has that name"),
                false => format!("`{name}`: command not found"),
            })?;
        if !job.interpreter.is_this_executable(&path) {
            return Ok(Program::External(path));
        }
        let second = self.args.get(1).map(String::as_str);
        Ok(match (program_name(name), second) {
            ("cling", _) => {
                let args = [&[crate::CLING_FLAG.into()], &self.args[1..]].concat();
                Program::Interpreter(path, args)
            }
            ("FileCheck", _) if builtins::filecheck::is_bounded(&self.args, &state.cwd) => {
                Program::Builtin(builtins::filecheck::run)
            }
            (_, Some("repl")) => Program::Interpreter(path, self.args[2..].to_vec()),
            _ => Program::External(path),
        })
    }

    /// The program's file. Under `env -i` it is still looked for on the shell's PATH.
    fn locate(&self, state: &State) -> Option<PathBuf> {
        let name = &self.args[0];
        if name.contains('/') {
            return Some(state.cwd.join(name)).filter(|path| path.exists());
        }
        let variable = OsStr::new("PATH");
        let own = self.environment(state).get(variable);
        std::env::split_paths(own.or(state.environment.get(variable))?)
            .map(|folder| state.cwd.join(folder).join(name))
            .find(|path| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok())
    }

    fn environment_mut(&mut self, state: &State) -> &mut Environment {
        self.own_environment
            .get_or_insert_with(|| state.environment.clone())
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
        negation::passes(&self.negations, status)
    }

    pub(super) fn label(&self) -> String {
        let prefixes = self.negations.iter().map(|negation| negation.spelling());
        let name = if let Program::Interpreter(..) = self.program {
            "%cling"
        } else {
            program_name(&self.args[0])
        };
        Vec::from_iter(prefixes.chain([name])).join(" ")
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
