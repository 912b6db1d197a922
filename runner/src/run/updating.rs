//! The loop of `--update`: run, revise, run again, and keep the result only if it holds up.

use anyhow::{Result, ensure};
use warplit_shell::{Failure, Problem};

use super::Session;
use super::execute::Plan;
use crate::discovery::Test;
use crate::files::replace_file;
use crate::outcome::{Code, Outcome};
use crate::script::read_source;
use crate::update;

/// Diagnostics take one round and CHECK lines one; a test with several RUN lines may take more.
const MAX_ROUNDS: usize = 6;

impl Session<'_> {
    pub(super) fn execute_and_update(&self, plan: &Plan, gpus: &[usize]) -> Outcome {
        let test = plan.test;
        let source = read_source(&test.path)
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        let mut first = self.execute(plan, gpus);
        if !matches!(first.code, Code::Pass | Code::Fail) {
            return first;
        }
        let result = source
            .ok_or_else(|| anyhow::anyhow!("the file is not UTF-8"))
            .and_then(|original| {
                let mut current = original.clone();
                let result = self.converge(test, gpus, &first, &mut current);
                if result.is_err() && current != original {
                    swap(test, &current, &original)?;
                }
                let diff =
                    || update::diff(&original, &current, &test.path_in_suite().to_string_lossy());
                Ok(result?.map(|last| Outcome {
                    code: if last.code == Code::Pass {
                        Code::Fixed
                    } else {
                        last.code
                    },
                    update: Some(diff()),
                    ..last
                }))
            });
        let why = match result {
            Ok(Some(updated)) => return updated,
            _ if first.code == Code::Pass => return first,
            Ok(None) => "it rewrites only plain CHECK and expected-* comments of a script that %cling ran to its end".into(),
            Err(error) => format!("{error:#}"),
        };
        first.warnings.push(Problem::anywhere(format!(
            "--update left this test as it was: {why}"
        )));
        first
    }

    /// Revises the file until nothing more changes. Returns its last outcome if anything did.
    fn converge(
        &self,
        test: &Test,
        gpus: &[usize],
        first: &Outcome,
        current: &mut String,
    ) -> Result<Option<Outcome>> {
        let folders = self.workspace.folders(test)?;
        let volatile = [
            &folders.scratch,
            &folders.cwd,
            test.folder(),
            &test.suite.source_root,
        ];
        let mut last: Option<Outcome> = None;
        for _ in 0..MAX_ROUNDS {
            let latest = last.as_ref().unwrap_or(first);
            let transcript = latest
                .transcript()
                .filter(|transcript| matches!(transcript.failure, None | Some(Failure::Command)));
            let Some(revised) = transcript
                .and_then(|transcript| update::revise(current, &test.path, transcript, &volatile))
            else {
                // Progress is kept if all that still fails is a directive for a person to mend.
                let only_filecheck_fails = transcript.is_some_and(|transcript| {
                    transcript
                        .commands()
                        .all(|command| !command.failed || command.blame.is_some())
                });
                let holds_up =
                    latest.code == Code::Pass || (first.code == Code::Fail && only_filecheck_fails);
                ensure!(
                    last.is_none() || holds_up,
                    "it fails even with its expectations rewritten"
                );
                return Ok(last);
            };
            swap(test, current, &revised)?;
            *current = revised;
            last = Some(
                self.plan(test)
                    .map_or_else(|outcome| *outcome, |(_, plan)| self.execute(&plan, gpus)),
            );
        }
        anyhow::bail!("its output differs from run to run")
    }
}

fn swap(test: &Test, old: &str, new: &str) -> Result<()> {
    ensure!(
        std::fs::read(&test.path)? == old.as_bytes(),
        "the file changed while it ran"
    );
    replace_file(&test.path, |file| Ok(file.write_all(new.as_bytes())?))
}
