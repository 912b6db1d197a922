//! Brings CHECK lines up to date. Each directive is first paired with the output that it matches;
//! what is left unpaired on both sides, under one input, is then exchanged.

use std::ops::Range;

use regex::Regex;
use warplit_shell::{CommandRecord, InterpreterLog};

use super::pattern::{Generaliser, Printed, approximate, is_hand_tuned};
use super::{Edits, Lines, outputs};

/// An input that prints more lines than this gets a CHECK for its first ones only.
const MAX_CHECKS_PER_INPUT: usize = 100;

struct CheckLine<'a> {
    line: u32,
    /// What precedes the prefix, such as `foo(); // `.
    lead: &'a str,
    suffix: &'a str,
    pattern: &'a str,
    /// Whether it and the rest of its line are a comment, and not a string or followed by code.
    is_comment: bool,
    /// Whether it matches only the start of a number.
    is_cut_short: bool,
    /// The index of the line of output that it matches.
    paired: Option<usize>,
}

/// One input of the script.
struct InputBlock<'a> {
    last_line: u32,
    /// Its lines of output, as indices.
    printed: Range<usize>,
    /// Those from its first line to the next input's.
    directives: Vec<CheckLine<'a>>,
}

struct Updater<'a> {
    prefix: &'a str,
    generaliser: &'a Generaliser,
    output: Vec<Printed>,
    edits: Edits,
}

/// If the test `passed`, its directives are right, and only missing ones are added. One that
/// FileCheck warned of is not right.
pub(super) fn edits(
    lines: &Lines,
    log: &InterpreterLog,
    filecheck: &CommandRecord,
    generaliser: &Generaliser,
    passed: bool,
) -> Edits {
    let mut updater = Updater {
        prefix: &filecheck.check_prefixes[0],
        generaliser,
        output: Vec::new(),
        edits: Edits::default(),
    };
    let mut blocks = updater.blocks(lines, log, filecheck);
    updater.pair(&mut blocks);
    let mut is_paired = vec![false; updater.output.len()];
    blocks
        .iter()
        .flat_map(|block| &block.directives)
        .flat_map(|directive| directive.paired)
        .for_each(|index| is_paired[index] = true);
    for block in blocks.iter().filter(|block| !block.is_structured()) {
        if block.directives.is_empty() && !is_paired[block.printed.clone()].contains(&true) {
            let checks = updater.checks(block.printed.clone(), None);
            updater
                .edits
                .added
                .entry(block.last_line)
                .or_default()
                .extend(checks);
        } else if !passed || block.directives.iter().any(|line| line.is_cut_short) {
            updater.refresh(block, &is_paired);
        }
    }
    updater.edits
}

impl InputBlock<'_> {
    /// Whether it has directives, such as CHECK-DAG, that only a person writes.
    fn is_structured(&self) -> bool {
        self.directives
            .iter()
            .any(|directive| !directive.is_comment || !["", "-NEXT"].contains(&directive.suffix))
    }
}

