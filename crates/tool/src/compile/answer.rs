//! What a call gives: where the example's answer stood, a file, or the key of the record that it made.

use indexmap::IndexMap;
use scraper::ElementRef;
use serde_json::Value;

use super::draft::{Draft, Verdict};
use super::rows::{
    boxes_around, field_of, for_any_index, kind_of, member_path, place_of, rows_around, rows_selector, selectors,
    showing, sightings, wanted,
};
use super::served::shapes;
use super::values::{Known, best};
use crate::fields::Fields;
use crate::markup::{element_text, html_text};
use crate::program::{Format, Hole, Kind, Place, Read, SCREEN, Step, Template};
use crate::read::{Document, Node, PAGE};
use crate::text::{fold, quote, whole_at};

/// A read, and those of its fields that were the answer.
struct Spot {
    read: Read,
    at: usize,
    fields: Vec<Hole>,
    /// Whether the field is the answer and nothing else.
    is_whole: bool,
}

/// A place of a whole page that shows an argument, with what it must be.
pub fn place_of_text(document: &Document, known: &Known) -> Option<(Place, Template)> {
    let root = document.html.as_ref()?.root_element();
    let place = |element: ElementRef| {
        let (text, wanted) = (element_text(element), wanted(&element_text(element), known)?);
        let places = selectors(root, element).into_iter().map(|at| Place { at, ..Place::default() });
        Some((place_of(document, root, places, &text)?, wanted))
    };
    let is_heading = |own: &ElementRef| matches!(own.value().name(), "h1" | "h2");
    let elements = showing(document, &|text| known.is_in(text)).into_iter().map(|own| (is_heading(&own), place(own)));
    best(elements.filter_map(|(is_heading, own)| Some((is_heading, own?))), |(is_heading, own)| {
        (*is_heading, own.1.only_hole().is_some())
    })
    .map(|(_, own)| own)
}

/// The ways to say where a text stands in a page: after its label, by its element, and by its bare place.
fn places(root: ElementRef, element: ElementRef, answer: &str) -> Vec<Place> {
    let around = |own: ElementRef| {
        let text = element_text(own);
        let at = if own == element {
            whole_at(&text, answer)
        } else {
            text.rfind(&element_text(element))
                .map(|start| start + whole_at(&element_text(element), answer).unwrap_or(0))
        };
        at.map(|at| (text[..at].trim().to_owned(), text[at + answer.len()..].trim().to_owned()))
    };
    let (after, before) = around(element).unwrap_or_default();
    let last_word = |text: &str| text.rsplit(' ').next().unwrap_or_default().to_owned();
    let first_word = |text: &str| text.split(' ').next().unwrap_or_default().to_owned();
    let mut own: Vec<Place> = selectors(root, element)
        .into_iter()
        .map(|at| Place { at, after: last_word(&after), before: first_word(&before), ..Place::default() })
        .collect();
    let labelled =
        boxes_around(element).find_map(|outer| Some((outer, around(outer).filter(|(after, _)| !after.is_empty())?)));
    if let Some((outer, (label, rest))) = labelled.filter(|_| after.is_empty()) {
        let sibling = [element].into_iter().chain(boxes_around(element)).find(|own| own.parent() == Some(*outer));
        let beside = |own: Option<ElementRef>| own.map(element_text).filter(|text| !text.is_empty());
        let previous = beside(sibling.and_then(|own| own.prev_siblings().find_map(ElementRef::wrap))).unwrap_or(label);
        let next = beside(sibling.and_then(|own| own.next_siblings().find_map(ElementRef::wrap)))
            .unwrap_or_else(|| first_word(&rest));
        let is_pair = outer.value().name() != "tr" || outer.child_elements().count() == 2;
        if is_pair {
            own.insert(
                0,
                Place {
                    at: kind_of(outer),
                    after: previous,
                    before: if before.is_empty() { next } else { first_word(&before) },
                    ..Place::default()
                },
            );
        }
    }
    own
}

