//! The level of a mipmap that gradients choose.

use super::{Bound, Misuse, Shape};

/// The hardware's estimate of a vector's length.
fn length(vector: [f32; 3]) -> f32 {
    let mut sides = vector.map(f32::abs);
    sides.sort_by(f32::total_cmp);
    sides[2] + sides[1] * (11.0 / 32.0) + sides[0] * 0.25
}

impl Bound {
    /// The level at which the coordinates' changes along two axes are a texel long.
    pub(crate) fn level_for(&self, shape: Shape, changes: [[f32; 3]; 2]) -> Result<f32, Misuse> {
        if self.sampler()?.sampling.anisotropy > 1 {
            return Err(Misuse::Anisotropic);
        } else if shape.is_cube() && self.levels.len() > 1 {
            return Err(Misuse::CubeGradients);
        }
        let [a, b]: [[f32; 3]; 2] = changes.map(|change| {
            std::array::from_fn(|axis| change[axis] * self.levels[0].sides[axis] as f32)
        });
        let diagonal = |sign: f32| {
            length(std::array::from_fn(|axis| a[axis] + sign * b[axis])) * (11.0 / 16.0)
        };
        Ok(length(a)
            .max(length(b))
            .max(diagonal(1.0))
            .max(diagonal(-1.0))
            .log2())
    }
}
