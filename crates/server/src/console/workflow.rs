//! One workflow: its steps, slots, conditions, health, versions and runs.

use maud::{Markup, html};
use similar::Algorithm;
use trodden::{ConditionDetails, HistoryEntry, Status, WorkflowDetails};

use super::Fields;
use super::frame::{Page, problem};
use super::parts::{self, command, count, with_slots};
use crate::access::Caller;
use crate::fault::{Fault, Result};

const SHOWN_RUNS: usize = 20;

pub fn draw(caller: &Caller, fields: &Fields) -> Result<Page> {
    with_draft(caller, &fields.id, None)
}

/// `draft` is an edit that was refused, which must not be lost.
pub fn with_draft(caller: &Caller, id: &str, draft: Option<(&str, &Fault)>) -> Result<Page> {
    let (details, history) = (caller.memory.show(id)?, caller.memory.history(id)?);
    let WorkflowDetails { summary, actions, runs, .. } = &details;
    let (id, is_caller) = (summary.id.as_str(), !summary.calls.is_empty());
    let text = draft.map(|(text, _)| text.to_owned()).or_else(|| caller.memory.workflow_text(id).ok());
    let needs_approval = summary.status != Status::Trusted || history.last().is_some_and(|last| last.event == "healed");
    let body = html! {
        p.crumbs { (parts::app_link(&summary.app)) " › workflow " code { (id) } }
        div.spread {
            h1 { (with_slots(&summary.description)) " " (parts::status(summary.status)) }
            (parts::if_writer(caller, html! {
                div.actions {
                    // The second click of a slow double click on Retire lands here.
                    @if summary.status == Status::Retired {
                        details.confirm { summary.button { "Bring back…" } div.card { p { "It will be recalled and run again." } (command(&[], "approve", "Approve", "primary")) } }
                    } @else if needs_approval { (command(&[], "approve", "Approve", "primary")) }
                    @if summary.status != Status::Retired { (command(&[], "retire", "Retire", "")) }
                    (parts::forgetting( "This removes the workflow and those that call it. Its runs stay, and it comes back only if a new run shows it."))
                }
            }))
        }
        div.columns {
            div {
                h2 { "Steps" }
                ol.card.steps {
                    @for (at, step) in actions.iter().enumerate() {
                        li {
                            @if is_caller && (at == 0 || actions[at - 1].workflow != step.workflow) { p.within { (parts::workflow_link(&step.workflow, &step.within)) } }
                            p { (with_slots(&step.action)) " " @if step.writes { span.badge.warn { "writes" } } @if !step.replayable { span.badge.plain { "can't be replayed" } } }
                            @if step.state.starts_with("on ") { p.quiet { (step.state) } }
                        }
                    }
                }
                @if let Some(text) = text {
                    (parts::if_writer(caller, html! {
                        details.card open[draft.is_some()] {
                            summary { "Edit" }
                            form.stack method="post" {
                                @if let Some((_, fault)) = draft { (problem(fault)) }
                                textarea name="text" rows="20" spellcheck="false" aria-label="The workflow as text" { (text) }
                                div { button.primary name="command" value="edit" { "Save as a new version" } }
                            }
                        }
                    }))
                }
                h2 #history { "History" }
                (versions(caller, &history))
                h2 { "Runs behind it" }
                ul.card.rows {
                    @for run in runs.iter().rev().take(SHOWN_RUNS) { li.spread { (parts::run_link(&run.id, &run.task)) span { span.quiet { "by " (run.evidence) " " } (parts::outcome(run.success)) } } }
                    @if runs.len() > SHOWN_RUNS { li.quiet { "These are the newest " (SHOWN_RUNS) "." } }
                }
            }
            (facts(&details))
        }
    };
    Ok(Page { title: summary.description.clone(), section: "/", body })
}

