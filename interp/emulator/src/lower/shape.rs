//! What a launch must know about a compiled kernel.

use serde::{Deserialize, Serialize};

use crate::geometry::Dim3;
use crate::run::warp::LANES;
use crate::run::watch::Sites;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SharedVariable {
    pub(crate) name: String,
    pub(crate) size: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// The offset and the size of each, among the packed arguments.
    pub(crate) parameters: Vec<(usize, usize)>,
    /// That of each, in the buffer of a launch from device code.
    pub(crate) alignments: Vec<usize>,
    /// The kernels that it may launch.
    pub(crate) children: Vec<String>,
    /// Whether it calls the device runtime, and whether it frees memory through that.
    pub(crate) calls_runtime: bool,
    pub(super) frees: bool,
    /// The static ones, in the order of their addresses.
    pub(crate) shared: Vec<SharedVariable>,
    /// In a block, which `__launch_bounds__` may lower.
    pub(crate) max_threads: u32,
    /// The sides that `__cluster_dims__` gives, if any.
    pub(crate) cluster: Vec<u32>,
    /// Whether a thread may wait for another. If so the entry runs one thread or one warp, else
    /// whole blocks.
    pub(crate) needs_fibers: bool,
    /// Whether each warp runs as vector code. Such code is for one size of block.
    pub(crate) is_lockstep: bool,
    /// Whether it reads the registers that tell a block's place in its cluster.
    pub(crate) knows_cluster: bool,
    pub(crate) uses_tensor_cores: bool,
    /// Whether it may spin on memory or on the clock.
    pub(crate) polls: bool,
    /// Whether it tells `run::watch` of its accesses.
    pub(crate) is_watched: bool,
    /// Whether it has a fence or a volatile store, by which it may tell the host of its results.
    pub(crate) signals: bool,
    /// Whether it has an atomic operation whose scope takes in the host.
    pub(crate) is_open_to_host: bool,
    /// Its accesses, if it is watched.
    pub(crate) sites: Sites,
    pub(crate) stack_size: usize,
    /// How many it has with its checks, before it is optimised.
    pub(crate) instructions: u32,
    /// How many pairs of an address and a size the table of literals has.
    pub(crate) literals: usize,
    pub(crate) refusals: Vec<String>,
}

impl Shape {
    /// Of the packed arguments.
    pub(crate) fn arguments_size(&self) -> usize {
        self.parameters
            .last()
            .map_or(0, |(offset, size)| offset + size)
    }

    /// How many threads of a block take turns, and how many of those each fiber runs.
    pub(crate) fn turns(&self, block: Dim3) -> (usize, usize) {
        match (self.needs_fibers, self.is_lockstep) {
            (false, _) => (1, 1),
            (true, false) => (block.count() as usize, 1),
            (true, true) => (block.count() as usize, LANES),
        }
    }

    /// Whether one call of the entry may run several blocks, one after another.
    pub(crate) fn runs_in_batches(&self) -> bool {
        (self.is_lockstep || !self.needs_fibers) && !self.polls && !self.knows_cluster
    }

    pub(crate) fn static_shared_size(&self) -> usize {
        self.shared.iter().map(|variable| variable.size).sum()
    }
}
