//! A kernel's calls of the device runtime, by which it launches others.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::fault::position;
use super::fiber::Thread;
use super::services::{Service, passed, service};
use crate::access::Span;
use crate::geometry::Dim3;

pub(crate) const SERVICE: &str = "wl.device_runtime";
pub(crate) const MAX_ARGUMENTS: usize = 6;

macro_rules! calls {
    ($($name:ident)*) => {
        /// A function of the device runtime, named as it is after `cuda`.
        #[derive(Clone, Copy, PartialEq)]
        #[repr(u32)]
        pub(crate) enum Call { $($name),* }

        const CALLS: &[(&str, Call)] = &[$((stringify!($name), Call::$name)),*];
    };
}

calls! {
    GetParameterBuffer LaunchDevice GetLastError PeekAtLastError GetErrorName GetErrorString
    StreamCreateWithFlags StreamDestroy StreamWaitEvent EventCreateWithFlags EventRecord
    EventRecordWithFlags EventDestroy Malloc Free MemcpyAsync MemsetAsync GetDevice GetDeviceCount
    DeviceGetAttribute DeviceGetLimit FuncGetAttributes OccupancyMaxActiveBlocksPerMultiprocessor
    OccupancyMaxActiveBlocksPerMultiprocessorWithFlags
}

impl Call {
    pub(crate) fn named(symbol: &str) -> Option<Self> {
        let name = symbol.strip_prefix("__cudaCDP2")?;
        let name = name.strip_suffix("_ptsz").unwrap_or(name);
        Some(CALLS.iter().find(|(known, _)| *known == name)?.1)
    }

    pub(crate) fn frees(self) -> bool {
        self == Self::Free
    }
}

/// What device code has for the address of a kernel. No host stub is there.
pub(crate) fn address_of_kernel(name: &str) -> usize {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    (hasher.finish() as usize | 1 << 63) & !15
}

/// The thread that makes a call.
pub(crate) struct Caller<'t>(&'t Thread);

impl Caller<'_> {
    /// The thread's index, and its block's.
    pub(crate) fn position(&self) -> [Dim3; 2] {
        position(self.0)
    }

    /// `None` unless they are all in one object that it may use.
    pub(crate) fn bytes(&self, address: usize, size: usize) -> Option<Span> {
        let rest = self.0.rest(address).filter(|rest| rest.size() >= size);
        rest.map(|rest| rest.part(0, size))
    }

    /// As `malloc` in a kernel.
    pub(crate) fn allocate(&self, size: usize) -> usize {
        super::services::malloc(size)
    }
}

/// Answers the calls of one grid.
pub(crate) trait DeviceRuntime: Send + Sync {
    fn answer(&self, caller: &Caller, call: Call, arguments: [usize; MAX_ARGUMENTS]) -> usize;
}

passed!(Int32: Call);

pub(super) fn services() -> Vec<Service> {
    vec![service!(
        "wl.device_runtime",
        answer(_, _, _, _, _, _, _),
        Any
    )]
}

extern "C" fn answer(
    call: Call,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> usize {
    let thread = Thread::running();
    let runtime = thread.block.launch.ledger.runtime.as_ref();
    let runtime = runtime.expect("a kernel that calls it is launched with one");
    runtime.answer(&Caller(thread), call, [a, b, c, d, e, f])
}
