//! The container in which libcudart takes device code.

use object::{Object, ObjectSection};

const PLAIN_HEADER: u64 = 64;

/// A fatbin with one cubin, in words for the sake of its alignment. The cubin is for a GPU of
/// architecture `sm`, from code for `arch`.
pub(crate) fn wrap(cubin: &[u8], sm: u32, arch: &str) -> Vec<u64> {
    const LINUX_64: u64 = 0x11;
    let variant = match arch.chars().last() {
        Some('a') => 1 << 20,
        Some('f') => 1 << 21,
        _ => 0,
    };
    let is_blackwell_or_newer = sm >= 100;
    let extension = match is_blackwell_or_newer {
        true => extension(cubin),
        false => Vec::new(),
    };
    let header = PLAIN_HEADER + 8 * extension.len() as u64;
    let payload = cubin.len().next_multiple_of(8) as u64;
    let mut all = vec![
        0xba55_ed50 | 1 << 32 | 16 << 48, // magic, version, size of this header
        header + payload,
        2 | 0x101 << 16 | header << 32, // ELF, version, size of the entry's header
        payload,
        if extension.is_empty() {
            0
        } else {
            PLAIN_HEADER << 32
        },
        8 | 1 << 16 | u64::from(sm) << 32, // code version 1.8
        0,
        LINUX_64 | variant | u64::from(is_blackwell_or_newer) << 24,
        0,
        0,
    ];
    all.extend(extension.into_iter().chain(words(cubin)));
    all
}

/// The cubin's record of the GPUs that it runs on, after an offset, its size and a zero byte.
fn extension(cubin: &[u8]) -> Vec<u64> {
    let file = object::File::parse(cubin).ok();
    let record = file.and_then(|file| file.section_by_name(".nv.compat")?.data().ok());
    let with_place = |record: &[u8]| {
        let place = (PLAIN_HEADER + 8) | (record.len() as u64) << 32;
        let bytes = [&[0], record].concat();
        [place].into_iter().chain(words(&bytes)).collect()
    };
    record.map(with_place).unwrap_or_default()
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.chunks(8).map(|chunk| {
        let bytes = chunk.iter().rev();
        bytes.fold(0, |word, &byte| word << 8 | u64::from(byte))
    })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn it_is_what_nvcc_writes_around_the_same_cubin() {
        // `tools/setup.sh test` puts it there.
        let nvcc = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../.venv/nvcc/nvidia/cu13/bin/nvcc"
        );
        let folder = tempfile::tempdir().unwrap();
        let (source, output) = (folder.path().join("k.ptx"), folder.path().join("out"));
        for (sm, arch) in [
            (75, "75"),
            (90, "90a"),
            (100, "100f"),
            (120, "120"),
            (120, "120a"),
        ] {
            let ptx =
                format!(".version 9.0\n.target sm_{arch}\n.address_size 64\n.entry k() {{ ret; }}");
            std::fs::write(&source, ptx).unwrap();
            let mut command = Command::new(nvcc);
            command
                .args(["-fatbin", "--no-compress", "-o"])
                .args([&output, &source]);
            command.arg(format!("-gencode=arch=compute_{arch},code=sm_{arch}"));
            assert!(command.status().unwrap().success());
            let fatbin = std::fs::read(&output).unwrap();
            let start = fatbin.windows(4).position(|magic| magic == b"\x7fELF");
            let ours = super::wrap(&fatbin[start.unwrap()..], sm, arch);
            assert_eq!(ours, Vec::from_iter(super::words(&fatbin)), "{arch}");
        }
    }
}
