//! What LLVM refuses to do.

/// A step of LLVM's failed. The texts are LLVM's own.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A package's bitcode cannot be read.
    #[error("the compiler sent damaged bitcode")]
    DamagedBitcode,
    /// IR that we wrote or edited is not valid.
    #[error("{0}")]
    InvalidIr(String),
    /// Two modules cannot be joined.
    #[error("{0}")]
    Link(String),
    /// The optimiser or a code generator rejected the code.
    #[error("{0}")]
    Backend(String),
    /// The JIT cannot load an object or find a symbol.
    #[error("{0}")]
    Jit(String),
    /// An object file, which is named, cannot be linked.
    #[error("cannot link {0}: {1}")]
    Native(String, crate::NativeError),
}

impl From<inkwell::builder::BuilderError> for Error {
    fn from(error: inkwell::builder::BuilderError) -> Self {
        Self::InvalidIr(error.to_string())
    }
}

/// The result of a step of LLVM's.
pub type Result<T, E = Error> = std::result::Result<T, E>;
