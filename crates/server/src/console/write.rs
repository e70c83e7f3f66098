//! What a step's write sent, beside its workflow's signature of today, and what proved it.

use maud::{Markup, html};
use trodden_advice::AppMemory;
use trodden_advice::memory::signature::{Signature, Subject, places};
use trodden_page::RunStep;
use trodden_page::run::Request;
use trodden_page::text::shorten;

use super::parts::{with_quotes, with_slots};

/// How many of the places that a signature says nothing of are listed.
const MAX_OTHER_PLACES: usize = 30;

pub fn draw(step: &RunStep, memory: &AppMemory) -> Markup {
    let own = step.workflow.as_ref().and_then(|id| memory.workflows.get(id));
    let signatures = own.map_or(&[][..], |workflow| workflow.current_signatures());
    let signature = |request: &Request| {
        let path = trodden_page::address::Address::parse(&request.url).path;
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        signatures
            .iter()
            .find(|own| own.kind.has_address(request, &segments.clone().take(own.shared_segments).collect::<Vec<_>>()))
    };
    html! {
        @for request in step.requests.iter().flatten() {
            @let signature = signature(request);
            @if signature.is_some() || !request.is_safe() && !request.unprompted {
                details { summary.quiet { "The request: " (request.in_words()) } (comparison(request, signature, memory)) }
            }
        }
        @if let Some(proof) = &step.proof { p.proof { strong { "Proof: " } (with_quotes(proof)) } }
    }
}

/// What a signature wants at one place of a request.
fn expected(place: &str, signature: &Signature, memory: &AppMemory) -> Option<Markup> {
    let part = signature.parts.iter().find(|part| part.places.iter().any(|own| own == place));
    let constant = signature.kind.constants.iter().find(|(own, _)| own == place);
    Some(match part.map(|part| &part.subject) {
        Some(Subject::Record) => html! { "the task's record" },
        Some(Subject::Step(id, at)) => {
            let workflow = memory.workflows.get(id)?;
            html! { "the value of " (with_slots(&workflow.step_text(workflow.steps.get(*at)?))) }
        }
        None => html! { code { (constant?.1) } },
    })
}

fn comparison(request: &Request, signature: Option<&Signature>, memory: &AppMemory) -> Markup {
    let with_expected =
        |(place, value): (String, String)| (signature.and_then(|own| expected(&place, own, memory)), place, value);
    let (checked, mut others): (Vec<_>, Vec<_>) =
        places(request).into_iter().map(with_expected).partition(|(expected, ..)| expected.is_some());
    others.retain(|(_, place, _)| place.starts_with(['=', '?']));
    let reply =
        |status: u16, location: &str| html! { (status) @if !location.is_empty() { " to " (shorten(location, 120)) } };
    html! {
        table.request {
            thead { tr { th { "Part" } th { "Sent" } th { "Learned signature" } } }
            tbody {
                tr {
                    td { "address" }
                    td { (request.in_words()) }
                    td { @if let Some(own) = signature { (own.kind.method) " " (own.kind.pattern) " " (own.kind.operation) } @else { span.quiet { "none is known" } } }
                }
                @for (expected, place, value) in checked.iter().chain(others.iter().take(MAX_OTHER_PLACES)) {
                    tr {
                        td { @match place.split_at(1) { ("/", _) => "in the path", ("+", _) => "ticked box", (_, name) => code { (name) } } }
                        td { (shorten(value, 200)) }
                        td { @if let Some(expected) = expected { (expected) } }
                    }
                }
                @if others.len() > MAX_OTHER_PLACES { tr { td.quiet colspan="3" { "and " (others.len() - MAX_OTHER_PLACES) " more fields" } } }
                tr {
                    td { "reply" }
                    td { @if let Some(own) = &request.reply { (reply(own.status, &own.location)) } @else { "none came" } }
                    td { @if let Some(own) = signature.and_then(|own| own.reply.as_ref()) { (reply(own.status, &own.location)) } }
                }
            }
        }
    }
}
