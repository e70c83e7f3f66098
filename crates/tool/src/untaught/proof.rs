//! What the app shows of an untaught write when what it served before is read again.

use super::asked::{Asked, Entry};
use super::served::{Served, is_named, objects_of};
use crate::fields::{Fields, same_values};
use crate::markup::element_text;
use crate::proof::Change;
use crate::read::{Document, Fetch, Item};
use crate::stop::Stop;
use crate::text::{letters, quote};
use crate::traffic::{Exchange, Request};

/// How many addresses are read again.
const MAX_READS: usize = 10;

/// The exchanges around a write. Besides `writes`, each can be asked for again without harm, or was redirected.
pub struct Traffic<'a> {
    pub before: Vec<&'a Exchange>,
    pub writes: Vec<&'a Exchange>,
    pub since: Vec<&'a Exchange>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    Stored(Vec<Change>),
    /// The record has changed, but not all of it as asked.
    Otherwise(String, Vec<Change>),
    /// The form or the object that was sent back comes as before. Unless it is known as the record, it may be a blank.
    AsBefore {
        is_record: bool,
    },
    /// No read says anything about it.
    Nothing,
}

impl Shown {
    /// Whether the record itself says that the write isn't stored as asked, so that no reply and no message counts.
    pub fn denies(&self) -> bool {
        matches!(self, Self::Otherwise(..) | Self::AsBefore { is_record: true })
    }
}

/// The request that gives an exchange's reply again. After a redirect, that is a GET.
fn again(exchange: &Exchange) -> Option<Request> {
    let request = &exchange.request;
    if request.is_asset || !(200..400).contains(&exchange.status()) || exchange.body().is_empty() {
        return None;
    } else if exchange.address() == request.url {
        return Some(request.clone()).filter(Request::is_safe);
    }
    let headers = request.headers.iter().filter(|(name, _)| name != "content-type").cloned().collect();
    Some(Request { headers, navigates: request.navigates, ..Request::get(exchange.address()) })
}

/// What a document shows, by its letters: each text and each value by itself, and all of them in a row.
struct Texts {
    pieces: Vec<String>,
    whole: String,
}

impl Texts {
    fn of(document: &Document) -> Self {
        let (mut pieces, mut whole) = (Vec::new(), String::new());
        if let Some(root) = document.html.as_ref().map(|html| html.root_element()) {
            let is_shown = |name: &str| !matches!(name, "script" | "style" | "option" | "textarea" | "title");
            let nodes =
                root.descendent_elements().filter(|own| is_shown(own.value().name())).flat_map(|own| own.children());
            pieces
                .extend(nodes.filter_map(|node| node.value().as_text()).flat_map(|text| text.split(": ")).map(letters));
            whole = letters(&element_text(root));
        }
        let data = Fields::of_json(document.json());
        let of_forms = document.forms().iter().flat_map(|form| form.fields.names().map(|name| form.shown(name)));
        for value in of_forms.chain(data.pairs().map(|(_, value)| crate::markup::html_text(value))) {
            whole.push_str(&letters(&value));
            pieces.push(letters(&value));
        }
        Self { pieces, whole }
    }

    /// One word counts only where it stands alone, or after a label. Several may be cut up by markup.
    fn count(&self, text: &str) -> usize {
        match letters(text) {
            wanted if wanted.is_empty() => 0,
            wanted if text.trim().contains(char::is_whitespace) => self.whole.matches(&wanted).count(),
            wanted => self.pieces.iter().filter(|piece| **piece == wanted).count(),
        }
    }
}

/// One address, as it was before the write if it was read then, and as it is now.
struct Reread {
    request: Request,
    before: Option<Document>,
    now: Document,
    is_gone: bool,
}

