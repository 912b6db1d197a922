//! Runs a test's RUN lines, in lit's internal shell or in bash.

mod bash;
mod builtins;
mod clip;
mod launch;
mod negation;
mod parse;
mod pipeline;
mod process;
mod redirect;
mod stage;
mod state;
mod supervise;
mod transcript;
mod words;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(crate) use builtins::linked::{LINKED_TOOLS, run_linked_tool};
pub(crate) use clip::Clip;
pub(crate) use supervise::{HELD_PIPE_GRACE, MAX_STREAM_BYTES};
pub(crate) use transcript::{
    CommandRecord, Diagnostic, Failure, InputMark, InterpreterLog, Status, StepRecord, Transcript,
};

use crate::config::{Environment, ShellKind};
use crate::interpreter::Interpreter;
use crate::run::Cancel;
use crate::script::{Problem, RunLine};
use parse::{CommandList, Connector};
use process::ProcessGroup;
use state::State;

/// How much output of its earlier RUN lines a test keeps for its report.
const MAX_KEPT_BYTES: usize = 256 << 10;

/// Everything that one run of one test depends on.
pub(crate) struct Job<'a> {
    pub(crate) source: &'a Path,
    pub(crate) cwd: &'a Path,
    /// The folder of `%t`.
    pub(crate) scratch: &'a Path,
    pub(crate) shell: ShellKind,
    pub(crate) pipefail: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) cancel: &'a Cancel,
    pub(crate) interpreter: &'a Interpreter,
    pub(crate) reuse_context: bool,
    /// compute-sanitizer, if the test is to run under it.
    pub(crate) sanitizer: Option<&'a Path>,
    /// Whether to keep all of the interpreter's output.
    pub(crate) observe: bool,
}

struct Shell<'a> {
    job: &'a Job<'a>,
    state: State,
    group: ProcessGroup,
    deadline: Option<Instant>,
}

/// Runs `lines` until one fails. Every process they started has been killed when this returns.
pub(crate) fn run(
    job: &Job,
    environment: Environment,
    lines: &[RunLine],
) -> Result<Transcript, Problem> {
    let parse_line = |line: &RunLine| {
        parse::parse(&line.text).map_err(|error| Problem {
            line: line.line,
            message: format!("shell syntax error: {error}: {}", line.text),
        })
    };
    let lists: Result<Vec<_>, _> = lines.iter().map(parse_line).collect();
    let mut shell = Shell {
        job,
        state: State::new(job.cwd, environment),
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

impl Job<'_> {
    /// A file of the harness's own beside `%t`.
    fn side_file(&self, extension: &str) -> PathBuf {
        self.scratch
            .join(self.source.file_name().unwrap_or_default())
            .with_added_extension(extension)
    }
}

impl Shell<'_> {
    fn run_lines(&mut self, lines: &[RunLine], lists: &[CommandList]) -> Transcript {
        let mut transcript = Transcript::default();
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
            return Err(Failure::Shell(
                "the internal shell has no `&`: use bash for this suite".into(),
            ));
        }
        let mut verdict = Ok(());
        for pipeline in pipelines {
            if let (Connector::Or, Ok(())) | (Connector::And, Err(_)) =
                (pipeline.connector, &verdict)
            {
                continue;
            }
            verdict = self.run_pipeline(&pipeline.commands, records);
            // `||` and `;` hide only the failure of a command.
            if !matches!(verdict, Ok(()) | Err(Failure::Command)) {
                break;
            }
            // Built-in commands do not watch the clock.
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

    use super::*;
    use crate::interpreter::PoolOptions;
    use crate::machine::DeviceChoice;

    /// Takes compute-sanitizer's options, and finds an error in a program that is given `leak`.
    const MOCK_SANITIZER: &str = r#"#!/bin/sh
while [ "${1#--}" != "$1" ]; do
    case $1 in --log-file) log=$2 ;; --error-exitcode) status=$2 ;; esac
    shift 2
done
if [ "$2" = leak ]; then echo "Invalid __global__ write" > "$log"; exit "$status"; fi
exec "$@"
"#;

    fn sanitized(line: &str) -> Option<Failure> {
        let folder = tempfile::tempdir().unwrap();
        let sanitizer = folder.path().join("sanitizer");
        std::fs::write(&sanitizer, MOCK_SANITIZER).unwrap();
        std::fs::set_permissions(&sanitizer, PermissionsExt::from_mode(0o755)).unwrap();
        let options = PoolOptions {
            device: DeviceChoice::None,
            cuda_path: None,
            cache: false,
            trace_dir: None,
        };
        let job = Job {
            source: Path::new("t.C"),
            cwd: folder.path(),
            scratch: folder.path(),
            shell: ShellKind::Internal,
            pipefail: true,
            timeout: None,
            cancel: &Cancel::new().unwrap(),
            interpreter: &Interpreter::new(options).unwrap(),
            reuse_context: false,
            sanitizer: Some(&sanitizer),
            observe: false,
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
        assert_eq!(sanitized("/bin/echo clean | count 1"), None);
        assert_eq!(sanitized("/bin/false"), Some(Failure::Command));
        assert_eq!(
            sanitized("not /bin/echo leak"),
            Some(Failure::Sanitizer {
                report: "Invalid __global__ write\n".into()
            })
        );
    }
}
