//! All that waits for a person, gravest first.

use maud::{Markup, html};
use trodden::{Approval, Login, ProcessProgress, Right, Tool, Unresolved};
use trodden_agent::ToMend;
use trodden_tool::Foreseen;

use super::frame::{Page, sentence};
use super::parts::{self, command, count, with_quotes};
use super::{Fields, proposals};
use crate::access::Caller;
use crate::fault::Result;

/// How many entries of each kind are shown.
const SHOWN: usize = 50;

pub struct Inbox {
    approvals: Vec<Approval>,
    unknown: Vec<Unresolved>,
    expired: Vec<Login>,
    /// Each with what is wrong, and the run that shows it.
    broken: Vec<(Tool, String, Option<String>)>,
    versions: Vec<Tool>,
    half_done: Vec<ProcessProgress>,
    wordings: usize,
}

/// Why a tool can't be relied on: it isn't ready, or its last call stopped where it no longer fits the app.
fn fault_of(caller: &Caller, tool: &Tool) -> Result<Option<(String, Option<String>)>> {
    if let Some(problem) = tool.problems.first() {
        return Ok(Some((problem.clone(), None)));
    } else if tool.state.is_none() {
        return Ok(None);
    }
    let ToMend { call, last_stop, run } = ToMend::of(&caller.memory, Some(&tool.app), &tool.name)?;
    let stop = last_stop.filter(|own| own.is_of(&call.program) && own.stop.kind.is_mendable());
    Ok(stop.map(|own| (own.reason, run)))
}

impl Inbox {
    pub fn of(caller: &Caller) -> Result<Self> {
        let memory = &caller.memory;
        let (versions, tools): (Vec<Tool>, Vec<Tool>) =
            memory.tools(None)?.into_iter().partition(|tool| tool.awaits_approval);
        let mut broken = Vec::new();
        for tool in tools {
            broken.extend(fault_of(caller, &tool)?.map(|(reason, run)| (tool, reason, run)));
        }
        Ok(Self {
            approvals: memory.waiting_approvals()?,
            unknown: memory.unresolved()?,
            expired: memory.logins(None)?.into_iter().filter(|own| own.is_expired).collect(),
            broken,
            versions,
            half_done: memory.unfinished_processes(None)?.into_iter().filter(|own| own.has_stopped).collect(),
            wordings: proposals::waiting(caller, None, SHOWN)?.len(),
        })
    }

    /// How many of each kind wait, in words.
    pub fn counts(&self) -> Vec<String> {
        let kinds = [
            (self.approvals.len(), "call", " to approve"),
            (self.unknown.len(), "write", " in doubt"),
            (self.expired.len(), "expired session", ""),
            (self.broken.len(), "tool", " to mend"),
            (self.versions.len(), "version", " to approve"),
            (self.half_done.len(), "call", " of a process half done"),
            (self.wordings, "proposal", ""),
        ];
        kinds
            .into_iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, rest)| count(number, noun) + rest)
            .collect()
    }
}

fn section<T>(heading: &str, advice: &str, entries: &[T], entry: impl Fn(&T) -> Markup) -> Markup {
    html! {
        @if !entries.is_empty() {
            h2 { (heading) " " span.quiet { (entries.len()) } }
            p.quiet { (advice) }
            ul.card.rows aria-label=(heading) {
                @for own in entries.iter().take(SHOWN) { li { (entry(own)) } }
                @if entries.len() > SHOWN { li.quiet { "These are the first " (SHOWN) "." } }
            }
        }
    }
}

