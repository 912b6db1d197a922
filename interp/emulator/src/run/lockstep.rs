//! What a kernel that runs a whole warp as vector code tells the scheduler, and asks of it.

use super::block::Request;
use super::fiber::Thread;
use super::services::{Service, service};
use super::warp::{Collective, LANES, OPERATIONS, complete, lanes};

/// The lanes that a fiber stands for. A kernel in lockstep writes the sets before it waits, and
/// reads `alive` afterwards, since its warp may have parted.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Lanes {
    /// Those that make the request.
    pub(crate) active: u32,
    /// Those that have not ended.
    pub(crate) alive: u32,
    /// The number of the warp in its block.
    pub(crate) warp: u32,
}

impl Lanes {
    pub(super) fn of(warp: usize, all: u32) -> Self {
        Self {
            active: all,
            alive: all,
            warp: warp as u32,
        }
    }

    pub(super) fn within(self, set: u32) -> Self {
        Self {
            active: self.active & set,
            alive: self.alive & set,
            ..self
        }
    }
}

pub(crate) const LOCALS_ALIGNMENT: usize = 1024;

type Column<T> = [T; LANES];

pub(super) fn services() -> Vec<Service> {
    vec![
        service!("wl.lanes", own_lanes(), Speculatable),
        service!("wl.locals", locals(), Speculatable),
        service!("wl.exchange", exchange(_, _, _, _, _, _), Any),
    ]
}

extern "C" fn own_lanes() -> *mut Lanes {
    Thread::running().lanes.as_ptr()
}

/// Where the lanes keep their variables: at the far end of the stack.
extern "C" fn locals() -> *mut u8 {
    let bottom = Thread::running().stack.start;
    bottom.next_multiple_of(LOCALS_ALIGNMENT) as *mut u8
}

/// As `wl.warp`, with the operands of each lane. The answers replace the values.
extern "C" fn exchange(
    site: u32,
    operation: u32,
    masks: &Column<u32>,
    values: &mut Column<u64>,
    sources: &Column<u32>,
    bounds: &Column<u32>,
) {
    let thread = Thread::running();
    let Lanes { active, warp, .. } = thread.lanes.get();
    let part = |lane: usize| Collective {
        site,
        operation: OPERATIONS[operation as usize].0,
        mask: masks[lane],
        value: values[lane],
        lane: sources[lane],
        bounds: bounds[lane],
    };
    let (block, first) = (&thread.block, warp as usize * LANES);
    if !block.version.shape.needs_fibers {
        // All live lanes are here, and name the same ones.
        let parts: Column<_> = std::array::from_fn(part);
        let meet = |group| {
            block
                .watch
                .iter()
                .for_each(|it| it.meet(warp as usize, group, true))
        };
        complete(&parts, active, active, values, meet);
        return;
    }
    let mut exchange = block.exchange.borrow_mut();
    lanes(active).for_each(|lane| exchange.collectives[first + lane] = part(lane));
    drop(exchange);
    thread.ask(Request::Exchange);
    values.copy_from_slice(&block.exchange.borrow().answers[first..first + LANES]);
}
