//! What Clang is told so that it compiles CUDA as nvcc does.

use warplit_base::records::Side;
use warplit_base::target::Target;
use warplit_llvm::target::MAX_REGISTERS;

/// The options that concern CUDA alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct CudaOptions {
    /// `-rdc`.
    pub relocatable: bool,
    /// `--default-stream per-thread`.
    pub per_thread_stream: bool,
    /// `-lineinfo`.
    pub line_tables: bool,
    /// `-maxrregcount`.
    pub max_registers: Option<u32>,
    /// `--cuda-rules=clang`: the language and the macros are Clang's, and not nvcc's.
    pub clang_rules: bool,
}

impl CudaOptions {
    /// The flags for one side.
    pub(crate) fn clang_flags(self, target: &Target, side: Side) -> Vec<String> {
        let (major, minor) = target.sdk_version();
        // The driver's own search knows neither the wheels nor conda, so it is told everything.
        // It knows no family, such as sm_100f, which only code generation needs to know of.
        let mut flags = format!(
            "-nocudainc -nocudalib --cuda-path=/nonexistent --cuda-gpu-arch={} \
             --cuda-feature=+ptx{} -Xclang -target-sdk-version={major}.{minor} --cuda-{}-only",
            target.arch.trim_end_matches('f'),
            target.ptx,
            if side == Side::Host { "host" } else { "device" },
        );
        flags += match self.relocatable {
            true => " -fgpu-rdc --no-offload-new-driver -cuid=unit -D__CUDACC_RDC__",
            false => " -fuse-cuid=none",
        };
        if self.per_thread_stream {
            flags +=
                " -Xclang -fgpu-default-stream=per-thread -DCUDA_API_PER_THREAD_DEFAULT_STREAM=1";
        }
        if let Some(limit) = self.max_registers.filter(|_| side == Side::Device) {
            flags += &format!(" -Xclang -default-function-attr -Xclang {MAX_REGISTERS}={limit}");
        }
        if self.line_tables && side == Side::Device {
            flags += " -gline-tables-only";
        }
        if !self.clang_rules {
            flags += " -Wno-error=c++11-narrowing -Wno-deprecated-attributes";
        }
        flags.split(' ').map(String::from).collect()
    }

    /// What precedes all CUDA code.
    pub(crate) fn prelude(self, target: &Target) -> String {
        let mut lines = String::from("#include <warplit/cuda/prelude.h>\n");
        if self.clang_rules {
            return lines;
        }
        let number = target.sm * 10;
        lines += &version_macros(target);
        lines += &format!("#define __CUDA_ARCH_LIST__ {number}\n#ifdef __CUDA_ARCH__\n");
        if target.arch.ends_with(['a', 'f']) {
            lines += &format!("#define __CUDA_ARCH_FAMILY_SPECIFIC__ {number}\n");
        }
        if target.arch.ends_with('a') {
            lines += &format!("#define __CUDA_ARCH_SPECIFIC__ {number}\n");
        }
        lines + "#endif\n#include <warplit/cuda/nvcc.h>\n"
    }
}

/// Code picks its features by these. They are the toolkit's version.
fn version_macros(target: &Target) -> String {
    let (major, minor) = target.toolkit.version();
    format!(
        "#define __CUDACC_VER_MAJOR__ {major}\n#define __CUDACC_VER_MINOR__ {minor}\n\
         #define __CUDA_API_VER_MAJOR__ {major}\n#define __CUDA_API_VER_MINOR__ {minor}\n"
    )
}
