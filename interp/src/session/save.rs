//! `.save`: a test made of what was typed.

use std::io::{self, Write};
use std::path::Path;

use super::Session;
use super::commands::{expand, unquote};
use crate::engine::{Client, Engine, Outcome};
use crate::reporter::show;
use warplit_base::records::Place;
use warplit_clang::Language;

/// A word for a RUN line, where `%` starts a substitution.
fn quoted(word: &str) -> String {
    shlex::try_quote(word)
        .unwrap_or_default()
        .replace('%', "%%")
}

impl Session<'_> {
    pub(super) fn save(&mut self, engine: &Engine, name: &str, place: &Place) -> Outcome {
        let name = expand(unquote(name));
        self.write_test(engine, name.as_ref())
            .map_err(|why| self.error(place, &format!("cannot save '{name}': {why}")))?;
        show(format!("Saved {name}\n"));
        Ok(())
    }

    fn write_test(&mut self, engine: &Engine, path: &Path) -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let inputs = self.typed.join(&b"\n"[..]);
        let text = |checker| {
            let head = self.head(engine, &path, &inputs, checker)?;
            io::Result::Ok([head.as_bytes(), b"\n", &inputs, b"\n"].concat())
        };
        let (checked, silent) = (text("FileCheck %s")?, text("count 0")?);
        let mut record = || self.judge.record(&path, self.options.settings.device);
        std::fs::File::create_new(&path)?.write_all(&checked)?;
        let Err(failure) = record() else {
            return Ok(());
        };
        // FileCheck refuses a test that prints nothing.
        std::fs::write(&path, silent)?;
        record().or_else(|_| std::fs::write(&path, checked).and(Err(failure)))
    }

    fn head(
        &self,
        engine: &Engine,
        path: &Path,
        inputs: &[u8],
        checker: &str,
    ) -> io::Result<String> {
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
        let needs = match self.options.compiler.language {
            Language::Cuda if engine.uses_cuda_runtime() => "// REQUIRES: cuda-runtime\n",
            Language::Cuda => "// REQUIRES: cuda-toolkit\n",
            _ => "",
        };
        Ok(format!(
            "// RUN: cat %s | %cling {flags}-Xclang -verify 2>&1 | {checker}\n{needs}"
        ))
    }
}
