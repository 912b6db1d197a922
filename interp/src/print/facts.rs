//! What the bridge says about the type of a value.

use serde::Deserialize;

use crate::records::Place;

#[derive(Debug, Deserialize)]
pub(crate) struct Facts {
    pub(super) type_name: String,
    /// The type without typedefs, if it is one of the compiler's vector types.
    pub(crate) vector_name: Option<String>,
    /// The definition of a function that was named.
    pub(super) source: Option<Source>,
    /// The first is the value's own. They refer to each other by position.
    pub(super) shapes: Vec<Shape>,
}

impl Facts {
    /// The functions that printing may call.
    pub(crate) fn functions(&self) -> impl Iterator<Item = &str> {
        self.shapes.iter().filter_map(|shape| match &shape.form {
            Form::Custom { function } | Form::Helper { function, .. } => Some(function.as_str()),
            _ => None,
        })
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct Source {
    pub(super) place: Option<Place>,
    pub(super) text: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Shape {
    pub(super) size: usize,
    #[serde(flatten)]
    pub(super) form: Form,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Form {
    Bool,
    Char {
        prefix: String,
    },
    Integer {
        signed: bool,
    },
    Float,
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

#[derive(Debug, Deserialize)]
pub(super) struct Constant {
    pub(super) name: String,
    pub(super) name_in_enum: String,
    /// In decimal.
    pub(super) value: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) shape: usize,
    pub(super) reference: bool,
    pub(super) first_bit: usize,
    /// 0 unless it is a bit-field.
    pub(super) bits: usize,
}
