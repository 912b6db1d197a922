//! Prints containers and the like through a compiled helper, which calls back for each part.

use super::facts::Form;
use super::{INVALID, Printer, memory};
use crate::bridge::guard::{self, Abrupt, Function};

const DEEPEST: usize = 64;

/// A value that a helper is taking apart.
pub(super) struct Open {
    shape: usize,
    address: usize,
    elements: usize,
    /// Whether anything but elements was shown.
    has_text: bool,
}

impl Printer {
    pub(super) fn take_apart(&self, shape: usize, address: usize, helper: Function) {
        let circular = self
            .open
            .borrow()
            .iter()
            .any(|open| (open.shape, open.address) == (shape, address));
        if circular || self.open.borrow().len() >= DEEPEST {
            return self.write("<recursion detected>");
        }
        self.open.borrow_mut().push(Open {
            shape,
            address,
            elements: 0,
            has_text: false,
        });
        let outcome = guard::call(helper, address);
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

    pub(crate) fn punctuation(&self, text: &[u8]) {
        self.with_open(|open| open.has_text = true);
        self.write(text);
    }

    pub(crate) fn part(&self, part: usize, address: usize) {
        self.punctuation(b"");
        self.part_shape(part)
            .into_iter()
            .for_each(|shape| self.value(shape, address));
    }

    pub(crate) fn text(&self, part: usize, address: usize, count: usize) {
        self.punctuation(b"");
        if let Some(element) = self.part_shape(part) {
            self.quote(
                element,
                address,
                memory::read(
                    address,
                    count.saturating_mul(self.facts.shapes[element].size),
                ),
            );
        }
    }

    /// Returns whether the helper should go on.
    pub(crate) fn element(&self, part: usize, address: usize, keyed: bool) -> bool {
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
