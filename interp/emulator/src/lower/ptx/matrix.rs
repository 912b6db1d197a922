//! PTX's instructions for tensor cores. Each lane loads and stores its own elements, so those
//! accesses are checked like any others.

use super::ir::{Int, Pointer};
use super::parse::{Instruction, Type};
use super::{Body, WORD};
use crate::run::Cause;
use crate::run::matrix::FRAME;
use crate::run::matrix::layout::{Element, Fragment, Product, Role, Shape, Variant};
use crate::run::small::Rounding;

/// The bytes in a row of the matrices that `ldmatrix` moves.
const ROW: u32 = 16;
/// The operand of a shuffle that lets any lane be its source.
const ANY_LANE: u32 = 31;
/// In place of a site, it marks a wait that matters only if the thread has stored since its last.
pub(crate) const BEFORE_LOADING: u32 = u32::MAX;

fn register_of(element: Element) -> Type {
    Type::unsigned(element.bits().max(32))
}

/// `wmma` gives a factor of halves eight registers, by repeating it.
fn registers_for(is_wmma: bool, role: Role, element: Element, held: u32) -> usize {
    match element {
        Element::F16 if is_wmma && role != Role::Sum => 8,
        _ => (held * element.bits() / register_of(element).bits) as usize,
    }
}

impl<'a> Body<'a> {
    pub(super) fn matrix(&self, instruction: &Instruction) -> Option<()> {
        instruction.ignore(&["sync", "aligned"]);
        instruction.ignore_placement();
        match (
            instruction.name(),
            instruction.one_of(&["mma", "load", "store"]),
        ) {
            ("mma", None) | ("wmma", Some("mma")) => self.multiply(instruction),
            ("wmma", Some(_)) => self.move_fragment(instruction),
            (name, None) if instruction.has("m8n8") && instruction.has("b16") => match name {
                "movmatrix" => self.transpose(instruction),
                _ => self.move_rows(instruction),
            },
            _ => None,
        }
    }

