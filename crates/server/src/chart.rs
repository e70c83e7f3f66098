//! Line charts as SVG, for the console and as pictures of their own.

use maud::{Markup, html};

/// The room left of a plot, right of it for the lines' names, above and below.
const MARGINS: [f32; 4] = [48.0, 170.0, 12.0, 26.0];
const LINE_HEIGHT: f32 = 16.0;
/// Each line's class, by which the console's styles colour it, and its colour without them.
const LINES: [(&str, &str); 3] = [("first", "#0b62b4"), ("second", "#b85c00"), ("third", "#2b7a3d")];
const PICTURE_WIDTH: f32 = 760.0;
const TITLE_HEIGHT: f32 = 40.0;

pub struct Chart<'a> {
    pub title: &'a str,
    pub is_percent: bool,
    /// Each line's name and points.
    pub lines: Vec<(&'a str, Vec<(usize, f32)>)>,
}

/// A round distance that cuts a range into at most this many parts.
fn spacing(range: usize, parts: usize) -> usize {
    let mut round = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    round.find(|step| range.div_ceil(*step) <= parts).unwrap_or(1)
}

/// Charts one below the other. `across` says what the horizontal axis counts.
pub fn picture(across: &str, charts: &[Chart]) -> String {
    let height = if charts.len() == 1 { 380.0 } else { 200.0 };
    let bottom = height * charts.len() as f32 + 24.0;
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (PICTURE_WIDTH) " " (bottom) } font-family="sans-serif" font-size="13" fill="#333" {
            rect width="100%" height="100%" fill="white" {}
            @for (number, chart) in charts.iter().enumerate() {
                g transform={ "translate(0 " (number as f32 * height + TITLE_HEIGHT) ")" } {
                    text x=(MARGINS[0]) y="-10" font-size="16" font-weight="bold" { (chart.title) }
                    (chart.plot(PICTURE_WIDTH, height - TITLE_HEIGHT))
                }
            }
            text x=((MARGINS[0] + PICTURE_WIDTH - MARGINS[1]) / 2.0) y=(bottom - 12.0) text-anchor="middle" { (across) }
        }
    };
    svg.into_string() + "\n"
}

impl Chart<'_> {
    /// The grid, the axes' figures and the named lines, in an area of this size.
    pub(crate) fn plot(&self, width: f32, height: f32) -> Markup {
        let [left, right, top, bottom] = [MARGINS[0], width - MARGINS[1], MARGINS[2], height - MARGINS[3]];
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let most = points().map(|(count, _)| *count).fold(1, usize::max);
        let highest =
            if self.is_percent { 100 } else { points().map(|(_, value)| value.ceil() as usize).fold(1, usize::max) };
        let step = spacing(highest, ((bottom - top) / 24.0).min(5.0) as usize);
        let (ceiling, unit) = (highest.next_multiple_of(step), if self.is_percent { "%" } else { "" });
        let x = |count: usize| (left + (right - left) * count as f32 / most as f32).round();
        let y = |value: f32| (bottom - (bottom - top) * value / ceiling as f32).round();
        let last = |points: &[(usize, f32)]| points.last().map_or(0.0, |(_, value)| *value);
        let mut lines: Vec<_> = self.lines.iter().zip(LINES).collect();
        lines.sort_by(|(one, _), (other, _)| last(&other.1).total_cmp(&last(&one.1)));
        // A name stands at its line's end, or just below the name above it.
        let heights = lines.iter().scan(0.0, |above, ((_, points), _)| {
            *above = f32::max(y(last(points)) + 4.0, *above + LINE_HEIGHT);
            Some(*above)
        });
        html! {
            @for value in (0..=ceiling).step_by(step) {
                line.grid x1=(left) x2=(right) y1=(y(value as f32)) y2=(y(value as f32)) stroke="#ddd" {}
                text x=(left - 8.0) y=(y(value as f32) + 4.0) text-anchor="end" { (value) (unit) }
            }
            @for count in (0..=most).step_by(spacing(most, ((right - left) / 70.0) as usize)) {
                text x=(x(count)) y=(bottom + 20.0) text-anchor="middle" { (count) }
            }
            @for (((name, points), (class, colour)), height) in lines.iter().zip(heights) {
                @let places: Vec<String> = points.iter().map(|(count, value)| format!("{},{}", x(*count), y(*value))).collect();
                polyline.(class) points=(places.join(" ")) fill="none" stroke=(colour) stroke-width="2" stroke-linejoin="round" {}
                text.(class) x=(right + 10.0) y=(height) fill=(colour) {
                    (name) @if self.is_percent && !points.is_empty() { (format!(" {:.0}%", last(points))) }
                }
            }
        }
    }
}
