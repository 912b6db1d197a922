//! Puts an outcome into words: one line that says why, then what the commands did.

use std::fmt::Write;
use std::path::Path;

use warplit_shell::{
    Clip, CommandRecord, Failure, HELD_PIPE_GRACE, MAX_STREAM_BYTES, Problem, Status, StepRecord,
    Transcript,
};

use super::Record;
use crate::discovery::Test;
use crate::outcome::{Cause, Detail};

pub(super) fn reason(detail: &Detail, test: &Path) -> Option<Problem> {
    match detail {
        Detail::NotRun => None,
        Detail::Skipped(skip) => Some(Problem {
            line: skip.line,
            message: skip.rule.clone(),
        }),
        Detail::Invalid(problem) => Some(problem.clone()),
        Detail::Ran { transcript, reason } => reason.clone().or_else(|| failure(transcript, test)),
    }
}

pub(super) fn cause(cause: &Cause) -> String {
    let verdict = if cause.holds {
        "holds"
    } else {
        "does not hold"
    };
    let why = cause
        .why
        .as_ref()
        .map_or(String::new(), |why| format!(": {why}"));
    format!("`{}` {verdict}{why}", cause.feature)
}

fn failure(transcript: &Transcript, test: &Path) -> Option<Problem> {
    let (failure, step) = (transcript.failure.as_ref()?, transcript.steps.last()?);
    let unfinished = step
        .commands
        .iter()
        .find(|command| command.status.is_none());
    let running = unfinished.map_or(String::new(), |command| format!(" in `{}`", command.label));
    let message = match failure {
        Failure::Command => return command_failure(step, test),
        Failure::Shell(error) => error.to_string(),
        Failure::Timeout(limit) => format!("timed out after {} s{running}", limit.as_secs_f64()),
        Failure::Cancelled => format!("the run stopped{running}"),
        Failure::Flood { program } => format!(
            "`{program}` wrote more than {} MiB and was stopped",
            MAX_STREAM_BYTES >> 20
        ),
        Failure::HeldPipe { program } => {
            format!(
                "`{program}` left a process that still held its output open {} s later: redirect that process's output",
                HELD_PIPE_GRACE.as_secs()
            )
        }
        Failure::Sanitizer { .. } => "compute-sanitizer reported an error".into(),
    };
    Some(Problem {
        line: unfinished.and_then(last_input).or(step.line.line),
        message,
    })
}

/// Blames the first command of the last pipeline to fail: the later ones only suffered from it.
fn command_failure(step: &StepRecord, test: &Path) -> Option<Problem> {
    let mut failed = step
        .commands
        .iter()
        .filter(|command| command.failed && command.decisive);
    let lost_its_reader = |command: &&CommandRecord| {
        command.status == Some(Status::Signaled(signal_hook::consts::SIGPIPE))
    };
    let command = failed
        .clone()
        .find(|command| !lost_its_reader(command))
        .or(failed.next())?;
    if let Some(blame) = &command.blame {
        return Some(Problem {
            line: blame.line.or(step.line.line),
            message: blame.message.clone(),
        });
    }
    let status = command.status?;
    if let (Status::Exited(1..), Some(error)) = (status, first_error(command, test)) {
        return Some(error);
    }
    let message = match command.label.rsplit_once(' ') {
        Some((negation, program)) => {
            format!("`{program}` {status}, which `{negation}` does not accept")
        }
        None => format!("`{}` {status}", command.label),
    };
    let crashed_at = last_input(command).filter(|_| matches!(status, Status::Signaled(_)));
    Some(Problem {
        line: crashed_at.or(step.line.line),
        message,
    })
}

/// The first `TEST:LINE: error: ...` that the command printed, as compilers and FileCheck do.
fn first_error(command: &CommandRecord, test: &Path) -> Option<Problem> {
    let text = command.stderr.text() + "\n" + &command.stdout.text();
    text.lines().find_map(|line| {
        let (place, message) = line.strip_prefix(test.to_str()?)?.split_once(" error: ")?;
        let line = place.strip_prefix(':')?.split(':').next()?.parse().ok()?;
        Some(Problem::at(line, format!("{}: {message}", command.label)))
    })
}

/// The line of the test that the interpreter ran last.
fn last_input(command: &CommandRecord) -> Option<u32> {
    command
        .interpreter
        .as_ref()
        .filter(|log| log.runs_the_test)?
        .inputs
        .last()
        .map(|input| input.first_line)
}

pub(super) fn output(record: &Record, detail: &Detail, test: &Test) -> String {
    let mut text = record
        .reason
        .as_ref()
        .map_or(String::new(), |reason| record.locate(reason, "") + "\n");
    match detail {
        Detail::Skipped(skip) => text.extend(skip.causes.iter().map(|found| cause(found) + "\n")),
        Detail::Ran { transcript, .. } => {
            transcript
                .steps
                .iter()
                .for_each(|step| write_step(&mut text, step, test));
            if let Some(Failure::Sanitizer { report }) = &transcript.failure {
                write_block(&mut text, "compute-sanitizer", report);
            }
        }
        Detail::NotRun | Detail::Invalid(_) => {}
    }
    text
}

fn write_step(text: &mut String, step: &StepRecord, test: &Test) {
    let config_key = if let Some(format) = &test.config.format {
        &format.name
    } else if test.config.from_lit {
        "preamble"
    } else {
        "default-run"
    };
    let place = step
        .line
        .line
        .map_or(config_key.into(), |line| format!("RUN: at line {line}"));
    let _ = writeln!(
        text,
        "# {place}\n$ {}",
        Clip::of(step.line.text.as_bytes()).text()
    );
    for command in &step.commands {
        let label = &command.label;
        let files = command
            .redirected
            .iter()
            .map(|(path, clip)| (format!("{label}, into {}", path.display()), clip));
        for (title, clip) in [
            (format!("{label}, stdout"), &command.stdout),
            (format!("{label}, stderr"), &command.stderr),
        ]
        .into_iter()
        .chain(files)
        {
            write_block(text, &title, &clip.text());
        }
        if let Some(status) = command.status.filter(|_| command.failed) {
            let _ = writeln!(
                text,
                "# {} {status}",
                label.rsplit(' ').next().unwrap_or(label)
            );
        }
    }
}

/// The margin keeps a test's output from passing for the harness's, or for a CI system's command.
fn write_block(text: &mut String, title: &str, body: &str) {
    if !body.trim().is_empty() {
        let _ = writeln!(text, "# {title}:");
        body.trim_end().lines().for_each(|line| {
            text.extend(["# |", if line.is_empty() { "" } else { " " }, line, "\n"])
        });
    }
}
