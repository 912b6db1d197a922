//! Which tests run, in what order, and on which machine.

use crate::support::{Project, Run};

fn project() -> Project {
    Project::new(&[
        ("s/a.C", "RUN: true"),
        ("s/b.C", "RUN: sleep 0.5"),
        ("s/c.C", "RUN: false"),
    ])
}

#[test]
fn filters_choose_by_name() {
    let project = project();
    project
        .run(&["s", "--filter", "[AC]\\.", "--filter-out=:: c"])
        .exits(0)
        .gives(&["PASS a.C"])
        .says("Excluded: 2");
    Run::of(
        project
            .command(&["s", "--filter=a"])
            .env("LIT_OPTS", "--filter 'c\\.' --xfail 'x;c.C'"),
    )
    .exits(0)
    .gives(&["XFAIL c.C"]);
    project
        .run(&["s/c.C", "--ignore-fail"])
        .exits(0)
        .gives(&["FAIL c.C"]);
    project
        .run(&["s/c.C", "--unsupported=s :: c.C", "--show-unsupported"])
        .exits(0)
        .says("Unsupported Tests (1):");
}

#[test]
fn an_empty_selection_is_an_error() {
    let project = project();
    project
        .run(&["s", "--filter=nothing"])
        .exits(2)
        .says("none of the 3 tests");
    project
        .run(&["s", "--filter=nothing", "--allow-empty-runs"])
        .exits(0);
    project.run(&["s", "--filter-failed"]).exits(2);
    project.run(&["tmp"]).exits(2).says("found no tests in tmp");
    project.run(&["s", "missing"]).exits(2).says("missing");
}

#[test]
fn failed_and_slow_tests_start_first() {
    let project = project();
    assert_eq!(
        project.run(&["s", "-j1"]).results(),
        ["PASS a.C", "PASS b.C", "FAIL c.C"]
    );
    assert_eq!(
        project
            .run(&["s", "-j1", "--time-tests=1"])
            .says("s: s :: b.C")
            .results(),
        ["FAIL c.C", "PASS b.C", "PASS a.C"]
    );
    project.run(&["s", "--filter-failed"]).gives(&["FAIL c.C"]);
    project
        .run(&["s", "-j1", "--max-failures=1"])
        .exits(1)
        .gives(&["FAIL c.C"])
        .says("Skipped: 2");
}

#[test]
fn max_time_stops_the_running_test() {
    let project = Project::new(&[("s/a.C", "RUN: sleep 600")]);
    project
        .run(&["s", "--max-time=0.2", "-o", "r.json"])
        .exits(0)
        .says("reached --max-time");
    project
        .run(&["merge", "r.json"])
        .exits(2)
        .says("1 tests unfinished");
}

#[test]
fn shards_merge_only_when_all_are_there() {
    let project = project();
    project
        .run(&["s", "--num-shards=4", "--run-shard=3", "-o", "3.json"])
        .gives(&["FAIL c.C"]);
    project
        .run(&["s", "--shard=1/4", "-o", "1.json"])
        .gives(&["PASS a.C"]);
    let slurm = [("ID", "1"), ("COUNT", "4"), ("MIN", "0")]
        .map(|(name, value)| (format!("SLURM_ARRAY_TASK_{name}"), value));
    Run::of(
        project
            .command(&["s", "--shard=auto", "-o", "2.json"])
            .envs(slurm),
    )
    .gives(&["PASS b.C"]);
    project
        .run(&["merge", "1.json", "3.json"])
        .exits(2)
        .says("shard 2, 4 of 4");
    project.run(&["s", "--shard=4/4", "-o", "4.json"]).exits(0);
    let all = ["merge", "1.json", "2.json", "3.json", "4.json"];
    project
        .run(&[&all[..], &["-o", "all.json"]].concat())
        .exits(1)
        .gives(&["PASS a.C", "PASS b.C", "FAIL c.C"]);
    assert!(
        project.json("all.json")["tests"][2]["output"]
            .as_str()
            .unwrap()
            .contains("$ false")
    );
    project
        .run(&[&all[..], &["1.json"]].concat())
        .exits(2)
        .says("same shard");
    project.write("s/d.C", "RUN: true");
    project.run(&["s", "--shard=4/4", "-o", "4.json"]).exits(0);
    project.run(&all).exits(2).says("not shards of one run");
    project
        .run(&["merge", "s/a.C"])
        .exits(2)
        .says("cannot use s/a.C");
    project.run(&["s", "--shard=5/4"]).exits(2);
}

#[test]
fn a_device_that_is_demanded_must_be_there() {
    let project = project();
    Run::of(
        project
            .command(&["s", "--device=gpu"])
            .env("CUDA_VISIBLE_DEVICES", ""),
    )
    .exits(2)
    .says("--device gpu: ");
    project
        .run(&["s", "--device=none", "--sanitize"])
        .exits(2)
        .says("--sanitize needs a GPU");
    project
        .run(&["s", "--cuda-path=tmp"])
        .exits(2)
        .says("--cuda-path: ");
}
