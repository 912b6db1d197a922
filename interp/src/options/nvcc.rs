//! nvcc's flags. Each takes effect, is harmless, or is refused by name.

use warplit_clang::{Macro, MathMode};

use super::parse::Arguments;
use super::{Action, Options, UsageError};

type Setter = fn(&mut Options, &str) -> Option<()>;

enum Effect {
    /// It is this flag of ours, with the value joined on.
    Means(&'static str),
    /// The same, for each item of a list.
    EachMeans(&'static str),
    /// It is this flag of Clang's, which has the same name.
    Clangs(&'static str),
    /// `None` if the value makes no sense.
    Sets(Setter),
    /// Its value is flags for another tool.
    Forwards(fn(&mut Options, Vec<String>, &mut Arguments) -> Result<(), UsageError>),
    Refused(&'static str),
}

use Effect::{Clangs, EachMeans, Forwards, Means, Refused, Sets};

const WRITES_NO_FILE: &str = "warplit writes no binaries; -S prints PTX";

/// Each flag's spellings. A last `=` says that it takes a value.
const FLAGS: &[(&str, Effect)] = &[
    ("--define-macro=", EachMeans("-D")),
    ("--undefine-macro=", EachMeans("-U")),
    ("--include-path=", EachMeans("-I")),
    ("--system-include -isystem=", EachMeans("-isystem")),
    ("--pre-include=", EachMeans("-include=")),
    ("--library=", EachMeans("-l")),
    ("--library-path=", EachMeans("-L")),
    ("--options-file -optf=", EachMeans("@")),
    ("--output-file=", Means("-o")),
    ("--optimize=", Means("-O")),
    ("--x=", Means("-x")),
    ("--std -std=", Clangs("-std=")),
    (
        "--ftemplate-depth -ftemplate-depth=",
        Clangs("-ftemplate-depth="),
    ),
    ("--disable-warnings", Means("-w")),
    ("--debug", Means("-g")),
    ("--preprocess", Means("-E")),
    ("--Wreorder", Means("-Wreorder")),
    (
        "--Wno-deprecated-declarations",
        Means("-Wno-deprecated-declarations"),
    ),
    (
        "--gpu-architecture -arch --cuda-gpu-arch --offload-arch=",
        Sets(set_architecture),
    ),
    ("--cuda-rules=", Sets(set_rules)),
    ("--generate-code -gencode=", Sets(add_architecture)),
    (
        "--relocatable-device-code -rdc=",
        Sets(|options, on| set(&mut options.compiler.cuda.relocatable, on.parse().ok()?)),
    ),
    (
        "--device-c -dc --extensible-whole-program -ewp",
        Sets(|options, _| set(&mut options.compiler.cuda.relocatable, true)),
    ),
    (
        "--device-w -dw",
        Sets(|options, _| set(&mut options.compiler.cuda.relocatable, false)),
    ),
    (
        "--use_fast_math -use_fast_math",
        Sets(|options, _| set(&mut options.math.fast, true)),
    ),
    (
        "--ftz -ftz=",
        Sets(|options, on| set(&mut options.math.flush_to_zero, Some(on.parse().ok()?))),
    ),
    (
        "--prec-div -prec-div=",
        Sets(|options, on| set(&mut options.math.exact_division, Some(on.parse().ok()?))),
    ),
    (
        "--prec-sqrt -prec-sqrt=",
        Sets(|options, on| set(&mut options.math.exact_square_root, Some(on.parse().ok()?))),
    ),
    (
        "--fmad -fmad=",
        Sets(|options, on| set(&mut options.math.fused_multiply_add, Some(on.parse().ok()?))),
    ),
    ("--maxrregcount -maxrregcount=", Sets(set_register_limit)),
    (
        "-fgpu-default-stream --default-stream -default-stream=",
        Sets(set_default_stream),
    ),
    (
        "--extended-lambda -extended-lambda --expt-extended-lambda -expt-extended-lambda",
        Sets(|options, _| options.define("__CUDACC_EXTENDED_LAMBDA__")),
    ),
    (
        "--expt-relaxed-constexpr -expt-relaxed-constexpr",
        Sets(|options, _| options.define("__CUDACC_RELAXED_CONSTEXPR__")),
    ),
    (
        "--device-debug -G",
        Sets(|options, _| options.define("__CUDACC_DEBUG__")),
    ),
    (
        "--generate-line-info -lineinfo",
        Sets(|options, _| set(&mut options.compiler.cuda.line_tables, true)),
    ),
    (
        "--ptx -ptx",
        Sets(|options, _| {
            options.compiler.only_side = Some(warplit_base::records::Side::Device);
            set(&mut options.action, Action::Assembly)
        }),
    ),
    ("--compiler-options -Xcompiler=", Forwards(take_host_flags)),
    ("--linker-options -Xlinker=", Forwards(take_linker_flags)),
    ("--ptxas-options -Xptxas=", Forwards(take_assembler_flags)),
    (
        "--cuda -cuda --cubin -cubin --fatbin -fatbin --optix-ir -optix-ir --ltoir -ltoir --lib \
         -lib --device-link -dlink --relocatable-link",
        Refused(WRITES_NO_FILE),
    ),
    (
        "--generate-dependencies --generate-nonsystem-dependencies --dryrun -dryrun \
         --clean-targets -clean --list-gpu-code -code-ls --list-gpu-arch -arch-ls",
        Refused("it asks nvcc about a build of its own"),
    ),
    (
        "--fdevice-syntax-only -fdevice-syntax-only",
        Refused("give -fsyntax-only"),
    ),
    (
        "--run-args -run-args=",
        Refused("put the program's arguments after --"),
    ),
    (
        "--entries=",
        Refused("a kernel is compiled only if it is used"),
    ),
    (
        "--sanitize -sanitize=",
        Refused("give the runner --sanitize"),
    ),
    (
        "--no-align-double --compile-as-tools-patch -astoolspatch",
        Refused("it changes the ABI"),
    ),
];

/// These concern nvcc's own steps, files and warnings, or only how fast the code is.
const HARMLESS: [&str; 2] = [
    "--compile --link -link -run --verbose --keep -keep \
     --save-temps -save-temps --objdir-as-tempdir -objtemp --allow-unsupported-compiler \
     -allow-unsupported-compiler --use-local-env -use-local-env --profile --dlink-time-opt -dlto \
     --lto -lto --gen-opt-lto -gen-opt-lto --no-exceptions -noeh --shared -shared --m64 \
     --no-host-device-initializer-list -nohdinitlist --no-host-device-move-forward \
     -nohdmoveforward --forward-unknown-to-host-compiler -forward-unknown-to-host-compiler \
     --forward-unknown-to-host-linker -forward-unknown-to-host-linker --forward-unknown-opts \
     -forward-unknown-opts --dont-use-profile -noprof --no-device-link -nodlink \
     --extra-device-vectorization -extra-device-vectorization --keep-device-functions \
     -keep-device-functions --source-in-ptx -src-in-ptx --restrict -restrict \
     --Wdefault-stream-launch -Wdefault-stream-launch --Wmissing-launch-bounds \
     -Wmissing-launch-bounds --Wext-lambda-captures-this -Wext-lambda-captures-this \
     --Wno-deprecated-gpu-targets -Wno-deprecated-gpu-targets --resource-usage -res-usage \
     --no-compress -no-compress --display-error-number -err-no --no-display-error-number \
     -no-err-no --augment-host-linker-script -aug-hls --relocatable-ptx -reloc-ptx --jobserver \
     -jobserver -MD -MMD -MP --generate-dependencies-with-compile \
     --generate-nonsystem-dependencies-with-compile --generate-dependency-targets",
    "--gpu-code -code --compiler-bindir -ccbin --archiver-binary -arbin --cudart -cudart \
     --cudadevrt -cudadevrt --libdevice-directory -ldir --target-directory -target-dir \
     --output-directory -odir --keep-dir -keep-dir --optimization-info -opt-info --Ofast-compile \
     -Ofc --dopt -dopt --ftemplate-backtrace-limit -ftemplate-backtrace-limit --machine \
     --archive-options -Xarchive --nvlink-options -Xnvlink -Xfatbin -Xcudafe \
     --static-global-template-stub -static-global-template-stub \
     --device-entity-has-hidden-visibility -device-entity-has-hidden-visibility --threads -t \
     --split-compile -split-compile --split-compile-extended -split-compile-extended \
     --fdevice-time-trace -fdevice-time-trace --time -time --Werror --diag-error -diag-error \
     --diag-suppress -diag-suppress --diag-warn -diag-warn --host-linker-script -hls \
     --brief-diagnostics -brief-diag --jump-table-density -jtd --device-stack-protector \
     -device-stack-protector --compress-mode -compress-mode --frandom-seed -frandom-seed -MF -MT \
     --dependency-output --dependency-target-name=",
];

/// What nvcc's `-Werror` takes. Clang's takes nothing, or another name.
const WARNING_KINDS: [&str; 7] = [
    "all-warnings",
    "cross-execution-space-call",
    "reorder",
    "default-stream-launch",
    "missing-launch-bounds",
    "ext-lambda-captures-this",
    "deprecated-declarations",
];

/// The floating-point flags. One that is given by name wins over `--use_fast_math`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MathFlags {
    fast: bool,
    flush_to_zero: Option<bool>,
    exact_division: Option<bool>,
    exact_square_root: Option<bool>,
    fused_multiply_add: Option<bool>,
}

impl MathFlags {
    pub(super) fn mode(self) -> MathMode {
        let base = if self.fast {
            MathMode::FAST
        } else {
            MathMode::default()
        };
        MathMode {
            flush_to_zero: self.flush_to_zero.unwrap_or(base.flush_to_zero),
            exact_division: self.exact_division.unwrap_or(base.exact_division),
            exact_square_root: self.exact_square_root.unwrap_or(base.exact_square_root),
            fused_multiply_add: self.fused_multiply_add.unwrap_or(base.fused_multiply_add),
            ..base
        }
    }
}

/// The value of the current flag if it is one of `spellings`, which is empty if it takes none.
fn matches(spellings: &str, arguments: &mut Arguments) -> Result<Option<String>, UsageError> {
    let Some(names) = spellings.strip_suffix('=') else {
        let is_it = spellings
            .split_whitespace()
            .any(|name| name == arguments.current);
        return Ok(is_it.then(String::new));
    };
    let mut values = names
        .split_whitespace()
        .map(|name| arguments.value(name, "="));
    values.find_map(Result::transpose).transpose()
}

impl Options {
    /// Returns whether the current flag is one of nvcc's.
    pub(super) fn take_nvcc_flag(&mut self, arguments: &mut Arguments) -> Result<bool, UsageError> {
        let flag = arguments.current.clone();
        let name = flag.split('=').next().unwrap_or_default();
        for (spellings, effect) in FLAGS {
            let Some(value) = matches(spellings, arguments)? else {
                continue;
            };
            match effect {
                Means(ours) => arguments.put_back(vec![format!("{ours}{value}")]),
                EachMeans(ours) => {
                    let items = arguments.items(&value);
                    arguments.put_back(items.iter().map(|item| format!("{ours}{item}")).collect());
                }
                Clangs(flag) => self.compiler.clang_flags.push(format!("{flag}{value}")),
                Sets(set) => {
                    set(self, &value)
                        .ok_or_else(|| UsageError::BadValue(name.into(), value.clone()))?;
                    self.nvcc_flags.push(match value.is_empty() {
                        true => flag,
                        false => format!("{name}={value}"),
                    });
                }
                Forwards(take) => take(self, forwarded(&value), arguments)?,
                Refused(why) => return Err(UsageError::Unsupported(name.into(), why)),
            }
            return Ok(true);
        }
        for spellings in HARMLESS {
            if matches(spellings, arguments)?.is_some() {
                return Ok(true);
            }
        }
        Ok(is_thread_count(&flag) || takes_warning_kinds(arguments))
    }

    fn define(&mut self, name: &str) -> Option<()> {
        self.compiler.macros.push(Macro::Define(name.into()));
        Some(())
    }
}

fn set<T>(field: &mut T, value: T) -> Option<()> {
    *field = value;
    Some(())
}

/// `-t0`.
fn is_thread_count(flag: &str) -> bool {
    flag.strip_prefix("-t")
        .is_some_and(|count| count.parse::<u32>().is_ok())
}

/// Clang warns of other things than nvcc does, so a build's `-Werror` is not carried over.
fn takes_warning_kinds(arguments: &mut Arguments) -> bool {
    let are_kinds = |list: &str| list.split(',').all(|kind| WARNING_KINDS.contains(&kind));
    match arguments.current.strip_prefix("-Werror") {
        Some("") => arguments.skip_if(are_kinds),
        // These two mean the same to Clang.
        Some("=deprecated-declarations" | "=reorder") | None => false,
        Some(rest) => rest.strip_prefix('=').is_some_and(are_kinds),
    }
}

/// nvcc splits at commas and spaces, and a backslash keeps a comma.
fn forwarded(value: &str) -> Vec<String> {
    let kept = value.replace("\\,", "\0");
    let words = kept.split([',', ' ']).filter(|word| !word.is_empty());
    words
        .map(|word| word.trim_matches('"').replace('\0', ","))
        .collect()
}

fn architecture(name: &str) -> String {
    match name.split_once('_') {
        Some(("compute" | "lto", number)) => format!("sm_{number}"),
        _ if matches!(name, "all" | "all-major") => "native".into(),
        _ => name.into(),
    }
}

fn set_architecture(options: &mut Options, name: &str) -> Option<()> {
    set(&mut options.gpu_archs, vec![architecture(name)])
}

fn add_architecture(options: &mut Options, pairs: &str) -> Option<()> {
    let mut parts = pairs.trim_matches('"').split(',');
    let name = parts.find_map(|pair| pair.strip_prefix("arch="))?;
    options.gpu_archs.push(architecture(name));
    Some(())
}

fn set_rules(options: &mut Options, compiler: &str) -> Option<()> {
    let is_clang = ["nvcc", "clang"]
        .contains(&compiler)
        .then_some(compiler == "clang")?;
    set(&mut options.compiler.cuda.clang_rules, is_clang)
}

fn set_register_limit(options: &mut Options, count: &str) -> Option<()> {
    let limit = Some(count.parse().ok()?).filter(|&limit| limit > 0);
    set(&mut options.compiler.cuda.max_registers, limit)
}

fn set_default_stream(options: &mut Options, kind: &str) -> Option<()> {
    let per_thread = match kind {
        "per-thread" => true,
        "legacy" | "null" => false,
        _ => return None,
    };
    set(&mut options.compiler.cuda.per_thread_stream, per_thread)
}

/// `-Xcompiler`, whose flags were written for GCC.
fn take_host_flags(
    options: &mut Options,
    flags: Vec<String>,
    arguments: &mut Arguments,
) -> Result<(), UsageError> {
    // These would change a kernel's results too.
    let is_arithmetic = |flag: &str| {
        flag.starts_with("-f")
            && ["math", "fp-", "signed-zeros"]
                .iter()
                .any(|part| flag.contains(part))
    };
    let mut ours = Vec::new();
    for flag in flags.into_iter().filter(|flag| !is_for_own_build(flag)) {
        if flag == "-Ofast" {
            options.compiler.host_flags.push("-ffast-math".into());
            ours.push("-O3".into());
        } else if is_arithmetic(&flag) {
            options.compiler.host_flags.push(flag);
        } else {
            ours.push(flag);
        }
    }
    arguments.put_back(ours);
    Ok(())
}

/// Whether a flag concerns another compiler's warnings, or the form of its output.
pub(super) fn is_for_own_build(flag: &str) -> bool {
    let is_warning =
        flag.starts_with("-W") && !flag.starts_with("-Wl,") || flag.starts_with("-pedantic");
    let lowercase = flag.to_ascii_lowercase();
    is_warning
        || lowercase.starts_with("-flto")
        || [
            "-fpic",
            "-fpie",
            "-fno-pic",
            "-fno-pie",
            "-fno-fat-lto-objects",
        ]
        .contains(&&*lowercase)
}

/// `-Xlinker` and `-Wl,`. Only libraries and their folders matter here.
pub(super) fn take_linker_flags(
    _: &mut Options,
    flags: Vec<String>,
    arguments: &mut Arguments,
) -> Result<(), UsageError> {
    let (mut flags, mut ours) = (flags.into_iter(), Vec::new());
    while let Some(flag) = flags.next() {
        match flag.split_once('=').unwrap_or((&flag, "")) {
            ("-rpath" | "--rpath", "") => {
                ours.extend(flags.next().map(|folder| format!("-L{folder}")))
            }
            ("-rpath" | "--rpath", folder) => ours.push(format!("-L{folder}")),
            ("--wrap" | "-wrap" | "--defsym" | "--whole-archive", _) => {
                let why = "it changes what is linked; make a shared library with it, and link that";
                return Err(UsageError::Unsupported(flag, why));
            }
            _ if flag.starts_with("-l") || flag.starts_with("-L") => ours.push(flag),
            _ => {}
        }
    }
    arguments.put_back(ours);
    Ok(())
}

/// `-Xptxas`. The rest of ptxas's flags ask for reports, or tune speed.
fn take_assembler_flags(
    _: &mut Options,
    flags: Vec<String>,
    arguments: &mut Arguments,
) -> Result<(), UsageError> {
    let (mut flags, mut ours) = (flags.into_iter(), Vec::new());
    while let Some(flag) = flags.next() {
        let (name, value) = flag.split_once('=').unwrap_or((&flag, ""));
        if matches!(name.trim_start_matches('-'), "maxrregcount" | "fmad") {
            let separate = value.is_empty().then(|| flags.next()).flatten();
            ours.push(format!("{name}={}", separate.as_deref().unwrap_or(value)));
        }
    }
    arguments.put_back(ours);
    Ok(())
}
