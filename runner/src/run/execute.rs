//! One test from start to verdict: plan it, then run it.

use std::ffi::OsString;
use std::time::Duration;

use warplit_interp::{NO_PROGRAM_FILE, NoProgram};
use warplit_shell::{
    Dialect, Environment, Failure, Job, Problem, RunLine, Sanitizer, ShellKind, Transcript,
};

use super::gate::Features;
use super::nvcc::{self, Consequence};
use super::queue::Needs;
use super::workspace::Folders;
use super::{Session, lint};
use crate::discovery::Test;
use crate::machine::Feature;
use crate::outcome::{Code, Detail, Outcome, Skip};
use crate::script::{Builtins, Expander, Script, read_source};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A test that is to run.
pub(super) struct Plan<'t> {
    pub(super) test: &'t Test,
    script: Script,
    warnings: Vec<Problem>,
}

impl<'t> Plan<'t> {
    pub(super) fn of(test: &'t Test, script: Script) -> Self {
        Self {
            test,
            script,
            warnings: Vec::new(),
        }
    }

    pub(super) fn has_commands(&self) -> bool {
        let mut supplied = self.test.config.supplied_commands(&self.script);
        self.script.has_run_line() || supplied.next().is_some()
    }
}

/// A test with its commands and its surroundings ready.
pub(super) struct Prepared<'t> {
    pub(super) test: &'t Test,
    pub(super) lines: Vec<RunLine>,
    pub(super) folders: Folders,
    pub(super) environment: Environment,
    pub(super) on_gpu: bool,
}

