//! Picking a day in a calendar that the page draws. What each of its controls does is learned by trying it.

use std::time::Duration;

use jiff::civil::Date;
use trodden_browser::BrowserError;
use trodden_page::Action;
use trodden_tool::{Stop, StopKind};

use crate::error::{OrStop, Outcome};
use crate::task_browser::TaskBrowser;

/// Enough for twenty years, month by month.
const MAX_TURNS: usize = 240;
const TICK: Duration = Duration::from_millis(40);

/// Turns the open calendar to a day's month, and clicks the day.
pub fn pick(browser: &mut TaskBrowser, day: Date, in_frame: bool) -> Outcome {
    let fails = |why: &str| Stop::new(StopKind::Element, format!("can't pick {day}: {why}"));
    let wanted = 12 * i32::from(day.year()) + i32::from(day.month()) - 1;
    let mut turning = Turning::default();
    for _ in 0..MAX_TURNS {
        browser.idle(TICK).or_stop()?;
        browser.await_answers()?;
        let calendars = browser.calendars(in_frame).or_stop()?;
        let Some(first) = calendars.first() else { continue };
        let mut turners: Vec<&String> = Vec::new();
        for turner in calendars.iter().flat_map(|calendar| &calendar.turners) {
            if !turners.contains(&turner) {
                turners.push(turner);
            }
        }
        turning.see(first.month, turners.len());
        if let Some(shown) = calendars.iter().find(|calendar| calendar.month == wanted) {
            let element = shown.days.get(day.day() as usize - 1).ok_or_else(|| fails("its month has no such day"))?;
            if click(browser, element)? {
                return Ok(());
            }
            continue;
        }
        let turner = turning.control_for(wanted - first.month);
        let turner = turner.ok_or_else(|| fails("its calendar doesn't turn to that month"))?;
        if click(browser, turners[turner])? {
            turning.last = Some((turner, first.month));
        }
    }
    Err(fails("no calendar offers that day"))
}

/// False if something was in the way, as it is while a month slides in.
fn click(browser: &mut TaskBrowser, element: &str) -> Outcome<bool> {
    match browser.act(&Action::Click, Some(element), "") {
        Err(BrowserError::Obstacle(_) | BrowserError::Refused { .. }) => Ok(false),
        clicked => clicked.map(|()| true).or_stop(),
    }
}

#[derive(Default)]
struct Turning {
    /// By how many months each control has been seen to turn it.
    turns: Vec<Option<i32>>,
    /// The control that was clicked last, with the month before that.
    last: Option<(usize, i32)>,
}

impl Turning {
    /// Notes the month that is shown now, and how many controls there are.
    fn see(&mut self, month: i32, controls: usize) {
        self.turns.resize(controls, None);
        if let Some((at, before)) = self.last.take().filter(|(at, _)| *at < controls) {
            self.turns[at] = Some(month - before);
        }
    }

    /// The control that comes nearer to a month which is so far away, or else one that hasn't been tried.
    fn control_for(&self, away: i32) -> Option<usize> {
        let turns = &self.turns;
        let nearest = (0..turns.len()).filter_map(|at| Some(((away - turns[at]?).abs(), at))).min();
        // The controls that go back mostly come first.
        let untried =
            if away > 0 { turns.iter().rposition(Option::is_none) } else { turns.iter().position(Option::is_none) };
        nearest.filter(|(left, _)| *left < away.abs()).map(|(_, at)| at).or(untried)
    }
}