impl Draft<'_> {
    pub(super) fn add_result(&mut self) {
        self.program.result.download = self.example.gestures.iter().any(|own| own.downloads);
        if let Some(made) = self.known.iter().find(|known| known.parameter.is_none()) {
            let read = made.hole.split('.').next().unwrap_or_default();
            let is_redirect = !self.program.reads[read].values.is_empty();
            self.program.result.address = is_redirect.then(|| Template::hole(&format!("{read}.{PAGE}")));
            self.program.result.key = Some(made.template(Format::Plain));
        }
        let Some(answer) = &self.example.recording.answer else { return };
        if let Some(key) = self.known.iter().rfind(|known| {
            known.is_key() && known.value == *answer && (known.parameter.is_none() || self.spots(answer).is_empty())
        }) {
            self.program.result.answer = vec![key.template(Format::Plain)];
        } else if !self.add_value(answer) && !self.add_object(answer) && !self.add_rows(answer) {
            return self.problem(format!(
                "no reply and no part of the last page holds the answer {}; give it as the page shows it",
                quote(answer)
            ));
        }
        if !self.needs_page() && !self.add_shown(answer) {
            self.program.steps.clear();
        }
    }

    /// A field of the data that a script draws from may hold the answer only by chance. So the steps stay, with the place
    /// where the page shows it. False if the answer is read from the page's own markup, or nothing names that place.
    fn add_shown(&mut self, answer: &str) -> bool {
        let is_data = |hole: &Hole| {
            let read = self.program.reads.get(hole.root());
            read.and_then(|read| read.rows.as_ref().or(read.object.as_ref())).is_some_and(|own| own.starts_with('$'))
        };
        let result = &self.program.result;
        let is_due = result.rows.is_none()
            && result.answer.iter().flat_map(Template::holes).any(is_data)
            && !self.program.parameters.is_empty();
        if !is_due || self.program.steps.iter().any(Step::lacks_locator) {
            return false;
        }
        let without = self.program.clone();
        for spot in self.spots(answer).into_iter().filter(|spot| spot.read.is_screen() && spot.is_whole) {
            let read = Read { one_page: spot.read.rows.is_some(), ..spot.read };
            self.program.result.shown = self.add_spot(Spot { read, ..spot }).into_iter().next();
            if !self.program.goes_by_place() && self.read_example().1.is_empty() {
                return true;
            }
            self.program = without.clone();
        }
        false
    }

    /// A question whose reads hold every argument doesn't.
    fn needs_page(&self) -> bool {
        let (program, example) = (&self.program, self.example);
        let start = example.gestures.first().map_or(example.seen.len(), |first| first.first_exchange);
        let is_at_hand = |hole: &Hole| match hole.name.strip_prefix("@token.") {
            Some(name) => example.seen[example.first..start]
                .iter()
                .any(|seen| crate::scope::token_in(seen.exchange, name).is_some()),
            None => true,
        };
        let is_asked_for = |name: &String| program.result.templates().any(|own| program.depends_on(own, name));
        !program.writes.is_empty()
            || program.result.download
            || program
                .reads
                .values()
                .any(|read| !read.is_own() || !read.templates().flat_map(Template::holes).all(is_at_hand))
            || !program.parameters.keys().all(is_asked_for)
    }

    /// The replies from the last one back, and then the page as it was drawn.
    fn sources_of_answers(&self) -> Vec<(Read, usize, &Document)> {
        let after_writes = self.writes().last().copied().unwrap_or(0);
        let replies = self.example.task().rev().filter(|(at, seen)| seen.has_reply() && *at >= after_writes);
        let mut all: Vec<_> = replies.map(|(at, seen)| (self.read_of(at), at, seen.document())).collect();
        all.push((
            Read { request: Template::text(SCREEN), ..Read::default() },
            self.example.seen.len(),
            &self.example.screen,
        ));
        all
    }

    fn arguments_of(&self, read: &Read) -> usize {
        self.program
            .parameters
            .keys()
            .filter(|name| read.templates().any(|own| self.program.depends_on(own, name)))
            .count()
    }

    /// A reply can answer only if it depends on all the arguments. The page does, since the steps apply them.
    fn can_answer(&self, read: &Read) -> bool {
        !read.is_own() || self.arguments_of(read) == self.program.parameters.len() || !self.program.writes.is_empty()
    }

    fn spots(&self, answer: &str) -> Vec<Spot> {
        let (answer, mut spots) = (fold(answer), Vec::new());
        for (asked, at, document) in self.sources_of_answers() {
            let is_shown = |text: &str| fold(text) == answer || html_text(text) == answer;
            let holes = |fields: &Fields| -> Vec<Hole> {
                let showing = fields
                    .pairs()
                    .filter(|(name, text)| is_shown(text) && Hole::can_name(name) && for_any_index(name) == *name);
                showing
                    .map(|(name, text)| {
                        Hole::new(name, if fold(text) == answer { Format::Plain } else { Format::Html })
                    })
                    .collect()
            };
            let elements = showing(document, &|text| whole_at(text, &answer).is_some());
            let mut in_rows = Vec::new();
            // On a record's own page, a row with its name is of some other list.
            let is_records_own = asked
                .templates()
                .flat_map(Template::holes)
                .any(|hole| self.known.iter().any(|own| own.is_key() && own.hole == hole.name));
            let is_row_name = |own: &&Known| {
                !own.is_key()
                    && own.kind != Kind::Boolean
                    && !(is_records_own
                        && asked.templates().any(|template| self.program.depends_on(template, &own.hole)))
            };
            for sighting in self.known.iter().filter(is_row_name).flat_map(|known| sightings(document, known)) {
                let mut read = Read {
                    rows: sighting.read.rows.clone(),
                    values: sighting.read.values.clone(),
                    find: true,
                    ..asked.clone()
                };
                read.filter.insert(sighting.field.clone(), sighting.wanted.clone());
                let mut fields = holes(&sighting.item(document).fields);
                if let Node::Element(row) = sighting.row {
                    let inner = elements
                        .iter()
                        .filter(|own| element_text(**own) == answer && boxes_around(**own).any(|outer| outer == row));
                    fields = inner
                        .filter_map(|own| field_of(document, row, *own, "answer", &mut read))
                        .map(|name| Hole::new(&name, Format::Plain))
                        .collect();
                }
                in_rows.push(Spot { read, at, fields, is_whole: sighting.is_whole() });
            }
            in_rows.retain(|spot| !spot.fields.is_empty());
            let is_in_row = !in_rows.is_empty();
            spots.extend(in_rows);
            for (shape, item) in shapes(document, &|_| true)
                .into_iter()
                .filter(|(shape, _)| !is_in_row && !shape.object.as_ref().is_some_and(|path| path.contains("[0]")))
            {
                let mut fields = holes(&item.fields);
                fields.retain(|hole| !item.options.contains_key(&hole.name) && !item.hidden.contains(&hole.name));
                spots.push(Spot {
                    read: Read { form: shape.form, object: shape.object, ..asked.clone() },
                    at,
                    fields,
                    is_whole: true,
                });
            }
            if let Some(root) = document.markup().map(scraper::Html::root_element).filter(|_| !is_in_row) {
                let mut elements: Vec<&ElementRef> = elements.iter().collect();
                let is_whole = elements.iter().any(|own| element_text(**own) == answer);
                elements.retain(|own| !is_whole || element_text(**own) == answer);
                let found = elements
                    .into_iter()
                    .filter_map(|own| place_of(document, root, places(root, *own, &answer), &answer));
                let values: IndexMap<String, Place> = found
                    .enumerate()
                    .map(|(at, place)| {
                        (if at == 0 { "answer".to_owned() } else { format!("answer_{}", at + 1) }, place)
                    })
                    .collect();
                let fields = values.keys().map(|name| Hole::new(name, Format::Plain)).collect();
                spots.push(Spot { read: Read { values, ..asked.clone() }, at, fields, is_whole });
            }
        }
        spots.retain(|spot| !spot.fields.is_empty() && self.can_answer(&spot.read));
        spots
    }

    fn add_spot(&mut self, spot: Spot) -> Vec<Template> {
        let is_same = |(_, own): &(&String, &Read)| {
            own.request == spot.read.request
                && own.rows == spot.read.rows
                && own.filter == spot.read.filter
                && spot.read.find
        };
        let name = match self.program.reads.iter().find(is_same).map(|(name, _)| name.clone()) {
            Some(name)
                if spot.read.values.keys().all(|own| {
                    self.program.reads[&name].values.get(own).is_none_or(|place| *place == spot.read.values[own])
                }) =>
            {
                self.program.reads[&name].values.extend(spot.read.values);
                name
            }
            _ => self.add_read("shown", spot.read, spot.at),
        };
        spot.fields.into_iter().map(|hole| Hole::new(&format!("{name}.{}", hole.name), hole.format).into()).collect()
    }

    /// Where several fields hold the answer, the page shows which is meant. If it doesn't, all are kept.
    fn best_spot(&self, answer: &str) -> Option<Spot> {
        // What came after a request that is held at a call may have needed it.
        let held = (0..self.verdicts.len())
            .find(|at| self.verdicts[*at] == Verdict::Held && !self.carried(*at, true).is_empty());
        best(self.spots(answer), |spot| {
            (
                spot.is_whole,
                held.is_none_or(|held| spot.at < held),
                spot.fields.len() == 1,
                spot.read.is_own(),
                !spot.read.is_screen(),
                usize::MAX - spot.fields.len(),
            )
        })
    }

    fn add_value(&mut self, answer: &str) -> bool {
        let Some(spot) = self.best_spot(answer) else { return false };
        self.program.result.answer = self.add_spot(spot);
        true
    }

    fn add_object(&mut self, answer: &str) -> bool {
        let Ok(object @ Value::Object(_)) = serde_json::from_str(answer) else { return false };
        for (name, value) in Fields::of_json(&object).pairs() {
            let Some(spot) = self.best_spot(value) else { return false };
            let template = self.add_spot(spot).swap_remove(0);
            self.program.result.columns.insert(name.to_owned(), template);
        }
        true
    }

    /// A list is given as JSON, or with its items on lines, or between semicolons or commas.
    fn add_rows(&mut self, answer: &str) -> bool {
        let rows: Vec<Fields> = match serde_json::from_str(answer) {
            Ok(Value::Array(rows)) => rows.iter().map(Fields::of_json).collect(),
            _ => {
                let separator = ['\n', ';', ','].into_iter().find(|mark| answer.contains(*mark)).unwrap_or('\n');
                answer.split(separator).map(|item| Fields::of_json(&item.trim().into())).collect()
            }
        };
        let Some(first) = rows.first() else { return false };
        let mut lists = self.sources_of_answers().into_iter().flat_map(|(asked, at, document)| {
            lists_with(document, first).into_iter().map(move |(shape, columns)| {
                (Read { rows: shape.rows, values: shape.values, ..asked.clone() }, at, document, columns)
            })
        });
        let gives_all = |read: &Read, document: &Document, columns: &IndexMap<String, String>| {
            let row = |item: &crate::Item| {
                columns.values().map(|field| fold(&item.values(field).join(", "))).collect::<Vec<_>>()
            };
            let mut given: Vec<Vec<String>> =
                read.items(document).iter().map(row).filter(|own| own.iter().any(|text| !text.is_empty())).collect();
            let mut wanted: Vec<Vec<String>> =
                rows.iter().map(|own| columns.keys().map(|name| fold(&own.get(name).join(", "))).collect()).collect();
            given.sort();
            wanted.sort();
            given == wanted
        };
        let found =
            lists.find(|(read, _, document, columns)| self.can_answer(read) && gives_all(read, document, columns));
        let Some((read, at, columns)) = found.map(|(read, at, _, columns)| (read, at, columns)) else { return false };
        drop(lists);
        let name = self.add_read("listed", read, at);
        let hole = |field: &String| Template::hole(&format!("{name}.{field}"));
        match columns.get("value").filter(|_| columns.len() == 1) {
            Some(field) => self.program.result.answer = vec![hole(field)],
            None => {
                self.program.result.columns =
                    columns.iter().map(|(column, field)| (column.clone(), hole(field))).collect()
            }
        }
        self.program.result.rows = Some(name);
        true
    }
}

