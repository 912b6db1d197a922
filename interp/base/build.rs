//! Records where LLVM is, since Clang's own headers are looked for there at run time.

fn main() {
    let prefix = warplit_build_support::llvm_prefix();
    println!("cargo::rustc-env=WARPLIT_LLVM_PREFIX={}", prefix.display());
}
