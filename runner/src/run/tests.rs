//! Whole runs on a machine with pretended GPUs.

use std::collections::BTreeMap;

use super::*;
use crate::outcome::Code;

/// Runs a test for each source on GPUs of these architectures. Returns the outcomes in that order.
fn run_on(architectures: &[u32], options: &[&str], sources: &[&str]) -> Vec<Outcome> {
    let folder = tempfile::tempdir().unwrap();
    for (index, source) in sources.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.C")), source).unwrap();
    }
    let args = options
        .iter()
        .map(Into::into)
        .chain([folder.path().into()])
        .collect();
    let args = crate::cli::parse("warplit".as_ref(), args, false)
        .unwrap()
        .run;
    let tests = crate::discovery::discover(&args.paths, &args.config_options()).unwrap();
    let session = Session {
        machine: Machine::with_gpus(architectures),
        ..Session::new(&args, None).unwrap()
    };
    let mut outcomes = BTreeMap::new();
    session
        .run(&Vec::from_iter(&tests), |test, outcome, _| {
            drop(outcomes.insert(&test.name, outcome))
        })
        .unwrap();
    outcomes.into_values().collect()
}

fn codes(outcomes: &[Outcome]) -> Vec<Code> {
    outcomes.iter().map(|outcome| outcome.code).collect()
}

#[test]
fn a_test_sees_only_the_gpus_that_suit_it() {
    let test = |requires, visible| {
        format!("REQUIRES: {requires}\nRUN: printenv CUDA_VISIBLE_DEVICES | grep -x {visible}")
    };
    let sources = [
        test("sm_90", "GPU-90"),
        test("cuda-runtime && !sm_90", "GPU-75"),
        test("multi-gpu", "GPU-75,GPU-90"),
        test("sm_100-or-newer", "none"),
    ];
    let outcomes = run_on(&[75, 90], &[], &sources.each_ref().map(String::as_str));
    assert_eq!(
        codes(&outcomes),
        [Code::Pass, Code::Pass, Code::Pass, Code::Unsupported]
    );
}

#[test]
fn tests_that_may_not_share_a_gpu_never_meet() {
    let test = |requires| {
        format!("REQUIRES: {requires}\nRUN: sh -c 'mkdir held && sleep 0.05 && rmdir held'")
    };
    assert_eq!(
        codes(&run_on(
            &[90],
            &["-j4", "--gpu-jobs=1"],
            &[&*test("cuda-runtime"); 4]
        )),
        [Code::Pass; 4]
    );
    assert_eq!(
        codes(&run_on(&[90], &["-j4"], &[&*test("exclusive-gpu"); 4])),
        [Code::Pass; 4]
    );
}

#[test]
fn a_failure_in_a_reused_context_is_tried_again_alone() {
    let sources = [
        "REQUIRES: cuda-runtime\nRUN: sh -c 'test -e \"$0\" || ! touch \"$0\"' %t",
        "REQUIRES: cuda-runtime\nRUN: false",
    ];
    assert_eq!(
        codes(&run_on(&[90], &[], &sources)),
        [Code::Fail, Code::Fail]
    );
    let outcomes = run_on(&[90], &["--reuse-context"], &sources);
    assert_eq!(codes(&outcomes), [Code::Pass, Code::Fail]);
    assert!(outcomes[0].warnings[0].message.contains("reused context"));
}
