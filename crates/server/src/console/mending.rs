//! A program's stop with the ways to mend it, and its new versions.

use maud::{Markup, html};
use trodden::{Right, Tool};
use trodden_agent::{Answer, LastStop, Outcome, Person, ToMend, Way};
use trodden_tool::gate::Mismatch;
use trodden_tool::mend::Offer;

use super::fields::VALUE;
use super::parts::{self, address, with_quotes};
use super::program::{self, difference};
use super::{Fields, Reply};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};
use crate::operations::mending::Trial;

/// A run's stop, with its tool if that is still as it was then.
fn stop_of(caller: &Caller, run: &str) -> Result<Option<(LastStop, Option<ToMend>)>> {
    let Some(stop) = LastStop::of_run(&caller.memory, run)? else { return Ok(None) };
    let run = caller.memory.stored_run(run)?.0;
    let name = run.report.and_then(|mut report| report.tools.pop()).unwrap_or_default();
    let tool = ToMend::of(&caller.memory, run.app.as_deref(), &name).ok().filter(|tool| stop.is_of(&tool.call.program));
    Ok(Some((stop.clone(), tool.map(|tool| ToMend { last_stop: Some(stop), ..tool }))))
}

pub fn stop(caller: &Caller, run: &str) -> Result<Markup> {
    let Some((LastStop { stop, .. }, tool)) = stop_of(caller, run)? else { return Ok(html! {}) };
    let may_mend = tool.is_some()
        && [Right::Write, Right::Run, Right::Approve].into_iter().all(|right| caller.needs(right).is_ok());
    Ok(html! {
        @if !stop.locators.is_empty() {
            h2 { "What step " (stop.step.unwrap_or_default()) " looked for" }
            ul.card.rows { @for locator in &stop.locators { li { (with_quotes(locator)) } } }
            h2 { "What the page has instead" }
            p.quiet {
                @if stop.elements.is_empty() { "The page has no control that could take its place." }
                @else { "Pick the control that took its place. The tool is rehearsed with it, which writes nothing, and is changed only if its write is still the right one." }
            }
            @if !stop.elements.is_empty() {
                ul.card.rows aria-label="Candidates" {
                    @for (at, element) in stop.elements.iter().enumerate() {
                        li.spread { span { (with_quotes(&element.in_words())) } @if may_mend { (parts::command(&[("number", &at.to_string())], "mend-element", "Use this one", "")) } }
                    }
                }
            }
        }
        @if !stop.fields.is_empty() { h2 { "Why its write was held" } (held_fields(&stop.fields, may_mend)) }
        @if tool.is_none() { p.quiet { "The tool has been changed since." } }
    })
}

fn held_fields(fields: &[Mismatch], may_mend: bool) -> Markup {
    html! {
        form.card.stack method="post" {
            table {
                thead { tr { th { "Field" } th { "Expected" } th { "Sent" } } }
                tbody {
                    @for (at, own) in fields.iter().enumerate() {
                        tr { td { label { @if may_mend { input type="checkbox" name={ (VALUE) (at) }; " " } (own.field) } } td { (own.expected) } td { (own.sent) } }
                    }
                }
            }
            @if may_mend {
                p.quiet { "Tick a field only if the page is right. Every later call then sends that value, or the argument that it equals." }
                div.actions { button name="command" value="mend-fields" { "Accept the ticked fields" } }
            }
        }
    }
}

/// Someone who has ticked these fields. A rehearsal that sends another value is not what they have seen.
struct Ticked<'a>(Vec<&'a Mismatch>);

impl Person for Ticked<'_> {
    fn has_window(&self) -> bool {
        false
    }

    fn accepts(&mut self, Offer { mismatch, .. }: &Offer) -> Answer {
        let is_seen = self.0.iter().any(|own| (&own.field, &own.sent) == (&mismatch.field, &mismatch.sent));
        if is_seen { Answer::Yes } else { Answer::No }
    }
}

pub fn mend(caller: &Caller, Fields { id, command, number, values, .. }: &Fields) -> Result<Reply> {
    caller.needs(Right::Run).and(caller.needs(Right::Approve))?;
    let outdated = || {
        Fault::new(
            Kind::Conflict,
            "the tool has been changed since this run",
            "call it again, and see whether it still stops",
        )
    };
    let Some((LastStop { stop, .. }, Some(tool))) = stop_of(caller, id)? else { return Err(outdated()) };
    let program = &tool.call.program;
    let trial = Trial::new(caller, &tool, (**program).clone(), Default::default(), None)?;
    let mended = if command == "mend-element" {
        let (step, element) = stop.step.zip(stop.elements.get(*number)).ok_or_else(outdated)?;
        trial.mend(caller, Way::Pick(step, element))?
    } else {
        let ticked = values.iter().filter_map(|(at, _)| stop.fields.get(at.parse::<usize>().ok()?));
        trial.mend(caller, Way::Attended(&mut Ticked(ticked.collect())))?
    };
    if mended.status == Outcome::Stopped {
        let hint = format!("choose again, or run `trodden mend {}`", program.tool);
        return Err(Fault::new(
            Kind::Conflict,
            format!("nothing was changed, since the rehearsal stopped: {}", mended.reason),
            hint,
        ));
    }
    Ok(Reply::Next(address("/tool", &[("app", &program.app), ("id", &program.tool)]) + "#versions"))
}

/// The version that waits for approval, or else the last change with a way to undo it.
pub fn versions(caller: &Caller, Tool { app, name, .. }: &Tool) -> Result<Markup> {
    if let Some((program, revised)) = caller.memory.proposed_version(Some(app), name)? {
        return Ok(html! {
            h2 #versions { "Version " (revised.version) " waits for approval" }
            div.card.stack.attention {
                p { "A model or an agent made it. Approve it only if it writes what the tool is for, into the right fields." }
                (program::in_words(&program))
                @for check in &revised.dropped_checks { p.notice.warn { "It checks less than before: " (check) "." } }
                details { summary { "The difference" } (difference(&revised.difference)) }
                (parts::if_approver(caller, parts::command(&[("number", &revised.version.to_string())], "approve", "Approve", "primary")))
            }
        });
    }
    let history = caller.memory.program_history(Some(app), name).unwrap_or_default();
    let [_, .., last] = history.as_slice() else { return Ok(html! {}) };
    let before = caller.memory.version_before(app, name)?.to_string();
    Ok(html! {
        h2 #versions { "Version " (history.len()) ": " (last.event) }
        div.card.stack {
            (difference(&last.changes))
            (parts::if_approver(caller, parts::command(&[("number", &before)], "restore", "Undo this change", "")))
        }
    })
}
