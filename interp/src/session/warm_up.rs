//! When to start CUDA ahead of a script's first call.
//!
//! Creating a context takes longer than most scripts, so the sooner the better. But a script may
//! fork or set CUDA's variables first, and neither works once CUDA has started.

const COME_FIRST: [&str; 4] = ["fork", "setenv", "unsetenv", "putenv"];
/// How a script brings in code whose text it does not show.
const LOADS: [&str; 4] = [".L", ".link", ".x", "#include \""];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WarmUp {
    Now,
    /// Once the files that it loads have shown what they call.
    AtFirstCode,
    Never,
}

impl WarmUp {
    pub(super) fn of(script: &[u8]) -> Self {
        let text = String::from_utf8_lossy(script);
        let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let is_load = |line: &str| LOADS.iter().any(|load| line.trim_start().starts_with(load));
        match (words.any(must_come_first), text.lines().any(is_load)) {
            (true, _) => Self::Never,
            (_, true) => Self::AtFirstCode,
            _ => Self::Now,
        }
    }
}

pub(super) fn must_come_first(function: &str) -> bool {
    COME_FIRST.contains(&function)
}

#[cfg(test)]
mod tests {
    use super::WarmUp;

    #[test]
    fn cuda_waits_for_a_script_that_may_need_it_to() {
        let scripts = [
            "int forks;",
            "if (!fork()) {}",
            ".L a.cu\nf()",
            ".L a.cu\nsetenv(a, b, 1)",
        ];
        assert_eq!(
            scripts.map(|script| WarmUp::of(script.as_bytes())),
            [
                WarmUp::Now,
                WarmUp::Never,
                WarmUp::AtFirstCode,
                WarmUp::Never
            ]
        );
    }
}
