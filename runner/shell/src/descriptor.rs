//! Settings of file descriptors that `std` does not offer.

use std::io;
use std::os::fd::AsFd;

use nix::fcntl::{FcntlArg, OFlag, fcntl};

pub(crate) fn set_nonblocking(descriptor: impl AsFd, on: bool) -> io::Result<()> {
    let mut flags = OFlag::from_bits_retain(fcntl(&descriptor, FcntlArg::F_GETFL)?);
    flags.set(OFlag::O_NONBLOCK, on);
    fcntl(&descriptor, FcntlArg::F_SETFL(flags))?;
    Ok(())
}
