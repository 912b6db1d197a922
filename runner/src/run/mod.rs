//! Runs tests in parallel, and returns the outcome of each.

mod draft;
mod execute;
mod gate;
mod lint;
mod lit_format;
mod nvcc;
mod queue;
#[cfg(test)]
mod tests;
mod updating;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit, setrlimit};
use warplit_interp::{Compiler, Monitoring, PoolOptions};
use warplit_shell::{Cancel, Problem};

use crate::cli::RunArgs;
use crate::coverage::CoverageReport;
use crate::discovery::Test;
use crate::interpreter::Interpreter;
use crate::machine::{Gpu, Machine};
use crate::outcome::{Outcome, Stop};
use execute::Plan;
use queue::{Queue, Work};
use workspace::Workspace;

/// Keeps a test that writes without end from filling the disk. `ulimit -f` lifts it.
const MAX_FILE_BYTES: u64 = 8 << 30;
const DESCRIPTORS_PER_WORKER: u64 = 32;

/// What all the tests of a run share. `--watch` keeps one over many runs.
pub(crate) struct Session<'a> {
    pub(crate) args: &'a RunArgs,
    pub(crate) coverage: Option<CoverageReport>,
    pub(crate) cancel: Cancel,
    machine: Machine,
    sanitizer: Option<PathBuf>,
    run_features: Vec<&'static str>,
    // Dropped in this order: the pool was started by a worker, and uses the workspace.
    interpreter: Interpreter,
    threads: OnceLock<rayon::ThreadPool>,
    workspace: Workspace,
}

impl<'a> Session<'a> {
    pub(crate) fn new(args: &'a RunArgs, trace_dir: Option<&Path>) -> Result<Self> {
        let machine = Machine::new(args.device.device, args.device.cuda_path.as_deref())
            .with_cpu_devices(args.execution.cpu_devices);
        machine.check_demands()?;
        let sanitizer = (!args.execution.sanitize.is_empty())
            .then(|| find_sanitizer(&machine))
            .transpose()?;
        let uses_nvcc = args.execution.compiler == Compiler::Nvcc;
        if uses_nvcc {
            let toolkit = machine
                .toolkit()
                .map_err(|why| anyhow!("--compiler nvcc: {why}"))?;
            let nvcc = toolkit.program("nvcc");
            nvcc.context("--compiler nvcc: nvcc is neither in the toolkit nor on PATH")?;
        }
        let run_features = [
            sanitizer.is_some().then_some(gate::SANITIZER_FEATURE),
            uses_nvcc.then_some(gate::NVCC_FEATURE),
        ];
        let coverage = args
            .execution
            .coverage
            .as_deref()
            .map(CoverageReport::new)
            .transpose()?;
        let mut monitoring = Monitoring::default();
        monitoring.checks = args.execution.checks.unwrap_or_default();
        monitoring.cpu_devices = args.execution.cpu_devices;
        monitoring.compiler = args.execution.compiler;
        monitoring.coverage_dir = coverage.as_ref().map(|report| report.folder().into());
        let options = PoolOptions {
            device: args.device.device,
            cuda_path: args.device.cuda_path.clone(),
            cache: !args.execution.no_cache,
            trace_dir: trace_dir.map(Into::into),
        };
        set_limits(args.workers());
        let interpreter = Interpreter::new(options, monitoring)?;
        let workspace = Workspace::claim(&interpreter.executable)?;
        Ok(Self {
            args,
            coverage,
            cancel: Cancel::on_signals()?,
            machine,
            sanitizer,
            run_features: run_features.into_iter().flatten().collect(),
            interpreter,
            threads: OnceLock::new(),
            workspace,
        })
    }

