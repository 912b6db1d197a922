//! Why a command line is refused.

use crate::text::printable;
use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub(crate) enum OptionError {
    #[error("option '{}' {reason}", printable(.option))]
    Invalid {
        option: Vec<u8>,
        reason: &'static str,
    },
    #[error("two check files, '{}' and '{}'; the input goes on standard input or in --input-file", .0.display(), printable(.1))]
    TwoCheckFiles(PathBuf, Vec<u8>),
    #[error("supplied prefix {rule}: '{}'", printable(.prefix.as_bytes()))]
    Prefix { prefix: String, rule: &'static str },
    #[error("'{}' includes itself", printable(.0))]
    RecursiveFile(Vec<u8>),
    #[error("cannot read '{}': {}", printable(.0), .1)]
    UnreadableFile(Vec<u8>, io::Error),
}
