//! Each of LLVM's NVVM intrinsics stands for some PTX, and is translated as that.

use std::ops::Range;

use inkwell::values::FunctionValue;

use super::ptx::{ir::width_of, results_of};

/// The words of LLVM's names that PTX spells as one.
#[rustfmt::skip]
const COMPOUNDS: [&str; 9] = [
    "commit.group", "wait.group", "wait.all", "arrive.drop", "expect.tx", "complete.tx",
    "test.wait", "try.wait", "pending.count",
];

/// The instructions whose intrinsics have their names and their operands.
#[rustfmt::skip]
const AS_NAMED: [&str; 15] = [
    "bar", "activemask", "membar", "nanosleep", "exit", "isspacep", "griddepcontrol", "mma",
    "ldmatrix", "stmatrix", "prefetch", "prefetchu", "applypriority", "discard", "setmaxnreg",
];

fn operands(numbers: Range<usize>) -> String {
    let all: Vec<_> = numbers.map(|number| format!("${number}")).collect();
    all.join(", ")
}

/// The intrinsic `name`, less its `llvm.nvvm.`, as inline PTX: the results are its first operands.
pub(super) fn as_ptx(name: &str, function: FunctionValue) -> Option<String> {
    let join = |name: String, words: &&str| name.replace(words, &words.replace('.', "_"));
    let name = COMPOUNDS.iter().fold(name.to_owned(), join);
    // The types of an overloaded one's pointers make no difference.
    let is_pointer = |word: &str| {
        word.strip_prefix('p')
            .is_some_and(|space| space.parse::<u8>().is_ok())
    };
    let words: Vec<_> = name.split('.').filter(|word| !is_pointer(word)).collect();
    let (name, results) = (words.join("."), results_of(function));
    let all = operands(0..results.len() + function.count_params() as usize);
    let (pair, width) = (results.len() == 2, || width_of(*results.first()?));
    Some(match words[..] {
        ["read", "ptx", "sreg", "cluster", ..] => {
            format!("mov.u32 $0, %cluster_{}", words[4..].join("."))
        }
        ["is_explicit_cluster"] => format!("mov.pred $0, %{name}"),
        ["mapa" | "getctarank", ..] => format!("{}.u64 {all}", words[0]),
        ["barrier", "cluster", ..] => name,
        ["read", "ptx", "sreg", ..] => format!("mov.u{} $0, %{}", width()?, words[3..].join(".")),
        ["barrier", "cta", .., "all" | "count"] => {
            format!("{} {all}", words[..words.len() - 1].join("."))
        }
        ["shfl", "sync", mode, _] if pair => format!("shfl.sync.{mode}.b32 $0|$1, $3, $4, $5, $2"),
        ["shfl", "sync", mode, _] => format!("shfl.sync.{mode}.b32 $0, $2, $3, $4, $1"),
        ["shfl", mode, _] if !pair => format!("shfl.{mode}.b32 {all}"),
        ["vote", "ballot", "sync"] => "vote.sync.ballot.b32 $0, $2, $1".into(),
        ["vote", mode, "sync"] => format!("vote.sync.{mode}.pred $0, $2, $1"),
        ["vote", "ballot"] => "vote.ballot.b32 $0, $1".into(),
        ["vote", mode] => format!("vote.{mode}.pred $0, $1"),
        ["match", "any", _, kind] => format!("match.any.sync.b{} $0, $2, $1", kind.get(1..3)?),
        ["match", "all", _, kind] => format!("match.all.sync.b{} $0|$1, $3, $2", kind.get(1..3)?),
        ["redux", "sync", "umin" | "umax"] => format!("redux.sync.{}.u32 {all}", &words[2][1..]),
        ["redux", "sync", operation] => format!("redux.sync.{operation}.s32 {all}"),
        ["isspacep", "shared", "cluster"] => format!("isspacep.shared::cluster {all}"),
        [first, ..] if AS_NAMED.contains(&first) => format!("{name} {all}"),
        ["fence", "mbarrier_init" | "acquire" | "release", ..] => format!("fence.{}", words[1]),
        ["fence", ..] => name,
        ["elect", "sync"] => "elect.sync $0|$1, $2".into(),
        ["atomic", operation, "gen", class, scope, ..] => {
            let (class, bits) = (class.replace('i', "s"), width()?);
            let compared = if operation == "cas" { ", $3" } else { "" };
            format!("atom.{scope}.{operation}.{class}{bits} $0, [$1], $2{compared}")
        }
        ["ldu", "global", ..] => format!("ld.b{} $0, [$1]", width()?),
        ["wmma", ..] => format!("{} {all}", name.replace(".stride", "")),
        ["mbarrier", ..] => mbarrier(&words, results.len(), &all),
        ["cp", "async", ..] => copy(&words[2..])?,
        ["lohi", "i2d"] => "mov.b64 $0, {$1, $2}".into(),
        ["d2i", "lo"] => "mov.b64 {$0, _}, $1".into(),
        ["d2i", "hi"] => "mov.b64 {_, $0}, $1".into(),
        ["prmt" | "fns" | "bmsk", ..] => format!("{name}.b32 {all}"),
        ["sext", mode] => format!("szext.{mode}.s32 {all}"),
        ["zext", mode] => format!("szext.{mode}.u32 {all}"),
        ["fshl", "clamp", "i32"] => "shf.l.clamp.b32 $0, $2, $1, $3".into(),
        ["fshr", "clamp", "i32"] => "shf.r.clamp.b32 $0, $2, $1, $3".into(),
        ["div", "full", ..] => format!("{name}.f32 {all}"),
        [from, "to", to, ..] => format!("{} {all}", eight_bits(from, to, &words[3..])),
        ["idp2a", a, b] => format!(
            "{{ .reg .pred p; mov.pred p, $3; @p dp2a.hi.{a}32.{b}32 $0, $1, $2, $4; \
             @!p dp2a.lo.{a}32.{b}32 $0, $1, $2, $4; }}"
        ),
        ["idp4a", a, b] => format!("dp4a.{a}32.{b}32 {all}"),
        _ => format!(
            "{} {all}",
            conversion(&words).or_else(|| arithmetic(&words))?
        ),
    })
}

