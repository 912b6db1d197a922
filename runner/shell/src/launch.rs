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
use crate::{LaunchRequest, Sanitizer, Shell, ShellKind};

impl Shell<'_> {
    /// `position` is the stage's among those that run together.
    pub(crate) fn start(
        &mut self,
        stage: &Stage,
        position: usize,
        stdio: [OwnedFd; 3],
    ) -> io::Result<Process> {
        let is_unwrapped = self.job.sanitizer.is_none() && self.state.process_setup.is_empty();
        let path = match &stage.program {
            StageKind::Interpreter(_, command) if is_unwrapped => {
                return self.launch_interpreter(stage, &command.args, stdio);
            }
            StageKind::Interpreter(path, _) | StageKind::External(path) => path,
            StageKind::Builtin(_) | StageKind::StateChange | StageKind::Subshell(_) => {
                unreachable!("only processes are started")
            }
        };
        let mut wrappers = self.wrappers(stage, position);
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

    /// The sanitizer, if `stage` runs under it.
    pub(crate) fn sanitizer_of(&self, stage: &Stage) -> Option<Sanitizer<'_>> {
        // The system's own tools launch no kernels, though a shell may start what does.
        let may_launch_kernels = matches!(stage.program, StageKind::Interpreter(..))
            || stage.args[0].contains('/')
            || ["bash", "sh"].contains(&&*stage.args[0]);
        self.job.sanitizer.filter(|_| may_launch_kernels)
    }

    /// The words that go before the program's path.
    fn wrappers(&self, stage: &Stage, position: usize) -> Vec<OsString> {
        let mut words = Vec::new();
        if !self.state.process_setup.is_empty() {
            let script = format!("{}exec \"$@\"", self.state.process_setup);
            words.extend(["/bin/sh", "-c", &script, "sh"].map(Into::into));
        }
        if let Some(sanitizer) = self.sanitizer_of(stage) {
            words.extend(sanitizer.words(self.job, position));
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
}
