//! Line charts as an SVG picture, one below the other.

use std::fmt::Write;
use std::path::Path;

use crate::failure::{Failure, Result};

const WIDTH: f32 = 760.0;
/// A plot's left and right, and the room above and below it.
const SIDES: (f32, f32) = (64.0, 580.0);
const MARGINS: (f32, f32) = (52.0, 30.0);
const LINE_HEIGHT: f32 = 16.0;
const COLOURS: [&str; 3] = ["#0b62b4", "#b85c00", "#2b7a3d"];

pub struct Chart<'a> {
    pub title: &'a str,
    pub is_percent: bool,
    /// Each line's name and points.
    pub lines: Vec<(&'a str, Vec<(usize, f32)>)>,
}

/// A round distance that cuts a range into at most this many parts.
fn spacing(range: usize, parts: usize) -> usize {
    let round = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    round.into_iter().find(|step| range.div_ceil(*step) <= parts).unwrap_or(1)
}

/// `across` says what the horizontal axis counts.
pub fn draw(path: &Path, across: &str, charts: &[Chart]) -> Result<()> {
    let height = if charts.len() == 1 { 380.0 } else { 200.0 };
    let bottom = height * charts.len() as f32 + 24.0;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom}" font-family="sans-serif" font-size="13" fill="#333"><rect width="100%" height="100%" fill="white"/>"##
    );
    for (number, chart) in charts.iter().enumerate() {
        chart.write(&mut svg, number as f32 * height, height).map_err(std::io::Error::other)?;
    }
    svg += &format!(
        r#"<text x="{}" y="{}" text-anchor="middle">{across}</text></svg>"#,
        (SIDES.0 + SIDES.1) / 2.0,
        bottom - 12.0
    );
    std::fs::write(path, svg + "\n").map_err(|error| {
        Failure::new(format!("{}: {error}", path.display()), "give --curve a file in a folder that you may write to")
    })
}

impl Chart<'_> {
    fn write(&self, svg: &mut String, offset: f32, height: f32) -> std::fmt::Result {
        let ((left, right), top, bottom) = (SIDES, offset + MARGINS.0, offset + height - MARGINS.1);
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let most = points().map(|(count, _)| *count).max().unwrap_or(0).max(1);
        let highest = if self.is_percent {
            100
        } else {
            points().map(|(_, value)| value.ceil() as usize).max().unwrap_or(0).max(1)
        };
        let (step, unit) = (spacing(highest, 5), if self.is_percent { "%" } else { "" });
        let x = |count: usize| left + (right - left) * count as f32 / most as f32;
        let y = |value: f32| bottom - (bottom - top) * value / highest.next_multiple_of(step) as f32;
        writeln!(
            svg,
            r#"<text x="{left}" y="{}" font-size="16" font-weight="bold">{}</text>"#,
            offset + 30.0,
            self.title
        )?;
        for value in (0..=highest.next_multiple_of(step)).step_by(step) {
            let y = y(value as f32);
            writeln!(
                svg,
                r##"<path d="M{left} {y}H{right}" stroke="#ddd"/><text x="{}" y="{}" text-anchor="end">{value}{unit}</text>"##,
                left - 8.0,
                y + 4.0
            )?;
        }
        for count in (0..=most).step_by(spacing(most, 7)) {
            writeln!(svg, r#"<text x="{:.1}" y="{}" text-anchor="middle">{count}</text>"#, x(count), bottom + 20.0)?;
        }
        let last = |points: &[(usize, f32)]| points.last().map_or(0.0, |(_, value)| *value);
        let mut lines: Vec<_> = self.lines.iter().zip(COLOURS).collect();
        lines.sort_by(|(one, _), (other, _)| last(&other.1).total_cmp(&last(&one.1)));
        let mut label = 0.0_f32;
        for ((name, points), colour) in lines {
            let places: Vec<String> =
                points.iter().map(|(count, value)| format!("{:.1},{:.1}", x(*count), y(*value))).collect();
            writeln!(
                svg,
                r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2" stroke-linejoin="round"/>"#,
                places.join(" ")
            )?;
            label = (y(last(points)) + 4.0).max(label + LINE_HEIGHT);
            let figure = if self.is_percent { format!(" {:.1}%", last(points)) } else { String::new() };
            writeln!(svg, r#"<text x="{}" y="{label:.1}" fill="{colour}">{name}{figure}</text>"#, right + 10.0)?;
        }
        Ok(())
    }
}
