//! Sets of bytes.

/// The bytes that one position of a regex accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ByteSet([u64; 4]);

impl ByteSet {
    pub(crate) fn of(byte: u8) -> Self {
        let mut set = Self::default();
        set.insert(byte);
        set
    }

    #[inline]
    pub(crate) fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    pub(crate) fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub(crate) fn complement(self) -> Self {
        Self(self.0.map(|word| !word))
    }

    /// Adds the other case of each ASCII letter.
    pub(crate) fn with_both_cases(mut self) -> Self {
        // `A..=Z` and `a..=z` sit 32 bits apart in the second word.
        const UPPER: u64 = 0x07ff_fffe;
        let letters = (self.0[1] | self.0[1] >> 32) & UPPER;
        self.0[1] |= letters | letters << 32;
        self
    }

    pub(crate) fn bytes(self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(move |&byte| self.contains(byte))
    }

    /// How many bytes at the start of `text` are in the set.
    #[inline]
    pub(crate) fn run_length(&self, text: &[u8]) -> usize {
        let outside = text.iter().position(|&byte| !self.contains(byte));
        outside.unwrap_or(text.len())
    }
}