    fn wait_for_warp(&self) -> Option<Int<'a>> {
        self.meet("bar", self.ir.word(-1), &[])
    }

    fn shuffle(&self, value: Int<'a>, source: Int<'a>) -> Option<Int<'a>> {
        let given = [value.unsigned(32), source, self.ir.word(ANY_LANE)];
        Some(
            self.meet("shfl.idx", self.ir.word(-1), &given)?
                .unsigned(32),
        )
    }

    fn multiply(&self, instruction: &Instruction) -> Option<()> {
        let (product, is_wmma) = (product_of(instruction)?, instruction.name() == "wmma");
        let (operands, frame) = (instruction.flat_operands(), self.ir.words(FRAME[5] / 4));
        let mut rest = &operands[..];
        // The registers of each matrix, and where they go in the frame.
        let mut take = |which: usize, role| {
            let (element, held) = (product.elements[which], product.held(which)?);
            let (register, size) = (register_of(element), held * element.bits() / 8);
            let own = rest.split_off(..registers_for(is_wmma, role, element, held))?;
            let offsets = (FRAME[which]..FRAME[which] + size).step_by(register.bits as usize / 8);
            let places = own
                .iter()
                .zip(offsets)
                .map(move |(&name, at)| (name, register, frame.plus(at)));
            (size <= FRAME[which + 1] - FRAME[which]).then_some(places)
        };
        let results = take(3, Role::Sum)?;
        for (which, role) in [Role::A, Role::B, Role::Sum].into_iter().enumerate() {
            for (name, register, place) in take(which, role)? {
                place.store(self.read(name, register)?, false);
            }
        }
        rest.is_empty().then_some(())?;
        let is_made = frame.plus(FRAME[4]);
        is_made.store(self.ir.word(0), false);
        let code = self.ir.int(64, product.encode()?);
        self.ir.run(
            "wl.multiply",
            &[code.into(), self.rank()?.into(), frame.into()],
        );
        self.wait_for_warp()?;
        self.ir.when(is_made.load(32, false).equals(0), || {
            self.refuse("a product on tensor cores by only part of a warp".into());
        });
        for (name, register, place) in results {
            self.write(name, place.load(register.bits, false))?;
        }
        Some(())
    }

    /// `wmma.load` and `wmma.store`.
    fn move_fragment(&self, instruction: &Instruction) -> Option<()> {
        let roles = [
            ("a", Role::A),
            ("b", Role::B),
            ("c", Role::Sum),
            ("d", Role::Sum),
        ];
        let (role, element) = (
            instruction.look_up(&roles)?,
            *instruction.all(Element::named).first()?,
        );
        let shape = *instruction.all(Shape::named).first()?;
        let fragment = Fragment::of(shape, role, element)?;
        let (by_rows, is_store) = (
            instruction.one_of(&["row", "col"])? == "row",
            instruction.has("store"),
        );
        let (operands, register) = (instruction.flat_operands(), register_of(element));
        let count = registers_for(true, role, element, fragment.size());
        let registers = operands.get(usize::from(is_store)..)?.get(..count)?;
        let start = self.address(operands.get(if is_store { 0 } else { count })?)?;
        let is_along = by_rows == fragment.lines_are_rows;
        let stride = match operands.get(count + 1) {
            Some(stride) => self.read(stride, WORD)?,
            None if is_along => self.ir.word(fragment.line_length),
            None => self.ir.word(32 * fragment.size() / fragment.line_length),
        };
        // Elements that are adjacent in memory too are one access, of a register at most.
        let together = if is_along {
            fragment.run_length.min(register.bits / element.bits())
        } else {
            1
        };
        let bits = Some(together * element.bits()).filter(|bits| *bits >= 8)?;
        let (lane, stride) = (self.lane()?.unsigned(64), stride.unsigned(64));
        let mut places = Vec::new();
        for &(line, first) in &fragment.runs {
            for along in (first..first + fragment.run_length).step_by(together as usize) {
                let (line, along) = ((lane >> 2) + line, (lane & 3) * fragment.run_length + along);
                let index = if is_along {
                    line * stride + along
                } else {
                    along * stride + line
                };
                places.push(start.offset(match element.bits() {
                    few @ ..8 => index >> (8 / few).ilog2(),
                    whole => index * (whole / 8),
                }));
            }
        }
        let places = places.chunks((register.bits / bits) as usize);
        let (distinct, meeting) = (places.len(), self.wait_for_warp()?);
        for (index, places) in places.enumerate() {
            let copies: Vec<_> = registers
                .iter()
                .copied()
                .skip(index)
                .step_by(distinct)
                .collect();
            self.move_register(&copies, register, places, is_store)?;
        }
        match is_store {
            true => _ = self.wait_for_warp()?,
            false => meeting
                .as_value()
                .set_operand(0, self.ir.word(BEFORE_LOADING).as_value()),
        }
        Some(())
    }

    /// Between a register and the `places` of its parts. A load fills each of `names` alike.
    fn move_register(
        &self,
        names: &[&str],
        kind: Type,
        places: &[Pointer<'a>],
        is_store: bool,
    ) -> Option<()> {
        let bits = kind.share(places.len())?.bits;
        if is_store {
            let value = self.read(names.first()?, kind)?;
            places
                .iter()
                .zip(0..)
                .for_each(|(place, at)| place.store(value.part(bits, at), false));
            return Some(());
        }
        let parts: Vec<_> = places.iter().map(|place| place.load(bits, false)).collect();
        let value = self.ir.pack(&parts);
        names.iter().try_for_each(|name| self.write(name, value))
    }

    /// `ldmatrix` and `stmatrix`, in which each lane names one row.
    fn move_rows(&self, instruction: &Instruction) -> Option<()> {
        let is_store = instruction.name() == "stmatrix";
        let count = instruction.look_up(&[("x1", 1), ("x2", 2), ("x4", 4)])?;
        let operands = instruction.flat_operands();
        let (address, registers) = if is_store {
            operands.split_first()?
        } else {
            operands.split_last()?
        };
        (registers.len() == count).then_some(())?;
        let (own, lane) = (self.address(address)?, self.lane()?);
        let cause = if is_store { Cause::Write } else { Cause::Read };
        self.ir.when(lane.below(8 * count as u32, false), || {
            self.require_alignment(own, self.ir.word(ROW), cause)
        });
        // An address in shared memory fits a shuffle.
        let place = |row: Int<'a>, bytes: Int<'a>| -> Option<Pointer<'a>> {
            Some(
                self.ir
                    .wrap::<Pointer>(self.shuffle(own.address(), row)?)
                    .offset(bytes),
            )
        };
        let (group, within) = (lane >> 2, lane & 3);
        for (name, first) in registers.iter().zip((0u32..).step_by(8)) {
            let places = match instruction.has("trans") {
                true => vec![
                    place(within * 2 + first, group * 2)?,
                    place(within * 2 + first + 1, group * 2)?,
                ],
                false => vec![place(group + first, within * 4)?],
            };
            self.move_register(&[name], WORD, &places, is_store)?;
        }
        self.wait_for_warp().map(drop)
    }

    fn transpose(&self, instruction: &Instruction) -> Option<()> {
        instruction.has("trans").then_some(())?;
        let ([own], lane) = (self.sources(instruction, WORD)?, self.lane()?);
        let half = |index: u32| {
            let word = self.shuffle(own, ((lane & 3) * 2 + index) * 4 + (lane >> 3))?;
            Some((word >> ((lane & 4) * 4)).unsigned(16))
        };
        self.result(instruction, self.ir.pack(&[half(0)?, half(1)?]))
    }
}

