//! Finds a CUDA toolkit: NVIDIA's installer, a distribution's, conda's or the wheels.

use std::env;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

const OLDEST_MAJOR: u32 = 12;

/// A library of the toolkit's that has a feature of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Library {
    name: &'static str,
    header: &'static str,
    has_shared_object: bool,
}

impl Library {
    /// Installed or not.
    pub const ALL: &[Self] = &[
        Self::header_only("cub", "cub/cub.cuh"),
        Self::compiled("cublas", "cublas_v2.h"),
        Self::compiled("cufft", "cufft.h"),
        Self::compiled("curand", "curand.h"),
        Self::compiled("cusolver", "cusolverDn.h"),
        Self::compiled("cusparse", "cusparse.h"),
        Self::header_only("libcudacxx", "cuda/std/version"),
        Self::compiled("nvrtc", "nvrtc.h"),
        Self::header_only("thrust", "thrust/version.h"),
    ];

    const fn header_only(name: &'static str, header: &'static str) -> Self {
        Self {
            name,
            header,
            has_shared_object: false,
        }
    }

    const fn compiled(name: &'static str, header: &'static str) -> Self {
        Self {
            name,
            header,
            has_shared_object: true,
        }
    }

    /// The name of its feature.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Such a library is compiled with the test, so it runs on an emulated device too.
    pub fn is_header_only(self) -> bool {
        !self.has_shared_object
    }
}

/// CUDA's headers and libdevice, and whichever libraries came with them.
#[derive(Clone, Debug)]
pub struct Toolkit {
    root: PathBuf,
    version: (u32, u32),
    #[doc(hidden)]
    pub include_dirs: Vec<PathBuf>,
    #[doc(hidden)]
    pub library_dirs: Vec<PathBuf>,
    #[doc(hidden)]
    pub libdevice: PathBuf,
    /// Where its headers are if they are among the system's, which the compilers search anyway.
    system_headers: Option<PathBuf>,
}

/// Why there is no toolkit to use.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ToolkitError {
    /// None of the usual places has one.
    #[error(
        "no CUDA toolkit was found; give --cuda-path, set CUDA_PATH, or install NVIDIA's wheels: \
         pip install --target ~/.local/share/warplit/cuda nvidia-cuda-runtime==13.0.96 \
         nvidia-cuda-crt==13.0.88 nvidia-cuda-cccl==13.0.85 nvidia-nvvm==13.0.88"
    )]
    NotFound,
    /// The folder that the user named lacks a part.
    #[error("{} is not a CUDA toolkit: it has no {missing}", root.display())]
    Incomplete {
        /// The folder.
        root: PathBuf,
        /// The first part that it lacks.
        missing: &'static str,
    },
    /// The toolkit predates CUDA 12.
    #[error("the toolkit in {} is CUDA {major}; install CUDA 12 or 13", root.display())]
    TooOld {
        /// The folder.
        root: PathBuf,
        /// Its major version.
        major: u32,
    },
}

impl Toolkit {
    /// The toolkit in `explicit` or in `CUDA_PATH`, or else the first in the usual places.
    pub fn find(explicit: Option<&Path>) -> Result<Self, ToolkitError> {
        let named = explicit
            .map(PathBuf::from)
            .or_else(crate::settings::cuda_path);
        Self::in_or_anywhere(named.as_deref())
    }

    pub(crate) fn in_or_anywhere(root: Option<&Path>) -> Result<Self, ToolkitError> {
        match root {
            Some(root) => Self::open(root),
            None => usual_places()
                .find_map(|root| Self::open(&root).ok())
                .ok_or(ToolkitError::NotFound),
        }
    }

