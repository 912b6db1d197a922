//! PTX's instructions for textures and surfaces. Each is a call of `run::textures`.

use inkwell::values::BasicValueEnum;

use super::ir::Int;
use super::parse::{self, Instruction};
use super::{Body, LONG, WORD};
use crate::texture::{Boundary, Shape};

const SHAPES: [(&str, Shape); 7] = [
    ("1d", Shape::Row),
    ("2d", Shape::Plane),
    ("3d", Shape::Box),
    ("a1d", Shape::Rows),
    ("a2d", Shape::Planes),
    ("cube", Shape::Cube),
    ("acube", Shape::Cubes),
];
const BOUNDARIES: [(&str, Boundary); 3] = [
    ("zero", Boundary::Zero),
    ("clamp", Boundary::Clamp),
    ("trap", Boundary::Trap),
];

/// An operand of the form `[object, {layer, x, y, z}]`. What it lacks is zero.
struct Place<'a> {
    object: Int<'a>,
    shape: Shape,
    layer: Int<'a>,
    point: [Int<'a>; 3],
}

fn floats<'a>(words: [Int<'a>; 3]) -> [BasicValueEnum<'a>; 3] {
    words.map(|word| word.as_real().into())
}

impl<'a> Body<'a> {
    /// The first `count` of `parts`, and then zeros.
    fn coordinates(&self, parts: &[&str], count: usize, kind: parse::Type) -> Option<[Int<'a>; 3]> {
        let mut all = [self.ir.word(0); 3];
        for (value, part) in all.iter_mut().zip(parts.get(..count)?) {
            *value = self.read(part, kind)?;
        }
        Some(all)
    }

    fn place_in(
        &self,
        instruction: &Instruction,
        index: usize,
        kind: parse::Type,
    ) -> Option<Place<'a>> {
        let shape = instruction.look_up(&SHAPES)?;
        let inner = instruction
            .operand(index)?
            .strip_prefix('[')?
            .strip_suffix(']')?;
        let (object, parts) = inner.split_once(',')?;
        let mut parts = parse::parts(parts.trim());
        let layer = match shape.is_layered() {
            true => self.read(parts.remove(0), WORD)?,
            false => self.ir.word(0),
        };
        Some(Place {
            object: self.read(object.trim(), LONG)?,
            shape,
            layer,
            point: self.coordinates(&parts, shape.dimensions(), kind)?,
        })
    }

    /// Calls a service that gives two words.
    fn wide(&self, service: &str, arguments: &[BasicValueEnum<'a>]) -> Int<'a> {
        let kind = self.ir.int_type(128).into();
        let slot = self.ir.slot(kind);
        slot.set(self.ir.run(service, arguments).basic());
        self.ir.wrap(slot.get(kind))
    }

    /// `tex` and `tld4`.
    pub(super) fn fetch(&self, instruction: &Instruction) -> Option<()> {
        let [result, coordinate] = instruction.types()[..] else {
            return None;
        };
        (instruction.has("v4") && result.bits == 32).then_some(())?;
        let Place {
            object,
            shape,
            layer,
            point,
        } = self.place_in(instruction, 1, coordinate)?;
        let mut rest = instruction.operands.iter().skip(2);
        let mut vector =
            |kind| self.coordinates(&parse::parts(rest.next()?), shape.dimensions(), kind);
        let start = [
            &[object.into(), self.ir.word(shape as u32).into()][..],
            &floats(point),
        ]
        .concat();
        let (service, last) =
            match instruction.one_of(&["level", "grad", "base", "r", "g", "b", "a"]) {
                // The first level that is allowed, whatever the bias.
                None | Some("base") => ("wl.fetch", self.ir.real(32, f64::NEG_INFINITY).into()),
                Some("level") => (
                    "wl.fetch",
                    self.source(instruction, 2, coordinate)?.as_real().into(),
                ),
                Some("grad") => {
                    let gradients = [floats(vector(coordinate)?), floats(vector(coordinate)?)];
                    let level: super::ir::Real = self.ir.call(
                        "wl.level",
                        &[&start[..2], gradients.as_flattened()].concat(),
                    );
                    ("wl.fetch", level.into())
                }
                Some(channel) => (
                    "wl.gather",
                    self.ir.word("rgba".find(channel)? as u32).into(),
                ),
            };
        let taken =
            2 + usize::from(instruction.has("level")) + 2 * usize::from(instruction.has("grad"));
        let offsets = match instruction.operands[taken..] {
            [] => self.ir.word(0),
            [offsets] => {
                let offsets =
                    self.coordinates(&parse::vector(offsets)?, shape.dimensions(), WORD)?;
                self.ir
                    .pack(&offsets.map(|offset| offset.unsigned(8)))
                    .unsigned(32)
            }
            _ => return None,
        };
        let texel = match coordinate.is_float() {
            true => self.wide(
                service,
                &[&start[..], &[layer.into(), offsets.into(), last]].concat(),
            ),
            false if shape == Shape::Row && instruction.operands.len() == 2 => {
                self.wide("wl.fetch_index", &[object.into(), point[0].into()])
            }
            false => return None,
        };
        // The second result says that the memory is there, as it always is.
        self.results(instruction, &[texel, self.ir.int(1, 1)])
    }

    /// `suld.b` and `sust.b`.
    pub(super) fn surface(&self, instruction: &Instruction) -> Option<()> {
        instruction.has("b").then_some(())?;
        instruction.ignore(&["ca", "cg", "cs", "cv", "wb", "wt"]);
        let (stores, kind) = (instruction.name() == "sust", instruction.kind()?);
        let Place {
            object,
            shape,
            layer,
            point: [x, y, z],
        } = self.place_in(instruction, usize::from(!stores), WORD)?;
        let parts = parse::parts(instruction.operand(usize::from(stores))?);
        let bits = kind.bits * parts.len() as u32;
        (parts.len() == instruction.elements() && bits <= 128).then_some(())?;
        let (size, boundary) = (
            self.ir.word(bits / 8),
            self.ir.word(instruction.look_up(&BOUNDARIES)? as u32),
        );
        let z = if shape.is_layered() { layer } else { z };
        let place = [object, x, y, z, size, boundary].map(BasicValueEnum::from);
        if !stores {
            return self.write_all(
                &parts,
                self.wide("wl.read_surface", &place).unsigned(bits),
                false,
            );
        }
        let value = self.read_all(&parts, kind)?.unsigned(128);
        self.ir.run(
            "wl.write_surface",
            &[
                &place[..],
                &[value.part(64, 0).into(), value.part(64, 1).into()],
            ]
            .concat(),
        );
        Some(())
    }

    /// `txq` and `suq`.
    pub(super) fn ask_size(&self, instruction: &Instruction) -> Option<()> {
        let index = instruction.look_up(&[
            ("width", 0),
            ("height", 1),
            ("depth", 2),
            ("array_size", 2),
            ("num_mipmap_levels", 3),
        ])?;
        let object = self.read(instruction.operand(1)?.trim_matches(['[', ']', ' ']), LONG)?;
        instruction.kind()?;
        self.result(
            instruction,
            self.wide("wl.texture_sizes", &[object.into()])
                .part(32, index),
        )
    }
}