impl<'a> Updater<'a> {
    /// The first block is what comes before any input.
    fn blocks(
        &mut self,
        lines: &Lines<'a>,
        log: &InterpreterLog,
        filecheck: &CommandRecord,
    ) -> Vec<InputBlock<'a>> {
        let mut blocks = vec![InputBlock {
            last_line: 0,
            printed: 0..0,
            directives: Vec::new(),
        }];
        for (input, printed) in log.inputs.iter().zip(outputs(log)) {
            let start = self.output.len();
            for line in String::from_utf8_lossy(printed).split_inclusive('\n') {
                self.output.push(Printed {
                    text: line.lines().collect(),
                    starts_line: self.output.last().is_none_or(|last| last.ends_line),
                    ends_line: line.ends_with('\n'),
                });
            }
            blocks.push(InputBlock {
                last_line: input.last_line,
                printed: start..self.output.len(),
                directives: Vec::new(),
            });
        }
        if let Some(last) = self.output.last_mut() {
            last.ends_line = true;
        }
        let syntax = format!(
            r"^((?:.*?[^\w-])??){}(-(?:NEXT|SAME|EMPTY|NOT|DAG|LABEL|COUNT-[0-9]+)|)(\{{LITERAL\}})?:(.*)",
            regex::escape(self.prefix)
        );
        let syntax = Regex::new(&syntax).expect("an escaped prefix makes a valid regex");
        for (line, text) in (1..).zip(&lines.texts) {
            let Some(found) = syntax.captures(text) else {
                continue;
            };
            let part = |index| found.get(index).map_or("", |part| part.as_str());
            if !part(1).contains("RUN:") && !part(1).contains("COM:") {
                let suffix = if part(3).is_empty() { part(2) } else { part(3) };
                let directive = CheckLine {
                    line,
                    lead: part(1),
                    suffix,
                    pattern: part(4),
                    is_comment: lines.is_comment(line, part(1).len()..text.len()),
                    is_cut_short: filecheck
                        .warnings
                        .iter()
                        .any(|warning| warning.line == Some(line)),
                    paired: None,
                };
                blocks[log.inputs.partition_point(|input| input.first_line <= line)]
                    .directives
                    .push(directive);
            }
        }
        blocks
    }

    /// Matches the directives in order as FileCheck would, but not past their own input's output,
    /// so that a stale one cannot take a later input's.
    fn pair(&self, blocks: &mut [InputBlock]) {
        // The line of the last match, and the column where that match ended.
        let mut cursor: Option<(usize, usize)> = None;
        for index in 0..blocks.len() {
            let (done, later) = blocks.split_at_mut(index + 1);
            let block = &mut done[index];
            let has_own_output = !block.printed.is_empty()
                && cursor.is_none_or(|(line, _)| line < block.printed.start);
            let is_structured = block.is_structured();
            // Some tests put a CHECK above its input.
            let ahead = if has_own_output { &[][..] } else { later };
            for directive in &mut block.directives {
                let found = self.find(directive, cursor.unwrap_or((0, 0)), &block.printed, ahead);
                directive.paired = found.map(|(line, _)| line);
                cursor = found.filter(|_| directive.suffix != "-DAG").or(cursor);
            }
            // Once it is refreshed, the input's own directives will account for all its output.
            let is_stale = block
                .directives
                .iter()
                .any(|directive| directive.paired.is_none());
            if (is_structured || is_stale) && has_own_output {
                let last = block.printed.end - 1;
                cursor = cursor.max(Some((last, self.output[last].text.len())));
            }
        }
    }

    /// The end of the directive's match past the cursor: in its own input's output if it can be,
    /// or else in earlier output, or in that of an input `ahead` with no such directive of its own.
    fn find(
        &self,
        directive: &CheckLine,
        (first, column): (usize, usize),
        own: &Range<usize>,
        ahead: &[InputBlock],
    ) -> Option<(usize, usize)> {
        let regex = approximate(directive.pattern)
            .filter(|_| directive.suffix != "-NOT" && !directive.is_cut_short)?;
        let matches = |line: usize| {
            let skipped = if line == first { column } else { 0 };
            let found = regex.find(self.output.get(line)?.text.get(skipped..)?)?;
            Some((line, skipped + found.end()))
        };
        if directive.suffix == "-NEXT" {
            return matches(first + 1);
        }
        let mut behind = (first.max(own.start)..own.end).chain(first..own.start);
        behind.find_map(matches).or_else(|| {
            let in_block = |block: &InputBlock| {
                (first.max(block.printed.start)..block.printed.end).find_map(matches)
            };
            let (block, found) = ahead
                .iter()
                .find_map(|block| Some((block, in_block(block)?)))?;
            let rival = block
                .directives
                .first()
                .and_then(|rival| approximate(rival.pattern));
            (!rival.is_some_and(|rival| rival.is_match(&self.output[found.0].text)))
                .then_some(found)
        })
    }

    /// Replaces each run of unpaired directives by the output that lies between its neighbours'.
    fn refresh(&mut self, block: &InputBlock, is_paired: &[bool]) {
        let mut start = block.printed.start;
        for run in block
            .directives
            .split_inclusive(|directive| directive.paired.is_some())
        {
            let anchor = run.last().and_then(|directive| directive.paired);
            let stale = &run[..run.len() - usize::from(anchor.is_some())];
            let end = anchor
                .unwrap_or(block.printed.end)
                .clamp(start, block.printed.end);
            let free = start
                + is_paired[start..end]
                    .iter()
                    .take_while(|&&paired| paired)
                    .count()..end;
            start = anchor.map_or(start, |line| (line + 1).clamp(start, block.printed.end));
            if !stale
                .iter()
                .any(|directive| is_hand_tuned(directive.pattern))
            {
                self.exchange(stale, free);
            }
        }
    }

    fn exchange(&mut self, stale: &[CheckLine], printed: Range<usize>) {
        let Some(first) = stale.first() else { return };
        for directive in stale {
            let code = directive.lead.trim_end().trim_end_matches('/').trim_end();
            self.edits.replaced.insert(
                directive.line,
                Some(code.to_owned()).filter(|code| !code.is_empty()),
            );
        }
        let mut checks = self.checks(printed, Some(first)).into_iter();
        if let Some(check) = checks.next() {
            self.edits.replaced.insert(first.line, Some(check));
        }
        self.edits
            .added
            .entry(first.line)
            .or_default()
            .extend(checks);
    }

    /// A directive for each line that is not blank, in the style of the one they replace.
    fn checks(&self, printed: Range<usize>, old: Option<&CheckLine>) -> Vec<String> {
        let (mut lead, mut suffix, style) =
            old.map_or(("// ", "", ""), |old| (old.lead, old.suffix, old.pattern));
        let mut checks = Vec::new();
        for line in &self.output[printed] {
            if line.text.trim().is_empty() {
                suffix = "";
            } else if checks.len() < MAX_CHECKS_PER_INPUT {
                checks.push(format!(
                    "{lead}{}{suffix}: {}",
                    self.prefix,
                    self.generaliser.anchored(line, style)
                ));
                (lead, suffix) = (if lead.trim() == "//" { lead } else { "// " }, "-NEXT");
            }
        }
        checks
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use warplit_shell::InputMark;

    /// Updates a script in which `print A|B` is an input that prints the lines A and B.
    fn update(source: &str) -> String {
        let lines = Lines::new(source);
        let mut log = InterpreterLog::default();
        for (line, text) in (1..)
            .zip(&lines.texts)
            .filter(|(_, text)| !text.starts_with("//"))
        {
            log.inputs.push(InputMark {
                offset: log.output.len(),
                first_line: line,
                last_line: line,
            });
            if let Some(printed) = text.split(" //").next().unwrap().strip_prefix("print ") {
                log.output
                    .extend(format!("{}\n", printed.replace('|', "\n")).bytes());
            }
        }
        edits(
            &lines,
            &log,
            &CommandRecord {
                check_prefixes: vec!["CHECK".into()],
                ..CommandRecord::default()
            },
            &Generaliser::new("t.C".as_ref(), &[]),
            false,
        )
        .apply(source)
    }

    #[test]
    fn writes_refreshes_and_removes() {
        for (before, after) in [
            (
                "print 2\n// CHECK: {{^}}1{{$}}\nprint abc\n// CHECK-NEXT: b\n",
                "print 2\n// CHECK: {{^}}2{{$}}\nprint abc\n// CHECK-NEXT: b\n",
            ),
            (
                "print a|b||c\nquiet\n",
                "print a|b||c\n// CHECK: {{^}}a{{$}}\n// CHECK-NEXT: {{^}}b{{$}}\n// CHECK: {{^}}c{{$}}\nquiet\n",
            ),
            (
                "print 2\n// CHECK: 1\nprint 1\n// CHECK: 1\n",
                "print 2\n// CHECK: {{^}}2{{$}}\nprint 1\n// CHECK: 1\n",
            ),
            (
                "print new // CHECK: old\n",
                "print new // CHECK: {{^}}new{{$}}\n",
            ),
            (
                "quiet // CHECK: a\n// CHECK: b\nprint a\n// CHECK: a\n",
                "quiet\nprint a\n// CHECK: a\n",
            ),
            (
                "print a1|x|c\n// CHECK: a{{.}}\n// CHECK-NEXT: b\n// CHECK: c\n",
                "print a1|x|c\n// CHECK: a{{.}}\n// CHECK-NEXT: {{^}}x{{$}}\n// CHECK: c\n",
            ),
            (
                "print a|x|b\n// CHECK: a\n// CHECK-NEXT: b\n",
                "print a|x|b\n// CHECK: a\n// CHECK-NEXT: {{^}}x{{$}}\n// CHECK-NEXT: {{^}}b{{$}}\n",
            ),
            (
                "print p 0x7f0000001000\n// CHECK: q 0x{{[0-9a-f]+}}\n",
                "print p 0x7f0000001000\n// CHECK: {{^}}p 0x{{[0-9a-f]+}}{{$}}\n",
            ),
        ] {
            assert_eq!(update(before), after);
            assert_eq!(update(after), after);
        }
    }

    #[test]
    fn leaves_passing_and_hand_tuned_directives_alone() {
        for source in [
            "print one  two|three\n// CHECK: one two\n",
            "print a\n// CHECK: {{b|c}}\n",
            "print x 2\n// CHECK: x [[~1 +- 0.1]]\n",
            "print y 2\n// CHECK: x [[~1 +- 0.1]]\n",
            "print a\n// CHECK: [[X:b]] z\n",
            "print b|a\n// CHECK-DAG: a\n// CHECK-DAG: z\n",
            "print a\nprint b\n// CHECK: a\n// CHECK: b\n",
            "// CHECK: a\nprint a\n// CHECK: b\nprint b\n",
            "print a\n// CHECK: a\n// COM: CHECK: z\n// OTHER-CHECK: z\n",
        ] {
            assert_eq!(update(source), source);
        }
    }
}
