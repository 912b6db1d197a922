//! `.link`, and the files of `warplit run`.

use std::path::{Path, PathBuf};

use warplit_base::records::Place;
use warplit_host::Binary;

use super::Session;
use super::loading::{Found, find};
use crate::engine::{Client, Engine, LinkedFile, Outcome};
use crate::reporter::Reporter;

fn identity(file: &LinkedFile) -> PathBuf {
    file.path()
        .canonicalize()
        .unwrap_or_else(|_| file.path().into())
}

impl Session<'_> {
    /// A file that is linked already is taken back first, and with it all that came after.
    pub(super) fn link(&mut self, engine: &mut Engine, names: &[String], place: &Place) -> Outcome {
        let files = self.files_to_link(engine, names, place)?;
        let identities: Vec<_> = files.iter().map(identity).collect();
        for path in &identities {
            self.take_back(engine, path, place);
        }
        let label = format!("{}link {}", self.options.meta_prefix, names.join(" "));
        self.exporting(|export| export.files.extend(files.iter().cloned()));
        let id = engine.link(self, &files, &label, place)?;
        identities
            .iter()
            .for_each(|path| engine.journal().add_loaded(id, path));
        Ok(())
    }

    pub(crate) fn files_to_link(
        &mut self,
        engine: &Engine,
        names: &[String],
        place: &Place,
    ) -> Outcome<Vec<LinkedFile>> {
        let (mut files, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for name in names {
            let file = self.file_to_link(engine, name);
            let file =
                file.map_err(|why| self.error(place, &format!("cannot link {name}: {why}")))?;
            // A linker's command may well name a library twice.
            match (seen.insert(identity(&file)), &file) {
                (true, _) => files.push(file),
                (false, LinkedFile::Binary(Binary::Archive | Binary::SharedLibrary, _)) => {}
                (false, _) => return Err(self.error(place, &format!("{name} is named twice"))),
            }
        }
        Ok(files)
    }

    fn file_to_link(
        &self,
        engine: &Engine,
        name: &str,
    ) -> Result<LinkedFile, Box<dyn std::error::Error>> {
        let is_here = Path::new(name).is_file();
        // A program's files are where its command line says, as under nvcc.
        let found = find(engine, name).filter(|_| is_here || self.options.program.is_none());
        match found.ok_or("there is no such file")? {
            Found::Binary(kind, _) if is_here && kind != Binary::SharedLibrary => {
                Ok(LinkedFile::Binary(kind, name.into()))
            }
            Found::Binary(kind, path) => Ok(LinkedFile::Binary(kind, path)),
            Found::Source(path) => {
                let path = if is_here { Path::new(name) } else { &path };
                let mut unit = self.options.unit(path, engine.has_device_side())?;
                unit.color = Reporter::wants_color();
                Ok(LinkedFile::Source(Box::new(unit)))
            }
        }
    }
}
