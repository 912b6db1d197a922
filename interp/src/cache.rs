//! The disk cache. Losing an entry costs time alone, so every failure here is a miss.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use etcetera::BaseStrategy;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) const OFF_VARIABLE: &str = "WARPLIT_NO_CACHE";
const FOLDER_VARIABLE: &str = "WARPLIT_CACHE_DIR";
const DEFAULT_MEGABYTES: u64 = 2048;

pub(crate) type Key = blake3::Hash;

/// Enough about a file to notice that it was changed or replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    inode: u64,
    size: u64,
    /// In seconds and nanoseconds.
    changed: (i64, i64),
}

impl Stamp {
    pub(crate) fn of(path: impl AsRef<Path>) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self {
            inode: file.ino(),
            size: file.len(),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }
}

/// Part of every key, so that no build of warplit or of Clang reads another's entries.
static BUILD: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let headers = crate::installation::resource_dir().map(|folder| folder.join("include/stddef.h"));
    encode(&(Stamp::of("/proc/self/exe"), headers.and_then(Stamp::of)))
});

fn encode(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    postcard::to_stdvec(value).expect("our own types can be serialised")
}

pub(crate) fn key(kind: &str, parts: &(impl Serialize + ?Sized)) -> Key {
    blake3::Hasher::new()
        .update(&BUILD)
        .update(&encode(&(kind, parts)))
        .finalize()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cache {
    pub(crate) folder: PathBuf,
    limit: u64,
}

impl Cache {
    /// The cache that the environment asks for, if any.
    pub(crate) fn from_environment() -> Option<Self> {
        if std::env::var_os(OFF_VARIABLE).is_some() {
            return None;
        }
        let root = match std::env::var_os(FOLDER_VARIABLE) {
            Some(folder) => std::path::absolute(folder).ok()?,
            None => etcetera::choose_base_strategy()
                .ok()?
                .cache_dir()
                .join("warplit"),
        };
        let megabytes = std::env::var("WARPLIT_CACHE_MB")
            .ok()
            .and_then(|text| text.parse().ok());
        Some(Self {
            // A folder of our own, since trimming deletes whatever is in it.
            folder: root.join("entries-v1"),
            limit: megabytes
                .unwrap_or(DEFAULT_MEGABYTES)
                .saturating_mul(1 << 20),
        })
    }

    /// The variable that leads another process to this cache.
    pub(crate) fn variable(&self) -> Option<(OsString, OsString)> {
        Some((FOLDER_VARIABLE.into(), self.folder.parent()?.into()))
    }

    pub(crate) fn path(&self, key: Key) -> PathBuf {
        self.folder.join(key.to_hex().as_str())
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let entry = fs::read(self.touch(key)?).ok()?;
        let (checksum, payload) = entry.split_at_checked(blake3::OUT_LEN)?;
        (blake3::hash(payload) == *checksum).then(|| postcard::from_bytes(payload).ok())?
    }

    pub(crate) fn put(&self, key: Key, value: &impl Serialize) {
        let payload = encode(value);
        self.write(key, &[blake3::hash(&payload).as_bytes(), &payload]);
    }

    /// Stores a file that another reader opens by path. Its key is its checksum.
    pub(crate) fn put_file(&self, content: &[u8]) -> Option<Key> {
        let key = blake3::hash(content);
        self.write(key, &[content]).map(|()| key)
    }

    pub(crate) fn get_file(&self, key: Key) -> Option<PathBuf> {
        let path = self.touch(key)?;
        let checksum = blake3::Hasher::new()
            .update_reader(File::open(&path).ok()?)
            .ok()?
            .finalize();
        (checksum == key).then_some(path)
    }

    pub(crate) fn remove(&self, key: Key) {
        let _ = fs::remove_file(self.path(key));
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.entries().iter().map(|(_, size, _)| size).sum()
    }

    /// Deletes the entries used longest ago until the rest are within the limit.
    pub(crate) fn trim(&self) {
        let mut entries = self.entries();
        entries.sort_by(|a, b| b.cmp(a));
        let mut total = 0;
        for (_, size, path) in entries {
            total += size;
            if total > self.limit {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn touch(&self, key: Key) -> Option<PathBuf> {
        let path = self.path(key);
        let _ = File::open(&path).ok()?.set_modified(SystemTime::now());
        Some(path)
    }

    fn write(&self, key: Key, parts: &[&[u8]]) -> Option<()> {
        fs::create_dir_all(&self.folder).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder).ok()?;
        parts
            .iter()
            .try_for_each(|part| file.write_all(part))
            .ok()?;
        file.persist(self.path(key)).ok()?;
        // Trimming lists the folder, so an entry starts it with a chance in step with its size.
        let size: u64 = parts.iter().map(|part| part.len() as u64).sum();
        let lot = u64::from(key.as_bytes()[0]) * (self.limit >> 16);
        if size >= lot {
            self.trim();
        }
        Some(())
    }

    fn entries(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let describe = |entry: std::io::Result<fs::DirEntry>| {
            let entry = entry.ok()?;
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, file.len(), entry.path()))
        };
        fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .filter_map(describe)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache_in(folder: &tempfile::TempDir, limit: u64) -> Cache {
        Cache {
            folder: folder.path().join("entries"),
            limit,
        }
    }

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder, 1 << 20);
        let name = key("test", &1);
        cache.put(name, &"value");
        assert_eq!(cache.get::<String>(name).as_deref(), Some("value"));
        let mut bytes = fs::read(cache.path(name)).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(cache.path(name), bytes).unwrap();
        assert_eq!(cache.get::<String>(name), None);

        let file = cache.put_file(b"header").unwrap();
        fs::write(cache.get_file(file).unwrap(), b"heade").unwrap();
        assert_eq!(cache.get_file(file), None);
    }

    #[test]
    fn the_size_stays_within_the_limit() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder, 10_000);
        for byte in 0..20 {
            cache.put_file(&[byte; 3000]);
        }
        assert_eq!(cache.bytes(), 9000);
    }
}
