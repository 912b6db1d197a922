//! `warplit_add_tests` under real CMake and CTest. `tools/package_test.sh` adds CUDA and a package.

use crate::support::{Project, Run, WARPLIT};

const BUILD_FILE: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(p CXX)
enable_testing()
find_package(warplit REQUIRED)
add_library(settings INTERFACE)
target_include_directories(settings INTERFACE "the headers")
target_compile_definitions(settings INTERFACE [[WORDS="it's $a, b"]] $<$<COMPILE_LANGUAGE:CXX>:CXX=1>)
add_library(shared SHARED one.cpp)
add_library(objects OBJECT two.cpp)
add_library(inner STATIC three.cpp)
add_library(outer STATIC sum.cpp)
add_library(p::outer ALIAS outer)
target_link_libraries(outer PUBLIC settings PRIVATE inner shared m)
warplit_add_tests(DIRECTORY tests LINK_LIBRARIES p::outer objects FLAGS -DEXTRA=5)
"#;

#[test]
fn ctest_runs_each_test_with_its_targets_flags() {
    let sum = "// RUN: cat %s | %cling | FileCheck %s\n#include <sum.h>\nWORDS\n\
               // CHECK: \"it's $a, b\"\nsum() + two() + CXX + EXTRA\n// CHECK: (int) 12{{$}}";
    let project = Project::new(&[
        ("a b/CMakeLists.txt", BUILD_FILE),
        ("a b/the headers/sum.h", "int one(), two(), three(), sum();"),
        ("a b/one.cpp", "int one() { return 1; }"),
        ("a b/two.cpp", "int two() { return 2; }"),
        ("a b/three.cpp", "int three() { return 3; }"),
        (
            "a b/sum.cpp",
            "#include <sum.h>\nint sum() { return one() + three(); }",
        ),
        ("a b/tests/sum.C", sum),
        ("a b/tests/program.C", "// RUN: %warplit run %S/main.cpp"),
        (
            "a b/tests/main.cpp",
            "#include <sum.h>\nint main() { return sum() - 4; }",
        ),
        ("a b/tests/skip.C", "REQUIRES: absent\nRUN: false"),
    ]);
    let package = concat!("-Dwarplit_DIR=", env!("CARGO_MANIFEST_DIR"), "/../cmake");
    let executable = format!("-DWARPLIT_EXECUTABLE={WARPLIT}");
    let run = |program: &str, args: &[&str]| Run::of(&mut project.program(program, args));
    run(
        "cmake",
        &["-S", "a b", "-B", "out dir", package, &executable],
    )
    .exits(0);
    run("cmake", &["--build", "out dir"]).exits(0);
    let ctest = || run("ctest", &["--test-dir", "out dir", "--output-on-failure"]);
    ctest()
        .exits(0)
        .says("out of 3")
        .says("tests :: skip.C (Skipped)");

    project.write(
        "a b/tests/new.C",
        "FOREACH: %{v} = 1, \"$2;\"\nRUN: test '%{v}' = 1",
    );
    ctest()
        .says("1 tests failed out of 5")
        .says("FAIL: tests :: new.C[v=\"$2;\"]");
    project.write("a b/tests/warplit.toml", "mistake = 1");
    ctest()
        .says("1 tests failed out of 1")
        .says("unknown field `mistake`");
}

#[test]
fn skip_status_is_only_for_a_run_that_ran_nothing() {
    let project = Project::new(&[
        ("skip.C", "REQUIRES: absent\nRUN: true"),
        ("pass.C", "RUN: true"),
        ("fail.C", "RUN: false"),
    ]);
    for (other, status) in [("skip.C", 77), ("pass.C", 0), ("fail.C", 1)] {
        project
            .run(&["--skip-status=77", "skip.C", other])
            .exits(status);
    }
}

#[test]
fn a_file_that_cannot_be_linked_fails_the_test() {
    let project = Project::new(&[("a.C", "// RUN: cat %s | %cling\n1")]);
    let run = project.run(&["--interpreter-flag=--link=absent.a", "a.C"]);
    run.exits(1).says("cannot link absent.a");
}

#[test]
fn googletest_and_catch2_sources_run_on_the_cpu_device() {
    let kernel = "__managed__ int answer;\n__global__ void ask() { answer = 42; }\n\
                  int asked() { ask<<<1, 1>>>(); cudaDeviceSynchronize(); return answer; }\n";
    let project = Project::new(&[
        (
            "g.cu",
            &format!(
                "#include <gtest/gtest.h>\n{kernel}TEST(K, Good) {{ EXPECT_EQ(asked(), 42); }}\nTEST(K, Bad) {{ EXPECT_EQ(asked(), 0); }}"
            ),
        ),
        (
            "c.cu",
            &format!(
                "#include <catch2/catch.hpp>\n{kernel}TEST_CASE(\"good\") {{ CHECK(asked() == 42); }}\nTEST_CASE(\"bad\") {{ CHECK(asked() == 0); }}"
            ),
        ),
        (
            "main.cpp",
            "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>",
        ),
    ]);
    let run = |args: &[&str]| project.run(&[&["run", "--device=cpu"], args].concat());
    run(&["g.cu", "-lgtest_main", "-lgtest"])
        .exits(1)
        .says("OK ] K.Good")
        .says("FAILED  ] K.Bad");
    run(&["c.cu", "main.cpp"])
        .exits(1)
        .says("1 passed | 1 failed");
}
