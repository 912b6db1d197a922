//! The C++ half of this crate, in `bridge/`: text goes in, and LLVM modules and records come out.
#![allow(unsafe_code, unreachable_pub, clippy::missing_safety_doc)]

pub(crate) use bridge::*;

#[cxx::bridge(namespace = "warplit::ffi")]
mod bridge {
    struct Options {
        /// A command line of Clang's driver, the program's name included.
        arguments: Vec<String>,
        /// Our own headers, which are on no disk.
        headers: Vec<Header>,
        /// What to call the main file's text. If empty, the arguments name a file.
        main_name: String,
        check_pointers: bool,
        comparison_notes: bool,
        nvcc_rules: bool,
        /// `protocol::Resumed` explains these two.
        counter: u32,
        has_stored_code: bool,
    }

    struct Header {
        path: String,
        text: &'static str,
    }

    struct File {
        path: String,
        content: UniquePtr<CxxString>,
    }

    enum Mode {
        Declarations,
        Prompt,
        Inspect,
        Quiet,
        Completion,
        FindFunction,
        UnitStart,
        Unit,
        End,
    }

    struct Input {
        id: u64,
        name: String,
        first_line: u32,
        mode: Mode,
        optimization: u8,
        color: bool,
        skipped_bytes: u32,
        implicit_headers: bool,
        /// Definitions to replace, by their locations in Clang's own encoding.
        hide: Vec<u32>,
    }

    enum JunctionKind {
        Closed,
        Broken,
        NoCode,
        Crossed,
    }

    /// `protocol::Junction` explains it.
    struct Junction {
        kind: JunctionKind,
        is_valid: bool,
        is_value: bool,
    }

    /// With line 0 there is no place. With physical line 0, `#line` has moved it to another file.
    struct Place {
        file: String,
        line: u32,
        column: u32,
        physical_line: u32,
    }

    enum Severity {
        Error,
        Warning,
        Remark,
        Note,
    }

    enum PartKind {
        IncludedFrom,
        Headline,
        Note,
        Text,
    }

    struct Part {
        kind: PartKind,
        place: Place,
        text: String,
    }

    struct Diagnostic {
        severity: Severity,
        place: Place,
        message: String,
        parts: Vec<Part>,
    }

    struct Comment {
        place: Place,
        text: String,
    }

    enum Verb {
        Load,
        AddIncludePath,
        AddLibraryPath,
        Optimize,
    }

    struct Pragma {
        verb: Verb,
        argument: String,
        place: Place,
    }

    enum Form {
        Opaque,
        Bool,
        Char,
        Integer,
        Float,
        BFloat16,
        Enum,
        Null,
        Pointer,
        Function,
        CString,
        Text,
        Array,
        Struct,
        Pair,
        Helper,
        Custom,
    }

    /// One type. Its form says which of the later fields count.
    struct Shape {
        form: Form,
        size: usize,
        is_signed: bool,
        /// A character's prefix, an enum's integer type, or the function that prints.
        name: String,
        element: usize,
        count: usize,
        constants: Vec<Constant>,
        fields: Vec<Field>,
        parts: Vec<usize>,
    }

    struct Constant {
        name: String,
        name_in_enum: String,
        value: String,
    }

    struct Field {
        name: String,
        shape: usize,
        reference: bool,
        first_bit: usize,
        bits: usize,
    }

    /// A value to print. A text that does not apply is empty.
    struct Value {
        type_name: String,
        all_digits: bool,
        vector_name: String,
        source_place: Place,
        source_text: String,
        is_read_in_place: bool,
        device_variable: String,
        shapes: Vec<Shape>,
    }

    /// `protocol::Item` explains it. `end` is 0 for a statement of another file.
    struct Item {
        start: usize,
        end: usize,
        is_statement: bool,
        lacks_semicolon: bool,
        printed_variable: String,
    }

    /// Everything that was recorded since the last report. `protocol::Report` explains the fields.
    struct Report {
        failed: bool,
        diagnostics: Vec<Diagnostic>,
        comments: Vec<Comment>,
        pragmas: Vec<Pragma>,
        statements: Vec<String>,
        items: Vec<Item>,
        values: Vec<Value>,
        managed: Vec<String>,
        clashes: Vec<u32>,
        completions: Vec<String>,
        required_arguments: Vec<u32>,
        files_read: Vec<String>,
        files_missing: Vec<String>,
        include_names: Vec<String>,
        reads_clock: bool,
        lacks_name: bool,
        probes_files: bool,
    }

    #[namespace = "llvm"]
    extern "C++" {
        type Module;
    }

    unsafe extern "C++" {
        include!("bridge.h");

        /// It lives as long as its process, and after an error it is good for its report alone.
        #[namespace = "warplit"]
        type Frontend;

        fn create(options: &Options) -> *mut Frontend;
        /// The module is null after an error, and otherwise the caller's.
        fn parse(frontend: Pin<&mut Frontend>, input: &Input, text: &[u8]) -> *mut Module;
        /// What the parser would do at `offset` in the text. The front end stays as it is.
        fn junction(
            frontend: Pin<&mut Frontend>,
            input: &Input,
            text: &[u8],
            offset: usize,
        ) -> Junction;
        /// Runs the action that the flags select over one whole file.
        #[cxx_name = "runWhole"]
        fn run_whole(options: &Options, text: &[u8]) -> Report;
        #[cxx_name = "takeReport"]
        fn take_report(frontend: Pin<&mut Frontend>) -> Report;
        /// The files of the user's that were read since the last call.
        #[cxx_name = "takeUserFiles"]
        fn take_user_files(frontend: Pin<&mut Frontend>) -> Vec<File>;
        /// Until the next parse ends, `path` holds `content` whatever the disk says.
        #[cxx_name = "pinFile"]
        fn pin_file(frontend: Pin<&mut Frontend>, path: &str, content: &[u8]);
        /// Likewise, there is nothing at `path`.
        #[cxx_name = "pinAbsence"]
        fn pin_absence(frontend: Pin<&mut Frontend>, path: &str);
        #[cxx_name = "addIncludePath"]
        fn add_include_path(frontend: Pin<&mut Frontend>, folder: &str, angled: bool);
        /// Every identifier seen so far.
        fn identifiers(frontend: Pin<&mut Frontend>) -> Vec<String>;
        fn counter(frontend: Pin<&mut Frontend>) -> u32;
        /// Null if a precompiled header would lose part of the state.
        fn precompile(frontend: Pin<&mut Frontend>) -> UniquePtr<CxxString>;
    }
}
