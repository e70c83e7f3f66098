//! Measuring memory on recorded runs, in a store of its own.

mod judge;
mod pages;
mod quality;
mod tally;
mod trial;

use std::collections::BTreeMap;
use std::path::Path;

use self::trial::Pool;
pub use judge::JudgeScores;
pub use pages::PageFigures;
pub use quality::Quality;
use serde::Serialize;
pub use tally::Scores;
use trodden_advice::suggest::{Ablation, Settings};
use trodden_page::redact::app_of;
use trodden_page::{Redacted, redact};

use self::pages::Pages;
use self::quality::Usage;
use self::tally::Tally;
use crate::{Error, ErrorKind, Memory, NextOptions, Result, Run};

/// The parts of the runs to learn from after which the learning curve is measured.
const CURVE: [f32; 6] = [0.0, 0.05, 0.15, 0.3, 0.5, 0.75];

/// What to measure besides the scores.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct EvaluateOptions {
    next: NextOptions,
    has_ablations: bool,
    has_curve: bool,
}

impl EvaluateOptions {
    /// How each step is decided.
    #[must_use]
    pub fn next(self, next: NextOptions) -> Self {
        Self { next, ..self }
    }

    /// Whether to measure again with each part of the method left out.
    #[must_use]
    pub fn ablations(self, has_ablations: bool) -> Self {
        Self { has_ablations, ..self }
    }

    /// Whether to test on the way too, for a learning curve. A stream always has one.
    #[must_use]
    pub fn curve(self, has_curve: bool) -> Self {
        Self { has_curve, ..self }
    }
}

/// How well memory did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Evaluation {
    /// How many runs were learned.
    pub learned: usize,
    /// The scores of the whole method.
    #[serde(flatten)]
    pub scores: Scores,
    /// What memory holds, and what recall gives.
    #[serde(flatten)]
    pub quality: Quality,
    /// What a model would be shown of the pages, if the runs have trees.
    pub pages: Option<PageFigures>,
    /// The scores with one part left out, by its name.
    pub ablations: BTreeMap<String, Scores>,
    /// The scores after so many runs were learned. In a stream, each is of all tasks up to then.
    pub curve: Vec<(usize, Scores)>,
}

/// One way of deciding, and its results so far.
struct Variant {
    name: &'static str,
    memory: Memory,
    settings: Settings,
    tally: Tally,
}

struct Bench {
    /// The whole method comes first.
    variants: Vec<Variant>,
    usage: Usage,
    pages: Pages,
    pool: Pool,
    learned: usize,
    curve: Vec<(usize, Scores)>,
    _folder: tempfile::TempDir,
}

