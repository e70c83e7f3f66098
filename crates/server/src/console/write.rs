//! What a step's write sent, and what proved it.

use maud::{Markup, html};
use trodden_page::RunStep;
use trodden_page::run::Request;
use trodden_page::text::shorten;

use super::parts::with_quotes;

const MAX_FIELDS: usize = 30;

pub fn draw(step: &RunStep) -> Markup {
    html! {
        @for request in step.requests.iter().flatten().filter(|request| !request.is_safe() && !request.unprompted) {
            details {
                summary.quiet { "The request: " (request.in_words()) }
                (fields(request))
            }
        }
        @if let Some(proof) = &step.proof { p.proof { strong { "Proof: " } (with_quotes(proof)) } }
    }
}

fn fields(request: &Request) -> Markup {
    let sent: Vec<&(String, String)> = request.fields.iter().filter(|(_, value)| !value.is_empty()).collect();
    html! {
        table.request {
            thead { tr { th { "Part" } th { "Sent" } } }
            tbody {
                @for (name, value) in sent.iter().take(MAX_FIELDS) {
                    tr { td { code { (name) } } td { (shorten(value, 200)) } }
                }
                @if sent.len() > MAX_FIELDS {
                    tr { td.quiet colspan="2" { "and " (sent.len() - MAX_FIELDS) " more fields" } }
                }
                tr {
                    td { "reply" }
                    td {
                        @if let Some(reply) = &request.reply {
                            (reply.status) @if !reply.location.is_empty() { " to " (shorten(&reply.location, 120)) }
                        } @else { "none came" }
                    }
                }
            }
        }
    }
}
