//! Which of the discovered tests run, and in what order.

use std::cmp::Reverse;

use anyhow::{Result, ensure};

use crate::cli::{Order, SelectionArgs};
use crate::discovery::Test;
use crate::history::History;

pub(crate) struct Selection<'a> {
    /// In the order in which they start.
    pub(crate) tests: Vec<&'a Test>,
    /// How many tests the filters chose, over all shards.
    pub(crate) before_sharding: usize,
}

pub(crate) fn select<'a>(
    discovered: &'a [Test],
    args: &SelectionArgs,
    history: &History,
) -> Result<Selection<'a>> {
    let matches =
        |regex: &fancy_regex::Regex, test: &Test| regex.is_match(&test.name).unwrap_or(false);
    let mut tests: Vec<&Test> = (discovered.iter())
        .filter(|test| {
            args.filter
                .as_ref()
                .is_none_or(|regex| matches(regex, test))
        })
        .filter(|test| {
            !args
                .filter_out
                .as_ref()
                .is_some_and(|regex| matches(regex, test))
        })
        .filter(|test| !args.filter_failed || history.get(test).failed)
        .collect();
    ensure!(
        !tests.is_empty() || args.allow_empty_runs,
        "the filters leave none of the {} tests{} (--allow-empty-runs permits this)",
        discovered.len(),
        if args.filter_failed {
            ", or none failed last time"
        } else {
            ""
        },
    );
    let before_sharding = tests.len();
    // By name and before any reordering, so that machines with different histories agree.
    if let Some(shard) = args.shard {
        tests = tests
            .into_iter()
            .skip(shard.index - 1)
            .step_by(shard.count)
            .collect();
    }
    match args.order {
        Order::Lexical => {}
        Order::Random => fastrand::shuffle(&mut tests),
        Order::Smart => tests.sort_by_cached_key(|test| {
            let last = history.get(test);
            Reverse((last.failed, last.microseconds))
        }),
    }
    tests.truncate(args.max_tests.map_or(usize::MAX, Into::into));
    Ok(Selection {
        tests,
        before_sharding,
    })
}
