//! `warplit export`: a test's script as one program.

use std::ffi::OsString;
use std::io::Write;

use anyhow::{Context, Result, bail};

use super::test::find_tests;
use crate::cli::{self, ExportArgs};
use crate::exit;
use crate::history::History;
use crate::run::Session;
use crate::selection::select;

pub(super) fn run(export: ExportArgs) -> Result<u8> {
    warplit_interp::Pool::prepare(crate::repl::main);
    // The program's first lines name its file.
    let folder = tempfile::tempdir()?;
    let name = export.output.as_deref().and_then(|path| path.file_name());
    let own_name = export.test.with_extension("cu");
    let draft = folder
        .path()
        .join(name.or(own_name.file_name()).context("name a test")?);
    let mut flag = OsString::from("--interpreter-flag=--export=");
    flag.push(&draft);
    let words = [
        export.options,
        vec![flag, "--".into(), export.test.clone().into()],
    ]
    .concat();
    let args = cli::parse("warplit".as_ref(), words, false)?.run;
    let discovered = find_tests(&args)?;
    let selection = select(&discovered, &args.selection, &History::load(&discovered))?;
    let [test] = selection.tests[..] else {
        let count = selection.tests.len();
        bail!(
            "{} is {count} tests; choose one with '-- --filter REGEX'",
            export.test.display()
        );
    };
    let messages = Session::new(&args, None)?.export(test)?;
    std::io::stderr().write_all(messages.as_bytes())?;
    let Ok(program) = std::fs::read(&draft) else {
        return Ok(exit::FAILURE);
    };
    match &export.output {
        Some(path) if path.canonicalize().ok() == test.path.canonicalize().ok() => {
            bail!("{} is the test itself", path.display())
        }
        Some(path) => std::fs::write(path, program)
            .with_context(|| format!("cannot write {}", path.display()))?,
        None => std::io::stdout().write_all(&program)?,
    }
    Ok(exit::SUCCESS)
}
