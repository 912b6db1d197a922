//! Runs a test whose lit format is Python code, such as GoogleTest's. lit gives the verdict, in a
//! process that is scheduled, timed and stopped like any other test's.

use warplit_shell::{Problem, RunLine, quote};

use super::Session;
use super::execute::{Prepared, code_of, is_listed};
use super::workspace::Folders;
use crate::config::LitFormat;
use crate::discovery::Test;
use crate::outcome::{Code, Detail, Outcome, Skip};

impl Session<'_> {
    pub(super) fn execute_in_lit(
        &self,
        test: &Test,
        format: &LitFormat,
    ) -> Result<Outcome, Problem> {
        let no_folder =
            |error| Problem::anywhere(format!("cannot set up the test's folders: {error}"));
        let scratch = self.workspace.private_folder().map_err(no_folder)?;
        let verdict_file = scratch.path().join("verdict");
        let exec_root = test.suite.exec_root.clone().unwrap_or_default();
        let selection = &self.args.selection;
        let flags = [
            ("--xfail", &selection.xfail),
            ("--xfail-not", &selection.xfail_not),
        ];

        let mut words = format.command.clone();
        words.extend([&verdict_file, &exec_root].map(|path| path.display().to_string()));
        words.push(test.name.clone());
        words.extend(
            flags
                .iter()
                .filter(|(_, list)| is_listed(test, list))
                .map(|(flag, _)| flag.to_string()),
        );
        let text = Vec::from_iter(words.iter().map(|word| quote(word))).join(" ");
        let prepared = Prepared {
            test,
            lines: vec![RunLine { line: None, text }],
            folders: Folders {
                cwd: std::env::current_dir().map_err(no_folder)?,
                scratch: scratch.path().into(),
            },
            environment: self.environment(test, &[]),
            on_gpu: false,
        };
        let transcript = self.run_lines(&prepared, None, false)?;

        let verdict = std::fs::read(verdict_file)
            .ok()
            .filter(|_| transcript.failure.is_none());
        let verdict = verdict.and_then(|text| serde_json::from_slice::<(Code, String)>(&text).ok());
        let name = &format.name;
        let (code, reason) = match (verdict, code_of(&transcript)) {
            (Some((code, why)), _) if code <= Code::Unsupported => {
                let skip = Skip::because(format!("the {name} format skips it: {why}"));
                return Ok(Outcome::new(code, Detail::Skipped(skip)));
            }
            (Some((code, _)), _) => {
                let why = || format!("the {name} format reports a failure");
                (code, code.is_failure().then(why))
            }
            _ if self.cancel.was_interrupted() => (Code::Skipped, None),
            (None, Code::Pass | Code::Fail) => (
                Code::Unresolved,
                Some(format!("the {name} format ended with no result")),
            ),
            (None, code) => (code, None),
        };
        let reason = reason.map(Problem::anywhere);
        Ok(Outcome::new(code, Detail::Ran { transcript, reason }))
    }
}
