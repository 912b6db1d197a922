//! The functions that a watched kernel calls.

use super::line::Entry;
use super::line::LINE;
use super::{Action, BlockWatch, unset};
use crate::run::fault::position;
use crate::run::fiber::Thread;
use crate::run::services::{Service, service};
use crate::run::warp::{LANES, lanes};

pub(crate) fn services() -> Vec<Service> {
    vec![
        service!("wl.is_followed", is_followed(_), Speculatable),
        service!("wl.accessed", accessed(_, _, _, _, _), Any),
        service!("wl.accessed_by_warp", accessed_by_warp(_, _, _, _, _), Any),
        service!("wl.accessed_range", accessed_range(_, _, _, _), Any),
        service!("wl.fenced", fenced(_, _), Any),
        service!("wl.releasing", releasing(_, _), Any),
        service!("wl.acquired", acquired(_, _), Any),
        service!("wl.unset", unset::unset(_, _, _, _, _, _), Any),
        service!("wl.unset_in_warp", unset::unset_in_warp(_, _, _, _), Any),
    ]
}

/// The watch of the running block, and the action of `site` if that follows it.
#[inline(always)]
fn following<'t>(site: u16) -> Option<(&'t BlockWatch, Action)> {
    let watch = Thread::running().block.watch.as_ref()?;
    let action = watch.followed()[usize::from(site)];
    (action.0 != 0).then_some((watch, action))
}

extern "C" fn is_followed(site: u16) -> u32 {
    following(site).is_some().into()
}

/// Called after a plain access, and before a strong one.
extern "C" fn accessed(address: usize, size: u32, value: u32, site: u16, thread: u16) {
    if let Some((watch, action)) = following(site) {
        watch.push(Entry {
            address,
            value,
            site,
            thread,
            action,
            size: size as u8,
        });
    }
}

/// What each lane of a warp has accessed.
#[repr(C)]
struct Accesses {
    addresses: [usize; LANES],
    values: [u32; LANES],
}

/// The same, for the `active` lanes of the warp that has `thread`.
extern "C" fn accessed_by_warp(all: &Accesses, active: u32, size: u32, site: u16, thread: u16) {
    let Some((watch, action)) = following(site) else {
        return;
    };
    let first = thread / LANES as u16 * LANES as u16;
    let entry = |lane: usize| Entry {
        address: all.addresses[lane],
        value: all.values[lane],
        site,
        thread: first + lane as u16,
        action,
        size: size as u8,
    };
    watch.follow(|follower| {
        let mut left = active;
        while let Some(lane) = lanes(left).next() {
            let entry = entry(lane);
            // The lanes after it that take the next elements of its line.
            let room = (LINE - entry.address % LINE) >> size.next_power_of_two().ilog2();
            let most = room.min((left >> lane).trailing_ones() as usize);
            let is_next = |&step: &usize| {
                all.addresses[lane + step] == entry.address.wrapping_add(step * size as usize)
            };
            let count = 1 + (1..most).take_while(is_next).count();
            follower.note_run(entry, &all.values[lane..lane + count])?;
            left &= u32::MAX.checked_shl((lane + count) as u32).unwrap_or(0);
        }
        Ok(())
    });
}

/// Called after an access whose size is large or not fixed.
extern "C" fn accessed_range(address: usize, size: usize, site: u16, thread: u16) {
    let Some((watch, action)) = following(site) else {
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
        watch.push(Entry {
            address: start,
            value,
            site,
            thread,
            action,
            size: (next - start) as u8,
        });
        start = next;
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

#[allow(dead_code)]
impl Thread {
    fn number(&self) -> u16 {
        let ([thread, _], sides) = (position(self), self.block.launch.geometry.block);
        (thread.0 + sides.0 * (thread.1 + sides.1 * thread.2)) as u16
    }

    /// For a service that synchronises through the object at `address`: all that this thread has
    /// done so far comes before what follows a later [`Self::acquire_at`].
    pub(crate) fn release_at(&self, address: usize) {
        fenced(0, self.number());
        releasing(address, self.number());
    }

    pub(crate) fn acquire_at(&self, address: usize) {
        acquired(address, self.number());
    }
}
