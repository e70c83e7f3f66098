//! Making a program's read: asking for each page, and keeping the rows that fit.

use std::collections::{HashSet, VecDeque};

use super::paging::{self, Turn};
use super::{Document, Fetch, Item, Node, Reading};
use crate::program::Read;
use crate::scope::{Likeness, Scope};
use crate::stop::{Stop, StopKind};
use crate::text::{fold_case, quote, quote_all};
use crate::traffic::{Exchange, Request};

/// How many pages of one list are read.
const MAX_PAGES: usize = 200;

impl Read {
    /// What one reply holds for this read, before any filter.
    pub fn items(&self, document: &Document) -> Vec<Item> {
        if !self.form.is_empty() {
            let is_wanted = |form: &&Item| self.form.iter().all(|name| form.fields.has(name));
            return document.forms().iter().find(is_wanted).cloned().into_iter().collect();
        }
        let nodes = match self.rows.as_ref().or(self.object.as_ref()) {
            Some(selector) => document.select(selector),
            None => document.root().into_iter().collect(),
        };
        nodes.iter().map(|node| self.item(document, node)).collect()
    }

    pub(crate) fn item(&self, document: &Document, node: &Node) -> Item {
        let mut fields = node.fields();
        for (name, place) in &self.values {
            fields.set(name, document.values(node, place));
        }
        let json = match node {
            Node::Json(value) if self.find || self.rows.is_none() => (*value).clone(),
            _ => Default::default(),
        };
        Item {
            fields,
            json,
            links: node.links(&document.address),
            link_texts: node.link_texts(),
            page: document.address.clone(),
            ..Item::default()
        }
    }

    /// Takes what one reply holds, and asks for no more.
    pub fn of_reply(&self, scope: &Scope, exchange: &Exchange) -> Result<Reading, Stop> {
        self.filtered(scope, self.items(&Document::of(exchange)))
    }

    /// Asks the app, and follows a list to its end.
    pub fn ask(&self, scope: &Scope, fetch: &mut Fetch) -> Result<Reading, Stop> {
        self.follow(scope, scope.request(self)?, fetch)
    }

    /// Follows a list to its end from a page that has been read already.
    pub fn go_on_from(&self, scope: &Scope, first: &Exchange, fetch: &mut Fetch) -> Result<Reading, Stop> {
        let mut fetch = |request: &Request| if *request == first.request { Ok(first.clone()) } else { fetch(request) };
        self.follow(scope, first.request.clone(), &mut fetch)
    }

    fn follow(&self, scope: &Scope, first: Request, fetch: &mut Fetch) -> Result<Reading, Stop> {
        let mut queue = VecDeque::from([(Turn { request: first.clone(), is_guess: false }, 1)]);
        let mut asked = vec![first];
        let (mut items, mut seen, mut path) = (Vec::<Item>::new(), HashSet::new(), None);
        let mut pages: Vec<Vec<String>> = Vec::new();
        while let Some((Turn { request, is_guess }, number)) = queue.pop_front() {
            let exchange = fetch(&request)?;
            if exchange.status() >= 400 || exchange.reply.is_none() {
                // A list whose address holds no value can't be a record that is gone.
                let must_exist = self.find && self.request.literal().is_some() && self.body.is_none();
                // A page that is withheld is still there, so the list doesn't end before it.
                let is_withheld = exchange.status() == 401 || exchange.status() == 403 && !is_guess;
                match failure(&exchange, must_exist) {
                    Some(stop) if number == 1 || is_withheld || stop.kind == StopKind::Outage => return Err(stop),
                    _ => continue,
                }
            }
            let document = Document::of(&exchange);
            let page = self.items(&document);
            let count = page.len();
            let reached = Request::get(exchange.address()).path().to_owned();
            if reached != request.path() {
                if number == 1 {
                    path = Some(reached);
                } else if count == 0 && request.path() == path.as_deref().unwrap_or(asked[0].path()) {
                    let reason = format!("page {number} of the list at {} led to {reached}", request.in_words());
                    return Err(Stop::new(StopKind::Read, reason));
                }
            }
            let print = |item: &Item| format!("{:?}", item.fields);
            let prints: Vec<String> = page.iter().map(print).collect();
            let own_rows = paging::own_rows(&request, number, &prints, &pages);
            let is_new = |(at, item): &(usize, Item)| {
                (own_rows.contains(at) && item.links.is_empty() || !seen.contains(&prints[*at]))
                    && !items.iter().any(|old| self.is_copy(item, old))
            };
            let new: Vec<Item> = page.into_iter().enumerate().filter(is_new).map(|(_, item)| item).collect();
            pages.push(prints);
            seen.extend(new.iter().map(print));
            let place = paging::Place { request: &request, document: &document, number, rows: count, new: new.len() };
            if let Some(rows) = self.rows.as_ref().filter(|_| !self.one_page && !new.is_empty()) {
                for next in paging::next_pages(&place, rows)? {
                    if !asked.contains(&next.request) {
                        asked.push(next.request.clone());
                        queue.push_back((next, number + 1));
                    }
                }
            }
            items.extend(new);
            if asked.len() > MAX_PAGES {
                let reason = format!(
                    "the list at {} has more than {MAX_PAGES} pages; teach the tool with the app's search",
                    request.in_words()
                );
                return Err(Stop::new(StopKind::PartialList, reason));
            }
        }
        Ok(Reading { path, ..self.filtered(scope, items)? })
    }

