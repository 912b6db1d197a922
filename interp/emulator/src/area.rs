//! The bytes that a copy or a set works on.

/// Slices of rows of bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    pub(crate) start: usize,
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) depth: usize,
    /// From one row to the next.
    pub(crate) pitch: usize,
    /// From one slice to the next.
    pub(crate) slice_pitch: usize,
}

impl Area {
    pub(crate) fn row(start: usize, size: usize) -> Self {
        Self::plane(start, size, size, 1)
    }

    pub(crate) fn plane(start: usize, pitch: usize, width: usize, height: usize) -> Self {
        Self {
            start,
            width,
            height,
            depth: 1,
            pitch,
            slice_pitch: 0,
        }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0 || self.depth == 0
    }

    pub(crate) fn is_row(self) -> bool {
        self.height == 1 && self.depth == 1
    }

    /// From its first byte to its last.
    pub(crate) fn span(self) -> usize {
        if self.is_empty() {
            return 0;
        }
        let slices = (self.depth - 1).saturating_mul(self.slice_pitch);
        let rows = (self.height - 1).saturating_mul(self.pitch);
        slices.saturating_add(rows).saturating_add(self.width)
    }

    /// Whether it has no gaps.
    pub(crate) fn is_dense(self) -> bool {
        self.span() == self.width * self.height * self.depth
    }

    /// How far each row is from the start.
    pub(crate) fn row_offsets(self) -> impl Iterator<Item = usize> {
        let slices = (0..self.depth).map(move |slice| slice * self.slice_pitch);
        slices.flat_map(move |first| (0..self.height).map(move |row| first + row * self.pitch))
    }
}
