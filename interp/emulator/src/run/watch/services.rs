//! The functions that a watched kernel calls.

use super::line::Entry;
use super::line::LINE;
use super::{Action, BlockWatch, unset};
use crate::run::fiber::Thread;
use crate::run::services::{Service, service};
use crate::run::warp::{LANES, lanes};

pub(crate) fn services() -> Vec<Service> {
    vec![
        service!("wl.is_followed", is_followed(_), Speculatable),
        service!("wl.accessed", accessed(_, _, _, _, _), Any),
        service!("wl.accessed_in_row", accessed_in_row(_, _, _, _, _, _), Any),
        service!(
            "wl.accessed_by_lanes",
            accessed_by_lanes(_, _, _, _, _, _, _),
            Any
        ),
        service!("wl.accessed_range", accessed_range(_, _, _, _), Any),
        service!("wl.begin_block", begin_block(_), Any),
        service!("wl.met", met(_, _, _), Any),
        service!("wl.fenced", fenced(_, _), Any),
        service!("wl.releasing", releasing(_, _), Any),
        service!("wl.acquired", acquired(_, _), Any),
        service!("wl.unset", unset::unset(_, _, _, _, _, _), Any),
        service!(
            "wl.unset_in_lanes",
            unset::unset_in_lanes(_, _, _, _, _, _, _),
            Any
        ),
    ]
}

/// The watch of the running block, and `site` with its action if that follows it.
#[inline(always)]
fn following<'t>(site: u16) -> Option<(&'t BlockWatch, (u16, Action))> {
    let watch = Thread::running().block.watch.as_ref()?;
    let action = watch.followed()[usize::from(site)];
    (action.0 != 0).then_some((watch, (site, action)))
}

extern "C" fn is_followed(site: u16) -> u32 {
    following(site).is_some().into()
}

/// Called after a plain access, and before a strong one.
extern "C" fn accessed(address: usize, size: u32, value: u32, site: u16, thread: u16) {
    if let Some((watch, followed)) = following(site) {
        let entry = Entry::new(address, size as usize, value, thread, followed);
        watch.tell(thread, |log| log.runs.push((entry, 0)));
    }
}

/// How many elements after that of `entry` its line has room for.
#[inline(always)]
fn room_after(entry: Entry) -> usize {
    let shift = entry.size.next_power_of_two().ilog2();
    ((LINE - entry.address % LINE) >> shift).saturating_sub(1)
}

/// The same, for `count` lanes of a warp that take one element after another.
extern "C" fn accessed_in_row(
    address: usize,
    values: &[u32; LANES],
    count: u32,
    size: u32,
    site: u16,
    thread: u16,
) {
    let Some((watch, followed)) = following(site) else {
        return;
    };
    let (mut entry, mut left) = (
        Entry::new(address, size as usize, 0, thread, followed),
        count as usize,
    );
    watch.tell(thread, |log| {
        while left > 0 {
            let others = room_after(entry).min(left - 1);
            log.add_run(entry, &values[usize::from(entry.thread) % LANES..], others);
            entry.address += (others + 1) * size as usize;
            entry.thread += others as u16 + 1;
            left -= others + 1;
        }
    });
}

/// The same, for the `active` lanes of the warp that starts with `first`. Those in `follows` take the
/// element after that of the lane before.
extern "C" fn accessed_by_lanes(
    addresses: &[usize; LANES],
    values: &[u32; LANES],
    active: u32,
    follows: u32,
    size: u32,
    site: u16,
    first: u16,
) {
    let Some((watch, followed)) = following(site) else {
        return;
    };
    watch.tell(first, |log| {
        let mut left = active;
        while let Some(lane) = lanes(left).next() {
            let (address, thread) = (addresses[lane], first + lane as u16);
            let entry = Entry::new(address, size as usize, 0, thread, followed);
            let others = ((follows & active) >> lane >> 1).trailing_ones() as usize;
            let others = room_after(entry).min(others);
            log.add_run(entry, &values[lane..], others);
            left &= !1 << (lane + others);
        }
    });
}

/// Called after an access whose size is large or not fixed.
extern "C" fn accessed_range(address: usize, size: usize, site: u16, thread: u16) {
    let Some((watch, followed)) = following(site) else {
        return;
    };
    let bytes = Thread::running().rest(address);
    let Some(bytes) = bytes.filter(|rest| rest.size() >= size) else {
        return;
    };
    let (mut start, end) = (address, address + size);
    while start < end {
        let next = (start + 1).next_multiple_of(LINE).min(end);
        let value = (start..next).fold(0u32, |sum, at| {
            let (byte, place) = (bytes.read::<u8>(at - address), (at - start) as u32);
            sum.wrapping_add((u32::from(byte) << (place % 4 * 8)).rotate_left(place / 4))
        });
        let entry = Entry::new(start, next - start, value, thread, followed);
        watch.tell(thread, |log| log.runs.push((entry, 0)));
        start = next;
    }
}

/// Called by code that runs a batch of blocks, with the `blockIdx.x` of each.
extern "C" fn begin_block(column: u32) {
    let block = &Thread::running().block;
    let row = block.number - block.number % u64::from(block.launch.geometry.grid.0);
    let begins = |watch: &BlockWatch| watch.begin_block((row + u64::from(column)) as u32);
    // With fibers, their scheduler has done this.
    if block.watch.as_ref().is_some_and(begins) && !block.version.shape.needs_fibers {
        block.start();
    }
}

/// Called by code that does a warp instruction by itself.
extern "C" fn met(warp: u32, group: u32, live: u32) {
    if let Some(watch) = &Thread::running().block.watch {
        watch.meet(warp as usize, group, group == live);
    }
}

extern "C" fn fenced(is_for_block: u32, thread: u16) {
    if let Some(watch) = Thread::running().watch() {
        watch.with_clock(|clock| clock.fence(thread.into(), is_for_block != 0));
    }
}

/// Called before a strong write.
extern "C" fn releasing(address: usize, thread: u16) {
    if let Some(watch) = Thread::running().watch() {
        watch.release(thread, address);
    }
}

/// Called after a strong read.
extern "C" fn acquired(address: usize, thread: u16) {
    if let Some(watch) = Thread::running().watch() {
        watch.acquire(thread, address);
    }
}
