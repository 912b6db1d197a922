//! Suites with lit's Python configs. These need the `lit` package.

use crate::support::{Project, Run};

const HEAD: &str = "import lit.formats, os\nconfig.name = 'old'\nconfig.suffixes = ['.t']\n";

#[test]
fn site_and_local_configs_work_unchanged() {
    let main = format!(
        "{HEAD}print('noise')\nconfig.test_format = lit.formats.ShTest(True)\nconfig.test_source_root = os.path.dirname(__file__)\n\
        lit_config.maxIndividualTestTime = 1 if lit_config.params['word'] == 'slow' else 0\nconfig.available_features.add('mine')\n\
        config.environment['WORD'] = lit_config.params['word']\nconfig.substitutions.append((r'(?<!-)\\bsay\\b', 'echo'))"
    );
    let site = "import os\nconfig.test_exec_root = os.path.dirname(__file__)\nlit_config.load_config(config, config.test_exec_root + '/../src/lit.cfg.py')";
    let project = Project::new(&[
        ("src/lit.cfg.py", &main),
        ("build/lit.site.cfg", site),
        (
            "src/a.t",
            "REQUIRES: mine\nRUN: test $WORD != slow || sleep 600\nRUN: say $WORD -say | tee %t | FileCheck %s\nCHECK: hello -say",
        ),
        ("src/off/lit.local.cfg", "config.unsupported = True"),
        ("src/off/b.t", "RUN: false"),
    ]);
    project
        .run(&["build", "--param", "word=hello"])
        .exits(0)
        .gives(&["PASS a.t", "UNSUPPORTED off/b.t"]);
    assert_eq!(project.read("build/Output/a.t.tmp"), "hello -say\n");
    project
        .run(&["build/a.t", "-Dword=other"])
        .exits(1)
        .says("--param=word=other build/a.t");
    project
        .run(&["build/a.t", "-Dword=slow"])
        .gives(&["TIMEOUT a.t"]);
    project.run(&["build"]).exits(2).says("KeyError");
}

#[test]
fn an_in_tree_suite_runs_in_place_and_writes_elsewhere() {
    let config = format!("{HEAD}config.test_format = lit.formats.ShTest()");
    let project = Project::new(&[
        ("top/s/lit.cfg", &config),
        ("top/s/a.t", "RUN: cp a.t %t"),
        ("top/b.C", "RUN: true"),
    ]);
    project
        .run(&["top"])
        .exits(0)
        .gives(&["PASS a.t", "PASS b.C"]);
    assert_eq!(project.path("top/s").read_dir().unwrap().count(), 2);
}

#[test]
fn only_a_lit_config_needs_python() {
    let project = Project::new(&[
        ("old/lit.cfg", HEAD),
        ("new/a.C", "RUN: true"),
        ("stray/lit.local.cfg", ""),
        ("stray/a.C", "RUN: true"),
    ]);
    let without_python = |suite| {
        Run::of(
            project
                .command(&[suite])
                .env("WARPLIT_PYTHON", project.path("absent")),
        )
    };
    without_python("./new").exits(0);
    without_python("old").exits(2).says("pip install lit");
    without_python("stray").exits(2).says("is in no lit suite");
}
