//! `FOREACH: %{T} = int, float`: one test for each value, or each combination of values.

use std::fmt;

use warplit_shell::Problem;

use super::substitution::is_substitution_name;

const MAX_VARIANTS: usize = 1000;

/// One `FOREACH:` directive.
#[derive(Debug)]
pub(crate) struct Axis {
    /// With its `%{` and `}`.
    pub(crate) name: String,
    pub(crate) values: Vec<String>,
}

/// A value for each axis, by name. It is empty for a test with no `FOREACH:`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant(pub(crate) Vec<(String, String)>);

/// The name and the values in the text after `FOREACH:`, unless it is a line for FileCheck.
pub(super) fn split_definition(text: &str) -> Option<(&str, &str)> {
    let (name, values) = text.split_once('=')?;
    is_substitution_name(name.trim()).then(|| (name.trim(), values))
}

/// Adds the axis that `text` defines.
pub(super) fn add_axis(axes: &mut Vec<Axis>, line: u32, text: &str) -> Result<(), Problem> {
    let refuse = |why: &str| Err(Problem::at(line, format!("FOREACH: {why}")));
    let Some((name, list)) = split_definition(text) else {
        return refuse("write `%{name} = one, two`");
    };
    let Some(values) = split_values(list) else {
        return refuse("a bracket or a quote is not closed");
    };
    if axes.iter().any(|axis| axis.name == name) {
        return refuse(&format!("`{name}` has its values already"));
    }
    let count = values.len() * axes.iter().map(|axis| axis.values.len()).product::<usize>();
    if count > MAX_VARIANTS {
        return refuse(&format!(
            "this makes {count} tests, and the limit is {MAX_VARIANTS}"
        ));
    }
    for (index, value) in values.iter().enumerate() {
        if value.is_empty() {
            return refuse("a value is empty");
        } else if values[..index].contains(value) {
            return refuse(&format!("`{value}` is given twice"));
        }
    }
    axes.push(Axis {
        name: name.into(),
        values: values.into_iter().map(Into::into).collect(),
    });
    Ok(())
}

/// Splits at the commas outside quotes and brackets, so that `std::pair<int, int>` is one value.
fn split_values(list: &str) -> Option<Vec<&str>> {
    let (mut values, mut start, mut closers) = (Vec::new(), 0, Vec::new());
    for (at, c) in list.char_indices() {
        let follows_a_word = list[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        match (closers.last(), c) {
            (Some(&closer), _) if closer == c => drop(closers.pop()),
            (Some('"' | '\''), _) => {}
            (None, ',') => values.push(list[std::mem::replace(&mut start, at + 1)..at].trim()),
            (_, '"' | '\'') => closers.push(c),
            (_, '(') => closers.push(')'),
            (_, '[') => closers.push(']'),
            (_, '{') => closers.push('}'),
            (_, '<') if follows_a_word && !list[at + 1..].starts_with(['<', '=']) => {
                closers.push('>')
            }
            _ => {}
        }
    }
    values.push(list[start..].trim());
    closers.is_empty().then_some(values)
}

impl Variant {
    /// Every combination of the values of `axes`.
    pub(crate) fn all<'a>(axes: impl IntoIterator<Item = &'a Axis>) -> Vec<Self> {
        axes.into_iter()
            .fold(vec![Self::default()], |partial, axis| {
                let extended = partial.iter().flat_map(|variant| {
                    axis.values.iter().map(|value| {
                        Self([&variant.0[..], &[(axis.name.clone(), value.clone())]].concat())
                    })
                });
                extended.collect()
            })
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `axes` make this variant.
    pub(crate) fn is_of(&self, axes: &[Axis]) -> bool {
        let mut pairs = self.0.iter().zip(axes);
        self.0.len() == axes.len()
            && pairs.all(|((name, value), axis)| *name == axis.name && axis.values.contains(value))
    }
}

/// What follows the file's name in the test's: `[T=int,N=33]`, or nothing.
impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, (name, value)) in self.0.iter().enumerate() {
            let lead = if index == 0 { '[' } else { ',' };
            write!(f, "{lead}{}={value}", &name[2..name.len() - 1])?;
        }
        f.write_str(if self.is_plain() { "" } else { "]" })
    }
}

#[cfg(test)]
mod tests {
    use super::split_values;

    #[test]
    fn only_outer_commas_separate() {
        assert_eq!(
            split_values(" a<b, c<d>> , f(1, 2), 1<<3, <, 'x, (', é").unwrap(),
            ["a<b, c<d>>", "f(1, 2)", "1<<3", "<", "'x, ('", "é"]
        );
        assert_eq!(split_values("a<b, c"), None);
    }
}
