//! The C++ that prints a value in an exported program.

use std::collections::HashMap;
use std::fmt::Write;

use warplit_base::facts::{Facts, Field, Form};
use warplit_host::print::Enumerators;

/// What each helper of `warplit/show.h` is called in `support/library_values.h`, and whether it
/// takes the shapes of its parts. A name comes before those that it starts with.
const HELPERS: [(&str, &str, bool); 14] = [
    ("basic_string", "String", false),
    ("path", "Path", false),
    ("unique_ptr", "UniquePointer", false),
    ("shared_ptr", "SharedPointer", false),
    ("weak_ptr", "WeakPointer", false),
    ("device_ptr", "DevicePointer", false),
    ("device_reference", "DeviceReference", true),
    ("optional", "Optional", true),
    ("complex", "Complex", true),
    ("source_location", "SourceLocation", false),
    ("tuple", "Tuple", true),
    ("variant", "Variant", true),
    ("slice", "Slice", true),
    ("range", "Range", true),
];

/// The printers of one program's structs and enums. Each is written once.
pub(super) struct Printers {
    enumerators: Enumerators,
    /// Their tags, by their bodies.
    known: HashMap<String, String>,
    count: usize,
    /// Those that have yet to be put in the program.
    pending: String,
    pub(super) prints: bool,
    pub(super) prints_library_types: bool,
}

/// `text` as a literal of C++.
pub(super) fn literal(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', "\\n").replace('\r', "\\r"))
}

impl Printers {
    pub(super) fn new(enumerators: Enumerators) -> Self {
        Self {
            enumerators,
            known: HashMap::new(),
            count: 0,
            pending: String::new(),
            prints: false,
            prints_library_types: false,
        }
    }

    /// The statement that prints `expression`.
    pub(super) fn statement(&mut self, facts: &Facts, expression: &str) -> String {
        self.prints = true;
        let shape = self.shape(facts, 0, &mut HashMap::new());
        let arguments = match (shape.as_str(), facts.all_digits) {
            ("Plain", false) => String::new(),
            (_, inspecting) => format!(
                "<{}{}>",
                qualified(&shape),
                if inspecting { ", true" } else { "" }
            ),
        };
        let function = match facts.is_read_in_place {
            true => "show_object",
            false => "show",
        };
        let expression = expression.replacen("__warplit::__slice(", "warplit::slice(", 1);
        let mut value = match expression.contains(',') {
            true => format!("({expression})"),
            false => expression,
        };
        if let Some(variable) = &facts.device_variable {
            value = format!("warplit::on_device(::{variable}, {value})");
        }
        let type_name = literal(&facts.type_name);
        let mut statement = format!("warplit::{function}{arguments}({type_name}, {value});");
        if let Some(source) = &facts.source
            && let Some(place) = &source.place
        {
            let text = literal(&format!("  at {place}:\n{}\n", source.text));
            let _ = write!(statement, " puts({text});");
        }
        statement
    }

    /// What must precede the statements that were made since the last call.
    pub(super) fn take_definitions(&mut self) -> String {
        match std::mem::take(&mut self.pending) {
            text if text.is_empty() => text,
            text => format!("namespace warplit {{\n{text}}} // namespace warplit\n"),
        }
    }

    /// The tag that prints the shape at `index`. `open` has the types that are being described,
    /// each with its tag if it turns out to contain itself.
    fn shape(
        &mut self,
        facts: &Facts,
        index: usize,
        open: &mut HashMap<usize, Option<String>>,
    ) -> String {
        if let Some(tag) = open.get_mut(&index) {
            return tag.get_or_insert_with(|| self.declare("")).clone();
        }
        open.insert(index, None);
        let tag = self.describe(facts, index, open);
        let Some(own) = open.remove(&index).flatten() else {
            return tag;
        };
        self.define(&own, &format!("  put({tag}(), value);\n"));
        tag
    }

