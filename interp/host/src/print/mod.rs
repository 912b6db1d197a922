//! Prints values in cling's format, from facts about their types.

mod device;
mod helpers;
pub mod memory;
mod scalars;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

pub use device::DeviceMemory;
use helpers::Open;
use warplit_base::facts::{self, Facts, Field, Form};

use crate::guard::Abrupt;

const INVALID: &str = " <invalid memory address>";
/// These keep an endless range, or a string with no end, from printing for ever.
const MAX_ELEMENTS: usize = 100_000;
const MAX_CHARACTERS: usize = 10_000;

/// How an enumerator is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enumerators {
    /// `cudaError::cudaSuccess`.
    Qualified,
    /// `cudaSuccess`.
    Plain,
}

/// Prints one value. Helpers call back into it while it prints, so it changes through cells.
pub struct Printer {
    facts: Facts,
    functions: HashMap<String, usize>,
    enumerators: Enumerators,
    device: Option<Box<dyn DeviceMemory>>,
    text: RefCell<Vec<u8>>,
    open: RefCell<Vec<Open>>,
    failure: RefCell<Option<Abrupt>>,
    budget: Cell<usize>,
}

impl Printer {
    /// The line for the value at `address`.
    pub fn print(&self, address: usize) -> Result<Vec<u8>, Abrupt> {
        self.write(format!("({}) ", self.facts.type_name));
        if matches!(&self.facts.shapes[0].form, Form::Struct { .. })
            && self.read(address, 1).is_some()
        {
            self.write(format!("@{address:#x} "));
        }
        self.value(0, address);
        if let Some((place, text)) = self
            .facts
            .source
            .as_ref()
            .and_then(|source| Some((source.place.as_ref()?, &source.text)))
        {
            self.write(format!("\n  at {place}:\n{text}\n"));
        }
        self.write("\n");
        self.failure
            .take()
            .map_or_else(|| Ok(self.text.take()), Err)
    }

    fn write(&self, text: impl AsRef<[u8]>) {
        self.text.borrow_mut().extend(text.as_ref());
    }

    /// One item of a list in braces. Returns whether there is room for more.
    fn item(&self, index: usize, show: impl FnOnce()) -> bool {
        self.write(if index == 0 { "{ " } else { ", " });
        let room = self.budget.replace(self.budget.get().saturating_sub(1)) > 0;
        if room {
            show()
        } else {
            self.write("...")
        }
        room && self.failure.borrow().is_none()
    }

    fn list(&self, count: usize, show: impl Fn(usize)) {
        let _ = (0..count).all(|index| self.item(index, || show(index)));
        self.write(if count == 0 { "{}" } else { " }" });
    }

    fn value(&self, shape: usize, address: usize) {
        let facts::Shape { size, form } = &self.facts.shapes[shape];
        match form {
            _ if self.read(address, 1).is_none() => self.unreadable(address),
            Form::Array { element, count } => {
                self.list(*count, |index| {
                    self.value(*element, address + index * self.facts.shapes[*element].size)
                });
            }
            Form::Text { element, count } => {
                let width = self.facts.shapes[*element].size;
                self.on_host(address, *size, |copy| {
                    self.quote(
                        *element,
                        address,
                        memory::read_terminated(copy, width, *count),
                    )
                });
            }
            Form::Pair { fields } => {
                self.list(fields.len(), |index| self.field(&fields[index], address))
            }
            Form::Struct { fields } => self.list(fields.len(), |index| {
                if !fields[index].name.is_empty() {
                    self.write(format!("{} = ", fields[index].name));
                }
                self.field(&fields[index], address);
            }),
            Form::Helper { function, .. } => self.on_host(address, *size, |copy| {
                self.take_apart(shape, copy, function)
            }),
            Form::Custom { function } => {
                self.on_host(address, *size, |copy| self.custom(copy, function))
            }
            Form::Opaque => self.write(format!("@{address:#x}")),
            _ => match self.read(address, *size) {
                Some(bytes) => self.scalar(form, &bytes, size * 8),
                None => self.unreadable(address),
            },
        }
    }

    fn field(&self, field: &Field, record: usize) {
        let address = record + field.first_bit / 8;
        let read = |size| memory::number(&self.read(address, size).unwrap_or_default());
        if field.reference {
            // Following it could go round for ever.
            self.write(format!("@{}", self.address_text(read(8) as usize)));
        } else if field.bits > 0 {
            let value =
                read((field.first_bit % 8 + field.bits).div_ceil(8)) >> (field.first_bit % 8);
            let value = value & u128::MAX >> 128usize.saturating_sub(field.bits);
            self.scalar(
                &self.facts.shapes[field.shape].form,
                &value.to_le_bytes(),
                field.bits,
            );
        } else {
            self.value(field.shape, address);
        }
    }

    fn scalar(&self, form: &Form, bytes: &[u8], bits: usize) {
        let number = memory::number(bytes);
        match form {
            Form::Bool => self.write(if number == 0 { "false" } else { "true" }),
            Form::Char { prefix } => self.write(scalars::character(number as u32, prefix)),
            Form::Integer { signed } => self.write(scalars::integer(number, bits, *signed)),
            Form::Float => self.write(scalars::float(bytes, self.facts.all_digits)),
            Form::BFloat16 => self.write(scalars::bfloat16(number, self.facts.all_digits)),
            Form::Enum {
                integer,
                signed,
                constants,
            } => {
                let value = scalars::integer(number, bits, *signed);
                let name = |constant: &facts::Constant| {
                    format!(
                        "({})",
                        if self.enumerators == Enumerators::Qualified {
                            &constant.name_in_enum
                        } else {
                            &constant.name
                        }
                    )
                };
                let names: Vec<_> = constants
                    .iter()
                    .filter(|constant| constant.value == value)
                    .map(name)
                    .collect();
                self.write(format!("{} : ({integer}) {value}", names.join(" ? ")));
            }
            Form::Function => self.write(format!("Function @{:#x}", number as usize)),
            Form::CString { element } if number != 0 && !self.is_on_device(number as usize) => {
                let (address, width) = (number as usize, self.facts.shapes[*element].size);
                self.quote(
                    *element,
                    address,
                    memory::read_terminated(address, width, MAX_CHARACTERS),
                );
            }
            Form::Null => self.write("nullptr"),
            _ => self.write(self.address_text(number as usize)),
        }
    }

    fn quote(&self, element: usize, address: usize, bytes: Option<Vec<u8>>) {
        let facts::Shape { size, form } = &self.facts.shapes[element];
        let prefix = if let Form::Char { prefix } = form {
            prefix.as_str()
        } else {
            ""
        };
        match bytes {
            Some(bytes) => self.write(scalars::quoted(&bytes, *size, prefix)),
            None => self.write(format!("{address:#x}{INVALID}")),
        }
    }
}
