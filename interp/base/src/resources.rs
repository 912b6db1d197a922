//! Finds Clang's own headers, such as `stddef.h`.

use std::path::{Path, PathBuf};

use crate::clang_release::MAJOR;

/// The folder whose `include` holds them: `WARPLIT_RESOURCE_DIR`, or one beside the binary, or the
/// one that the build used.
pub fn resource_dir() -> Option<PathBuf> {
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
        .chain(library_folders.map(|lib| lib.join(format!("clang/{MAJOR}"))));
    std::path::absolute(candidates.find(|folder| folder.join("include/stddef.h").is_file())?).ok()
}
