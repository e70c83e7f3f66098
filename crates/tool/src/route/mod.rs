//! The request route: a write that is sent with no page drawn.
//!
//! The page's script may send a field only for some records, compute a value or refuse one, and no program shows that.
//! So a write goes by request only where it has been [`Earned`]: a [`Mould`] has given just the page's request for
//! several records, and this call has no trait that those lacked.

mod earned;
mod form;
mod json;
mod looks;
mod mould;
mod session;
mod traits;
mod write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use earned::Earned;
pub use mould::Mould;
pub use session::{asks_to_sign_in, headers_of};

use crate::program::{Action, Format, Kind, Program, Read, Source};
use crate::proof::Ground;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    /// By its steps.
    Page,
    /// By its requests alone.
    Request,
}

impl std::str::FromStr for Route {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "page" => Ok(Self::Page),
            "request" => Ok(Self::Request),
            _ => Err("write page or request"),
        }
    }
}

/// Whether a single-page app may stay loaded for a program's next call. Whatever the page has kept from the last one can then
/// only have the write held, since the program knows every field by itself.
pub fn may_stay_loaded(program: &Program) -> bool {
    let mut sources = program.writes.values().flat_map(|write| write.fields.iter().flatten());
    program.steps.first().is_some_and(|first| first.action == Action::Route)
        && obstacle(program).is_none()
        && sources.all(|(_, source)| *source != Source::Default)
}

/// Why a program that has steps can never do without them.
pub fn obstacle(program: &Program) -> Option<&'static str> {
    let mut writes = program.writes.values();
    let write = match (writes.next(), writes.next()) {
        (None, _) => return Some("only the page shows its result"),
        (Some(only), None) if !only.optional => only,
        _ => return Some("it has several writes"),
    };
    let (method, address) = write.request.method_and_address();
    let is_at_hand = |read: &Read| read.is_own() || read.overheard && read.request == write.request;
    let needs_page = write.fields.iter().flatten().any(|(_, source)| *source == Source::Derived)
        || write.templates().flat_map(|own| own.holes()).any(|hole| hole.format == Format::Chosen);
    let is_read_back = program.proofs.iter().all(|proof| !proof.traced && proof.ground(program) == Ground::Read);
    let obstacles = [
        (!["POST", "PUT", "PATCH", "DELETE"].contains(&method), "its write is a link or a socket's message"),
        (!address.to_string().starts_with('/'), "its write goes to another origin"),
        (
            program.parameters.values().any(|own| matches!(own.kind, Kind::File | Kind::Secret)),
            "it takes a file or a secret",
        ),
        (write.templates().any(|own| own.uses("@secret")), "it sends a secret"),
        (program.copies(), "it copies a text from the page"),
        (needs_page, "the page computes a field"),
        (!program.unseen().is_empty(), "no request shows one of its parameters"),
        (program.passes.iter().any(|pass| pass.fields.is_some()), "it posts a form on the way"),
        (!program.reads.values().all(is_at_hand) || program.result.download, "it reads what only the page gets"),
        (!is_read_back, "no read of its own proves it"),
    ];
    obstacles.into_iter().find(|(holds, _)| *holds).map(|(_, words)| words)
}
