//! FileCheck as a program of its own, which starts without loading LLVM.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    warplit_filecheck::main(std::env::args_os().skip(1))
}
