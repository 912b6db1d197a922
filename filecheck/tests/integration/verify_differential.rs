//! Compares verdicts with Clang 22's own `-verify`, over generated files.
//!
//! Each diagnostic comes from a pragma, so the records are known without running a compiler.

use crate::generate::{disturb, pick};
use crate::support::{llvm_tool, seeds};
use fastrand::Rng;
use std::process::Command;
use warplit_filecheck::verify::{Comment, Diagnostic, Location, Options, Severity, Side, verify};

const MAIN: &str = "main.c";
const HEADER: &str = "./inc.h";
const FLAGS: &[&str] = &[
    "-verify",
    "-verify",
    "-verify",
    "-verify=expected,x",
    "-verify -verify=x-y",
    "-verify=x",
    "-verify -verify-ignore-unexpected",
    "-verify -verify-ignore-unexpected=warning,note",
];

#[derive(Default)]
struct Source {
    comments: Vec<Comment>,
    diagnostics: Vec<Diagnostic>,
}

impl Source {
    /// Writes pairs of lines: one with diagnostics and a comment, then one with only a comment.
    fn file(&mut self, rng: &mut Rng, name: &str) -> String {
        let (mut text, mut line) = (String::new(), 1);
        for _ in 0..rng.usize(1..=2) {
            let (severity, word) = pick(
                rng,
                &[(Severity::Error, "error"), (Severity::Warning, "warning")],
            );
            let (message, count) = (
                pick(rng, &["one", "one two", "a.b", "{{x}}"]),
                pick(rng, &[0, 1, 1, 1, 2]),
            );
            for column in 0..count {
                text += &format!("_Pragma(\"GCC {word} \\\"{message}\\\"\") ");
                self.diagnostics.push(Diagnostic::new(
                    Side::Host,
                    severity,
                    Some(Location::new(name, line, column)),
                    message,
                ));
            }
            let marker = format!("#m{}", rng.u8(..6));
            let below = rng.bool();
            let directive = directive(rng, word, message, count, (name, line, &marker), below);
            let (first, second) = if below {
                (marker, directive)
            } else {
                (format!("{directive} {marker}"), String::new())
            };
            for content in [first, second] {
                let comment = if rng.bool() && !content.contains('\n') {
                    format!("// {content} ")
                } else {
                    format!("/*{content} */")
                };
                self.comments.push(Comment::new(
                    Side::Host,
                    Location::new(name, line, 1),
                    &comment,
                ));
                line += 1 + comment.matches('\n').count() as u32;
                text += &format!("{comment}\n");
            }
        }
        // Clang moves a line number past the end of a file back to its last line.
        text + &"\n".repeat(300)
    }
}

/// A directive that usually expects `count` diagnostics at the given file, line and marker.
fn directive(
    rng: &mut Rng,
    word: &str,
    message: &str,
    count: u32,
    (file, line, marker): (&str, u32, &str),
    below: bool,
) -> String {
    let relative = if below {
        "@-1"
    } else {
        pick(rng, &["", "", "@+0"])
    };
    let places = [
        relative.into(),
        relative.into(),
        format!("@{line}"),
        format!("@{file}:{line}"),
        format!("@{file}:*"),
        format!("@{marker}"),
        "@*".into(),
        "@*:*".into(),
    ];
    let counts = [
        format!(" {count}"),
        format!(" {count}"),
        format!(" {count}+"),
        format!(" 0-{count}"),
        " +".into(),
        String::new(),
    ];
    let (place, count) = (
        &places[rng.usize(..places.len())],
        &counts[rng.usize(..counts.len())],
    );
    let (regex, text) = match rng.usize(..8) {
        0 => (
            "-re",
            format!(
                "{{{{{}}}}}",
                pick(
                    rng,
                    &[
                        "{{.+}}",
                        "{{^o|a}}",
                        "{{[a-z]}}.b",
                        "one{{( two)?$}}",
                        "{{(}}",
                        "one"
                    ]
                )
            ),
        ),
        1 => ("", format!("{{{{{{{message}}}}}}}")),
        2 => ("", pick(rng, &["{{}}", "{{o}}", "{{one\\n}}"]).into()),
        _ => ("", format!("{{{{{message}}}}}")),
    };
    let prefix = if rng.usize(..8) == 0 {
        pick(rng, &["x", "x-y", "y-expected"])
    } else {
        "expected"
    };
    let mut directive = format!("{prefix}-{word}{regex}{place}{count} {text}");
    if rng.usize(..6) == 0 {
        let pieces = [
            " ",
            "\n",
            "\\\n",
            "{",
            "}",
            "@",
            "-",
            "+",
            ":",
            "#",
            " expected-no-diagnostics ",
            " expected-error@* {{expected}} ",
        ];
        disturb(rng, &mut directive, &pieces);
    }
    directive
}

#[test]
fn verdict_agrees_with_clang() {
    let clang = llvm_tool("clang");
    let folder = tempfile::tempdir().unwrap();
    let (mut by_verdict, mut wrong) = ([0; 2], 0);
    for seed in seeds(150) {
        let mut rng = Rng::with_seed(seed);
        let mut source = Source::default();
        let main = source.file(&mut rng, MAIN) + "#include \"inc.h\"\n";
        let header = if rng.usize(..3) == 0 {
            source.file(&mut rng, HEADER)
        } else {
            String::new()
        };
        std::fs::write(folder.path().join(MAIN), &main).unwrap();
        std::fs::write(folder.path().join(HEADER), &header).unwrap();
        let flags = pick(&mut rng, FLAGS);
        let output = Command::new(&clang)
            .arg("-cc1")
            .args(flags.split(' '))
            .arg(MAIN)
            .current_dir(&folder)
            .output()
            .unwrap();

        let mut options = Options::default();
        flags
            .split(' ')
            .for_each(|flag| assert_eq!(options.parse_flag(flag), Ok(true)));
        let resolve = |name: &str, _: &str| {
            [MAIN, HEADER]
                .into_iter()
                .find(|file| file.trim_start_matches("./") == name.trim_start_matches("./"))
                .map(String::from)
        };
        let verdict = verify(&options, &source.comments, &source.diagnostics, &resolve);
        by_verdict[usize::from(output.status.success())] += 1;
        if verdict.passed() != output.status.success() {
            wrong += 1;
            let theirs = String::from_utf8_lossy(&output.stderr);
            println!(
                "seed {seed}: {flags}\n{}\n{}\n{theirs}{}",
                main.replace("\n\n", ""),
                header.trim(),
                verdict.render(false)
            );
        }
    }
    println!("Clang failed and passed {by_verdict:?} files");
    assert_eq!(wrong, 0, "verdicts differ");
    assert!(
        by_verdict.iter().all(|&count| count > 20),
        "the cases are lopsided"
    );
}
