//! The disk cache. Losing an entry costs time alone, so every failure here is a miss.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The name of an entry.
pub type Key = blake3::Hash;

/// Where in a key the mark of its kind starts.
const TAG: usize = blake3::OUT_LEN - 3;
/// The kind of what [`Cache::put_file`] stores.
const FILE: &str = "header";
/// What people call the kinds that take room.
const KINDS: [(&str, &[&str]); 5] = [
    ("precompiled headers", &["checkpoint", FILE]),
    ("compiled files", &["unit"]),
    ("host code", &["object"]),
    ("kernels", &["kernel", "cubin"]),
    ("nvcc's objects", &["nvcc"]),
];

/// Enough about a file to notice that it was changed or replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    /// In seconds and nanoseconds.
    changed: (i64, i64),
}

impl Stamp {
    /// `None` if there is no such file.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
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
    let headers = crate::resources::resource_dir().map(|folder| folder.join("include/stddef.h"));
    encode(&(Stamp::of("/proc/self/exe"), headers.and_then(Stamp::of)))
});

fn encode(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    postcard::to_stdvec(value).expect("our own types can be serialised")
}

/// The key of the entry that depends on `parts`. `kind` keeps different uses apart.
pub fn key(kind: &str, parts: &(impl Serialize + ?Sized)) -> Key {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&BUILD).update(&encode(&(kind, parts)));
    tagged(hasher.finalize(), kind)
}

/// A key ends in a mark of its kind, by which [`Cache::contents`] sorts the entries.
fn tagged(hash: blake3::Hash, kind: &str) -> Key {
    let mut bytes = *hash.as_bytes();
    bytes[TAG..].copy_from_slice(&blake3::hash(kind.as_bytes()).as_bytes()[TAG..]);
    bytes.into()
}

/// A folder of entries, with a limit on their total size.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cache {
    root: PathBuf,
    limit: u64,
}

/// The right to make an entry. It only saves work, and ends with its process.
pub struct Claim {
    path: PathBuf,
    _file: File,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Cache {
    /// A cache in `root` that holds at most `limit` bytes.
    pub fn new(root: PathBuf, limit: u64) -> Self {
        Self { root, limit }
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Where the entries are: a folder of our own, since trimming deletes whatever is in it.
    pub fn folder(&self) -> PathBuf {
        self.root.join("entries-v1")
    }

    /// Where the entry is, or would be.
    pub fn path(&self, key: Key) -> PathBuf {
        self.folder().join(key.to_hex().as_str())
    }

    /// The value stored under `key`, if it is there and whole.
    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let entry = fs::read(self.touch(key)?).ok()?;
        let (checksum, payload) = entry.split_at_checked(blake3::OUT_LEN)?;
        (blake3::hash(payload) == *checksum).then(|| postcard::from_bytes(payload).ok())?
    }

    /// Stores a value, if it can.
    pub fn put(&self, key: Key, value: &impl Serialize) {
        let payload = encode(value);
        self.write(key, &[blake3::hash(&payload).as_bytes(), &payload]);
    }

    /// Stores a file that another reader opens by path. Its key is its checksum.
    pub fn put_file(&self, content: &[u8]) -> Option<Key> {
        let key = tagged(blake3::hash(content), FILE);
        self.write(key, &[content]).map(|()| key)
    }

    /// The path of a file from [`Self::put_file`], if it is there and whole.
    pub fn get_file(&self, key: Key) -> Option<PathBuf> {
        let path = self.touch(key)?;
        let checksum = blake3::Hasher::new()
            .update_reader(File::open(&path).ok()?)
            .ok()?
            .finalize();
        (tagged(checksum, FILE) == key).then_some(path)
    }

    /// Waits until no other process or thread is making that entry, and holds them off in turn.
    pub fn claim(&self, key: Key) -> Option<Claim> {
        fs::create_dir_all(self.folder()).ok()?;
        let path = self.path(key).with_extension("claim");
        let file = File::create(&path).ok()?;
        file.lock().ok()?;
        Some(Claim { path, _file: file })
    }

    /// Deletes an entry.
    pub fn remove(&self, key: Key) {
        let _ = fs::remove_file(self.path(key));
    }

    /// The total size of the entries.
    pub fn bytes(&self) -> u64 {
        self.entries().iter().map(|(_, size, _)| size).sum()
    }

    /// The size of each kind of entry that there is, by a name for people.
    pub fn contents(&self) -> Vec<(&'static str, u64)> {
        let mut sizes = Vec::from_iter(KINDS.iter().map(|(name, _)| (*name, 0)));
        sizes.push(("other", 0));
        for (_, size, path) in self.entries() {
            let key = path
                .file_name()
                .and_then(|name| Key::from_hex(name.as_encoded_bytes()).ok());
            let has_it = |kind: &&str| key.is_some_and(|key| tagged(key, kind) == key);
            let kind = KINDS.iter().position(|(_, kinds)| kinds.iter().any(has_it));
            sizes[kind.unwrap_or(KINDS.len())].1 += size;
        }
        sizes.retain(|(_, size)| *size > 0);
        sizes
    }

    /// Deletes the entries used longest ago until the rest are within the limit.
    pub fn trim(&self) {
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
        fs::create_dir_all(self.folder()).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(self.folder()).ok()?;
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
        fs::read_dir(self.folder())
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
        Cache::new(folder.path().into(), limit)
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
