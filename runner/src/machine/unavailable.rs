//! Why the machine lacks something.

use std::path::PathBuf;
use std::sync::Arc;

use warplit_interp::{ProbeError, ToolkitError};

/// Why a feature does not hold.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Unavailable {
    #[error("{0}")]
    Toolkit(Arc<ToolkitError>),
    #[error("{0}")]
    Gpu(Arc<ProbeError>),
    #[error("the run is emulated (--device cpu)")]
    Emulated,
    #[error("the run does not have --device cpu")]
    NotEmulated,
    #[error("the run has --device none")]
    NoDevice,
    #[error("only one GPU is visible")]
    OneGpu,
    #[error("CUDA_VISIBLE_DEVICES names none of them")]
    NoneVisible,
    #[error("the GPU is sm_{0}")]
    Architecture(u32),
    #[error("the toolkit is CUDA {0}.{1}")]
    Version(u32, u32),
    #[error("the toolkit in {} lacks it", .0.display())]
    Library(PathBuf),
}

/// An option of the command line asks for something that the machine lacks.
#[derive(Debug, thiserror::Error)]
#[error("{option}: {why}")]
pub(crate) struct UnmetDemand {
    pub(super) option: &'static str,
    pub(super) why: Unavailable,
}
