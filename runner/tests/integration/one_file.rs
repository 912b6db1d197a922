//! A script means what the same code means in one file. `WARPLIT_SEEDS=FIRST..END` runs more cases.

use std::fs::File;

use crate::generator::{Item, PREAMBLE, as_file, as_script, program};
use crate::support::{Project, Run, llvm_tool};

const STYLES: [&str; 7] = [
    "LLVM",
    "Google",
    "Chromium",
    "Mozilla",
    "WebKit",
    "Microsoft",
    "GNU",
];

fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("WARPLIT_SEEDS") else {
        return 0..count;
    };
    let (first, end) = range.split_once("..").expect("WARPLIT_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// What the program prints when clang++ has compiled it.
fn expected(project: &Project, items: &[Item]) -> String {
    project.write("whole.cpp", as_file(items));
    let flags = ["-std=c++20", "-w", "whole.cpp", "-o", "whole"];
    Run::of(&mut project.program(llvm_tool("clang++"), &flags)).exits(0);
    Run::of(&mut project.program(project.path("whole"), &[])).text
}

#[track_caller]
fn check(project: &Project, script: &str, flags: &[&str], expected: &str) {
    project.write("script.C", script);
    let mut command = project.command(&[&["repl", "-std=c++20", "-w"], flags].concat());
    let run = Run::of(command.stdin(File::open(project.path("script.C")).unwrap()));
    assert_eq!(
        (run.status, &*run.text),
        (0, expected),
        "{flags:?}\n{script}"
    );
}

#[test]
fn a_script_prints_what_clang_makes_of_it() {
    let project = Project::new(&[]);
    for items in seeds(6).map(program) {
        let script = PREAMBLE.to_owned() + &as_script(&items);
        check(&project, &script, &[], &expected(&project, &items));
    }
}

#[test]
fn no_layout_changes_what_a_script_prints() {
    let project = Project::new(&[]);
    for items in seeds(1).map(program) {
        let expected = expected(&project, &items);
        project.write("plain.cpp", PREAMBLE.to_owned() + &as_script(&items));
        for (style, columns) in STYLES
            .into_iter()
            .flat_map(|style| [(style, 40), (style, 100)])
        {
            let style = format!("--style={{BasedOnStyle: {style}, ColumnLimit: {columns}}}");
            let laid_out =
                Run::of(&mut project.program(llvm_tool("clang-format"), &[&style, "plain.cpp"]));
            check(&project, &laid_out.exits(0).text, &[], &expected);
        }
    }
}

/// Adds inputs that must leave no trace: errors, and uses that are undone.
fn with_mishaps(items: &[Item], seed: u64) -> String {
    let mishaps = [
        "long broken = undeclared; // expected-error {{undeclared}}\n",
        "static long extra = pure(origin);\n.undo\n",
        "template <class T> T again(T n) { return n; }\nagain(origin);\n.undo 2\n",
        "throw 1; // expected-error {{uncaught}}\n",
    ];
    let mut random = fastrand::Rng::with_seed(seed);
    let spliced = |item| match random.usize(..mishaps.len() * 3) {
        which if which < mishaps.len() => as_script(item) + mishaps[which],
        _ => as_script(item),
    };
    items
        .chunks(1)
        .map(spliced)
        .chain([mishaps[0].into()])
        .collect()
}

#[test]
fn no_cache_changes_what_a_script_prints() {
    let project = Project::new(&[]);
    for seed in seeds(3) {
        // The loaded file changes from seed to seed, under one name and in one cache. Only the
        // third takes its headers from a precompiled one.
        let items = program(seed);
        let count = items
            .iter()
            .take_while(|item| matches!(item, Item::Definition(_)))
            .count();
        project.write(
            "first.cpp",
            PREAMBLE.to_owned() + &as_script(&items[..count]),
        );
        let script = format!(".L first.cpp\n{}", with_mishaps(&items[count..], seed));
        let expected = expected(&project, &items);
        for flags in [&["-verify"][..], &["-verify"], &["-verify", "--no-cache"]] {
            check(&project, &script, flags, &expected);
        }
        for _cold_then_warm in 0..2 {
            let run = project.run(&["run", "-std=c++20", "-w", "whole.cpp"]);
            assert_eq!(run.exits(0).text, expected, "seed {seed}");
        }
    }
}

/// A header with some of the library's headers, in any order and behind anything, and a value.
fn random_header(random: &mut fastrand::Rng, name: &str) -> String {
    let mut lines =
        ["<cassert>", "<cstdio>", "<vector>", "<climits>"].map(|own| format!("#include {own}"));
    random.shuffle(&mut lines);
    let lead = [
        "",
        "#pragma once",
        "/* note */",
        "#define NDEBUG",
        "#undef NDEBUG",
    ];
    let body = format!(
        "{}\n{}\ninline int {name}() {{ int n = {}; assert(++n); return n; }}\n",
        lead[random.usize(..lead.len())],
        lines.join("\n"),
        random.u8(..)
    );
    match random.bool() {
        true => format!("#ifndef {name}_H\n#define {name}_H\n{body}#endif\n"),
        false => body,
    }
}

#[test]
fn no_edit_between_runs_leaves_anything_stale() {
    let project = Project::new(&[("late/inner.h", "int inner() { return 0; }\n")]);
    let report = "printf(\"%d %d\\n\", inner(), outer());";
    let flags = ["-Iearly", "-Ilate"];
    for (round, seed) in seeds(10).enumerate() {
        let mut random = fastrand::Rng::with_seed(seed);
        let outer = random_header(&mut random, "outer");
        let inner = random_header(&mut random, "inner");
        match if round == 0 { 0 } else { random.u8(..5) } {
            0 => project.write("outer.h", outer + "#include <inner.h>\n"),
            1 => project.write("outer.h", format!("#include <inner.h>\n{outer}")),
            2 => project.write("late/inner.h", inner),
            3 => project.write("early/inner.h", inner),
            _ => drop(std::fs::remove_file(project.path("early/inner.h"))),
        }
        let whole = format!("#include \"outer.h\"\nint main() {{ {report} }}\n");
        project.write("whole.cpp", whole);
        let build = [&flags[..], &["whole.cpp", "-o", "whole"]].concat();
        Run::of(&mut project.program(llvm_tool("clang++"), &build)).exits(0);
        let expected = Run::of(&mut project.program(project.path("whole"), &[])).text;
        for start in [
            ".L outer.h",
            "int first = 1;\n++first;\n#include \"outer.h\"",
        ] {
            check(&project, &format!("{start}\n{report}\n"), &flags, &expected);
        }
        let run = project.run(&[&["run", "whole.cpp"], &flags[..]].concat());
        assert_eq!(run.exits(0).text, expected, "seed {seed}");
    }
}

#[test]
fn a_precompiled_header_loses_none_of_the_preprocessors_state() {
    let cases = [
        (
            "int a = __COUNTER__, b = __COUNTER__;",
            "__COUNTER__",
            "-xc++",
            "(int) 2\n",
        ),
        ("int x;", "x", "-xc", "(int) 0\n"),
        (
            "#define A 1\n#pragma push_macro(\"A\")\n#undef A",
            "#pragma pop_macro(\"A\")\nA",
            "-xc++",
            "(int) 1\n",
        ),
        (
            "#pragma clang diagnostic push",
            "#pragma clang diagnostic pop\n1",
            "-Werror",
            "(int) 1\n",
        ),
    ];
    for (header, code, flag, printed) in cases {
        let project = Project::new(&[("state.h", &format!("#include <stddef.h>\n{header}\n"))]);
        for _cold_then_warm in 0..2 {
            let run = project.run(&["repl", flag, &format!("#include \"state.h\"\n{code}")]);
            assert_eq!(run.exits(0).text, printed);
        }
    }
}
