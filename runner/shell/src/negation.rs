//! `not`, `not --crash` and `!`.

use crate::Status;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Negation {
    Not,
    NotCrash,
    Bang,
}

impl Negation {
    pub(crate) fn spelling(self) -> &'static str {
        match self {
            Self::Not => "not",
            Self::NotCrash => "not --crash",
            Self::Bang => "!",
        }
    }
}

/// Whether a command with this status passes under these negations. As with LLVM's `not`, a crash
/// is not the failure that a plain `not` expects.
pub(crate) fn passes(negations: &[Negation], status: Status) -> bool {
    let mut passed = status == Status::Exited(0);
    let mut crashed = matches!(status, Status::Signaled(_));
    let mut unexpected_crash = false;
    for negation in negations.iter().rev() {
        unexpected_crash |= crashed && *negation == Negation::Not;
        passed = if *negation == Negation::NotCrash {
            crashed
        } else {
            !passed
        };
        crashed = false;
    }
    passed && !unexpected_crash
}

#[cfg(test)]
mod tests {
    use super::Negation::{Bang, Not, NotCrash};
    use super::*;

    #[test]
    fn a_crash_passes_only_where_it_is_asked_for() {
        let statuses = [Status::Exited(0), Status::Exited(3), Status::Signaled(11)];
        for (negations, expected) in [
            (&[][..], [true, false, false]),
            (&[Not], [false, true, false]),
            (&[Not, Not], [true, false, false]),
            (&[Not, Not, Not], [false, true, false]),
            (&[NotCrash], [false, false, true]),
            (&[Not, NotCrash], [true, true, false]),
            (&[Bang], [false, true, true]),
        ] {
            assert_eq!(statuses.map(|status| passes(negations, status)), expected);
        }
    }
}
