//! Lists a kernel's accesses: what each does, to what, and where it is in the source.

use std::path::Path;

use llvm_sys::LLVMOpcode::*;
use rustc_hash::{FxHashMap, FxHashSet};
use warplit_base::sites::{Frame, is_system_file};
use warplit_llvm::value::Value;

use super::flow::Flow;
use super::{Found, Hooks, offset_from};
use crate::lower::Lowering;
use crate::lower::checks::base_of;
use crate::run::Cause;
use crate::run::watch::{Action, Hazard, Root, Site, Sites};

/// Of each site: the access, and the calls that led to it.
const MAX_FRAMES: usize = 4;
/// A site's number has 16 bits. Those past this many have no lines, and so share a few numbers.
const MAX_WITH_LINES: usize = 60_000;

#[derive(Default)]
pub(super) struct SiteTable {
    sites: Sites,
    numbers: FxHashMap<Site, u32>,
    frames: FxHashMap<(String, u32, u32), u32>,
}

impl SiteTable {
    pub(super) fn finish(self) -> Sites {
        self.sites
    }

    fn frame(&mut self, Frame { function, place }: Frame) -> u32 {
        let key = (place.file.clone(), place.line, place.column);
        *self.frames.entry(key).or_insert_with(|| {
            self.sites.frames.push((function, place));
            self.sites.frames.len() as u32 - 1
        })
    }
}

impl<'c> Hooks<'_, '_, 'c> {
    /// The number of the site of `access`, or of an instruction that is no access.
    pub(super) fn site(&mut self, instruction: Value<'c>, access: Option<&Found<'c>>) -> Value<'c> {
        let is_the_users = |Frame { place, .. }: &Frame| {
            place.line != 0
                && !is_system_file(&place.file)
                && !place.file.contains("warplit/cuda/")
                && !Path::new(&place.file).starts_with(self.toolkit)
        };
        let table = &mut *self.sites;
        let most = if table.sites.all.len() < MAX_WITH_LINES {
            MAX_FRAMES
        } else {
            0
        };
        let frames = instruction.source_frames().filter(is_the_users).take(most);
        let site = Site {
            action: access.map_or(Action::READ, |access| access.action),
            hazard: access.map_or(Hazard::Never, |access| access.hazard),
            roots: access.map_or(Vec::new(), |access| access.roots.clone()),
            frames: frames.map(|frame| table.frame(frame)).collect(),
        };
        let number = table.numbers.entry(site).or_insert_with_key(|site| {
            table.sites.all.push(site.clone());
            table.sites.all.len() as u32 - 1
        });
        self.lowering.int(*number)
    }
}

impl<'c> Lowering<'_, 'c> {
    /// In the order of the function's code.
    pub(super) fn find_accesses(&self, flow: &Flow<'c>) -> Vec<Found<'c>> {
        let mut all = Vec::new();
        for &instruction in flow.blocks.iter().flatten() {
            for access in self.accesses(instruction) {
                let pointer = instruction.operands()[access.operand];
                if self.is_ours(base_of(pointer)) || base_of(pointer).is_variable() {
                    continue;
                }
                let is_strong = instruction.is_volatile() || instruction.is_atomic();
                all.push(Found {
                    instruction,
                    operand: access.operand,
                    size: access.size,
                    action: Action::WRITES.when(access.cause == Cause::Write)
                        | Action::STRONG.when(is_strong)
                        | Action::VOLATILE.when(is_strong && !instruction.is_atomic())
                        | Action::BLOCK_SCOPE.when(instruction.is_block_scoped()),
                    hazard: Hazard::Any,
                    roots: self.roots_of(pointer),
                });
            }
        }
        all
    }

    fn roots_of(&self, pointer: Value<'c>) -> Vec<Root> {
        let (mut roots, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![pointer]);
        while let Some(value) = pending.pop().map(base_of) {
            if !seen.insert(value) {
                continue;
            }
            let operands = value.operands();
            let root = match value.opcode() {
                Some(LLVMPHI | LLVMIntToPtr | LLVMPtrToInt | LLVMFreeze) => {
                    pending.extend(operands);
                    continue;
                }
                Some(LLVMSelect) => {
                    pending.extend(&operands[1..]);
                    continue;
                }
                Some(LLVMAlloca) => continue,
                Some(LLVMLoad) => match offset_from(operands[0], &self.layout) {
                    (base, Some(offset))
                        if self.is_ours(base) && !base.is_instruction() && offset % 8 == 0 =>
                    {
                        Root::Argument(offset)
                    }
                    _ => Root::Unknown,
                },
                None if value.is_constant() => match value.integer() {
                    Some(address) => Root::at(address as usize),
                    // Null, or a literal.
                    None => continue,
                },
                _ => Root::Unknown,
            };
            if root == Root::Unknown {
                return vec![root];
            } else if !roots.contains(&root) {
                roots.push(root);
            }
        }
        roots
    }
}
