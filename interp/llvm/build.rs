//! Compiles the C++ bridge.

fn main() {
    let bridge = warplit_build_support::Bridge {
        precompiled: Some("llvm.h"),
        libraries: &["LLVM"],
    };
    bridge.build();
}
