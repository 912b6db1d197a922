//! Messages between our processes: a length, a postcard value, and perhaps descriptors.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{self, ControlMessage, ControlMessageOwned, MsgFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::process;

/// One end of a socket between two of our processes.
#[derive(Debug)]
pub struct Channel(UnixStream);

impl Channel {
    /// Both ends of a new channel.
    pub fn pair() -> io::Result<(Self, Self)> {
        UnixStream::pair().map(|(near, far)| (Self(near), Self(far)))
    }

    /// Sends one message.
    pub fn send(&self, message: &impl Serialize) -> io::Result<()> {
        self.send_with(message, &[])
    }

    /// Sends one message, and descriptors with it.
    pub fn send_with(&self, message: &impl Serialize, fds: &[BorrowedFd]) -> io::Result<()> {
        let mut frame = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
        let length = frame.len() as u64 - 8;
        frame[..8].copy_from_slice(&length.to_le_bytes());
        let numbers: Vec<_> = fds.iter().map(AsRawFd::as_raw_fd).collect();
        let rights = [ControlMessage::ScmRights(&numbers)];
        let mut sent = 0;
        while sent < frame.len() {
            let control = if sent == 0 && !fds.is_empty() {
                &rights[..]
            } else {
                &[]
            };
            let rest = [IoSlice::new(&frame[sent..])];
            match socket::sendmsg::<()>(
                self.0.as_raw_fd(),
                &rest,
                control,
                MsgFlags::MSG_NOSIGNAL,
                None,
            ) {
                Err(Errno::EINTR) => {}
                written => sent += written?,
            }
        }
        Ok(())
    }

    /// Waits for one message.
    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<T> {
        self.receive_with().map(|(message, _)| message)
    }

    /// Waits for one message, and takes the descriptors that came with it.
    pub fn receive_with<T: DeserializeOwned>(&self) -> io::Result<(T, Vec<OwnedFd>)> {
        let mut length = [0; 8];
        let (received, fds) = loop {
            match self.start_of_frame(&mut length) {
                Err(Errno::EINTR) => {}
                start => break start?,
            }
        };
        (&self.0).read_exact(&mut length[received..])?;
        let mut payload = vec![0; u64::from_le_bytes(length) as usize];
        (&self.0).read_exact(&mut payload)?;
        Ok((
            postcard::from_bytes(&payload).map_err(io::Error::other)?,
            fds,
        ))
    }

    fn start_of_frame(&self, length: &mut [u8]) -> nix::Result<(usize, Vec<OwnedFd>)> {
        let mut control = nix::cmsg_space!([i32; 4]);
        let mut buffers = [IoSliceMut::new(length)];
        let flags = MsgFlags::MSG_CMSG_CLOEXEC;
        let start =
            socket::recvmsg::<()>(self.0.as_raw_fd(), &mut buffers, Some(&mut control), flags)?;
        let numbers = start.cmsgs()?.flat_map(|message| match message {
            ControlMessageOwned::ScmRights(numbers) => numbers,
            _ => Vec::new(),
        });
        Ok((
            start.bytes,
            numbers.map(process::received_descriptor).collect(),
        ))
    }

    /// Whether there is something to read.
    pub fn is_ready(&self) -> bool {
        poll(
            &mut [PollFd::new(self.as_fd(), PollFlags::POLLIN)],
            PollTimeout::ZERO,
        ) == Ok(1)
    }

    /// Waits until either has something to read, and says whether `other` still has nothing.
    pub fn is_ready_before(&self, other: &Self) -> bool {
        let mut both = [self, other].map(|channel| PollFd::new(channel.as_fd(), PollFlags::POLLIN));
        while poll(&mut both, PollTimeout::NONE) == Err(Errno::EINTR) {}
        both[1].any() != Some(true)
    }

    /// Whether the other end is closed.
    pub fn has_hung_up(&self) -> bool {
        poll(
            &mut [PollFd::new(self.as_fd(), PollFlags::empty())],
            PollTimeout::ZERO,
        ) == Ok(1)
    }

    /// Waits until there is something to read. False if a signal came first.
    pub fn wait(&self) -> bool {
        poll(
            &mut [PollFd::new(self.as_fd(), PollFlags::POLLIN)],
            PollTimeout::NONE,
        )
        .is_ok()
    }
}

impl<T: Into<UnixStream>> From<T> for Channel {
    fn from(socket: T) -> Self {
        Self(socket.into())
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
