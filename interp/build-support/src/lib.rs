//! What the interpreter's build scripts share: finding LLVM, and compiling a crate's C++ bridge.
//!
//! The bridges are compiled by LLVM's own `clang++` and not through `cc`, which would rebuild every
//! file on each change and cannot use a precompiled header.
#![forbid(unsafe_code)]

#[path = "../../base/src/clang_release.rs"]
pub mod clang_release;

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::time::SystemTime;
use std::{env, fs};

use clang_release::{MAJOR, PREFIX_VARIABLE};

/// The folder that holds LLVM's `bin`. If there is none, the build ends with advice.
pub fn llvm_prefix() -> PathBuf {
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    let configs = match env::var_os(PREFIX_VARIABLE) {
        Some(prefix) => vec![Path::new(&prefix).join("bin/llvm-config")],
        None => vec![format!("llvm-config-{MAJOR}").into(), "llvm-config".into()],
    };
    configs
        .iter()
        .find_map(|config| prefix_of(config))
        .unwrap_or_else(|| {
            println!(
                "cargo::error=LLVM and Clang {MAJOR} were not found. Run `make setup` in warplit's \
             source folder, or `apt install clang-{MAJOR} llvm-{MAJOR}-dev libclang-{MAJOR}-dev \
             libclang-cpp{MAJOR}-dev`, or set {PREFIX_VARIABLE} to the folder that holds their \
             bin/llvm-config."
            );
            exit(0)
        })
}

fn prefix_of(config: &Path) -> Option<PathBuf> {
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
    (version.starts_with(&format!("{MAJOR}.")) && complete).then(|| prefix.into())
}

/// The C++ half of a crate: the files in its `bridge/`, and what cxx makes of its `src/ffi.rs`.
pub struct Bridge {
    /// A header in `bridge/` that is slow to parse, and that every file there starts with.
    pub precompiled: Option<&'static str>,
    /// The shared libraries of LLVM's that it calls.
    pub libraries: &'static [&'static str],
}

impl Bridge {
    /// Compiles what has changed, and tells Cargo to link it.
    pub fn build(&self) {
        println!("cargo::rerun-if-changed=bridge");
        println!("cargo::rerun-if-changed=src/ffi.rs");
        let compiler = Compiler {
            llvm: llvm_prefix(),
            out: env::var_os("OUT_DIR").expect("cargo sets OUT_DIR").into(),
        };
        let files = fs::read_dir("bridge").expect("the bridge has a folder");
        let (sources, headers): (Vec<_>, Vec<_>) = files
            .map(|entry| entry.expect("the bridge's folder is readable").path())
            .partition(|path| path.extension().is_some_and(|ending| ending == "cpp"));
        let precompiled = self.precompiled.map(|name| compiler.precompile(name));
        let inputs = headers.iter().chain(&precompiled).map(modified);
        let newest_header = inputs.chain([modified("src/ffi.rs")]).max().flatten();
        let generated = cxx_build::bridge("src/ffi.rs");
        let sources = sources
            .iter()
            .map(PathBuf::as_path)
            .chain(generated.get_files());
        let objects =
            sources.map(|source| compiler.compile(source, precompiled.as_deref(), newest_header));

        let name = env::var("CARGO_PKG_NAME").expect("cargo sets the package's name") + "-bridge";
        let archive = compiler.out.join(format!("lib{name}.a"));
        let _ = fs::remove_file(&archive);
        run(Command::new(compiler.llvm.join("bin/llvm-ar"))
            .arg("crs")
            .arg(&archive)
            .args(objects));
        println!("cargo::rustc-link-search={}", compiler.out.display());
        println!(
            "cargo::rustc-link-search={}",
            compiler.llvm.join("lib").display()
        );
        println!("cargo::rustc-link-lib=static={name}");
        for library in self.libraries {
            println!("cargo::rustc-link-lib={library}");
        }
    }
}

struct Compiler {
    llvm: PathBuf,
    out: PathBuf,
}

impl Compiler {
    fn command(&self) -> Command {
        let mut command = Command::new(self.llvm.join("bin/clang++"));
        command.args([
            "-std=c++17",
            "-O1",
            "-fPIC",
            "-DNDEBUG",
            "-Wall",
            "-Ibridge",
        ]);
        command
            .arg("-isystem")
            .arg(self.out.join("cxxbridge/include"));
        command.arg("-isystem").arg(self.llvm.join("include"));
        command
    }

    fn precompile(&self, name: &str) -> PathBuf {
        let (header, output) = (Path::new("bridge").join(name), self.out.join("headers.pch"));
        // An upgrade of the system's headers makes Clang refuse it.
        let is_refused = || {
            let mut check = self.command();
            check.arg("-include-pch").arg(&output).args([
                "-fsyntax-only",
                "-x",
                "c++",
                "/dev/null",
            ]);
            !check.output().is_ok_and(|answer| answer.status.success())
        };
        let sources = modified(&header).max(modified(self.llvm.join("bin/clang++")));
        if modified(&output) < sources || is_refused() {
            let flags = ["-x", "c++-header", "-fpch-instantiate-templates"];
            run(self
                .command()
                .args(flags)
                .arg(header)
                .arg("-o")
                .arg(&output));
        }
        output
    }

    fn compile(
        &self,
        source: &Path,
        precompiled: Option<&Path>,
        newest_header: Option<SystemTime>,
    ) -> PathBuf {
        let name = source.file_name().expect("a file has a name");
        let object = self.out.join(name).with_extension("o");
        if modified(&object) < modified(source).max(newest_header) {
            let mut command = self.command();
            if let Some(precompiled) = precompiled {
                command.arg("-include-pch").arg(precompiled);
            }
            run(command.arg("-c").arg(source).arg("-o").arg(&object));
        }
        object
    }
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
