//! The memory tree as a drawing: intents, the workflows that they share, and the steps of each.

use maud::{Markup, html};
use trodden_advice::memory::{Intent, Phrasing};
use trodden_advice::{AppMemory, Workflow};
use trodden_page::text::shorten;

use super::parts::{address, count, tone, with_slots};

const WIDTH: f32 = 1080.0;
/// Where the boxes of intents and of workflows begin, and where steps do.
const COLUMNS: [f32; 3] = [0.0, 405.0, 750.0];
const BOX: (f32, f32) = (310.0, 50.0);
const TOP: f32 = 28.0;
const GAP: f32 = 10.0;
const LINE: f32 = 17.0;
/// How many steps of a workflow are written, and how many characters of each.
const STEPS: usize = 4;
const CHARACTERS: usize = 50;

/// The route that most of an intent's runs took, and a run that took it.
fn route<'a>(memory: &'a AppMemory, intent: &'a Intent) -> (Vec<&'a Workflow>, &'a str) {
    let takers = |phrasing: &Phrasing| intent.phrasings.iter().filter(|other| other.has_route_of(phrasing)).count();
    let best = intent
        .phrasings
        .iter()
        .max_by_key(|phrasing| (takers(phrasing), phrasing.writes, !phrasing.calls.is_empty(), phrasing.evidence));
    let calls = best.iter().flat_map(|best| &best.calls);
    (calls.filter_map(|call| memory.workflows.get(&call.workflow)).collect(), best.map_or("", |best| &best.run))
}

fn node(link: &str, tone: &str, (left, middle): (f32, f32), name: &str, facts: &str) -> Markup {
    let top = middle - BOX.1 / 2.0;
    html! {
        a.node.(tone) href=(link) {
            title { (name) }
            foreignObject x=(left) y=(top) width=(BOX.0) height=(BOX.1) { div { p { (with_slots(name)) } p.quiet { (facts) } } }
        }
    }
}

pub fn draw(memory: &AppMemory, intents: &[&Intent]) -> Markup {
    let routes: Vec<_> = intents.iter().map(|intent| route(memory, intent)).collect();
    // Each workflow stands where it is first needed, so that few lines cross.
    let (mut placed, mut bottom) = (Vec::<(&Workflow, f32)>::new(), TOP);
    for workflow in routes.iter().flat_map(|(route, _)| route) {
        if placed.iter().all(|(known, _)| known.id != workflow.id) {
            let height = BOX.1.max(LINE * workflow.steps.len().min(STEPS) as f32);
            placed.push((workflow, bottom + height / 2.0));
            bottom += height + GAP;
        }
    }
    let bottom = bottom.max(TOP + intents.len() as f32 * (BOX.1 + GAP));
    let middle_of = |place: usize| TOP + (bottom - TOP) * (place as f32 + 0.5) / intents.len() as f32 - GAP / 2.0;
    html! {
        svg.tree viewBox={ "0 0 " (WIDTH) " " (bottom) } role="group" aria-label="Intents, workflows and steps" {
            @for (left, name) in COLUMNS.iter().zip(["Intents", "Workflows", "Steps"]) { text.column x=(left + 2.0) y="14" { (name) } }
            @for (place, (intent, (route, run))) in intents.iter().zip(&routes).enumerate() {
                g.intent {
                    @for (_, end) in placed.iter().filter(|(workflow, _)| route.iter().any(|used| used.id == workflow.id)) {
                        @let (start, bend) = (middle_of(place), (BOX.0 + COLUMNS[1]) / 2.0);
                        path d=(format!("M{} {start}C{bend} {start} {bend} {end} {} {end}", BOX.0, COLUMNS[1])) {}
                    }
                    @let facts = format!("{} · {}", count(intent.successes as usize, "run"), count(route.len(), "workflow"));
                    (node(&address("/run", &[("id", run)]), "plain", (COLUMNS[0], middle_of(place)), &intent.description(), &facts))
                }
            }
            @for &(workflow, middle) in &placed {
                @let (status, lines) = (memory.status(workflow), workflow.steps.len().min(STEPS));
                @let facts = format!("{status} · {} · {}", count(workflow.support as usize, "run"), count(workflow.intents.len(), "intent"));
                (node(&address("/workflow", &[("id", &workflow.id)]), tone(status), (COLUMNS[1], middle), &workflow.description, &facts))
                @for (line, step) in workflow.steps.iter().enumerate().take(lines) {
                    @let height = middle + LINE * (line as f32 - (lines - 1) as f32 / 2.0);
                    @let is_cut = line + 1 == STEPS && workflow.steps.len() > STEPS;
                    @let writes = !workflow.signs_in && if is_cut { workflow.steps[line..].iter().any(|step| step.effect.may_write()) } else { step.effect.may_write() };
                    path.twig d=(format!("M{} {middle}C{bend} {middle} {bend} {height} {} {height}", COLUMNS[1] + BOX.0, COLUMNS[2] - 8.0, bend = COLUMNS[2] - 22.0)) {}
                    circle.writes[writes] cx=(COLUMNS[2] - 6.0) cy=(height) r="3" {}
                    text.writes[writes] x=(COLUMNS[2] + 2.0) y=(height + 4.0) {
                        @if is_cut { (count(workflow.steps.len() - line, "more step")) } @else { (shorten(&workflow.step_text(step), CHARACTERS - if writes { 9 } else { 0 })) }
                        @if writes { " (writes)" }
                    }
                }
            }
        }
    }
}
