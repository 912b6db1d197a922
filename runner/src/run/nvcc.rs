//! What `--compiler nvcc` and `warplit export` add to running a test.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use warplit_interp::NoProgram;
use warplit_shell::{Problem, RunLine, Status, Transcript, quote};

use super::Session;
use super::execute::Plan;
use super::workspace::Folders;
use crate::discovery::Test;
use crate::outcome::Skip;
use crate::script::{Script, read_source};

/// Where the test's interpreters say why no program ran.
pub(super) fn no_program_file(test: &Test, folders: &Folders) -> PathBuf {
    let name = test.path.file_name().unwrap_or_default();
    folders
        .scratch
        .join(name)
        .with_added_extension("no-program")
}

/// What it means for a test that no program ran.
pub(super) enum Consequence {
    Skip(Skip),
    /// It fails, though `not` may have hidden that from its commands.
    Fail(Problem),
}

pub(super) fn consequence(why: NoProgram, transcript: &Transcript) -> Option<Consequence> {
    let skip = |line, why: &str| {
        let rule = format!("--compiler nvcc: {why}");
        Some(Consequence::Skip(Skip {
            line,
            ..Skip::because(rule)
        }))
    };
    match why {
        NoProgram::Obstacle(line, why) => skip(line, &why),
        NoProgram::Unbuilt(why) if transcript.failure.is_none() => {
            Some(Consequence::Fail(Problem::anywhere(why)))
        }
        NoProgram::Errors => {
            let is_expected = |step: &&warplit_shell::StepRecord| {
                step.commands.iter().any(|command| {
                    let has_failed = command.status.is_some_and(|own| own != Status::Exited(0));
                    command.interpreter.is_some() && has_failed && !command.failed
                })
            };
            let step = transcript.steps.iter().find(is_expected)?;
            skip(step.line.line, "the command expects an error")
        }
        _ => None,
    }
}

impl Session<'_> {
    /// Runs the test up to the first command that has the interpreter's flags, which has been told
    /// to export its script. Returns what that command said.
    pub(crate) fn export(&self, test: &Test) -> Result<String> {
        let failed = |problem: Problem| anyhow!("{}: {}", test.path.display(), problem.message);
        let script = read_source(&test.path).and_then(|source| Script::parse(&source));
        let plan = Plan::of(test, script.map_err(failed)?);
        let has_commands = plan.has_commands();
        let mut prepared = self.prepare(&plan, &[]).map_err(failed)?;
        if !has_commands {
            let program =
                [&self.interpreter.executable, &test.path].map(|path| path.to_string_lossy());
            let flags = self.args.interpreter_flags.iter().map(|flag| quote(flag));
            let flags = Vec::from_iter(flags).join(" ");
            let text = format!(
                "{} repl -x cuda {flags} < {}",
                quote(&program[0]),
                quote(&program[1])
            );
            prepared.lines.push(RunLine { line: None, text });
        }
        let exports = |line: &RunLine| line.text.contains("--export=");
        let last = prepared.lines.iter().position(exports);
        let last =
            last.with_context(|| format!("no RUN line of {} has %cling", test.path.display()))?;
        prepared.lines.truncate(last + 1);
        let transcript = self.run_lines(&prepared, None, false).map_err(failed)?;
        if let Some(NoProgram::Obstacle(line, why)) =
            NoProgram::take(&no_program_file(test, &prepared.folders))
        {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            return Ok(format!(
                "{}{line}: error: it cannot be one program: {why}\n",
                test.path.display()
            ));
        }
        let mut commands = transcript.commands();
        let command = commands.find(|command| command.interpreter.is_some() || command.failed);
        let command = command.context("the test's commands ended before its script")?;
        Ok(command.stdout.text() + &command.stderr.text())
    }
}
