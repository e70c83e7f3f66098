//! One tool: a form that previews a call, that call as code, and the tool's names.

use maud::{Markup, html};
use serde_json::{Map, Value};
use trodden::{Asks, Callable, Slot, Tool};
use trodden_agent::Goal;
use trodden_page::text::of_json;

use super::fields::VALUE;
use super::frame::{Page, problem};
use super::parts::{self, with_slots};
use super::{Fields, mending, plan, program, snippets, tallies, tools};
use crate::access::Caller;
use crate::fault::{Fault, Result};

const SHOWN_CALLS: usize = 10;

pub fn draw(caller: &Caller, fields: &Fields) -> Result<Page> {
    with_refusal(caller, fields, None)
}

/// `refusal` is why the new name in `fields` was not taken.
pub fn with_refusal(caller: &Caller, fields: &Fields, refusal: Option<&Fault>) -> Result<Page> {
    let (app, learned) = caller.memory.callable(fields.only_app(), &fields.id)?;
    let tool = caller.memory.tool(Some(&app), &fields.id)?;
    let calls = tools::calls_of(&tool, &tallies::runs_of(caller, &app)?);
    let (parameters, schemas) = (learned.parameters(), &tool.parameters["properties"]);
    let texts: Vec<String> =
        parameters.iter().enumerate().map(|(at, own)| text_for(&learned, at, &schemas[&own.name], fields)).collect();
    let body = html! {
        p.crumbs { (parts::app_link(&app)) " › tool" }
        h1 { (tool.name) " " (tools::readiness(&tool)) @if let Some(state) = tool.state { " " span.badge.info { (format!("{state:?}").to_lowercase()) } } @if tool.writes { " " span.badge.plain { "writes" } } }
        p.lead { (with_slots(&tool.description)) }
        p.quiet { "It goes by " @if tool.route == trodden_agent::Route::Page { "the page" } @else { "request" } ", since " (tool.route_reason) "." @match tool.approval {
            Asks::Always => " Each call waits for a person's approval.",
            Asks::Models => " A model's call waits for a person's approval.",
            Asks::Never => {},
        } }
        (tools::problems(&tool))
        (mending::versions(caller, &tool)?)
        div.columns {
            div {
                (program::draw(caller, &tool, fields)?)
                h2 { "Preview a call" }
                form.card.stack method="post" {
                    @for (parameter, text) in parameters.iter().zip(&texts) { (input(parameter, &schemas[&parameter.name], text)) }
                    div.actions { button.primary name="command" value="preview" { "Preview" } span.quiet { "Nothing is run." } }
                }
                (preview(caller, (&tool, &learned), &texts).unwrap_or_else(|fault| problem(&fault)))
            }
            aside {
                h2 { "Its calls" }
                @if tool.is_process { p.card { (tools::OF_A_PROCESS) " " a href="/batches" { "Batches" } " shows those that have not ended." } }
                @else { div.card { dl.facts { @for (name, figure) in tools::FIGURES.iter().zip(tools::figures(&calls)) { dt { (name) } dd { (figure) } } } } }
                @if !calls.is_empty() {
                    ul.card.rows { @for run in calls.iter().take(SHOWN_CALLS) { li { (parts::run_link(&run.id, &run.task)) " " (parts::standing(run.standing)) } } }
                }
                @if let Callable::Learned(learned) = &learned {
                    p.actions { a href=(parts::address("/run", &[("id", &learned.phrasing().run)])) { "The run that taught it" } }
                }
                (parts::if_writer(caller, names(&tool, &learned, refusal.map(|fault| (fields, fault)))))
            }
        }
    };
    Ok(Page { title: tool.name.clone(), section: "/", body })
}

