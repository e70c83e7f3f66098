//! The values of a task that stand in an address.

use std::ops::Range;

use trodden_page::Snapshot;
use trodden_page::address::{self, Address};
use trodden_page::text::{Template, find_whole, same_text};

use super::Observed;
use super::naming::slot_name;
use super::slots::{Finder, Named};
use crate::lexicon::form::Form;
use crate::lexicon::lexicon;
use crate::memory::{Argument, Source};

/// Whether a link's name is a value in its own query, as each of its like has its own there.
pub(super) fn is_value_of_its_link(step: &Observed, node: usize) -> bool {
    let page = step.before;
    let key_of = |node: usize| {
        let link = page.link(node)?;
        Address::parse(&link).pairs().find(|(_, value)| same_text(value, &page.name(node))).map(|(key, _)| key)
    };
    key_of(node)
        .is_some_and(|key| (0..page.nodes.len()).filter(|&other| key_of(other).as_ref() == Some(&key)).count() > 2)
}

/// Whether a click has brought its element's name into the address.
pub(super) fn is_value_of_next_address(step: &Observed) -> bool {
    let has_name = |page: &Snapshot| page.address().pairs().any(|(_, value)| same_text(&value, &step.name));
    step.name.contains(|own: char| own.is_ascii_digit()) && has_name(step.after) && !has_name(step.before)
}

impl Finder<'_> {
    pub(super) fn in_address(&mut self, url: &str) -> Vec<(Range<usize>, Named)> {
        let parsed = Address::parse(url);
        let mut from = url.find("://").and_then(|scheme| Some(scheme + 3 + url[scheme + 3..].find('/')?)).unwrap_or(0);
        let mut previous = "";
        let segments = parsed
            .segments()
            .map(|segment| (std::mem::replace(&mut previous, segment), segment, false))
            .collect::<Vec<_>>();
        let queries =
            parsed.query.split('&').filter_map(|pair| pair.split_once('=')).map(|(key, value)| (key, value, true));
        let mut found = Vec::new();
        for (key, part, is_query) in segments.into_iter().chain(queries).filter(|(_, part, _)| !part.is_empty()) {
            let Some(start) = url[from..].find(&if is_query { format!("={part}") } else { part.to_owned() }) else {
                continue;
            };
            let start = from + start + usize::from(is_query);
            from = start + part.len();
            let decoded = address::decode(part);
            let is_search = is_query && lexicon().search_keys.has(key);
            let written = find_whole(self.task.text, &decoded).into_iter().find(|span| {
                self.task.is_whole(span)
                    && (is_search
                        || self.task.looks_like_value(span)
                        || self.spans.contains(span)
                        || self.known_slots.iter().any(|known| same_text(known, &decoded))
                        || key.len() == 1)
            });
            let key_name = if is_search {
                Some("query".to_owned())
            } else {
                slot_name(&address::decode(key)).filter(|name| is_query && name.len() > 2)
            };
            let slot = written.and_then(|span| {
                self.slot(span.clone(), key_name.clone().filter(|_| !is_search))
                    .filter(|&slot| self.spans[slot] == span)
            });
            let source = slot.map(|slot| Source::Task { template: Template::slot(slot), form: Form::Address });
            if source.is_some()
                || is_search
                || address::is_variable(part)
                || !is_query && part.contains(char::is_uppercase)
            {
                let source = source.unwrap_or_default();
                let name = key_name.or_else(|| self.name_of(&source)).unwrap_or_else(|| "item".to_owned());
                found.push((start..from, Named { name, argument: Argument { seen: part.to_owned(), source } }));
            }
        }
        found
    }
}
