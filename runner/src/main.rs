//! The `warplit` binary.

fn main() {}
