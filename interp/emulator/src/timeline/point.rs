//! Which pieces of work are sure to come before another.

/// A set of pieces of work, which are numbered from 1 as they are given. All that lie further back
/// than its mask reaches count as members, so a race with those is missed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Point {
    latest: u64,
    /// Bit `i` is set if the work `latest - i` is not a member.
    missing: u128,
}

impl Point {
    /// All work that has been given so far, or ever will be.
    pub(crate) const EVERYTHING: Self = Self {
        latest: u64::MAX,
        missing: 0,
    };

    fn missing_at(self, latest: u64) -> u128 {
        let newer = u32::try_from(latest - self.latest).unwrap_or(u32::MAX);
        !(!self.missing).checked_shl(newer).unwrap_or(0)
    }

    /// The work that is in either.
    pub(crate) fn join(self, other: Self) -> Self {
        let latest = self.latest.max(other.latest);
        let missing = self.missing_at(latest) & other.missing_at(latest);
        Self { latest, missing }
    }

    /// With the work `number` too, which is newer than any that there is.
    pub(super) fn and(self, number: u64) -> Self {
        let missing = match self.latest < number {
            true => self.missing_at(number) & !1,
            false => 0,
        };
        Self {
            latest: number,
            missing,
        }
    }

    pub(super) fn includes(self, number: u64) -> bool {
        let age = self.latest.checked_sub(number);
        age.is_some_and(|age| age >= u128::BITS.into() || self.missing >> age & 1 == 0)
    }
}

/// The place of some work in the order of the streams, and in that of its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Turn {
    /// What was given to a stream, and all that comes before it.
    pub(super) given: Point,
    /// The nodes of that which come before this one.
    pub(super) nodes: Point,
}

impl Turn {
    /// For the work that comes next in its stream.
    pub(crate) fn point(self) -> Point {
        self.given
    }

    /// For a node that comes after both, which are of one launch of a graph.
    pub(crate) fn join(self, other: Self) -> Self {
        let nodes = self.nodes.join(other.nodes);
        Self { nodes, ..self }
    }

    pub(super) fn number(self) -> u64 {
        self.given.latest
    }

    pub(super) fn includes(self, earlier: Self) -> bool {
        match self.number() == earlier.number() {
            true => self.nodes.includes(earlier.nodes.latest),
            false => self.given.includes(earlier.number()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_has_what_led_to_it_and_what_is_long_past() {
        let first = Point::default().and(1);
        let (left, right) = (first.and(2), first.and(3));
        let members = |point: Point| [1, 2, 3, 4].map(|number| point.includes(number));
        assert_eq!(members(right), [true, false, true, false]);
        assert_eq!(members(left.join(right)), [true, true, true, false]);
        assert_eq!(members(right.and(131)), [true, true, true, false]);
        assert_eq!(members(Point::EVERYTHING.and(4)), [true; 4]);
        assert!(!Point::EVERYTHING.and(4).includes(5));
    }
}
