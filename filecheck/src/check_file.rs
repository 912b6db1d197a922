//! Turns a check file and the command line's definitions into directives ready to match.

use crate::directive::{Kind, RawDirective, Scanner};
use crate::numeric::{self, Context};
use crate::options::CheckOptions;
use crate::parse_error::{ErrorClass, ParseError, Parsed};
use crate::pattern::{Definition, Part, Pattern, PatternParser};
use crate::text::{eat, eat_blanks, printable};
use crate::variables::{Variables, eat_name, name_taken};

#[derive(Debug)]
pub(crate) struct Directive<'a> {
    /// Everything before the colon, as in `CHECK-NEXT`.
    pub(crate) name: &'a [u8],
    /// The pattern as written.
    pub(crate) text: &'a [u8],
    pub(crate) kind: Kind,
    pub(crate) pattern: Pattern<'a>,
}

pub(crate) struct CheckFile<'a> {
    pub(crate) directives: Vec<Directive<'a>>,
    /// From `--implicit-check-not`.
    pub(crate) implicit_nots: Vec<Directive<'a>>,
    /// Mistakes in `--implicit-check-not`, which LLVM prints and then ignores.
    pub(crate) ignored_errors: Vec<ParseError<'a>>,
}

/// Parses `text`. The variables hold the values given by `-D`.
pub(crate) fn parse<'a>(
    text: &'a [u8],
    options: &'a CheckOptions,
) -> Parsed<'a, (CheckFile<'a>, Variables<'a>)> {
    let mut parser = PatternParser::new(options);
    for definition in &options.definitions {
        define(definition, &mut parser.variables)?;
    }
    let mut file = CheckFile {
        directives: Vec::new(),
        implicit_nots: Vec::new(),
        ignored_errors: Vec::new(),
    };
    for text in &options.implicit_check_not {
        let (pattern, result) = parser.parse(text, Kind::Not, false, None);
        match result {
            Err(error) if options.strict || error.cause != ErrorClass::Invalid => {
                return Err(error);
            }
            _ => file.ignored_errors.extend(result.err()),
        }
        file.implicit_nots.push(Directive {
            name: b"IMPLICIT-CHECK-NOT",
            text,
            kind: Kind::Not,
            pattern,
        });
    }
    let mut used = vec![false; options.check_prefixes.len()];
    let mut has_position = false;
    let mut scanner = Scanner::new(text, &options.check_prefixes, &options.comment_prefixes);
    while let Some(raw) = scanner.next()? {
        used[raw.prefix] = true;
        if !has_position && matches!(raw.kind, Kind::Next | Kind::Same | Kind::Empty) {
            directive(&raw, &mut parser, options)?;
            let prefix = &options.check_prefixes[raw.prefix];
            let message = format!(
                "found '{}' without previous '{prefix}:' line",
                printable(raw.name)
            );
            return Err(ParseError::new(raw.name, message));
        }
        has_position |= !matches!(raw.kind, Kind::Not | Kind::Dag);
        file.directives.push(directive(&raw, &mut parser, options)?);
    }
    check_prefixes_used(&used, options)?;
    Ok((file, parser.variables))
}

fn directive<'a>(
    raw: &RawDirective<'a>,
    parser: &mut PatternParser<'a>,
    options: &CheckOptions,
) -> Parsed<'a, Directive<'a>> {
    let mut text = raw.text;
    if !options.keeps_pattern_blanks() {
        eat_blanks(&mut text);
    }
    let (pattern, result) = parser.parse(text, raw.kind, raw.literal, Some(raw.line));
    result?;
    // LLVM lets a label define a numeric variable.
    let has_variable = |part: &Part| {
        part.is_substitution()
            || matches!(
                part,
                Part::Close {
                    defines: Some(Definition { numeric: false, .. }),
                    ..
                }
            )
    };
    if raw.kind == Kind::Label && pattern.parts.iter().any(has_variable) {
        let message = format!(
            "found '{}:' with variable definition or use",
            printable(raw.name)
        );
        return Err(ParseError::new(raw.name, message));
    }
    Ok(Directive {
        name: raw.name,
        text,
        kind: raw.kind,
        pattern,
    })
}

fn check_prefixes_used<'a>(used: &[bool], options: &CheckOptions) -> Parsed<'a, ()> {
    let implicit_only = options.default_prefix && !options.implicit_check_not.is_empty();
    if implicit_only
        || !used.contains(&false)
        || (options.allow_unused_prefixes && used.contains(&true))
    {
        return Ok(());
    }
    let unused = options
        .check_prefixes
        .iter()
        .zip(used)
        .filter(|(_, used)| !**used);
    let names: Vec<_> = unused.map(|(prefix, _)| format!("'{prefix}:'")).collect();
    let noun = if names.len() == 1 {
        "prefix"
    } else {
        "prefixes"
    };
    Err(ParseError::new(
        &[],
        format!("no check strings found with {noun} {}", names.join(", ")),
    ))
}

/// Applies one `-D`.
fn define<'a>(definition: &'a [u8], variables: &mut Variables<'a>) -> Parsed<'a, ()> {
    let invalid = |message: &str| ParseError::new(definition, message);
    let mut rest = definition;
    if !definition.contains(&b'=') {
        return Err(invalid("missing equal sign in command-line definition"));
    }
    if eat(&mut rest, b"#") {
        let block = numeric::parse_block(
            rest,
            b'=',
            Context {
                variables,
                line: None,
            },
        )?;
        let (Some(id), Some(expression)) = (block.defines, block.expression) else {
            return Err(invalid("a numeric definition needs a name and a value"));
        };
        let value = expression
            .evaluate(variables)
            .map_err(|reason| invalid(&reason.to_string()))?;
        variables.assign(id).number = Some(value);
        return Ok(());
    }
    let name = eat_name(&mut rest)?;
    if name.starts_with(b"@") || !eat(&mut rest, b"=") {
        return Err(invalid("invalid name in string variable definition"));
    }
    let id = variables.id(name);
    let variable = variables.assign(id);
    if variable.format.is_some() {
        return Err(name_taken(name, "numeric"));
    }
    variable.defined_as_string = true;
    variable.string.get_or_insert(rest);
    Ok(())
}
