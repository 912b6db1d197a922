//! Stops a run: on a signal, or at a limit. Waiting tests see it through a descriptor.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::descriptor::set_nonblocking;

/// A request to stop. Its descriptor becomes readable once it is set.
pub struct Cancel {
    interrupted: Arc<AtomicBool>,
    limit_reached: AtomicBool,
    reader: PipeReader,
    writer: PipeWriter,
}

impl Cancel {
    /// One that only [`set`](Self::set) sets.
    pub fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        set_nonblocking(&reader, true)?;
        Ok(Self {
            interrupted: Arc::default(),
            limit_reached: AtomicBool::new(false),
            reader,
            writer,
        })
    }

    /// One that SIGINT, SIGTERM and SIGHUP also set.
    ///
    /// A repeated signal changes nothing: `timeout` and some CI systems send each one twice.
    pub fn on_signals() -> io::Result<Self> {
        let cancel = Self::new()?;
        for signal in [SIGINT, SIGTERM]
            .into_iter()
            .chain((!is_ignored(SIGHUP)).then_some(SIGHUP))
        {
            signal_hook::flag::register(signal, cancel.interrupted.clone())?;
            signal_hook::low_level::pipe::register(signal, cancel.writer.try_clone()?)?;
        }
        Ok(cancel)
    }

    /// Stops the run because it reached a limit, such as `--max-failures`.
    pub fn set(&self) {
        if !self.limit_reached.swap(true, Ordering::SeqCst) {
            let _ = (&self.writer).write(&[0]);
        }
    }

    /// Forgets a limit that an earlier run reached.
    pub fn reset(&self) {
        if self.limit_reached.swap(false, Ordering::SeqCst) {
            let _ = (&self.reader).read(&mut [0]);
        }
    }

    /// Whether the run is to stop, for either reason.
    pub fn is_set(&self) -> bool {
        self.was_interrupted() || self.limit_reached.load(Ordering::SeqCst)
    }

    /// Whether a signal arrived.
    pub fn was_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::SeqCst)
    }
}

/// Whether the signal was ignored when we started, as `nohup` arranges.
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

impl AsFd for Cancel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}
