//! Compiles the C++ bridge, and lists the headers in `include/` so that the binary holds them.

use std::path::Path;

fn main() {
    let bridge = warplit_build_support::Bridge {
        precompiled: Some("clang.h"),
        libraries: &["clang-cpp", "LLVM"],
    };
    bridge.build();

    println!("cargo::rerun-if-changed=include");
    let root = std::path::absolute("include").expect("the working folder exists");
    let files = walkdir::WalkDir::new(&root)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let rows = files.filter(|file| file.file_type().is_file()).map(|file| {
        let name = file
            .path()
            .strip_prefix(&root)
            .expect("it is under the root");
        format!("({name:?}, include_str!({:?})),", file.path())
    });
    let out = std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let list = format!("&[{}]", rows.collect::<String>());
    std::fs::write(Path::new(&out).join("headers.rs"), list).expect("OUT_DIR is writable");
}
