//! Writes a shared library that has no code, and only gives names to addresses of this process.

use object::elf;

const HEADER: usize = 64;
const SEGMENT: usize = 56;
const SYMBOL: usize = 24;

/// Appends each value as so many bytes, lowest first.
fn append(image: &mut Vec<u8>, fields: &[(usize, usize)]) {
    for &(value, size) in fields {
        image.extend(&value.to_le_bytes()[..size]);
    }
}

/// The file, for the processor that ELF calls `machine`. Its symbols are absolute.
pub(super) fn image(machine: u16, soname: &str, symbols: &[(String, usize)]) -> Vec<u8> {
    const SEGMENTS: usize = 3;
    const TAGS: usize = 7;
    let dynamic = HEADER + SEGMENTS * SEGMENT;
    let (table, count) = (dynamic + TAGS * 16, symbols.len() + 1);
    let hash = table + count * SYMBOL;
    let names = hash + (3 + count) * 4;
    let mut text = format!("\0{soname}\0");
    let mut rows = vec![0; SYMBOL];
    for (name, address) in symbols {
        let kind = (elf::STB_GLOBAL << 4 | elf::STT_FUNC).into();
        append(
            &mut rows,
            &[
                (text.len(), 4),
                (kind, 2),
                (elf::SHN_ABS.into(), 2),
                (*address, 8),
                (0, 8),
            ],
        );
        text += &format!("{name}\0");
    }
    let size = names + text.len();

    let mut image = elf::ELFMAG.to_vec();
    image.extend([elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EV_CURRENT]);
    image.resize(16, 0);
    append(
        &mut image,
        &[
            (elf::ET_DYN.into(), 2),
            (machine.into(), 2),
            (1, 4),
            (0, 8),
            (HEADER, 8),
            (0, 8),
        ],
    );
    append(
        &mut image,
        &[(0, 4), (HEADER, 2), (SEGMENT, 2), (SEGMENTS, 2), (0, 6)],
    );
    let segments: [_; SEGMENTS] = [
        (elf::PT_LOAD, 0, size),
        (elf::PT_DYNAMIC, dynamic, TAGS * 16),
        (elf::PT_GNU_STACK, 0, 0),
    ];
    for (kind, start, size) in segments {
        append(
            &mut image,
            &[(kind as usize, 4), ((elf::PF_R | elf::PF_W) as usize, 4)],
        );
        append(
            &mut image,
            &[start, start, start, size, size, 1 << 16].map(|value| (value, 8)),
        );
    }
    let tags: [_; TAGS] = [
        (elf::DT_SONAME, 1),
        (elf::DT_HASH, hash),
        (elf::DT_SYMTAB, table),
        (elf::DT_SYMENT, SYMBOL),
        (elf::DT_STRTAB, names),
        (elf::DT_STRSZ, text.len()),
        (elf::DT_NULL, 0),
    ];
    for (tag, value) in tags {
        append(&mut image, &[(tag as usize, 8), (value, 8)]);
    }
    image.extend(rows);
    // The hash table has one bucket, whose chain runs from the last symbol to the first.
    let chain = (0..count).map(|index| index.saturating_sub(1));
    for word in [1, count, count - 1].into_iter().chain(chain) {
        append(&mut image, &[(word, 4)]);
    }
    image.extend(text.as_bytes());
    image
}
