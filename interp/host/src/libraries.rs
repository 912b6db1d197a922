//! Shared libraries: finding them, loading them, and finding symbols in them.
#![allow(unsafe_code)]

mod stand_in;

use std::ffi::{CString, c_char};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL};
use nix::libc;
use object::{Object, ObjectSymbol, archive};

use warplit_base::platform;
use warplit_base::toolkit::entries_in;

/// The dynamic loader refused a library.
#[derive(Debug, thiserror::Error)]
#[error("cannot load a library: {0}")]
pub struct LoadError(#[from] libloading::Error);

/// The shared libraries that a script has loaded, and where it looks for more.
pub struct Libraries {
    /// `LD_LIBRARY_PATH`, `-L` and the like, as the user wrote them.
    pub folders: Vec<PathBuf>,
    /// The toolkit's, which are searched after those.
    pub toolkit_folders: Vec<PathBuf>,
    loaded: Vec<(PathBuf, Library)>,
}

/// This thread's copy of a library's thread-local variable.
pub(crate) extern "C" fn thread_local_address(name: *const c_char) -> usize {
    // SAFETY: generated code passes a literal.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name) as usize }
}

/// What a compiler or a linker made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// A `.o`.
    Object,
    /// A `.a`.
    Archive,
    /// A `.so`.
    SharedLibrary,
}

impl Binary {
    /// By the file's first bytes.
    pub fn of(path: &Path) -> Option<Self> {
        let mut start = Vec::new();
        let file = File::open(path).ok()?;
        file.take(17).read_to_end(&mut start).ok()?;
        match start[..] {
            [0x7f, b'E', b'L', b'F', .., kind] if u16::from(kind) == object::elf::ET_REL => {
                Some(Self::Object)
            }
            [0x7f, b'E', b'L', b'F', ..] => Some(Self::SharedLibrary),
            _ if start.starts_with(&archive::MAGIC) || start.starts_with(&archive::THIN_MAGIC) => {
                Some(Self::Archive)
            }
            _ => None,
        }
    }
}

fn symbol_in(library: &Library, name: &str) -> Option<usize> {
    // SAFETY: the symbol is read as an address alone.
    unsafe {
        library
            .get::<usize>(name.as_bytes())
            .ok()
            .map(|address| *address)
    }
}

impl Libraries {
    /// `given` are the `-L` folders.
    pub fn new(given: &[PathBuf]) -> Self {
        let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let inherited =
            std::env::split_paths(&inherited).filter(|folder| !folder.as_os_str().is_empty());
        Self {
            folders: given
                .iter()
                .cloned()
                .chain(inherited)
                .chain([".".into()])
                .collect(),
            toolkit_folders: Vec::new(),
            loaded: Vec::new(),
        }
    }

    /// Those of the system's usual folders that exist.
    pub fn system_folders() -> impl Iterator<Item = PathBuf> {
        platform::LIBRARY_FOLDERS
            .into_iter()
            .map(PathBuf::from)
            .filter(|folder| folder.is_dir())
    }

    /// `name` is a path or a file name, with or without `lib` and `.so` or `.a`. `also` are more
    /// folders.
    pub fn find(&self, name: &str, also: &[PathBuf]) -> Option<PathBuf> {
        let folders = self
            .folders
            .iter()
            .chain(also)
            .chain(&self.toolkit_folders)
            .cloned()
            .chain(Self::system_folders());
        let in_folder = |folder: PathBuf| {
            let exact = [
                name.to_owned(),
                format!("{name}.so"),
                format!("lib{name}.so"),
            ]
            .map(|file| folder.join(file));
            // The link with no version comes with development packages alone, and may be a script.
            let versioned = || {
                [format!("{name}.so."), format!("lib{name}.so.")]
                    .into_iter()
                    .flat_map(|start| entries_in(&folder, &start))
            };
            let is_binary = |path: &PathBuf| Binary::of(path).is_some();
            let archives = [format!("{name}.a"), format!("lib{name}.a")];
            exact
                .into_iter()
                .find(is_binary)
                .or_else(|| versioned().find(is_binary))
                .or_else(|| {
                    archives
                        .map(|file| folder.join(file))
                        .into_iter()
                        .find(is_binary)
                })
        };
        folders.into_iter().find_map(in_folder)?.canonicalize().ok()
    }

    /// Takes the first mention of `folder` out of [`Self::folders`].
    pub fn remove_folder(&mut self, folder: &Path) {
        if let Some(position) = self.folders.iter().position(|known| known == folder) {
            self.folders.remove(position);
        }
    }

    /// Whether the script has loaded that file.
    pub fn is_loaded(&self, path: &Path) -> bool {
        self.loaded.iter().any(|(known, _)| known == path)
    }

