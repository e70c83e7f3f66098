//! The pieces that several pages have.

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use trodden::{Right, RunRow, Status, WorkflowSummary};
use trodden_advice::memory::Lesson;
use trodden_page::read_quoted;
use trodden_page::run::Standing;
pub use trodden_page::text::count;
use trodden_page::text::shorten;

use super::frame::sentence;
use crate::access::Caller;

pub fn address(path: &str, fields: &[(&str, &str)]) -> String {
    let given = fields.iter().filter(|(_, value)| !value.is_empty());
    let pairs: Vec<String> =
        given.map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))).collect();
    format!("{path}?{}", pairs.join("&"))
}

pub fn tool_link(app: &str, tool: &str) -> Markup {
    html! { a href=(address("/tool", &[("app", app), ("id", tool)])) { code { (tool) } } }
}

pub fn app_link(app: &str) -> Markup {
    html! { a.app href=(address("/app", &[("app", app)])) title=(app) { (app) } }
}

pub fn run_link(id: &str, task: &str) -> Markup {
    html! { a href=(address("/run", &[("id", id)])) { (shorten(task, 160)) } }
}

pub fn workflow_link(id: &str, description: &str) -> Markup {
    html! { a href=(address("/workflow", &[("id", id)])) { (with_slots(description)) } }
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

/// A message with its quotations as a reader expects them, without the escapes that keep them apart in plain text.
pub fn with_quotes(mut text: &str) -> Markup {
    let mut parts = Vec::new();
    while let Some((before, (quoted, rest))) =
        text.find('"').and_then(|at| Some((&text[..at], read_quoted(&text[at..])?)))
    {
        parts.push(html! { (before) "\"" (quoted) "\"" });
        text = rest;
    }
    html! { @for part in parts { (part) } (text) }
}

pub fn seconds(millis: usize) -> String {
    format!("{:.1} s", millis as f32 / 1000.0)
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

pub fn standing_name(standing: Standing) -> &'static str {
    match standing {
        Standing::Succeeded => "succeeded",
        Standing::Stopped => "stopped",
        Standing::Unknown => "outcome unknown",
        Standing::Failed => "failed",
        Standing::Unjudged => "no verdict",
    }
}

pub fn standing_tone(standing: Standing) -> &'static str {
    match standing {
        Standing::Succeeded => "good",
        Standing::Stopped => "warn",
        Standing::Unknown | Standing::Failed => "bad",
        Standing::Unjudged => "plain",
    }
}

pub fn standing(standing: Standing) -> Markup {
    html! { span.badge.(standing_tone(standing)) { (standing_name(standing)) } }
}

pub fn outcome(success: bool) -> Markup {
    standing(if success { Standing::Succeeded } else { Standing::Failed })
}

/// Empty for the tenant that a command has without `--tenant`.
pub fn named_tenant(caller: &Caller) -> &str {
    Some(caller.memory.tenant_name()).filter(|own| *own != trodden::DEFAULT_TENANT).unwrap_or_default()
}

/// Forms are shown only to those who may send them.
pub fn if_writer(caller: &Caller, forms: Markup) -> Markup {
    html! { @if caller.needs(Right::Write).is_ok() { (forms) } }
}

/// Only a person may change what a program writes, and this right stands for one.
pub fn if_approver(caller: &Caller, forms: Markup) -> Markup {
    html! { @if caller.needs(Right::Approve).is_ok() { (forms) } }
}

/// A form with one button.
pub fn command(fields: &[(&str, &str)], command: &str, label: &str, tone: &str) -> Markup {
    html! {
        form.inline method="post" {
            @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
            button.(tone) name="command" value=(command) { (label) }
        }
    }
}

/// A command that can't be undone takes a second click.
pub fn forgetting(warning: &str) -> Markup {
    html! { details.confirm { summary.button { "Forget…" } div.card { p { (warning) } (command(&[], "forget", "Forget it for good", "danger")) } } }
}

/// Links of which one is the page that is shown.
pub fn tabs(label: &str, links: impl IntoIterator<Item = (String, String, bool)>) -> Markup {
    html! { nav.tabs aria-label=(label) { @for (name, address, is_shown) in links { a href=(address) aria-current=[is_shown.then_some("page")] { (name) } } } }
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
                        td { (run_link(&run.id, &run.task)) p.quiet.on-phone { (time(run.at)) @if has_apps { " · " (run.app) } } }
                        @if has_apps { td.wide { (app_link(&run.app)) } }
                        td { (standing(run.standing)) }
                        td.number.wide { (run.steps) }
                        td.number.wide { (run.unaided) }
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

/// What went wrong, as a list of lessons shows it.
pub fn lesson_text(lesson: &Lesson) -> String {
    let trouble = lesson.troubles.first().map(|trouble| sentence(&format!("it {}", trouble.in_words())));
    lesson.explanation().map(str::to_owned).or(trouble).unwrap_or_else(|| "It failed, and no page says why.".to_owned())
}

pub fn lesson(lesson: &Lesson) -> Markup {
    html! {
        li {
            (run_link(lesson.id(), &lesson.phrasing.task()))
            p { (with_quotes(&lesson_text(lesson))) }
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
                dt { "A task that you show it" } dd { code { "trodden record --tool NAME --set NAME=VALUE --url https://…" } }
                dt { "Your agent, as it works" } dd { code { "trodden mcp --wrap \"npx @playwright/mcp\"" } }
            }
        }
    }
}