pub fn read_back(asked: &Asked, traffic: &Traffic, fetch: &mut Fetch) -> Result<Shown, Stop> {
    let mut read = |request: &Request, before: Option<&Exchange>| -> Result<Option<Reread>, Stop> {
        let now = fetch(request)?;
        let is_gone = matches!(now.status(), 404 | 410);
        // A redirect may lead to the page that signs in, which lacks every record.
        let is_same_place = now.status() == 200 && Request::get(now.address()).path() == request.path();
        Ok((is_gone || is_same_place).then(|| Reread {
            request: request.clone(),
            before: before.map(Document::of),
            now: Document::of(&now),
            is_gone,
        }))
    };
    let reads = reads_of(traffic);
    let form = reads.iter().find_map(|(request, before)| {
        let document = Document::of((*before)?);
        let served = traffic
            .writes
            .iter()
            .rev()
            .find_map(|write| Served::in_document(&document, &write.request, &asked.records));
        let served = served.or_else(|| Served::of_entry(&document, asked.entries.last()?))?;
        Some((request, *before, served)).filter(|(.., served)| !served.changed().is_empty())
    });
    let earlier: Vec<Texts> =
        reads.iter().filter_map(|(_, before)| Some(Texts::of(&Document::of((*before)?)))).collect();
    let mut shown = Shown::Nothing;
    if let Some((request, before, served)) = &form
        && let Some(reread) = read(request, *before)?
    {
        // A comment's field comes back empty, and its text stands beside the form or on another page.
        let mut is_shown_elsewhere = |entry: &Entry| {
            let alone = Asked { entries: vec![entry.clone()], ..Asked::default() };
            let has_it = |reread: &Reread| new_entry(&alone, reread, &earlier).is_some();
            let others = reads.iter().take(MAX_READS).filter(|(other, _)| other != *request);
            has_it(&reread) || others.filter_map(|(other, before)| read(other, *before).ok()?).any(|own| has_it(&own))
        };
        shown = compare(asked, served, &reread.now, &mut is_shown_elsewhere);
        if matches!(shown, Shown::Stored(_)) || shown.denies() {
            return Ok(shown);
        }
    }
    for (request, before) in reads.iter().take(MAX_READS) {
        let Some(reread) = read(request, *before)? else { continue };
        if let Some(change) = new_entry(asked, &reread, &earlier).or_else(|| lost_text(asked, &reread)) {
            return Ok(Shown::Stored(vec![change]));
        }
        // What changes by itself changes again.
        let changes = changed_states(asked, reread.before.as_ref(), &reread.now);
        if !changes.is_empty()
            && read(request, None)?
                .is_some_and(|second| changed_states(asked, Some(&reread.now), &second.now).is_empty())
        {
            return Ok(Shown::Stored(changes));
        }
    }
    Ok(shown)
}

/// Each address once with its last reply before the write, from where the write led to the oldest.
fn reads_of<'a>(traffic: &Traffic<'a>) -> Vec<(Request, Option<&'a Exchange>)> {
    let mut reads: Vec<(Request, Option<&Exchange>)> = Vec::new();
    let is_same = |left: &Request, right: &Request| (&left.url, &left.body) == (&right.url, &right.body);
    let led_to = traffic.writes.iter().filter(|write| write.address() != write.request.url);
    for request in led_to.chain(&traffic.since).chain(traffic.before.iter().rev()).filter_map(|own| again(own)) {
        if !reads.iter().any(|(known, _)| is_same(known, &request)) {
            let before = traffic.before.iter().rfind(|own| again(own).is_some_and(|own| is_same(&own, &request)));
            reads.push((request, before.copied()));
        }
    }
    reads
}

/// The form or the object that a write sent back, beside what the app serves in its place now.
fn compare(
    asked: &Asked,
    served: &Served,
    now: &Document,
    is_shown_elsewhere: &mut dyn FnMut(&Entry) -> bool,
) -> Shown {
    let Some(now) = served.counterpart_in(now) else { return Shown::Nothing };
    let (changed, is_record) = (served.changed(), served.is_record(&asked.records));
    let changes: Vec<Change> = changed.iter().filter_map(|field| served.stored(field, &now)).collect();
    let fault = changed.iter().find_map(|field| {
        let is_its =
            |entry: &&Entry| !entry.text.is_empty() && entry.explains(&served.item, field, served.sent.get(field));
        let entry = asked.entries.iter().find(is_its)?;
        let is_lost = served.is_lost(field, entry, &now, is_record) && !is_shown_elsewhere(entry);
        (is_lost || served.is_cut(field, &now))
            .then(|| format!("{field} is {} where {} is expected", quote(&now.shown(field)), quote(&entry.text)))
    });
    let is_as_before = changes.is_empty()
        && changed.iter().all(|field| same_values(now.fields.get(field), served.item.fields.get(field)));
    match fault {
        fault if is_as_before => Shown::AsBefore { is_record: is_record && fault.is_some() },
        Some(fault) => Shown::Otherwise(fault, changes),
        None if changes.is_empty() => Shown::Nothing,
        None => Shown::Stored(changes),
    }
}

