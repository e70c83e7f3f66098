use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use trodden::{EvaluateOptions, Evaluation, Role, Scores};

use super::next::Precision;
use crate::curve::{Chart, draw};
use crate::failure::Result;
use crate::models::ModelOptions;
use crate::output::{self, count};
use crate::settings::Settings;

/// Measure memory on recorded runs
///
/// It learns some runs and asks for every step of others, or goes through one stream in order, testing each run
/// and then learning it. It works in a temporary store and leaves yours as it is.
#[derive(clap::Args)]
pub struct Eval {
    /// The runs to learn from
    #[arg(long, num_args = 1.., value_name = "FILE", requires = "test", required_unless_present_any = ["stream", "judge"])]
    learn: Vec<PathBuf>,
    /// The runs to test on
    #[arg(long, num_args = 1.., value_name = "FILE", requires = "learn")]
    test: Vec<PathBuf>,
    /// The runs to test and then learn, in order
    #[arg(long, num_args = 1.., value_name = "FILE", conflicts_with_all = ["learn", "test"])]
    stream: Vec<PathBuf>,
    /// The runs with known outcomes to measure the judge's model on
    #[arg(long, num_args = 1.., value_name = "FILE", conflicts_with_all = ["learn", "test", "stream", "ablations", "curve"])]
    judge: Vec<PathBuf>,
    /// Measure again with each part of the method left out
    #[arg(long)]
    ablations: bool,
    /// Draw the learning curve into this SVG file
    #[arg(long, value_name = "FILE")]
    curve: Option<PathBuf>,
    #[command(flatten)]
    precision: Precision,
    #[command(flatten)]
    models: ModelOptions,
}

impl Eval {
    fn measure_judge(&self, settings: &Settings) -> Result {
        let (memory, bar) =
            (self.models.attach(settings.open()?, settings, &[Role::Judge], true)?, ProgressBar::new_spinner());
        let scores = memory
            .evaluate_judge(&self.judge, |scores| bar.set_message(format!("judged {}", count(scores.runs, "run"))));
        bar.finish_and_clear();
        let scores = scores?;
        let lines = [
            format!("Judged {}, of which {} had succeeded.", count(scores.runs, "run"), scores.successes),
            format!(
                "It called {} a success: precision {:.1}%, recall {:.1}%.",
                scores.accepted, scores.precision, scores.recall
            ),
            format!(
                "It couldn't tell for {} and gave no usable reply for {}, in {}.",
                scores.unsure,
                scores.unusable,
                count(scores.tokens, "token")
            ),
        ];
        if settings.json { output::json(&scores) } else { output::lines(lines) }
    }

    pub fn run(self, settings: &Settings) -> Result {
        if !self.judge.is_empty() {
            return self.measure_judge(settings);
        }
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
            let line = |name, read: fn(&Scores) -> f32| {
                (name, evaluation.curve.iter().map(|(runs, scores)| (*runs, read(scores))).collect())
            };
            let lines = vec![
                line("step success", |scores| scores.step_success),
                line("sure steps", |scores| scores.sure_share),
                line("task success", |scores| scores.task_success),
            ];
            draw(path, "runs learned", &[Chart { title, is_percent: true, lines }])?;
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
    let pages = evaluation.pages.iter().flat_map(|pages| {
        let figures = [
            ("pruned page, as a share of the raw tree", pages.page_share),
            ("elements that it holds", pages.elements_kept),
            ("alerts that it holds", pages.alerts_kept),
            ("answers that it holds", pages.answers_kept),
        ];
        let counts = [1].into_iter().chain(pages.counted);
        figures
            .into_iter()
            .zip(counts)
            .filter(|(_, count)| *count > 0)
            .map(|((name, figure), _)| (name, format!("{figure:.1}%")))
    });
    let facts: Vec<Vec<String>> =
        facts.into_iter().chain(pages).map(|(name, figure)| vec![name.to_owned(), figure]).collect();
    let heading = format!(
        "Learned {}; tested {} of {}.",
        count(evaluation.learned, "run"),
        count(scores.steps, "step"),
        count(scores.tasks, "successful run")
    );
    [vec![heading, String::new()], output::table(&rows, ""), vec![String::new()], output::table(&facts, "")].concat()
}
