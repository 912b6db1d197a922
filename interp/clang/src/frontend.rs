//! One Clang front end.
#![allow(unsafe_code)]

use std::pin::Pin;

use inkwell::module::Module;
use warplit_base::records::Side;

use crate::protocol::{Input, Junction, Mode, Report, Setup, SourceFile};
use crate::{convert, ffi};

/// The files in `include/`, by their names there.
const HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));
/// Where Clang sees them.
pub(crate) const HEADER_FOLDER: &str = "/warplit/include";

/// Never freed: its process ends instead. It exists only if Clang accepted the flags.
pub(crate) struct Frontend {
    raw: Pin<&'static mut ffi::Frontend>,
    side: Side,
}

fn options(setup: &Setup, main_name: &str) -> ffi::Options {
    let header = |&(name, text)| ffi::Header {
        path: format!("{HEADER_FOLDER}/{name}"),
        text,
    };
    ffi::Options {
        arguments: setup.arguments.clone(),
        headers: HEADERS.iter().map(header).collect(),
        main_name: main_name.into(),
        check_pointers: setup.check_pointers,
        comparison_notes: setup.comparison_notes,
        nvcc_rules: setup.nvcc_rules,
        counter: setup.resumed.unwrap_or_default().counter,
        has_stored_code: setup.resumed.unwrap_or_default().has_code,
    }
}

/// Runs the action that the flags select over `main`, a name and a text, or else over the file
/// that they name.
pub fn run_whole(setup: &Setup, main: Option<(&str, &[u8])>) -> Report {
    let (name, text) = main.unwrap_or_default();
    ffi::run_whole(&options(setup, name), text).into()
}

impl Frontend {
    /// The report holds what Clang had to say about the flags.
    pub(crate) fn create(setup: &Setup) -> (Option<Self>, Report) {
        let raw = ffi::create(&options(setup, convert::MAIN_FILE));
        // SAFETY: it is new, and is never moved or freed.
        let mut raw = unsafe { Pin::new_unchecked(&mut *raw) };
        let report = Report::from(ffi::take_report(raw.as_mut()));
        let frontend = Self {
            raw,
            side: setup.side,
        };
        ((!report.failed).then_some(frontend), report)
    }

    /// There is a module unless the input failed or only starts a unit.
    pub(crate) fn parse(&mut self, input: &Input) -> (Option<Module<'static>>, Report) {
        for file in &input.pinned {
            ffi::pin_file(self.raw.as_mut(), &file.path, &file.content);
        }
        for path in &input.absent {
            ffi::pin_absence(self.raw.as_mut(), path);
        }
        for path in &input.include_paths {
            ffi::add_include_path(self.raw.as_mut(), &path.folder, path.angled);
        }
        let settings = self.settings(input);
        let module = ffi::parse(self.raw.as_mut(), &settings, &input.text);
        // SAFETY: the module is ours, and its context belongs to the front end, which is never freed.
        let module = (!module.is_null()).then(|| unsafe { Module::new(module.cast()) });
        (module, ffi::take_report(self.raw.as_mut()).into())
    }

    pub(crate) fn junction(&mut self, question: &Input, offset: usize) -> Junction {
        let settings = self.settings(question);
        let found = ffi::junction(self.raw.as_mut(), &settings, &question.text, offset);
        match found.kind {
            ffi::JunctionKind::Broken => Junction::Broken,
            ffi::JunctionKind::NoCode => Junction::NoCode,
            ffi::JunctionKind::Crossed => Junction::Crossed {
                is_valid: found.is_valid,
                is_value: found.is_value,
            },
            _ => Junction::Closed,
        }
    }

    fn settings(&self, input: &Input) -> ffi::Input {
        let hidden = input.hide.iter().filter(|(side, _)| *side == self.side);
        ffi::Input {
            id: input.id.0,
            name: input.name.clone(),
            first_line: input.first_line,
            mode: match input.mode {
                Mode::Declarations => ffi::Mode::Declarations,
                Mode::Prompt => ffi::Mode::Prompt,
                Mode::Inspect => ffi::Mode::Inspect,
                Mode::Quiet => ffi::Mode::Quiet,
                Mode::Completion => ffi::Mode::Completion,
                Mode::FindFunction => ffi::Mode::FindFunction,
                Mode::Unit => ffi::Mode::Unit,
                Mode::UnitStart => ffi::Mode::UnitStart,
                Mode::End => ffi::Mode::End,
            },
            optimization: input.optimization,
            color: input.color,
            skipped_bytes: input.skipped_bytes,
            implicit_headers: input.implicit_headers,
            hide: hidden.map(|&(_, place)| place).collect(),
        }
    }

    /// The files outside the system's folders that were read since the last call.
    pub(crate) fn user_files(&mut self) -> Vec<SourceFile> {
        let source = |file: ffi::File| SourceFile {
            path: file.path,
            content: file.content.as_bytes().into(),
        };
        ffi::take_user_files(self.raw.as_mut())
            .into_iter()
            .map(source)
            .collect()
    }

    pub(crate) fn identifiers(&mut self) -> Vec<String> {
        ffi::identifiers(self.raw.as_mut())
    }

    /// The next value of `__COUNTER__`.
    pub(crate) fn counter(&mut self) -> u32 {
        ffi::counter(self.raw.as_mut())
    }

    /// A precompiled header of everything so far, if one can hold it all.
    pub(crate) fn precompile(&mut self) -> Option<Vec<u8>> {
        Some(
            ffi::precompile(self.raw.as_mut())
                .as_ref()?
                .as_bytes()
                .into(),
        )
    }
}

/// The text of one of our own headers, such as `warplit/expect.h`.
pub fn own_header(name: &str) -> Option<&'static str> {
    let found = HEADERS.iter().find(|(known, _)| *known == name);
    found.map(|(_, text)| *text)
}
