//! Subshells and command substitutions. Their commands run on this thread like any others, so they
//! keep the built-in commands and the warm interpreter. What they read and write goes through
//! unnamed files, which all of them can share.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::rc::Rc;

use crate::redirect::{Sink, Streams};
use crate::stage::{SUBSHELL_LABEL, Stage, is_assignment};
use crate::syntax::{CommandList, Redirect, SimpleCommand, Word};
use crate::{CommandRecord, Failure, MAX_STREAM_BYTES, Shell, ShellError, Status, builtins, words};

impl Shell<'_> {
    /// Runs a stage that is a subshell. Its own record follows those of its commands. Returns its
    /// output, if that `is_piped` to another stage.
    pub(crate) fn run_subshell(
        &mut self,
        (stage, list): (&Stage, &CommandList),
        streams: &Streams,
        input: &[u8],
        is_piped: bool,
        records: &mut Vec<CommandRecord>,
    ) -> Result<Vec<u8>, Failure> {
        let mut inherited = streams.for_inner_commands();
        if inherited.stdin.is_none() && !input.is_empty() {
            inherited.stdin = Some(self.unnamed_file(input)?);
        }
        let first = records.len();
        let (verdict, output) = if is_piped {
            self.capture(list, inherited, records)?
        } else {
            (self.run_nested(list, inherited, records)?, Vec::new())
        };
        let mut inner = records[first..].iter().rev();
        let culprit = inner.find(|record| record.failed && record.decisive);
        // A crash stays a crash, so that `not` does not accept it.
        let status = match (verdict, culprit.and_then(|record| record.status)) {
            (Verdict::Passed, _) => Status::Exited(0),
            (Verdict::Failed, None | Some(Status::Exited(0))) => Status::Exited(1),
            (Verdict::Failed, Some(status)) => status,
        };
        for record in &mut records[first..] {
            record.decisive &= !stage.passes(status);
        }
        records.push(CommandRecord {
            label: stage.label(),
            status: Some(status),
            ..CommandRecord::default()
        });
        Ok(output)
    }

    /// `command` with the output of each `$(...)` in its place. Unlike in other shells, one that
    /// fails is a failure of the command, which then does not run.
    pub(crate) fn substitute(
        &mut self,
        command: &SimpleCommand,
        records: &mut Vec<CommandRecord>,
    ) -> Result<SimpleCommand, Failure> {
        let mut result = SimpleCommand {
            subshell: command.subshell.clone(),
            ..SimpleCommand::default()
        };
        let mut may_assign = true;
        for word in &command.words {
            let is_one_word = may_assign && is_assignment(&word.text);
            may_assign = is_one_word || ["export", "env", "not", "!"].contains(&&*word.text);
            result
                .words
                .extend(self.fields(word, is_one_word, records)?);
        }
        for redirect in &command.redirects {
            result.redirects.push(Redirect {
                target: self.fields(&redirect.target, true, records)?.remove(0),
                ..*redirect
            });
        }
        Ok(result)
    }

    /// The words that `word` becomes. Blanks in unquoted output split it, unless it `is_one_word`.
    fn fields(
        &mut self,
        word: &Word,
        is_one_word: bool,
        records: &mut Vec<CommandRecord>,
    ) -> Result<Vec<Word>, Failure> {
        if word.substitutions.is_empty() {
            return Ok(vec![word.clone()]);
        }
        let glob = word.glob.as_deref().unwrap_or_default();
        let mut fields = Fields {
            is_glob: word.glob.is_some(),
            ..Fields::default()
        };
        let (mut text_at, mut glob_at) = (0, 0);
        for substitution in &word.substitutions {
            let written = &word.text[text_at..substitution.text_offset];
            let pattern = glob
                .get(glob_at..substitution.glob_offset)
                .unwrap_or_default();
            fields.push(&words::read_files(written, &self.state.cwd)?, pattern);
            (text_at, glob_at) = (substitution.text_offset, substitution.glob_offset);
            let output = self.output_of(&substitution.list, records)?;
            fields.push_output(&output, is_one_word || substitution.is_quoted);
        }
        let rest = words::read_files(&word.text[text_at..], &self.state.cwd)?;
        fields.push(&rest, glob.get(glob_at..).unwrap_or_default());
        Ok(fields.words)
    }

    fn output_of(
        &mut self,
        list: &CommandList,
        records: &mut Vec<CommandRecord>,
    ) -> Result<String, Failure> {
        let streams = Streams {
            stdout: Sink::Onward,
            stderr: Sink::Errors,
            ..self.inherited.for_inner_commands()
        };
        let first = records.len();
        let (Verdict::Passed, output) = self.capture(list, streams, records)? else {
            for record in &mut records[..first] {
                record.decisive = false;
            }
            return Err(Failure::Command);
        };
        for record in &mut records[first..] {
            record.decisive = false;
        }
        let text = String::from_utf8(output)
            .ok()
            .filter(|text| !text.contains('\0'));
        Ok(text
            .ok_or(ShellError::OutputNotText)?
            .trim_end_matches('\n')
            .into())
    }

    /// Runs `list`, and returns what it sent onward.
    fn capture(
        &mut self,
        list: &CommandList,
        mut streams: Streams,
        records: &mut Vec<CommandRecord>,
    ) -> Result<(Verdict, Vec<u8>), Failure> {
        let file = self.unnamed_file(&[])?;
        for sink in [&mut streams.stdout, &mut streams.stderr] {
            if matches!(sink, Sink::Onward) {
                *sink = Sink::File(file.clone());
            }
        }
        self.captures.push(file.clone());
        let verdict = self.run_nested(list, streams, records);
        let size = self.check_captures();
        self.captures.pop();
        let verdict = size.and(verdict)?;
        let output = (&*file)
            .rewind()
            .and_then(|()| builtins::read_regular(&file));
        Ok((verdict, output.map_err(ShellError::Capture)?))
    }

    /// Runs `list` so that a `cd` or an `export` in it ends with it.
    fn run_nested(
        &mut self,
        list: &CommandList,
        streams: Streams,
        records: &mut Vec<CommandRecord>,
    ) -> Result<Verdict, Failure> {
        let outer = (
            self.state.clone(),
            std::mem::replace(&mut self.inherited, streams),
        );
        let mut inner = Vec::new();
        let result = self.run_list(list, &mut inner);
        records.append(&mut inner);
        (self.state, self.inherited) = outer;
        match result {
            Ok(()) => Ok(Verdict::Passed),
            Err(Failure::Command) => Ok(Verdict::Failed),
            Err(failure) => Err(failure),
        }
    }

    /// Fails if more output has been captured than a pipe to a built-in command would take.
    pub(crate) fn check_captures(&self) -> Result<(), Failure> {
        let mut sizes = self.captures.iter().flat_map(|file| file.metadata());
        if sizes.any(|metadata| metadata.len() > MAX_STREAM_BYTES as u64) {
            return Err(Failure::Flood {
                program: SUBSHELL_LABEL.into(),
            });
        }
        Ok(())
    }

    fn unnamed_file(&self, contents: &[u8]) -> Result<Rc<File>, ShellError> {
        let create = || -> io::Result<File> {
            let mut file = tempfile::tempfile_in(self.job.scratch)?;
            file.write_all(contents)?;
            file.rewind()?;
            Ok(file)
        };
        create().map(Rc::new).map_err(ShellError::Capture)
    }
}

#[derive(Clone, Copy)]
enum Verdict {
    Passed,
    Failed,
}

/// The words that one word with substitutions becomes.
#[derive(Default)]
struct Fields {
    words: Vec<Word>,
    /// Whether more text joins the last word, or starts another.
    is_open: bool,
    is_glob: bool,
}

impl Fields {
    fn push(&mut self, text: &str, pattern: &str) {
        if !text.is_empty() {
            let word = self.open();
            word.text += text;
            word.glob.iter_mut().for_each(|glob| *glob += pattern);
        }
    }

    /// Output is never a glob.
    fn push_output(&mut self, output: &str, is_one_word: bool) {
        if is_one_word {
            self.open();
            return self.push(output, &glob::Pattern::escape(output));
        }
        for (index, piece) in output.split([' ', '\t', '\n']).enumerate() {
            self.is_open &= index == 0;
            self.push(piece, &glob::Pattern::escape(piece));
        }
    }

    fn open(&mut self) -> &mut Word {
        if !std::mem::replace(&mut self.is_open, true) {
            self.words.push(Word {
                glob: self.is_glob.then(String::new),
                is_final: true,
                ..Word::default()
            });
        }
        self.words.last_mut().expect("a word is open")
    }
}
