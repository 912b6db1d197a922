//! The options that say what is reported, for a run and for `merge`.

use std::path::PathBuf;

use clap::{ArgAction, Args, ValueEnum};

use crate::outcome::Code;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArgs {
    /// Show only the names of failed tests, and their count
    #[arg(short, long)]
    pub(crate) quiet: bool,
    /// Show no line for a test that does not fail
    #[arg(short, long)]
    succinct: bool,
    /// Show the commands and output of failed tests (the default, except under the name `lit`)
    #[arg(short, long, alias = "echo-all-commands", action = ArgAction::Count)]
    verbose: u8,
    /// Show the commands and output of every test
    #[arg(short = 'a', long)]
    show_all: bool,
    /// Which tests have their commands and output shown
    #[arg(long, value_name = "WHICH", value_enum)]
    test_output: Option<Level>,
    /// Which tests get a result line
    #[arg(long, value_name = "WHICH", value_enum)]
    print_result_after: Option<Level>,
    /// Draw no progress bar on a terminal
    #[arg(long, overrides_with = "progress_bar")]
    pub(crate) no_progress_bar: bool,
    #[arg(long, hide = true)]
    progress_bar: bool,
    /// List the slowest tests [default: 20; or `all`]
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "20", value_parser = count_or_all)]
    pub(crate) time_tests: Option<usize>,
    /// List tests by path in the summary
    #[arg(short, long)]
    pub(crate) relative_paths: bool,
    /// List the UNSUPPORTED tests at the end; likewise --show-xfail, --show-pass,
    /// --show-flakypass, --show-skipped and --show-excluded
    #[arg(long)]
    show_unsupported: bool,
    #[arg(long, hide = true)]
    show_xfail: bool,
    #[arg(long, hide = true)]
    show_pass: bool,
    #[arg(long, hide = true)]
    show_flakypass: bool,
    #[arg(long, hide = true)]
    show_skipped: bool,
    #[arg(long, hide = true)]
    show_excluded: bool,
    #[arg(skip)]
    pub(super) as_lit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum Level {
    Off,
    Failed,
    FailedOrFlaky,
    All,
}

#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub(crate) struct ReportArgs {
    /// Write the results as lit's JSON
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub(crate) json: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long = "xunit-xml-output", value_name = "FILE")]
    pub(crate) junit: Option<PathBuf>,
    /// Put only failed tests in the reports
    #[arg(long)]
    pub(crate) report_failures_only: bool,
}

impl OutputArgs {
    /// Which tests have their commands and output shown.
    pub(crate) fn details(&self) -> Level {
        let implied = match self.verbose {
            _ if self.show_all => Level::All,
            0 if self.quiet || self.as_lit => Level::Off,
            _ => Level::Failed,
        };
        self.test_output
            .unwrap_or(implied.min(self.print_result_after.unwrap_or(Level::All)))
    }

    /// Which tests get a result line.
    pub(crate) fn result_lines(&self) -> Level {
        let implied = if self.quiet || self.succinct {
            Level::Failed
        } else {
            Level::All
        };
        self.print_result_after
            .unwrap_or(implied)
            .max(self.details())
    }

    /// Whether the summary names the tests that have this code.
    pub(crate) fn lists(&self, code: Code) -> bool {
        match code {
            Code::Unsupported => self.show_unsupported,
            Code::Xfail => self.show_xfail,
            Code::Pass => self.show_pass,
            Code::FlakyPass => self.show_flakypass,
            Code::Skipped => self.show_skipped,
            Code::Excluded => self.show_excluded,
            Code::Fixed | Code::Unresolved | Code::Timeout | Code::Fail | Code::Xpass => true,
        }
    }
}

fn count_or_all(text: &str) -> Result<usize, std::num::ParseIntError> {
    if text == "all" {
        Ok(usize::MAX)
    } else {
        text.parse()
    }
}