fn facts(details: &WorkflowDetails) -> Markup {
    let WorkflowDetails { summary, used_by, .. } = details;
    let meaning = match summary.status {
        Status::Trusted => "It is confirmed, and its last use went well.",
        Status::Suspect => "Its last use failed. It is still used.",
        Status::Stale => "It keeps failing, so it is neither recalled nor sure.",
        Status::Retired => "Someone has taken it out of use.",
        _ if !summary.calls.is_empty() => {
            "It is recalled and suggested, and not replayed until each of its parts is confirmed."
        }
        _ => "It is recalled and suggested, and not replayed until it is confirmed.",
    };
    html! {
        aside {
            h2 { "Health" }
            div.card {
                p { (meaning) }
                dl.facts {
                    dt { "Shown by" } dd { (count(summary.support as usize, "run")) }
                    dt { "Successes" } dd { (details.successes) }
                    dt { "Failures" } dd { (details.failures) }
                    dt { "Best evidence" } dd { (details.evidence) }
                }
            }
            h2 { "Slots" }
            p.card { @for slot in &summary.slots { var { (slot) } " " } @if summary.slots.is_empty() { span.quiet { "It takes no values." } } }
            h2 { "Conditions" }
            div.card { (condition("Before", &details.before)) (condition("After", &details.after)) }
            h2 { "Used for" }
            ul.card.rows {
                @for intent in used_by.iter().take(SHOWN_RUNS / 2) { li { (with_slots(intent)) } }
                @if used_by.len() > SHOWN_RUNS / 2 { li.quiet { "and " (used_by.len() - SHOWN_RUNS / 2) " more" } }
            }
        }
    }
}

fn condition(name: &str, ConditionDetails { page, pattern, dialog, elements, texts, .. }: &ConditionDetails) -> Markup {
    html! {
        h3 { (name) }
        dl.facts {
            @for (name, fact) in [("Page", page), ("Address", pattern)].into_iter().chain(dialog.iter().map(|name| ("Dialog", name))).chain(texts.iter().map(|text| ("Says", text))) {
                @if !fact.is_empty() { dt { (name) } dd { (fact) } }
            }
        }
        @if !elements.is_empty() { details { summary.quiet { (count(elements.len(), "element")) } p.quiet { (elements.join(" · ")) } } }
        @else if page.is_empty() && pattern.is_empty() { p.quiet { "Its runs have no pages." } }
    }
}

fn versions(caller: &Caller, history: &[HistoryEntry]) -> Markup {
    let current = history.iter().filter_map(|entry| entry.version).max();
    html! {
        ol.card.rows {
            @for (at, entry) in history.iter().enumerate().rev() {
                li {
                    div.spread {
                        p {
                            strong { @if let Some(number) = entry.version { "Version " (number) ": " } (entry.event) }
                            @if let Some(at) = entry.at.as_ref().and_then(|at| at.parse().ok()) { span.quiet { " " (parts::time(jiff::Timestamp::as_second(at))) } }
                            @if let Some(run) = &entry.run { " in " (parts::run_link(run, "this run")) }
                        }
                        @if let Some(number) = entry.version.filter(|_| entry.version != current) {
                            (parts::if_writer(caller, command(&[("number", &number.to_string())], "restore", &format!("Restore version {number}"), "")))
                        }
                    }
                    @for change in &entry.changes { p.quiet { (parts::with_quotes(change)) } }
                    @if let Some(earlier) = history[..at].iter().rfind(|earlier| earlier.version.is_some() && entry.version.is_some()) {
                        @if earlier.steps != entry.steps || entry.changes.is_empty() { (difference(&earlier.steps, &entry.steps)) }
                    }
                }
            }
        }
    }
}

fn difference(old: &[String], new: &[String]) -> Markup {
    if old == new {
        return html! { p.quiet { "Its steps read the same." } };
    }
    let edits = similar::capture_diff_slices(Algorithm::Myers, old, new);
    let changes = edits.iter().flat_map(|edit| edit.iter_changes(old, new));
    super::program::difference(&changes.map(|own| format!("{} {}", own.tag(), own.value())).collect::<Vec<_>>())
}