    /// Runs `tests`, and calls `report` on this thread with each outcome and whether another is
    /// waiting. Every test gets one, even if the run stops early.
    pub(crate) fn run<'t>(
        &self,
        tests: &[&'t Test],
        mut report: impl FnMut(&'t Test, Outcome, bool),
    ) -> Result<Option<Stop>> {
        let execution = &self.args.execution;
        let workers = self.args.workers().min(tests.len());
        if self.threads.get().is_none() {
            let size = if execution.watch {
                self.args.workers()
            } else {
                workers.max(1)
            };
            let _ = self
                .threads
                .set(rayon::ThreadPoolBuilder::new().num_threads(size).build()?);
        }
        let threads = self.threads.get().context("no worker threads")?;
        self.cancel.reset();
        let (queue, failures) = (Queue::new(tests.to_vec()), AtomicUsize::new(0));
        let mut deadline = execution
            .max_time
            .and_then(|limit| Instant::now().checked_add(limit));
        let mut stop = None;
        // Bounded, so that a slow terminal holds the workers back and outcomes do not pile up.
        let (sender, receiver) = mpsc::sync_channel(workers + 16);
        threads.in_place_scope(|scope| {
            for worker in 0..workers {
                let (sender, queue, failures) = (sender.clone(), &queue, &failures);
                scope.spawn(move |_| self.work(worker, queue, failures, &sender));
            }
            drop(sender);
            let mut next = None;
            loop {
                if deadline
                    .take_if(|deadline| Instant::now() >= *deadline)
                    .is_some()
                {
                    stop = Some(Stop::MaxTime);
                    self.cancel.set();
                }
                let time_left = deadline.map_or(Duration::MAX, |deadline| {
                    deadline.saturating_duration_since(Instant::now())
                });
                match next
                    .take()
                    .map_or_else(|| receiver.recv_timeout(time_left), Ok)
                {
                    Ok((test, outcome)) => {
                        next = receiver.try_recv().ok();
                        report(test, outcome, next.is_some());
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
        });
        let interrupted = self.cancel.was_interrupted().then_some(Stop::Interrupted);
        Ok(interrupted
            .or(stop)
            .or(self.cancel.is_set().then_some(Stop::MaxFailures)))
    }

    fn work<'t>(
        &self,
        worker: usize,
        queue: &Queue<&'t Test, Plan<'t>>,
        failures: &AtomicUsize,
        results: &mpsc::SyncSender<(&'t Test, Outcome)>,
    ) {
        let execute = if self.args.execution.update {
            Self::execute_and_update
        } else {
            Self::execute
        };
        while let Some(work) = queue.next() {
            let started = Instant::now();
            let (test, outcome) = match work {
                Work::Fresh(test) => {
                    match catch_panic(|| self.plan(test)).and_then(|planned| planned) {
                        Ok((needs, plan)) => {
                            queue.add_planned(needs, plan);
                            continue;
                        }
                        Err(outcome) => (test, *outcome),
                    }
                }
                Work::Ready(plan, lease) => (
                    plan.test,
                    catch_panic(|| execute(self, &plan, &lease.gpus))
                        .unwrap_or_else(|outcome| *outcome),
                ),
            };
            if outcome.code.is_failure()
                && self.args.execution.max_failures.is_some_and(|limit| {
                    failures.fetch_add(1, Ordering::Relaxed) + 1 >= limit.get()
                })
            {
                self.cancel.set();
            }
            let _ = results.send((
                test,
                Outcome {
                    worker,
                    started,
                    elapsed: started.elapsed(),
                    ..outcome
                },
            ));
        }
    }

    /// How many tests may share a GPU. Each holds a context, of several hundred MiB.
    fn gpu_limit(&self, gpu: &Gpu) -> usize {
        if gpu.is_exclusive {
            return 1;
        }
        self.args
            .execution
            .gpu_jobs
            .map_or((gpu.memory >> 31).clamp(1, 16) as usize, Into::into)
    }
}

/// Turns a panic in the harness into the failure of one test, so that the run goes on.
fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Box<Outcome>> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        Outcome::invalid(Problem::anywhere(
            "warplit itself panicked on this test: please report it",
        ))
        .into()
    })
}

fn find_sanitizer(machine: &Machine) -> Result<PathBuf> {
    const NAME: &str = "compute-sanitizer";
    machine
        .hardware()
        .map_err(|why| anyhow!("--sanitize needs a GPU: {why}"))?;
    let found = machine
        .toolkit()
        .ok()
        .and_then(|toolkit| toolkit.program(NAME));
    found.with_context(|| format!("--sanitize: {NAME} is neither in the toolkit nor on PATH"))
}

/// Sets soft limits on this process, which every test inherits.
fn set_limits(workers: usize) {
    if let Ok((RLIM_INFINITY, hard)) = getrlimit(Resource::RLIMIT_FSIZE) {
        let _ = setrlimit(Resource::RLIMIT_FSIZE, MAX_FILE_BYTES, hard);
    }
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let wanted = (workers as u64).saturating_mul(DESCRIPTORS_PER_WORKER);
        let _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(wanted.min(hard)), hard);
    }
}
