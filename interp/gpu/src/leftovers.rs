//! What a test leaves in its context, so that the next can have that context as new.

use std::collections::HashSet;

/// The runtime's functions whose effects end with the test, or are undone here, by how their names
/// start. A test that links any other may have changed the device, and its process is not reused.
const HARMLESS: [&str; 21] = [
    "__cudaP",
    "cudaDeviceCanAccess",
    "cudaDeviceGet",
    "cudaDeviceSynchronize",
    "cudaDriverGet",
    "cudaEvent",
    "cudaFree",
    "cudaFunc",
    "cudaGetDevice",
    "cudaGetError",
    "cudaGetLastError",
    "cudaGetSymbol",
    "cudaLaunch",
    "cudaMemGetInfo",
    "cudaMemcpy",
    "cudaMemset",
    "cudaOccupancy",
    "cudaPeek",
    "cudaPointerGet",
    "cudaRuntimeGet",
    "cudaStream",
];
/// The same, by their whole names.
const TRACKED: [&str; 6] = [
    "cudaHostAlloc",
    "cudaMalloc",
    "cudaMallocHost",
    "cudaMallocManaged",
    "cudaMallocPitch",
    "cudaSetDevice",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    Memory,
    HostMemory,
    Stream,
    Event,
}

#[derive(Default)]
pub(crate) struct Leftovers {
    live: HashSet<(Resource, usize)>,
    changed_device: bool,
}

impl Leftovers {
    pub(crate) fn linked(&mut self, function: &str) {
        let harmless = HARMLESS.iter().any(|start| function.starts_with(start))
            && !function.contains("Capture")
            && !function.starts_with("cudaStreamSetAttribute")
            && !function.starts_with("cudaStreamCopyAttributes");
        self.changed_device |= !harmless && !TRACKED.contains(&function);
    }

    pub(crate) fn created(&mut self, kind: Resource, handle: usize) {
        self.live.insert((kind, handle));
    }

    pub(crate) fn destroyed(&mut self, kind: Resource, handle: usize) {
        self.live.remove(&(kind, handle));
    }

    /// Each thing to destroy, with the function that does it; `None` if that would not be enough.
    pub(crate) fn into_calls(self) -> Option<impl Iterator<Item = (&'static str, usize)>> {
        let destroyer = |kind| match kind {
            Resource::Memory => "cudaFree",
            Resource::HostMemory => "cudaFreeHost",
            Resource::Stream => "cudaStreamDestroy",
            Resource::Event => "cudaEventDestroy",
        };
        (!self.changed_device).then(|| {
            self.live
                .into_iter()
                .map(move |(kind, handle)| (destroyer(kind), handle))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_can_be_undone_allows_reuse() {
        let calls_after = |function| {
            let mut leftovers = Leftovers::default();
            leftovers.linked(function);
            leftovers.created(Resource::Memory, 1);
            leftovers.created(Resource::Stream, 2);
            leftovers.destroyed(Resource::Memory, 1);
            leftovers.into_calls().map(Vec::from_iter)
        };
        assert_eq!(
            calls_after("cudaMemcpyAsync"),
            Some(vec![("cudaStreamDestroy", 2)])
        );
        for function in [
            "cudaDeviceSetLimit",
            "cudaSetDeviceFlags",
            "cudaMallocArray",
            "cudaStreamBeginCapture",
            "cuInit",
        ] {
            assert_eq!(calls_after(function), None, "{function}");
        }
    }
}
