use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use trodden::{EvaluateOptions, Evaluation, Scores};

use super::next::Precision;
use crate::failure::{Failure, Result};
use crate::output::{self, count};
use crate::settings::Settings;

/// Measure memory on recorded runs
///
/// It learns some runs and asks for every step of others, or goes through one stream in order, testing each run
/// and then learning it. It works in a temporary store and leaves yours as it is.
#[derive(clap::Args)]
pub struct Eval {
    /// The runs to learn from
    #[arg(long, num_args = 1.., value_name = "FILE", requires = "test", required_unless_present = "stream")]
    learn: Vec<PathBuf>,
    /// The runs to test on
    #[arg(long, num_args = 1.., value_name = "FILE", requires = "learn")]
    test: Vec<PathBuf>,
    /// The runs to test and then learn, in order
    #[arg(long, num_args = 1.., value_name = "FILE", conflicts_with_all = ["learn", "test"])]
    stream: Vec<PathBuf>,
    /// Measure again with each part of the method left out
    #[arg(long)]
    ablations: bool,
    /// Draw the learning curve into this SVG file
    #[arg(long, value_name = "FILE")]
    curve: Option<PathBuf>,
    #[command(flatten)]
    precision: Precision,
}

impl Eval {
    pub fn run(self, settings: &Settings) -> Result {
        let options = EvaluateOptions::default()
            .next(self.precision.options()?)
            .ablations(self.ablations)
            .curve(self.curve.is_some());
        let tests = if self.learn.is_empty() { &self.stream } else { &self.test };
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("measuring {wide_bar} {percent:>3}%").expect("a fixed template"));
        let evaluation = settings.open_for_matching()?.evaluate(&self.learn, tests, &options, |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        });
        bar.finish_and_clear();
        let evaluation = evaluation?;
        let printed = if settings.json { output::json(&evaluation) } else { output::lines(report(&evaluation)) };
        if let Some(path) = &self.curve {
            let title = if self.learn.is_empty() {
                "All tasks so far, as memory grows"
            } else {
                "The test runs, as memory grows"
            };
            let picture = crate::curve::draw(title, &evaluation.curve).map_err(std::io::Error::other)?;
            std::fs::write(path, picture).map_err(|error| {
                Failure::new(
                    format!("{}: {error}", path.display()),
                    "give --curve a file in a folder that you may write to",
                )
            })?;
        }
        printed
    }
}

fn report(evaluation: &Evaluation) -> Vec<String> {
    let (scores, quality) = (&evaluation.scores, &evaluation.quality);
    let row = |name: &str, scores: &Scores| {
        let figures = [
            scores.element_accuracy,
            scores.operation_f1,
            scores.step_success,
            scores.task_success,
            scores.sure_share,
            scores.sure_precision,
            scores.calibration_error,
        ];
        [name.to_owned()].into_iter().chain(figures.map(|figure| format!("{figure:.1}"))).collect::<Vec<_>>()
    };
    let header = ["percent", "element", "operation F1", "step", "task", "sure", "sure right", "calibration error"]
        .map(str::to_owned)
        .to_vec();
    let ablations = evaluation.ablations.iter().map(|(name, scores)| row(name, scores));
    let rows: Vec<Vec<String>> = [header, row("whole method", scores)].into_iter().chain(ablations).collect();
    let facts = [
        ("workflows an app", format!("{:.1}", quality.workflows_per_app)),
        ("overlap between workflows", format!("{:.1}%", quality.overlap)),
        ("steps covered by workflows", format!("{:.1}%", quality.coverage)),
        ("tasks that use a recalled workflow", format!("{:.1}%", quality.utility)),
        ("elements named by recall", format!("{:.1}%", quality.elements_recalled)),
        ("prompt tokens a task", quality.prompt_tokens.to_string()),
    ];
    let heading = format!(
        "Learned {}; tested {} of {}.",
        count(evaluation.learned, "run"),
        count(scores.steps, "step"),
        count(scores.tasks, "successful run")
    );
    [
        vec![heading, String::new()],
        output::table(&rows, ""),
        vec![String::new()],
        output::table(&facts.map(|(name, figure)| vec![name.to_owned(), figure]), ""),
    ]
    .concat()
}
