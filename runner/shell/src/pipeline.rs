//! Runs one pipeline. Neighbouring processes run side by side; a built-in command runs on this
//! thread once the processes before it have finished.

use std::fs::File;
use std::io::{self, PipeReader, Write};
use std::os::fd::OwnedFd;

use crate::builtins::{self, Builtin, Call};
use crate::descriptor::set_nonblocking;
use crate::process::Process;
use crate::redirect::{Sink, Streams};
use crate::stage::{Stage, StageKind};
use crate::supervise::{Member, RunningStages};
use crate::syntax::SimpleCommand;
use crate::{Clip, CommandRecord, Failure, InterpreterLog, Shell, ShellError, Status};

/// What flows from one part of a pipeline to the next.
#[derive(Default)]
struct PipeData {
    bytes: Vec<u8>,
    /// Whether the bytes are the test file, from `cat %s`.
    is_the_test: bool,
}

impl Shell<'_> {
    pub(crate) fn run_pipeline(
        &mut self,
        commands: &[SimpleCommand],
        records: &mut Vec<CommandRecord>,
    ) -> Result<(), Failure> {
        let mut substituted = Vec::new();
        for command in commands {
            substituted.push(self.substitute(command, records)?);
        }
        let stages = substituted
            .iter()
            .map(|command| Stage::resolve(command, &self.state, self.job, commands.len() > 1));
        let stages = stages.collect::<Result<Vec<_>, _>>()?;
        let first = records.len();
        let (mut started, mut last_start) = (0, first);
        let mut carried = PipeData::default();
        for part in stages.chunk_by(Stage::runs_beside) {
            let streams = (started..).zip(part).map(|(index, stage)| {
                let inherited = self.inherited.for_stage(index, stages.len());
                inherited.redirected(stage.redirects, &self.state.cwd)
            });
            let mut streams = streams.collect::<Result<Vec<_>, _>>()?;
            started += part.len();
            let is_last = started == stages.len();
            last_start = records.len() + part.len() - 1;
            carried = match &part[0].program {
                StageKind::StateChange => {
                    records.push(self.change_state(&part[0])?);
                    PipeData::default()
                }
                StageKind::Builtin(builtin) => {
                    let writer = records[first..]
                        .last()
                        .and_then(|record| record.interpreter.as_ref())
                        .filter(|log| log.runs_the_test);
                    let (record, output) =
                        self.run_builtin(*builtin, &part[0], &streams[0], carried, writer)?;
                    records.push(record);
                    output
                }
                StageKind::Subshell(list) => PipeData {
                    bytes: self.run_subshell(
                        (&part[0], list),
                        &streams[0],
                        &carried.bytes,
                        !is_last,
                        records,
                    )?,
                    is_the_test: false,
                },
                _ => self.run_processes(part, &mut streams, &carried, !is_last, records)?,
            };
            // A subshell's own commands come before its record.
            let own = records.len() - part.len();
            for ((record, stage), streams) in records[own..].iter_mut().zip(part).zip(streams) {
                judge(record, stage, streams, is_last);
            }
        }
        let counted = if self.job.pipefail { first } else { last_start };
        for record in &mut records[..counted] {
            record.decisive = false;
        }
        if records[counted..]
            .iter()
            .any(|record| record.failed && record.decisive)
        {
            return Err(Failure::Command);
        }
        Ok(())
    }

    fn change_state(&mut self, stage: &Stage) -> Result<CommandRecord, Failure> {
        self.state.change(&stage.args)?;
        Ok(CommandRecord {
            label: stage.label(),
            status: Some(Status::Exited(0)),
            ..CommandRecord::default()
        })
    }

    /// `writer` is the interpreter that printed `input`, if one did.
    fn run_builtin(
        &self,
        builtin: Builtin,
        stage: &Stage,
        streams: &Streams,
        input: PipeData,
        writer: Option<&InterpreterLog>,
    ) -> Result<(CommandRecord, PipeData), Failure> {
        let label = stage.label();

        let mut call = Call::new(&stage.args, &self.state.cwd, stage.environment(&self.state));
        call.test = Some(self.job.source);
        match &streams.stdin {
            Some(_) if streams.shares_stdin && !stage.takes_input() => {}
            Some(file) => {
                call.stdin = builtins::read_regular(file)
                    .map_err(|error| ShellError::BuiltinInput(label.clone(), error))?
            }
            None => {
                call.stdin = input.bytes;
                call.printed_by = writer.map_or(&[], |log| &log.inputs);
            }
        }
        let status = call.invoke(builtin).map_err(|error| ShellError::Usage {
            command: label.clone(),
            error,
        })?;
        let (mut onward, mut errors) = (Vec::new(), Vec::new());
        for (sink, bytes) in [
            (&streams.stdout, call.stdout),
            (&streams.stderr, call.stderr),
        ] {
            match sink {
                Sink::Onward if onward.is_empty() => onward = bytes,
                Sink::Onward => onward.extend(bytes),
                Sink::Errors => errors.extend(bytes),
                Sink::File(file) => (&**file)
                    .write_all(&bytes)
                    .map_err(|error| ShellError::BuiltinOutput(label.clone(), error))?,
            }
        }
        let is_the_test = stage.args[0] == "cat"
            && stage.args.len() == 2
            && stage.reads(self.job.source, &self.state.cwd);
        let status = Some(Status::Exited(status.into()));
        let record = CommandRecord {
            label,
            status,
            stdout: Clip::of(&onward),
            stderr: Clip::of(&errors),
            check_prefixes: call.check_prefixes,
            blame: call.blame,
            warnings: call.warnings,
            ..CommandRecord::default()
        };
        Ok((
            record,
            PipeData {
                bytes: onward,
                is_the_test,
            },
        ))
    }

    fn run_processes(
        &mut self,
        stages: &[Stage],
        streams: &mut [Streams],
        input: &PipeData,
        collect: bool,
        records: &mut Vec<CommandRecord>,
    ) -> Result<PipeData, Failure> {
        let mut running = RunningStages {
            collected: (collect || self.job.keep_output).then(Vec::new),
            ..RunningStages::default()
        };
        let result = self
            .start_all(stages, streams, input, &mut running)
            .and_then(|()| self.supervise(&mut running));
        if result.is_err() {
            self.terminate(&mut running);
        }
        let bytes = running.collected.unwrap_or_default();
        let start = records.len();
        records.extend(running.members.into_iter().map(|member| member.record));
        result?;
        if let Some(log) = records
            .last_mut()
            .and_then(|record| record.interpreter.as_mut())
            .filter(|_| self.job.keep_output)
        {
            log.output.clone_from(&bytes);
        }
        for (position, (stage, record)) in stages.iter().zip(&mut records[start..]).enumerate() {
            if let Some(sanitizer) = self.sanitizer_of(stage) {
                sanitizer.judge(self.job, position, record)?;
            }
        }
        Ok(PipeData {
            bytes,
            is_the_test: false,
        })
    }

    fn start_all<'a>(
        &mut self,
        stages: &[Stage],
        streams: &mut [Streams],
        input: &'a PipeData,
        running: &mut RunningStages<'a>,
    ) -> Result<(), Failure> {
        let (mut upstream, feed) = io::pipe().map_err(ShellError::Pipe)?;
        set_nonblocking(&feed, true).map_err(ShellError::Pipe)?;
        running.feed = Some((feed, &input.bytes));
        running.write_feed();
        for (index, (stage, streams)) in stages.iter().zip(streams).enumerate() {
            let gets_the_test = stage.reads(self.job.source, &self.state.cwd)
                || (index == 0 && input.is_the_test && streams.stdin.is_none());
            let (stdio, onward, errors) = connect(streams, upstream).map_err(ShellError::Pipe)?;
            let process = self
                .start(stage, index, stdio)
                .map_err(|error| self.explain_no_start(stage, error))?;
            let interpreter =
                matches!(process, Process::Interpreter { .. }).then(|| InterpreterLog {
                    runs_the_test: gets_the_test && stage.runs_a_script(),
                    ..InterpreterLog::default()
                });
            let record = CommandRecord {
                label: stage.label(),
                interpreter,
                ..CommandRecord::default()
            };
            running.members.push(Member {
                process: Some(process),
                stdout: None,
                stderr: Some(errors),
                record,
            });
            upstream = onward;
        }
        set_nonblocking(&upstream, true).map_err(ShellError::Pipe)?;
        if let Some(last) = running.members.last_mut() {
            last.stdout = Some(upstream);
        }
        Ok(())
    }

    fn explain_no_start(&self, stage: &Stage, error: io::Error) -> ShellError {
        if self.state.cwd.is_dir() {
            ShellError::Start(stage.args[0].clone(), error)
        } else {
            ShellError::MissingFolder(self.state.cwd.clone())
        }
    }
}

