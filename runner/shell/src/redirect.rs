//! Where a command's three streams go.

use std::fs::{File, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use nix::fcntl::OFlag;

use crate::ShellError;
use crate::descriptor::set_nonblocking;
use crate::parse::Redirect;
use crate::words::expand;

pub(crate) struct Streams {
    /// `None`: the previous command's output.
    pub(crate) stdin: Option<File>,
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

impl Streams {
    /// Applies `redirects` from left to right.
    pub(crate) fn open(redirects: &[Redirect], cwd: &Path) -> Result<Self, ShellError> {
        let mut streams = Self {
            stdin: None,
            stdout: Sink::Onward,
            stderr: Sink::Errors,
            written_files: Vec::new(),
        };
        for redirect in redirects {
            streams.apply(redirect, cwd)?;
        }
        Ok(streams)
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
                self.stdin = Some(open(&path, OpenOptions::new().read(true))?);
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
