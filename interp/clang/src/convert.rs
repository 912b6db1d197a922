//! From the bridge's records, which C++ can fill in, to ours, which have options and variants.

use warplit_base::facts::{Constant, Facts, Field, Form, Shape, Source};
use warplit_base::records::{Comment, Diagnostic, Part, Place, Severity};

use crate::ffi;
use crate::protocol::{Item, Pragma, Report, Verb};

/// The empty file that includes each input, as Clang sees it. It is no part of the user's story.
pub(crate) const MAIN_FILE: &str = "<warplit>";

impl From<ffi::Report> for Report {
    fn from(mut report: ffi::Report) -> Self {
        Self {
            failed: report.failed,
            diagnostics: report.diagnostics.into_iter().map(diagnostic).collect(),
            comments: report.comments.into_iter().filter_map(comment).collect(),
            pragmas: report.pragmas.into_iter().filter_map(pragma).collect(),
            statements: report.statements,
            items: report.items.into_iter().map(item).collect(),
            value: report.values.pop().map(facts),
            managed: report.managed,
            clashes: report.clashes,
            completions: report.completions,
            required_arguments: report.required_arguments,
            files_read: report.files_read,
            files_missing: report.files_missing,
            include_names: report.include_names,
            reads_clock: report.reads_clock,
            lacks_name: report.lacks_name,
            probes_files: report.probes_files,
        }
    }
}

fn place(given: ffi::Place) -> Option<Place> {
    (given.line != 0).then(|| Place::new(given.file, given.line, given.column, given.physical_line))
}

fn filled(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

fn comment(given: ffi::Comment) -> Option<Comment> {
    Some(Comment::new(place(given.place)?, given.text))
}

fn diagnostic(given: ffi::Diagnostic) -> Diagnostic {
    let severity = match given.severity {
        ffi::Severity::Note => Severity::Note,
        ffi::Severity::Remark => Severity::Remark,
        ffi::Severity::Warning => Severity::Warning,
        _ => Severity::Error,
    };
    let mut diagnostic = Diagnostic::new(severity, place(given.place), given.message);
    diagnostic.parts = given.parts.into_iter().filter_map(part).collect();
    diagnostic
}

fn part(given: ffi::Part) -> Option<Part> {
    let (place, text) = (place(given.place), given.text);
    Some(match given.kind {
        ffi::PartKind::IncludedFrom => Part::IncludedFrom(place.filter(|at| at.file != MAIN_FILE)?),
        ffi::PartKind::Headline => Part::Headline { place, flag: text },
        ffi::PartKind::Note => Part::Note {
            place,
            message: text,
        },
        _ => Part::Text(text),
    })
}

fn item(given: ffi::Item) -> Item {
    Item {
        range: (given.end != 0).then_some(given.start..given.end),
        is_statement: given.is_statement,
        lacks_semicolon: given.lacks_semicolon,
        printed_variable: filled(given.printed_variable),
    }
}

fn pragma(given: ffi::Pragma) -> Option<Pragma> {
    let verb = match given.verb {
        ffi::Verb::AddIncludePath => Verb::AddIncludePath,
        ffi::Verb::AddLibraryPath => Verb::AddLibraryPath,
        ffi::Verb::Optimize => Verb::Optimize,
        _ => Verb::Load,
    };
    Some(Pragma {
        verb,
        argument: given.argument,
        place: place(given.place)?,
    })
}

fn facts(given: ffi::Value) -> Facts {
    let place = place(given.source_place);
    Facts {
        type_name: given.type_name,
        all_digits: given.all_digits,
        vector_name: filled(given.vector_name),
        source: filled(given.source_text).map(|text| Source { place, text }),
        is_read_in_place: given.is_read_in_place,
        device_variable: filled(given.device_variable),
        shapes: given.shapes.into_iter().map(shape).collect(),
    }
}

fn shape(given: ffi::Shape) -> Shape {
    let ffi::Shape {
        name,
        element,
        count,
        is_signed: signed,
        ..
    } = given;
    let fields = given.fields.into_iter().map(field).collect();
    let form = match given.form {
        ffi::Form::Bool => Form::Bool,
        ffi::Form::Char => Form::Char { prefix: name },
        ffi::Form::Integer => Form::Integer { signed },
        ffi::Form::Float => Form::Float,
        ffi::Form::BFloat16 => Form::BFloat16,
        ffi::Form::Enum => Form::Enum {
            integer: name,
            signed,
            constants: given.constants.into_iter().map(constant).collect(),
        },
        ffi::Form::Null => Form::Null,
        ffi::Form::Pointer => Form::Pointer,
        ffi::Form::Function => Form::Function,
        ffi::Form::CString => Form::CString { element },
        ffi::Form::Text => Form::Text { element, count },
        ffi::Form::Array => Form::Array { element, count },
        ffi::Form::Struct => Form::Struct { fields },
        ffi::Form::Pair => Form::Pair { fields },
        ffi::Form::Helper => Form::Helper {
            function: name,
            parts: given.parts,
        },
        ffi::Form::Custom => Form::Custom { function: name },
        _ => Form::Opaque,
    };
    Shape {
        size: given.size,
        form,
    }
}

fn constant(
    ffi::Constant {
        name,
        name_in_enum,
        value,
    }: ffi::Constant,
) -> Constant {
    Constant {
        name,
        name_in_enum,
        value,
    }
}

fn field(
    ffi::Field {
        name,
        shape,
        reference,
        first_bit,
        bits,
    }: ffi::Field,
) -> Field {
    Field {
        name,
        shape,
        reference,
        first_bit,
        bits,
    }
}
