//! `warplit repl`: the interpreter, with our `-verify` engine as its judge.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

use warplit_filecheck::verify;
use warplit_interp::{DeviceChoice, Judge, Place, Severity, Side, Transcript};

/// Takes the arguments after `repl`, and returns the exit status.
pub(crate) fn main(args: Vec<OsString>) -> u8 {
    warplit_interp::run_repl(args, &mut Verifier::default())
}

#[derive(Default)]
struct Verifier(verify::Options);

impl Judge for Verifier {
    fn take_flag(&mut self, flag: &str) -> Result<(), String> {
        match self.0.parse_flag(flag) {
            Ok(true) => Ok(()),
            Ok(false) => Err(format!("unknown argument: '{flag}'")),
            Err(error) => Err(error.to_string()),
        }
    }

    fn passes(&mut self, transcript: &Transcript) -> bool {
        let comments = transcript.comments.iter().map(|(seen_by, comment)| {
            verify::Comment::new(side(*seen_by), location(&comment.place), &comment.text)
        });
        let diagnostics = transcript.diagnostics.iter().map(|(given_by, diagnostic)| {
            let place = diagnostic.place.as_ref().map(location);
            verify::Diagnostic::new(
                side(*given_by),
                severity(diagnostic.severity),
                place,
                &diagnostic.message,
            )
            .optional(diagnostic.is_optional)
        });
        let (comments, diagnostics): (Vec<_>, Vec<_>) = (comments.collect(), diagnostics.collect());
        let blamed = transcript
            .diagnostics
            .iter()
            .filter_map(|(_, diagnostic)| diagnostic.place.as_ref());
        let mut seen = HashSet::new();
        let files = blamed.map(|place| &place.file).chain(&transcript.files);
        let files: Vec<_> = files.filter(|&file| seen.insert(file)).collect();
        let verdict = verify::verify(&self.0, &comments, &diagnostics, &|name, from| {
            find_file(&files, name, from)
        });
        let color = std::io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        eprint!("{}", verdict.render(color));
        verdict.passed()
    }

    /// The runner records the output from a run of its own, so the test is known to pass alone.
    fn record(&mut self, test: &Path, device: DeviceChoice) -> io::Result<()> {
        let mut runner = Command::new(std::env::current_exe()?);
        runner
            .arg("--update")
            .arg(test)
            .arg(format!("--device={device}"));
        let run = runner.stdin(Stdio::null()).output()?;
        if run.status.success() {
            return Ok(());
        }
        let report = String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned();
        let report = report.trim_end();
        Err(io::Error::other(format!(
            "its inputs are written, but it does not pass:\n{report}"
        )))
    }
}

/// The file that `@name:line` means in the file `from`: its neighbour, or one that an include found.
fn find_file(files: &[&String], name: &str, from: &str) -> Option<String> {
    let beside = Path::new(from).with_file_name(name).canonicalize().ok();
    let is_beside =
        |file: &&&String| beside.is_some() && Path::new(file).canonicalize().ok() == beside;
    let found = files
        .iter()
        .find(is_beside)
        .or_else(|| files.iter().find(|file| Path::new(file).ends_with(name)));
    found
        .map(|file| file.to_string())
        .or(beside.map(|path| path.to_string_lossy().into_owned()))
}

fn location(place: &Place) -> verify::Location {
    verify::Location::new(&place.file, place.line, place.column)
        .with_physical_line(place.physical_line.unwrap_or(place.line))
}

fn side(side: Side) -> verify::Side {
    match side {
        Side::Host => verify::Side::Host,
        Side::Device => verify::Side::Device,
    }
}

pub(crate) fn severity(severity: Severity) -> verify::Severity {
    match severity {
        Severity::Error => verify::Severity::Error,
        Severity::Warning => verify::Severity::Warning,
        Severity::Remark => verify::Severity::Remark,
        Severity::Note => verify::Severity::Note,
    }
}