/// What the form has for a parameter: its first example until it has been sent. A list has an item a line.
fn text_for(tool: &Callable, at: usize, schema: &Value, Fields { command, values, .. }: &Fields) -> String {
    match schema["examples"].get(0) {
        _ if command == "preview" => {
            let given = values.iter().find(|(name, _)| tool.parameter_named(name) == Some(at));
            given.map(|(_, text)| text.clone()).unwrap_or_default()
        }
        Some(Value::Array(items)) => items.iter().map(of_json).collect::<Vec<_>>().join("\n"),
        example => example.map(of_json).unwrap_or_default(),
    }
}

fn input(parameter: &Slot, schema: &Value, text: &str) -> Markup {
    let (name, is_required) = (format!("{VALUE}{}", parameter.name), parameter.is_required);
    html! {
        label {
            span { strong { (parameter.name) } span.quiet { @if parameter.is_list { " (one a line)" } @if !is_required { " (optional)" } } }
            @match schema["enum"].as_array() {
                _ if parameter.is_list || text.contains('\n') => textarea name=(name) rows="3" required[is_required] { (text) },
                Some(options) => select name=(name) required[is_required] {
                    @if !is_required { option value="" { "Leave it as it is" } }
                    @for option in options.iter().map(of_json) { option value=(option) selected[option == text] { (option) } }
                },
                None if schema["format"] == "date" => input type="date" name=(name) value=(text) required[is_required];,
                None => input name=(name) value=(text) required[is_required];,
            }
        }
    }
}

fn preview(caller: &Caller, (tool, learned): (&Tool, &Callable), texts: &[String]) -> Result<Markup> {
    let argument = |(parameter, text): (Slot, &String)| {
        (parameter.name, if parameter.is_list { text.lines().collect() } else { Value::from(text.as_str()) })
    };
    let arguments: Map<String, Value> = learned.parameters().into_iter().zip(texts).map(argument).collect();
    let call = caller.memory.typed_call(learned, &arguments, false)?;
    let known = caller.memory.origins(&tool.app)?.first().map(|origin| format!("{origin}{}", tool.start));
    let url = caller.start_of(tool)?.or(known).unwrap_or_else(|| format!("https://your-app.example{}", tool.start));
    // The code has the text as it was typed, which may only look like a secret. A secret parameter's is never shown.
    let mut shown = call.arguments(&caller.memory);
    for own in learned.parameters().iter().filter(|own| own.content.is_some()) {
        if let Some((masked, typed)) = shown.get_mut(&own.name).zip(arguments.get(&own.name))
            && masked.to_string().contains("{secret:")
        {
            masked.clone_from(typed);
        }
    }
    let code = snippets::all(tool, &shown, &url, parts::named_tenant(caller));
    Ok(html! {
        h2 { "The plan" }
        (plan::draw(&plan::preview(caller, &tool.app, Goal::of(call, None))?))
        h2 { "Copy it" }
        p.quiet { "A click selects the whole text." @if tool.writes { " Give each new request a key of its own. Sent again with its key, it writes nothing twice." } }
        div.card.attention {
            @for (at, (name, text)) in code.iter().enumerate() { details name="code" open[at == 0] { summary { (name) } pre.copy { (text) } } }
        }
    })
}

fn names(tool: &Tool, learned: &Callable, refused: Option<(&Fields, &Fault)>) -> Markup {
    let form = |parameter: &str, name: &str| {
        let refused = refused.filter(|(fields, _)| fields.which == parameter);
        html! {
            form.line method="post" {
                input type="hidden" name="which" value=(parameter);
                label.name { @if parameter.is_empty() { "The tool" } @else { "The parameter " (parameter) } input name="text" value=(refused.map_or(name, |(fields, _)| &fields.text)) required autofocus[refused.is_some()]; }
                button name="command" value="rename" aria-label={ "Rename " (name) } { "Rename" }
            }
        }
    };
    html! {
        h2 { "Names" }
        div.card {
            @if let Some((_, fault)) = refused { (problem(fault)) }
            (form("", &tool.name))
            @for parameter in &learned.parameters() { (form(&parameter.name, &parameter.name)) }
            p.quiet { "Former names keep working" @if !tool.former_names.is_empty() { ": " (tool.former_names.join(", ")) } "." }
        }
    }
}
