//! Learning from files, folders and streams, one run at a time.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use trodden_formats::Given;
use trodden_page::Outcome;

use crate::memory::now;
use crate::{ErrorKind, Evidence, Memory, Meter, Result, Run};

/// What learning from files did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// The runs that were newly stored.
    pub runs: usize,
    /// The steps of those runs.
    pub steps: usize,
    /// How many of those runs failed.
    pub failed: usize,
    /// Of the new runs, those that only claim a success that their last page denies.
    pub refuted: usize,
    /// How often a model was asked.
    pub model_calls: usize,
    /// The runs that bore out what a model proposed for them.
    pub aided: usize,
    /// For each run about which a model gave no usable reply, why. Such a run is learned by the rules alone.
    pub model_errors: Vec<String>,
    /// The runs that were already stored.
    pub known: usize,
    /// The workflows now in memory.
    pub workflows: usize,
    /// The files that held a tool or a sign-in, each with what it changed.
    pub programs: Vec<crate::Revised>,
    /// The apps that gained runs.
    pub apps: BTreeSet<String>,
    /// The names of the secrets that were masked.
    pub secrets: BTreeSet<String>,
    /// What could not be learned. Everything else was.
    pub skipped: Vec<Remark>,
    /// The steps of other tools' files that could not be carried over into a run that was learned.
    pub notes: Vec<Remark>,
}

/// What the files of other tools may lack.
#[derive(Clone, Debug, Default)]
pub struct LearnOptions(Given);

impl LearnOptions {
    /// The task of runs that have none. It also takes the place of a recording's title.
    #[must_use]
    pub fn task(mut self, task: &str) -> Self {
        self.0.task = Some(task.to_owned());
        self
    }

    /// The app of runs that name none, and of the files of tools.
    #[must_use]
    pub fn app(mut self, app: &str) -> Self {
        self.0.app = Some(app.to_owned());
        self
    }

    /// A person's word on how the runs ended. It outranks what another tool's file says, and not a run's own `outcome`.
    #[must_use]
    pub fn outcome(mut self, success: bool) -> Self {
        self.0.outcome = Some(Outcome { success, evidence: Evidence::Person });
        self
    }
}

/// A run or a file that could not be learned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// The file's path, or `-` for standard input.
    pub file: String,
    /// The line where the run begins, from 1; 0 if the whole file is meant.
    pub line: usize,
    /// The cause and the cure.
    pub reason: String,
}

/// How far learning has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The bytes read so far, as they are stored.
    pub bytes: u64,
    /// The size of all the files, unless one is a stream.
    pub total_bytes: Option<u64>,
    /// What has been done so far. Its `workflows` is only counted at the end.
    pub imported: &'a Imported,
}

struct Import<'a> {
    memory: &'a Memory,
    given: Given,
    /// The time of the files' runs that state none. Newer runs win ties, so it must not depend on how fast they are read.
    began: i64,
    imported: Imported,
    bytes: &'a Cell<u64>,
    total_bytes: Option<u64>,
    report: &'a mut dyn FnMut(Progress),
}

impl Memory {
    /// Learns every run in these files and folders; `-` stands for standard input. A file holds runs as JSON Lines or
    /// a JSON array, plain or packed as .gz or .xz, or is one of another tool. A folder that
    /// [`Memory::export_files`] wrote is restored. A bad run is skipped and the rest is kept, so only a failure of the
    /// store is an error.
    pub fn learn_files(
        &self,
        paths: &[impl AsRef<Path>],
        options: &LearnOptions,
        mut progress: impl FnMut(Progress),
    ) -> Result<Imported> {
        let bytes = Cell::new(0);
        let mut import = Import {
            memory: self,
            given: options.0.clone(),
            began: now(),
            imported: Imported::default(),
            bytes: &bytes,
            total_bytes: None,
            report: &mut progress,
        };
        let mut files: Vec<PathBuf> = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let programs = crate::programs::program_files(path, options.0.app.as_deref())?;
            if crate::files::is_copy(path) {
                self.restore_files(path, &mut import.imported)?;
            } else if programs.is_empty() {
                files.extend(import.files(path));
            } else if path.is_dir() {
                files.extend(trodden_formats::run_files(path).unwrap_or_default());
            }
            programs.iter().try_for_each(|(file, text)| import.program(file, text))?;
        }
        import.total_bytes = files
            .iter()
            .map(|file| file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len()))
            .sum();
        for file in &files {
            let name = file.display().to_string();
            match File::open(file) {
                _ if name == "-" => import.read(&name, io::stdin().lock())?,
                Ok(opened) => import.read(&name, opened)?,
                Err(error) => import.skip(&name, 0, format!("can't open it: {error}")),
            }
        }
        import.finish()
    }
}

