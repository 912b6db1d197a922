//! Where Clang's own headers and the cache are.

use std::path::{Path, PathBuf};

use crate::cache::Cache;

/// The parts of the interpreter that live outside the binary.
#[derive(Debug)]
pub struct Installation {
    resource_dir: PathBuf,
    cache: Option<Cache>,
}

/// Clang's own headers are missing.
#[derive(Debug, thiserror::Error)]
#[error(
    "Clang 22's own headers (lib/clang/22/include) were not found; install \
     libclang-common-22-dev, or set WARPLIT_RESOURCE_DIR to the folder that holds include/"
)]
#[non_exhaustive]
pub struct InstallationError;

impl Installation {
    /// Looks in `WARPLIT_RESOURCE_DIR`, beside the binary, and then where the build found LLVM.
    pub fn find() -> Result<Self, InstallationError> {
        let resource_dir = resource_dir().ok_or(InstallationError)?;
        Ok(Self {
            resource_dir,
            cache: Cache::from_environment(),
        })
    }

    /// The version of the LLVM and Clang libraries in use.
    pub fn clang_version(&self) -> String {
        let (major, minor, patch) = inkwell::support::get_llvm_version();
        format!("{major}.{minor}.{patch}")
    }

    /// The folder whose `include` holds Clang's own headers.
    pub fn resource_dir(&self) -> &Path {
        &self.resource_dir
    }

    /// The folder of the disk cache, unless it is off.
    pub fn cache_dir(&self) -> Option<&Path> {
        self.cache.as_ref().map(|cache| cache.folder.as_path())
    }

    /// The size of the disk cache.
    pub fn cache_bytes(&self) -> u64 {
        self.cache.as_ref().map_or(0, Cache::bytes)
    }
}

pub(crate) fn resource_dir() -> Option<PathBuf> {
    let chosen = std::env::var_os("WARPLIT_RESOURCE_DIR").map(PathBuf::from);
    let beside = std::env::current_exe()
        .ok()
        .and_then(|exe| Some(exe.parent()?.parent()?.into()));
    let libraries = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let library_folders = beside
        .map(|prefix: PathBuf| prefix.join("lib"))
        .into_iter()
        .chain([Path::new(env!("WARPLIT_LLVM_PREFIX")).join("lib")])
        .chain(std::env::split_paths(&libraries));
    let mut candidates = chosen
        .into_iter()
        .chain(library_folders.map(|lib| lib.join("clang/22")));
    std::path::absolute(candidates.find(|folder| folder.join("include/stddef.h").is_file())?).ok()
}
