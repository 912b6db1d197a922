//! Seeded generators of FileCheck cases.
//!
//! Each pattern is made together with text that should match it, and the input is built from that
//! text and then disturbed. So most cases pass or fail narrowly, where a wrong matcher shows.

use fastrand::Rng;

#[derive(Debug)]
pub(crate) struct Case {
    pub(crate) arguments: Vec<String>,
    pub(crate) check: String,
    pub(crate) input: String,
}

/// A pattern, and text that it probably matches.
#[derive(Default)]
struct Sample {
    pattern: String,
    text: String,
}

impl Sample {
    fn new(pattern: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            pattern: pattern.into(),
            text: text.into(),
        }
    }

    fn append(&mut self, other: &Self) {
        self.pattern += &other.pattern;
        self.text += &other.text;
    }
}

const OPTIONS: &[&str] = &[
    "--strict-whitespace",
    "--match-full-lines",
    "-ignore-case",
    "--enable-var-scope",
    "--allow-deprecated-dag-overlap",
    "--allow-empty",
    "--allow-unused-prefixes",
    "-vv",
    "--ignore-case=false",
    "--dump-input=always",
    "--comment-prefixes=OFF",
    "-DA=ab",
    "-DA=",
    "-D$G=a.b",
    "-D#N=10",
    "-D#%x,H=0xff",
    "-D#%d,M=-3",
    "-D#K=N+1",
    "--check-prefixes=CHECK,CHECK-A",
];
const BAD_OPTIONS: &[&str] = &[
    "--nope",
    "-D",
    "-D=1",
    "-DA",
    "-D1A=b",
    "-D#N=1+",
    "-D#A=1",
    "-DN=a",
    "-D#%u,L=@LINE",
    "--check-prefix=",
    "--check-prefix=COM",
    "--check-prefix=A,B",
    "--allow-empty=yes",
    "--dump-input=maybe",
    "extra",
];
const TEXTS: &[&str] = &[
    "a", "b", "ab", "ba", "A", "c", " ", "  ", "\t", "1", "12", "-", ".", ", ", "é", "[", "}",
    "x_", "*", "\\",
];
const ATOMS: &[(&str, &str)] = &[
    ("a", "a"),
    ("a", "a"),
    ("b", "b"),
    ("b", "b"),
    ("c", "c"),
    ("A", "A"),
    (".", "ab1 "),
    ("[ab]", "ab"),
    ("[^a]", "b1 "),
    ("[a-c]", "abc"),
    ("[0-9]", "012"),
    ("[[:alpha:]]", "abA"),
    ("[[:space:]]", " \n"),
    ("[]a]", "]a"),
    ("[a-]", "a-"),
    ("[^[:upper:]]", "a1"),
    ("[[.period.]b]", ".b"),
    ("[\\.]", "\\."),
    ("\\.", "."),
    ("\\d", "d"),
    (" ", " "),
    ("{", "{"),
    ("()", ""),
    ("^", ""),
    ("$", ""),
    ("[[:<:]]", ""),
    ("[[:>:]]", ""),
];
const REPEATS: &[(&str, usize, usize)] = &[
    ("*", 0, 3),
    ("+", 1, 3),
    ("?", 0, 1),
    ("*", 0, 2),
    ("+", 1, 2),
    ("{2}()", 2, 2),
    ("{1,3}()", 1, 3),
    ("{0,2}()", 0, 2),
    ("{2,}()", 2, 3),
    ("{0}()", 0, 0),
];
/// Pieces of every syntax, to splice in anywhere.
pub(crate) const JUNK: &[&str] = &[
    "{{",
    "}}",
    "[[",
    "]]",
    "[",
    "]",
    "(",
    ")",
    "|",
    "*",
    "+",
    "?",
    "{",
    "}",
    "{1",
    ",",
    "\\",
    "\\1",
    "\\2",
    "^",
    "$",
    "-",
    ":",
    "#",
    "@",
    "@LINE",
    "%",
    ".",
    "0",
    "0x",
    "9",
    "==",
    " ",
    "\t",
    "\r",
    "\n",
    "[:",
    ":]",
    "[=",
    "=]",
    "[.",
    ".]",
    "_",
    "CHECK",
    "CHECK:",
    "-NOT",
    "-NEXT",
    "-COUNT-",
    "{LITERAL}",
    "COM:",
    "RUN: ",
    "é",
    "\0",
];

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

    fn regex(&mut self, depth: usize) -> Sample {
        let mut regex = Sample::default();
        for _ in 0..self.rng.usize(1..=3) {
            let mut atom = self.atom(depth);
            if self.one_in(2) && atom.pattern != "^" {
                let (suffix, min, max) = self.pick(REPEATS);
                atom = Sample::new(
                    atom.pattern + suffix,
                    atom.text.repeat(self.rng.usize(min..=max)),
                );
            }
            regex.append(&atom);
        }
        if self.one_in(5) {
            let other = self.regex(depth + 1);
            regex = Sample::new(
                format!("{}|{}", regex.pattern, other.pattern),
                if self.one_in(2) {
                    regex.text
                } else {
                    other.text
                },
            );
        }
        regex
    }

    fn atom(&mut self, depth: usize) -> Sample {
        if depth < 2 && self.one_in(5) {
            let inner = self.regex(depth + 1);
            return Sample::new(format!("({})", inner.pattern), inner.text);
        }
        let atoms = if self.one_in(2) { &ATOMS[..9] } else { ATOMS };
        let (pattern, choices) = self.pick(atoms);

        Sample::new(
            pattern,
            self.rng
                .choice(choices.as_bytes())
                .map(|&byte| char::from(byte).to_string())
                .unwrap_or_default(),
        )
    }

    fn expression(&mut self, depth: usize) -> (String, i128) {
        if depth > 2 || self.one_in(2) {
            return match self.rng.choice(&self.numbers).copied() {
                Some((name, _, value)) if self.one_in(2) => (name.into(), value),
                _ if self.one_in(5) => ("@LINE".into(), self.line as i128),
                _ => {
                    let (text, value) = self.pick(&[
                        ("1", 1),
                        ("2", 2),
                        ("10", 10),
                        ("0", 0),
                        ("-3", -3),
                        ("0x1F", 31),
                        ("010", 8),
                        ("0b11", 3),
                        ("18446744073709551615", u64::MAX.into()),
                    ]);
                    (text.into(), value)
                }
            };
        }
        let ((left, a), (right, b)) = (self.expression(depth + 1), self.expression(depth + 1));
        match self.rng.usize(..7) {
            0 => (format!("{left}+{right}"), a.wrapping_add(b)),
            1 => (format!("{left} - ({right})"), a.wrapping_sub(b)),
            2 => (format!("mul({left}, {right})"), a.wrapping_mul(b)),
            3 => (
                format!("div({left},{right})"),
                a.checked_div(b).unwrap_or(0),
            ),
            4 => (format!("min( {left},{right} )"), a.min(b)),
            5 => (format!("max({left},{right})"), a.max(b)),
            _ => (format!("sub({left},{right})"), a.wrapping_sub(b)),
        }
    }

    fn numeric(&mut self) -> Sample {
        let (name, usual) = self.pick(&[
            ("N", ""),
            ("K", "%u,"),
            ("H", "%x,"),
            ("M", "%d,"),
            ("$P", "%#.3X,"),
            ("Q", "%.2d,"),
        ]);
        let format = if self.one_in(10) {
            self.pick(&["", "%X,", "%#x,", "%.2,"])
        } else {
            usual
        };
        let (expression, value) = if self.one_in(2) {
            self.expression(0)
        } else {
            (String::new(), self.rng.i128(0..300))
        };
        let text = match format {
            "%x," => format!("{value:x}"),
            "%X," => format!("{value:X}"),
            "%#x," => format!("{value:#x}"),
            "%#.3X," => format!("0x{value:03X}"),
            "%.2d," | "%.2," => format!("{value:02}"),
            _ => value.to_string(),
        };
        let mut definition = String::new();
        if self.one_in(2) {
            definition = format!("{name}:");
            self.numbers.retain(|(known, ..)| *known != name);
            self.numbers.push((name, format, value));
        }
        let constraint = if !expression.is_empty() && self.one_in(6) {
            "== "
        } else {
            ""
        };
        Sample::new(
            format!("[[#{format}{definition}{constraint}{expression}]]"),
            text,
        )
    }

    fn part(&mut self) -> Sample {
        match self.rng.usize(..12) {
            0 | 1 => {
                let regex = self.regex(0);
                Sample::new(format!("{{{{{}}}}}", regex.pattern), regex.text)
            }
            2 => {
                let (name, regex) = (self.pick(&["A", "B", "$G"]), self.regex(0));
                self.strings.retain(|(known, _)| *known != name);
                self.strings.push((name, regex.text.clone()));
                Sample::new(format!("[[{name}:{}]]", regex.pattern), regex.text)
            }
            3 | 4 if !self.strings.is_empty() => {
                let (name, value) = &self.strings[self.rng.usize(..self.strings.len())];
                Sample::new(format!("[[{name}]]"), value)
            }
            5 => self.numeric(),
            6 if self.one_in(4) => Sample::new("[[@LINE+1]]", (self.line + 1).to_string()),
            _ => {
                let text = self.pick(TEXTS);
                Sample::new(text, text)
            }
        }
    }

    fn pattern(&mut self) -> Sample {
        let mut pattern = Sample::default();
        for _ in 0..self.rng.usize(1..=4) {
            pattern.append(&self.part());
        }
        if pattern.pattern.trim().is_empty() {
            Sample::new("b", "b")
        } else {
            pattern
        }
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