/// An intrinsic's name leaves out the types that follow from the others.
fn product_of(instruction: &Instruction) -> Option<Product> {
    use Element::{B1, F16, F64, S32};
    let shape = *instruction.all(Shape::named).first()?;
    let elements = match instruction.all(Element::named)[..] {
        [d, a, b, c] => [a, b, c, d],
        [d, c] if F16.sums().contains(&d) => [F16, F16, c, d],
        [a, b] => [a, b, S32, S32],
        [a] => [a, a, *a.sums().first()?, *a.sums().first()?],
        _ => return None,
    };
    let [a, b, c, d] = elements;
    let agree = a.bits() == b.bits() && a.sums() == b.sums();
    // The types of a sum differ for halves alone, and no shape has more than 16 floats to a step.
    let is_known =
        (c == d || a == F16) && (d == S32 || shape.2 <= if a.bits() == 8 { 32 } else { 16 });
    (agree && is_known && a.sums().contains(&c) && a.sums().contains(&d)).then_some(())?;
    let layouts = instruction.all(|word| ["row", "col"].contains(&word).then_some(word));
    let is_wmma = instruction.name() == "wmma";
    let variant = match (a, &layouts[..]) {
        (F16, &[left, right]) if shape == Shape(8, 8, 4) => Variant::Quarters {
            a_by_columns: left == "col",
            b_by_rows: right == "row",
        },
        _ if !is_wmma && layouts != ["row", "col"] => return None,
        (B1, _) if instruction.has("popc") => {
            instruction.look_up(&[("xor", Variant::Xor), ("and", Variant::Plain)])?
        }
        (F64, _) if instruction.rounding() != Rounding::Nearest => {
            Variant::Rounded(instruction.rounding())
        }
        _ if d == S32 && instruction.has("satfinite") => Variant::Saturating,
        _ if is_wmma => Variant::Warpwide,
        _ => Variant::Plain,
    };
    Some(Product {
        shape,
        elements,
        variant,
    })
}
