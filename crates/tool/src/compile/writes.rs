//! Each write and each pass as the gate will expect it.

use super::draft::{Draft, Sources, Verdict};
use super::keys::parts_of;
use super::rows::for_any_index;
use super::served::Served;
use super::values::{Known, are_akin, best, with_holes};
use crate::fields::{Fields, same_values};
use crate::gate::shape_of;
use crate::program::free_name;
use crate::program::{Expected, Hole, Kind, Place, Read, Source, Template};
use crate::read::{ADDRESS, Item, is_submitted};

use super::arguments::Tracing;

impl Draft<'_> {
    pub(super) fn add_writes(&mut self) {
        let writes = self.writes();
        for &at in &writes {
            let expected = self.expected(at);
            let status = Some(self.example.seen[at].exchange.status()).filter(|own| *own != 0);
            let name = free_name("write", |name| self.program.writes.contains_key(name));
            self.program
                .writes
                .insert(name, Expected { status, optional: self.is_superseded(at, &writes), ..expected });
            if self.request_line(at).literal().is_some() || !self.example.seen[at].request().declares_a_change() {
                self.add_made_key(at);
            }
        }
        for (at, seen) in self.example.task() {
            if !matches!(self.verdicts[at], Verdict::Pass | Verdict::Search) {
                continue;
            }
            let procedure = seen.request().procedure();
            let is_like_write = writes.iter().map(|write| self.example.seen[*write].request()).any(|write| {
                write.path() == seen.request().path() && (procedure.is_none() || write.procedure() == procedure)
            });
            let pass = if is_like_write || seen.request().navigates && self.verdicts[at] == Verdict::Pass {
                self.expected(at)
            } else {
                Expected { request: self.request_line(at), fields: procedure.map(any_call_of), ..Expected::default() }
            };
            if !self.program.passes.contains(&pass) {
                self.program.passes.push(pass);
            }
        }
    }

    /// Whether a later write carries all its arguments again, and needs nothing of it.
    fn is_superseded(&self, at: usize, writes: &[usize]) -> bool {
        let content = |at: usize| {
            self.carried(at, false)
                .into_iter()
                .filter(|own| self.is_content(own))
                .map(|own| &own.hole)
                .collect::<Vec<_>>()
        };
        let (seen, own) = (&self.example.seen[at], content(at));
        let later = || writes.iter().filter(|later| self.example.seen[**later].gesture > seen.gesture);
        !seen.request().navigates
            && !own.is_empty()
            && later().any(|later| own.iter().all(|name| content(*later).contains(name)))
            && later().all(|later| self.made_for(at, *later).is_none())
    }

    /// The key that a write's reply gives to the requests after it, or that its redirect leads to.
    fn add_made_key(&mut self, at: usize) {
        let example = self.example;
        let (seen, mut read) =
            (&example.seen[at], Read { request: self.request_line(at), overheard: true, ..Read::default() });
        let in_reply = (at + 1..example.seen.len())
            .filter(|later| !example.seen[*later].request().is_asset)
            .find_map(|later| self.made_for(at, later));
        let is_new = |(_, value): &(_, String)| {
            let is_old = example.seen[..=at].iter().any(|own| own.carried.iter().any(|(_, sent)| sent == value));
            let is_linked = example.seen[..at]
                .iter()
                .any(|own| is_linked_from(own.exchange.body(), seen.exchange.address(), &example.origin));
            !is_old && !is_linked && !example.is_token(value)
        };
        let address = seen.exchange.address().strip_prefix(&example.origin).filter(|_| seen.is_redirected());
        // What else an address has beside a key that is known belongs to that record's page.
        let is_of_known = |address: &&str| {
            self.address(at, address).holes().any(|hole| hole.name.contains('.') && !hole.name.starts_with('@'))
        };
        let address = address.filter(|own| !is_of_known(own));
        let mut parts: Vec<_> = address.into_iter().flat_map(|own| parts_of(ADDRESS, own)).filter(is_new).collect();
        // The record's page links to other pages of the record, whose addresses begin alike up to its key.
        let links =
            |(place, value): &(Place, String)| seen.exchange.body().matches(&format!("{}{value}", place.after)).count();
        parts.sort_by_key(|(place, _)| {
            (
                !place.after.ends_with('='),
                std::cmp::Reverse(place.after.len() * usize::from(!place.after.ends_with('='))),
            )
        });
        let in_address = best(parts, links);
        let (field, value) = match (in_reply, in_address) {
            (Some(found), _) if Hole::can_name(&found.0) && seen.document().html.is_none() => found,
            (_, Some((place, value))) => {
                read.values.insert("key".to_owned(), place);
                ("key".to_owned(), value)
            }
            _ => return,
        };
        if self.known.iter().all(|known| known.value != value) {
            let hole = format!("{}.{field}", self.add_read("made", read, at));
            self.known.push(Known { hole, value, kind: Kind::Text, since: at + 1, parameter: None });
        }
    }

    fn expected(&mut self, at: usize) -> Expected {
        let example = self.example;
        let (sent, served) = (&example.seen[at].fields, self.served_before(at));
        let page = example.seen[..at].iter().rposition(|seen| seen.request().navigates);
        let is_forms = |own: &Served| !own.shape.form.is_empty() && example.seen[at].request().json().is_none();
        let is_sent = |own: &Served| {
            let names: Vec<&str> = sent.names().filter(|name| !name.starts_with('?')).collect();
            let is_there = |name: &&&str| {
                own.item.fields.names().any(|other| other == **name || !is_submitted(other) && are_akin(name, other))
            };
            !own.shape.form.is_empty() && 2 * names.iter().filter(is_there).count() > names.len()
        };
        let usable =
            served.iter().filter(|own| own.score(sent) > 1 && (own.is_keyed || is_sent(own) && Some(own.at) >= page));
        let main = best(usable, |own| (own.score(sent), is_forms(own), own.is_keyed, !own.shape.find)).cloned();
        let item = main.as_ref().map(|own| own.item.clone()).unwrap_or_default();
        let tracing = Tracing { at, sent, kept: &item, is_keyed: main.as_ref().is_some_and(|own| own.is_keyed) };
        let kept = main.as_ref().map(|own| self.add_served("before", own));

        let mut sources = self.arguments_in(&tracing);
        for (name, values) in sent.iter().filter(|(name, _)| !sources.contains_key(*name)).collect::<Vec<_>>() {
            let source = self.other_source(&tracing, main.as_ref(), &served, name, values);
            sources.insert(name.to_owned(), source);
        }
        if let Some(procedure) = example.seen[at].request().procedure() {
            sources.insert("method".to_owned(), Source::one(Template::text(&procedure)));
            sources.insert("id".to_owned(), Source::Token);
        }
        self.explain_unplaced(&tracing, &mut sources);
        for (name, source) in sources.iter_mut().filter(|(name, _)| sent.is_list(name) && !item.fields.has(name)) {
            if let Some(added) = self.added_to_other_field(&served, name, sent.get(name), source) {
                *source = added;
            }
        }
        let is_whole_form = main.as_ref().is_some_and(is_forms)
            && (example.seen[at].request().navigates
                || item
                    .fields
                    .iter()
                    .all(|(name, own)| sent.has(name) || !is_submitted(name) || same_values(own, &[])));
        if is_whole_form {
            let dropped = item
                .fields
                .iter()
                .filter(|(name, own)| is_submitted(name) && !sent.has(name) && !same_values(own, &[]));
            for (name, _) in dropped {
                sources.entry(name.to_owned()).or_insert(Source::Values(Vec::new()));
            }
            sources.retain(|_, source| *source != Source::Kept);
            sources.insert("*".to_owned(), Source::Kept);
        }
        let fields = Some(self.for_any_record(sources, sent, &item));
        Expected { request: self.request_line(at), kept, fields, ..Expected::default() }
    }

    /// The fields under names that hold for any record: with a hole for its key, and `*` for the number of a new row.
    pub(super) fn for_any_record(&self, sources: Sources, sent: &Fields, kept: &Item) -> Sources {
        let is_new = |(name, source): (&String, &Source)| {
            let (start, number, _) =
                numbered(name).filter(|_| !source.templates().is_empty() && !source.is_constant())?;
            let has_rows = kept.fields.names().any(|own| own.starts_with(start.trim_end_matches('.')));
            (has_rows && same_values(kept.fields.get(name), &[]) && self.with_key(name) == *name)
                .then(|| (start.to_owned(), number.to_owned()))
        };
        let row = sources.iter().find_map(is_new);
        let mut general = Sources::new();
        for (name, source) in sources {
            let in_rows = numbered(&name).zip(row.as_ref()).filter(|(own, (start, _))| own.0 == start);
            let is_spare = || {
                let mut alike = kept.fields.iter().filter(|(own, _)| shape_of(own) == shape_of(&name));
                !kept.fields.has(&name)
                    && (same_values(sent.get(&name), &[])
                        || alike.any(|(_, values)| same_values(values, sent.get(&name))))
            };
            let name = match (in_rows, numbered(&name)) {
                (_, Some((start, ..))) if source == Source::Kept && start.ends_with('.') => {
                    start.trim_end_matches('.').to_owned()
                }
                (Some(((start, number, end), (_, new))), _) if number == new && source != Source::Kept => {
                    format!("{start}*{end}")
                }
                (Some(_), _) if is_spare() => continue,
                (_, Some((start, _, end))) if source.is_unchecked() => format!("{start}*{end}"),
                _ => self.with_key(&name),
            };
            general.insert(name, source);
        }
        general
    }

    pub(super) fn with_key(&self, name: &str) -> String {
        let sent_at = self.example.seen.iter().position(|seen| seen.fields.has(name));
        if let Some(named) = sent_at.map(|at| self.field_name(at, name)).filter(|own| own.literal().is_none()) {
            return named.to_string();
        }
        let keys: Vec<&Known> =
            self.known.iter().filter(|known| known.is_key() && for_any_index(name) == name).collect();
        let is_numbered_like_others = |key: &&Known| {
            let shape = |own: &str| own != name && shape_of(own) == shape_of(name) && !key.is_in(own);
            self.example.seen.iter().any(|seen| seen.fields.has(name) && seen.fields.names().any(shape))
        };
        with_holes(name, &keys.into_iter().filter(|key| !is_numbered_like_others(key)).collect::<Vec<_>>()).to_string()
    }
}

/// The fields of every call of one method.
fn any_call_of(procedure: String) -> Sources {
    [("method".to_owned(), Source::one(Template::text(&procedure))), ("*".to_owned(), Source::Derived)].into()
}

/// A name around its first number, if marks set that off.
pub fn numbered(name: &str) -> Option<(&str, &str, &str)> {
    let (start, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    // Where points don't part the name, one may stand within the number, as in a row that is put between two others.
    let is_of_number = |c: char| c.is_ascii_digit() || c == '.' && !start.ends_with('.');
    let (number, end) = rest.split_at(rest[..rest.find(|c| !is_of_number(c))?].trim_end_matches('.').len());
    let is_mark = |c: char| !c.is_alphanumeric();
    (start.ends_with(is_mark) && end.starts_with(is_mark)).then_some((start, number, end))
}

/// Whether a page links to an address, which then was there before.
fn is_linked_from(page: &str, address: &str, origin: &str) -> bool {
    let own = address.strip_prefix(origin).unwrap_or(address);
    page.contains(&format!("{own}\""))
}
