//! Which of the discovered tests run, and in what order.

use std::cmp::Reverse;
use std::str::FromStr;

use anyhow::{Result, ensure};

use crate::cli::{Order, SelectionArgs};
use crate::discovery::Test;
use crate::history::History;

/// One of `count` parts of a selection. `index` starts at 1.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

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

impl Shard {
    pub(crate) fn new(index: usize, count: usize) -> Result<Self, String> {
        match (1..=count).contains(&index) {
            true => Ok(Self { index, count }),
            false => Err(format!("shard {index} is not between 1 and {count}")),
        }
    }

    /// The shard that a job scheduler's variables give this job.
    fn from_scheduler(variable: impl Fn(&str) -> Option<usize>) -> Result<Self, String> {
        if let (Some(id), Some(count)) = (
            variable("SLURM_ARRAY_TASK_ID"),
            variable("SLURM_ARRAY_TASK_COUNT"),
        ) {
            let first = variable("SLURM_ARRAY_TASK_MIN").unwrap_or(0);
            let step = variable("SLURM_ARRAY_TASK_STEP").unwrap_or(1).max(1);
            let last = first + count.saturating_sub(1) * step;
            if variable("SLURM_ARRAY_TASK_MAX").is_some_and(|max| max != last) {
                return Err(
                    "the Slurm array is not one even range: give the shard as INDEX/COUNT".into(),
                );
            }
            return Self::new(id.saturating_sub(first) / step + 1, count);
        }
        let schedulers = [
            ("CI_NODE_INDEX", "CI_NODE_TOTAL", 0),
            ("CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 1),
            ("BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 1),
        ];
        let found = schedulers.iter().find_map(|(index, count, offset)| {
            Some(Self::new(variable(index)? + offset, variable(count)?))
        });
        found.unwrap_or_else(|| Err("this is no Slurm array task, nor a parallel job of GitLab, CircleCI or Buildkite: give INDEX/COUNT".into()))
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "auto" {
            return Self::from_scheduler(|name| std::env::var(name).ok()?.parse().ok());
        }
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let (index, count) = numbers.ok_or("expected INDEX/COUNT, such as 2/4, or `auto`")?;
        Self::new(index, count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slurm(values: [usize; 5]) -> Result<Shard, String> {
        let names = ["ID", "COUNT", "MIN", "MAX", "STEP"];
        Shard::from_scheduler(|name| {
            Some(
                values[names
                    .iter()
                    .position(|suffix| name == format!("SLURM_ARRAY_TASK_{suffix}"))?],
            )
        })
    }

    #[test]
    fn slurm_arrays_may_start_anywhere() {
        assert_eq!(slurm([0, 4, 0, 3, 1]), Shard::new(1, 4));
        assert_eq!(slurm([4, 4, 1, 4, 1]), Shard::new(4, 4));
        assert_eq!(slurm([20, 3, 10, 30, 10]), Shard::new(2, 3));
        assert!(slurm([2, 3, 1, 7, 1]).is_err());
        assert!(Shard::from_scheduler(|_| None).is_err());
    }
}
