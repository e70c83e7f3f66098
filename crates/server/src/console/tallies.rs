//! An app's runs as figures and as a curve.

use maud::{Markup, html};
use trodden::RunRow;
use trodden_page::run::Standing;

use crate::access::Caller;
use crate::chart::Chart;
use crate::fault::Result;

const WIDTH: f32 = 540.0;
const HEIGHT: f32 = 150.0;
const POINTS: usize = 60;

/// An app's runs, the last learned first. A taught wording, which is kept as a success without steps, is left out.
pub fn runs_of(caller: &Caller, app: &str) -> Result<Vec<RunRow>> {
    Ok(caller.memory.newest_runs(
        Some(app),
        |run| run.steps > 0 || !run.tools.is_empty() || run.standing != Standing::Succeeded,
        0..usize::MAX,
    )?)
}

fn share(part: usize, whole: usize) -> Option<f32> {
    (whole > 0).then(|| part as f32 / whole as f32)
}

/// Runs without a verdict count neither way.
pub fn success(runs: &[RunRow]) -> Option<f32> {
    share(
        runs.iter().filter(|run| run.standing == Standing::Succeeded).count(),
        runs.iter().filter(|run| run.standing != Standing::Unjudged).count(),
    )
}

fn unaided(runs: &[RunRow]) -> Option<f32> {
    share(runs.iter().map(|run| run.unaided).sum(), runs.iter().map(|run| run.steps).sum())
}

pub fn percent(share: Option<f32>) -> String {
    share.map_or("–".to_owned(), |share| format!("{:.0}%", 100.0 * share))
}

pub fn figures(runs: &[RunRow]) -> Markup {
    html! {
        dl.figures {
            div { dt { "Runs" } dd { (runs.len()) } }
            @for (name, class, share) in [("Succeeded", "first", success(runs)), ("Steps from memory", "second", unaided(runs))] {
                div {
                    dt { span.key.(class) {} (name) }
                    dd {
                        (percent(share))
                        svg.meter viewBox="0 0 100 4" preserveAspectRatio="none" aria-hidden="true" {
                            rect.track width="100" height="4" {}
                            rect.(class) width=(100.0 * share.unwrap_or_default()) height="4" {}
                        }
                    }
                }
            }
        }
    }
}

/// Each point is the share among the runs just before it.
pub fn curve(newest_first: &[RunRow]) -> Markup {
    let runs: Vec<RunRow> = newest_first.iter().rev().cloned().collect();
    let (window, points) = ((runs.len() / 10).max(5), runs.len().saturating_sub(1).clamp(1, POINTS));
    let line = |figure: fn(&[RunRow]) -> Option<f32>| {
        let point = |point: usize| {
            let end = 1 + point * runs.len().saturating_sub(1) / points;
            let start = end.saturating_sub(window).min(runs.len().saturating_sub(window));
            Some((end, 100.0 * figure(runs.get(start..end.max(window).min(runs.len()))?)?))
        };
        (0..=points).filter_map(point).collect()
    };
    let latest = &runs[runs.len().saturating_sub(window)..];
    let words = format!(
        "Learning curve. Of the last {} runs, {} succeeded and {} of the steps came from memory.",
        latest.len(),
        percent(success(latest)),
        percent(unaided(latest))
    );
    let chart = Chart {
        title: &words,
        is_percent: true,
        lines: vec![("succeeded", line(success)), ("from memory", line(unaided))],
    };
    html! {
        svg.curve viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(words) {
            title { (words) }
            (chart.plot(WIDTH, HEIGHT))
        }
    }
}