pub fn draw(caller: &Caller, _: &Fields) -> Result<Page> {
    let inbox = Inbox::of(caller)?;
    let of_tool = |tool: &Tool| html! { (parts::tool_link(&tool.app, &tool.name)) span.quiet { " in " (tool.app) } };
    let body = html! {
        h1 { "Inbox" }
        @if inbox.counts().is_empty() { p.card.empty { "Nothing waits for you." } } @else { p.lead { (sentence(&inbox.counts().join(", "))) } }
        (section("Calls to approve", "Nothing has been sent. After a yes, each write leaves once, and only if it is still this one.", &inbox.approvals, |own| approval(caller, own)))
        (section("Writes in doubt", "Sent, with no result seen, or still under way. Look at the app's records, and say which it was.", &inbox.unknown, |own| unknown_write(caller, own)))
        (section("Expired sessions", "Calls that need one of these stop until someone signs in again.", &inbox.expired, |own| expired(caller, own)))
        (section("Tools to mend", "Each is not ready, or stopped at its last call since it no longer fits the app.", &inbox.broken, |(tool, reason, run)| html! {
            p { (of_tool(tool)) @if let Some(run) = run { " · " (parts::run_link(run, "Open the stop")) } }
            p { (with_quotes(&sentence(reason))) }
        }))
        (section("Versions to approve", "A model or an agent made each. The tool's page shows what it would write.", &inbox.versions, of_tool))
        (section("Processes half done", "Each has written, and then stopped. The same call goes on from there, also with a value mended.", &inbox.half_done, |own| html! {
            (parts::tool_link(&own.app, &own.tool)) " stopped at "
            @if let Some(run) = &own.run { (parts::run_link(run, &own.call)) } @else { (own.call) }
            span.quiet { " in " (own.app) ", " (parts::time(own.at)) }
        }))
        @if inbox.wordings > 0 {
            h2 { "Proposals " span.quiet { (inbox.wordings) } }
            p.card { "Tasks have stopped because their words are new. " a href="/proposals" { "Say what they mean" } "." }
        }
    };
    Ok(Page { title: "Inbox".to_owned(), section: "/inbox", body })
}

fn foreseen(write: &Foreseen) -> Markup {
    let changes: Vec<_> = write.changes.iter().filter(|own| own.before != own.after).collect();
    html! {
        p { strong { (write.task) } }
        @if !write.record.is_empty() { p.quiet { "The record: " (trodden_page::text::shorten(&write.record.join(" · "), 400)) } }
        @if write.request.is_empty() { p.quiet { "Its tool has no program yet, so its request can't be shown." } } @else { p { code { (write.request) } } }
        @if !changes.is_empty() {
            table {
                thead { tr { th { "Field" } th { "Now" } th { "It would send" } } }
                tbody { @for own in changes { tr { td { code { (own.field) } } td { (own.before.as_deref().unwrap_or_default()) } td { (own.after.as_deref().unwrap_or_default()) } } } }
            }
        }
    }
}

fn approval(caller: &Caller, own: &Approval) -> Markup {
    html! {
        div.stack {
            p.quiet { (sentence(&format!("{} asks in {}", own.caller, own.app))) " " (parts::time(own.at)) }
            @for write in &own.writes { div { (foreseen(write)) } }
            @if caller.needs(Right::Approve).is_ok() {
                div.actions { (command(&[("id", &own.id)], "yes", "Approve", "primary")) (command(&[("id", &own.id)], "no", "Deny", "")) }
            } @else { p.quiet { "Answering needs a token with the right " code { "approve" } "." } }
        }
    }
}

/// `field` is the one that the form's page takes the key from.
pub fn settling(caller: &Caller, field: &str, write: &Unresolved) -> Markup {
    let key = [(field, write.key.as_str())];
    parts::if_writer(
        caller,
        html! { div.actions { (command(&key, "written", "It was written", "")) (command(&key, "not-written", "It was not", "")) } },
    )
}

fn unknown_write(caller: &Caller, write: &Unresolved) -> Markup {
    html! {
        div.spread {
            span {
                @if let Some(run) = &write.run { (parts::run_link(run, &write.write)) } @else { (write.write) }
                span.quiet { " in " (write.app) ", " (parts::time(write.at.parse().map_or(0, jiff::Timestamp::as_second))) }
            }
            (settling(caller, "id", write))
        }
    }
}

fn expired(caller: &Caller, login: &Login) -> Markup {
    let flags = [
        ("app", login.app.as_str()),
        ("url", &login.url),
        ("username", &login.username),
        ("tenant", parts::named_tenant(caller)),
    ];
    html! {
        p { (login.app) @if !login.username.is_empty() { ", as " (login.username) } span.quiet { ", signed in " (parts::time(login.since)) } }
        pre.copy { "trodden login" (super::snippets::flags(&flags)) }
    }
}
