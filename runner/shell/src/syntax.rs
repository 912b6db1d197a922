//! A parsed RUN line.

use std::rc::Rc;

/// One RUN line, or what is inside a subshell or a command substitution.
#[derive(Debug, Default)]
pub(crate) struct CommandList {
    pub(crate) pipelines: Vec<Pipeline>,
    /// Whether bash would read some character of the line differently.
    pub(crate) has_bash_syntax: bool,
    /// The name of some syntax in the line that other shells would act on, and this one does not.
    pub(crate) taken_as_text: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(crate) connector: Connector,
    pub(crate) commands: Vec<SimpleCommand>,
}

/// What stands before a pipeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Connector {
    Always,
    And,
    Or,
    Background,
}

#[derive(Debug, Default)]
pub(crate) struct SimpleCommand {
    /// Before a subshell, only `not` and `!`.
    pub(crate) words: Vec<Word>,
    pub(crate) subshell: Option<Rc<CommandList>>,
    pub(crate) redirects: Vec<Redirect>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    pub(crate) text: String,
    /// The word as a glob, with its quoted parts escaped, if it has an unquoted `*` or `?`.
    pub(crate) glob: Option<String>,
    pub(crate) substitutions: Vec<Substitution>,
    /// Whether it holds a command's output, in which `%{readfile:...}` is only text.
    pub(crate) is_final: bool,
}

/// `$(...)` or backticks, and where in its word the output goes.
#[derive(Clone, Debug)]
pub(crate) struct Substitution {
    pub(crate) list: Rc<CommandList>,
    pub(crate) is_quoted: bool,
    pub(crate) text_offset: usize,
    pub(crate) glob_offset: usize,
}

#[derive(Debug)]
pub(crate) struct Redirect {
    pub(crate) descriptor: Option<u32>,
    /// `<`, `>`, `>>`, `>&`, `&>`, `&>>`, `<&` or `<<`.
    pub(crate) operator: &'static str,
    pub(crate) target: Word,
}

impl SimpleCommand {
    pub(crate) fn has_no_name(&self) -> bool {
        let is_negation = |word: &Word| ["not", "!"].contains(&&*word.text);
        self.subshell.is_none() && self.words.iter().all(is_negation)
    }
}

impl CommandList {
    /// Whether it starts another shell, which may act on what this one takes as text.
    pub(crate) fn starts_a_shell(&self) -> bool {
        let commands = self
            .pipelines
            .iter()
            .flat_map(|pipeline| &pipeline.commands);
        commands.flat_map(|command| &command.words).any(|word| {
            let name = word.text.rsplit('/').next().unwrap_or_default();
            ["sh", "bash", "dash", "zsh"].contains(&name)
        })
    }
}
