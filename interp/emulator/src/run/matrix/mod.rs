//! Tensor cores. Each lane offers a frame on its stack with its fragments, and then waits for its
//! warp. The last to offer one makes the whole product, and writes each lane's part into its frame.

mod floats;
mod format;
pub(crate) mod layout;
mod sums;

use super::fiber::Thread;
use super::warp::LANES;
use crate::access::Span;
use layout::{Element, Product, Shape, Variant};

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
        Thread::running().on_large_stack(|| plans[index].run_fastest(&frames));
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
        let Product {
            shape,
            elements,
            variant,
        } = self.product;
        if (shape, elements[3]) == (Shape(8, 8, 4), Element::F64)
            && !matches!(variant, Variant::Rounded(_))
        {
            return small_doubles(frames);
        }
        for which in 0..3 {
            let (places, matrix) = (&self.places[which][..], &mut self.matrices[which][..]);
            let offset = FRAME[which] as usize;
            match elements[which].bits() {
                1 => gather::<1>(frames, offset, places, matrix),
                4 => gather::<4>(frames, offset, places, matrix),
                8 => gather::<8>(frames, offset, places, matrix),
                16 => gather::<16>(frames, offset, places, matrix),
                32 => gather::<32>(frames, offset, places, matrix),
                _ => gather::<64>(frames, offset, places, matrix),
            }
        }
        let [a, b, c, d] = &mut self.matrices;
        sums::multiply(self.product, [a, b, c], d);
        match elements[3].bits() {
            16 => scatter::<2>(frames, &self.places[3], d),
            32 => scatter::<4>(frames, &self.places[3], d),
            _ => scatter::<8>(frames, &self.places[3], d),
        }
    }
}

/// Collects a matrix from the fragments at `offset` in the frames.
#[inline(always)]
fn gather<const BITS: usize>(
    frames: &[Span; LANES],
    offset: usize,
    places: &[u16],
    matrix: &mut [u64],
) {
    for (frame, places) in frames.iter().zip(places.chunks_exact(places.len() / LANES)) {
        let fragment = frame.part(offset, places.len() * BITS / 8);
        for (index, &place) in places.iter().enumerate() {
            let at = index * BITS / 8;
            matrix[usize::from(place)] = match BITS {
                64 => fragment.read(at),
                32 => fragment.read::<u32>(at).into(),
                16 => fragment.read::<u16>(at).into(),
                _ => {
                    u64::from(fragment.read::<u8>(at)) >> (index * BITS % 8)
                        & u64::MAX >> (64 - BITS)
                }
            };
        }
    }
}

/// Gives each frame its part of D.
#[inline(always)]
fn scatter<const BYTES: usize>(frames: &[Span; LANES], places: &[u16], d: &[u64]) {
    for (frame, places) in frames.iter().zip(places.chunks_exact(places.len() / LANES)) {
        let mut fragment = [0; (FRAME[4] - FRAME[3]) as usize];
        for (bytes, &place) in fragment.chunks_exact_mut(BYTES).zip(places) {
            bytes.copy_from_slice(&d[usize::from(place)].to_le_bytes()[..BYTES]);
        }
        deliver(*frame, fragment);
    }
}

#[inline(always)]
fn deliver<T: Copy>(frame: Span, fragment: T) {
    frame.write(FRAME[3] as usize, fragment);
    frame.write(FRAME[4] as usize, 1u32);
}

/// The one shape that `wmma` has for doubles is too small to be worth collecting.
#[inline(always)]
fn small_doubles(frames: &[Span; LANES]) {
    let mut right = [[0.0; 8]; 4];
    for (lane, frame) in frames.iter().enumerate() {
        right[lane % 4][lane / 4] = frame.read(FRAME[1] as usize);
    }
    for group in frames.as_chunks::<4>().0 {
        let mut row = [[0.0f64; 2]; 4];
        for (pair, frame) in row.iter_mut().zip(group) {
            *pair = frame.read(FRAME[2] as usize);
        }
        for (frame, others) in group.iter().zip(&right) {
            let own: f64 = frame.read(FRAME[0] as usize);
            for (sum, &other) in row.as_flattened_mut().iter_mut().zip(others) {
                *sum = own.mul_add(other, *sum);
            }
        }
        for (pair, &frame) in row.into_iter().zip(group) {
            deliver(frame, pair);
        }
    }
}
