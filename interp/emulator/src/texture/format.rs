//! The formats of texels.

use crate::status::{Result, Status, require};

/// `cudaChannelFormatDesc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct ChannelFormat {
    pub(crate) bits: [u32; 4],
    pub(crate) kind: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Format {
    pub(crate) number: Number,
    /// Of one channel.
    pub(crate) bytes: usize,
    pub(crate) channels: usize,
    /// Whether its integers are always read as fractions.
    pub(crate) is_normalized: bool,
}

/// Runs of kinds and of views have formats with these many channels in turn.
const CHANNELS: [usize; 3] = [1, 2, 4];

impl ChannelFormat {
    /// Whether it is compressed, packed or planar, none of which is emulated.
    pub(crate) fn is_exotic(self) -> bool {
        matches!(self.kind, 4 | 17..=31)
    }
}

impl Format {
    pub(crate) fn of(ChannelFormat { bits, kind }: ChannelFormat) -> Result<Self> {
        let channels = bits.iter().take_while(|&&each| each == bits[0]).count();
        let (bytes, normalized) = (bits[0] as usize / 8, (kind as usize).wrapping_sub(5));
        let (number, suits) = match kind {
            0 => (Number::Signed, true),
            1 => (Number::Unsigned, true),
            2 => (Number::Float, bytes > 1),
            5..=16 => (
                [Number::Unsigned, Number::Signed][normalized / 6],
                channels == CHANNELS[normalized % 3] && bytes == normalized / 3 % 2 + 1,
            ),
            _ => return Err(Status::InvalidChannelDescriptor),
        };
        let is_regular = matches!(bits[0], 8 | 16 | 32)
            && CHANNELS.contains(&channels)
            && bits[channels..].iter().all(|&each| each == 0);
        require(suits && is_regular, Status::InvalidChannelDescriptor)?;
        Ok(Self {
            number,
            bytes,
            channels,
            is_normalized: kind > 2,
        })
    }

    /// That of a `cudaResourceViewFormat` which is not compressed.
    pub(crate) fn of_view(view: u32) -> Option<Self> {
        use Number::{Float, Signed, Unsigned};
        const RUNS: [(Number, usize); 8] = [
            (Unsigned, 1),
            (Signed, 1),
            (Unsigned, 2),
            (Signed, 2),
            (Unsigned, 4),
            (Signed, 4),
            (Float, 2),
            (Float, 4),
        ];
        let index = view.checked_sub(1)? as usize;
        let &(number, bytes) = RUNS.get(index / 3)?;
        Some(Self {
            number,
            bytes,
            channels: CHANNELS[index % 3],
            is_normalized: false,
        })
    }

    /// Of a texel.
    pub(crate) fn size(self) -> usize {
        self.bytes * self.channels
    }
}
