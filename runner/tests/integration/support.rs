//! A scratch project to run warplit in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

pub(crate) const WARPLIT: &str = env!("CARGO_BIN_EXE_warplit");

pub(crate) struct Project {
    root: TempDir,
}

pub(crate) struct Run {
    pub(crate) status: i32,
    /// Standard output, then standard error.
    pub(crate) text: String,
}

impl Project {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let project = Self {
            root: TempDir::new().unwrap(),
        };
        fs::create_dir(project.path("tmp")).unwrap();
        files
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// `program` in the project's folder, with its own cache and none of the caller's lit options.
    pub(crate) fn program(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .args(args)
            .current_dir(self.root.path())
            .stdin(Stdio::null());
        command
            .env("TMPDIR", self.path("tmp"))
            .env("XDG_CACHE_HOME", self.path("cache"));
        for (name, _) in std::env::vars().filter(|(name, _)| {
            ["LIT_", "GITHUB_", "SLURM_", "FILECHECK_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        }) {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        self.program(WARPLIT, args)
    }

    pub(crate) fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Starts warplit with its output going to the file `log`.
    pub(crate) fn start(&self, args: &[&str]) -> Child {
        self.command(args)
            .stdout(fs::File::create(self.path("log")).unwrap())
            .spawn()
            .unwrap()
    }
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Self {
            status: output.status.code().unwrap(),
            text,
        }
    }

    /// The first command under "To rerun".
    pub(crate) fn rerun_command(&self) -> &str {
        let (_, list) = self.text.split_once("To rerun:\n").unwrap();
        list.lines().next().unwrap()
    }

    /// The result lines in order, as `PASS a.C`.
    pub(crate) fn results(&self) -> Vec<String> {
        let parse = |line: &str| {
            let (code, rest) = line
                .split_once(": ")
                .filter(|(code, _)| code.chars().all(|c| c.is_ascii_uppercase()))?;
            Some(format!(
                "{code} {}",
                rest.split_once(" :: ")?.1.rsplit_once(" (")?.0
            ))
        };
        self.text.lines().filter_map(parse).collect()
    }

    #[track_caller]
    pub(crate) fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn says(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "no {text:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn lacks(&self, text: &str) -> &Self {
        assert!(!self.text.contains(text), "{text:?} in:\n{}", self.text);
        self
    }

    /// Checks the results, in any order.
    #[track_caller]
    pub(crate) fn gives(&self, expected: &[impl AsRef<str>]) -> &Self {
        let by_name = |results: Vec<String>| {
            results
                .into_iter()
                .map(|result| (result.split_once(' ').unwrap().1.to_owned(), result))
                .collect::<BTreeMap<_, _>>()
        };
        assert_eq!(
            by_name(self.results()),
            by_name(
                expected
                    .iter()
                    .map(|result| result.as_ref().to_owned())
                    .collect()
            ),
            "{}",
            self.text
        );
        self
    }
}

/// Runs each source as a test of a suite with this `warplit.toml`, and checks its result code.
#[track_caller]
pub(crate) fn check_codes(config: &str, cases: &[(&str, &str)]) {
    let project = Project::new(&[("s/warplit.toml", config)]);
    cases
        .iter()
        .enumerate()
        .for_each(|(index, (_, source))| project.write(&format!("s/{index}.C"), source));
    let expected: Vec<_> = cases
        .iter()
        .enumerate()
        .map(|(index, (code, _))| format!("{code} {index}.C"))
        .collect();
    project.run(&["s"]).gives(&expected);
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn interrupt(child: &mut Child) -> Option<i32> {
    kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGINT).unwrap();
    child.wait().unwrap().code()
}

/// A program of the LLVM that warplit is built against.
pub(crate) fn llvm_tool(name: &str) -> PathBuf {
    let prefix = std::env::var_os("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22".into());
    PathBuf::from(prefix).join("bin").join(name)
}
