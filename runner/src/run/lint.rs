//! Warnings about the parts of a test that check nothing.

use warplit_filecheck::verify::{Severity, expectations};
use warplit_shell::Problem;

use super::gate::Features;
use crate::config::Config;
use crate::script::{Keyword, Script, Variant};

pub(super) const MAX_WARNINGS: usize = 20;

pub(super) fn check(
    source: &[u8],
    script: &Script,
    config: &Config,
    features: &Features,
) -> Vec<Problem> {
    let commands = commands(script, config);
    let in_variants = in_every_variant(&commands, script);
    let texts = commands
        .iter()
        .copied()
        .chain(in_variants.iter().map(String::as_str));
    let mut prefixes = check_prefixes(&Vec::from_iter(texts));
    prefixes.sort();
    prefixes.dedup();
    let from_filecheck = warplit_filecheck::lint(source, &prefixes);
    let mut warnings: Vec<_> = from_filecheck
        .into_iter()
        .map(|warning| Problem::at(warning.line as u32, warning.message))
        .filter(|warning| {
            !script
                .axis_lines
                .iter()
                .any(|line| warning.line == Some(*line))
        })
        .collect();
    warnings.extend(idle_verify_directive(source, &commands));
    for (line, text) in (1..).zip(source.split(|&byte| byte == b'\n')) {
        if let Some(message) = misspelt_keyword(text, &prefixes) {
            warnings.retain(|warning| warning.line != Some(line));
            warnings.push(Problem::at(line, message));
        }
        if warnings.len() > MAX_WARNINGS {
            break;
        }
    }
    // A lit config lists only the features that hold on this machine, so a name that is close to
    // one of them may be a real feature of another machine.
    for condition in script.conditions().filter(|_| !config.from_lit) {
        for term in condition.expression.terms() {
            let message = features.suggestion(term).map(|name| {
                format!(
                    "no feature is named `{}`: did you mean `{name}`?",
                    term.text
                )
            });
            warnings.extend(message.map(|message| Problem {
                line: condition.line,
                message,
            }));
        }
    }
    warnings.sort_by_key(|warning| warning.line);
    warnings.truncate(MAX_WARNINGS);
    warnings
}

/// The test's command text before `%if`, since another machine may take the other branch, and the
/// values of the substitutions that it names.
fn commands<'a>(script: &'a Script, config: &'a Config) -> Vec<&'a str> {
    let mut commands: Vec<&str> = script
        .steps
        .iter()
        .map(|step| &*step.text)
        .chain(config.supplied_commands(script).map(String::as_str))
        .collect();
    let mut unused: Vec<_> = config.substitutions.iter().collect();
    let mut next = 0;
    while let Some(&command) = commands.get(next) {
        commands.extend(
            unused
                .extract_if(.., |substitution| command.contains(&*substitution.pattern))
                .map(|substitution| &*substitution.value),
        );
        next += 1;
    }
    commands
}

/// The FileCheck commands that use a `FOREACH:` value, as each variant has them.
fn in_every_variant(commands: &[&str], script: &Script) -> Vec<String> {
    let mut texts = Vec::new();
    for command in commands.iter().flat_map(|text| text.split('|')) {
        if script.axes.is_empty() || !command.contains("-check-prefix") {
            continue;
        }
        let used = script
            .axes
            .iter()
            .filter(|axis| command.contains(&axis.name));
        texts.extend(Variant::all(used).iter().map(|variant| {
            let values = variant.0.iter();
            values.fold(command.to_owned(), |text, (name, value)| {
                text.replace(name, value)
            })
        }));
    }
    texts
}

fn check_prefixes(commands: &[&str]) -> Vec<String> {
    let mut prefixes = Vec::new();
    for command in commands
        .iter()
        .flat_map(|text| text.split(['|', ';']))
        .flat_map(|text| text.split("&&"))
    {
        // Quotes are dropped, since the command may itself be quoted for `sh -c`.
        let unquoted = command.replace(['"', '\''], "");
        let named = warplit_filecheck::check_prefixes(unquoted.split_ascii_whitespace());
        if command.to_ascii_lowercase().contains("filecheck")
            && (named.is_empty() || command.contains("%if"))
        {
            prefixes.push("CHECK".into());
        }
        prefixes.extend(
            named
                .into_iter()
                .filter(|prefix| !prefix.is_empty() && !prefix.contains('%')),
        );
    }
    prefixes
}

