//! The address that a route has come to, with slots for the values that took it there.

use trodden_page::address::{self, Address};
use trodden_page::run::Action;
use trodden_page::text::Template;

use super::Observed;
use crate::memory::{Call, Source};

const MAX_ADDRESS: usize = 300;

/// Where the last of these calls leads. A search may be sent on to a longer address, so its own request counts.
pub fn of(stage: &[Observed], calls: &[Call]) -> Option<Template> {
    let last = stage.last()?;
    let has_typed = stage.iter().any(|step| step.action == Action::Fill);
    let asked = last.requests.iter().find(|request| request.navigates).filter(|request| has_typed && request.is_safe());
    address(asked.map_or(&last.after.url, |request| &request.url), calls)
}

/// The address without its origin. A slot is an index into the arguments of all these calls in turn, and stands for
/// a whole segment or a whole value of the query.
fn address(url: &str, calls: &[Call]) -> Option<Template> {
    let local = &Address::parse(url).local();
    if !local.starts_with('/') || local.len() > MAX_ADDRESS || address::decode(local).contains("{secret:") {
        return None;
    }
    let (mut holes, mut start) = (Vec::new(), 0);
    for part in local.split(['/', '?', '&', '=', '#']) {
        let mut arguments = calls.iter().flat_map(|call| &call.arguments);
        let slot = arguments.position(|argument| {
            matches!(argument.source, Source::Task { .. }) && !part.is_empty() && argument.seen == address::decode(part)
        });
        holes.extend(slot.map(|slot| (start..start + part.len(), slot)));
        start += part.len() + 1;
    }
    Some(Template::cut(local, holes))
}
