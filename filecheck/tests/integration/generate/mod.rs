//! Seeded generators of FileCheck cases.
//!
//! Each pattern is made together with text that should match it, and the input is built from that
//! text and then disturbed. So most cases pass or fail narrowly, where a wrong matcher shows.

mod patterns;
mod vocabulary;

use fastrand::Rng;

use patterns::Sample;
pub(crate) use vocabulary::JUNK;
use vocabulary::{BAD_OPTIONS, OPTIONS, TEXTS};

#[derive(Debug)]
pub(crate) struct Case {
    pub(crate) arguments: Vec<String>,
    pub(crate) check: String,
    pub(crate) input: String,
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// Inserts one of `pieces`, or removes a character.
pub(crate) fn disturb(rng: &mut Rng, text: &mut String, pieces: &[&str]) {
    let at = text.floor_char_boundary(rng.usize(..=text.len()));
    if rng.bool() && at < text.len() {
        text.remove(at);
    } else {
        text.insert_str(at, pick(rng, pieces));
    }
}

pub(crate) fn case(seed: u64) -> Case {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        strings: Vec::new(),
        numbers: Vec::new(),
        line: 1,
    };
    match seed % 16 {
        0 => generator.large_dag_group(),
        1..=4 => generator.capture_probe(),
        _ => generator.mixed(),
    }
}

struct Generator {
    rng: Rng,
    strings: Vec<(&'static str, String)>,
    /// Name, format and value.
    numbers: Vec<(&'static str, &'static str, i128)>,
    line: usize,
}

impl Generator {
    fn one_in(&mut self, odds: usize) -> bool {
        self.rng.usize(..odds) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        pick(&mut self.rng, items)
    }

    fn arguments(&mut self) -> Vec<String> {
        let mut arguments = Vec::new();
        for _ in 0..self.pick(&[0, 0, 1, 1, 2, 3]) {
            let option = match self.rng.usize(..40) {
                0 => self.pick(BAD_OPTIONS).into(),
                1..=4 => {
                    let mut pattern = self.pattern().pattern;
                    if self.one_in(5) {
                        disturb(&mut self.rng, &mut pattern, JUNK);
                    }
                    (self.strings, self.numbers) = Default::default();
                    format!("--implicit-check-not={}", pattern.replace('\0', ""))
                }
                _ => self.pick(OPTIONS).into(),
            };
            arguments.push(option);
        }
        if arguments.iter().any(|option| option == "-DA=ab") {
            self.strings.push(("A", "ab".into()));
        }
        if arguments.iter().any(|option| option == "-D#N=10") {
            self.numbers.push(("N", "", 10));
        }
        arguments
    }

    fn directive(&mut self, case: &mut Case) {
        let suffixes = [
            "",
            "",
            "-NOT",
            "-DAG",
            "-DAG",
            "-LABEL",
            "-COUNT-2",
            "{LITERAL}",
            "-NEXT",
            "-NEXT",
            "-SAME",
            "-EMPTY",
        ];
        let suffix = self.pick(if self.line == 1 {
            &suffixes[..8]
        } else {
            &suffixes
        });
        let sample = match suffix {
            "-EMPTY" => Sample::default(),
            "-LABEL" if !self.one_in(6) => Sample::new("f:", "f:"),
            _ => self.pattern(),
        };
        let prefix = if self.one_in(12) {
            self.pick(&["CHECK-A", "COM: CHECK", "OFF: CHECK", "XCHECK"])
        } else {
            "CHECK"
        };
        let (leader, gap) = (self.pick(&["", "// "]), self.pick(&[" ", " ", ""]));
        case.check += &format!("{leader}{prefix}{suffix}:{gap}{}\n", sample.pattern);
        match suffix {
            "-NOT" if !self.one_in(4) => {}
            "-SAME" => case.input += &sample.text,
            "-COUNT-2" => case.input += &format!("\n{0}\n{0}", sample.text),
            "{LITERAL}" => case.input += &format!("\n{}", sample.pattern),
            "-DAG" if self.one_in(2) => {
                let last_line = case.input.rfind('\n').unwrap_or(0);
                case.input
                    .insert_str(last_line, &format!("\n{}", sample.text));
            }
            _ => case.input += &format!("\n{}", sample.text),
        }
        self.line += 1;
    }

    fn mixed(&mut self) -> Case {
        let mut case = Case {
            arguments: self.arguments(),
            check: String::new(),
            input: String::new(),
        };
        for _ in 0..self.rng.usize(1..=5) {
            self.directive(&mut case);
        }
        case.input += self.pick(&["\n", "\n", ""]);
        if self.one_in(3) {
            disturb(
                &mut self.rng,
                &mut case.input,
                &["a", "b", " ", "\n", "\r", "\r\n", "1", "A"],
            );
        }
        if self.one_in(20) {
            // Enough text for a search to outgrow the engine that it starts on.
            case.input
                .insert_str(0, &self.pick(&["zz 7 .\n", "ZA-\n"]).repeat(9000));
        }
        if self.one_in(6) {
            case.check.pop();
        }
        while self.one_in(5) {
            disturb(&mut self.rng, &mut case.check, JUNK);
        }
        if self.one_in(20) {
            (case.check, case.input) = (
                case.check.replace('\n', "\r\n"),
                case.input.replace('\n', "\r\n"),
            );
        }
        case
    }

    /// Passes only if two adjacent definitions split their text where the generator did.
    fn capture_probe(&mut self) -> Case {
        let (lead, first, second) = (self.regex(1), self.regex(0), self.regex(0));
        let lead = if self.one_in(3) {
            Sample::new(format!("{{{{{}}}}}", lead.pattern), lead.text)
        } else {
            Sample::default()
        };
        let reuse = if self.one_in(3) {
            Sample::new("[[A]]", &first.text)
        } else {
            Sample::default()
        };
        let check = format!(
            "CHECK: {}[[A:{}]][[B:{}]]{}\nCHECK: <[[A]]|[[B]]>\n",
            lead.pattern, first.pattern, second.pattern, reuse.pattern
        );
        let input = format!(
            "{}{1}{2}{3}\n<{1}|{2}>\n",
            lead.text, first.text, second.text, reuse.text
        );
        Case {
            arguments: vec!["--strict-whitespace".into()],
            check,
            input,
        }
    }

    /// A group big enough to be indexed, with repeats and with lines that contain each other.
    fn large_dag_group(&mut self) -> Case {
        let mut lines: Vec<_> = (0..70)
            .map(|_| format!("value {} = {}", self.rng.u8(..40), self.rng.u16(10..13)))
            .collect();
        let mut input = lines.join(self.pick(&["\n", "\n", " "]));
        self.rng.shuffle(&mut lines);
        let mut check = String::from(self.pick(&["", "CHECK-NOT: =\n"]));
        for line in &lines {
            let (head, tail) = line.split_at(line.len() - 1);
            check += &match self.rng.usize(..60) {
                0 => format!("CHECK-DAG: {head}{{{{[0-2]}}}}\n"),
                1..=9 => format!("CHECK-DAG: {{{{^| ?}}}}{line}\n"),
                10..=19 => format!("CHECK-DAG: {{{{[a-v]}}}}{}{{{{{tail}}}}}\n", &head[1..]),
                _ => format!("CHECK-DAG: {line}\n"),
            };
        }
        if self.one_in(3) {
            disturb(&mut self.rng, &mut input, TEXTS);
        }
        Case {
            arguments: Vec::new(),
            check,
            input,
        }
    }
}
