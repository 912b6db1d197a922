//! `cat`, `count`, `echo` and `env`.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::Parser;

use super::Call;

const MAX_CAT_BYTES: u64 = 4 << 20;

/// Whether our `cat` will do. Options, streams, devices and large files are left to the system's.
pub(super) fn cat_fits_in_memory(args: &[String], cwd: &Path) -> bool {
    let size = |name: &String| {
        cwd.join(name)
            .metadata()
            .ok()
            .filter(|metadata| {
                metadata.is_file() && !name.starts_with("/dev/") && !name.starts_with("/proc/")
            })
            .map(|metadata| metadata.len())
    };
    args.len() > 1
        && args[1..]
            .iter()
            .map(size)
            .sum::<Option<u64>>()
            .is_some_and(|total| total <= MAX_CAT_BYTES)
}

pub(super) fn cat(call: &mut Call) -> Result<u8> {
    for name in &call.args[1..] {
        let bytes = call.read(name.as_ref())?;
        call.stdout.extend(bytes);
    }
    Ok(0)
}

pub(super) fn count(call: &mut Call) -> Result<u8> {
    #[derive(Parser)]
    struct Count {
        lines: usize,
    }
    let expected = Count::try_parse_from(call.args)?.lines;
    let found = memchr::memchr_iter(b'\n', &call.stdin).count();
    ensure!(found == expected, "expected {expected} lines, got {found}");
    Ok(0)
}

pub(super) fn env(call: &mut Call) -> Result<u8> {
    for (name, value) in call.environment {
        writeln!(call.stdout, "{}={}", name.display(), value.display())?;
    }
    Ok(0)
}

pub(super) fn echo(call: &mut Call) -> Result<u8> {
    let is_option = |arg: &&String| {
        arg.strip_prefix('-')
            .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|c| "en".contains(c)))
    };
    let (options, words) =
        call.args[1..].split_at(call.args[1..].iter().take_while(is_option).count());
    let (options, text) = (options.concat(), words.join(" "));
    call.stdout = if options.contains('e') {
        unescape(&text)
    } else {
        text.into_bytes()
    };
    if !options.contains('n') {
        call.stdout.push(b'\n');
    }
    Ok(0)
}

fn unescape(text: &str) -> Vec<u8> {
    let mut result = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        result.extend(before.bytes());
        let number = |skipped: usize, radix: u32, max_digits: usize| {
            let digits = after
                .get(skipped..)?
                .chars()
                .take(max_digits)
                .take_while(|c| c.is_digit(radix))
                .count();
            Some((
                skipped + digits,
                u32::from_str_radix(&after[skipped..skipped + digits], radix).ok()?,
            ))
        };
        let escape = match after.chars().next() {
            Some('x') => number(1, 16, 2),
            Some('0'..='7') => number(0, 8, 3),
            Some(letter) => "abefnrtv\\"
                .find(letter)
                .map(|index| (1, b"\x07\x08\x1b\x0c\n\r\t\x0b\\"[index].into())),
            None => None,
        };
        let (length, byte) = escape.unwrap_or((0, b'\\'.into()));
        result.push(byte as u8);
        rest = &after[length..];
    }
    result.extend(rest.bytes());
    result
}

#[cfg(test)]
mod tests {
    #[test]
    fn echo_escapes() {
        assert_eq!(
            super::unescape(r"a\n\t\\\x41\101\0\xff\q\xé\"),
            b"a\n\t\\AA\0\xff\\q\\x\xc3\xa9\\"
        );
    }
}
