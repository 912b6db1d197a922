//! Reading and writing memory by address. Safe code cannot make either of these types from a number.
#![allow(unsafe_code)]

use crate::status::{Result, Status, require};

/// A pointer that the script passed to the runtime, and so vouches for. A bad one crashes the
/// script, as it would in the real runtime.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct Pointer(usize);

impl Pointer {
    pub(crate) const NULL: Self = Self(0);

    pub(crate) fn is_null(self) -> bool {
        self.0 == 0
    }

    /// Fails if it is null.
    pub(crate) fn required(self) -> Result<Self> {
        require(!self.is_null(), Status::InvalidValue).map(|()| self)
    }

    /// The `size` bytes that the runtime's manual says are there.
    pub(crate) fn span(self, size: usize) -> Result<Span> {
        self.required().map(|Self(start)| Span { start, size })
    }

    pub(crate) fn read<T: Copy>(self) -> Result<T> {
        Ok(self.span(size_of::<T>())?.read(0))
    }

    /// The C string there.
    pub(crate) fn string(self) -> Result<String> {
        // SAFETY: the script vouches for it.
        let text = unsafe { std::ffi::CStr::from_ptr(self.required()?.0 as _) };
        Ok(text.to_string_lossy().into_owned())
    }

    /// The pointer so many bytes further on, as to a field.
    pub(crate) fn field(self, offset: usize) -> Result<Self> {
        self.required().map(|Self(start)| Self(start + offset))
    }

    /// The first `count` values there. It may be null if there are none.
    pub(crate) fn list<T: Copy>(self, count: usize) -> Result<Vec<T>> {
        match count {
            0 => Ok(Vec::new()),
            _ => Ok(self.span(count.saturating_mul(size_of::<T>()))?.list()),
        }
    }
}

/// Bytes that may be read and written. An access outside them is a panic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    start: usize,
    size: usize,
}

impl Span {
    /// # Safety
    /// The bytes must stay mapped while the span is used, and no Rust reference may point to them.
    pub(crate) unsafe fn new(start: usize, size: usize) -> Self {
        Self { start, size }
    }

    pub(crate) fn size(self) -> usize {
        self.size
    }

    pub(crate) fn part(self, offset: usize, size: usize) -> Self {
        assert!(offset <= self.size && size <= self.size - offset);
        Self {
            start: self.start + offset,
            size,
        }
    }

    /// For C's types, in which any bits are valid.
    pub(crate) fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: the value lies within the span.
        unsafe { (self.part(offset, size_of::<T>()).start as *const T).read_unaligned() }
    }

    pub(crate) fn write<T: Copy>(self, offset: usize, value: T) {
        // SAFETY: the value lies within the span.
        unsafe { (self.part(offset, size_of::<T>()).start as *mut T).write_unaligned(value) }
    }

    /// Copies all of `source` to the start.
    pub(crate) fn copy_from(self, source: Self) {
        let target = self.part(0, source.size);
        // SAFETY: both spans have that size.
        unsafe {
            std::ptr::copy(
                source.start as *const u8,
                target.start as *mut u8,
                source.size,
            )
        }
    }

    pub(crate) fn write_bytes(self, offset: usize, bytes: &[u8]) {
        let source = Self {
            start: bytes.as_ptr() as usize,
            size: bytes.len(),
        };
        self.part(offset, bytes.len()).copy_from(source);
    }

    /// Copies all of the span to `offset` in `words`.
    pub(crate) fn copy_into(self, words: &mut [u128], offset: usize) {
        let all = Self {
            start: words.as_mut_ptr() as usize,
            size: size_of_val(words),
        };
        all.part(offset, self.size).copy_from(self);
    }

    pub(crate) fn fill(self, byte: u8) {
        // SAFETY: it writes the span and no more.
        unsafe { std::ptr::write_bytes(self.start as *mut u8, byte, self.size) }
    }

    /// Whether it has the same bytes as `other`.
    pub(crate) fn equals(self, other: Self) -> bool {
        // SAFETY: both spans have that size.
        self.size == other.size
            && unsafe { nix::libc::memcmp(self.start as _, other.start as _, self.size) } == 0
    }

    /// Whether it is `element` over and over.
    pub(crate) fn repeats(self, element: &[u8]) -> bool {
        let first = element.len().min(self.size);
        let rest = self.size - first;
        self.part(0, first).list::<u8>() == element[..first]
            && self.part(first, rest).equals(self.part(0, rest))
    }

    /// All the values in it.
    pub(crate) fn list<T: Copy>(self) -> Vec<T> {
        let offsets = (0..self.size / size_of::<T>()).map(|index| index * size_of::<T>());
        offsets.map(|offset| self.read(offset)).collect()
    }
}
