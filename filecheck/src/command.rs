//! The `FileCheck` command, from arguments to exit code.

use crate::options::{self, CheckOptions, Dump};
use crate::parse_error::ParseError;
use crate::report::{self, Input, Report, ScriptLine, Source};
use crate::text::read_canonical;
use crate::warning::Warning;
use crate::{check_file, engine, exit, lint};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// One run of `FileCheck`, set up like a [`std::process::Command`].
#[must_use]
pub struct FileCheck<'a> {
    arguments: Vec<OsString>,
    directory: PathBuf,
    default_options: OsString,
    color: bool,
    printed_by: Option<&'a dyn Fn(u64) -> Option<ScriptLine>>,
}

/// How a run ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// 0 if the input matches; 1 if not, or for an unknown option; 2 for other errors.
    pub exit_code: u8,
    /// Empty exactly when the exit code is 0.
    pub failures: Vec<Failure>,
    /// The check file, joined to the working directory.
    pub check_file: Option<PathBuf>,
    /// The check prefixes in use.
    pub prefixes: Vec<String>,
    /// The directives that matched only the start of an integer.
    pub warnings: Vec<Warning>,
}

/// One reason for a non-zero exit code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The check file, joined to the working directory, if the command line named one.
    pub file: Option<PathBuf>,
    /// The line of the directive, counting from 1, if one is to blame.
    pub line: Option<usize>,
    /// One line of text.
    pub message: String,
}

impl<'a> FileCheck<'a> {
    /// Takes the arguments after the program's name.
    pub fn new(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            arguments: arguments.into_iter().map(Into::into).collect(),
            directory: PathBuf::new(),
            default_options: OsString::new(),
            color: false,
            printed_by: None,
        }
    }

    /// Sets the directory that relative paths start from. By default it is the process's.
    pub fn current_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.directory = directory.into();
        self
    }

    /// Sets the value of `FILECHECK_OPTS`. The process's environment is never read.
    pub fn default_options(mut self, options: impl Into<OsString>) -> Self {
        self.default_options = options.into();
        self
    }

    /// Sets whether the report has colour when there is no `--color`. By default it has none.
    pub fn color(mut self, color: bool) -> Self {
        self.color = color;
        self
    }

    /// Has the report show which script line printed the output that it quotes.
    ///
    /// `lookup` takes a byte offset in standard input. It is called only after all of that has
    /// been read, and not at all with `--input-file`.
    pub fn printed_by(mut self, lookup: &'a dyn Fn(u64) -> Option<ScriptLine>) -> Self {
        self.printed_by = Some(lookup);
        self
    }

    /// Runs the command. Reports go to `stderr`; only `--help` and the like write to `stdout`.
    pub fn run(
        self,
        stdin: &mut dyn Read,
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> Outcome {
        let options = CheckOptions::parse(&self.default_options, &self.arguments, &self.directory);
        let color = options
            .as_ref()
            .ok()
            .and_then(|options| options.color)
            .unwrap_or(self.color);
        let mut run = Run {
            command: &self,
            report: Report::new(color),
            outcome: Outcome::default(),
        };
        // A reader that has gone away must not change the verdict, so write errors are dropped.
        match &options {
            Err(error) => drop(run.stop(exit::MISMATCH, error.to_string())),
            Ok(options) if options.help => drop(stdout.write_all(options::HELP.as_bytes())),
            Ok(options) if options.version => {
                drop(writeln!(
                    stdout,
                    "warplit FileCheck {}, compatible with LLVM version 22",
                    env!("CARGO_PKG_VERSION")
                ));
            }
            Ok(options) if options.dump == Dump::Help => {
                drop(stdout.write_all(report::DUMP_HELP.as_bytes()))
            }
            Ok(options) => drop(run.check(options, stdin)),
        }
        drop(stderr.write_all(run.report.finish().as_bytes()));
        run.outcome
    }
}

/// Runs `FileCheck` on this process's standard streams, directory and environment.
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let color = io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let outcome = FileCheck::new(arguments)
        .default_options(std::env::var_os("FILECHECK_OPTS").unwrap_or_default())
        .color(color)
        .run(
            &mut io::stdin().lock(),
            &mut io::stdout(),
            &mut io::stderr(),
        );
    outcome.exit_code.into()
}

