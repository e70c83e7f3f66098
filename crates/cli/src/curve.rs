//! The learning curve as an SVG picture.

use std::fmt::Write;

use trodden::Scores;

const WIDTH: f32 = 760.0;
const HEIGHT: f32 = 400.0;
/// The plot's left, top, right and bottom.
const PLOT: [f32; 4] = [56.0, 56.0, 580.0, 344.0];
const LINE_HEIGHT: f32 = 16.0;

type Series = (&'static str, &'static str, fn(&Scores) -> f32);
const SERIES: [Series; 3] = [
    ("step success", "#0b62b4", |scores| scores.step_success),
    ("sure steps", "#b85c00", |scores| scores.sure_share),
    ("task success", "#2b7a3d", |scores| scores.task_success),
];

pub fn draw(title: &str, curve: &[(usize, Scores)]) -> Result<String, std::fmt::Error> {
    let [left, top, right, bottom] = PLOT;
    let most = curve.iter().map(|(runs, _)| *runs).max().unwrap_or(0).max(1);
    let x = |runs: usize| left + (right - left) * runs as f32 / most as f32;
    let y = |percent: f32| bottom - (bottom - top) * percent / 100.0;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13" fill="#333">"##
    );
    writeln!(svg, r#"<title>{title}</title><rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(svg, r#"<text x="{left}" y="30" font-size="16" font-weight="bold">{title}</text>"#)?;
    for percent in (0..=100).step_by(20) {
        let y = y(percent as f32);
        writeln!(
            svg,
            r##"<path d="M{left} {y}H{right}" stroke="#ddd"/><text x="{}" y="{}" text-anchor="end">{percent}%</text>"##,
            left - 8.0,
            y + 4.0
        )?;
    }
    let round_steps = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    for runs in (0..=most).step_by(round_steps.into_iter().find(|step| most / step <= 7).unwrap_or(1)) {
        writeln!(svg, r#"<text x="{:.1}" y="{}" text-anchor="middle">{runs}</text>"#, x(runs), bottom + 20.0)?;
    }
    writeln!(
        svg,
        r#"<text x="{}" y="{}" text-anchor="middle">runs learned</text>"#,
        (left + right) / 2.0,
        bottom + 42.0
    )?;

    let last = |read: fn(&Scores) -> f32| curve.last().map_or(0.0, |(_, scores)| read(scores));
    let mut series = SERIES;
    series.sort_by(|one, other| last(other.2).total_cmp(&last(one.2)));
    let mut label_y = 0.0_f32;
    for (name, colour, read) in series {
        let points: Vec<String> =
            curve.iter().map(|(runs, scores)| format!("{:.1},{:.1}", x(*runs), y(read(scores)))).collect();
        writeln!(
            svg,
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2" stroke-linejoin="round"/>"#,
            points.join(" ")
        )?;
        label_y = (y(last(read)) + 4.0).max(label_y + LINE_HEIGHT);
        writeln!(
            svg,
            r#"<text x="{}" y="{label_y:.1}" fill="{colour}">{name} {:.1}%</text>"#,
            right + 10.0,
            last(read)
        )?;
    }
    Ok(svg + "</svg>\n")
}
