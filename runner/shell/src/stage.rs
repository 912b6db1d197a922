//! One command of a pipeline, resolved: its arguments, its environment, and who runs it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use nix::unistd::{AccessFlags, access};

use crate::builtins::{self, Builtin};
use crate::negation::{self, Negation};
use crate::state::{STATE_COMMANDS, ShellState};
use crate::syntax::{CommandList, Redirect, SimpleCommand};
use crate::words::expand;
use crate::{Environment, InterpreterCommand, Job, ProgramKind, ShellError, ShellKind, Status};

pub(crate) const SUBSHELL_LABEL: &str = "(...)";

pub(crate) struct Stage<'a> {
    pub(crate) program: StageKind,
    /// With the program's name first.
    pub(crate) args: Vec<String>,
    /// `None` unless the command has an environment of its own.
    own_environment: Option<Environment>,
    under_env: bool,
    pub(crate) redirects: &'a [Redirect],
    /// Outermost first.
    negations: Vec<Negation>,
}

pub(crate) enum StageKind {
    Builtin(Builtin),
    StateChange,
    Subshell(Rc<CommandList>),
    External(PathBuf),
    Interpreter(PathBuf, InterpreterCommand),
}

impl<'a> Stage<'a> {
    pub(crate) fn resolve(
        command: &'a SimpleCommand,
        state: &ShellState,
        job: &Job,
        in_pipeline: bool,
    ) -> Result<Self, ShellError> {
        let mut args = Vec::new();
        for word in &command.words {
            args.extend(expand(word, &state.cwd)?);
        }
        args.extend(command.subshell.as_ref().map(|_| SUBSHELL_LABEL.into()));
        if args.is_empty() {
            return Err(ShellError::EmptyCommand);
        }
        let mut stage = Self {
            program: StageKind::StateChange,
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
        if let Some(list) = &command.subshell {
            stage.program = StageKind::Subshell(list.clone());
        } else if !STATE_COMMANDS.contains(&&*stage.args[0]) {
            stage.program = stage.find_program(state, job)?;
        }
        Ok(stage)
    }

    /// lit runs some commands inside itself, and refuses them wherever a separate process is
    /// needed. We refuse the same ones.
    fn refuse_misplaced_builtin(&self, in_pipeline: bool) -> Result<(), ShellError> {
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
        Err(ShellError::MisplacedBuiltin {
            name: name.to_owned(),
            place,
        })
    }

    /// Takes `not`, `!`, `env` and `NAME=value` off the front.
    fn strip_prefixes(&mut self, state: &ShellState, shell: ShellKind) -> Result<(), ShellError> {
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
            [] => return Err(ShellError::MissingCommand(args.join(" "))),
            _ => rest.to_vec(),
        };
        Ok(())
    }

    fn find_program(&self, state: &ShellState, job: &Job) -> Result<StageKind, ShellError> {
        let name = &self.args[0];
        if let Some(builtin) = builtins::find(&self.args, &state.cwd, job.shell) {
            return Ok(StageKind::Builtin(builtin));
        }
        let path = self
            .locate(state)
            .ok_or_else(|| match name.starts_with('%') {
                true => ShellError::UnknownSubstitution(name.clone()),
                false => ShellError::NotFound(name.clone()),
            })?;
        Ok(match job.launcher.identify(&path, &self.args, &state.cwd) {
            ProgramKind::Interpreter(command) => StageKind::Interpreter(path, command),
            ProgramKind::FileCheck if builtins::filecheck::is_bounded(&self.args, &state.cwd) => {
                StageKind::Builtin(builtins::filecheck::run)
            }
            ProgramKind::FileCheck | ProgramKind::Other => StageKind::External(path),
        })
    }

    /// The program's file. Under `env -i` it is still looked for on the shell's PATH.
    fn locate(&self, state: &ShellState) -> Option<PathBuf> {
        let name = &self.args[0];
        if name.contains('/') {
            return Some(state.cwd.join(name)).filter(|path| path.exists());
        }
        let variable = OsStr::new("PATH");
        let own = self.environment(state).get(variable);
        std::env::split_paths(own.or(state.environment.get(variable))?)
            .map(|folder| state.cwd.join(folder).join(name))
            .find(|path| path.is_file() && access(path, AccessFlags::X_OK).is_ok())
    }

    fn environment_mut(&mut self, state: &ShellState) -> &mut Environment {
        self.own_environment
            .get_or_insert_with(|| state.environment.clone())
    }

    pub(crate) fn environment<'s>(&'s self, state: &'s ShellState) -> &'s Environment {
        self.own_environment.as_ref().unwrap_or(&state.environment)
    }

    /// Whether the two run at the same time, joined by a pipe. The interpreter and FileCheck do
    /// not: FileCheck waits for all its input anyway, so we collect that to show on a failure.
    pub(crate) fn runs_beside(&self, next: &Self) -> bool {
        let is_checked = matches!(self.program, StageKind::Interpreter(..))
            && program_name(&next.args[0]) == "FileCheck";
        self.is_process() && next.is_process() && !is_checked
    }

    /// Whether a built-in command reads its standard input.
    pub(crate) fn takes_input(&self) -> bool {
        let mut rest = self.args[1..].iter();
        match program_name(&self.args[0]) {
            "cat" | "diff" | "split-file" => rest.any(|arg| arg == "-" || arg == "/dev/stdin"),
            ":" | "true" | "false" | "echo" | "env" | "mkdir" | "rm" => false,
            _ => !rest.any(|arg| arg.contains("-input-file")),
        }
    }

    pub(crate) fn runs_a_script(&self) -> bool {
        matches!(&self.program, StageKind::Interpreter(_, command) if command.runs_a_script)
    }

    fn is_process(&self) -> bool {
        matches!(
            self.program,
            StageKind::External(_) | StageKind::Interpreter(..)
        )
    }

    pub(crate) fn passes(&self, status: Status) -> bool {
        negation::passes(&self.negations, status)
    }

    pub(crate) fn label(&self) -> String {
        let prefixes = self.negations.iter().map(|negation| negation.spelling());
        let name = if self.runs_a_script() {
            "%cling"
        } else {
            program_name(&self.args[0])
        };
        Vec::from_iter(prefixes.chain([name])).join(" ")
    }

    /// Whether `file` is an argument or is redirected to stdin.
    pub(crate) fn reads(&self, file: &Path, cwd: &Path) -> bool {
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

pub(crate) fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| is_variable_name(name))
}

fn is_variable_name(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