#[doc(hidden)]
impl Memory {
    /// Learns some runs and asks for every step of others; or, with none to learn, tests each run and then learns
    /// it, as an agent meets tasks. Only successful runs are scored. It works in a temporary store, with this
    /// memory's embeddings and secrets. `progress` gets the work done and the work in all.
    pub fn evaluate(
        &self,
        learn: &[impl AsRef<Path>],
        test: &[impl AsRef<Path>],
        options: &EvaluateOptions,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Evaluation> {
        let mut bench = Bench::new(self, options)?;
        let (mut count, mut tests) = (0, Vec::new());
        for_each_run(learn, |run| {
            count += 1;
            bench.pool.add(&app_of(&run), &run);
            Ok(())
        })?;
        for_each_run(test, |run| {
            bench.pool.add(&app_of(&run), &run);
            tests.push(redact(run, &self.secrets)?);
            Ok(())
        })?;
        let stops: Vec<usize> = CURVE
            .iter()
            .filter(|_| options.has_curve && count > 0)
            .map(|part| (part * count as f32) as usize)
            .collect();
        let (mut done, total) = (0, count + tests.len() * (1 + stops.len()));
        let mut advance = || {
            done += 1;
            progress(done, total);
        };
        for_each_run(learn, |run| {
            if stops.contains(&bench.learned) {
                let whole = &bench.variants[0];
                let mut tally = Tally::default();
                tests
                    .iter()
                    .inspect(|_| advance())
                    .try_for_each(|test| tally.test(&whole.memory, test, &bench.pool, &whole.settings))?;
                bench.curve.push((bench.learned, tally.scores()));
            }
            advance();
            bench.learn(run)
        })?;
        for test in &tests {
            advance();
            bench.test(test)?;
            if learn.is_empty() {
                bench.note_curve();
                bench.learn(test.run().clone())?;
            }
        }
        if options.has_curve && !learn.is_empty() {
            bench.note_curve();
        }
        bench.finish()
    }
}

/// A figure from part of a file would mislead, so here a run that can't be read is an error.
fn for_each_run(paths: &[impl AsRef<Path>], mut visit: impl FnMut(trodden_page::Run) -> Result<()>) -> Result<()> {
    for path in paths.iter().map(AsRef::as_ref) {
        let unreadable = |error: std::io::Error| {
            Error::new(ErrorKind::Invalid, error.to_string(), "check the path").about(path.display())
        };
        for file in trodden_formats::run_files(path).map_err(unreadable)? {
            for (line, run) in trodden_formats::read_runs(std::fs::File::open(&file).map_err(unreadable)?) {
                run.map_err(Error::from)
                    .and_then(&mut visit)
                    .map_err(|error| error.about(format_args!("{}:{line}", file.display())))?;
            }
        }
    }
    Ok(())
}

impl Bench {
    fn new(template: &Memory, options: &EvaluateOptions) -> Result<Self> {
        let folder = tempfile::tempdir()
            .map_err(|error| Error::new(ErrorKind::Store, error.to_string(), "check the temporary folder"))?;
        let by_words = Memory { secrets: template.secrets.clone(), ..Memory::open(folder.path().join("memory.db"))? };
        let memory =
            Memory { embeddings: template.embeddings.clone(), expectations: Default::default(), ..by_words.clone() };
        let can_embed = template.embeddings.is_some();
        let variant = |name, memory: &Memory, ablation| Variant {
            name,
            memory: memory.clone(),
            settings: Settings { ablation, ..options.next.settings.clone() },
            tally: Tally::default(),
        };
        let mut variants = vec![variant("", &memory, None)];
        if options.has_ablations {
            let ablations = [
                ("flat memory", Ablation::FlatMemory),
                ("raw ids", Ablation::RawIds),
                ("no conditions", Ablation::NoConditions),
                ("no fallback", Ablation::NoFallback),
            ];
            variants.extend(ablations.map(|(name, ablation)| variant(name, &memory, Some(ablation))));
            variants.extend(can_embed.then(|| variant("no embeddings", &by_words, None)));
        }
        Ok(Self {
            variants,
            usage: Usage::default(),
            pages: Pages::default(),
            pool: Pool::default(),
            learned: 0,
            curve: Vec::new(),
            _folder: folder,
        })
    }

    fn learn(&mut self, run: trodden_page::Run) -> Result<()> {
        self.learned += 1;
        self.variants[0].memory.learn(Run(run)).map(drop)
    }

    fn test(&mut self, run: &Redacted) -> Result<()> {
        self.pages.test(run.run());
        self.usage.test(&self.variants[0].memory, run)?;
        self.variants
            .iter_mut()
            .try_for_each(|variant| variant.tally.test(&variant.memory, run, &self.pool, &variant.settings))
    }

    fn note_curve(&mut self) {
        self.curve.push((self.learned, self.variants[0].tally.scores()));
    }

    fn finish(self) -> Result<Evaluation> {
        let (whole, ablated) = (&self.variants[0], &self.variants[1..]);
        if whole.tally.scores().steps == 0 {
            return Err(Error::new(
                ErrorKind::Invalid,
                "no successful run to test has a step on a known element",
                "give runs whose steps have a page and a ref, or a target",
            ));
        }
        Ok(Evaluation {
            learned: self.learned,
            scores: whole.tally.scores(),
            quality: self.usage.quality(&whole.memory)?,
            pages: self.pages.figures(),
            ablations: ablated.iter().map(|variant| (variant.name.to_owned(), variant.tally.scores())).collect(),
            curve: self.curve,
        })
    }
}

/// A share as a percentage with one decimal; 0 of nothing is 0.
fn percent(part: f32, whole: usize) -> f32 {
    (1000.0 * part / whole.max(1) as f32).round() / 10.0
}
