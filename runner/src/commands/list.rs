//! `--show-tests`, `--show-suites` and `--show-used-features`.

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