    fn open(root: &Path) -> Result<Self, ToolkitError> {
        let root = std::path::absolute(root).unwrap_or_else(|_| root.into());
        let mut parts = vec![
            root.join(format!("targets/{}-linux", env::consts::ARCH)),
            root.clone(),
        ];
        // The wheels of CUDA 12 each have a folder of their own.
        if root.join("cuda_runtime").is_dir() {
            parts.extend(entries_in(&root, ""));
        }
        let lacks = |missing| ToolkitError::Incomplete {
            root: root.clone(),
            missing,
        };
        let first = |file: &str| {
            parts
                .iter()
                .map(|part| part.join(file))
                .find(|path| path.is_file())
        };
        let libdevice =
            first("nvvm/libdevice/libdevice.10.bc").ok_or_else(|| lacks("nvvm/libdevice"))?;
        // Debian keeps the headers and libraries with the system's.
        let is_debians = root.ends_with("lib/cuda") && first("include/cuda.h").is_none();
        let system = root.ancestors().nth(2).filter(|_| is_debians);
        let system_headers = system.map(|prefix| prefix.join("include"));
        let header =
            first("include/cuda.h").or(system_headers.as_ref().map(|own| own.join("cuda.h")));
        let version = header
            .and_then(read_version)
            .ok_or_else(|| lacks("include/cuda.h"))?;
        if version.0 < OLDEST_MAJOR {
            return Err(ToolkitError::TooOld {
                root,
                major: version.0,
            });
        }
        let under = |names: [&str; 2]| {
            let mut folders: Vec<PathBuf> = Vec::new();
            for folder in parts
                .iter()
                .flat_map(|part| names.map(|name| part.join(name)))
            {
                let new = folder
                    .canonicalize()
                    .ok()
                    .filter(|real| !folders.contains(real));
                folders.extend(new);
            }
            folders
        };
        let (mut include_dirs, mut library_dirs) =
            (under(["include", "include/cccl"]), under(["lib64", "lib"]));
        if let Some(prefix) = system {
            include_dirs.extend(Some(prefix.join("include/cccl")).filter(|own| own.is_dir()));
            library_dirs.push(prefix.join(format!("lib/{}-linux-gnu", env::consts::ARCH)));
        }
        Ok(Self {
            root,
            version,
            include_dirs,
            library_dirs,
            libdevice,
            system_headers,
        })
    }

    /// The folder to give to `--cuda-path`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Major and minor.
    pub fn version(&self) -> (u32, u32) {
        self.version
    }

    /// The libraries that are installed, by the names of their features.
    pub fn libraries(&self) -> Vec<&'static str> {
        let has_header = |header: &str| {
            self.include_dirs
                .iter()
                .chain(&self.system_headers)
                .any(|folder| folder.join(header).is_file())
        };
        Library::ALL
            .iter()
            .filter(|library| has_header(library.header))
            .filter(|library| {
                library.is_header_only() || self.shared_object(library.name).is_some()
            })
            .map(|library| library.name)
            .collect()
    }

    /// One of the toolkit's programs, such as `compute-sanitizer`.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = [self.root.join("bin")]
            .into_iter()
            .chain(env::split_paths(&path));
        folders
            .map(|folder| folder.join(name))
            .find(|file| file.is_file())
    }

    /// `libNAME.so`, with a version after it or, as the wheels lack that link, without.
    #[doc(hidden)]
    pub fn shared_object(&self, name: &str) -> Option<PathBuf> {
        let file = format!("lib{name}.so");
        self.library_dirs
            .iter()
            .find_map(|folder| entries_in(folder, &file).pop())
    }
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// The entries of `parent` whose names start with `prefix`, the highest version first.
pub fn entries_in(parent: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<_> = named.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

fn usual_places() -> impl Iterator<Item = PathBuf> {
    let prefix_of = |program: &'static str| {
        let path = env::var_os("PATH")?;
        let file = env::split_paths(&path)
            .map(|bin| bin.join(program))
            .find(|file| file.is_file())?;
        Some(file.canonicalize().ok()?.parent()?.parent()?.to_owned())
    };
    let home = etcetera::choose_base_strategy().ok();
    let named = [
        folder_in("CUDA_HOME"),
        folder_in("CONDA_PREFIX"),
        prefix_of("nvcc"),
    ];
    let fixed = ["/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"].map(PathBuf::from);
    let pythons = [
        folder_in("VIRTUAL_ENV"),
        folder_in("CONDA_PREFIX"),
        home.as_ref().map(|home| home.home_dir().join(".local")),
        prefix_of("python3"),
        Some("/usr/local".into()),
    ];
    let sites = pythons
        .into_iter()
        .flatten()
        .flat_map(|prefix| entries_in(&prefix.join("lib"), "python3"));
    let wheels =
        home.map(|home| home.data_dir().join("warplit/cuda"))
            .into_iter()
            .chain(sites.flat_map(|python| {
                ["site-packages", "dist-packages"].map(|site| python.join(site))
            }))
            .flat_map(|site| ["nvidia/cu13", "nvidia"].map(|root| site.join(root)));
    named
        .into_iter()
        .flatten()
        .chain(fixed)
        .chain(entries_in("/usr/local".as_ref(), "cuda-"))
        .chain(wheels)
}

