//! Suites that ask for bash.

use std::fmt::Write;
use std::fs;

use super::parse::{Command, CommandList, Connector, Word};
use super::{Failure, Shell, StepRecord, Transcript};
use crate::script::{RunLine, quote};

/// bash's keywords, and those of its built-in commands that no program on PATH stands in for.
const BASH_WORDS: &str = ". alias bg bind break builtin caller case cd command compgen complete \
    compopt continue coproc declare dirs disown do done echo elif else enable esac eval exec exit \
    export fc fg fi for function getopts hash help history if in jobs kill let local logout mapfile \
    popd printf pushd pwd read readarray readonly return select set shift shopt source suspend test \
    then time times trap type typeset ulimit umask unalias unset until wait while";

/// Whether the line is only programs, pipes and `&&`. Such a line skips bash's start-up, and gets
/// FileCheck in process and a warm interpreter.
pub(super) fn means_the_same_without_bash(list: &CommandList) -> bool {
    let is_plain = |command: &Command| {
        let program = &command.words[0].text;
        let mut redirects = command.redirects.iter();
        !program.contains('=')
            && !BASH_WORDS.split(' ').any(|word| word == program)
            && redirects.all(|redirect| {
                redirect.descriptor.is_none_or(|number| number <= 2)
                    && match redirect.operator {
                        ">&" => ["1", "2"].contains(&&*redirect.target.text),
                        operator => {
                            !["<<", "<&"].contains(&operator)
                                && (!redirect.target.text.starts_with("/dev/")
                                    || redirect.target.text == "/dev/null")
                        }
                    }
            })
    };
    let mut pipelines = list.pipelines.iter().enumerate();
    !list.has_bash_syntax
        && pipelines.all(|(index, (connector, commands))| {
            (index == 0 || *connector == Connector::And) && commands.iter().all(is_plain)
        })
}

impl Shell<'_> {
    /// Runs all the lines in one bash, so that they share its variables and folder.
    pub(super) fn run_in_bash(&mut self, lines: &[RunLine]) -> Transcript {
        let (script, progress) = (self.job.side_file("script"), self.job.side_file("progress"));
        let mut records = Vec::new();
        let words =
            ["bash".into(), script.display().to_string()].map(|text| Word { text, glob: None });
        let command = Command {
            words: words.into(),
            redirects: Vec::new(),
        };
        let result = fs::write(
            &script,
            self.script_text(lines, &progress.to_string_lossy()),
        )
        .map_err(|error| Failure::Shell(format!("cannot write {}: {error}", script.display())))
        .and_then(|()| self.run_pipeline(&[command], &mut records));
        let failure = result.map_or_else(Some, |passed| (!passed).then_some(Failure::Command));
        let reached = fs::read_to_string(&progress)
            .ok()
            .and_then(|text| text.trim().parse().ok())
            .unwrap_or(0_usize);
        let _ = fs::remove_file(progress);
        let mut steps: Vec<_> = lines
            .iter()
            .take(reached + 1)
            .map(|line| StepRecord {
                line: line.clone(),
                commands: Vec::new(),
            })
            .collect();
        if let Some(last) = steps.last_mut() {
            last.commands = records;
        }
        Transcript { steps, failure }
    }

    fn script_text(&self, lines: &[RunLine], progress: &str) -> String {
        let mut text = String::from(if self.job.pipefail {
            "set -o pipefail\n"
        } else {
            ""
        });
        for (index, line) in lines
            .iter()
            .enumerate()
            .filter(|(_, line)| !line.text.is_empty())
        {
            let mut files = Vec::new();
            let Ok(command) = super::stage::replace_readfile(&line.text, |file| {
                files.push(format!("test -e {file} || exit\n"));
                Ok::<_, std::convert::Infallible>(format!("$(cat {file})"))
            });
            let _ = write!(
                text,
                "echo {index} >|{}\n{{ {command}\n}} || exit\n{}",
                quote(progress),
                files.concat()
            );
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::super::parse::parse;

    fn is_plain(line: &str) -> bool {
        parse(line).is_ok_and(|list| super::means_the_same_without_bash(&list))
    }

    #[test]
    fn bash_splits_a_plain_line_into_the_same_words() {
        let mut random = fastrand::Rng::with_seed(3);
        let alphabet: Vec<char> = "ab  \t''\"\"\\$#*=-%,é".chars().collect();
        let mut line = || {
            (0..random.usize(1..12)).fold("x ".to_owned(), |line, _| {
                format!("{line}{}", alphabet[random.usize(..alphabet.len())])
            })
        };
        let lines: Vec<_> = (0..10_000)
            .map(|_| line())
            .filter(|line| is_plain(line))
            .collect();
        let script: String = lines
            .iter()
            .map(|line| format!("printf '<%s>' {line}; echo\n"))
            .collect();
        let output = std::process::Command::new("bash")
            .args(["-c", &script])
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(lines.len() > 500 && printed.lines().count() == lines.len());
        for (line, by_bash) in lines.iter().zip(printed.lines()) {
            let list = parse(line).unwrap();
            let words = list.pipelines[0].1[0].words.iter();
            assert_eq!(
                words
                    .map(|word| format!("<{}>", word.text))
                    .collect::<String>(),
                by_bash,
                "{line}"
            );
        }
    }

    #[test]
    fn only_lines_with_one_meaning_skip_bash() {
        assert!(is_plain(
            r#"cat '/a $b' | x -DP="\"/p/\"" 2>&1 | FileCheck f && y > z"#
        ));
        for line in [
            "a $B",
            "a \"$B\"",
            "a `b`",
            "a *",
            "a {b,c}",
            "a; b",
            "a || b",
            "cd x",
            "A=1 b",
            "a # c",
            "a 3>f",
            "a ~",
            "! a",
            "a <<E",
            "a >/dev/stderr",
        ] {
            assert!(!is_plain(line), "{line}");
        }
    }
}