/// An entry that a reply shows more often than before. One that wasn't read before must be the first to show it at all,
/// and mustn't have been asked for by that text.
fn new_entry(asked: &Asked, reread: &Reread, earlier: &[Texts]) -> Option<Change> {
    let (now, before) = (Texts::of(&reread.now), reread.before.as_ref().map(Texts::of));
    let is_new = |entry: &&Entry| match &before {
        Some(before) => now.count(&entry.text) > before.count(&entry.text),
        None => {
            let is_echo = reread.request.fields().pairs().any(|(_, value)| entry.is_in(value));
            entry.is_in_field
                && !is_echo
                && now.count(&entry.text) > 0
                && earlier.iter().all(|own| own.count(&entry.text) == 0)
        }
    };
    // A word that the task has typed is less likely to turn up by chance than one that the app offered.
    let has_typed = asked.entries.iter().any(|entry| entry.is_in_field);
    // A record's name was typed to find it, and may turn up once more after any write, even a refused one.
    let is_name = |entry: &Entry| asked.records.iter().any(|name| letters(name) == letters(&entry.text));
    let can_prove = |entry: &&Entry| (entry.is_in_field || !has_typed) && !is_name(entry);
    let entry = asked.entries.iter().filter(|_| !reread.is_gone).filter(can_prove).find(is_new)?;
    let field = if entry.control.is_empty() { "text" } else { &entry.control };
    Some(Change { field: field.to_owned(), before: None, after: Some(entry.text.clone()) })
}

/// Where nothing was typed: the records have left a reply that had them, or their page has lost the button.
fn lost_text(asked: &Asked, reread: &Reread) -> Option<Change> {
    let (before, now) = (Texts::of(reread.before.as_ref()?), Texts::of(&reread.now));
    let is_of_records = !asked.records.is_empty() && asked.records.iter().all(|name| before.count(name) > 0);
    if !is_of_records || asked.entries.iter().any(|entry| entry.is_in_field) {
        return None;
    }
    let is_lost = |text: &String| before.count(text) > 0 && (reread.is_gone || now.count(text) == 0);
    // A search for a name repeats it, whatever it finds.
    let is_unfound = |name: &String| {
        let is_searched = reread.request.fields().pairs().any(|(_, value)| letters(value) == letters(name));
        let has_row = |page: &Document| !rows_named(std::slice::from_ref(name), page).is_empty();
        is_searched && reread.before.as_ref().is_some_and(has_row) && !has_row(&reread.now)
    };
    let (field, text) = match asked.records.iter().all(|name| is_lost(name) || is_unfound(name)) {
        true => ("record", asked.records.join(", ")),
        false => ("control", Some(asked.button.clone()).filter(is_lost)?),
    };
    Some(Change { field: field.to_owned(), before: Some(text), after: None })
}

/// The objects and table rows that have a record's name.
fn rows_named(names: &[String], document: &Document) -> Vec<Fields> {
    let objects = objects_of(document.json()).into_iter().filter(|own| is_named(own, names)).map(Fields::of_json);
    let is_own =
        |cells: &Fields| cells.pairs().any(|(_, text)| names.iter().any(|name| letters(name) == letters(text)));
    let rows = document.select("tr:not(:has(tr))").into_iter().map(|row| row.fields()).filter(is_own);
    objects.chain(rows).collect()
}

fn record_in(asked: &Asked, document: &Document) -> Option<Item> {
    let [fields] = <[Fields; 1]>::try_from(rows_named(&asked.records, document)).ok()?;
    Some(Item { fields, ..Item::default() })
}

/// Where nothing was typed: the states that differ in the record. A time or an age may change by itself, and has figures.
fn changed_states(asked: &Asked, before: Option<&Document>, now: &Document) -> Vec<Change> {
    let has_typed = asked.entries.iter().any(|entry| entry.is_in_field);
    let (Some(old), Some(new), false) =
        (before.and_then(|own| record_in(asked, own)), record_in(asked, now), has_typed)
    else {
        return Vec::new();
    };
    let is_state = |field: &&str| [&old, &new].iter().all(|item| !item.shown(field).contains(char::is_numeric));
    let change =
        |field: &str| Change { field: field.to_owned(), before: Some(old.shown(field)), after: Some(new.shown(field)) };
    let states: Vec<&str> = old.fields.differing(&new.fields).into_iter().filter(is_state).collect();
    let is_mistaken = |field: &&str| asked.entries.iter().any(|entry| is_other_option(now, entry, &new.shown(field)));
    if states.iter().any(is_mistaken) { Vec::new() } else { states.into_iter().map(change).collect() }
}

/// Whether a page offers a text beside the one that was picked. A pick may also be a command, which no record shows.
fn is_other_option(page: &Document, picked: &Entry, text: &str) -> bool {
    let offers =
        |options: &[(String, String)], wanted: &str| options.iter().any(|(own, _)| letters(own) == letters(wanted));
    let mut lists = page.forms().iter().flat_map(|form| form.options.values());
    letters(text) != letters(&picked.text) && lists.any(|list| offers(list, &picked.text) && offers(list, text))
}
