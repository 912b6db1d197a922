//! The flags that add code which needs a run-time library: sanitizers and profiles.

use super::{Action, Options, UsageError};

const COVERAGE: &str = "run the tests with 'warplit --coverage FILE'";
const NO_RUNTIME: &str = "its run-time library cannot see code that the interpreter links";
const OTHER_SANITIZER: &str = "the sanitizers are address and undefined";

/// By how they begin.
const REFUSED: [(&str, &str); 15] = [
    ("--coverage", COVERAGE),
    ("-coverage", COVERAGE),
    ("-ftest-coverage", COVERAGE),
    ("-fprofile-arcs", COVERAGE),
    ("-fcoverage-mapping", COVERAGE),
    ("-fcoverage-mcdc", COVERAGE),
    ("-fprofile-instr-generate", COVERAGE),
    ("-fprofile-generate", NO_RUNTIME),
    ("-fcs-profile-generate", NO_RUNTIME),
    ("-fmemory-profile", NO_RUNTIME),
    ("-fxray-instrument", NO_RUNTIME),
    ("-fsanitize-coverage", NO_RUNTIME),
    ("-fsplit-stack", NO_RUNTIME),
    ("-fsanitize-stats", NO_RUNTIME),
    (
        "-fsanitize-recover",
        "a sanitizer's finding always ends the script",
    ),
];

fn refusal(flag: &str) -> Option<&'static str> {
    let found = REFUSED.iter().find(|(start, _)| flag.starts_with(start));
    found.map(|&(_, why)| why)
}

impl Options {
    /// Keeps these flags from Clang. Those of a build's own commands go no further.
    pub(super) fn set_instrumentation_aside(&mut self) {
        let is_one = |flag: &mut String| {
            refusal(flag).is_some()
                || flag.starts_with("-fsanitize=")
                || flag.starts_with("-fno-sanitize=")
        };
        for flags in [
            &mut self.compiler.clang_flags,
            &mut self.compiler.host_flags,
        ] {
            self.instrumentation.extend(flags.extract_if(.., is_one));
        }
    }

    pub(super) fn check_instrumentation(&self) -> Result<(), UsageError> {
        for flag in &self.instrumentation {
            let mut names = flag
                .strip_prefix("-fsanitize=")
                .into_iter()
                .flat_map(|list| list.split(','));
            let is_other = names.any(|name| name != "address" && name != "undefined");
            if let Some(why) = refusal(flag).or(is_other.then_some(OTHER_SANITIZER)) {
                return Err(UsageError::Unsupported(flag.clone(), why));
            }
        }
        Ok(())
    }

    /// What the host side gets for them.
    pub(crate) fn sanitizer_flags(&self) -> Vec<String> {
        // Clang crashes if its default list of exceptions is not installed.
        let always = ["-fno-sanitize-recover=all", "-fno-sanitize-ignorelist"];
        let always = always
            .into_iter()
            .filter(|_| !self.instrumentation.is_empty());
        self.instrumentation
            .iter()
            .cloned()
            .chain(always.map(String::from))
            .collect()
    }

    /// The name of the library that the sanitizers need. The first includes the second.
    pub(crate) fn sanitizer_runtime(&self) -> Option<&'static str> {
        let lists = self
            .instrumentation
            .iter()
            .filter_map(|flag| flag.strip_prefix("-fsanitize="));
        let names: Vec<_> = lists.flat_map(|list| list.split(',')).collect();
        let runtime = if names.contains(&"address") {
            "asan"
        } else {
            "ubsan_standalone"
        };
        (self.action == Action::Run && !self.is_for_nvcc() && !names.is_empty()).then_some(runtime)
    }
}
