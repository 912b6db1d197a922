//! Builds a program with nvcc, and runs it.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use rayon::prelude::*;
use serde_bytes::{ByteBuf, Bytes};
use tempfile::TempDir;
use warplit_base::cache::{self, Cache, Key, Stamp};
use warplit_base::toolkit::Toolkit;
use warplit_base::trace;
use warplit_clang::own_header;

use super::command::{Build, Source};

/// `support/marks.h` reads it.
const MARKS: &str = "WARPLIT_INTERNAL_MARKS";
/// nvcc takes flags from these.
const VARIABLES: [&str; 3] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum BuildError {
    #[error("--compiler nvcc: nvcc is neither in the toolkit nor on PATH")]
    NoNvcc,
    #[error("nvcc cannot {0}:\n{1}")]
    Failed(String, String),
    #[error("cannot build or start nvcc's program: {0}")]
    Io(#[from] io::Error),
}

/// nvcc, with a folder to build in.
pub(crate) struct Nvcc<'a> {
    program: PathBuf,
    toolkit: &'a Toolkit,
    cache: Option<&'a Cache>,
    folder: TempDir,
}

impl<'a> Nvcc<'a> {
    pub(crate) fn new(toolkit: &'a Toolkit, cache: Option<&'a Cache>) -> Result<Self, BuildError> {
        let folder = tempfile::Builder::new().prefix("warplit-").tempdir()?;
        let header = folder.path().join("warplit/expect.h");
        std::fs::create_dir(folder.path().join("warplit"))?;
        std::fs::write(header, own_header("warplit/expect.h").unwrap_or_default())?;
        Ok(Self {
            program: toolkit.program("nvcc").ok_or(BuildError::NoNvcc)?,
            toolkit,
            cache,
            folder,
        })
    }

    /// A place for a file of the build's.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Returns the user's files that it read.
    pub(crate) fn build(&self, build: &Build) -> Result<Vec<PathBuf>, BuildError> {
        let objects =
            Vec::from_iter((0..build.sources.len()).map(|at| self.path(&format!("{at}.o"))));
        let sources = build.sources.par_iter().zip(&objects);
        let read = sources.map(|(source, object)| self.compile(source, object));
        let read = read.collect::<Result<Vec<_>, _>>()?;
        let mut link = self.command();
        link.args(&objects).args(&build.link);
        for folder in &self.toolkit.library_dirs {
            link.arg("-L").arg(folder);
            link.arg("-L").arg(folder.join("stubs"));
        }
        output_of(link.arg("-o").arg(self.path("program")), || "link".into())?;
        let is_users = |file: &PathBuf| {
            ![self.folder.path(), self.toolkit.root(), "/usr".as_ref()]
                .iter()
                .any(|folder| file.starts_with(folder))
        };
        Ok(read.concat().into_iter().filter(is_users).collect())
    }

    /// Runs the program as `name`. `mark` is called when it is about to run some lines of the test.
    pub(crate) fn run(
        &self,
        name: &OsStr,
        arguments: &[OsString],
        mark: impl Fn(u32, u32) + Sync,
    ) -> Result<ExitStatus, BuildError> {
        let (ours, theirs) = UnixStream::pair()?;
        fcntl(&theirs, FcntlArg::F_SETFD(FdFlag::empty())).map_err(io::Error::from)?;
        let mut program = Command::new(self.path("program"));
        program.arg0(name).args(arguments);
        let mut child = program.env(MARKS, theirs.as_raw_fd().to_string()).spawn()?;
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut lines = [[0; 4]; 2];
                while (&ours).read_exact(lines.as_flattened_mut()).is_ok() {
                    mark(u32::from_ne_bytes(lines[0]), u32::from_ne_bytes(lines[1]));
                    let _ = (&ours).write_all(&[0]);
                }
            });
            let status = child.wait();
            ours.shutdown(std::net::Shutdown::Both)?;
            Ok(status?)
        })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.stdin(Stdio::null()).arg("-w");
        command
    }

    fn compile(&self, source: &Source, object: &Path) -> Result<Vec<PathBuf>, BuildError> {
        let run = |action: &[&OsStr]| {
            let mut command = self.command();
            command
                .args(&source.flags)
                .arg("-I")
                .arg(self.folder.path());
            let is_script = source.path.starts_with(self.folder.path());
            output_of(command.arg(&source.path).args(action), || match is_script {
                true => "compile the script's program, which 'warplit export' shows".into(),
                false => format!("compile {}", source.path.display()),
            })
        };
        // The files are listed anew each time, since a new header may hide an old one.
        let files = prerequisites(&run(&["-M".as_ref()])?);
        let entry = self.cache.zip(self.key(source, &files));
        let _claim = entry.and_then(|(cache, key)| cache.claim(key));
        if let Some(bytes) = entry.and_then(|(cache, key)| cache.get::<ByteBuf>(key)) {
            std::fs::write(object, bytes)?;
            return Ok(files);
        }
        let _span = trace::span("nvcc");
        run(&["-c".as_ref(), "-o".as_ref(), object.as_ref()])?;
        if let Some((cache, key)) = entry.filter(|(_, key)| self.key(source, &files) == Some(*key))
        {
            cache.put(key, &Bytes::new(&std::fs::read(object)?));
        }
        Ok(files)
    }

    /// `None` if the object must not be kept.
    fn key(&self, source: &Source, files: &[PathBuf]) -> Option<Key> {
        let digest = |file: &PathBuf| {
            let text = std::fs::read(file).ok()?;
            let has = |word: &[u8]| text.windows(word.len()).any(|other| other == word);
            let is_system = file.starts_with("/usr") || file.starts_with(self.toolkit.root());
            let reads_clock = !is_system && (has(b"__TIME") || has(b"__DATE__"));
            let name = file.strip_prefix(self.folder.path()).unwrap_or(file);
            (!reads_clock).then(|| (name.as_os_str().to_owned(), blake3::hash(&text)))
        };
        let files = files.iter().map(digest).collect::<Option<Vec<_>>>()?;
        let host_compiler = self.toolkit.program("gcc").and_then(Stamp::of);
        let tools = (
            Stamp::of(&self.program),
            host_compiler,
            VARIABLES.map(std::env::var_os),
        );
        Some(cache::key("nvcc", &(tools, &source.flags, files)))
    }
}

fn output_of(command: &mut Command, job: impl FnOnce() -> String) -> Result<String, BuildError> {
    let output = command.output()?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if !output.status.success() {
        let messages = text(&output.stderr) + &text(&output.stdout);
        return Err(BuildError::Failed(job(), messages.trim_end().into()));
    }
    Ok(text(&output.stdout))
}

/// The files in a rule of make's, which has each on a line of its own.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let files = rule
        .split_once(" : ")
        .map_or("", |(_, files)| files)
        .lines();
    let files = files.map(|line| line.trim_end_matches('\\').trim().replace("\\ ", " "));
    files
        .filter(|file| !file.is_empty())
        .map(Into::into)
        .collect()
}
