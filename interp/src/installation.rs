//! Where Clang's own headers and the cache are.

use std::path::{Path, PathBuf};

use warplit_base::cache::Cache;
use warplit_base::clang_release::MAJOR;
use warplit_base::resources::resource_dir;
use warplit_base::settings;

/// The parts of the interpreter that live outside the binary.
#[derive(Debug)]
pub struct Installation {
    resource_dir: PathBuf,
    cache: Option<(Cache, PathBuf)>,
}

/// Clang's own headers are missing.
#[derive(Debug, thiserror::Error)]
#[error(
    "Clang {MAJOR}'s own headers (lib/clang/{MAJOR}/include) were not found; install \
     libclang-common-{MAJOR}-dev, or set WARPLIT_RESOURCE_DIR to the folder that holds include/"
)]
#[non_exhaustive]
pub struct InstallationError;

impl Installation {
    /// Looks in `WARPLIT_RESOURCE_DIR`, beside the binary, and then where the build found LLVM.
    pub fn find() -> Result<Self, InstallationError> {
        let resource_dir = resource_dir().ok_or(InstallationError)?;
        Ok(Self {
            resource_dir,
            cache: settings::cache().map(|cache| (cache.clone(), cache.folder())),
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
        self.cache.as_ref().map(|(_, folder)| folder.as_path())
    }

    /// The size of the disk cache.
    pub fn cache_bytes(&self) -> u64 {
        self.cache.as_ref().map_or(0, |(cache, _)| cache.bytes())
    }

    /// The size of each kind of thing in it.
    pub fn cache_contents(&self) -> Vec<(&'static str, u64)> {
        let contents = self.cache.as_ref().map(|(cache, _)| cache.contents());
        contents.unwrap_or_default()
    }
}
