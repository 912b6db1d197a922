//! The options that decide what the compilers make of a text.

use std::path::{Path, PathBuf};

use crate::cuda::CudaOptions;
use crate::debug::DebugOptions;
use crate::math::MathMode;
use warplit_base::records::Side;

/// The value of `-x`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// C.
    C,
    /// C++.
    #[default]
    Cxx,
    /// CUDA C++.
    Cuda,
    /// A header to precompile.
    CxxHeader,
}

const LANGUAGES: [(&str, Language); 4] = [
    ("c", Language::C),
    ("c++", Language::Cxx),
    ("cuda", Language::Cuda),
    ("c++-header", Language::CxxHeader),
];

impl Language {
    /// The language that `-x` calls `name`.
    pub fn named(name: &str) -> Option<Self> {
        LANGUAGES
            .into_iter()
            .find(|&(known, _)| known == name)
            .map(|(_, language)| language)
    }

    /// The language that nvcc gives a file with this suffix.
    pub fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "cu" => Some(Self::Cuda),
            "cpp" | "cc" | "cxx" | "c++" | "C" => Some(Self::Cxx),
            "c" => Some(Self::C),
            _ => None,
        }
    }

    /// As `-x` takes it.
    pub fn name(self) -> &'static str {
        LANGUAGES
            .into_iter()
            .find(|&(_, language)| language == self)
            .map_or("", |(name, _)| name)
    }
}

/// A `-D` or a `-U`.
#[derive(Clone, Debug)]
pub enum Macro {
    /// `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
    Define(String),
    /// `NAME`.
    Undefine(String),
}

impl Macro {
    pub(crate) fn name(&self) -> &str {
        let (Self::Define(text) | Self::Undefine(text)) = self;
        text.split(['=', '(']).next().unwrap_or_default()
    }

    pub(crate) fn directive(&self) -> String {
        match self {
            Self::Undefine(name) => format!("#undef {name}\n"),
            Self::Define(text) => {
                let (name, value) = text.split_once('=').unwrap_or((text, "1"));
                // The empty line keeps a final backslash from swallowing the next directive.
                format!(
                    "#define {name} {}\n\n",
                    value.lines().next().unwrap_or_default()
                )
            }
        }
    }
}

/// The part of a command line that concerns Clang.
#[derive(Clone, Debug, Default)]
pub struct CompilerOptions {
    /// `-x`.
    pub language: Language,
    /// `-D` and `-U`, in order.
    pub macros: Vec<Macro>,
    /// `-I`.
    pub include_dirs: Vec<PathBuf>,
    /// `-include`.
    pub forced_includes: Vec<String>,
    /// The flags that Clang gets as they are.
    pub clang_flags: Vec<String>,
    /// The same for the host side alone.
    pub host_flags: Vec<String>,
    /// What concerns CUDA alone.
    pub cuda: CudaOptions,
    /// What the code says about its source.
    pub debug: DebugOptions,
    /// The one side of CUDA code to compile, if not both.
    pub only_side: Option<Side>,
    /// How device code does arithmetic.
    pub math: MathMode,
    /// `--ptrcheck`.
    pub check_pointers: bool,
    /// Whether a printed `a == b` draws Clang's note about `=`.
    pub comparison_notes: bool,
}

impl CompilerOptions {
    /// The sides that are compiled, the host first.
    pub fn sides(&self) -> impl Iterator<Item = Side> {
        let device = (self.language == Language::Cuda).then_some(Side::Device);
        let wanted = |side: &Side| self.only_side.is_none_or(|only| only == *side);
        [Side::Host].into_iter().chain(device).filter(wanted)
    }

    /// Ours cannot be written on top of it, and the manifest would not know what it read.
    pub fn has_own_precompiled_header(&self) -> bool {
        self.clang_flags.iter().any(|flag| flag == "-include-pch")
    }
}
