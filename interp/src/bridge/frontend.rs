//! One Clang front end.

use inkwell::module::Module;
use llvm_sys::prelude::LLVMModuleRef;
use serde_json::json;

use super::{Bytes, Sink, collect};
use crate::compile::{Input, Report, Setup, SourceFile};
use crate::records::Side;

/// Our own headers, which Clang sees under these paths.
const HEADERS: [(&str, &str); 4] = [
    (
        "/warplit/include/warplit/prelude.h",
        include_str!("../../include/warplit/prelude.h"),
    ),
    (
        "/warplit/include/warplit/show.h",
        include_str!("../../include/warplit/show.h"),
    ),
    (
        "/warplit/include/cling/Interpreter/Interpreter.h",
        include_str!("../../include/cling/Interpreter/Interpreter.h"),
    ),
    (
        "/warplit/include/curand_mtgp32_kernel.h",
        include_str!("../../include/fallback/curand_mtgp32_kernel.h"),
    ),
];
pub(crate) const HEADER_FOLDER: &str = "/warplit/include";
/// The empty file that includes each input, as Clang sees it.
pub(crate) const MAIN_FILE: &str = "<warplit>";

#[repr(C)]
struct Raw([u8; 0]);

unsafe extern "C" {
    fn wl_frontend_create(options: Bytes) -> *mut Raw;
    fn wl_frontend_parse(frontend: *mut Raw, input: Bytes, text: Bytes) -> LLVMModuleRef;
    fn wl_frontend_run_whole(options: Bytes, text: Bytes, report: Sink);
    fn wl_frontend_report(frontend: *mut Raw, report: Sink);
    fn wl_frontend_user_files(frontend: *mut Raw, files: Sink);
    fn wl_frontend_pin_file(frontend: *mut Raw, path: Bytes, content: Bytes);
    fn wl_frontend_add_include_path(frontend: *mut Raw, directory: Bytes, angled: bool);
    fn wl_frontend_identifiers(frontend: *mut Raw, names: Sink);
    fn wl_frontend_precompile(frontend: *mut Raw, header: Sink);
}

/// Never freed: its process ends instead. It exists only if Clang accepted the flags.
pub(crate) struct Frontend {
    raw: *mut Raw,
    side: Side,
}

fn options(setup: &Setup, main_name: Option<&str>) -> String {
    let headers: serde_json::Map<_, _> = HEADERS
        .iter()
        .map(|(path, text)| (path.to_string(), json!(text)))
        .collect();
    let options = json!({
        "arguments": setup.arguments, "headers": headers, "main_name": main_name,
        "check_pointers": setup.check_pointers, "comparison_notes": setup.comparison_notes,
    });
    options.to_string()
}

fn decode(report: &[Vec<u8>]) -> Report {
    serde_json::from_slice(&report[0]).expect("the bridge writes a valid report")
}

/// Runs the action that the flags select over `main`, a name and a text, or else over the file
/// that they name.
pub(crate) fn run_whole(setup: &Setup, main: Option<(&str, &[u8])>) -> Report {
    let options = options(setup, main.map(|(name, _)| name));
    let text = Bytes::of(main.map_or(&[][..], |(_, text)| text));
    // SAFETY: the buffers outlive the call.
    decode(&collect(|sink| unsafe { wl_frontend_run_whole(Bytes::of(&options), text, sink) }).1)
}

impl Frontend {
    /// The report holds what Clang had to say about the flags.
    pub(crate) fn create(setup: &Setup) -> (Option<Self>, Report) {
        let options = options(setup, Some(MAIN_FILE));
        // SAFETY: the bridge copies what it keeps.
        let raw = unsafe { wl_frontend_create(Bytes::of(&options)) };
        let frontend = Self {
            raw,
            side: setup.side,
        };
        let report = frontend.report();
        ((!report.failed).then_some(frontend), report)
    }

    /// There is a module unless the report says that the input failed.
    pub(crate) fn parse(&mut self, input: &Input) -> (Option<Module<'static>>, Report) {
        let hidden = input.hide.iter().filter(|(side, _)| *side == self.side);
        let hidden: Vec<_> = hidden.map(|(_, place)| place).collect();
        let settings = json!({
            "id": input.id, "name": input.name, "first_line": input.first_line, "mode": input.mode,
            "optimization": input.optimization, "color": input.color, "hide": hidden,
        })
        .to_string();
        // SAFETY: the front end is live, and copies what it keeps. The module is ours, and its
        // context belongs to the front end, which is never freed.
        let module = unsafe {
            for file in &input.pinned {
                wl_frontend_pin_file(self.raw, Bytes::of(&file.path), Bytes::of(&file.content));
            }
            for path in &input.include_paths {
                wl_frontend_add_include_path(self.raw, Bytes::of(&path.folder), path.angled);
            }
            let module = wl_frontend_parse(self.raw, Bytes::of(&settings), Bytes::of(&input.text));
            (!module.is_null()).then(|| Module::new(module))
        };
        (module, self.report())
    }

    /// The files outside the system's folders that were read since the last call.
    pub(crate) fn user_files(&mut self) -> Vec<SourceFile> {
        let mut pieces = self.ask(wl_frontend_user_files).into_iter();
        std::iter::from_fn(|| {
            let path = String::from_utf8_lossy(&pieces.next()?).into_owned();
            Some(SourceFile {
                path,
                content: pieces.next()?,
            })
        })
        .collect()
    }

    pub(crate) fn identifiers(&self) -> Vec<Vec<u8>> {
        self.ask(wl_frontend_identifiers)
    }

    /// A precompiled header of everything so far, if one can hold it all.
    pub(crate) fn precompile(&mut self) -> Option<Vec<u8>> {
        self.ask(wl_frontend_precompile).pop()
    }

    fn report(&self) -> Report {
        decode(&self.ask(wl_frontend_report))
    }

    fn ask(&self, question: unsafe extern "C" fn(*mut Raw, Sink)) -> Vec<Vec<u8>> {
        // SAFETY: each of these takes a live front end and a sink.
        collect(|sink| unsafe { question(self.raw, sink) }).1
    }
}
