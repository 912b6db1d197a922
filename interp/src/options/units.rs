//! What to do with each file that is linked: its kind, its language and its flags.

use std::path::{Path, PathBuf};

use warplit_clang::{CompilerOptions, Language, Unit};
use warplit_host::Binary;

use super::database::Entry;
use super::{Options, UsageError};

#[derive(Debug, thiserror::Error)]
pub(crate) enum UnitError {
    #[error(
        "its suffix is none of .cu, .cpp, .cc, .cxx and .c, and it is no object file or library"
    )]
    UnknownKind,
    #[error("it is CUDA, which a script can link only under -x cuda")]
    NeedsCuda,
    #[error("its command in compile_commands.json: {0}")]
    Command(#[from] UsageError),
}

/// The libraries that are always there, or that hold nothing.
const IMPLIED_LIBRARIES: [&str; 10] = [
    "cudart",
    "cudart_static",
    "cudadevrt",
    "cuda",
    "culibos",
    "m",
    "c",
    "pthread",
    "dl",
    "rt",
];

impl Options {
    /// `has_device` says whether there is a target for device code.
    pub(crate) fn unit(&self, path: &Path, has_device: bool) -> Result<Unit, UnitError> {
        let from_build = self
            .entry_for(path)
            .map(|entry| self.with_entry(entry))
            .transpose()?;
        let options = from_build.as_ref().unwrap_or(self);
        let language = self
            .language_of(path, options)
            .ok_or(UnitError::UnknownKind)?;
        if language == Language::Cuda && !has_device {
            return Err(UnitError::NeedsCuda);
        }
        let mut compiler = CompilerOptions {
            language,
            only_side: None,
            check_pointers: false,
            debug: self.compiler.debug,
            ..options.compiler.clone()
        };
        compiler.host_flags.extend(self.sanitizer_flags());
        // nvcc gives one command's -std to the files that it fits.
        compiler.clang_flags.retain(|flag| {
            !flag.starts_with("-std=") || flag.contains("++") != (language == Language::C)
        });
        Ok(Unit {
            path: path.to_string_lossy().into_owned(),
            options: compiler,
            optimization: options.optimization,
            color: false,
        })
    }

    /// Whether any file of a program has device code.
    pub(crate) fn has_cuda_source(&self) -> bool {
        let paths = self.inputs.iter().map(Path::new);
        let mut sources = paths.filter(|path| Binary::of(path).is_none());
        sources.any(|path| matches!(self.unit(path, false), Err(UnitError::NeedsCuda)))
    }

    /// The libraries to load, in order, each with whether it may be missing.
    pub(crate) fn libraries_to_load(&self) -> impl Iterator<Item = (&str, bool)> {
        let names = self.libraries.iter().map(String::as_str);
        let openmp = self.uses_openmp.then_some("omp");
        let all = openmp.into_iter().chain(names);
        all.map(|name| (name, IMPLIED_LIBRARIES.contains(&name)))
    }

    /// `-x` is the language of a script, and of each file of a program or a build's command.
    fn language_of(&self, path: &Path, options: &Self) -> Option<Language> {
        let applies = self.program.is_some() || !std::ptr::eq(self, options);
        let given = options.language_flag.filter(|_| applies);
        given.or_else(|| Language::of_file(path))
    }

    fn entry_for(&self, path: &Path) -> Option<&Entry> {
        let path = path.canonicalize().ok()?;
        self.database.iter().find(|entry| entry.is_for(&path))
    }

    /// A build's flags for one file, and then the user's.
    fn with_entry(&self, entry: &Entry) -> Result<Self, UsageError> {
        let mut options = Self::default();
        options.take_all(entry.flags(), &entry.directory)?;
        let own_language = options.language_flag;
        options.take_all(self.arguments.clone(), Path::new(""))?;
        if self.program.is_none() {
            options.language_flag = own_language;
        }
        options.take_environment();
        Ok(options)
    }

    /// Takes from the build what concerns all files: the architectures, OpenMP, and for the script
    /// and for files that the build lacks, every include folder.
    pub(super) fn take_database(&mut self) {
        let commands = self
            .database
            .iter()
            .filter_map(|entry| self.with_entry(entry).ok());
        let (mut folders, mut system, mut archs) = (Vec::<PathBuf>::new(), Vec::new(), Vec::new());
        let mut uses_openmp = false;
        for command in commands {
            add_new(&mut folders, command.compiler.include_dirs);
            let flags = command.compiler.clang_flags.into_iter();
            add_new(
                &mut system,
                flags.filter(|flag| flag.starts_with("-isystem")),
            );
            add_new(&mut archs, command.gpu_archs);
            uses_openmp |= command.uses_openmp;
        }
        add_new(&mut self.compiler.include_dirs, folders);
        add_new(&mut self.compiler.clang_flags, system);
        if self.gpu_archs.is_empty() {
            self.gpu_archs = archs;
        }
        self.uses_openmp |= uses_openmp;
    }
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}