    /// Whether it has loaded any.
    pub fn any_loaded(&self) -> bool {
        !self.loaded.is_empty()
    }

    /// Runs the destructors of the user's libraries. The toolkit's have nothing to save.
    pub fn unload_all(&mut self) {
        while let Some((path, library)) = self.loaded.pop() {
            if self
                .toolkit_folders
                .iter()
                .any(|folder| path.starts_with(folder))
            {
                std::mem::forget(library);
            }
        }
    }

    /// Opens a library, and so runs its initialisers.
    pub fn load(&mut self, path: &Path) -> Result<(), LoadError> {
        if !self.is_loaded(path) {
            // SAFETY: running its initialisers is what the script asked for.
            let library = unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) };
            self.loaded.push((path.to_owned(), library?));
        }
        Ok(())
    }

    /// Calls `forget` with a test for the library's symbols, and then closes it.
    pub fn unload(&mut self, path: &Path, forget: impl FnOnce(&dyn Fn(&str, usize) -> bool)) {
        if let Some(position) = self.loaded.iter().position(|(known, _)| known == path) {
            let (_, library) = self.loaded.remove(position);
            forget(&|name, address| symbol_in(&library, name) == Some(address));
        }
    }

    /// A symbol of a library that the script loaded, or of one that those need.
    pub fn symbol(&self, name: &str) -> Option<usize> {
        self.loaded
            .iter()
            .find_map(|(_, library)| symbol_in(library, name))
    }

    /// A symbol of anything in this process, such as the C and C++ libraries.
    pub fn process_symbol(name: &str) -> Option<usize> {
        unsafe extern "C" {
            fn at_quick_exit();
            fn __cpu_indicator_init();
            static __cpu_model: u8;
            static __cpu_features2: u8;
        }
        // Each program has its own copy of these, from a static library. Ours will do.
        let copied = match name {
            "__warplit_replace_allocator" => crate::ffi::allocator_replacer() as _,
            "atexit" => libc::atexit as *const (),
            "at_quick_exit" => at_quick_exit as _,
            "pthread_atfork" => libc::pthread_atfork as _,
            "__cpu_indicator_init" => __cpu_indicator_init as _,
            "__cpu_model" => (&raw const __cpu_model).cast(),
            "__cpu_features2" => (&raw const __cpu_features2).cast(),
            _ => std::ptr::null(),
        };
        if !copied.is_null() {
            return Some(copied as usize);
        }
        let name = CString::new(name).ok()?;
        Some(thread_local_address(name.as_ptr())).filter(|&address| address != 0)
    }

    /// The names that a shared library defines, or else those that it needs.
    pub fn dynamic_symbols(path: &Path, defined: bool) -> Vec<String> {
        let Ok(reader) = File::open(path).map(object::ReadCache::new) else {
            return Vec::new();
        };
        let names = |library: object::File<_>| {
            let all = library.dynamic_symbols();
            all.filter(|symbol| {
                if defined {
                    symbol.is_definition()
                } else {
                    symbol.is_undefined()
                }
            })
            .filter_map(|symbol| Some(symbol.name().ok()?.to_owned()))
            .collect()
        };
        object::File::parse(&reader).map(names).unwrap_or_default()
    }

    /// Loads a library called `soname`, for good, whose symbols have the given addresses. If it is
    /// `global`, libraries that are loaded later find those before any others.
    pub fn stand_in(soname: &str, symbols: &[(String, usize)], global: bool) -> io::Result<()> {
        // SAFETY: the name is a C string, and the descriptor is new.
        let mut file = unsafe {
            let descriptor = libc::memfd_create(c"stand-in".as_ptr(), libc::MFD_CLOEXEC);
            File::from_raw_fd(nix::errno::Errno::result(descriptor)?)
        };
        let machine = if cfg!(target_arch = "aarch64") {
            object::elf::EM_AARCH64
        } else {
            object::elf::EM_X86_64
        };
        file.write_all(&stand_in::image(machine, soname, symbols))?;
        // The descriptor stays open, since the loader would take its next use for this library.
        let path = format!("/proc/self/fd/{}", file.into_raw_fd());
        let scope = if global { RTLD_GLOBAL } else { RTLD_LOCAL };
        // SAFETY: it has no code.
        let library = unsafe { Library::open(Some(path), RTLD_LAZY | scope) };
        library.map(std::mem::forget).map_err(io::Error::other)
    }

    /// A library in the user's folders that defines `name`.
    pub fn suggest(&self, name: &str) -> Option<PathBuf> {
        let defines = |path: &PathBuf| {
            Self::dynamic_symbols(path, true)
                .iter()
                .any(|own| own == name)
        };
        self.folders
            .iter()
            .flat_map(|folder| entries_in(folder, "lib"))
            .find(defines)
    }
}
