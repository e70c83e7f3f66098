//! An app's runs as figures and as a curve.

use maud::{Markup, html};
use trodden::RunTally;

const WIDTH: f32 = 480.0;
const HEIGHT: f32 = 150.0;
/// The left, top, right and bottom of the area that lines are drawn in.
const AREA: [f32; 4] = [40.0, 10.0, WIDTH - 10.0, HEIGHT - 24.0];
const POINTS: usize = 60;

fn share(part: usize, whole: usize) -> Option<f32> {
    (whole > 0).then(|| part as f32 / whole as f32)
}

/// Runs without a verdict count neither way.
fn success(runs: &[RunTally]) -> Option<f32> {
    share(
        runs.iter().filter(|run| run.success == Some(true)).count(),
        runs.iter().filter(|run| run.success.is_some()).count(),
    )
}

fn unaided(runs: &[RunTally]) -> Option<f32> {
    share(runs.iter().map(|run| run.unaided).sum(), runs.iter().map(|run| run.steps).sum())
}

fn percent(share: Option<f32>) -> String {
    share.map_or("–".to_owned(), |share| format!("{:.0}%", 100.0 * share))
}

pub fn figures(runs: &[RunTally]) -> Markup {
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
pub fn curve(runs: &[RunTally]) -> Markup {
    let ([left, top, right, bottom], window) = (AREA, (runs.len() / 10).max(5));
    let points = runs.len().saturating_sub(1).clamp(1, POINTS);
    let height = |share: f32| bottom - share * (bottom - top);
    let line = |figure: fn(&[RunTally]) -> Option<f32>| {
        let point = |point: usize| {
            let end = 1 + point * runs.len().saturating_sub(1) / points;
            let share = figure(runs.get(
                end.saturating_sub(window).min(runs.len().saturating_sub(window))..end.max(window).min(runs.len()),
            )?)?;
            Some(format!("{:.1},{:.1} ", left + (right - left) * point as f32 / points as f32, height(share)))
        };
        (0..=points).filter_map(point).collect::<String>()
    };
    let latest = &runs[runs.len().saturating_sub(window)..];
    let words = format!(
        "Learning curve. Of the last {} runs, {} succeeded and {} of the steps came from memory.",
        latest.len(),
        percent(success(latest)),
        percent(unaided(latest))
    );
    html! {
        svg.curve viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(words) {
            title { (words) }
            @for share in [0.0, 0.5, 1.0] {
                line.grid x1=(left) x2=(right) y1=(height(share)) y2=(height(share)) {}
                text x=(left - 6.0) y=(height(share) + 4.0) text-anchor="end" { (percent(Some(share))) }
            }
            text x=(left) y=(HEIGHT - 5.0) { "first run" }
            text x=(right) y=(HEIGHT - 5.0) text-anchor="end" { "run " (runs.len()) }
            polyline.first points=(line(success)) {}
            polyline.second points=(line(unaided)) {}
        }
    }
}