    fn describe(
        &mut self,
        facts: &Facts,
        index: usize,
        open: &mut HashMap<usize, Option<String>>,
    ) -> String {
        let shape = &facts.shapes[index];
        let mut template = |printers: &mut Self, name: &str, parts: &[usize]| {
            let parts = parts.iter().map(|&part| printers.shape(facts, part, open));
            format!("{name}<{}>", Vec::from_iter(parts).join(", "))
        };
        match &shape.form {
            Form::Float if shape.size == 2 => "Half".into(),
            Form::Bool | Form::Integer { .. } | Form::Float | Form::Null | Form::Pointer => {
                "Plain".into()
            }
            Form::Char { .. } => "Character".into(),
            Form::BFloat16 => "BFloat16".into(),
            Form::Function => "Function".into(),
            Form::CString { .. } => "CString".into(),
            Form::Text { .. } => "Text".into(),
            Form::Opaque => "Opaque".into(),
            Form::Array { element, .. } => template(self, "Array", &[*element]),
            Form::Pair { fields } => {
                self.prints_library_types = true;
                template(
                    self,
                    "Pair",
                    &Vec::from_iter(fields.iter().map(|f| f.shape)),
                )
            }
            Form::Helper { function, parts } => {
                self.prints_library_types = true;
                let own = function.split_once("__show_").map_or("", |(_, rest)| rest);
                match HELPERS.iter().find(|(name, ..)| own.starts_with(name)) {
                    Some((_, tag, true)) => template(self, tag, parts),
                    Some((_, tag, false)) => (*tag).into(),
                    None => "Opaque".into(),
                }
            }
            Form::Custom { .. } => {
                let body = "  line += cling::printValue(const_cast<Value *>(&value));\n";
                self.printer("", body.into())
            }
            Form::Struct { fields } => {
                let body = self.fields(facts, fields, open);
                self.printer(" : Struct", body)
            }
            Form::Enum {
                integer, constants, ..
            } => {
                let mut body = format!("  const std::string number = decimal(({integer})value);\n");
                let mut values = Vec::new();
                for value in constants.iter().map(|constant| &constant.value) {
                    if values.contains(&value) {
                        continue;
                    }
                    values.push(value);
                    let alike = constants.iter().filter(|other| other.value == *value);
                    let names = alike.map(|constant| match self.enumerators {
                        Enumerators::Qualified => format!("({})", constant.name_in_enum),
                        Enumerators::Plain => format!("({})", constant.name),
                    });
                    let names = literal(&Vec::from_iter(names).join(" ? "));
                    let _ = writeln!(body, "  if (number == \"{value}\") line += {names};");
                }
                let _ = writeln!(body, "  line += \" : ({integer}) \" + number;");
                self.printer("", body)
            }
        }
    }

    fn fields(
        &mut self,
        facts: &Facts,
        fields: &[Field],
        open: &mut HashMap<usize, Option<String>>,
    ) -> String {
        let mut body = String::from("  List list;\n");
        for field in fields {
            // The members of an anonymous struct are those of the one around it.
            let (label, member) = match field.name.as_str() {
                "" => (String::new(), "value".into()),
                name => (format!("\"{name} = \""), format!("value.{name}")),
            };
            let put = match field.reference {
                true => format!("line += '@', put_address(&{member})"),
                false => format!("put({}(), {member})", self.shape(facts, field.shape, open)),
            };
            let _ = writeln!(body, "  if (list.next({label})) {put};");
        }
        body
    }

    fn printer(&mut self, base: &str, body: String) -> String {
        if let Some(tag) = self.known.get(&body) {
            return tag.clone();
        }
        let tag = self.declare(base);
        self.define(&tag, &body);
        self.known.insert(body, tag.clone());
        tag
    }

    fn declare(&mut self, base: &str) -> String {
        self.count += 1;
        let _ = writeln!(self.pending, "struct Shape{}{base} {{}};", self.count);
        format!("Shape{}", self.count)
    }

    fn define(&mut self, tag: &str, body: &str) {
        let head = format!("template <class Value> void put({tag}, const Value &value)");
        let _ = write!(self.pending, "{head} {{\n{body}}}\n");
    }
}

/// A tag as code outside the namespace writes it.
fn qualified(tag: &str) -> String {
    let inner = tag.replace('<', "<warplit::").replace(", ", ", warplit::");
    format!("warplit::{}", inner.replace("<warplit::>", "<>"))
}
