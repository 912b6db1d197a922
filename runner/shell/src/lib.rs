//! Runs a test's RUN lines, in lit's internal shell or in bash.
//!
//! [`run`] takes a [`Job`] and its lines, and returns a [`Transcript`] of what each command did.
//! Common commands, such as `FileCheck` and `diff`, run inside this process. That saves an `exec`
//! each, but no timeout can stop them, so they refuse input that could block or never end.
//!
//! The shell knows nothing of configs or of Clang: it starts the interpreter through a [`Launcher`].

#![forbid(unsafe_code)]

mod bash;
mod builtins;
mod cancel;
mod clip;
mod descriptor;
mod error;
mod job;
mod launch;
mod launcher;
mod negation;
mod parse;
mod paths;
mod pipeline;
mod problem;
mod process;
mod redirect;
mod sanitizer;
mod stage;
mod state;
mod subshell;
mod supervise;
mod syntax;
mod transcript;
mod words;

use std::fs::File;
use std::rc::Rc;
use std::time::Instant;

pub use builtins::linked::{LINKED_TOOLS, run_linked_tool};
pub use cancel::Cancel;
pub use clip::Clip;
pub use error::{ShellError, UsageError};
pub use job::{Dialect, Environment, Job, Sanitizer, ShellKind};
pub use launcher::{
    InterpreterCommand, InterpreterEvent, InterpreterProcess, LaunchRequest, Launcher, ProgramKind,
};
pub use paths::{normalize, quote};
pub use problem::Problem;
pub use supervise::{HELD_PIPE_GRACE, MAX_STREAM_BYTES};
pub use transcript::{
    CommandRecord, Diagnostic, Failure, InputMark, InterpreterLog, RunLine, Status, StepRecord,
    Transcript,
};

use process::ProcessGroup;
use redirect::Streams;
use state::ShellState;
use syntax::{CommandList, Connector};

/// How much output of its earlier RUN lines a test keeps for its report.
const MAX_KEPT_BYTES: usize = 256 << 10;

struct Shell<'a> {
    job: &'a Job<'a>,
    state: ShellState,
    /// The streams of the subshell that is running, or else the test's.
    inherited: Streams,
    /// The files that are taking the output of subshells.
    captures: Vec<Rc<File>>,
    group: ProcessGroup,
    deadline: Option<Instant>,
}

/// Runs `lines` until one fails. Every process they started has been killed when this returns.
pub fn run(job: &Job, environment: Environment, lines: &[RunLine]) -> Result<Transcript, Problem> {
    // bash gets every line that has more than lit's syntax.
    let dialect = match job.shell {
        ShellKind::Internal => job.dialect,
        ShellKind::Bash => Dialect::Lit,
    };
    let parse_line = |line: &RunLine| {
        parse::parse(&line.text, dialect).map_err(|error| Problem {
            line: line.line,
            message: format!("shell syntax error: {error}: {}", line.text),
        })
    };
    let lists: Result<Vec<_>, _> = lines.iter().map(parse_line).collect();
    let mut shell = Shell {
        job,
        state: ShellState::new(job.cwd, environment),
        inherited: Streams::default(),
        captures: Vec::new(),
        group: ProcessGroup::default(),
        deadline: job
            .timeout
            .and_then(|timeout| Instant::now().checked_add(timeout)),
    };
    let is_plain = |lists: &Vec<CommandList>| {
        job.pipefail && lists.iter().all(bash::means_the_same_without_bash)
    };
    Ok(match job.shell {
        ShellKind::Bash if !lists.as_ref().is_ok_and(is_plain) => shell.run_in_bash(lines),
        _ => shell.run_lines(lines, &lists?),
    })
}

fn ignored_syntax(line: &RunLine, list: &CommandList, dialect: Dialect) -> Option<Problem> {
    let syntax = list.taken_as_text.filter(|_| !list.starts_a_shell())?;
    let (shell, setting) = match dialect {
        Dialect::Lit => ("lit's internal shell", "`ShTest(execute_external=True)`"),
        Dialect::Warplit => ("the internal shell", "`shell = \"bash\"`"),
    };
    Some(Problem {
        line: line.line,
        message: format!(
            "{shell} takes {syntax} as plain text: run the command with `bash -c '...'`, give the \
             suite {setting}, or put text that is meant as such in single quotes"
        ),
    })
}