impl Imported {
    pub(crate) fn count(&mut self, learned: crate::Learned) {
        if !learned.is_new {
            self.known += 1;
            return;
        }
        self.runs += 1;
        self.steps += learned.steps;
        self.failed += usize::from(!learned.success);
        self.refuted += usize::from(learned.is_refuted);
        self.model_calls += learned.model_calls;
        self.aided += usize::from(learned.is_aided);
        self.model_errors.extend(learned.model_error);
        self.apps.insert(learned.app);
        self.secrets.extend(learned.secrets);
    }
}

impl Import<'_> {
    fn program(&mut self, file: &Path, text: &str) -> Result<()> {
        match self.memory.learn_program(text) {
            Ok(revised) => self.imported.programs.push(revised),
            Err(error) if error.kind() == crate::ErrorKind::Store => return Err(error),
            Err(error) => self.skip(&file.display().to_string(), 0, error.to_string()),
        }
        Ok(())
    }

    fn files(&mut self, path: &Path) -> Vec<PathBuf> {
        let reason = match trodden_formats::run_files(path) {
            _ if path == Path::new("-") => return vec![path.to_owned()],
            Ok(files) if !files.is_empty() => return files,
            Ok(_) => {
                "the folder holds no .jsonl, .ndjson, .json or .side file, trace.zip or session.md; name a file with another ending by itself"
                    .to_owned()
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                "there is no such file or folder; check the path".to_owned()
            }
            Err(error) => format!("can't open it: {error}"),
        };
        self.skip(&path.display().to_string(), 0, reason);
        Vec::new()
    }

    fn read(&mut self, name: &str, source: impl Read) -> Result<()> {
        let mut entries =
            trodden_formats::read_entries(Counted { source, bytes: self.bytes }, self.given.clone()).peekable();
        if entries.peek().is_none() {
            self.imported.notes.push(Remark { file: name.to_owned(), line: 0, reason: "it is empty".to_owned() });
        }
        for (line, entry) in entries {
            // Standard input may stay open for days.
            let at = if name == "-" { now() } else { self.began };
            match entry.map_err(crate::Error::from).and_then(|entry| {
                Ok((self.memory.learn_as(Run(entry.run), at, None, &mut Meter::default())?, entry.notes))
            }) {
                Ok((learned, notes)) => {
                    let notes =
                        notes.into_iter().filter(|_| learned.is_new).map(|reason| self.memory.secrets.mask(&reason));
                    self.imported.notes.extend(notes.map(|reason| Remark { file: name.to_owned(), line, reason }));
                    self.imported.count(learned);
                }
                Err(error) if matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Conflict) => {
                    self.skip(
                        name,
                        line,
                        error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}")),
                    );
                }
                Err(error) => return Err(error.about(format_args!("while storing {name}:{line}"))),
            }
            (self.report)(Progress {
                bytes: self.bytes.get(),
                total_bytes: self.total_bytes,
                imported: &self.imported,
            });
        }
        Ok(())
    }

    fn skip(&mut self, file: &str, line: usize, reason: String) {
        self.imported.skipped.push(Remark { file: file.to_owned(), line, reason });
    }

    fn finish(self) -> Result<Imported> {
        Ok(Imported { workflows: self.memory.reader()?.listed_workflows()?, ..self.imported })
    }
}

struct Counted<'a, R> {
    source: R,
    bytes: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer).inspect(|&count| self.bytes.set(self.bytes.get() + count as u64))
    }
}
