//! Prints through compiled code: the user's printers, and helpers that call back for each part.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::collections::HashMap;

use warplit_base::facts::{Facts, Form};

use super::{DeviceMemory, Enumerators, INVALID, MAX_ELEMENTS, Printer};
use crate::guard::{self, Abrupt, Call};

const MAX_DEPTH: usize = 64;

/// A value that a helper is taking apart.
pub(super) struct Open {
    shape: usize,
    address: usize,
    elements: usize,
    /// Whether anything but elements was shown.
    has_text: bool,
}

impl Printer {
    /// # Safety
    /// `functions` must hold the address of each of [`Facts::functions`], and each address that
    /// the printer is given must be that of a value of the type that it is given for.
    pub unsafe fn new(
        facts: Facts,
        functions: HashMap<String, usize>,
        enumerators: Enumerators,
        device: Option<Box<dyn DeviceMemory>>,
    ) -> Self {
        let (text, open, failure) = Default::default();
        Self {
            facts,
            functions,
            enumerators,
            device,
            text,
            open,
            failure,
            budget: Cell::new(MAX_ELEMENTS),
        }
    }

    pub(super) fn custom(&self, address: usize, printer: &str) {
        // SAFETY: Clang chose the printer for this type, and a value of it is there.
        match unsafe { guard::call_printer(self.functions[printer], address) } {
            Ok(text) => self.write(text),
            Err(abrupt) => *self.failure.borrow_mut() = Some(abrupt),
        }
    }

    pub(super) fn take_apart(&self, shape: usize, address: usize, helper: &str) {
        let circular = self
            .open
            .borrow()
            .iter()
            .any(|open| (open.shape, open.address) == (shape, address));
        if circular || self.open.borrow().len() >= MAX_DEPTH {
            return self.write("<recursion detected>");
        }
        self.open.borrow_mut().push(Open {
            shape,
            address,
            elements: 0,
            has_text: false,
        });
        // SAFETY: Clang made the helper for this type, and a value of it is there.
        let outcome = unsafe { Call::new(self.functions[helper], address) }.run();
        let closed = self.open.borrow_mut().pop();
        match (outcome, closed) {
            (Err(Abrupt::Crashed { .. }), _) => self.write(format!("@{address:#x}{INVALID}")),
            (Err(abrupt), _) => *self.failure.borrow_mut() = Some(abrupt),
            (
                _,
                Some(Open {
                    elements: 0,
                    has_text: false,
                    ..
                }),
            ) => self.write("{}"),
            (_, Some(Open { elements: 1.., .. })) => self.write(" }"),
            _ => {}
        }
    }

    /// From a helper: text to show as it is.
    pub fn punctuation(&self, text: &[u8]) {
        self.with_open(|open| open.has_text = true);
        self.write(text);
    }

    /// From a helper: one of its parts.
    pub fn part(&self, part: usize, address: usize) {
        self.punctuation(b"");
        self.part_shape(part)
            .into_iter()
            .for_each(|shape| self.value(shape, address));
    }

    /// From a helper: `count` characters.
    pub fn text(&self, part: usize, address: usize, count: usize) {
        self.punctuation(b"");
        if let Some(element) = self.part_shape(part) {
            self.quote(
                element,
                address,
                self.read(
                    address,
                    count.saturating_mul(self.facts.shapes[element].size),
                ),
            );
        }
    }

    /// Returns whether the helper should go on.
    pub fn element(&self, part: usize, address: usize, keyed: bool) -> bool {
        let (Some(shape), Some(index)) = (
            self.part_shape(part),
            self.with_open(|open| {
                let index = open.elements;
                open.elements += 1;
                index
            }),
        ) else {
            return false;
        };
        self.item(index, || match &self.facts.shapes[shape].form {
            Form::Pair { fields } if keyed && fields.len() == 2 => {
                self.field(&fields[0], address);
                self.write(" => ");
                self.field(&fields[1], address);
            }
            _ => self.value(shape, address),
        })
    }

    fn with_open<T>(&self, change: impl FnOnce(&mut Open) -> T) -> Option<T> {
        self.open.borrow_mut().last_mut().map(change)
    }

    fn part_shape(&self, part: usize) -> Option<usize> {
        match &self.facts.shapes[self.with_open(|open| open.shape)?].form {
            Form::Helper { parts, .. } => parts.get(part).copied(),
            _ => None,
        }
    }
}
