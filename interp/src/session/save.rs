//! `.save`: a test made of what was typed.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::commands::{expand, unquote};
use super::reporter::show;
use super::{Outcome, Session};
use crate::options::Language;
use crate::records::Place;

/// A word for a RUN line, where `%` starts a substitution.
fn quoted(word: &str) -> String {
    shlex::try_quote(word)
        .unwrap_or_default()
        .replace('%', "%%")
}

impl Session {
    pub(super) fn save(&self, name: &str, place: &Place) -> Outcome {
        let name = expand(unquote(name));
        self.write_test(name.as_ref())
            .map_err(|why| self.error(place, format!("cannot save '{name}': {why}")))?;
        show(format!("Saved {name}\n"));
        Ok(())
    }

    fn write_test(&self, path: &Path) -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let inputs = self.state().typed.join(&b"\n"[..]);
        let text = |judge| {
            Ok::<_, io::Error>(
                [
                    self.head(&path, &inputs, judge)?.as_bytes(),
                    b"\n",
                    &inputs,
                    b"\n",
                ]
                .concat(),
            )
        };
        std::fs::File::create_new(&path)?.write_all(&text("FileCheck %s")?)?;
        let Err(failure) = self.update(&path) else {
            return Ok(());
        };
        // FileCheck refuses a test that prints nothing.
        std::fs::write(&path, text("count 0")?)?;
        self.update(&path)
            .or_else(|_| std::fs::write(&path, text("FileCheck %s")?).and(Err(failure)))
    }

    fn head(&self, path: &Path, inputs: &[u8], judge: &str) -> io::Result<String> {
        let (mut flags, here) = (self.options.flags_of_a_test(), std::env::current_dir()?);
        let loads = |line: &[u8]| {
            [&b".L"[..], b".x", b"#include \""]
                .iter()
                .any(|start| line.starts_with(start))
        };
        // A test finds the files beside it by itself.
        if path.parent() != Some(&here) && inputs.split(|&byte| byte == b'\n').any(loads) {
            flags.push(format!("-I{}", here.display()));
        }
        let flags: String = flags.iter().map(|flag| quoted(flag) + " ").collect();
        let needs = match self.options.language {
            Language::Cuda if self.state().program.uses_outside("cuda") => {
                "// REQUIRES: cuda-runtime\n"
            }
            Language::Cuda => "// REQUIRES: cuda-toolkit\n",
            _ => "",
        };
        Ok(format!(
            "// RUN: cat %s | %cling {flags}-Xclang -verify 2>&1 | {judge}\n{needs}"
        ))
    }

    /// The runner records the output from a run of its own, so the test is known to pass alone.
    fn update(&self, path: &Path) -> io::Result<()> {
        let mut runner = Command::new(std::env::current_exe()?);
        runner
            .arg("--update")
            .arg(path)
            .arg(format!("--device={}", self.options.device));
        let run = runner.stdin(Stdio::null()).output()?;
        let report = String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned();
        match run.status.success() {
            true => Ok(()),
            false => Err(io::Error::other(format!(
                "its inputs are written, but it does not pass:\n{}",
                report.trim_end()
            ))),
        }
    }
}