    /// Whether a row of a later page is an earlier one again, without its key. A wrong guess at a page may give such rows.
    fn is_copy(&self, row: &Item, earlier: &Item) -> bool {
        let lacks_values = !self.values.is_empty() && self.values.keys().all(|name| row.fields.get(name).is_empty());
        lacks_values && row.fields.differing(&earlier.fields).iter().all(|name| self.values.contains_key(*name))
    }

    /// A row that fits exactly is found before those that differ in letter case.
    pub(crate) fn filtered(&self, scope: &Scope, items: Vec<Item>) -> Result<Reading, Stop> {
        let fitting = |likeness: Likeness| -> Result<Vec<bool>, Stop> {
            let fits = |item: &Item| {
                for (field, wanted) in self.filter.iter().filter(|(_, wanted)| scope.can_fill(wanted)) {
                    let texts = [&item.values(field), item.link_texts.get(field)].concat();
                    if !scope.is_among(wanted, &texts, likeness)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            };
            items.iter().map(fits).collect()
        };
        let mut fits = fitting(Likeness::Shown)?;
        if !self.find || !fits.contains(&true) {
            fits = fitting(Likeness::Loose)?;
        }
        let mut reading = Reading::default();
        for (item, fits) in items.into_iter().zip(fits) {
            if fits { reading.items.push(item) } else { reading.others.push(item) }
        }
        Ok(reading)
    }

    /// A table that says "nothing found" has one row, so it takes two with other fields to show that one is gone.
    fn check_columns(&self, rows: &[Item]) -> Result<(), Stop> {
        let has_names = |row: &Item| row.fields.names().any(|name| name.parse::<usize>().is_err());
        // A table without headings may only lay out the list's filters.
        let is_by_place = self.filter.keys().all(|field| field.parse::<usize>().is_ok());
        let full: Vec<&Item> =
            rows.iter().filter(|row| row.fields.pairs().count() > 1 && (is_by_place || has_names(row))).collect();
        let lacks = |row: &Item, field: &str| {
            row.values(field).is_empty() && row.fields.pairs().all(|(_, heading)| heading != field)
        };
        let is_gone = |field: &&String| full.len() > 1 && rows.iter().all(|row| lacks(row, field));
        let Some(gone) = self.filter.keys().find(is_gone) else { return Ok(()) };
        let names: Vec<String> = full[full.len() - 1].fields.names().map(str::to_owned).collect();
        let reason = format!("the list's rows have no {}; they have {}", quote(gone), quote_all(&names));
        Err(Stop::new(StopKind::Read, reason).among(names))
    }

    /// The one row of a `find`. Rows that agree in all the `used` values are one.
    pub fn only(&self, scope: &Scope, mut reading: Reading, used: &[&str]) -> Result<Reading, Stop> {
        let wanted: Vec<String> = self.filter.values().map(|own| scope.in_words(own)).collect();
        let wanted = wanted.iter().map(|text| quote(text)).collect::<Vec<_>>().join(" and ");
        let name = |item: &Item| self.filter.keys().map(|field| item.shown(field)).collect::<Vec<_>>().join(", ");
        let keys = |item: &Item| used.iter().map(|field| item.values(field)).collect::<Vec<_>>();
        let Some(first) = reading.items.first() else {
            self.check_columns(&reading.others)?;
            let mut others: Vec<String> = reading.others.iter().map(name).filter(|own| !own.is_empty()).collect();
            let parts: Vec<String> = self.filter.values().map(|own| fold_case(&scope.in_words(own))).collect();
            others.sort_by_key(|other| !parts.iter().any(|part| fold_case(other).contains(part)));
            let rest = if others.is_empty() { String::new() } else { format!("; there are {}", quote_all(&others)) };
            return Err(Stop::new(StopKind::NoRecord, format!("the app has no {wanted}{rest}")).among(others));
        };
        if reading.items.iter().skip(1).any(|other| used.is_empty() || keys(other) != keys(first)) {
            let describe = |item: &Item| format!("{} ({})", name(item), keys(item).concat().join(", "));
            let candidates: Vec<String> = reading.items.iter().map(describe).collect();
            let reason = format!("{} records fit {wanted}: {}", candidates.len(), quote_all(&candidates));
            return Err(Stop::new(StopKind::Namesakes, reason).among(candidates));
        }
        reading.items.truncate(1);
        Ok(reading)
    }
}

/// Nothing if the app says that there is no such thing, which is an answer.
fn failure(exchange: &Exchange, must_exist: bool) -> Option<Stop> {
    let kind = match exchange.status() {
        404 | 410 if !must_exist => return None,
        0 => return Some(Stop::new(StopKind::Outage, format!("{} got no answer", exchange.request.in_words()))),
        401 => StopKind::SignIn,
        429 | 500.. => StopKind::Outage,
        _ => StopKind::Read,
    };
    Some(Stop::new(kind, format!("the app answered {} with status {}", exchange.request.in_words(), exchange.status())))
}
