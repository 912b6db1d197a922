//! The options of a run. Those that lit has keep its names and its variables.

use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use fancy_regex::Regex;
use warplit_interp::Compiler;
use warplit_shell::quote;

use super::{OutputArgs, ReportArgs};
use crate::config::ConfigOptions;
use crate::machine::DeviceChoice;
use crate::shard::Shard;

#[derive(Args)]
pub(crate) struct RunArgs {
    /// Test files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Run N tests at once [default: one per core]
    #[arg(
        short = 'j',
        long,
        alias = "threads",
        value_name = "N",
        env = "LIT_MAX_WORKERS"
    )]
    pub(crate) workers: Option<NonZeroUsize>,
    /// Give the suite's config a parameter
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    pub(crate) params: Vec<String>,
    /// Put DIR first on the tests' PATH
    #[arg(long, value_name = "DIR")]
    pub(crate) path: Vec<PathBuf>,
    /// Give FLAG to each `%cling` and `%warplit run`
    #[arg(
        long = "interpreter-flag",
        value_name = "FLAG",
        allow_hyphen_values = true
    )]
    pub(crate) interpreter_flags: Vec<String>,
    /// Look for NAME.cfg instead of lit.cfg
    #[arg(
        long,
        value_name = "NAME",
        default_value = "lit",
        hide_default_value = true
    )]
    pub(crate) config_prefix: String,
    #[command(flatten)]
    pub(crate) selection: SelectionArgs,
    #[command(flatten)]
    pub(crate) execution: ExecutionArgs,
    #[command(flatten)]
    pub(crate) device: DeviceArgs,
    #[command(flatten)]
    pub(crate) output: OutputArgs,
    #[command(flatten)]
    pub(crate) reports: ReportArgs,
    #[command(flatten)]
    pub(crate) listing: ListingArgs,
    /// The command that runs one test as this run does, without the test's path.
    #[arg(skip)]
    pub(crate) rerun_prefix: String,
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct SelectionArgs {
    /// Run only tests whose names match
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER", value_parser = name_regex)]
    pub(crate) filter: Option<Regex>,
    /// Leave out tests whose names match
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER_OUT", value_parser = name_regex)]
    pub(crate) filter_out: Option<Regex>,
    /// Run only tests that failed last time
    #[arg(long)]
    pub(crate) filter_failed: bool,
    /// Run one part of the tests; `auto` asks Slurm, GitLab, CircleCI or Buildkite which
    #[arg(long, value_name = "INDEX/COUNT")]
    pub(crate) shard: Option<Shard>,
    /// With --run-shard, lit's spelling of --shard
    #[arg(long, value_name = "COUNT", env = "LIT_NUM_SHARDS")]
    num_shards: Option<usize>,
    /// With --num-shards, lit's spelling of --shard
    #[arg(long, value_name = "INDEX", env = "LIT_RUN_SHARD")]
    run_shard: Option<usize>,
    /// The order in which tests start
    #[arg(long, value_enum, default_value_t)]
    pub(crate) order: Order,
    #[arg(long, hide = true)]
    shuffle: bool,
    /// Options that older scripts give lit, and that ask for what warplit does anyway.
    #[arg(short = 'i', long = "incremental", hide = true)]
    #[arg(aliases = ["no-indirectly-run-check", "no-gtest-sharding"])]
    _obsolete: bool,
    /// Run at most N tests
    #[arg(long, value_name = "N")]
    pub(crate) max_tests: Option<NonZeroUsize>,
    /// Succeed if the filters leave no test
    #[arg(long)]
    pub(crate) allow_empty_runs: bool,
    /// Expect these tests to fail (names, separated by `;`)
    #[arg(long, value_name = "LIST", env = "LIT_XFAIL", value_delimiter = ';')]
    pub(crate) xfail: Vec<String>,
    /// Ignore XFAIL for these tests
    #[arg(
        long,
        value_name = "LIST",
        env = "LIT_XFAIL_NOT",
        value_delimiter = ';'
    )]
    pub(crate) xfail_not: Vec<String>,
    /// Leave out the tests that are expected to fail
    #[arg(long)]
    pub(crate) exclude_xfail: bool,
    /// Report these tests as UNSUPPORTED
    #[arg(
        long,
        value_name = "LIST",
        env = "LIT_UNSUPPORTED",
        value_delimiter = ';'
    )]
    pub(crate) unsupported: Vec<String>,
    /// Ignore the UNSUPPORTED lines of these tests
    #[arg(
        long,
        value_name = "LIST",
        env = "LIT_UNSUPPORTED_NOT",
        value_delimiter = ';'
    )]
    pub(crate) unsupported_not: Vec<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Order {
    /// Tests that failed last time, then the slowest
    #[default]
    Smart,
    /// By name
    Lexical,
    /// Shuffled
    Random,
}

