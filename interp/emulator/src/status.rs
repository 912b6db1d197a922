//! The values of `cudaError_t` that the emulated runtime returns.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    InvalidValue = 1,
    MemoryAllocation = 2,
    InvalidConfiguration = 9,
    InvalidPitchValue = 12,
    InvalidSymbol = 13,
    InvalidMemcpyDirection = 21,
    MissingConfiguration = 52,
    InvalidDeviceFunction = 98,
    InvalidDevice = 101,
    UnsupportedLimit = 215,
    InvalidResourceHandle = 400,
    IllegalState = 401,
    NotReady = 600,
    IllegalAddress = 700,
    Assert = 710,
    HostMemoryAlreadyRegistered = 712,
    HostMemoryNotRegistered = 713,
    MisalignedAddress = 716,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
    NotSupported = 801,
    StreamCaptureUnsupported = 900,
    StreamCaptureInvalidated = 901,
    StreamCaptureUnmatched = 903,
    StreamCaptureUnjoined = 904,
    StreamCaptureImplicit = 906,
    CapturedEvent = 907,
    InvalidClusterSize = 912,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Status>;

/// `Ok` if `holds`, else `otherwise`.
pub(crate) fn require(holds: bool, otherwise: Status) -> Result {
    holds.then_some(()).ok_or(otherwise)
}

impl Status {
    /// A kernel's fault, in the words of `cudaGetErrorString` and `cudaGetErrorName`.
    pub(crate) fn describe_fault(self) -> String {
        let text = match self {
            Self::IllegalAddress => "an illegal memory access was encountered",
            Self::Assert => "device-side assert triggered",
            Self::MisalignedAddress => "misaligned address",
            _ => "unspecified launch failure",
        };
        format!("{text} (cudaError{self:?})")
    }
}