fn idle_verify_directive(source: &[u8], commands: &[&str]) -> Option<Problem> {
    let uses_interpreter = commands
        .iter()
        .any(|command| command.contains("%cling") || command.contains("%warplit run"));
    if !uses_interpreter || commands.iter().any(|command| command.contains("-verify")) {
        return None;
    }
    (1..)
        .zip(String::from_utf8_lossy(source).lines())
        .find_map(|(line, text)| {
            let found = expectations(text, line).into_iter().find(|found| {
                text[..found.span.start].ends_with("// ")
                    && matches!(
                        found.severity,
                        None | Some(Severity::Error | Severity::Warning)
                    )
            })?;
            let name = found.severity.map_or("no-diagnostics", Severity::name);
            Some(Problem::at(
                line,
                format!("no RUN line has `-Xclang -verify`, so `expected-{name}` checks nothing"),
            ))
        })
}

/// Finds `// RUN cat`, `// RUN : cat`, `// REQUIRE:` and the like at the start of a comment.
fn misspelt_keyword(line: &[u8], prefixes: &[String]) -> Option<String> {
    let comment = line.trim_ascii_start();
    let text = [&b"//"[..], b"#", b";"]
        .iter()
        .find_map(|leader| comment.strip_prefix(*leader))?
        .trim_ascii_start();
    let length = text
        .iter()
        .take_while(|byte| byte.is_ascii_uppercase() || b"_-".contains(byte))
        .count();
    let (word, rest) = (str::from_utf8(&text[..length]).ok()?, &text[length..]);
    // Prose is often one letter away from `DEFINE:`, as in `DEFINED:`.
    let meant = Keyword::all()
        .filter(|(_, keyword)| !matches!(keyword, Keyword::Define | Keyword::Redefine))
        .filter_map(|(spelling, _)| spelling.strip_suffix(':'))
        .find(|&keyword| match rest.first() {
            Some(b':') => {
                !word.ends_with(keyword)
                    && word.len() >= 3
                    && word.starts_with(&keyword[..1])
                    && strsim::osa_distance(word, keyword) == 1
            }
            // Prose may start with "RUN lines", but has no substitution in it.
            _ => {
                word == keyword
                    && (rest.trim_ascii_start().starts_with(b":")
                        || (keyword == "RUN" && rest.contains(&b'%'))
                        || (keyword != "RUN" && rest.starts_with(b" cuda-")))
            }
        })?;
    (!prefixes.iter().any(|prefix| prefix == word))
        .then(|| format!("this line is ignored: did you mean `{meant}:`?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_come_from_every_filecheck_command() {
        assert_eq!(
            check_prefixes(&["a | FileCheck %s --check-prefixes=A,B -check-prefix C"]),
            ["A", "B", "C"]
        );
        assert_eq!(
            check_prefixes(&["FileCheck --check-prefix='A' && FileCheck %s", "cat %s"]),
            ["A", "CHECK"]
        );
    }

    #[test]
    fn filecheck_takes_no_keyword_for_a_prefix() {
        let warns = |word: &str| {
            !warplit_filecheck::lint(format!("// {word} x").as_bytes(), &["CHECK"]).is_empty()
        };
        assert!(warns("OTHER:"));
        // `FOREACH:` may be either.
        for (spelling, _) in Keyword::all().filter(|(_, keyword)| *keyword != Keyword::Foreach) {
            assert!(!warns(spelling), "{spelling}");
        }
    }

    #[test]
    fn a_misspelt_keyword_is_told_from_prose() {
        for line in [
            "// RUN cat %s",
            "# RUN : true",
            "// REQUIRE: x",
            "// XFALI: *",
            "// REQUIRES cuda-runtime",
        ] {
            assert!(misspelt_keyword(line.as_bytes(), &[]).is_some(), "{line}");
        }
        for line in [
            "// RUN: true",
            "// RUN lines come first",
            "// FAIL: x",
            "// FUN: x",
            "RUN = 3 % 2;",
        ] {
            assert_eq!(misspelt_keyword(line.as_bytes(), &[]), None, "{line}");
        }
    }
}
