//! Takes values apart into their numbers and pointers, and rearranges the vectors of those.

use inkwell::types::BasicTypeEnum as Type;

use super::WIDTH;
use warplit_llvm::emit::{Emitter, part_of};
use warplit_llvm::value::Value;

pub(super) fn parts_of(kind: Type) -> impl Iterator<Item = Type> {
    (0..).map_while(move |index| part_of(kind, index))
}

pub(super) fn is_leaf(kind: Type) -> bool {
    kind.is_int_type() || kind.is_float_type() || kind.is_pointer_type()
}

/// The numbers and pointers in a type.
pub(super) fn leaf_types(kind: Type) -> Vec<Type> {
    match is_leaf(kind) {
        true => vec![kind],
        false => parts_of(kind).flat_map(leaf_types).collect(),
    }
}

/// Those in a value.
pub(super) fn take_apart<'c>(emit: Emitter<'_, 'c>, value: Value<'c>) -> Vec<Value<'c>> {
    if is_leaf(value.ty()) {
        return vec![value];
    }
    let parts = (0..parts_of(value.ty()).count() as u32).map(|index| emit.part(value, index));
    parts.flat_map(|part| take_apart(emit, part)).collect()
}

/// The inverse.
pub(super) fn assemble<'c>(
    emit: Emitter<'_, 'c>,
    kind: Type<'c>,
    leaves: &mut dyn Iterator<Item = Value<'c>>,
) -> Value<'c> {
    if is_leaf(kind) {
        return leaves.next().expect("there is one for each");
    }
    let add = |whole, (index, part)| emit.with_part(whole, index, assemble(emit, part, leaves));
    (0..).zip(parts_of(kind)).fold(emit.poison(kind), add)
}

fn length(vector: Value) -> u32 {
    vector.ty().into_vector_type().get_size()
}

/// One vector with the lanes of several of one type, and perhaps some more.
pub(super) fn concatenate<'c>(emit: Emitter<'_, 'c>, vectors: &[Value<'c>]) -> Value<'c> {
    if let &[only] = vectors {
        return only;
    }
    let pair = |two: &[Value<'c>]| emit.shuffle(two[0], two[two.len() - 1], 0..2 * length(two[0]));
    concatenate(emit, &vectors.chunks(2).map(pair).collect::<Vec<_>>())
}

/// The leaves of each lane in turn, as memory holds them. They have one type.
pub(super) fn interleave<'c>(emit: Emitter<'_, 'c>, leaves: &[Value<'c>]) -> Value<'c> {
    let (all, count) = (concatenate(emit, leaves), leaves.len() as u32);
    let positions = (0..WIDTH * count).map(|at| at % count * WIDTH + at / count);
    pick(emit, all, positions)
}

/// The inverse, for `count` leaves.
pub(super) fn deinterleave<'c>(
    emit: Emitter<'_, 'c>,
    all: Value<'c>,
    count: u32,
) -> Vec<Value<'c>> {
    let leaf = |leaf| pick(emit, all, (0..WIDTH).map(|lane| lane * count + leaf));
    (0..count).map(leaf).collect()
}

/// The lanes of `vector` at `positions`.
pub(super) fn pick<'c>(
    emit: Emitter<'_, 'c>,
    vector: Value<'c>,
    positions: impl Iterator<Item = u32> + Clone,
) -> Value<'c> {
    match positions.clone().eq(0..length(vector)) {
        true => vector,
        false => emit.shuffle(vector, emit.poison(vector.ty()), positions),
    }
}
