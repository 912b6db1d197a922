//! The sizes of a launch, and positions within them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[repr(C)]
pub(crate) struct Dim3(pub(crate) u32, pub(crate) u32, pub(crate) u32);

impl Dim3 {
    pub(crate) const ONE: Self = Self(1, 1, 1);

    pub(crate) fn sides(self) -> [u32; 3] {
        [self.0, self.1, self.2]
    }

    fn combine(self, other: Self, how: impl Fn(u32, u32) -> u32) -> Self {
        Self(
            how(self.0, other.0),
            how(self.1, other.1),
            how(self.2, other.2),
        )
    }

    /// Of a position, that of the tile of `size` that it is in. Of a size, how many tiles fit it.
    pub(crate) fn tiled(self, size: Self) -> Self {
        self.combine(size, |own, side| own / side)
    }

    /// A position within its tile of `size`.
    pub(crate) fn within(self, size: Self) -> Self {
        self.combine(size, |own, side| own % side)
    }

    /// The numbers of all that are in the `number`th tile of `size`.
    pub(crate) fn members(self, size: Self, number: u64) -> impl Iterator<Item = u64> {
        let corner = self
            .tiled(size)
            .position(number)
            .combine(size, |a, b| a * b);
        let member = move |rank| corner.combine(size.position(rank), |a, b| a + b);
        (0..size.count()).map(move |rank| self.number_of(member(rank)))
    }

    /// The inverse of [`Self::position`].
    pub(crate) fn number_of(self, at: Self) -> u64 {
        let row = u64::from(at.2) * u64::from(self.1) + u64::from(at.1);
        row * u64::from(self.0) + u64::from(at.0)
    }

    pub(crate) fn count(self) -> u64 {
        u64::from(self.0) * u64::from(self.1) * u64::from(self.2)
    }

    /// Whether each side is at least 1, and no more than its limit.
    pub(crate) fn fits(self, limits: [u32; 3]) -> bool {
        let mut sides = [self.0, self.1, self.2].into_iter().zip(limits);
        sides.all(|(side, limit)| (1..=limit).contains(&side))
    }

    /// The position of the one that is `number`th.
    pub(crate) fn position(self, number: u64) -> Self {
        let (width, height) = (u64::from(self.0), u64::from(self.1));
        Self(
            (number % width) as u32,
            (number / width % height) as u32,
            (number / width / height) as u32,
        )
    }
}

impl std::fmt::Display for Dim3 {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "({},{},{})", self.0, self.1, self.2)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub(crate) grid: Dim3,
    pub(crate) block: Dim3,
    pub(crate) dynamic_shared: usize,
}