impl Shell<'_> {
    fn run_lines(&mut self, lines: &[RunLine], lists: &[CommandList]) -> Transcript {
        let warnings = (lines.iter().zip(lists))
            .filter_map(|(line, list)| ignored_syntax(line, list, self.job.dialect));
        let mut transcript = Transcript {
            warnings: warnings.collect(),
            ..Transcript::default()
        };
        let mut kept = 0;
        for (line, list) in lines.iter().zip(lists) {
            let mut commands = Vec::new();
            transcript.failure = self.run_list(list, &mut commands).err();
            for clip in commands
                .iter_mut()
                .flat_map(|command| [&mut command.stdout, &mut command.stderr])
            {
                kept += clip.kept();
                if kept > MAX_KEPT_BYTES && transcript.failure.is_none() {
                    clip.forget();
                }
            }
            transcript.steps.push(StepRecord {
                line: line.clone(),
                commands,
            });
            if transcript.failure.is_some() {
                break;
            }
        }
        transcript
    }

    fn run_list(
        &mut self,
        list: &CommandList,
        records: &mut Vec<CommandRecord>,
    ) -> Result<(), Failure> {
        let pipelines = &list.pipelines;
        if pipelines
            .iter()
            .any(|pipeline| pipeline.connector == Connector::Background)
        {
            return Err(ShellError::Background.into());
        }
        let mut verdict = Ok(());
        for pipeline in pipelines {
            if let (Connector::Or, Ok(())) | (Connector::And, Err(_)) =
                (pipeline.connector, &verdict)
            {
                continue;
            }
            verdict = self.run_pipeline(&pipeline.commands, records);
            // `||` and `;` go on after a failed command, but not after a timeout or a shell error.
            if !matches!(verdict, Ok(()) | Err(Failure::Command)) {
                break;
            }
            // A built-in command cannot be interrupted, so check the deadline after it.
            self.check_clock()?;
        }
        verdict
    }

    fn check_clock(&self) -> Result<(), Failure> {
        match (self.job.timeout, self.deadline) {
            _ if self.job.cancel.is_set() => Err(Failure::Cancelled),
            (Some(timeout), Some(deadline)) if Instant::now() >= deadline => {
                Err(Failure::Timeout(timeout))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    use super::*;

    /// Knows no interpreter, so every command is an ordinary program.
    struct NoInterpreter;

    impl Launcher for NoInterpreter {
        fn identify(&self, _: &Path, _: &[String], _: &Path) -> ProgramKind {
            ProgramKind::Other
        }

        fn launch(&self, _: LaunchRequest) -> std::io::Result<Box<dyn InterpreterProcess>> {
            Err(std::io::ErrorKind::Unsupported.into())
        }
    }

    /// Takes compute-sanitizer's options, and finds an error in a program that is given `leak`.
    /// Like the real one, it succeeds when it starts nothing, here a program given `absent`.
    const MOCK_SANITIZER: &str = r#"#!/bin/sh
while [ "${1#--}" != "$1" ]; do
    case $1 in --log-file) log=$2 ;; --error-exitcode) status=$2 ;; esac
    shift 2
done
case $* in
    *leak) echo "Invalid __global__ write" > "$log"; exit "$status" ;;
    *absent) ;;
    *) "$@" ;;
esac
exit 0
"#;

    fn sanitized(line: &str) -> Option<Failure> {
        let folder = tempfile::tempdir().unwrap();
        let sanitizer = folder.path().join("sanitizer");
        std::fs::write(&sanitizer, MOCK_SANITIZER).unwrap();
        std::fs::set_permissions(&sanitizer, PermissionsExt::from_mode(0o755)).unwrap();

        let job = Job {
            source: Path::new("t.C"),
            cwd: folder.path(),
            scratch: folder.path(),
            shell: ShellKind::Internal,
            dialect: Dialect::Warplit,
            pipefail: true,
            timeout: None,
            cancel: &Cancel::new().unwrap(),
            launcher: &NoInterpreter,
            reuse_context: false,
            sanitizer: Some(Sanitizer {
                program: &sanitizer,
                tool: "memcheck",
            }),
            keep_output: false,
        };
        run(
            &job,
            Environment::new(),
            &[RunLine {
                line: None,
                text: line.into(),
            }],
        )
        .unwrap()
        .failure
    }

    #[test]
    fn a_sanitizer_error_fails_the_test_even_under_not() {
        assert!(sanitized("/bin/echo clean | count 1").is_none());
        assert!(matches!(sanitized("/bin/false"), Some(Failure::Command)));
        assert!(sanitized("not /bin/false").is_none());
        assert!(sanitized("not --crash /bin/sh -c 'kill -ABRT $$' 2>&1 | count 0").is_none());
        assert!(matches!(
            sanitized("/bin/echo absent"),
            Some(Failure::Sanitizer { report }) if report.starts_with("It did not run")
        ));
        assert!(matches!(
            sanitized("not /bin/echo leak"),
            Some(Failure::Sanitizer { report }) if report == "Invalid __global__ write\n"
        ));
    }
}
