//! `.save`: a test made of what was typed.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use super::Session;
use super::commands::{expand, unquote};
use super::reporter::show;
use crate::options::Language;
use crate::records::Place;

/// A word for a RUN line, where `%` starts a substitution.
fn quoted(word: &str) -> String {
    shlex::try_quote(word)
        .unwrap_or_default()
        .replace('%', "%%")
}

impl Session {
    pub(super) fn save(&self, name: &str, place: &Place) -> bool {
        let name = expand(unquote(name));
        match self.write_test(name.as_ref()) {
            Ok(()) => show(format!("Saved {name}\n")),
            Err(why) => return self.fail(place, format!("cannot save '{name}': {why}")),
        }
        true
    }

    fn write_test(&self, path: &Path) -> std::io::Result<()> {
        let mut flags = self
            .options
            .flags_of_a_test()
            .iter()
            .map(|flag| quoted(flag) + " ")
            .collect::<String>();
        let inputs = self.state().typed.join(&b"\n"[..]);
        // The test runs in another folder, and must still find the files that were loaded here.
        if inputs.split(|&byte| byte == b'\n').any(|line| {
            [&b".L"[..], b".x", b"#include \""]
                .iter()
                .any(|start| line.starts_with(start))
        }) {
            flags += &(quoted(&format!("-I{}", std::env::current_dir()?.display())) + " ");
        }
        let mut head =
            format!("// RUN: cat %s | %cling {flags}-Xclang -verify 2>&1 | FileCheck %s\n");
        if self.options.language == Language::Cuda {
            head += if self.state().program.uses_outside("cuda") {
                "// REQUIRES: cuda-runtime\n"
            } else {
                "// REQUIRES: cuda-toolkit\n"
            };
        }
        std::fs::File::create_new(path)?
            .write_all(&[head.as_bytes(), b"\n", &inputs, b"\n"].concat())?;
        // The runner records the output from a run of its own, so the test is known to pass alone.
        let update = Command::new(std::env::current_exe()?)
            .arg("--update")
            .arg(std::path::absolute(path)?)
            .arg(format!("--device={}", self.options.device))
            .stdin(Stdio::null())
            .output()?;
        match update.status.success() {
            true => Ok(()),
            false => Err(std::io::Error::other(format!(
                "its inputs are written, but it does not pass:\n{}",
                String::from_utf8_lossy(&[update.stdout, update.stderr].concat()).trim_end()
            ))),
        }
    }
}
