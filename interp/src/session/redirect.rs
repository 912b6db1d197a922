//! `.>`, `.2>`, `.&>` and their kin.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use super::commands::{expand, unquote};
use warplit_host::guard;

#[derive(Clone, Copy)]
enum Stream {
    Output,
    Error,
}

impl Stream {
    const BOTH: [Self; 2] = [Self::Output, Self::Error];

    fn current(self) -> io::Result<OwnedFd> {
        match self {
            Self::Output => io::stdout().as_fd().try_clone_to_owned(),
            Self::Error => io::stderr().as_fd().try_clone_to_owned(),
        }
    }

    fn point_at(self, target: &OwnedFd) -> io::Result<()> {
        guard::flush_streams();
        Ok(match self {
            Self::Output => nix::unistd::dup2_stdout(target),
            Self::Error => nix::unistd::dup2_stderr(target),
        }?)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot redirect to '{name}': {cause}")]
pub(super) struct RedirectError {
    name: String,
    cause: io::Error,
}

/// For each stream: the descriptor that each redirection in force replaced.
#[derive(Default)]
pub(super) struct Redirections([Vec<OwnedFd>; 2]);

impl Redirections {
    pub(super) fn apply(&mut self, command: &str) -> Result<(), RedirectError> {
        let (which, rest) = command.split_once('>').unwrap_or_default();
        let (append, name) = rest
            .strip_prefix('>')
            .map_or((false, rest), |name| (true, name));
        let name = expand(unquote(name.trim()));
        let streams: &[Stream] = match which {
            "2" => &[Stream::Error],
            "&" => &Stream::BOTH,
            _ => &[Stream::Output],
        };
        let mut file = File::options();
        file.create(true)
            .write(true)
            .append(append)
            .truncate(!append);
        match name.as_str() {
            "" => self.pop(streams),
            "&1" => self.push(streams, Stream::Output.current()),
            "&2" => self.push(streams, Stream::Error.current()),
            path => self.push(streams, file.open(path).map(OwnedFd::from)),
        }
        .map_err(|cause| RedirectError { name, cause })
    }

    fn push(&mut self, streams: &[Stream], target: io::Result<OwnedFd>) -> io::Result<()> {
        let target = target?;
        for &stream in streams {
            self.0[stream as usize].push(stream.current()?);
            stream.point_at(&target)?;
        }
        Ok(())
    }

    fn pop(&mut self, streams: &[Stream]) -> io::Result<()> {
        for &stream in streams {
            if let Some(before) = self.0[stream as usize].pop() {
                stream.point_at(&before)?;
            }
        }
        Ok(())
    }

    pub(super) fn restore(&mut self) {
        for stream in Stream::BOTH {
            if let Some(first) = self.0[stream as usize].drain(..).next() {
                let _ = stream.point_at(&first);
            }
        }
    }
}
