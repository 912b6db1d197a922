//! As much of a stream as a report shows.

/// How much of each end of a stream a report keeps.
const CLIP_BYTES: usize = 16 << 10;
const CLIP_LINES: usize = 100;

/// The start and the end of a stream.
#[derive(Debug, Default)]
pub struct Clip {
    head: Vec<u8>,
    tail: Vec<u8>,
    total: usize,
}

impl Clip {
    /// The two ends of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        let mut clip = Self::default();
        clip.push(bytes);
        clip
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        let (head, rest) = bytes.split_at(bytes.len().min(CLIP_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail
            .extend(&rest[rest.len().saturating_sub(CLIP_BYTES)..]);
        self.tail
            .drain(..self.tail.len().saturating_sub(CLIP_BYTES));
    }

    pub(crate) fn total(&self) -> usize {
        self.total
    }

    /// Keeps only the count, to bound what a test with very many commands holds.
    pub(crate) fn forget(&mut self) {
        *self = Self {
            total: self.total,
            ..Self::default()
        };
    }

    pub(crate) fn kept(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    /// The text, with a note in place of what was left out.
    pub fn text(&self) -> String {
        let is_whole = self.total == self.kept();
        let kept = [&self.head[..], &self.tail].concat();
        let (head, tail) = if is_whole {
            (&kept, &kept)
        } else {
            (&self.head, &self.tail)
        };
        let head = &head[..memchr::memchr_iter(b'\n', head)
            .nth(CLIP_LINES - 1)
            .unwrap_or(head.len())];
        let tail = &tail[memchr::memrchr_iter(b'\n', tail)
            .nth(CLIP_LINES)
            .map_or(0, |end| end + 1)..];
        match self.total.saturating_sub(head.len() + tail.len()) {
            0 | 1 if is_whole => String::from_utf8_lossy(&kept).into_owned(),
            omitted => format!(
                "{}\n[{omitted} bytes left out]\n{}",
                String::from_utf8_lossy(head),
                String::from_utf8_lossy(tail)
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clip_of_many_lines_is_short() {
        let shown = |count| {
            Clip::of("y\n".repeat(count).as_bytes())
                .text()
                .lines()
                .count()
        };
        assert_eq!(
            [0, 150, 200, 1000, 100_000].map(shown),
            [0, 150, 200, 201, 201]
        );
    }

    #[test]
    fn a_clip_keeps_both_ends() {
        let mut clip = Clip::of(b"first");
        (0..100).for_each(|_| clip.push(&[b'.'; 1000]));
        clip.push(b"last");
        let text = clip.text();
        assert!(text.starts_with("first.") && text.ends_with(".last"));
        assert!(text.contains(&format!("[{} bytes left out]", 100_009 - 2 * CLIP_BYTES)));
    }
}
