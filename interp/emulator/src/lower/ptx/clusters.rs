//! The PTX instructions that reach the other blocks of a cluster.

use super::ir::Int;
use super::parse::Instruction;
use super::{Body, WORD};
use crate::run::barrier::CLUSTER_BARRIER;

impl Body<'_> {
    pub(super) fn cluster(&self, instruction: &Instruction) -> Option<()> {
        instruction.ignore(&["shared::cluster"]);
        let address = || {
            Some(
                self.source(instruction, 1, instruction.kind()?)?
                    .unsigned(64),
            )
        };
        let answer: Int = match instruction.name() {
            "mapa" => {
                let rank = self.source(instruction, 2, WORD)?;
                let mapped: Int = self
                    .ir
                    .call("wl.map_shared", &[address()?.into(), rank.into()]);
                mapped.unsigned(instruction.kind()?.bits)
            }
            "getctarank" => self.ir.call("wl.owner_of_shared", &[address()?.into()]),
            _ => return self.cluster_barrier(instruction),
        };
        self.result(instruction, answer)
    }

    /// One core runs the whole cluster, so it orders every access.
    fn cluster_barrier(&self, instruction: &Instruction) -> Option<()> {
        instruction.ignore(&["aligned", "acquire", "release", "relaxed"]);
        let waits = instruction.one_of(&["arrive", "wait"])? == "wait";
        let arguments = [0, CLUSTER_BARRIER, 0, 0, waits.into()];
        let arguments = arguments.map(|word| self.ir.word(word).into());
        self.ir.run("wl.barrier", &arguments);
        Some(())
    }
}
