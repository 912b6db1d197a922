//! Starts one command as a process: through the launcher, or by `exec` under any wrappers.

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::errno::Errno;

use crate::process::Process;
use crate::stage::{Stage, StageKind};
use crate::{Clip, CommandRecord, Failure, LaunchRequest, Shell, ShellKind, Status, builtins};

/// compute-sanitizer's status when it finds an error: one that tests are unlikely to use.
const SANITIZER_STATUS: i32 = 86;

impl Shell<'_> {
    pub(crate) fn start(&mut self, stage: &Stage, stdio: [OwnedFd; 3]) -> io::Result<Process> {
        let is_unwrapped = self.job.sanitizer.is_none() && self.state.process_setup.is_empty();
        let (path, may_launch_kernels) = match &stage.program {
            StageKind::Interpreter(_, command) if is_unwrapped => {
                return self.launch_interpreter(stage, &command.args, stdio);
            }
            StageKind::Interpreter(path, _) => (path, true),
            // The system's own tools launch no kernels, though a shell may start what does.
            StageKind::External(path) => (
                path,
                stage.args[0].contains('/') || ["bash", "sh"].contains(&&*stage.args[0]),
            ),
            StageKind::Builtin(_) | StageKind::StateChange | StageKind::Subshell(_) => {
                unreachable!("only processes are started")
            }
        };
        let mut wrappers = self.wrappers(may_launch_kernels);
        match self.spawn(&wrappers, path, stage, &stdio) {
            // bash runs a file that has no `#!` line as a script.
            Err(error)
                if self.job.shell == ShellKind::Bash
                    && error.raw_os_error() == Some(Errno::ENOEXEC as i32) =>
            {
                wrappers.push("bash".into());
                self.spawn(&wrappers, path, stage, &stdio)
            }
            result => result,
        }
    }

    fn launch_interpreter(
        &self,
        stage: &Stage,
        args: &[String],
        stdio: [OwnedFd; 3],
    ) -> io::Result<Process> {
        let executor = self.job.launcher.launch(LaunchRequest {
            args,
            cwd: &self.state.cwd,
            environment: stage.environment(&self.state).clone().into_iter().collect(),
            stdio,
            reuse_context: self.job.reuse_context,
        })?;
        Ok(Process::Interpreter {
            executor,
            is_reused: self.job.reuse_context,
        })
    }

    /// The words that go before the program's path.
    fn wrappers(&self, may_launch_kernels: bool) -> Vec<OsString> {
        let mut words = Vec::new();
        if !self.state.process_setup.is_empty() {
            let script = format!("{}exec \"$@\"", self.state.process_setup);
            words.extend(["/bin/sh", "-c", &script, "sh"].map(Into::into));
        }
        if let Some(sanitizer) = self.job.sanitizer.filter(|_| may_launch_kernels) {
            // The sanitizer writes to a log, so that FileCheck does not see its messages. API
            // errors are not reported, because tests provoke them on purpose.
            let log = self
                .job
                .scratch_file("sanitizer")
                .to_string_lossy()
                .replace('%', "%%");
            let status = SANITIZER_STATUS.to_string();
            let options = [
                ["--log-file", &log],
                ["--error-exitcode", &status],
                ["--report-api-errors", "no"],
                ["--require-cuda-init", "no"],
                ["--target-processes", "all"],
            ];
            words.push(sanitizer.into());
            words.extend(options.into_iter().flatten().map(Into::into));
        }
        words
    }

    fn spawn(
        &mut self,
        wrappers: &[OsString],
        path: &Path,
        stage: &Stage,
        [stdin, stdout, stderr]: &[OwnedFd; 3],
    ) -> io::Result<Process> {
        let mut command = Command::new(wrappers.first().map_or(path.as_os_str(), |first| first));
        match wrappers {
            [] => command.arg0(&stage.args[0]),
            [_, rest @ ..] => command.args(rest).arg(path),
        };
        command.args(&stage.args[1..]).current_dir(&self.state.cwd);
        command.env_clear().envs(stage.environment(&self.state));
        command
            .stdin(stdin.try_clone()?)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        self.group.spawn(&mut command)
    }

    /// Fails if compute-sanitizer found an error in one of these finished commands.
    pub(crate) fn check_sanitizer(&self, records: &[CommandRecord]) -> Result<(), Failure> {
        let found_error =
            |record: &CommandRecord| record.status == Some(Status::Exited(SANITIZER_STATUS));
        if self.job.sanitizer.is_none() || !records.iter().any(found_error) {
            return Ok(());
        }
        let log = builtins::read_file(&self.job.scratch_file("sanitizer")).unwrap_or_default();
        Err(Failure::Sanitizer {
            report: Clip::of(&log).text(),
        })
    }
}
