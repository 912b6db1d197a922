//! Each of LLVM's NVVM intrinsics stands for some PTX, and is translated as that.

use super::text::Signature;

/// The intrinsic `name`, less its `llvm.nvvm.`, as inline PTX: the results are its first operands.
pub(super) fn as_ptx(name: &str, signature: &Signature) -> Option<String> {
    let words: Vec<_> = name.split('.').collect();
    let operands = |count| {
        (0..count)
            .map(|index| format!("${index}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let all = operands(signature.results.len() + signature.parameters.len());
    let pair = signature.results.len() == 2;
    Some(match words[..] {
        ["read", "ptx", "sreg", ..] => {
            format!(
                "mov.u{} $0, %{}",
                signature.result.get(1..)?,
                words[3..].join(".")
            )
        }
        ["barrier", "cta", ..] => format!("{name} {all}"),
        ["barrier0", operation] => format!(
            "{{ .reg .pred p; setp.ne.u32 p, $1, 0; bar.red.{operation} {} }}",
            if operation == "popc" {
                "$0, 0, p;"
            } else {
                "p, 0, p; selp.u32 $0, 1, 0, p;"
            }
        ),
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
        [
            "bar" | "activemask" | "membar" | "fence" | "nanosleep" | "exit" | "isspacep",
            ..,
        ]
        | ["griddepcontrol", ..] => format!("{name} {all}"),
        ["atomic", operation, "gen", class, ..] => {
            let (class, bits) = (class.replace('i', "s"), width(&signature.result)?);
            let compared = if operation == "cas" { ", $3" } else { "" };
            format!("atom.{operation}.{class}{bits} $0, [$1], $2{compared}")
        }
        ["ldu", "global", ..] => format!("ld.b{} $0, [$1]", width(&signature.result)?),
        ["cp", "async", "commit" | "wait", ..] => "cp.async.wait_all".into(),
        ["cp", "async", "ca" | "cg", _, _, size] => format!("cp.async.ca [$0], [$1], {size}"),
        ["cp", "async", "ca" | "cg", _, _, size, "s"] => {
            format!("cp.async.ca [$0], [$1], {size}, $2")
        }
        ["lohi", "i2d"] => "mov.b64 $0, {$1, $2}".into(),
        ["d2i", "lo"] => "mov.b64 {$0, _}, $1".into(),
        ["d2i", "hi"] => "mov.b64 {_, $0}, $1".into(),
        ["prmt" | "fns"] => format!("{name}.b32 {all}"),
        ["idp2a", a, b] if a == b => format!(
            "{{ .reg .pred p; mov.pred p, $3; @p dp2a.hi.{a}32.{a}32 $0, $1, $2, $4; \
             @!p dp2a.lo.{a}32.{a}32 $0, $1, $2, $4; }}"
        ),
        ["idp4a", a, b] => format!("dp4a.{a}32.{b}32 {all}"),
        _ => format!(
            "{} {all}",
            conversion(&words).or_else(|| arithmetic(&words))?
        ),
    })
}

fn width(llvm_type: &str) -> Option<u32> {
    match llvm_type {
        "float" => Some(32),
        "double" => Some(64),
        _ => llvm_type.strip_prefix('i')?.parse().ok(),
    }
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
        "f16" | "f16x2" | "bf16" | "bf16x2" | "f32" | "f64" => word,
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
