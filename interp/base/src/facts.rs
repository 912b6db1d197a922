//! What Clang says about the type of a value, for the host to print it by.

use serde::{Deserialize, Serialize};

use crate::records::Place;

/// A value's type, with those of all its parts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Facts {
    /// As it is printed.
    pub type_name: String,
    /// Whether floats show enough digits to tell each from its neighbours, as for `.p`.
    pub all_digits: bool,
    /// The type without typedefs, if it is one of the compiler's vector types.
    pub vector_name: Option<String>,
    /// The definition of a function that was named.
    pub source: Option<Source>,
    /// Whether the value is an object that may be on the device, and not a scalar's copy.
    pub is_read_in_place: bool,
    /// The device variable that the value is, or is part of.
    pub device_variable: Option<String>,
    /// The first is the value's own. They refer to each other by position.
    pub shapes: Vec<Shape>,
}

impl Facts {
    /// The functions that printing may call.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.shapes.iter().filter_map(|shape| match &shape.form {
            Form::Custom { function } | Form::Helper { function, .. } => Some(function.as_str()),
            _ => None,
        })
    }
}

/// The definition of a function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// Where it starts.
    pub place: Option<Place>,
    /// As the user wrote it.
    pub text: String,
}

/// One type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    /// In bytes.
    pub size: usize,
    /// How to read it.
    pub form: Form,
}

/// A kind of type. An `element` or a part is a position in [`Facts::shapes`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the variants are C++'s kinds of type")]
pub enum Form {
    Bool,
    Char {
        prefix: String,
    },
    Integer {
        signed: bool,
    },
    Float,
    BFloat16,
    Enum {
        integer: String,
        signed: bool,
        constants: Vec<Constant>,
    },
    Null,
    Pointer,
    Function,
    CString {
        element: usize,
    },
    Text {
        element: usize,
        count: usize,
    },
    Array {
        element: usize,
        count: usize,
    },
    Struct {
        fields: Vec<Field>,
    },
    Pair {
        fields: Vec<Field>,
    },
    /// Taken apart by a function of `warplit/show.h`.
    Helper {
        function: String,
        parts: Vec<usize>,
    },
    /// The user's `cling::printValue`.
    Custom {
        function: String,
    },
    Opaque,
}

/// An enumerator.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constant {
    /// With its namespaces.
    pub name: String,
    /// With the enum's name too.
    pub name_in_enum: String,
    /// In decimal.
    pub value: String,
}

/// A data member.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// Empty for an anonymous struct.
    pub name: String,
    /// Its type, as a position in [`Facts::shapes`].
    pub shape: usize,
    /// Whether it is a reference to that type.
    pub reference: bool,
    /// Its offset.
    pub first_bit: usize,
    /// 0 unless it is a bit-field.
    pub bits: usize,
}
