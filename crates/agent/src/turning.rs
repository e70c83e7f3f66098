//! Turning a calendar to a month, by trying its controls and seeing what each does.

use jiff::civil::Date;

/// A date's month, counted as the calendars count theirs.
pub fn month_of(date: Date) -> i32 {
    12 * i32::from(date.year()) + i32::from(date.month()) - 1
}

#[derive(Default)]
pub struct Turning {
    /// By how many months each control has been seen to turn it.
    turns: Vec<Option<i32>>,
    /// The control that was clicked last, with the month before that.
    pub last: Option<(usize, i32)>,
}

impl Turning {
    /// Notes the month that is shown now, and how many controls there are.
    pub fn see(&mut self, month: i32, controls: usize) {
        self.turns.resize(controls, None);
        if let Some((at, before)) = self.last.take().filter(|(at, _)| *at < controls) {
            self.turns[at] = Some(month - before);
        }
    }

    /// The control that comes nearer to a month which is so far away, or else one that hasn't been tried.
    pub fn control_for(&self, away: i32) -> Option<usize> {
        let turns = &self.turns;
        let nearest = (0..turns.len()).filter_map(|at| Some(((away - turns[at]?).abs(), at))).min();
        // The controls that go back mostly come first.
        let untried =
            if away > 0 { turns.iter().rposition(Option::is_none) } else { turns.iter().position(Option::is_none) };
        nearest.filter(|(left, _)| *left < away.abs()).map(|(_, at)| at).or(untried)
    }
}
