//! The loop of `--update`: run, revise, run the draft, and replace the test only if that holds up.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use warplit_shell::{Failure, Problem};

use super::Session;
use super::draft::Draft;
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
        if !matches!(first.code, Code::Pass | Code::Fail) || test.config.format.is_some() {
            return first;
        }
        let result = source
            .ok_or_else(|| anyhow::anyhow!("the file is not UTF-8"))
            .and_then(|original| {
                ensure!(
                    test.variant.is_plain(),
                    "the variants of a FOREACH share their expectations"
                );
                let mut current = original.clone();
                let last = self.converge(test, gpus, &first, &mut current)?;
                if last.is_some() {
                    swap(test, &original, &current)?;
                }
                let diff =
                    || update::diff(&original, &current, &test.path_in_suite().to_string_lossy());
                Ok(last.map(|last| Outcome {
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

    /// Revises `current` until nothing more changes. Returns its last outcome if anything did.
    fn converge(
        &self,
        test: &Test,
        gpus: &[usize],
        first: &Outcome,
        current: &mut String,
    ) -> Result<Option<Outcome>> {
        let mut volatile = self.volatile_folders(test)?;
        let mut draft = None;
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
            ensure!(
                update::same_code(current, &revised),
                "the change would have touched its code"
            );
            let draft = match &mut draft {
                Some(draft) => draft,
                None => {
                    let new = Draft::new(test, self.workspace.private_folder()?)?;
                    volatile.splice(..0, self.volatile_folders(&new.test)?);
                    draft.insert(new)
                }
            };
            std::fs::write(&draft.test.path, &revised)?;
            *current = revised;
            last = Some(
                self.plan(&draft.test)
                    .map_or_else(|outcome| *outcome, |(_, plan)| self.execute(&plan, gpus)),
            );
        }
        anyhow::bail!("its output differs from run to run")
    }

    /// The folders whose names differ from one machine to the next, innermost first.
    fn volatile_folders(&self, test: &Test) -> Result<Vec<PathBuf>> {
        let folders = self.workspace.folders(test)?;
        Ok(vec![
            folders.scratch,
            folders.cwd,
            test.folder().into(),
            test.suite.source_root.clone(),
        ])
    }
}

fn swap(test: &Test, old: &str, new: &str) -> Result<()> {
    ensure!(
        std::fs::read(&test.path)? == old.as_bytes(),
        "the file changed while it ran"
    );
    replace_file(&test.path, |file| Ok(file.write_all(new.as_bytes())?))
}
