//! Says where the threads of a block are, when its test has run out of time.

use std::io::Write;

use warplit_base::records::{Diagnostic, Place, Severity};
use warplit_base::rendering::render;
use warplit_base::sites::{Frame, with_frames};

use super::block::Block;
use super::fault::position;
use super::warp::{LANES, lanes};
use crate::geometry::Dim3;

struct Group {
    frames: Vec<Frame>,
    /// The first thread, and its block.
    first: [Dim3; 2],
    count: usize,
}

/// It prints at once, since the process is about to end.
pub(super) fn report(launched: &Place, block: &mut Block) {
    let mut groups: Vec<Group> = Vec::new();
    let warps = block.warps.iter().enumerate();
    let live =
        warps.flat_map(|(index, warp)| lanes(warp.live).map(move |lane| index * LANES + lane));
    for thread in live.collect::<Vec<_>>() {
        let fiber = block.fiber_of(thread);
        let (frames, first) = (fiber.frames(), position(&fiber.thread));
        match groups.iter_mut().find(|group| group.frames == frames) {
            Some(group) => group.count += 1,
            None if frames.is_empty() => {}
            None => groups.push(Group {
                frames,
                first,
                count: 1,
            }),
        }
    }
    for Group {
        frames,
        first: [thread, block],
        count,
    } in groups
    {
        let who = match count - 1 {
            0 => format!("thread {thread} of block {block} waits"),
            more => format!("thread {thread} of block {block} and {more} more wait"),
        };
        let message = format!("the kernel launched here has not ended: {who}");
        let note = Diagnostic::new(Severity::Note, Some(launched.clone()), message);
        let _ = std::io::stderr().write_all(render(&with_frames(note, &frames), false).as_bytes());
    }
}
