//! Bracket expressions: `[a-z]`, `[[:alpha:]]`, `[[.hyphen.]]` and the word edges.

use super::syntax::{Anchor, Node, SyntaxError};
use super::{ByteSet, Flags};
use crate::text::{eat, eat_while};

const UNBALANCED: SyntaxError = "brackets ([ ]) not balanced";
const BAD_RANGE: SyntaxError = "invalid character range";
const BAD_CLASS: SyntaxError = "invalid character class";

/// POSIX's names for the ASCII characters in order, a word each; `/` separates synonyms.
const CHARACTER_NAMES: &str = "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab \
    LF/newline VT/vertical-tab FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN \
    ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark \
    number-sign dollar-sign percent-sign ampersand apostrophe left-parenthesis right-parenthesis \
    asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one two \
    three four five six seven eight nine colon semicolon less-than-sign equals-sign \
    greater-than-sign question-mark commercial-at A B C D E F G H I J K L M N O P Q R S T U V W X \
    Y Z left-square-bracket backslash/reverse-solidus right-square-bracket \
    circumflex/circumflex-accent underscore/low-line grave-accent a b c d e f g h i j k l m n o p \
    q r s t u v w x y z left-brace/left-curly-bracket vertical-line \
    right-brace/right-curly-bracket tilde DEL";

/// Parses what follows a `[`.
pub(super) fn parse(rest: &mut &[u8], flags: Flags) -> Result<Node, SyntaxError> {
    if eat(rest, b"[:<:]]") {
        return Ok(Node::Anchor(Anchor::WordStart));
    }
    if eat(rest, b"[:>:]]") {
        return Ok(Node::Anchor(Anchor::WordEnd));
    }
    let negated = eat(rest, b"^");
    let mut set = ByteSet::default();
    if let [first @ (b']' | b'-'), tail @ ..] = *rest {
        set.insert(*first);
        *rest = tail;
    }
    while !matches!(*rest, [] | [b']', ..] | [b'-', b']', ..]) {
        term(rest, &mut set)?;
    }
    if eat(rest, b"-") {
        set.insert(b'-');
    }
    if !eat(rest, b"]") {
        return Err(UNBALANCED);
    }
    if flags.ignore_case {
        set = set.with_both_cases();
    }
    Ok(Node::Set(if negated { flags.all_but(set) } else { set }))
}

fn term(rest: &mut &[u8], set: &mut ByteSet) -> Result<(), SyntaxError> {
    if rest.starts_with(b"-") {
        return Err(BAD_RANGE);
    }
    if eat(rest, b"[:") {
        let belongs = class(eat_while(rest, |byte| byte.is_ascii_alphabetic())).ok_or(BAD_CLASS)?;
        (1..=127).filter(belongs).for_each(|byte| set.insert(byte));
        return if eat(rest, b":]") {
            Ok(())
        } else {
            Err(BAD_CLASS)
        };
    }
    if eat(rest, b"[=") {
        if matches!(*rest, [b'-' | b']', ..]) {
            return Err("invalid collating element");
        }
        set.insert(named_character(rest, b"=]")?);
        return Ok(());
    }
    let first = symbol(rest)?;
    let last = match *rest {
        [b'-', next, ..] if *next != b']' => {
            *rest = &rest[1..];
            symbol(rest)?
        }
        _ => first,
    };
    // LLVM orders range ends as signed chars.
    let range = first.cast_signed()..=last.cast_signed();
    if range.is_empty() {
        return Err(BAD_RANGE);
    }
    range.for_each(|byte| set.insert(byte.cast_unsigned()));
    Ok(())
}

fn symbol(rest: &mut &[u8]) -> Result<u8, SyntaxError> {
    if eat(rest, b"[.") {
        return named_character(rest, b".]");
    }
    rest.split_off_first().copied().ok_or(UNBALANCED)
}

fn named_character(rest: &mut &[u8], end: &[u8]) -> Result<u8, SyntaxError> {
    let length = memchr::memmem::find(rest, end).ok_or(UNBALANCED)?;
    let name = &rest[..length];
    *rest = &rest[length + end.len()..];
    if let [byte] = name {
        return Ok(*byte);
    }
    (0..)
        .zip(CHARACTER_NAMES.split(' '))
        .find(|(_, names)| names.split('/').any(|known| known.as_bytes() == name))
        .map(|(byte, _)| byte)
        .ok_or("invalid collating element")
}

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |&byte| crate::text::is_blank(byte),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |&byte| crate::text::is_space(byte),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
