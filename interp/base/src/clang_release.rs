//! The facts that change with Clang's major version. The build scripts read this file too.

/// The version of LLVM and Clang that warplit is built against.
pub const MAJOR: u32 = 22;
/// Names the folder that holds `bin/llvm-config`. llvm-sys reads it too.
pub const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";
/// The newest CUDA toolkit that Clang knows. It is told this version for any later one.
pub const NEWEST_SDK: (u32, u32) = (12, 9);

/// Each architecture that Clang knows, with the first PTX version that has it.
pub const ARCHITECTURES: [(u32, u32); 21] = [
    (50, 40),
    (52, 41),
    (53, 42),
    (60, 50),
    (61, 50),
    (62, 50),
    (70, 60),
    (72, 61),
    (75, 63),
    (80, 70),
    (86, 71),
    (87, 74),
    (88, 90),
    (89, 78),
    (90, 78),
    (100, 86),
    (101, 86),
    (103, 88),
    (110, 90),
    (120, 87),
    (121, 88),
];