/// The lists that have a row with these values, each with the field for each of them.
fn lists_with(document: &Document, wanted: &Fields) -> Vec<(Read, IndexMap<String, String>)> {
    let mut lists = Vec::new();
    lists_in_json(document.json(), "$", wanted, &mut lists);
    let Some((_, first)) = wanted.pairs().next() else { return lists };
    let showing_it = |value: &str| {
        showing(document, &|text| whole_at(text, value).is_some())
            .into_iter()
            .filter(|own| element_text(*own) == fold(value))
            .collect::<Vec<_>>()
    };
    for row in showing_it(first).into_iter().flat_map(rows_around) {
        let selector = rows_selector(row);
        let mut read = Read {
            rows: Some(if row.value().name() == "tr" { format!("{selector}:has(td)") } else { selector }),
            ..Read::default()
        };
        let column = |(name, value): (&str, &str)| {
            let element = showing_it(value)
                .into_iter()
                .find(|own| *own == row || boxes_around(*own).any(|outer| outer == row))?;
            Some((name.to_owned(), field_of(document, row, element, name, &mut read)?))
        };
        if let Some(columns) = wanted.pairs().map(column).collect() {
            lists.push((read, columns));
        }
    }
    lists
}

fn lists_in_json(value: &Value, path: &str, wanted: &Fields, lists: &mut Vec<(Read, IndexMap<String, String>)>) {
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(name, own)| lists_in_json(own, &member_path(path, name), wanted, lists))
        }
        Value::Array(items) => {
            for item in items {
                let (rows, fields) = (format!("{path}[*]"), Fields::of_json(item));
                let column = |(name, value): (&str, &str)| {
                    Some((name.to_owned(), fields.pairs().find(|(_, own)| fold(own) == fold(value))?.0.to_owned()))
                };
                lists_in_json(item, &rows, wanted, lists);
                if let Some(columns) = wanted.pairs().map(column).collect() {
                    lists.push((Read { rows: Some(rows), ..Read::default() }, columns));
                }
            }
        }
        _ => {}
    }
}
