//! The container in which libcudart takes device code.

/// A fatbin with one cubin, in words for the sake of its alignment.
pub(crate) fn wrap(cubin: &[u8], sm: u32) -> Vec<u64> {
    const ENTRY_HEADER: u64 = 64;
    let payload = cubin.len().next_multiple_of(8) as u64;
    let mut words = vec![
        0xba55_ed50 | 1 << 32 | 16 << 48, // magic, version, size of this header
        ENTRY_HEADER + payload,
        2 | 0x101 << 16 | ENTRY_HEADER << 32, // ELF, version, size of the entry's header
        payload,
        0,
        8 | 1 << 16 | u64::from(sm) << 32, // code version 1.8
        0,
        0x11, // 64-bit, Linux
        0,
        0,
    ];
    words.extend(cubin.chunks(8).map(|chunk| {
        chunk
            .iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | u64::from(byte))
    }));
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_header_is_what_nvidias_fatbinary_writes() {
        let words = super::wrap(&[0x7f; 4272], 90);
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let expected: [u8; 48] = [
            0x50, 0xed, 0x55, 0xba, 1, 0, 0x10, 0, 0xf0, 0x10, 0, 0, 0, 0, 0, 0, //
            2, 0, 1, 1, 0x40, 0, 0, 0, 0xb0, 0x10, 0, 0, 0, 0, 0, 0, //
            0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 1, 0, 0x5a, 0, 0, 0,
        ];
        assert_eq!(
            (&bytes[..48], bytes[80], bytes.len()),
            (&expected[..], 0x7f, 4352)
        );
    }
}