impl Session<'_> {
    fn features<'s>(&'s self, test: &'s Test, gpu: usize) -> Features<'s> {
        Features::new(&test.config, &self.machine, gpu, &self.run_features)
    }

    /// Reads the test. An error is the outcome of a test that does not run.
    pub(super) fn plan<'t>(&self, test: &'t Test) -> Result<(Needs, Plan<'t>), Box<Outcome>> {
        let (config, selection) = (&test.config, &self.args.selection);
        let skipped = |skip| Box::new(Outcome::new(Code::Unsupported, Detail::Skipped(skip)));
        if self.cancel.is_set() {
            return Err(Outcome::new(Code::Skipped, Detail::NotRun).into());
        }
        if config.unsupported {
            return Err(skipped(Skip::because(
                "its lit config sets `config.unsupported`",
            )));
        }
        if is_listed(test, &selection.unsupported) && !is_listed(test, &selection.unsupported_not) {
            return Err(skipped(Skip::because("--unsupported names it")));
        }
        if config.format.is_some() {
            let needs = Needs {
                group: config.group(),
                ..Needs::default()
            };
            return Ok((needs, Plan::of(test, Script::default())));
        }
        let source = read_source(&test.path)?;
        let mut script = Script::parse(&source)?;
        if !test.variant.is_of(&script.axes) {
            return Err(
                Problem::anywhere("the test's FOREACH lines changed during the run").into(),
            );
        }
        if !script.has_run_line() && config.supplied_commands(&script).next().is_none() {
            let hint = if source.contains(&0) {
                ": if it is UTF-16, save it as UTF-8"
            } else {
                ""
            };
            return Err(Problem::anywhere(format!("the test has no RUN line{hint}")).into());
        }
        if is_listed(test, &selection.unsupported_not) {
            script.unsupported.clear();
        }
        if selection.exclude_xfail && self.expected_failure(test, &script, 0).is_some() {
            return Err(Outcome::new(Code::Excluded, Detail::NotRun).into());
        }
        let warnings = lint::check(&source, &script, config, &self.features(test, 0));
        match self.needs(test, &script) {
            Ok(needs) => Ok((
                needs,
                Plan {
                    test,
                    script,
                    warnings,
                },
            )),
            Err(_) if self.args.execution.strict && !warnings.is_empty() => {
                Err(Box::new(Outcome {
                    code: Code::Fail,
                    ..Outcome::invalid(strict(&warnings))
                }))
            }
            Err(skip) => Err(Box::new(Outcome {
                warnings,
                ..*skipped(skip)
            })),
        }
    }

    fn needs(&self, test: &Test, script: &Script) -> Result<Needs, Skip> {
        let mut needs = Needs {
            group: test.config.group(),
            ..Needs::default()
        };
        let first = self.features(test, 0);
        let verdict = first.admit(script);
        if first.relied_on.borrow().is_empty() && !asks_for_architecture(test, script) {
            return verdict.map(|()| needs);
        }
        for (index, gpu) in self.machine.gpus().iter().enumerate() {
            let features = self.features(test, index);
            if features.admit(script).is_ok() {
                needs.gpus.push((index, self.gpu_limit(gpu)));
                needs.exclusive |= features.relied_on.borrow().contains(&Feature::ExclusiveGpu);
                needs.every_gpu |= features.relied_on.borrow().contains(&Feature::MultiGpu);
            }
        }
        if needs.every_gpu && needs.gpus.len() < 2 {
            return Err(Skip::because(
                "REQUIRES: multi-gpu, but only one GPU meets the test's other conditions",
            ));
        }
        if needs.gpus.is_empty() {
            verdict.map(|()| needs)
        } else {
            Ok(needs)
        }
    }

    /// Where the test is said to fail, if it is.
    fn expected_failure(&self, test: &Test, script: &Script, gpu: usize) -> Option<Problem> {
        let selection = &self.args.selection;
        if is_listed(test, &selection.xfail_not) {
            return None;
        }
        let features = self.features(test, gpu);
        let marked = script
            .xfail
            .iter()
            .find(|condition| features.evaluate(&condition.expression));
        let marked = marked.map(|condition| Problem {
            line: condition.line,
            message: format!("XFAIL: {}", condition.text),
        });
        marked.or_else(|| is_listed(test, &selection.xfail).then(|| Problem::anywhere("--xfail")))
    }

    pub(super) fn execute(&self, plan: &Plan, gpus: &[usize]) -> Outcome {
        match self.try_execute(plan, gpus) {
            Ok(outcome) => outcome,
            Err(problem) => Outcome {
                warnings: plan.warnings.clone(),
                ..Outcome::invalid(problem)
            },
        }
    }

    fn try_execute(&self, plan: &Plan, gpus: &[usize]) -> Result<Outcome, Problem> {
        let (test, execution) = (plan.test, &self.args.execution);
        if self.cancel.is_set() || execution.no_execute {
            return Ok(Outcome::new(
                if execution.no_execute {
                    Code::Pass
                } else {
                    Code::Skipped
                },
                Detail::NotRun,
            ));
        }
        if let Some(format) = &test.config.format {
            return self.execute_in_lit(test, format);
        }
        let prepared = self.prepare(plan, gpus)?;
        let expected_failure =
            self.expected_failure(test, &plan.script, gpus.first().copied().unwrap_or(0));
        let allowed = plan
            .script
            .retries
            .or(test.config.retries)
            .or(execution.max_retries_per_test)
            .unwrap_or(0)
            .saturating_add(1);
        let mut warnings = Vec::new();
        let mut attempts = 0;
        let (code, transcript) = loop {
            attempts += 1;
            let transcript = self.attempt(&prepared, &mut warnings)?;
            // A scheduler signals the tests too, and their deaths are not failures.
            let was_hit = transcript.failure.is_some() && self.cancel.was_interrupted();
            let code = if was_hit {
                Code::Skipped
            } else {
                code_of(&transcript)
            };
            if code != Code::Fail || attempts == allowed {
                break (code, transcript);
            }
        };
        let no_program = NoProgram::take(&nvcc::no_program_file(test, &prepared.folders));
        let no_program = no_program.filter(|_| matches!(code, Code::Pass | Code::Fail));
        let unbuilt = match no_program.and_then(|why| nvcc::consequence(why, &transcript)) {
            Some(Consequence::Skip(skip)) => {
                return Ok(Outcome::new(Code::Unsupported, Detail::Skipped(skip)));
            }
            Some(Consequence::Fail(problem)) => Some(problem),
            None => None,
        };
        let mut slips = plan.warnings.clone();
        let from_commands = transcript.commands().flat_map(|command| &command.warnings);
        for warning in transcript.warnings.iter().chain(from_commands) {
            if !slips.contains(warning) && slips.len() < lint::MAX_WARNINGS {
                slips.push(warning.clone());
            }
        }
        let (code, reason) = match (code, expected_failure) {
            (Code::Pass, None) if unbuilt.is_some() => (Code::Fail, unbuilt),
            (Code::Pass, Some(mark)) => (
                Code::Xpass,
                Some(Problem {
                    message: format!("the test passed, but `{}` expects it to fail", mark.message),
                    ..mark
                }),
            ),
            (Code::Pass, None) if execution.strict && !slips.is_empty() => {
                (Code::Fail, Some(strict(&slips)))
            }
            (Code::Pass, None) if attempts > 1 => (Code::FlakyPass, None),
            (Code::Fail, Some(_)) => (Code::Xfail, None),
            _ => (code, None),
        };
        Ok(Outcome {
            warnings: [slips, warnings].concat(),
            attempts: (attempts, allowed),
            ..Outcome::new(code, Detail::Ran { transcript, reason })
        })
    }

    pub(super) fn prepare<'t>(
        &self,
        plan: &Plan<'t>,
        gpus: &[usize],
    ) -> Result<Prepared<'t>, Problem> {
        let (test, config) = (plan.test, &plan.test.config);
        let folders = self.workspace.folders(test).map_err(|error| {
            Problem::anywhere(format!("cannot make the test's output folder: {error}"))
        })?;
        let features = self.features(test, gpus.first().copied().unwrap_or(0));
        let expander = Expander {
            substitutions: (&config.substitutions[..]).into(),
            recursion_limit: config.recursion_limit,
            holds: &|term| features.holds(term),
            builtins: Builtins {
                source: &test.path,
                suite_root: &test.suite.source_root,
                scratch: &folders.scratch,
                executable: &self.interpreter.executable,
                interpreter_flags: &self.args.interpreter_flags,
                cuda_path: &|| self.machine.toolkit().map(|toolkit| toolkit.root().into()),
                conveniences: !config.from_lit,
            },
        };
        let lines = expander.with_variant(&test.variant).expand(
            &config.preamble,
            &plan.script,
            config.default_run_for(&plan.script),
        )?;
        let mut environment = self.environment(test, gpus);
        let no_program = nvcc::no_program_file(test, &folders);
        environment.insert(NO_PROGRAM_FILE.into(), no_program.into());
        Ok(Prepared {
            test,
            lines,
            folders,
            environment,
            on_gpu: !gpus.is_empty(),
        })
    }

    pub(super) fn environment(&self, test: &Test, gpus: &[usize]) -> Environment {
        let mut environment = test.config.environment.clone();
        let sm = gpus.iter().map(|&gpu| self.machine.gpus()[gpu].sm).min();
        self.interpreter.add_settings(&mut environment, sm);
        let path = environment
            .remove(std::ffi::OsStr::new("PATH"))
            .unwrap_or_default();
        // The internal shell has these tools built in. For bash, the same ones must win.
        let mut folders = [path, self.workspace.tools().into()];
        if test.config.shell == ShellKind::Bash {
            folders.reverse();
        }
        let mut set = |name: &str, value: OsString| environment.insert(name.into(), value);
        set("PATH", folders.join(":".as_ref()));
        set("WARPLIT_SCRIPT", test.path.clone().into());
        set("LIT_CURRENT_TESTCASE", test.name.clone().into());
        if std::env::var_os("LIT_PRESERVES_TMP").is_none() {
            for name in ["TMPDIR", "TMP", "TEMP", "TEMPDIR"] {
                set(name, self.workspace.temporary().into());
            }
        }
        if !gpus.is_empty() && self.machine.gpus().len() > 1 {
            let ids: Vec<&str> = gpus
                .iter()
                .map(|&gpu| self.machine.gpus()[gpu].uuid.as_str())
                .collect();
            set("CUDA_VISIBLE_DEVICES", ids.join(",").into());
        }
        environment
    }

    /// Runs the test once, and once more on its own if it failed in a shared context.
    fn attempt(
        &self,
        prepared: &Prepared,
        warnings: &mut Vec<Problem>,
    ) -> Result<Transcript, Problem> {
        if let Some(program) = self.sanitizer.as_deref().filter(|_| prepared.on_gpu) {
            let mut transcript = Transcript::default();
            for tool in &self.args.execution.sanitize {
                if transcript.failure.is_none() {
                    transcript =
                        self.run_lines(prepared, Some(Sanitizer { program, tool }), false)?;
                }
            }
            return Ok(transcript);
        }
        // An idle worker would keep every other process off an exclusive GPU.
        let reuse_context = self.args.execution.reuse_context
            && prepared.on_gpu
            && self.machine.gpus().iter().all(|gpu| !gpu.is_exclusive);
        let transcript = self.run_lines(prepared, None, reuse_context)?;
        if !reuse_context || matches!(transcript.failure, None | Some(Failure::Cancelled)) {
            return Ok(transcript);
        }
        let transcript = self.run_lines(prepared, None, false)?;
        if transcript.failure.is_none() {
            warnings.push(Problem::anywhere(
                "the test failed in a reused context, and passed in its own",
            ));
        }
        Ok(transcript)
    }

    pub(super) fn run_lines(
        &self,
        prepared: &Prepared,
        sanitizer: Option<Sanitizer>,
        reuse_context: bool,
    ) -> Result<Transcript, Problem> {
        let (config, execution) = (&prepared.test.config, &self.args.execution);
        let job = Job {
            source: &prepared.test.path,
            cwd: &prepared.folders.cwd,
            scratch: &prepared.folders.scratch,
            shell: config.shell,
            dialect: if config.from_lit {
                Dialect::Lit
            } else {
                Dialect::Warplit
            },
            pipefail: config.pipefail,
            timeout: Some(
                execution
                    .timeout
                    .or(config.timeout)
                    .unwrap_or(DEFAULT_TIMEOUT),
            )
            .filter(|timeout| !timeout.is_zero()),
            cancel: &self.cancel,
            launcher: &self.interpreter,
            reuse_context,
            sanitizer,
            keep_output: execution.update,
        };
        warplit_shell::run(&job, prepared.environment.clone(), &prepared.lines)
    }
}

pub(super) fn code_of(transcript: &Transcript) -> Code {
    match transcript.failure {
        None => Code::Pass,
        Some(Failure::Timeout(_)) => Code::Timeout,
        Some(Failure::Cancelled) => Code::Skipped,
        Some(_) => Code::Fail,
    }
}

/// Whether another GPU than the first could give another verdict.
fn asks_for_architecture(test: &Test, script: &Script) -> bool {
    let conditions = test.config.requires.iter().chain(&script.requires);
    conditions
        .flat_map(|condition| condition.expression.terms())
        .any(|term| term.text.starts_with("sm_"))
}

pub(super) fn is_listed(test: &Test, list: &[String]) -> bool {
    // An entry with no variant names all those of its file.
    let variant = test.variant.to_string();
    list.iter().any(|entry| {
        let file = entry.strip_suffix(&variant).unwrap_or(entry);
        test.name.strip_suffix(&variant) == Some(file)
            || test.path_in_suite() == std::path::Path::new(file)
    })
}

fn strict(warnings: &[Problem]) -> Problem {
    Problem {
        line: warnings[0].line,
        message: format!("--strict: {}", warnings[0].message),
    }
}
