//! The value of `--checks`: the bugs that the CPU device looks for.

use serde::{Deserialize, Serialize};

/// One kind of bug. Accesses out of bounds are always reported, since they could crash the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// Threads that do not all reach the same barrier.
    Barriers,
    /// Threads that use the same memory in no order.
    Races,
    /// Memory that is used before it is written.
    Unset,
    /// Host code that uses a result without waiting for it.
    Sync,
    /// An index that leaves its row or member array.
    Members,
}

const NAMES: [(&str, Check); 5] = [
    ("barriers", Check::Barriers),
    ("races", Check::Races),
    ("unset", Check::Unset),
    ("sync", Check::Sync),
    ("members", Check::Members),
];
const ALL: u8 = (1 << NAMES.len()) - 1;

/// A set of checks. The default is all but [`Check::Members`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks {
    bits: u8,
    /// Whether they were asked for by name, and so are made in full however long that takes.
    pub thorough: bool,
}

impl Default for Checks {
    fn default() -> Self {
        Self {
            bits: ALL & !(1 << Check::Members as u8),
            thorough: false,
        }
    }
}

impl Checks {
    /// Whether `check` is among them.
    pub fn has(self, check: Check) -> bool {
        self.bits >> check as u8 & 1 == 1
    }

    /// The same, less `checks`.
    pub fn without(self, checks: &[Check]) -> Self {
        let bits = (checks.iter()).fold(self.bits, |bits, &check| bits & !(1 << check as u8));
        Self { bits, ..self }
    }
}

/// A list of `-NAME` alone takes from the default. Any other starts from nothing.
impl std::str::FromStr for Checks {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let thorough = list.split(',').any(|word| !word.starts_with('-'));
        let mut bits = if thorough { 0 } else { Self::default().bits };
        for word in list.split(',') {
            let name = word.strip_prefix('-').unwrap_or(word);
            let named = match (word, NAMES.iter().find(|(known, _)| *known == name)) {
                (_, Some(&(_, check))) => 1 << check as u8,
                ("all", _) => ALL,
                ("none" | "bounds", _) => 0,
                ("-bounds", _) => return Err("the check 'bounds' cannot be turned off".into()),
                _ => {
                    return Err(format!(
                        "'{word}' is not a check; give bounds, barriers, races, unset, sync, \
                         members, all or none"
                    ));
                }
            };
            bits = if name == word {
                bits | named
            } else {
                bits & !named
            };
        }
        Ok(Self { bits, thorough })
    }
}

/// A list that is read back as the same set.
impl std::fmt::Display for Checks {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words = NAMES
            .iter()
            .filter(|&&(_, check)| self.has(check) == self.thorough);
        let sign = if self.thorough { "" } else { "-" };
        let words = words.map(|(name, _)| format!("{sign}{name}"));
        let first = self.thorough.then(|| "bounds".to_owned());
        out.write_str(&first.into_iter().chain(words).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(list: &str) -> Vec<&'static str> {
        let checks: Checks = list.parse().unwrap();
        assert_eq!(checks.to_string().parse(), Ok(checks));
        let present = NAMES.iter().filter(|&&(_, check)| checks.has(check));
        present.map(|&(name, _)| name).collect()
    }

    #[test]
    fn a_list_names_checks_or_takes_them_from_the_default() {
        assert_eq!(names_in("-races"), ["barriers", "unset", "sync"]);
        assert_eq!(names_in("bounds,races"), ["races"]);
        assert_eq!(
            names_in("all,-sync,-unset"),
            ["barriers", "races", "members"]
        );
        assert!(names_in("none").is_empty());
    }

    #[test]
    fn an_unknown_check_is_named() {
        let error = "races,leaks".parse::<Checks>().unwrap_err();
        assert!(error.starts_with("'leaks' is not a check"));
    }
}