fn read_version(header: PathBuf) -> Option<(u32, u32)> {
    use std::io::BufRead;
    let lines = std::io::BufReader::new(std::fs::File::open(header).ok()?).lines();
    let number: u32 = lines.map_while(Result::ok).find_map(|line| {
        line.strip_prefix("#define CUDA_VERSION")?
            .trim()
            .parse()
            .ok()
    })?;
    Some(split_version(number))
}

/// CUDA writes 12.8 as 12080.
fn split_version(number: u32) -> (u32, u32) {
    (number / 1000, number % 1000 / 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn toolkit_with(files: &[(&str, &str)]) -> (tempfile::TempDir, Result<Toolkit, ToolkitError>) {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let toolkit = Toolkit::find(Some(folder.path()));
        (folder, toolkit)
    }

    #[test]
    fn the_split_wheels_of_cuda_12_are_one_toolkit() {
        let (_folder, toolkit) = toolkit_with(&[
            (
                "cuda_runtime/include/cuda.h",
                "#define CUDA_VERSION 12080\n",
            ),
            ("cuda_nvcc/nvvm/libdevice/libdevice.10.bc", ""),
            ("cublas/include/cublas_v2.h", ""),
            ("cublas/lib/libcublas.so.12", ""),
            ("cufft/include/cufft.h", ""),
        ]);
        let toolkit = toolkit.unwrap();
        assert_eq!(
            (toolkit.version(), toolkit.libraries()),
            ((12, 8), vec!["cublas"])
        );
    }

    #[test]
    fn debians_toolkit_has_the_libraries_among_the_systems() {
        let (folder, _) = toolkit_with(&[
            ("lib/cuda/nvvm/libdevice/libdevice.10.bc", ""),
            ("include/cuda.h", "#define CUDA_VERSION 12040\n"),
            ("include/cublas_v2.h", ""),
            ("include/thrust/version.h", ""),
            ("lib/x86_64-linux-gnu/libcublas.so.12", ""),
        ]);
        let toolkit = Toolkit::find(Some(&folder.path().join("lib/cuda"))).unwrap();
        assert_eq!(toolkit.libraries(), ["cublas", "thrust"]);
    }

    #[test]
    fn a_bad_toolkit_is_refused_with_the_cause() {
        let (_folder, toolkit) = toolkit_with(&[("include/cuda.h", "#define CUDA_VERSION 13000")]);
        assert!(
            toolkit
                .unwrap_err()
                .to_string()
                .ends_with("it has no nvvm/libdevice")
        );
        let (_folder, toolkit) = toolkit_with(&[
            ("include/cuda.h", "#define CUDA_VERSION 11080"),
            ("nvvm/libdevice/libdevice.10.bc", ""),
        ]);
        assert!(
            toolkit
                .unwrap_err()
                .to_string()
                .ends_with("is CUDA 11; install CUDA 12 or 13")
        );
    }
}
