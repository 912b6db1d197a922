//! Compiles the C++ bridge.

fn main() {
    let bridge = warplit_build_support::Bridge {
        precompiled: None,
        libraries: &[],
    };
    bridge.build();
}
