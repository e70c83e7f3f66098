//! A tool's program in plain words and as text, and the difference between any two of its versions.

use maud::{Markup, html};
use trodden::Tool;
use trodden_tool::Program;
use trodden_tool::program::Template;

use super::Fields;
use super::parts::{self, with_slots};
use crate::access::Caller;
use crate::fault::Result;

pub fn in_words(program: &Program) -> Markup {
    html! {
        @if !program.steps.is_empty() {
            ol.steps { @for step in &program.steps {
                li { (with_slots(&step.in_words(&Template::to_string))) @if !step.sends.is_empty() { " " span.badge.warn { "writes" } } }
            } }
        }
        dl.facts { @for (heading, text) in program.summary() { dt { (heading) } dd { (with_slots(&text)) } } }
    }
}

pub fn difference(lines: &[String]) -> Markup {
    html! {
        div.diff {
            @for line in lines {
                @if line.starts_with('+') { ins { (line) } } @else if line.starts_with('-') { del { (line) } } @else { span { (line) } }
            }
        }
    }
}

/// `number` and `which` are the two versions to compare.
pub fn draw(caller: &Caller, Tool { app, name, .. }: &Tool, fields: &Fields) -> Result<Markup> {
    let Ok((call, _)) = caller.memory.to_mend(Some(app), name) else {
        return Ok(
            html! { h2 { "Its program" } p.card.quiet { "It follows the run that taught it, and gets a program from its first proven call." } },
        );
    };
    let history = caller.memory.program_history(Some(app), name)?;
    let asked = fields.which.parse().ok().filter(|_| fields.command == "compare").map(|to| (fields.number, to));
    let (from, to) = asked.unwrap_or((history.len().saturating_sub(1).max(1), history.len()));
    let choice = |label: &str, field: &str, chosen: usize| {
        html! {
            label { (label) select name=(field) { @for (own, number) in history.iter().zip(1..) { option value=(number) selected[number == chosen] { (number) ": " (own.event) } } } }
        }
    };
    Ok(html! {
        h2 { "Its program" }
        div.card.stack { (in_words(&call.program)) }
        details.card { summary { "As text" } pre.copy { (caller.memory.program_text(Some(app), name)?) } }
        @if history.len() > 1 {
            h2 #compare { "Compare its versions" }
            div.card.stack {
                form.line action="/tool#compare" {
                    input type="hidden" name="app" value=(app);
                    input type="hidden" name="id" value=(name);
                    (choice("From", "number", from)) (choice("To", "which", to))
                    button name="command" value="compare" { "Compare" }
                }
                @if asked.is_some() {
                    @let lines = caller.memory.difference_of_versions(app, name, (from, to))?;
                    @if lines.is_empty() { p.quiet { "They are the same." } } @else { (difference(&lines)) }
                    (parts::if_approver(caller, parts::command(&[("number", &from.to_string())], "restore", &format!("Restore version {from}"), "")))
                }
            }
        }
    })
}
