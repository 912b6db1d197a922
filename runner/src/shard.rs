//! `--shard`: which part of the tests this job runs.

use std::str::FromStr;

/// One of `count` parts of a selection. `index` starts at 1.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum ShardError {
    #[error("expected INDEX/COUNT, such as 2/4, or `auto`")]
    Syntax,
    #[error("shard {index} is not between 1 and {count}")]
    OutOfRange { index: usize, count: usize },
    #[error("the Slurm array is not one even range: give the shard as INDEX/COUNT")]
    UnevenArray,
    #[error(
        "this is no Slurm array task, nor a parallel job of GitLab, CircleCI or Buildkite: give INDEX/COUNT"
    )]
    NoScheduler,
}

impl Shard {
    pub(crate) fn new(index: usize, count: usize) -> Result<Self, ShardError> {
        match (1..=count).contains(&index) {
            true => Ok(Self { index, count }),
            false => Err(ShardError::OutOfRange { index, count }),
        }
    }

    /// The shard that a job scheduler's variables give this job.
    fn from_scheduler(variable: impl Fn(&str) -> Option<usize>) -> Result<Self, ShardError> {
        if let (Some(id), Some(count)) = (
            variable("SLURM_ARRAY_TASK_ID"),
            variable("SLURM_ARRAY_TASK_COUNT"),
        ) {
            let first = variable("SLURM_ARRAY_TASK_MIN").unwrap_or(0);
            let step = variable("SLURM_ARRAY_TASK_STEP").unwrap_or(1).max(1);
            let last = first + count.saturating_sub(1) * step;
            if variable("SLURM_ARRAY_TASK_MAX").is_some_and(|max| max != last) {
                return Err(ShardError::UnevenArray);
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
        found.unwrap_or(Err(ShardError::NoScheduler))
    }
}

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Self, ShardError> {
        if text == "auto" {
            return Self::from_scheduler(|name| std::env::var(name).ok()?.parse().ok());
        }
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let (index, count) = numbers.ok_or(ShardError::Syntax)?;
        Self::new(index, count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slurm(values: [usize; 5]) -> Result<Shard, ShardError> {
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
