//! Seeded C++ programs that mix linkage, storage, templates and initialisers.

use fastrand::Rng;

pub(crate) const PREAMBLE: &str = "#include <cstdio>
#include <map>
#include <string>
#include <vector>
#define REPEAT(index, count) for (int index = 0; index < count; ++index)
";

/// Each defines something, and then says how to name a `long` in it. `@` is a fresh name, `$` any
/// value, and `%` a value with no side effect, for an initialiser whose turn is not specified.
const DEFINITIONS: [(&str, &str); 26] = [
    ("long @ = $;", "@"),
    ("static long @ = $;", "@"),
    ("static long @;", "@"),
    ("inline long @ = %;", "@"),
    ("namespace { long @ = $; }", "@"),
    (
        "namespace outer { inline namespace inner { static long @ = $; } }",
        "outer::@",
    ),
    ("extern \"C\" { long @ = $; }", "@"),
    ("thread_local long @ = pure(%);", "@"),
    ("static thread_local long @ = pure(%);", "@"),
    ("inline thread_local long @ = pure(%);", "@"),
    (
        "namespace { thread_local std::vector<long> @(3, %); }",
        "@[1]",
    ),
    ("long &@() { static long kept = $; return kept; }", "@()"),
    (
        "inline long &@() { static long kept = $; return kept; }",
        "@()",
    ),
    (
        "static auto @() noexcept -> long & { thread_local long kept = $; return kept; }",
        "@()",
    ),
    ("template <class T> T @ = T(%);", "@<long>"),
    (
        "template <class T, int Offset> requires(Offset > 0) T &@() { static T kept = Offset + $; return kept; }",
        "(@<long, 2>())",
    ),
    (
        "template <class T> struct @ { static T member; };\ntemplate <class T> T @<T>::member = %;",
        "@<long>::member",
    ),
    ("struct @ { static inline long member = %; };", "@::member"),
    (
        "struct @ { static long &get() { static long kept = $; return kept; } };",
        "@::get()",
    ),
    (
        "struct @_type { long member; @_type(); } ;\n@_type::@_type() : member{$} {}\nstatic @_type @;",
        "@.member",
    ),
    (
        "typedef struct { long first, second; } @_type;\n@_type @ = {$, $};",
        "@.second",
    ),
    (
        "std::map<std::string, std::vector<long>> @ = {{\"a rather long key\", {$, $}}};",
        "@[\"a rather long key\"][1]",
    ),
    (
        "long @ = (std::string{\"one piece of text\"} + \"and then \" \"another\").size() + $;",
        "@",
    ),
    (
        "long @ = [](long first, long second) { return first - second; }($, $);",
        "@",
    ),
    (
        "long @ = std::string(\"a chain of calls\").append(\"one\").append(\"two\").substr(3).size();",
        "@",
    ),
    (
        "struct @_type { long member = $; ~@_type() { printf(\"@ ends at %ld\\n\", member); } } @;",
        "@.member",
    ),
];

/// `!` is any variable.
const STATEMENTS: [&str; 8] = [
    "! += $;",
    "! = $ > $ ? $ : $;",
    "REPEAT(index, 3) ! += index;",
    "if ($ > $ and $ < $) ! -= 1; else if ($ > 50) { ! += 2; } else ! += 3;",
    "do ! += 1; while (pure(0));",
    "try { throw $; } catch (int) { ! = 0; } catch (long thrown) { ! = thrown; }",
    "for (long each : {$, $}) ! += each;",
    "switch ($ & 1) { case 0: ! += 1; break; default: ! += 2; }",
];

pub(crate) enum Item {
    Definition(String),
    Statement(String),
}

struct Generator {
    random: Rng,
    variables: Vec<String>,
}

impl Generator {
    fn variable(&mut self) -> String {
        self.variables[self.random.usize(..self.variables.len())].clone()
    }

    fn fill(&mut self, pattern: &str, name: &str) -> String {
        let (mut text, mut is_quoted) = (String::new(), false);
        for letter in pattern.chars() {
            is_quoted ^= letter == '"';
            let number = self.random.u32(1..100);
            match letter {
                '@' => text += name,
                _ if is_quoted => text.push(letter),
                '%' => text += &format!("{number}L"),
                '$' => {
                    text += &format!(
                        "pure({} * 3 + {number} - {})",
                        self.variable(),
                        self.variable()
                    )
                }
                '!' => text += &self.variable(),
                _ => text.push(letter),
            }
        }
        text
    }
}

/// The items that follow [`PREAMBLE`]. In the end they print every variable.
pub(crate) fn program(seed: u64) -> Vec<Item> {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        variables: vec!["origin".into()],
    };
    let start = "long origin = 7;\nlong pure(long value) { return value % 97; }";
    let mut items = vec![Item::Definition(start.into())];
    for number in 0..16 {
        let name = format!(
            "{}_{number}",
            &"a_name_of_some_length"[..generator.random.usize(1..22)].trim_end_matches('_')
        );
        if generator.random.u8(..3) == 0 {
            let pattern = STATEMENTS[generator.random.usize(..STATEMENTS.len())];
            items.push(Item::Statement(generator.fill(pattern, &name)));
        } else {
            let (pattern, variable) = DEFINITIONS[generator.random.usize(..DEFINITIONS.len())];
            items.push(Item::Definition(generator.fill(pattern, &name)));
            generator.variables.push(variable.replace('@', &name));
        }
    }
    let print = |variable| Item::Statement(format!("printf(\"%ld\\n\", {variable});"));
    items.extend(generator.variables.iter().map(print));
    items
}

pub(crate) fn as_script(items: &[Item]) -> String {
    let line = |(Item::Definition(text) | Item::Statement(text)): &Item| format!("{text}\n");
    items.iter().map(line).collect()
}

/// Each statement is an initialiser, so that it keeps its turn.
pub(crate) fn as_file(items: &[Item]) -> String {
    let line = |(number, item): (usize, &Item)| match item {
        Item::Definition(text) => format!("{text}\n"),
        Item::Statement(text) => format!("int turn_{number} = ([] {{ {text} }}(), 0);\n"),
    };
    let body: String = items.iter().enumerate().map(line).collect();
    format!("{PREAMBLE}{body}int main() {{}}\n")
}
