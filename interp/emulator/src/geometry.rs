//! The sizes of a launch, and positions within them.

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Dim3(pub(crate) u32, pub(crate) u32, pub(crate) u32);

impl Dim3 {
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
