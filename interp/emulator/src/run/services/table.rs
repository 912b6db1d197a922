//! What a row of the table of services holds. Its types come from those of the Rust function.

/// A type of LLVM's in which a service takes or gives a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Void,
    Int32,
    Int64,
    Float,
    Double,
    Pointer,
    /// `{i64, i64}`, which comes back in two registers.
    Pair,
}

/// A Rust type that can pass between a kernel and a service.
pub(crate) trait Passed {
    const KIND: Kind;
}

/// Two words, as a result.
#[repr(C)]
pub(crate) struct Pair<T = u64>(pub(crate) T, pub(crate) T);

/// Says how types are passed, such as `passed!(Int32: Cause)` for an enum that is `repr(u32)`.
macro_rules! passed {
    ($kind:ident: $($rust:ty),+) => {$(
        impl $crate::run::services::Passed for $rust {
            const KIND: $crate::run::services::Kind = $crate::run::services::Kind::$kind;
        }
    )+};
}
pub(crate) use passed;

passed!(Void: ());
// The kernel widens the narrow ones with zeros.
passed!(Int32: u32, i32, u16, bool);
passed!(Int64: u64, i64, usize);
passed!(Float: f32);
passed!(Double: f64);
passed!(Pair: Pair<u64>, Pair<usize>);

impl<T> Passed for *mut T {
    const KIND: Kind = Kind::Pointer;
}

impl<T> Passed for *const T {
    const KIND: Kind = Kind::Pointer;
}

/// The kernel promises that the pointer is good.
impl<T> Passed for &T {
    const KIND: Kind = Kind::Pointer;
}

/// The kernel promises that the pointer is good, and the only one.
impl<T> Passed for &mut T {
    const KIND: Kind = Kind::Pointer;
}

/// What the optimiser may assume of a service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effects {
    /// Nothing. It may touch any memory, and let other threads run.
    Any,
    /// Its result depends on its arguments alone.
    Pure,
    /// As `Pure`, and it is harmless with any arguments, so it may be called early.
    Speculatable,
    /// It reads only state that no kernel can address.
    ReadsHidden,
    /// It reads and writes only state that no kernel can address.
    WritesHidden,
    /// It touches only what its pointers lead to.
    #[allow(dead_code)]
    Arguments,
    /// It never returns.
    Stops,
}

/// A Rust function that a lowered kernel may call.
pub(crate) struct Service {
    pub(crate) name: &'static str,
    pub(crate) address: usize,
    pub(crate) result: Kind,
    pub(crate) parameters: &'static [Kind],
    pub(crate) effects: Effects,
}

/// A pointer to a function whose types can all be passed.
pub(crate) trait Callable {
    fn into_service(self, name: &'static str, effects: Effects) -> Service;
}

macro_rules! callable {
    ($($first:ident $($rest:ident)*)?) => {
        impl<R: Passed $(, $first: Passed $(, $rest: Passed)*)?> Callable
            for extern "C" fn($($first $(, $rest)*)?) -> R
        {
            fn into_service(self, name: &'static str, effects: Effects) -> Service {
                Service {
                    name,
                    address: self as usize,
                    result: R::KIND,
                    parameters: const { &[$($first::KIND $(, $rest::KIND)*)?] },
                    effects,
                }
            }
        }
        $(callable!($($rest)*);)?
    };
}
callable!(A B C D E F G H I J K L);

/// A row, such as `service!("wl.widen", widen(_, _), Pure)`, with a `_` for each parameter.
macro_rules! service {
    ($name:literal, $($path:ident)::+ ($($parameter:ty),*), $effects:ident) => {
        $crate::run::services::Callable::into_service(
            $($path)::+ as extern "C" fn($($parameter),*) -> _,
            $name,
            $crate::run::services::Effects::$effects,
        )
    };
}
pub(crate) use service;
