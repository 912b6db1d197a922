//! `--show-tests`, `--show-suites`, `--show-used-features` and `--show-ctest`.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use crate::discovery::Test;
use crate::report::printable;
use crate::script::{Script, read_source};

pub(super) fn tests(out: &mut impl Write, tests: &[Test]) -> Result<()> {
    writeln!(out, "-- Available Tests --")?;
    Ok(tests
        .iter()
        .try_for_each(|test| writeln!(out, "  {}", printable(&test.name)))?)
}

/// A call of `_warplit_test` for each test, in CMake's language.
pub(super) fn for_ctest(out: &mut impl Write, tests: &[Test]) -> Result<()> {
    let quote = |text: &str| {
        let escaped = text
            .replace('\\', r"\\")
            .replace('"', r#"\""#)
            .replace('$', r"\$");
        format!(" \"{escaped}\"")
    };
    for test in tests {
        let selector = test.selector(|path| path.display().to_string());
        let words = [&test.name].into_iter().chain(selector.iter().rev());
        writeln!(
            out,
            "_warplit_test({})",
            String::from_iter(words.map(|word| quote(word)))
        )?;
    }
    Ok(())
}

pub(super) fn suites(out: &mut impl Write, tests: &[Test]) -> Result<()> {
    writeln!(out, "-- Test Suites --")?;
    for members in tests.chunk_by(|a, b| Arc::ptr_eq(&a.suite, &b.suite)) {
        let Some(topmost) = members
            .iter()
            .min_by_key(|test| test.path.components().count())
        else {
            continue;
        };
        let Test { suite, config, .. } = topmost;
        writeln!(
            out,
            "  {} - {} tests",
            printable(&suite.name),
            members.len()
        )?;
        writeln!(out, "    Source Root: {}", suite.source_root.display())?;
        if let Some(exec_root) = &suite.exec_root {
            writeln!(out, "    Exec Root  : {}", exec_root.display())?;
        }
        writeln!(
            out,
            "    Available Features: {}",
            Vec::from_iter(config.features.iter().map(String::as_str)).join(" ")
        )?;
        writeln!(out, "    Available Substitutions:")?;
        for substitution in &config.substitutions {
            writeln!(
                out,
                "      {} => {}",
                substitution.pattern, substitution.value
            )?;
        }
    }
    Ok(())
}

pub(super) fn used_features(out: &mut impl Write, tests: &[Test]) -> Result<()> {
    let mut features = BTreeSet::new();
    for test in tests {
        let script = read_source(&test.path).and_then(|source| Script::parse(&source));
        let script =
            script.map_err(|problem| anyhow!("{}: {}", test.path.display(), problem.message))?;
        let conditions = script
            .conditions()
            .chain(&test.config.requires)
            .filter(|condition| condition.text != "*");
        features.extend(
            conditions
                .flat_map(|condition| condition.expression.terms())
                .map(|term| term.text.clone()),
        );
    }
    Ok(writeln!(out, "{}", Vec::from_iter(features).join(" "))?)
}
