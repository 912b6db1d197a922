//! The interpreter's recovery, its processes, and scripts as people save them.

use std::fmt::Write;
use std::fs;
use std::process::Stdio;

use crate::support::{Project, Run, wait_until};

/// Runs `warplit repl` on a script. Returns its standard output apart from its errors.
fn repl(project: &Project, flags: &[&str], script: impl AsRef<[u8]>) -> (String, String) {
    project.write("script", script);
    let input = fs::File::open(project.path("script")).unwrap();
    let output = project
        .command(&[&["repl"], flags].concat())
        .stdin(input)
        .output()
        .unwrap();
    [output.stdout, output.stderr]
        .map(|text| String::from_utf8(text).unwrap())
        .into()
}

/// Each is tried just before the good input with the same `N`, whose names it takes.
const BAD_INPUTS: [&str; 15] = [
    "int vN = missing;",
    "int vN = 1; struct SN { int a; }; missing;",
    "namespace nN { int inner = missing; }",
    "template <class T> T tN(T) { return T::missing; } int vN = tN(1);",
    "#if 1\n#define MN 999\n#define total broken\nmissing;\n#endif",
    "#include \"broken.h\"",
    "struct SN : Missing {};",
    "auto vN = [&] { return missing; };",
    "int fN(int); int vN = fN(1);",
    "int vN = (throw 1, 0);",
    "int vN = *(volatile int *)0;",
    "#pragma clang __debug crash",
    "Box<void> vN;",
    "int vN = [] { asm(\"nonsense\"); return 1; }();",
    "enum EN { eN, eN };",
];
const GOOD_INPUTS: [&str; 8] = [
    "int vN = total + N; total += vN % 7;\nvN",
    "struct SN { char a, b; };\nsizeof(SN) + total",
    "namespace nN { int inner = N; }\nnN::inner",
    "template <class T> T tN(T x) { return x + total; }\ntN(N)",
    "#ifndef MN\n#define MN N\n#endif\nMN",
    "int fN(int x) { static int calls; return x + ++calls; }\nfN(fN(N))",
    "Box<long> vN{N};\nvN.get()",
    "enum EN { eN = N };\n(int)eN",
];

fn check_recovery(seed: u64, flags: &[&str], inputs: usize) {
    let project = Project::new(&[("broken.h", "#pragma once\nint total;\nstruct Box;\n")]);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut clean =
        "int total = 1;\ntemplate <class T> struct Box { T value; T get() { return value; } };\n"
            .to_owned();
    let (mut spoiled, mut bad) = (clean.clone(), 0);
    for n in 0..inputs {
        let numbered = |input: &str| input.replace('N', &n.to_string()) + "\n";
        for _ in 0..random.usize(..3) {
            spoiled += &numbered(random.choice(BAD_INPUTS).unwrap());
            bad += 1;
        }
        let good = numbered(random.choice(GOOD_INPUTS).unwrap());
        clean += &good;
        spoiled += &good;
    }
    let (expected, errors) = repl(&project, flags, &clean);
    assert_eq!((expected.lines().count(), errors.as_str()), (inputs, ""));
    let (found, errors) = repl(&project, flags, &spoiled);
    assert_eq!(found, expected, "seed {seed}:\n{spoiled}\n{errors}");
    assert!(errors.matches("error: ").count() >= bad, "{errors}");
}

#[test]
fn bad_inputs_spliced_in_change_nothing() {
    (0..4).for_each(|seed| check_recovery(seed, &[], 25));
}

#[test]
fn bad_inputs_change_nothing_on_either_side() {
    check_recovery(4, &["-x", "cuda", "--device=none"], 20);
}

#[test]
fn undo_goes_back_past_the_snapshots_to_a_header_as_it_was() {
    let project = Project::new(&[("value.h", "int value = 1;")]);
    let mut script = "int first;\n#include \"value.h\"\n#include <fstream>\n".to_owned();
    script += "std::ofstream(\"value.h\") << \"no longer C++\";\n";
    (0..600).for_each(|n| writeln!(script, "int v{n} = {n};").unwrap());
    script += ".undo 590\nv9 + value\n.undo 13\nint v9 = 5;\nv9 + value\n";
    assert_eq!(
        repl(&project, &[], script),
        ("(int) 10\n(int) 6\n".into(), String::new())
    );
}