/// A process's three descriptors, and the read ends of its onward pipe and of its error pipe.
fn connect(
    streams: &mut Streams,
    upstream: PipeReader,
) -> io::Result<([OwnedFd; 3], PipeReader, PipeReader)> {
    let ((onward_reader, onward), (errors_reader, errors)) = (io::pipe()?, io::pipe()?);
    set_nonblocking(&errors_reader, true)?;
    // Each sink is dropped here, since Linux refuses to execute a file that we hold open for writing.
    let descriptor = |sink: &mut Sink| match std::mem::replace(sink, Sink::Errors) {
        Sink::Onward => onward.try_clone().map(OwnedFd::from),
        Sink::Errors => errors.try_clone().map(OwnedFd::from),
        Sink::File(file) => File::try_clone(&file).map(OwnedFd::from),
    };
    let stdin = match streams.stdin.take() {
        Some(file) => file.try_clone()?.into(),
        None => upstream.into(),
    };
    Ok((
        [
            stdin,
            descriptor(&mut streams.stdout)?,
            descriptor(&mut streams.stderr)?,
        ],
        onward_reader,
        errors_reader,
    ))
}

/// Gives a finished command its verdict, and keeps the output that a reader of the report needs.
fn judge(record: &mut CommandRecord, stage: &Stage, streams: Streams, is_last: bool) {
    record.failed = !record.status.is_some_and(|status| stage.passes(status));
    record.decisive = true;
    if record.failed {
        for path in streams.written_files {
            if let Ok(bytes) = builtins::read_file(&path) {
                record.redirected.push((path, Clip::of(&bytes)));
            }
        }
    } else if !is_last {
        record.stdout = Clip::default();
    }
}
