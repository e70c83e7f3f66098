//! Fields and editors. A text is put in at once, and key by key where that doesn't hold.

use trodden_advice::lexicon::form::{find_value, is_same_figure};
use trodden_browser::{BrowserError, Obstacle};

use super::calendar;
use super::control::Control;
use crate::untaught::session::Session;
use crate::untaught::step_failure::{StepFailure, Try};

pub fn enter(control: &Control, session: &mut Session) -> Try<()> {
    let Some(reference) = control.reference else { return control.act(session) };
    // A picker may take no typed date, or take it only with Enter, so the example's way comes first.
    let was_picked = control.step.step().gesture == Some(trodden_advice::memory::Gesture::PicksDate);
    let is_read_only = control.node(session).is_some_and(|node| session.page.nodes[node].state.is_read_only);
    let entered = match (control.is_retry, calendar::date_of(control)) {
        (is_retry, Some(date)) if is_read_only || was_picked != is_retry => {
            return calendar::pick(control, date, session);
        }
        (true, _) => match session.browser.type_keys(reference, control.value) {
            Err(BrowserError::Obstacle(obstacle)) => Err(StepFailure::Obstacle(obstacle)),
            typed => Ok(typed.map(|()| session.record(control.run_step(), &format!("{}, key by key", control.step)))?),
        },
        (false, date) => match (control.act(session)?, date) {
            (Err(StepFailure::Obstacle(Obstacle::NotEditable)), Some(date)) => {
                return calendar::pick(control, date, session);
            }
            (entered, _) => entered,
        },
    };
    // A field that saves itself may do so only when it is left.
    if entered.is_ok() && control.writes {
        session.browser.leave(reference)?;
    }
    Ok(entered)
}

/// Whether a field shows a value, perhaps spaced, bracketed or in its own form of date.
pub fn shows(shown: &str, value: &str) -> bool {
    is_same_figure(shown, value) || find_value(shown, value).first().is_some_and(|found| *found == (0..shown.len()))
}
