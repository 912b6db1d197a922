//! The barriers of a kernel that runs its warps in turn by itself, a region at a time.

use super::barrier::Misuse;
use super::bit_of_site;
use super::block::Request;
use super::fiber::Thread;
use super::services::{Service, service};
use super::warp::LANES;
use warplit_base::checks::Check;

/// In place of a barrier's answer.
pub(crate) const MISUSE: u64 = u64::MAX;

/// Where a warp has stopped.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Stop {
    /// The one that it goes on with.
    pub(crate) region: u32,
    /// As in an `Arrival`.
    site: u32,
    /// Those that wait; none if the warp has ended.
    lanes: u32,
    votes: u32,
}

pub(super) fn services() -> Vec<Service> {
    vec![
        service!("wl.close_round", close_round(_, _), Any),
        service!("wl.first_stop", first_stop(_, _), Any),
        service!("wl.report_misuse", report_misuse(_, _), Stops),
    ]
}

/// The warps that wait, each with its first thread.
fn waiting(stops: *const Stop, warps: u32) -> impl Iterator<Item = (usize, Stop)> + Clone {
    #[allow(unsafe_code)]
    // SAFETY: the kernel has one for each warp, and does not run during this call.
    let all = (0..warps as usize).map(move |warp| (warp, unsafe { stops.add(warp).read() }));
    let all = all.filter(|(_, stop)| stop.lanes != 0);
    all.map(|(warp, stop)| (warp * LANES + stop.lanes.trailing_zeros() as usize, stop))
}

fn misuse(mut waiting: impl Iterator<Item = (usize, Stop)>) -> Option<Misuse> {
    let block = &Thread::running().block;
    let is_checked =
        |(_, first): &(_, Stop)| first.site != 0 && block.launch.checks.has(Check::Barriers);
    let (thread, first) = waiting.next().filter(is_checked)?;
    let other = waiting.find(|(_, stop)| ![0, first.site].contains(&stop.site));
    let other = other.map(|(thread, _)| thread);
    let is_wrong = other.is_some() || block.passed.get() & bit_of_site(first.site) != 0;
    is_wrong.then_some(Misuse { thread, other })
}

/// Every warp has reached a barrier or its end. Gives the answer of the barrier.
extern "C" fn close_round(stops: *const Stop, warps: u32) -> u64 {
    let (block, waiting) = (&Thread::running().block, waiting(stops, warps));
    if misuse(waiting.clone()).is_some() {
        return MISUSE;
    }
    let add =
        |(all, votes), (_, stop): (_, Stop)| (all + stop.lanes.count_ones(), votes + stop.votes);
    let (arrived, votes) = waiting.fold((0, 0), add);
    match &block.watch {
        _ if arrived == 0 => block.passed.set(0),
        Some(watch) => watch.barrier(),
        None => {}
    }
    u64::from(votes) | u64::from(arrived - votes) << 32
}

/// The region of the first warp that waits.
extern "C" fn first_stop(stops: *const Stop, warps: u32) -> u32 {
    let first = waiting(stops, warps).next();
    first.map_or(0, |(_, stop)| stop.region)
}

extern "C" fn report_misuse(stops: *const Stop, warps: u32) {
    let misuse = misuse(waiting(stops, warps)).expect("the round found one");
    Thread::running().ask(Request::Misuse(misuse));
}
