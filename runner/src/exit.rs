//! The exit statuses of a run.

/// No test failed.
pub(crate) const SUCCESS: u8 = 0;
/// A test failed, timed out, could not be run, or passed unexpectedly.
pub(crate) const FAILURE: u8 = 1;
/// The run itself is unusable: bad options or config, no test selected, a missing GPU or shard.
pub(crate) const UNUSABLE: u8 = 2;
/// A signal, such as Ctrl-C's, ended the run early.
pub(crate) const INTERRUPTED: u8 = 130;
