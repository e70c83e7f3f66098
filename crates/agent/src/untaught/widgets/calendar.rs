//! A date that can only be picked: open the calendar, turn it to the month, and click the day.

use jiff::civil::Date;
use trodden_advice::ground::calendar::Calendar;
use trodden_advice::lexicon::form::{find_value, read_date};
use trodden_page::Action;
use trodden_tool::StopKind;

use super::control::Control;
use crate::untaught::halt::stop;
use crate::untaught::hindrance::{Hindrance, Try};
use crate::untaught::session::Session;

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
        return Ok(Err(Hindrance::Obstacle(obstacle)));
    }
    session.record(control.run_step(), &format!("{}, in its calendar", control.step));
    session.observe()?;
    let wanted = 12 * i32::from(date.year()) + i32::from(date.month()) - 1;
    // By how many months each control has been seen to turn it, and the last one tried with the month before.
    let (mut turns, mut last): (Vec<Option<i32>>, Option<(usize, i32)>) = Default::default();
    for _ in 0..MAX_TURNS {
        let read = |session: &Session| Calendar::on(&session.page, &closed, &months);
        let is_stale = |calendar: &Calendar| last.is_some_and(|(_, month)| month == calendar.month);
        if read(session).is_none_or(|calendar| is_stale(&calendar)) {
            session.observe_change()?;
        }
        let Some(calendar) = read(session) else {
            return stop(StopKind::Element, format!("can't {}: it shows no calendar that can be read", control.step));
        };
        turns.resize(calendar.turners.len(), None);
        if let Some((turn, month)) = last.take().and_then(|(at, month)| Some((turns.get_mut(at)?, month))) {
            *turn = Some(calendar.month - month);
        }
        let away = wanted - calendar.month;
        let nearer = (0..turns.len())
            .filter_map(|at| Some(((away - turns[at]?).abs(), at)))
            .min()
            .filter(|(left, _)| *left < away.abs());
        // The controls that go back mostly come first.
        let untried =
            if away > 0 { turns.iter().rposition(Option::is_none) } else { turns.iter().position(Option::is_none) };
        let turner = nearer.map(|(_, at)| at).or(untried).filter(|_| away != 0);
        let node = turner.map(|at| calendar.turners[at]).or(calendar
            .days
            .get(date.day() as usize - 1)
            .copied()
            .filter(|_| away == 0));
        let Some(reference) = node.map(|node| session.page.nodes[node].reference.clone()) else { break };
        let has_clicked = session.act(&Action::Click, Some(&reference), "")?.is_ok();
        session.observe()?;
        last = turner.filter(|_| has_clicked).map(|at| (at, calendar.month));
        if turner.is_none() && has_clicked {
            return Ok(Ok(()));
        }
    }
    stop(StopKind::Element, format!("can't {}: its calendar doesn't offer that day", control.step))
}
