//! The address that a route has come to, with slots for the values that took it there.

use crate::memory::{Call, Source};
use crate::page::address::{self, Address};
use crate::text::Template;

const MAX_ADDRESS: usize = 300;

/// The address without its origin. A slot is an index into the arguments of all these calls in turn, and stands for
/// a whole segment or a whole value of the query.
pub fn address(url: &str, calls: &[Call]) -> Option<Template> {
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
