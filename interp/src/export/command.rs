//! nvcc's arguments for what the interpreter was given.

use std::path::{Path, PathBuf};

use warplit_base::target::Target;
use warplit_clang::{CompilerOptions, Language, Macro, MathMode, Unit};
use warplit_host::Binary;

use crate::engine::LinkedFile;

/// These concern Clang's diagnostics, or what the interpreter does in any case.
const DROPPED: [&str; 8] = [
    "-W",
    "-w",
    "-O",
    "-pedantic",
    "-fdiagnostics-",
    "-fcolor-",
    "-fno-color-",
    "-ferror-limit",
];

/// The macros by which nvcc's own flags are remembered.
const MACRO_FLAGS: [(&str, &str); 3] = [
    ("__CUDACC_EXTENDED_LAMBDA__", "--extended-lambda"),
    ("__CUDACC_RELAXED_CONSTEXPR__", "--expt-relaxed-constexpr"),
    ("__CUDACC_DEBUG__", "-G"),
];

/// A flag that nvcc has nothing like.
#[derive(Debug, thiserror::Error)]
#[error("only the interpreter has {0}")]
pub(crate) struct Unsupported(pub(crate) &'static str);

/// One file to compile.
pub(super) struct Source {
    pub(super) path: PathBuf,
    pub(super) flags: Vec<String>,
}

/// All that makes one program.
pub(crate) struct Build {
    /// In the order in which their initialisers run.
    pub(super) sources: Vec<Source>,
    /// The objects, the libraries and the flags of the link.
    pub(super) link: Vec<String>,
    architecture: Option<String>,
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// nvcc splits an option's value at commas.
fn escaped(value: &str) -> String {
    value.replace(',', "\\,")
}

impl Build {
    pub(crate) fn new(target: Option<&Target>) -> Self {
        let architecture = target.map(|target| format!("-arch={}", target.arch));
        Self {
            sources: Vec::new(),
            link: architecture.iter().cloned().collect(),
            architecture,
        }
    }

    pub(crate) fn add(&mut self, file: &LinkedFile) -> Result<(), Unsupported> {
        match file {
            LinkedFile::Source(unit) => self.add_source(unit, &[])?,
            LinkedFile::Binary(_, path) => self.add_binary(path),
        }
        Ok(())
    }

    /// `folders` are where its quoted includes are looked for first.
    pub(crate) fn add_source(
        &mut self,
        unit: &Unit,
        folders: &[PathBuf],
    ) -> Result<(), Unsupported> {
        let options = &unit.options;
        let mut flags = vec![match options.language {
            Language::Cuda => "-x=cu".into(),
            Language::C => "-x=c".into(),
            _ => "-x=c++".into(),
        }];
        flags.extend(self.architecture.clone());
        flags.extend((unit.optimization > 0).then(|| format!("-O{}", unit.optimization)));
        flags.extend(preprocessor_flags(options, folders));
        flags.extend(device_flags(options)?);
        for flag in options.clang_flags.iter().chain(&options.host_flags) {
            let own = translated(flag, options.language)?;
            let is_for_link = flag.starts_with("-fopenmp") || flag.starts_with("-fsanitize=");
            self.link.extend(own.clone().filter(|_| is_for_link));
            flags.extend(own);
        }
        let path = unit.path.clone().into();
        self.sources.push(Source { path, flags });
        Ok(())
    }

    pub(crate) fn add_binary(&mut self, path: &Path) {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        match (Binary::of(&path), path.parent(), path.file_name()) {
            // nvcc knows its inputs by their suffixes, and so not `libname.so.1`.
            (Some(Binary::SharedLibrary), Some(folder), Some(name)) => {
                self.add_library_folder(folder);
                self.link.push(format!("-l:{}", name.display()));
            }
            _ => self.link.push(text(&path)),
        }
    }

    pub(crate) fn add_library_folder(&mut self, folder: &Path) {
        let folder = escaped(&text(folder));
        if !self.link.contains(&format!("-L{folder}")) {
            self.link
                .extend([format!("-L{folder}"), format!("-Xlinker=-rpath={folder}")]);
        }
    }

    pub(crate) fn add_library(&mut self, name: &str) {
        self.link.push(format!("-l{name}"));
    }

    /// The commands that build it, for a person to run.
    pub(crate) fn commands(&self) -> Vec<String> {
        let line = |words: Vec<String>| {
            let words = ["nvcc"].into_iter().chain(words.iter().map(String::as_str));
            shlex::try_join(words).unwrap_or_default()
        };
        let own = |source: &Source| [source.flags.clone(), vec![text(&source.path)]].concat();
        if let [only] = &self.sources[..]
            && self.link.iter().all(|word| word.starts_with('-'))
        {
            let rest = self.link.iter().filter(|word| !only.flags.contains(word));
            return vec![line([own(only), rest.cloned().collect()].concat())];
        }
        let objects = Vec::from_iter((1..=self.sources.len()).map(|at| format!("{at}.o")));
        let compile = |(source, object): (&Source, &String)| {
            line([own(source), vec!["-c".into(), "-o".into(), object.clone()]].concat())
        };
        let compiles = self.sources.iter().zip(&objects).map(compile);
        compiles
            .chain([line([objects.clone(), self.link.clone()].concat())])
            .collect()
    }
}

fn preprocessor_flags(options: &CompilerOptions, folders: &[PathBuf]) -> Vec<String> {
    let macros = options.macros.iter().map(|definition| match definition {
        Macro::Define(text) => match MACRO_FLAGS.iter().find(|(name, _)| name == text) {
            Some((_, flag)) => (*flag).into(),
            None => format!("-D{}", escaped(text)),
        },
        Macro::Undefine(name) => format!("-U{name}"),
    });
    let folders = folders.iter().chain(&options.include_dirs);
    let folders = folders.map(|folder| format!("-I{}", escaped(&text(folder))));
    let headers = options.forced_includes.iter();
    let headers = headers.map(|file| format!("-include={}", escaped(file)));
    let mut flags = Vec::new();
    for flag in macros.chain(folders).chain(headers) {
        if flag.starts_with("-D") || flag.starts_with("-U") || !flags.contains(&flag) {
            flags.push(flag);
        }
    }
    flags
}

fn device_flags(options: &CompilerOptions) -> Result<Vec<String>, Unsupported> {
    let (cuda, math) = (options.cuda, options.math);
    if cuda.clang_rules {
        return Err(Unsupported("--cuda-rules=clang"));
    }
    let switches = [
        (cuda.relocatable, "-rdc=true"),
        (cuda.per_thread_stream, "--default-stream=per-thread"),
        (
            cuda.line_tables || options.debug.device_directives,
            "-lineinfo",
        ),
        (math.fast_functions, "--use_fast_math"),
    ];
    let switches = switches.into_iter().filter(|(is_on, _)| *is_on);
    let usual = match math.fast_functions {
        true => MathMode::FAST,
        false => MathMode::default(),
    };
    let modes = [
        ("--ftz", math.flush_to_zero, usual.flush_to_zero),
        ("--prec-div", math.exact_division, usual.exact_division),
        (
            "--prec-sqrt",
            math.exact_square_root,
            usual.exact_square_root,
        ),
        ("--fmad", math.fused_multiply_add, usual.fused_multiply_add),
    ];
    let modes = modes.into_iter().filter(|(_, own, usual)| own != usual);
    let limit = cuda
        .max_registers
        .map(|count| format!("-maxrregcount={count}"));
    Ok(switches
        .map(|(_, flag)| flag.into())
        .chain(modes.map(|(flag, value, _)| format!("{flag}={value}")))
        .chain(limit)
        .collect())
}

/// nvcc's form of a flag of Clang's, if it needs one.
fn translated(flag: &str, language: Language) -> Result<Option<String>, Unsupported> {
    if let Some(name) = ["-Xclang", "-mllvm"].into_iter().find(|name| *name == flag) {
        return Err(Unsupported(name));
    }
    let standard = flag
        .strip_prefix("-std=")
        .filter(|_| language != Language::C);
    Ok(match (standard, flag.strip_prefix("-isystem")) {
        _ if DROPPED.iter().any(|start| flag.starts_with(start)) => None,
        (Some(name), _) => Some(format!("-std={}", name.replace("gnu", "c"))),
        (_, Some(folder)) => Some(format!("-isystem={}", escaped(folder))),
        _ if flag == "-fno-sanitize-ignorelist" => None,
        _ if flag.starts_with("-fopenmp=") => Some("-Xcompiler=-fopenmp".into()),
        _ => Some(format!("-Xcompiler={}", escaped(flag))),
    })
}
