//! Compares exit statuses with the real FileCheck 22, over generated cases.

use crate::generate::{self, Case};
use crate::support::{llvm_tool, run, seeds};
use std::path::Path;
use std::process::{Command, Stdio};

/// `None` if LLVM has no verdict: it crashes on some cases, and takes exponential time on others.
fn llvm_status(filecheck: &Path, folder: &Path, case: &Case) -> Option<u8> {
    std::fs::write(folder.join("check"), &case.check).unwrap();
    std::fs::write(folder.join("input"), &case.input).unwrap();
    let status = Command::new("timeout")
        .arg("2")
        .arg(filecheck)
        .args(["check", "--disable-symbolication"])
        .args(&case.arguments)
        .current_dir(folder)
        .env_remove("FILECHECK_OPTS")
        .stdin(std::fs::File::open(folder.join("input")).unwrap())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .unwrap();
    status
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .filter(|&code| code <= 2)
}

#[test]
fn exit_status_agrees_with_llvm() {
    let filecheck = llvm_tool("FileCheck");
    let folder = tempfile::tempdir().unwrap();
    let (mut by_status, mut undecided, mut wrong) = ([0_usize; 3], 0, 0);
    for seed in seeds(600) {
        let case = generate::case(seed);
        let arguments: Vec<_> = case.arguments.iter().map(String::as_str).collect();
        let ours = run(&arguments, &case.check, &case.input).0.exit_code;
        let Some(theirs) = llvm_status(&filecheck, folder.path(), &case) else {
            undecided += 1;
            continue;
        };
        by_status[usize::from(theirs)] += 1;
        if ours != theirs {
            wrong += 1;
            let tail = &case.input[case
                .input
                .floor_char_boundary(case.input.len().saturating_sub(200))..];
            println!(
                "seed {seed}: ours {ours}, LLVM {theirs}: {arguments:?} {:?} on {tail:?}",
                case.check
            );
        }
    }
    println!("LLVM exited 0, 1 and 2 on {by_status:?} cases, and gave no verdict on {undecided}");
    assert_eq!(wrong, 0, "exit statuses differ");
    let total: usize = by_status.iter().sum();
    assert!(
        by_status.iter().all(|&count| count > total / 20) && undecided < total / 50,
        "the cases are lopsided"
    );
}