struct Run<'a> {
    command: &'a FileCheck<'a>,
    report: Report,
    outcome: Outcome,
}

/// The run ended early. The reason is already in the report and the outcome.
struct Stopped;

impl Run<'_> {
    fn check(&mut self, options: &CheckOptions, stdin: &mut dyn Read) -> Result<(), Stopped> {
        let Some(path) = options.check_file.as_deref() else {
            return Err(self.stop(exit::ERROR, "<check-file> not specified; see --help".into()));
        };
        self.outcome.check_file = Some(self.command.directory.join(path));
        self.outcome.prefixes.clone_from(&options.check_prefixes);
        options
            .validate_prefixes()
            .map_err(|error| self.stop(exit::ERROR, error.to_string()))?;

        let check_text = self.read("check", path, options, stdin, None)?;
        let source = Source::new(path, &check_text);
        self.near_misses(&source, options);
        let (file, variables) = check_file::parse(&check_text, options)
            .map_err(|error| self.invalid(&source, options, error))?;
        for error in &file.ignored_errors {
            self.report.ignored_error(&source, options, error);
        }

        let path = options.input_file.as_deref().unwrap_or(Path::new("-"));
        let printed_by = self.command.printed_by.filter(|_| path == "-");
        let mut line_starts = vec![0];
        let text = self.read(
            "input",
            path,
            options,
            stdin,
            printed_by.map(|_| &mut line_starts),
        )?;
        let input = Input {
            source: Source::new(path, &text),
            printed_by,
            line_starts,
        };
        if text.is_empty() && !options.allow_empty {
            let message = format!(
                "'{}' is empty; pass --allow-empty if it may be",
                input.source.name
            );
            return Err(self.stop(exit::ERROR, message));
        }

        let findings = engine::check(&file, variables, &text, options);
        for mismatch in &findings.mismatches {
            self.fail(
                mismatch.exit_code(),
                mismatch.directive.pattern.line,
                mismatch.headline(),
            );
        }
        self.report.findings(&findings, &source, &input, options);
        self.warn(&source, &findings.warnings, options);
        self.outcome.warnings = findings.warnings;
        Ok(())
    }

    fn read(
        &mut self,
        role: &str,
        path: &Path,
        options: &CheckOptions,
        stdin: &mut dyn Read,
        line_starts: Option<&mut Vec<u64>>,
    ) -> Result<Vec<u8>, Stopped> {
        let read =
            |source: &mut dyn Read| read_canonical(source, !options.strict_whitespace, line_starts);
        let text = if path == "-" {
            read(stdin)
        } else {
            File::open(self.command.directory.join(path)).and_then(|mut file| read(&mut file))
        };
        text.map_err(|error| {
            self.stop(
                exit::ERROR,
                format!("could not open {role} file '{}': {error}", path.display()),
            )
        })
    }

    fn near_misses(&mut self, source: &Source, options: &CheckOptions) {
        let warnings = lint::near_misses(
            source.text,
            &options.check_prefixes,
            &options.comment_prefixes,
        );
        self.warn(source, &warnings, options);
    }

    fn warn(&mut self, source: &Source, warnings: &[Warning], options: &CheckOptions) {
        self.report.near_misses(source, warnings, options.strict);
        for warning in warnings.iter().filter(|_| options.strict) {
            self.fail(exit::ERROR, Some(warning.line), warning.message.clone());
        }
    }

    fn invalid(&mut self, source: &Source, options: &CheckOptions, error: ParseError) -> Stopped {
        self.report.parse_error(source, options, &error);
        let line = source.offset_of(error.at).map(|at| source.line_of(at));
        self.fail(error.exit_code(), line, error.message)
    }

    fn stop(&mut self, exit_code: u8, message: String) -> Stopped {
        self.report.error(&message);
        self.fail(exit_code, None, message)
    }

    fn fail(&mut self, exit_code: u8, line: Option<usize>, message: String) -> Stopped {
        debug_assert_ne!(exit_code, exit::SUCCESS);
        self.outcome.exit_code = self.outcome.exit_code.max(exit_code);
        self.outcome.failures.push(Failure {
            file: self.outcome.check_file.clone(),
            line,
            message,
        });
        Stopped
    }
}
