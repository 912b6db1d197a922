//! Decides from the features whether a test runs, on which GPUs, and if not, why not.

use std::cell::RefCell;

use crate::config::Config;
use crate::machine::{Feature, Machine, known_features};
use crate::outcome::{Cause, Skip};
use crate::script::{Condition, Expression, Script, Term};

/// Holds under `--sanitize`, so that a test which faults on purpose can opt out.
pub(super) const SANITIZER_FEATURE: &str = "compute-sanitizer";
/// Holds under `--compiler nvcc`.
pub(super) const NVCC_FEATURE: &str = "compiler-nvcc";

/// The features as one test sees them on one GPU.
pub(super) struct Features<'a> {
    config: &'a Config,
    machine: &'a Machine,
    gpu: usize,
    /// Those that the run's options give.
    of_run: &'a [&'static str],
    /// The device features that were asked about and held.
    pub(super) relied_on: RefCell<Vec<Feature>>,
}

impl<'a> Features<'a> {
    pub(super) fn new(
        config: &'a Config,
        machine: &'a Machine,
        gpu: usize,
        of_run: &'a [&'static str],
    ) -> Self {
        Self {
            config,
            machine,
            gpu,
            of_run,
            relied_on: RefCell::default(),
        }
    }

    pub(super) fn holds(&self, term: &Term) -> bool {
        self.holds_without(term, &|_| false)
    }

    fn holds_without(&self, term: &Term, hidden: &dyn Fn(&str) -> bool) -> bool {
        let offered = |name: &str| {
            let feature = Feature::parse(name)
                .filter(|&feature| self.machine.offers(feature, self.gpu).is_ok());
            self.relied_on
                .borrow_mut()
                .extend(feature.filter(|feature| feature.needs_device()));
            feature.is_some()
        };
        let from_machine = match term.is_pattern() {
            true => known_features()
                .iter()
                .any(|name| term.matches(name) && offered(name)),
            false => offered(&term.text),
        };
        from_machine
            || self.of_run.iter().any(|name| term.matches(name))
            || self
                .config
                .features
                .iter()
                .any(|name| term.matches(name) && !hidden(name))
    }

    pub(super) fn evaluate(&self, expression: &Expression) -> bool {
        expression.evaluate(&|term| self.holds(term))
    }

    pub(super) fn admit(&self, script: &Script) -> Result<(), Skip> {
        let mut requires = self.config.requires.iter().chain(&script.requires);
        if let Some(unmet) = requires.find(|condition| !self.evaluate(&condition.expression)) {
            return Err(self.explain(
                if unmet.line.is_some() {
                    "REQUIRES"
                } else {
                    "warplit.toml requires"
                },
                unmet,
            ));
        }
        if let Some(met) = script
            .unsupported
            .iter()
            .find(|condition| self.evaluate(&condition.expression))
        {
            return Err(self.explain("UNSUPPORTED", met));
        }
        let limits = &self.config.limit_to_features;
        let met_anyway = |condition: &Condition| {
            condition
                .expression
                .evaluate(&|term| self.holds_without(term, &|name| limits.contains(name)))
        };
        if !limits.is_empty() && script.requires.iter().all(met_anyway) {
            return Err(Skip::because(format!(
                "limit_to_features: the test requires none of {}",
                Vec::from_iter(limits.iter().map(String::as_str)).join(", ")
            )));
        }
        Ok(())
    }

    fn explain(&self, keyword: &str, condition: &Condition) -> Skip {
        let cause = |term: &Term| {
            let holds = term.matches("true") || self.holds(term);
            let why = match Feature::parse(&term.text) {
                _ if holds => None,
                Some(feature) => self
                    .machine
                    .offers(feature, self.gpu)
                    .err()
                    .map(|why| why.to_string()),
                None => self
                    .suggestion(term)
                    .map(|name| format!("did you mean `{name}`?")),
            };
            Cause {
                feature: term.text.clone(),
                holds,
                why,
            }
        };
        let causes = condition
            .expression
            .deciding_terms(&|term| self.holds(term))
            .into_iter()
            .map(cause)
            .collect();
        Skip {
            line: condition.line,
            rule: format!("{keyword}: {}", condition.text),
            causes,
        }
    }

    /// The known feature that an unknown `term` looks like a typo for.
    pub(super) fn suggestion(&self, term: &Term) -> Option<String> {
        let text = &term.text;
        if term.is_pattern()
            || Feature::parse(text).is_some()
            || self.config.features.contains(text)
            || [SANITIZER_FEATURE, NVCC_FEATURE].contains(&text.as_str())
        {
            return None;
        }
        let bare = |name: &str| name.to_lowercase().replace(['-', '_'], "");
        let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let tolerance = match text.len() {
            ..5 => 0,
            5..9 => 1,
            _ => 2,
        };
        let newer = known_features()
            .iter()
            .filter(|name| name.ends_with(|c: char| c.is_ascii_digit()))
            .map(|name| format!("{name}-or-newer"));
        let names = known_features()
            .iter()
            .chain(&self.config.features)
            .cloned()
            .chain(newer);
        // `python2` beside `python3` is another feature, not a typo.
        let distances = names
            .filter(|name| letters(name) != letters(text))
            .map(|name| (strsim::osa_distance(&bare(&name), &bare(text)), name));
        distances
            .filter(|(distance, _)| *distance <= tolerance)
            .min_by_key(|(distance, _)| *distance)
            .map(|(_, name)| name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(machine: &Machine, gpu: usize, source: &str) -> Result<Vec<Feature>, Skip> {
        let config = Config {
            features: ["python3".to_owned()].into(),
            ..Config::default()
        };
        let features = Features::new(&config, machine, gpu, &[]);
        features
            .admit(&Script::parse(source.as_bytes()).unwrap())
            .map(|()| features.relied_on.take())
    }

    #[test]
    fn each_gpu_is_judged_on_its_own() {
        let machine = Machine::with_gpus(&[75, 90]);
        let source = "REQUIRES: cuda-runtime\nUNSUPPORTED: sm_{{7.}}";
        assert_eq!(admit(&machine, 1, source).unwrap(), [Feature::Runtime]);
        let skip = admit(&machine, 0, source).unwrap_err();
        assert_eq!(
            (skip.line, &*skip.rule),
            (Some(2), "UNSUPPORTED: sm_{{7.}}")
        );
        assert_eq!(admit(&machine, 0, "REQUIRES: python3").unwrap(), []);
    }

    #[test]
    fn a_typo_gets_a_suggestion_and_another_feature_does_not() {
        let machine = Machine::with_gpus(&[90]);
        let why = |name: &str| {
            admit(&machine, 0, &format!("REQUIRES: {name}"))
                .unwrap_err()
                .causes
                .remove(0)
                .why
        };
        for (typo, meant) in [
            ("cuda-runtme", "cuda-runtime"),
            ("CUDA_RUNTIME", "cuda-runtime"),
            ("sm90", "sm_90"),
            ("sm_80-or-never", "sm_80-or-newer"),
        ] {
            assert_eq!(why(typo), Some(format!("did you mean `{meant}`?")));
        }
        assert_eq!(
            [why("python2"), why("asan"), why("system-windows")],
            [None, None, None]
        );
    }
}
