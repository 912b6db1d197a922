//! Why a kernel or a variable cannot be put on a device.

use std::path::PathBuf;

use warplit_base::target::ProbeError;

/// The names in it are as in the source.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error(
        "kernel '{0}' has no device code: the device side never instantiated it, as happens when \
         it, its launch or its address sits under a __CUDA_ARCH__ guard"
    )]
    NoDeviceCode(String),
    #[error(
        "cannot link kernel '{kernel}': '{missing}', used by '{user}'{file}, has no definition for the device"
    )]
    Undefined {
        kernel: String,
        missing: String,
        user: String,
        /// Such as " in a.cu".
        file: String,
    },
    #[error("it calls '{0}' of the device runtime, which needs a GPU")]
    DeviceRuntime(String),
    #[error("it calls the device runtime, and the toolkit has no libcudadevrt.a")]
    NoDeviceRuntime,
    #[error("cannot compile kernel '{kernel}'{}: {cause}", if *.emulated { " for the CPU" } else { "" })]
    Compile {
        kernel: String,
        emulated: bool,
        cause: Box<Error>,
    },
    #[error("'{0}' has no definition for the device, and libdevice has none either")]
    NotInLibdevice(String),
    #[error("cannot read {}", .0.display())]
    Unreadable(PathBuf),
    #[error("device variable '{0}' has no definition that can be laid out")]
    NoLayout(String),
    #[error("there is no memory for the device variable '{0}'")]
    NoMemory(String),
    #[error("a __managed__ variable needs a GPU: {0}")]
    ManagedWithoutGpu(ProbeError),
    #[error("cannot allocate the __managed__ variable '{0}'")]
    Managed(String),
    #[error("it was compiled for {arch}, and the GPU is sm_{sm}; leave out --cuda-gpu-arch")]
    TooNew { arch: String, sm: u32 },
    /// The driver rejected the PTX, and this is its log.
    #[error("{0}")]
    Assembler(String),
    #[error(transparent)]
    Llvm(#[from] warplit_llvm::Error),
    /// Not reported, since the script gets the runtime's own error code.
    #[error("the CUDA runtime is failing")]
    Runtime,
}

/// The result of a step towards a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;
