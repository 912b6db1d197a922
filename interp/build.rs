//! Compiles the C++ bridge against Clang 22.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::time::SystemTime;
use std::{env, fs};

const MISSING: &str = "LLVM and Clang 22 were not found. Run `make setup` in warplit's source \
                       folder, or `apt install clang-22 llvm-22-dev libclang-22-dev \
                       libclang-cpp22-dev`, or set LLVM_SYS_221_PREFIX to the folder that holds \
                       their bin/llvm-config.";

fn main() {
    println!("cargo::rerun-if-changed=bridge");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let Some(llvm) = find_llvm() else {
        println!("cargo::error={MISSING}");
        return;
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let objects = compile_bridge(&llvm, &out);
    let archive = out.join("libbridge.a");
    let _ = fs::remove_file(&archive);
    run(Command::new(llvm.join("bin/llvm-ar"))
        .arg("crs")
        .arg(&archive)
        .args(objects));

    println!("cargo::rustc-env=WARPLIT_LLVM_PREFIX={}", llvm.display());
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-search={}", llvm.join("lib").display());
    for library in ["static=bridge", "clang-cpp", "LLVM", "stdc++"] {
        println!("cargo::rustc-link-lib={library}");
    }
}

fn find_llvm() -> Option<PathBuf> {
    let configs = match env::var_os("LLVM_SYS_221_PREFIX") {
        Some(prefix) => vec![Path::new(&prefix).join("bin/llvm-config")],
        None => vec!["llvm-config-22".into(), "llvm-config".into()],
    };
    configs.iter().find_map(|config| {
        let answer = Command::new(config)
            .args(["--version", "--prefix"])
            .output()
            .ok()?;
        let answer = String::from_utf8(answer.stdout).ok()?;
        let (version, prefix) = answer.trim().split_once('\n')?;
        let needed = [
            "bin/clang++",
            "include/clang/Sema/Sema.h",
            "lib/libclang-cpp.so",
        ];
        let complete = needed
            .iter()
            .all(|file| Path::new(prefix).join(file).exists());
        (version.starts_with("22.") && complete).then(|| prefix.into())
    })
}

/// Clang's headers take far longer to parse than the bridge, so they are precompiled.
fn compile_bridge(llvm: &Path, out: &Path) -> Vec<PathBuf> {
    let clang = || {
        let mut command = Command::new(llvm.join("bin/clang++"));
        command.args([
            "-std=c++17",
            "-O1",
            "-fPIC",
            "-DNDEBUG",
            "-Wall",
            "-isystem",
        ]);
        command.arg(llvm.join("include"));
        command
    };
    let header = out.join("clang.pch");
    if modified(&header) < modified("bridge/clang.h").max(modified(llvm.join("bin/clang++"))) {
        let flags = [
            "-x",
            "c++-header",
            "-fpch-instantiate-templates",
            "-fno-exceptions",
        ];
        run(clang()
            .args(flags)
            .args(["bridge/clang.h", "-o"])
            .arg(&header));
    }
    let files = fs::read_dir("bridge").expect("the bridge has a folder");
    let (sources, headers): (Vec<_>, Vec<_>) = files
        .map(|entry| entry.expect("the bridge's folder is readable").path())
        .partition(|path| path.extension().is_some_and(|ending| ending == "cpp"));
    let newest_header = headers.iter().chain([&header]).filter_map(modified).max();
    let compile = |source: &PathBuf| {
        let object = out.join(
            source
                .with_extension("o")
                .file_name()
                .expect("a file has a name"),
        );
        if modified(&object) < modified(source).max(newest_header) {
            let mut command = clang();
            if !source.ends_with("guard.cpp") {
                command
                    .args(["-fno-exceptions", "-include-pch"])
                    .arg(&header);
            }
            run(command.arg("-c").arg(source).arg("-o").arg(&object));
        }
        object
    };
    sources.iter().map(compile).collect()
}

fn modified(path: impl AsRef<Path>) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

fn run(command: &mut Command) {
    if !command.status().is_ok_and(|status| status.success()) {
        eprintln!("failed: {command:?}");
        exit(1);
    }
}
