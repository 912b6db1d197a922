//! How device code trades the accuracy of `float` arithmetic for speed.

use warplit_llvm::target::{
    APPROXIMATE_DIVISION, APPROXIMATE_SQUARE_ROOT, FAST_FUNCTIONS, FLUSH_TO_ZERO, NO_FUSION,
};

/// nvcc's floating-point options. The default is nvcc's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MathMode {
    /// `--ftz`: denormal `float`s count as zero.
    pub flush_to_zero: bool,
    /// `--prec-div`: a division of `float`s is correctly rounded.
    pub exact_division: bool,
    /// `--prec-sqrt`: `sqrtf` is correctly rounded.
    pub exact_square_root: bool,
    /// `--fmad`: a product and a sum may be rounded once.
    pub fused_multiply_add: bool,
    /// `sinf` means `__sinf`, and so on. Only `--use_fast_math` sets it.
    pub fast_functions: bool,
}

impl Default for MathMode {
    fn default() -> Self {
        Self {
            flush_to_zero: false,
            exact_division: true,
            exact_square_root: true,
            fused_multiply_add: true,
            fast_functions: false,
        }
    }
}

impl MathMode {
    /// `--use_fast_math`.
    pub const FAST: Self = Self {
        flush_to_zero: true,
        exact_division: false,
        exact_square_root: false,
        fused_multiply_add: true,
        fast_functions: true,
    };

    /// For the device side. They mark each function with the mode, which the linker of kernels
    /// acts on, so that code compiled in different modes can be linked.
    pub(crate) fn clang_flags(self) -> Vec<String> {
        let marks = [
            (self.flush_to_zero, FLUSH_TO_ZERO),
            (!self.exact_division, APPROXIMATE_DIVISION),
            (!self.exact_square_root, APPROXIMATE_SQUARE_ROOT),
            (!self.fused_multiply_add, NO_FUSION),
            (self.fast_functions, FAST_FUNCTIONS),
        ];
        let marks = marks.into_iter().filter(|&(wanted, _)| wanted);
        marks
            .flat_map(|(_, mark)| ["-Xclang", "-default-function-attr", "-Xclang", mark])
            .chain((!self.fused_multiply_add).then_some("-ffp-contract=off"))
            .map(String::from)
            .collect()
    }
}
