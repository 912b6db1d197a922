//! All integration tests, in one executable.

mod cases;
mod support;
