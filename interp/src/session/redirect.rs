//! `.>`, `.2>`, `.&>` and their kin.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use super::commands::{expand, unquote};
use crate::bridge::guard;

/// For standard output and error: the descriptor that each redirection in force replaced.
#[derive(Default)]
pub(super) struct Redirections([Vec<OwnedFd>; 2]);

fn current(stream: usize) -> io::Result<OwnedFd> {
    if stream == 0 {
        io::stdout().as_fd().try_clone_to_owned()
    } else {
        io::stderr().as_fd().try_clone_to_owned()
    }
}

fn point(stream: usize, at: &OwnedFd) -> io::Result<()> {
    guard::flush_streams();
    Ok(if stream == 0 {
        nix::unistd::dup2_stdout(at)
    } else {
        nix::unistd::dup2_stderr(at)
    }?)
}

impl Redirections {
    pub(super) fn apply(&mut self, command: &str) -> Result<(), String> {
        let (which, rest) = command.split_once('>').unwrap_or_default();
        let (append, name) = rest
            .strip_prefix('>')
            .map_or((false, rest), |name| (true, name));
        let name = expand(unquote(name.trim()));
        let streams = match which {
            "2" => 1..2,
            "&" => 0..2,
            _ => 0..1,
        };
        let mut redirect = || {
            let target = match name.as_str() {
                "" => {
                    return streams.clone().try_for_each(|stream| {
                        self.0[stream]
                            .pop()
                            .map_or(Ok(()), |before| point(stream, &before))
                    });
                }
                "&1" => current(0)?,
                "&2" => current(1)?,
                path => File::options()
                    .create(true)
                    .write(true)
                    .append(append)
                    .truncate(!append)
                    .open(path)?
                    .into(),
            };
            streams.clone().try_for_each(|stream| {
                self.0[stream].push(current(stream)?);
                point(stream, &target)
            })
        };
        redirect().map_err(|error| format!("cannot redirect to '{name}': {error}"))
    }

    pub(super) fn restore(&mut self) {
        for (stream, replaced) in self.0.iter_mut().enumerate() {
            if let Some(first) = replaced.drain(..).next() {
                let _ = point(stream, &first);
            }
        }
    }
}
