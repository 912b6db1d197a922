//! Suites that ask for bash.

use std::convert::Infallible;
use std::fs;
use std::path::Path;

use crate::syntax::{CommandList, Connector, Redirect, SimpleCommand, Word};
use crate::words::replace_readfile;
use crate::{CommandRecord, Failure, RunLine, Shell, ShellError, StepRecord, Transcript, quote};

/// bash's keywords, and those of its built-in commands that have no equivalent program on PATH.
const BASH_WORDS: &str = ". alias bg bind break builtin caller case cd command compgen complete \
    compopt continue coproc declare dirs disown do done echo elif else enable esac eval exec exit \
    export fc fg fi for function getopts hash help history if in jobs kill let local logout mapfile \
    popd printf pushd pwd read readarray readonly return select set shift shopt source suspend test \
    then time times trap type typeset ulimit umask unalias unset until wait while";

/// Whether the line is only programs, pipes and `&&`. Such a line skips bash's start-up, and gets
/// FileCheck in process and a warm interpreter.
pub(crate) fn means_the_same_without_bash(list: &CommandList) -> bool {
    let mut pipelines = list.pipelines.iter().enumerate();
    !list.has_bash_syntax
        && pipelines.all(|(index, pipeline)| {
            (index == 0 || pipeline.connector == Connector::And)
                && pipeline.commands.iter().all(is_plain_command)
        })
}

fn is_plain_command(command: &SimpleCommand) -> bool {
    let program = &command.words[0].text;
    !program.contains('=')
        && !BASH_WORDS.split(' ').any(|word| word == program)
        && command.redirects.iter().all(is_plain_redirect)
}

fn is_plain_redirect(redirect: &Redirect) -> bool {
    let target = redirect.target.text.as_str();
    redirect.descriptor.is_none_or(|number| number <= 2)
        && match redirect.operator {
            ">&" => ["1", "2"].contains(&target),
            "<<" | "<&" => false,
            _ => !target.starts_with("/dev/") || target == "/dev/null",
        }
}

impl Shell<'_> {
    /// Runs all the lines in one bash, so that they share its variables and folder.
    pub(crate) fn run_in_bash(&mut self, lines: &[RunLine]) -> Transcript {
        let progress = self.job.scratch_file("progress");
        let mut records = Vec::new();
        let script = self.script_text(lines, &progress);
        let failure = self.run_script(&script, &mut records).err();
        let reached: usize = fs::read_to_string(&progress)
            .ok()
            .and_then(|text| text.trim().parse().ok())
            .unwrap_or(0);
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
        Transcript {
            steps,
            failure,
            warnings: Vec::new(),
        }
    }

    fn run_script(&mut self, text: &str, records: &mut Vec<CommandRecord>) -> Result<(), Failure> {
        let path = self.job.scratch_file("script");
        fs::write(&path, text).map_err(|error| ShellError::Write(path.clone(), error))?;
        let words = ["bash".into(), path.display().to_string()];
        let command = SimpleCommand {
            words: words
                .map(|text| Word {
                    text,
                    ..Word::default()
                })
                .into(),
            ..SimpleCommand::default()
        };
        self.run_pipeline(&[command], records)
    }

    /// A script that writes each line's index to `progress` before it runs that line.
    fn script_text(&self, lines: &[RunLine], progress: &Path) -> String {
        let progress = progress.to_string_lossy();
        let mut text = String::new();
        if self.job.pipefail {
            text += "set -o pipefail\n";
        }
        for (index, line) in lines.iter().enumerate() {
            if line.text.is_empty() {
                continue;
            }
            // bash ignores a failed `cat` in `$(...)`.
            let mut file_checks = String::new();
            let Ok(command) = replace_readfile(&line.text, |file| {
                file_checks += &format!("test -e {file} || exit\n");
                Ok::<_, Infallible>(format!("$(cat {file})"))
            });
            text += &format!("echo {index} >|{}\n", quote(&progress));
            text += &format!("{{ {command}\n}} || exit\n{file_checks}");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    fn parse(line: &str) -> Result<super::CommandList, crate::parse::LineError> {
        crate::parse::parse(line, crate::Dialect::Lit)
    }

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
            let words = list.pipelines[0].commands[0].words.iter();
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
