//! All integration tests, in one executable.

mod cases;
mod command;
mod differential;
mod fuzz;
mod generate;
mod limits;
mod lint;
mod reports;
mod support;
mod tolerance;
mod verify;
mod verify_differential;
