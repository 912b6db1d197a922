//! The values of `cudaError_t` that the emulated runtime returns.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    InvalidValue = 1,
    MemoryAllocation = 2,
    InvalidConfiguration = 9,
    InvalidPitchValue = 12,
    InvalidSymbol = 13,
    InvalidChannelDescriptor = 20,
    InvalidMemcpyDirection = 21,
    InvalidFilterSetting = 26,
    InvalidNormSetting = 27,
    MissingConfiguration = 52,
    InvalidDeviceFunction = 98,
    NoDevice = 100,
    InvalidDevice = 101,
    UnsupportedLimit = 215,
    PeerAccessUnsupported = 217,
    InvalidResourceHandle = 400,
    IllegalState = 401,
    LossyQuery = 402,
    NotReady = 600,
    IllegalAddress = 700,
    PeerAccessAlreadyEnabled = 704,
    PeerAccessNotEnabled = 705,
    Assert = 710,
    HostMemoryAlreadyRegistered = 712,
    HostMemoryNotRegistered = 713,
    MisalignedAddress = 716,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
    NotPermitted = 800,
    NotSupported = 801,
    StreamCaptureUnsupported = 900,
    StreamCaptureInvalidated = 901,
    StreamCaptureMerge = 902,
    StreamCaptureUnmatched = 903,
    StreamCaptureUnjoined = 904,
    StreamCaptureIsolation = 905,
    StreamCaptureImplicit = 906,
    CapturedEvent = 907,
    StreamCaptureWrongThread = 908,
    GraphExecUpdateFailure = 910,
    InvalidClusterSize = 912,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Status>;

/// `Ok` if `holds`, else `otherwise`.
pub(crate) fn require(holds: bool, otherwise: Status) -> Result {
    holds.then_some(()).ok_or(otherwise)
}

/// The commonest demand: that an argument makes sense.
pub(crate) fn valid(holds: bool) -> Result {
    require(holds, Status::InvalidValue)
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
