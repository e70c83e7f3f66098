//! A date that can only be picked: open the calendar, turn it to the month, and click the day.

use jiff::civil::Date;
use trodden_advice::ground::calendar::Calendar;
use trodden_advice::lexicon::form::{find_value, read_date};
use trodden_page::Action;
use trodden_tool::StopKind;

use super::control::Control;
use crate::turning::{Turning, month_of};
use crate::untaught::halt::stop;
use crate::untaught::session::Session;
use crate::untaught::step_failure::{StepFailure, Try};

const MAX_TURNS: usize = 240;

/// The task's date that a control's value spells.
pub fn date_of(control: &Control) -> Option<Date> {
    let given =
        control.clause.found.values.iter().flatten().filter(|given| !find_value(control.value, given).is_empty());
    given.map(String::as_str).chain([control.value]).find_map(|text| read_date(text, None))
}

pub fn pick(control: &Control, date: Date, session: &mut Session) -> Try<()> {
    let (closed, field) = (session.page.clone(), control.reference.unwrap_or_default());
    let months = session.browser.facts(field)?.months;
    if let Err(obstacle) = session.act(&Action::Click, control.reference, "")? {
        return Ok(Err(StepFailure::Obstacle(obstacle)));
    }
    session.record(control.run_step(), &format!("{}, in its calendar", control.step));
    session.observe()?;
    let mut turning = Turning::default();
    for _ in 0..MAX_TURNS {
        let read = |session: &Session| Calendar::on(&session.page, &closed, &months);
        let is_stale = |calendar: &Calendar| turning.last.is_some_and(|(_, month)| month == calendar.month);
        if read(session).is_none_or(|calendar| is_stale(&calendar)) {
            session.observe_change()?;
        }
        let Some(calendar) = read(session) else {
            return stop(StopKind::Element, format!("can't {}: it shows no calendar that can be read", control.step));
        };
        turning.see(calendar.month, calendar.turners.len());
        let away = month_of(date) - calendar.month;
        let turner = turning.control_for(away).filter(|_| away != 0);
        let node = turner.map(|at| calendar.turners[at]).or(calendar
            .days
            .get(date.day() as usize - 1)
            .copied()
            .filter(|_| away == 0));
        let Some(reference) = node.map(|node| session.page.nodes[node].reference.clone()) else { break };
        let has_clicked = session.act(&Action::Click, Some(&reference), "")?.is_ok();
        session.observe()?;
        turning.last = turner.filter(|_| has_clicked).map(|at| (at, calendar.month));
        if turner.is_none() && has_clicked {
            return Ok(Ok(()));
        }
    }
    stop(StopKind::Element, format!("can't {}: its calendar doesn't offer that day", control.step))
}