#[test]
fn an_input_compiled_ahead_sees_what_the_one_before_did() {
    // Each is an input, the one after it, and what that prints.
    let cases = [
        ("int a = 1;", "a", "(int) 1"),
        ("gCling->declare(\"int b = 2;\");", "b", "(int) 2"),
        ("int c = (throw 1, 0);", "char c = 'c'; c", "(char) 'c'"),
        ("int d = 4;", "missing;\nd", "(int) 4"),
        ("int e = 5;", "long e = 6; e", "(long) 6"),
        (
            "std::ofstream(\"late.h\") << \"int f = 7;\";",
            "#include \"late.h\"\nf",
            "(int) 7",
        ),
    ];
    let mut script = "#include <fstream>\n#include <cling/Interpreter/Interpreter.h>\n".to_owned();
    script += "gClingOpts->AllowRedefinition = 1;\nint count;\n";
    let mut expected = String::new();
    for (first, second, printed) in cases {
        let streak = "++count;\n".repeat(40);
        writeln!(script, "{streak}{first}\n{second}").unwrap();
        writeln!(expected, "{printed}").unwrap();
    }
    for flags in [&[][..], &["--compat=cling1"], &["-xcuda", "--device=none"]] {
        let (found, errors) = repl(&Project::new(&[]), flags, script.clone() + "count");
        assert_eq!(found, format!("{expected}(int) 240\n"), "{errors}");
        assert_eq!(errors.matches("undeclared").count(), 1, "{errors}");
    }
}

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    let project = Project::new(&[("a folder/it's here.h", "\u{feff}int loaded = 2;\r\n")]);
    let script = "#include <cstdio>\n.L a folder/it's here.h\n#define A \\\n 1\nif (A)\n\tputs(R\"(x\ny)\");\nelse\n\tputs(\"no\");\nloaded\n";
    let saved = [
        script.into(),
        format!("\u{feff}{script}"),
        script.replace('\n', "\r\n"),
        script.replace('\n', "\r"),
        script.trim_end().into(),
    ];
    for text in saved {
        assert_eq!(
            repl(&project, &[], &text),
            ("x\ny\n(int) 2\n".into(), String::new()),
            "{text:?}"
        );
    }
    let (_, errors) = repl(&project, &[], b"\xff\xfe1\0\n\0");
    assert!(
        errors.contains("<stdin>:1: error: the script is in UTF-16"),
        "{errors}"
    );
}

/// The live processes that started with `mark` in their environment.
fn processes_marked(mark: &str) -> usize {
    let is_marked = |process: &fs::DirEntry| {
        fs::read(process.path().join("environ"))
            .is_ok_and(|variables| String::from_utf8_lossy(&variables).contains(mark))
    };
    fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter(is_marked)
        .count()
}

#[test]
fn processes_are_few_and_none_outlives_a_killed_interpreter() {
    let mut script = "#include <cstdio>\n".to_owned();
    (0..1500).for_each(|n| writeln!(script, "int v{n} = {n};").unwrap());
    // The compiler is busy for ever with the last input.
    script += "fclose(fopen(\"reached\", \"w\"));\n";
    script +=
        "constexpr int spin() { for (int n = 0; n < 1;); return 0; } constexpr int never = spin();";
    let project = Project::new(&[("script", &script)]);
    let mark = project.path("mark").display().to_string();
    let mut command = project.command(&["repl", "-fconstexpr-steps=4000000000"]);
    command
        .env("MARK", &mark)
        .stdin(fs::File::open(project.path("script")).unwrap())
        .stderr(Stdio::null());
    let mut interpreter = command.spawn().unwrap();
    wait_until("the script has run", || project.path("reached").exists());
    assert!((3..=12).contains(&processes_marked(&mark)));
    interpreter.kill().unwrap();
    interpreter.wait().unwrap();
    wait_until("every process has ended", || processes_marked(&mark) == 0);
}

#[test]
fn a_saved_session_is_a_test_that_passes_and_can_fail() {
    let project = Project::new(&[("twice.h", "int twice(int n) { return 2 * n; }")]);
    let (output, errors) = repl(
        &project,
        &["-DBASE=20 + 1"],
        ".L twice.h\nmistake\ntwice(BASE)\n.save saved.C\n.save saved.C\n",
    );
    assert_eq!(output, "(int) 42\nSaved saved.C\n", "{errors}");
    assert!(
        errors.contains("cannot save 'saved.C': File exists"),
        "{errors}"
    );
    project.run(&["saved.C"]).exits(0);
    project.write("twice.h", "int twice(int n) { return n; }");
    project.run(&["saved.C"]).exits(1);

    assert_eq!(
        repl(&project, &[], "int quiet;\n.save quiet.C\n"),
        ("Saved quiet.C\n".into(), String::new())
    );
    project.run(&["quiet.C"]).exits(0);
}

#[test]
fn a_missing_gpu_is_an_error_where_one_was_asked_for() {
    let project = Project::new(&[]);
    let mut command = project.command(&["repl", "-x", "cuda", "--device=gpu"]);
    Run::of(command.env("CUDA_VISIBLE_DEVICES", ""))
        .exits(2)
        .says("--device gpu: ");
}
