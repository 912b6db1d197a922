//! A source file that is compiled on its own.

use warplit_base::cache::{self, Cache};
use warplit_base::records::InputId;

use crate::flags::Flags;
use crate::options::CompilerOptions;
use crate::pair::{CompileError, CompilerSource, Compilers, Outputs};
use crate::protocol::{Environment, Input, Mode};

/// A file, and how to compile it.
#[derive(Clone, Debug)]
pub struct Unit {
    /// As `__FILE__` and the diagnostics give it.
    pub path: String,
    /// With the file's language.
    pub options: CompilerOptions,
    /// The level for host code.
    pub optimization: u8,
    /// Whether source lines in its diagnostics have colours.
    pub color: bool,
}

/// The number that sets the statics of a linked file apart. It is far above any input's, and the
/// same in every run, so that the code does not depend on what came before.
pub fn file_id(path: &str) -> InputId {
    let digest = cache::key("file", &std::path::absolute(path).ok());
    let start = digest.as_bytes().first_chunk().copied().unwrap_or_default();
    InputId(u64::from_le_bytes(start) >> 16 | 1 << 48)
}

impl Unit {
    /// Compiles it for each side, with compilers of its own. `script` has the target.
    pub fn compile(
        &self,
        server: &dyn CompilerSource,
        script: &Flags,
        cache: Option<&Cache>,
    ) -> Result<Outputs, CompileError> {
        let (flags, lead) = script.for_unit(&self.options);
        let opening = Compilers::start(server, &flags, cache, &[])?;
        let Some(mut compilers) = opening.compilers else {
            return Ok(opening.outputs);
        };
        if let Some(rest) = opening.rest {
            let outputs = compilers.compile(rest)?;
            if outputs.iter().any(|(_, output)| output.report.failed) {
                return Ok(outputs);
            }
        }
        let mut outputs = compilers.compile(Input {
            id: file_id(&self.path),
            name: self.path.clone(),
            first_line: 1,
            text: lead.into_bytes(),
            mode: Mode::Unit,
            optimization: self.optimization,
            color: self.color,
            environment: Some(Environment {
                folder: std::env::current_dir()?.into(),
                variables: Vec::new(),
            }),
            ..Input::default()
        })?;
        for (_, output) in &mut outputs {
            output.package.file = Some(self.path.clone());
        }
        Ok(outputs)
    }
}
