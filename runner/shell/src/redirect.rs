//! Where a command's three streams go.

use std::fs::{File, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use nix::fcntl::OFlag;

use crate::ShellError;
use crate::descriptor::set_nonblocking;
use crate::syntax::Redirect;
use crate::words::expand;

pub(crate) struct Streams {
    /// `None`: the previous command's output.
    pub(crate) stdin: Option<Rc<File>>,
    /// Whether `stdin` is a subshell's, of which later commands read the rest.
    pub(crate) shares_stdin: bool,
    pub(crate) stdout: Sink,
    pub(crate) stderr: Sink,
    pub(crate) written_files: Vec<PathBuf>,
}

#[derive(Clone)]
pub(crate) enum Sink {
    /// The next command, or the report after the last one.
    Onward,
    /// The report.
    Errors,
    File(Rc<File>),
}

impl Default for Streams {
    fn default() -> Self {
        Self {
            stdin: None,
            shares_stdin: false,
            stdout: Sink::Onward,
            stderr: Sink::Errors,
            written_files: Vec::new(),
        }
    }
}

impl Streams {
    /// What the commands inside a subshell with these streams start from.
    pub(crate) fn for_inner_commands(&self) -> Self {
        Self {
            stdin: self.stdin.clone(),
            shares_stdin: self.stdin.is_some(),
            stdout: self.stdout.clone(),
            stderr: self.stderr.clone(),
            written_files: Vec::new(),
        }
    }

    /// What a command at `index` in a pipeline of `count` starts from, if these are the shell's.
    pub(crate) fn for_stage(&self, index: usize, count: usize) -> Self {
        let mut streams = self.for_inner_commands();
        if index > 0 {
            (streams.stdin, streams.shares_stdin) = (None, false);
        }
        if index + 1 < count {
            streams.stdout = Sink::Onward;
            // Onward is now the next command, where a subshell's `2>&1` did not mean to go.
            if matches!(streams.stderr, Sink::Onward) {
                streams.stderr = Sink::Errors;
            }
        }
        streams
    }

    /// Applies `redirects` from left to right.
    pub(crate) fn redirected(
        mut self,
        redirects: &[Redirect],
        cwd: &Path,
    ) -> Result<Self, ShellError> {
        for redirect in redirects {
            self.apply(redirect, cwd)?;
        }
        Ok(self)
    }

    fn apply(&mut self, redirect: &Redirect, cwd: &Path) -> Result<(), ShellError> {
        let Redirect {
            descriptor,
            operator,
            target,
        } = redirect;
        let unsupported = || {
            let number = descriptor.map_or(String::new(), |number| number.to_string());
            ShellError::UnsupportedRedirect(format!("{number}{operator}{}", target.text))
        };
        let [target] = &expand(target, cwd)?[..] else {
            return Err(ShellError::AmbiguousRedirect(target.text.clone()));
        };
        let path = cwd.join(target);
        let sink = match (*operator, target.as_str()) {
            ("<", _) if descriptor.is_none_or(|number| number == 0) => {
                self.stdin = Some(Rc::new(open(&path, OpenOptions::new().read(true))?));
                self.shares_stdin = false;
                return Ok(());
            }
            ("<" | "<<" | "<&", _) => return Err(unsupported()),
            (">&", "1") | (_, "/dev/stdout") => self.stdout.clone(),
            (">&", "2") | (_, "/dev/stderr") => self.stderr.clone(),
            (">&", _) if descriptor.is_some() || target == "-" || target.parse::<u32>().is_ok() => {
                return Err(unsupported());
            }
            _ => {
                let append = operator.ends_with(">>");
                let file = open(
                    &path,
                    OpenOptions::new()
                        .create(true)
                        .write(true)
                        .append(append)
                        .truncate(!append),
                )?;
                self.written_files.push(path);
                Sink::File(Rc::new(file))
            }
        };
        match descriptor {
            None if operator.starts_with('&')
                || (*operator == ">&" && target != "1" && target != "2") =>
            {
                (self.stdout, self.stderr) = (sink.clone(), sink)
            }
            None | Some(1) => self.stdout = sink,
            Some(2) => self.stderr = sink,
            Some(_) => return Err(unsupported()),
        }
        Ok(())
    }
}

/// Opens without waiting for the other end of a FIFO, since no timeout could end that wait.
fn open(path: &Path, options: &mut OpenOptions) -> Result<File, ShellError> {
    let opened = options
        .custom_flags(OFlag::O_NONBLOCK.bits())
        .open(path)
        .and_then(|file| {
            set_nonblocking(&file, false)?;
            Ok(file)
        });
    opened.map_err(|error| ShellError::Open(path.to_owned(), error))
}