/// LLVM spells out the scope and the space, and leaves out a token that is not given.
fn mbarrier(words: &[&str], results: usize, operands: &str) -> String {
    let space = words.iter().position(|&word| word == "space");
    let own = words[..space.unwrap_or(words.len())].iter().copied();
    let own: Vec<_> = own.filter(|word| !["scope", "tl"].contains(word)).collect();
    let sink = if results == 0 && words[1].starts_with("arrive") {
        "_, "
    } else {
        ""
    };
    format!("{} {sink}{operands}", own.join("."))
}

/// What follows `cp.async`.
fn copy(words: &[&str]) -> Option<String> {
    Some(match *words {
        ["ca" | "cg", _, _, size] => format!("cp.async.ca [$0], [$1], {size}"),
        ["ca" | "cg", _, _, size, "s"] => format!("cp.async.ca [$0], [$1], {size}, $2"),
        ["mbarrier", ..] => format!("cp.async.{} [$0]", words.join(".")),
        ["commit_group" | "wait_group" | "wait_all"]
        | ["bulk", "commit_group" | "wait_group" | "prefetch", ..] => "cp.async.wait_all".into(),
        _ => return None,
    })
}

/// Such as `ff.to.e4m3x2.rn`.
fn eight_bits(from: &str, to: &str, modifiers: &[&str]) -> String {
    let from = if from == "ff" { "f32" } else { from };
    format!("cvt.{}.{to}.{from}", modifiers.join("."))
}

fn ptx_type(word: &str) -> Option<&str> {
    Some(match word {
        "f" | "ff" => "f32",
        "d" => "f64",
        "h" => "f16",
        "s" => "s16",
        "us" => "u16",
        "i" => "s32",
        "ui" => "u32",
        "ll" => "s64",
        "ull" => "u64",
        "v2f16" => "f16x2",
        "v2bf16" => "bf16x2",
        "f16" | "f16x2" | "bf16" | "bf16x2" | "f32" | "f64" | "tf32" => word,
        _ => return None,
    })
}

/// Such as `f2ui.rz`.
fn conversion(words: &[&str]) -> Option<String> {
    let (from, to) = words[0].split_once('2')?;
    let (from, to) = (ptx_type(from)?, ptx_type(to)?);
    let integral = if to.contains('f') { "" } else { "i" };
    let modifiers: String = words
        .get(2..)?
        .iter()
        .map(|word| format!(".{word}"))
        .collect();
    Some(format!("cvt.{}{integral}{modifiers}.{to}.{from}", words[1]))
}

/// Such as `fma.rn.ftz.f`.
fn arithmetic(words: &[&str]) -> Option<String> {
    let [name, modifiers @ .., kind] = words else {
        return None;
    };
    let kind = ptx_type(kind)?;
    let opcode = match *name {
        "floor" => format!("cvt.rmi.{kind}"),
        "ceil" => format!("cvt.rpi.{kind}"),
        "trunc" => format!("cvt.rzi.{kind}"),
        "round" => format!("cvt.rni.{kind}"),
        "saturate" => format!("cvt.sat.{kind}"),
        "mulhi" => "mul.hi".into(),
        "fabs" | "fmin" | "fmax" => name[1..].into(),
        other => other.into(),
    };
    let modifiers: String = modifiers
        .iter()
        .map(|word| format!(".{}", word.replace("nan", "NaN")))
        .collect();
    Some(format!("{opcode}{modifiers}.{kind}"))
}
