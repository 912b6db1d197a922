//! The blocks of one cluster, which run on one core and see each other's shared memory. A launch
//! with no clusters has clusters of one block.

use std::sync::Arc;

use super::block::{Block, Progress};
use super::fiber::Thread;
use super::services::{Service, service};
use super::surroundings::{Extent, Surroundings};
use super::watch::{BlockWatch, Watch};
use super::{Cause, Compiled, Fault, Launch, services, shared};

/// By rank.
pub(super) struct Cluster(pub(super) Vec<Block>);

impl Cluster {
    /// The cluster `number`. If it is one block, that runs `count` blocks in turn.
    pub(super) fn new(
        launch: &Arc<Launch>,
        version: &Arc<Compiled>,
        (number, count): (u64, u32),
        watch: Option<&Arc<Watch>>,
    ) -> Result<Self, Fault> {
        let surroundings = |block| {
            let watch = watch.map(|watch| watch.block(block));
            Surroundings::new(launch, version, block, watch)
        };
        let blocks = launch.geometry.grid.members(launch.cluster_size(), number);
        let mut all = blocks.map(surroundings).collect::<Result<Vec<_>, _>>()?;
        if all.len() > 1 {
            let own = all.iter().flat_map(|block| &block.shared).copied();
            let slots = (all[0].shared.len()..).map(shared::address_of);
            let mapped: Vec<Extent> = own.zip(slots).map(|(own, at)| own.seen_at(at)).collect();
            all.iter_mut()
                .for_each(|block| block.shared.extend(&mapped));
        }
        let blocks = all.into_iter().map(|block| Block::new(block, count));
        Ok(Self(blocks.collect()))
    }

    /// A fault comes with the number of its block.
    pub(super) fn advance(&mut self) -> Result<Progress, (u64, Fault)> {
        loop {
            let (mut spins, mut is_blocked) = (false, false);
            for block in &mut self.0 {
                let progress = block.advance().map_err(|fault| (block.number(), fault))?;
                spins |= progress == Progress::Spinning;
                is_blocked |= progress == Progress::Blocked;
            }
            if !spins && !is_blocked {
                return Ok(Progress::Done);
            }
            let is_late = |block: &Block| {
                let late = block.first_in(|warp| warp.live & !warp.reached_cluster);
                late.is_some()
            };
            match self.0.iter().position(is_late) {
                None => self.open_barrier(),
                Some(_) if spins => {}
                Some(late) => return Err((self.0[late].number(), self.0[late].deadlock())),
            }
            if spins {
                return Ok(Progress::Spinning);
            }
        }
    }

    fn open_barrier(&mut self) {
        for warp in self.0.iter_mut().flat_map(|block| &mut block.warps) {
            warp.reached_cluster = 0;
            warp.ready |= std::mem::take(&mut warp.awaits_cluster);
        }
        let watches = self.0.iter().map(|block| &block.surroundings.watch);
        BlockWatch::cluster_barrier(watches.flatten());
    }
}

pub(super) fn services() -> Vec<Service> {
    vec![
        service!("wl.map_shared", map_shared(_, _), Any),
        service!("wl.owner_of_shared", owner_of_shared(_), Pure),
    ]
}

impl Surroundings {
    /// How many slots of shared memory are the block's own. Those of each rank follow them.
    pub(super) fn own_slots(&self) -> usize {
        shared::slots_of(&self.launch)
    }

    fn rank(&self) -> usize {
        let (grid, size) = (self.launch.geometry.grid, self.launch.cluster_size());
        size.number_of(grid.position(self.number).within(size)) as usize
    }
}

/// The same place as `address`, in the shared memory of the block `rank`.
extern "C" fn map_shared(address: usize, rank: u32) -> usize {
    let block = &Thread::running().block;
    let size = block.launch.cluster_size().count() as usize;
    if rank as usize >= size {
        services::stop(Cause::Index, rank as usize, size, 0, 0);
    }
    let Some(slot) = shared::slot_of(address) else {
        return address;
    };
    let (own, rank) = (block.own_slots(), rank as usize);
    let first = if rank == block.rank() {
        0
    } else {
        (rank + 1) * own
    };
    (address + shared::address_of(first + slot % own)) - shared::address_of(slot)
}

/// The rank of the block whose shared memory has `address`.
extern "C" fn owner_of_shared(address: usize) -> u32 {
    let block = &Thread::running().block;
    let slot = shared::slot_of(address).unwrap_or(0);
    let other = (slot / block.own_slots()).checked_sub(1);
    other.unwrap_or_else(|| block.rank()) as u32
}
