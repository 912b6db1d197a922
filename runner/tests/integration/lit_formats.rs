//! lit suites with a format of their own, whose results must be those that lit gives.

use std::collections::BTreeMap;

use crate::support::{Project, Run, WARPLIT};

/// The result code of each test, from the JSON report of `program`.
fn codes(project: &Project, program: &str, args: &[&str]) -> BTreeMap<String, String> {
    let run = Run::of(project.program(program, args).args(["-o", "report.json"]));
    run.exits(1);
    let report = project.json("report.json");
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let tests = report["tests"].as_array().unwrap().iter();
    tests
        .map(|test| (text(&test["name"]), text(&test["code"])))
        .collect()
}

const CASES: &str = r#"
#include <gtest/gtest.h>
#include <cstdlib>
TEST(Sums, Pass) { EXPECT_STREQ(std::getenv("FROM_CONFIG"), "yes"); }
TEST(Sums, Fail) { EXPECT_EQ(1 + 1, 3); }
TEST(Sums, Skip) { GTEST_SKIP() << "not today"; }
TEST(Sums, DISABLED_Off) { FAIL(); }
struct Even : testing::TestWithParam<int> {};
TEST_P(Even, Is) { EXPECT_EQ(GetParam() % 2, 0); }
INSTANTIATE_TEST_SUITE_P(Small, Even, testing::Values(2, 3));
TEST(Moods, Crash) { if (std::getenv("MOODY")) std::abort(); }
TEST(Moods, Hang) { while (std::getenv("MOODY")) pause(); }
"#;

#[test]
fn a_googletest_suite_gets_lits_results() {
    let config = "import lit.formats\nconfig.name = 'unit'\n\
                  config.test_format = lit.formats.GoogleTest('.', 'Tests')\n\
                  config.environment.update(FROM_CONFIG='yes', **lit_config.params)";
    let project = Project::new(&[("s/lit.cfg", config), ("cases.cpp", CASES)]);
    let build = [
        "cases.cpp",
        "-o",
        "s/SumTests",
        "-lgtest_main",
        "-lgtest",
        "-pthread",
    ];
    Run::of(&mut project.program("c++", &build)).exits(0);

    let expected = codes(&project, "lit", &["s"]);
    assert_eq!(expected["unit :: ./SumTests/Small/Even/Is/1"], "FAIL");
    assert_eq!(codes(&project, WARPLIT, &["s"]), expected);
    let run = project.run(&["s", "--filter=Sums", "--xunit-xml-output=report.xml"]);
    run.says("Which is: 2");
    assert!(project.read("report.xml").contains("GTEST_SKIP"));

    Run::of(&mut project.program("sh", &["-c", run.rerun_command()]))
        .gives(&["FAIL ./SumTests/Sums/Fail"]);
    project
        .run(&["s", "--filter=Crash", "-DMOODY=1"])
        .gives(&["FAIL ./SumTests/Moods/Crash"]);
    project
        .run(&["s", "--filter=Hang", "-DMOODY=1", "--timeout=1"])
        .gives(&["TIMEOUT ./SumTests/Moods/Hang"]);
}

/// Like libcu++'s: it reads lit's directives, and then does work of its own.
const FORMAT: &str = "import lit.formats
class Named(lit.formats.ShTest):
  def execute(self, test, lit_config):
    import lit.Test, lit.TestRunner
    script = lit.TestRunner.parseIntegratedTestScript(test, require_script=False)
    if isinstance(script, lit.Test.Result): return script
    return getattr(lit.Test, open(test.getSourcePath()).readline().strip()), 'its own words'
";

#[test]
fn a_format_of_the_suites_own_gets_lits_results() {
    let config = "config.name = 'own'\nconfig.suffixes = ['.t']\nconfig.test_format = Named()";
    let import =
        "import os, sys\nsys.path.append(os.path.dirname(__file__))\nfrom named import Named";
    let project = Project::new(&[
        ("s/lit.cfg", &format!("{import}\n{config}")),
        ("s/named.py", FORMAT),
        ("s/pass.t", "PASS"),
        ("s/fail.t", "FAIL"),
        ("s/xfail.t", "FAIL\nXFAIL: *"),
        ("s/xpass.t", "PASS\nXFAIL: *"),
        ("s/skip.t", "FAIL\nREQUIRES: absent"),
        ("s/raises.t", "NONSENSE"),
    ]);
    let flags = ["s", "--xfail=fail.t", "--xfail-not=xpass.t"];
    assert_eq!(
        codes(&project, WARPLIT, &flags),
        codes(&project, "lit", &flags)
    );
    let expected = codes(&project, "lit", &["s"]);
    assert_eq!(codes(&project, WARPLIT, &["s"]), expected);
    project
        .run(&["s", "-a"])
        .says("its own words")
        .says("NONSENSE")
        .says("features: absent");

    // A class in the config cannot be saved, so each test loads the config again.
    project.write("s/lit.cfg", format!("{FORMAT}\n{config}"));
    assert_eq!(codes(&project, WARPLIT, &["s"]), expected);
}
