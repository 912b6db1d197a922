//! Tensor cores. Each lane offers a frame on its stack with its fragments, and then waits for its
//! warp. The last to offer one makes the whole product, and writes each lane's part into its frame.

mod floats;
mod format;
pub(crate) mod layout;
mod sums;

use super::fiber::Thread;
use super::warp::LANES;
use crate::access::Span;
use layout::Product;

/// Where a frame has A, B, C and D, then a word that is set once D is there, and then its end.
pub(crate) const FRAME: [u32; 6] = [0, 64, 96, 128, 160, 168];

/// A product, with what is worked out once for it.
struct Plan {
    code: u64,
    product: Product,
    places: [Vec<u16>; 4],
    /// The bits of each element of A, B, C and D.
    matrices: [Vec<u64>; 4],
}

#[derive(Clone, Copy, Default)]
struct Warp {
    code: u64,
    /// A bit for each lane that has offered its frame.
    present: u32,
    frames: [usize; LANES],
}

/// Those of a block.
#[derive(Default)]
pub(super) struct TensorCores {
    warps: Vec<Warp>,
    plans: Vec<Plan>,
}

pub(super) extern "C" fn offer(code: u64, rank: u32, frame: usize) {
    let mut cores = Thread::running().block.tensor_cores.borrow_mut();
    let TensorCores { warps, plans } = &mut *cores;
    let (number, lane) = (rank as usize / LANES, rank as usize % LANES);
    if warps.len() <= number {
        warps.resize(number + 1, Warp::default());
    }
    let warp = &mut warps[number];
    // Lanes that disagree never make a whole warp, and find that out from their frames.
    if std::mem::replace(&mut warp.code, code) != code {
        warp.present = 0;
    }
    warp.frames[lane] = frame;
    warp.present |= 1 << lane;
    if warp.present == u32::MAX {
        warp.present = 0;
        let known = plans.iter().position(|plan| plan.code == code);
        let index = known.unwrap_or_else(|| {
            plans.push(Plan::new(code));
            plans.len() - 1
        });
        #[allow(unsafe_code)]
        // SAFETY: each lane waits for the warp with its frame alive, and stops the kernel if it
        // is let go before the product is made.
        let frames = warp
            .frames
            .map(|start| unsafe { Span::new(start, FRAME[5] as usize) });
        plans[index].run_fastest(&frames);
    }
}

impl Plan {
    fn new(code: u64) -> Self {
        let product = Product::decode(code);
        let places = [0, 1, 2, 3].map(|which| product.places(which));
        let matrices = places.each_ref().map(|all| vec![0; all.len()]);
        Self {
            code,
            product,
            places,
            matrices,
        }
    }

    fn run_fastest(&mut self, frames: &[Span; LANES]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            #[allow(unsafe_code)]
            // SAFETY: the processor has those features.
            return unsafe { self.run_with_vectors(frames) };
        }
        self.run(frames);
    }

    /// All that it calls is inlined, and so compiled with these features.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma")]
    fn run_with_vectors(&mut self, frames: &[Span; LANES]) {
        self.run(frames);
    }

    #[inline(always)]
    fn run(&mut self, frames: &[Span; LANES]) {
        for which in 0..3 {
            match self.product.elements[which].bits() {
                1 => self.gather::<1>(which, frames),
                4 => self.gather::<4>(which, frames),
                8 => self.gather::<8>(which, frames),
                16 => self.gather::<16>(which, frames),
                32 => self.gather::<32>(which, frames),
                _ => self.gather::<64>(which, frames),
            }
        }
        let [a, b, c, d] = &mut self.matrices;
        sums::multiply(self.product, [a, b, c], d);
        let (places, bits) = (&self.places[3], self.product.elements[3].bits());
        for (frame, places) in frames.iter().zip(places.chunks_exact(places.len() / LANES)) {
            for (index, &place) in places.iter().enumerate() {
                let (offset, value) = (
                    FRAME[3] as usize + index * bits as usize / 8,
                    d[usize::from(place)],
                );
                match bits {
                    16 => frame.write(offset, value as u16),
                    32 => frame.write(offset, value as u32),
                    _ => frame.write(offset, value),
                }
            }
            frame.write(FRAME[4] as usize, 1u32);
        }
    }

    #[inline(always)]
    fn gather<const BITS: usize>(&mut self, which: usize, frames: &[Span; LANES]) {
        let (places, matrix) = (&self.places[which], &mut self.matrices[which]);
        for (frame, places) in frames.iter().zip(places.chunks_exact(places.len() / LANES)) {
            for (index, &place) in places.iter().enumerate() {
                let offset = FRAME[which] as usize + index * BITS / 8;
                matrix[usize::from(place)] = match BITS {
                    64 => frame.read(offset),
                    32 => frame.read::<u32>(offset).into(),
                    16 => frame.read::<u16>(offset).into(),
                    _ => {
                        u64::from(frame.read::<u8>(offset)) >> (index * BITS % 8)
                            & u64::MAX >> (64 - BITS)
                    }
                };
            }
        }
    }
}
