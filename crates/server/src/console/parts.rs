//! The pieces that several pages have.

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use trodden::{Right, RunRow, Status, WorkflowSummary};
use trodden_core::memory::Lesson;
use trodden_core::text::shorten;

use super::frame::sentence;
use crate::access::Caller;

pub fn address(path: &str, field: &str, value: &str) -> String {
    format!("{path}?{field}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))
}

pub fn app_link(app: &str) -> Markup {
    html! { a href=(address("/app", "app", app)) { (app) } }
}

pub fn run_link(id: &str, task: &str) -> Markup {
    html! { a href=(address("/run", "id", id)) { (shorten(task, 160)) } }
}

pub fn workflow_link(id: &str, description: &str) -> Markup {
    html! { a href=(address("/workflow", "id", id)) { (with_slots(description)) } }
}

/// A text with whatever stands in braces marked as a slot.
pub fn with_slots(text: &str) -> Markup {
    html! {
        @for part in text.split_inclusive('}') {
            @match part.strip_suffix('}').and_then(|part| part.rsplit_once('{')) {
                Some((before, slot)) => { (before) var { (slot) } },
                None => (part),
            }
        }
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn time(at: i64) -> Markup {
    let at = jiff::Timestamp::from_second(at).unwrap_or_default();
    html! { time datetime=(at) { (at.strftime("%Y-%m-%d %H:%M UTC")) } }
}

pub fn tone(status: Status) -> &'static str {
    match status {
        Status::Trusted => "good",
        Status::Stale => "bad",
        Status::Retired => "plain",
        _ => "warn",
    }
}

pub fn status(status: Status) -> Markup {
    html! { span.badge.(tone(status)) { (status) } }
}

pub fn outcome(success: Option<bool>) -> Markup {
    let (tone, word) = success
        .map_or(("plain", "no verdict"), |success| if success { ("good", "succeeded") } else { ("bad", "failed") });
    html! { span.badge.(tone) { (word) } }
}

/// Forms are shown only to those who may send them.
pub fn if_writer(caller: &Caller, forms: Markup) -> Markup {
    html! { @if caller.needs(Right::Write).is_ok() { (forms) } }
}

/// A form with one button.
pub fn deed(path: &str, id: &str, deed: &str, label: &str, tone: &str) -> Markup {
    html! { form.inline method="post" action=(path) { input type="hidden" name="id" value=(id); button.(tone) name="deed" value=(deed) { (label) } } }
}

/// A deed that can't be undone takes a second click.
pub fn forgetting(path: &str, id: &str, warning: &str) -> Markup {
    html! { details.confirm { summary.button { "Forget…" } div.card { p { (warning) } (deed(path, id, "forget", "Forget it for good", "danger")) } } }
}

/// `address` has a query already.
pub fn pages(address: &str, page: usize, has_more: bool) -> Markup {
    html! {
        @if page > 0 || has_more {
            nav.pages aria-label="Pages" {
                @if page > 0 { a.button href={ (address) "&page=" (page - 1) } rel="prev" { "Previous" } }
                span.quiet { "Page " (page + 1) }
                @if has_more { a.button href={ (address) "&page=" (page + 1) } rel="next" { "Next" } }
            }
        }
    }
}

pub fn run_table(runs: &[RunRow], has_apps: bool) -> Markup {
    html! {
        table {
            thead { tr { th { "Task" } @if has_apps { th.wide { "App" } } th { "Outcome" } th.number.wide { "Steps" } th.number.wide { "By memory" } th.wide { "When" } } }
            tbody {
                @for run in runs {
                    tr {
                        td { (run_link(&run.id, &run.task)) }
                        @if has_apps { td.wide { (app_link(&run.app)) } }
                        td { (outcome(run.tally.success)) }
                        td.number.wide { (run.tally.steps) }
                        td.number.wide { (run.tally.unaided) }
                        td.wide.quiet { (time(run.at)) }
                    }
                }
            }
        }
    }
}

pub fn workflow_table(workflows: &[WorkflowSummary], has_apps: bool) -> Markup {
    html! {
        table {
            thead { tr { th { "Workflow" } @if has_apps { th.wide { "App" } } th { "Health" } th.number.wide { "Steps" } th.number.wide { "Runs" } th.number.wide { "Intents" } } }
            tbody {
                @for workflow in workflows {
                    tr {
                        td { (workflow_link(&workflow.id, &workflow.description)) }
                        @if has_apps { td.wide { (app_link(&workflow.app)) } }
                        td { (status(workflow.status)) }
                        @for number in [workflow.steps, workflow.support as usize, workflow.intents] { td.number.wide { (number) } }
                    }
                }
            }
        }
    }
}

pub fn lesson(lesson: &Lesson) -> Markup {
    let trouble = lesson.troubles.first().map(|trouble| sentence(&format!("it {}", trouble.in_words())));
    let words = lesson.note.as_ref().map(|note| note.words.clone()).or(trouble);
    html! {
        li {
            (run_link(lesson.id(), &lesson.phrasing.task()))
            p { (words.unwrap_or_else(|| "It failed, and no page says why.".to_owned())) }
            p.quiet { (time(lesson.phrasing.at)) " · " (count(lesson.steps.0, "step")) }
        }
    }
}

pub fn app_choice(apps: &[trodden::AppSummary], chosen: &str) -> Markup {
    html! { label { "App" select name="app" { @for known in apps { option value=(known.app) selected[known.app == chosen] { (known.app) } } } } }
}

pub fn first_steps() -> Markup {
    html! {
        div.card.empty {
            h2 { "Nothing has been learned yet" }
            p { "Teach it in any of these ways, and load this page again." }
            dl {
                dt { "Runs that you have" } dd { code { "trodden learn FILE" } }
                dt { "A task that you show it" } dd { code { "trodden record --task \"…\" --url https://…" } }
                dt { "Your agent, as it works" } dd { code { "trodden mcp --wrap \"npx @playwright/mcp\"" } }
            }
        }
    }
}
