//! Fields and editors. A text is put in at once, and key by key where that doesn't hold.

use jiff::civil::Date;
use trodden_advice::lexicon::form::{find_value, is_same_figure, read_date};
use trodden_browser::{BrowserError, Obstacle};
use trodden_page::Action;

use super::control::Control;
use crate::calendar;
use crate::untaught::step_failure::{StepFailure, Try};
use crate::untaught::tab::Tab;

pub fn enter(control: &Control, tab: &mut Tab) -> Try<()> {
    let Some(reference) = control.reference else { return control.act(tab) };
    // A picker may take no typed date, or take it only with Enter, so the example's way comes first.
    let was_picked = control.step.step().gesture == Some(trodden_advice::memory::Gesture::PicksDate);
    let is_read_only = control.node(tab).is_some_and(|node| tab.page.nodes[node].state.is_read_only);
    let entered = match (control.is_retry, date_of(control)) {
        (is_retry, Some(date)) if is_read_only || was_picked != is_retry => {
            return pick(control, date, tab);
        }
        (true, _) => match tab.browser.type_keys(reference, control.value) {
            Err(BrowserError::Obstacle(obstacle)) => Err(StepFailure::Obstacle(obstacle)),
            typed => Ok(typed.map(|()| tab.record(control.run_step(), &format!("{}, key by key", control.step)))?),
        },
        (false, date) => match (control.act(tab)?, date) {
            (Err(StepFailure::Obstacle(Obstacle::NotEditable)), Some(date)) => {
                return pick(control, date, tab);
            }
            (entered, _) => entered,
        },
    };
    // A field that saves itself may do so only when it is left.
    if entered.is_ok() && control.writes {
        tab.browser.leave(reference)?;
    }
    Ok(entered)
}

/// The task's date that a control's value spells.
fn date_of(control: &Control) -> Option<Date> {
    let given =
        control.clause.found.values.iter().flatten().filter(|given| !find_value(control.value, given).is_empty());
    given.map(String::as_str).chain([control.value]).find_map(|text| read_date(text, None))
}

/// Opens a field's calendar, and picks the day there.
fn pick(control: &Control, date: Date, tab: &mut Tab) -> Try<()> {
    if let Err(obstacle) = tab.act(&Action::Click, control.reference, "")? {
        return Ok(Err(StepFailure::Obstacle(obstacle)));
    }
    tab.record(control.run_step(), &format!("{}, in its calendar", control.step));
    let in_frame = control.reference.is_some_and(|reference| tab.browser.is_in_frame(reference));
    calendar::pick(&mut tab.browser, date, in_frame)?;
    tab.observe().map(Ok)
}

/// Whether a field shows a value, perhaps spaced, bracketed or in its own form of date.
pub fn shows(shown: &str, value: &str) -> bool {
    is_same_figure(shown, value) || find_value(shown, value).first().is_some_and(|found| *found == (0..shown.len()))
}