#[derive(Args)]
#[command(next_help_heading = "Execution")]
pub(crate) struct ExecutionArgs {
    /// Rewrite CHECK and expected-* comments from what the tests really print
    #[arg(long, alias = "update-tests")]
    pub(crate) update: bool,
    /// Keep running, and rerun the tests that a saved file affects
    #[arg(long, conflicts_with = "time_trace")]
    pub(crate) watch: bool,
    /// Seconds that one test may take, or 0 for no limit [default: the config's, or 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,
    /// Stop the run after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) max_time: Option<Duration>,
    /// Stop the run after N failures
    #[arg(long, value_name = "N")]
    pub(crate) max_failures: Option<NonZeroUsize>,
    /// Retry a failing test up to N times, unless it or its config says otherwise
    #[arg(long, value_name = "N")]
    pub(crate) max_retries_per_test: Option<u32>,
    /// Exit with 0 even if tests fail
    #[arg(long)]
    pub(crate) ignore_fail: bool,
    /// Exit with STATUS if every selected test is skipped, for CTest or Meson
    #[arg(long, value_name = "STATUS")]
    pub(crate) skip_status: Option<u8>,
    /// Read the tests' directives, and run nothing
    #[arg(long)]
    pub(crate) no_execute: bool,
    /// Fail a test that draws a warning, such as a misspelt directive
    #[arg(long)]
    pub(crate) strict: bool,
    /// Use no cache of precompiled headers or kernels
    #[arg(long)]
    pub(crate) no_cache: bool,
    /// Do not remember this run's times and failures
    #[arg(long)]
    pub(crate) skip_test_time_recording: bool,
    /// Write where the run's time went, as a Chrome trace
    #[arg(long, alias = "time-trace-output", value_name = "FILE")]
    pub(crate) time_trace: Option<PathBuf>,
    /// Write how often each line of host and device code ran, in lcov's format
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub(crate) coverage: Option<PathBuf>,
    /// Let GPU tests share CUDA contexts; one that fails is run again on its own
    #[arg(long, help_heading = "Device")]
    pub(crate) reuse_context: bool,
    /// Run at most N tests on each GPU [default: one per 2 GiB, up to 16]
    #[arg(long, value_name = "N", help_heading = "Device")]
    pub(crate) gpu_jobs: Option<NonZeroUsize>,
    /// What --device cpu looks for: bounds, barriers, races, unset, sync, members, all or none;
    /// -NAME takes one from the default, which is all but members
    #[arg(
        long,
        value_name = "LIST",
        help_heading = "Device",
        allow_hyphen_values = true
    )]
    pub(crate) checks: Option<warplit_interp::Checks>,
    /// How many GPUs --device cpu emulates; tests are then shared among them as among real ones
    #[arg(long, value_name = "N", help_heading = "Device", value_parser = warplit_interp::parse_cpu_devices)]
    pub(crate) cpu_devices: Option<usize>,
    /// Run GPU tests under compute-sanitizer, once for each tool [default: memcheck]
    #[arg(
        long,
        value_name = "TOOLS",
        help_heading = "Device",
        conflicts_with = "reuse_context"
    )]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "memcheck")]
    #[arg(value_delimiter = ',', value_parser = ["memcheck", "racecheck", "initcheck", "synccheck"])]
    pub(crate) sanitize: Vec<String>,
    /// With nvcc, each script is exported as a program, and built and run as that
    #[arg(
        long,
        value_name = "clang|nvcc",
        default_value_t,
        hide_default_value = true
    )]
    pub(crate) compiler: Compiler,
}

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub(crate) struct DeviceArgs {
    /// Where kernels run
    #[arg(long, value_parser = device_choice(), default_value_t)]
    pub(crate) device: DeviceChoice,
    /// The CUDA toolkit [default: CUDA_PATH, then the usual places]
    #[arg(long, value_name = "DIR")]
    pub(crate) cuda_path: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Listing")]
pub(crate) struct ListingArgs {
    /// List the tests, and run nothing
    #[arg(long)]
    pub(crate) show_tests: bool,
    /// List the suites with their features and substitutions, and run nothing
    #[arg(long)]
    pub(crate) show_suites: bool,
    /// List the features that the tests name, and run nothing
    #[arg(long)]
    pub(crate) show_used_features: bool,
    /// For `warplitTests.cmake`.
    #[arg(long, hide = true)]
    pub(crate) show_ctest: bool,
}

impl RunArgs {
    /// Maps lit's alternative options onto ours, and makes absolute the folders that tests are given.
    pub(super) fn finish(&mut self, invoked_as: &OsStr, as_lit: bool) -> Result<()> {
        let selection = &mut self.selection;
        match (selection.run_shard, selection.num_shards) {
            (Some(index), Some(count)) => {
                selection.shard = selection.shard.or(Some(Shard::new(index, count)?))
            }
            (None, None) => {}
            _ => bail!("--num-shards and --run-shard go together"),
        }
        if selection.shuffle {
            selection.order = Order::Random;
        }
        if self.execution.compiler == Compiler::Nvcc {
            ensure!(
                self.device.device != DeviceChoice::Cpu,
                "--compiler nvcc: the CPU device cannot run what nvcc builds"
            );
            ensure!(
                self.execution.coverage.is_none(),
                "--compiler nvcc: --coverage counts only what the interpreter runs"
            );
        }
        self.output.as_lit = as_lit;
        for path in self.path.iter_mut().chain(&mut self.device.cuda_path) {
            *path = std::path::absolute(&path)?;
        }
        self.rerun_prefix = self
            .rerun_words(invoked_as)
            .iter()
            .map(|word| quote(word))
            .collect::<Vec<_>>()
            .join(" ");
        Ok(())
    }

    fn rerun_words(&self, invoked_as: &OsStr) -> Vec<String> {
        let (device, execution) = (&self.device, &self.execution);
        let mut words = vec![invoked_as.display().to_string()];
        words.extend(
            (device.device != DeviceChoice::Auto).then(|| format!("--device={}", device.device)),
        );
        words.extend(execution.checks.map(|checks| format!("--checks={checks}")));
        words.extend(
            execution
                .cpu_devices
                .map(|count| format!("--cpu-devices={count}")),
        );
        words.extend(
            device
                .cuda_path
                .iter()
                .map(|path| format!("--cuda-path={}", path.display())),
        );
        words.extend(
            self.path
                .iter()
                .map(|path| format!("--path={}", path.display())),
        );
        words.extend(
            self.interpreter_flags
                .iter()
                .map(|flag| format!("--interpreter-flag={flag}")),
        );
        words.extend(self.params.iter().map(|param| format!("--param={param}")));
        words.extend(
            (self.config_prefix != "lit")
                .then(|| format!("--config-prefix={}", self.config_prefix)),
        );
        words.extend(
            execution
                .timeout
                .map(|timeout| format!("--timeout={}", timeout.as_secs_f64())),
        );
        let tools = &execution.sanitize;
        words.extend((!tools.is_empty()).then(|| format!("--sanitize={}", tools.join(","))));
        let flags = [
            (execution.compiler == Compiler::Nvcc, "--compiler=nvcc"),
            (execution.strict, "--strict"),
            (execution.no_cache, "--no-cache"),
            (self.output.as_lit, "-v"),
        ];
        words.extend(
            flags
                .iter()
                .filter(|flag| flag.0)
                .map(|flag| flag.1.to_owned()),
        );
        words
    }

    pub(crate) fn workers(&self) -> usize {
        self.workers
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, Into::into)
    }

    pub(crate) fn config_options(&self) -> ConfigOptions {
        let params = self
            .params
            .iter()
            .map(|param| param.split_once('=').unwrap_or((param, "")));
        ConfigOptions {
            params: params
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            path: self.path.clone(),
            prefix: self.config_prefix.clone(),
            quiet: self.output.quiet,
        }
    }
}

fn device_choice() -> impl TypedValueParser<Value = DeviceChoice> {
    PossibleValuesParser::new([
        PossibleValue::new("auto")
            .help("A GPU if there is one; otherwise GPU tests are UNSUPPORTED"),
        PossibleValue::new("gpu").help("A GPU, or the run is an error"),
        PossibleValue::new("cpu").help("Emulate a GPU on the processor"),
        PossibleValue::new("none").help("No device: GPU tests are UNSUPPORTED"),
    ])
    .try_map(|name| name.parse::<DeviceChoice>())
}

fn name_regex(text: &str) -> Result<Regex, fancy_regex::Error> {
    Regex::new(&format!("(?i){text}"))
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
