//! The rows of a reply that show a value, and selectors for them.

use scraper::ElementRef;
use serde_json::Value;

use super::values::{Known, with_holes, with_wildcards};
use crate::fields::Fields;
use crate::markup::{ancestors, element_text, html_text, is_inline, is_marked_row};
use crate::program::{Format, Hole, Place, Read, Template};
use crate::read::{Document, Item, Node};

/// How many places of one value in one reply are looked at.
const MAX_SIGHTINGS: usize = 8;

/// A value in a row of a list.
#[derive(Clone)]
pub struct Sighting<'a> {
    /// Its `rows`, and the `values` that name what the row has no name for.
    pub read: Read,
    pub row: Node<'a>,
    pub field: String,
    /// What that field must be.
    pub wanted: Template,
}

impl Sighting<'_> {
    /// Whether the field is the value and nothing else.
    pub fn is_whole(&self) -> bool {
        self.wanted.only_hole().is_some()
    }

    pub fn item(&self, document: &Document) -> Item {
        self.read.item(document, &self.row)
    }
}

/// A code may be its label in another letter case by chance.
pub fn is_as_declared(wanted: &Template) -> bool {
    wanted.holes().all(|hole| !matches!(hole.format, Format::Lower | Format::Upper))
}

/// What a text must be to show a value as this one does.
pub fn wanted(text: &str, known: &Known) -> Option<Template> {
    if !known.is_in(text) {
        return None;
    }
    let ways = [with_holes(&html_text(text), &[known]), with_holes(text, &[known])];
    let template = super::values::best(ways, |own| (own.only_hole().is_some(), own.literal().is_none()))?;
    let is_shown = |hole: &Hole| !matches!(hole.format, Format::Url | Format::Base64 | Format::Cents | Format::Bit);
    template.holes().next().filter(|hole| is_shown(hole))?;
    Some(with_wildcards(&template))
}

pub fn sightings<'a>(document: &'a Document, known: &Known) -> Vec<Sighting<'a>> {
    let mut found = Vec::new();
    in_json(document.json(), "$", known, &mut found);
    for element in showing(document, &|text| known.is_shown_in(text)) {
        let Some(wanted) = wanted(&element_text(element), known) else { continue };
        found.extend(rows_around(element).into_iter().filter_map(|row| in_row(document, row, element, &wanted)));
    }
    found.sort_by_key(|own| !own.is_whole());
    found.truncate(MAX_SIGHTINGS);
    found
}

pub fn member_path(path: &str, name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { format!("{path}.{name}") } else { format!("{path}[{}]", Value::from(name)) }
}

/// A field's name with `*` for its places in arrays, but for the first, which is a column.
pub fn for_any_index(name: &str) -> String {
    let part = |(at, part): (usize, &str)| {
        if at > 0 && part.parse::<usize>().is_ok() { "*".to_owned() } else { part.to_owned() }
    };
    name.split('.').enumerate().map(part).collect::<Vec<_>>().join(".")
}

/// Inner rows come before the rows that hold them.
fn in_json<'a>(value: &'a Value, path: &str, known: &Known, found: &mut Vec<Sighting<'a>>) {
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(name, own)| in_json(own, &member_path(path, name), known, found))
        }
        Value::Array(items) => {
            let rows = format!("{path}[*]");
            for item in items {
                in_json(item, &rows, known, found);
                let fields = Fields::of_json(item);
                let showing = fields
                    .pairs()
                    .filter(|(name, _)| {
                        Hole::can_name(name)
                            && !fields.is_list(name)
                            && !name.split('.').any(|part| known.is_in(part) && part.parse::<usize>().is_err())
                    })
                    .filter_map(|(name, text)| Some((name, wanted(text, known)?)));
                if let Some((name, wanted)) = super::values::best(showing, |(name, own)| {
                    (
                        own.only_hole().is_some(),
                        is_as_declared(own),
                        super::values::are_akin(name, &known.hole),
                        !name.contains('.'),
                    )
                }) {
                    let read = Read { rows: Some(rows.clone()), ..Read::default() };
                    found.push(Sighting { read, row: Node::Json(item), field: for_any_index(name), wanted });
                }
            }
        }
        _ => {}
    }
}

/// The innermost elements of a page's body whose text passes a test.
pub fn showing<'a>(document: &'a Document, test: &dyn Fn(&str) -> bool) -> Vec<ElementRef<'a>> {
    fn descend<'a>(element: ElementRef<'a>, test: &dyn Fn(&str) -> bool, found: &mut Vec<ElementRef<'a>>) {
        if matches!(
            element.value().name(),
            "head" | "script" | "style" | "template" | "noscript" | "textarea" | "select"
        ) || !test(&element_text(element))
        {
            return;
        }
        let count = found.len();
        element.child_elements().for_each(|child| descend(child, test, found));
        if found.len() == count {
            found.push(element);
        }
    }
    let mut found = Vec::new();
    document.markup().iter().for_each(|html| descend(html.root_element(), test, &mut found));
    found
}

/// The texts of a page's innermost blocks, but for those in a table or among a form's labels and buttons.
pub fn lines_outside_rows(document: &Document) -> Vec<String> {
    let blocks = showing_blocks(document).into_iter();
    let is_apart = |own: ElementRef| matches!(own.value().name(), "table" | "label" | "button" | "nav");
    blocks.filter(|own| !is_apart(*own) && !boxes_around(*own).any(is_apart)).map(element_text).collect()
}

fn showing_blocks(document: &Document) -> Vec<ElementRef<'_>> {
    let texts = showing(document, &|text| !text.is_empty()).into_iter();
    texts.filter_map(|own| [own].into_iter().chain(boxes_around(own)).find(|outer| !is_inline(*outer))).collect()
}

pub fn boxes_around(element: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    ancestors(element).take_while(|outer| outer.value().name() != "html")
}

/// The row that the markup names, and else the element itself and the nearest box that has its like beside it.
pub fn rows_around(element: ElementRef<'_>) -> Vec<ElementRef<'_>> {
    let around = || [element].into_iter().chain(boxes_around(element));
    let has_like = |own: &ElementRef| {
        let others = own.prev_siblings().chain(own.next_siblings()).filter_map(ElementRef::wrap);
        own.child_elements().next().is_some() && others.into_iter().any(|other| kind_of(other) == kind_of(*own))
    };
    let marked = around().find(|own| is_marked_row(*own));
    let link = around().find(|own| own.value().name() == "a").unwrap_or(element);
    let mut rows: Vec<ElementRef> = marked.into_iter().chain([link]).chain(around().find(has_like)).collect();
    rows.retain(|row| !matches!(row.value().name(), "td" | "th"));
    rows.dedup();
    rows
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

fn classes<'a>(element: ElementRef<'a>) -> impl Iterator<Item = &'a str> {
    element.attr("class").unwrap_or_default().split_whitespace().filter(|class| is_identifier(class))
}

/// An element's tag and first class.
pub fn kind_of(element: ElementRef) -> String {
    let tag = Some(element.value().name()).filter(|tag| is_identifier(tag)).unwrap_or("*");
    classes(element).next().map_or_else(|| tag.to_owned(), |class| format!("{tag}.{class}"))
}

/// A selector for a row and its like. A row's own classes may say that it is odd, new or chosen, so it has none.
pub fn rows_selector(row: ElementRef) -> String {
    let tag = row.value().name();
    match boxes_around(row).find(|outer| tag != "tr" || outer.value().name() == "table") {
        Some(table) if tag == "tr" => format!("{} tr", kind_of(table)),
        Some(list) => format!("{} > {tag}", kind_of(list)),
        None => tag.to_owned(),
    }
}

/// Selectors for an element within another, from the one that says most about it to its bare place.
pub fn selectors(outer: ElementRef, element: ElementRef) -> Vec<String> {
    if outer == element {
        return vec![String::new()];
    }
    let tag = element.value().name();
    let inner: Vec<ElementRef> = boxes_around(element).take_while(|own| *own != outer).collect();
    let attribute = |name: &&str| Some(format!("{tag}[{name}={}]", Value::from(element.attr(name)?)));
    let mut found: Vec<String> = ["data-testid", "name"].iter().filter_map(attribute).collect();
    found.extend(classes(element).take(2).map(|class| format!("{tag}.{class}")));
    found.extend(inner.iter().flat_map(|own| classes(*own).take(2)).take(6).map(|class| format!(".{class} {tag}")));
    found.extend(["id"].iter().filter_map(attribute));
    found.push(tag.to_owned());
    let place = |own: &ElementRef| {
        format!("{}:nth-child({})", own.value().name(), own.prev_siblings().filter_map(ElementRef::wrap).count() + 1)
    };
    found.push(inner.iter().rev().chain([&element]).map(place).collect::<Vec<_>>().join(" > "));
    found
}

/// The first of these places that gives just this value in a row.
pub fn place_of(
    document: &Document,
    row: ElementRef,
    places: impl IntoIterator<Item = Place>,
    value: &str,
) -> Option<Place> {
    places.into_iter().find(|place| {
        let values = document.values(&Node::Element(row), place);
        !values.is_empty() && values.iter().all(|own| own == value)
    })
}

/// The name of the field that is an element's text in a row. It is added to the read if the row has none.
pub fn field_of(
    document: &Document,
    row: ElementRef,
    element: ElementRef,
    name: &str,
    read: &mut Read,
) -> Option<String> {
    let (text, own) = (element_text(element), Node::Element(row).fields());
    let cell =
        row.child_elements().position(|cell| cell == element || boxes_around(element).any(|outer| outer == cell));
    let field = if own.has("text") { own.iter().next() } else { cell.and_then(|at| own.iter().nth(at)) };
    if let Some((field, _)) =
        field.filter(|(field, values)| *values == [text.clone()] && Hole::can_name(field) && !field.contains('*'))
    {
        return Some(field.to_owned());
    }
    let places = selectors(row, element).into_iter().map(|at| Place { at, ..Place::default() });
    read.values.insert(name.to_owned(), place_of(document, row, places, &text)?);
    Some(name.to_owned())
}

fn in_row<'a>(
    document: &Document,
    row: ElementRef<'a>,
    element: ElementRef,
    wanted: &Template,
) -> Option<Sighting<'a>> {
    let mut read = Read { rows: Some(rows_selector(row)), ..Read::default() };
    let field = field_of(document, row, element, &wanted.holes().next()?.name.replace('.', "_"), &mut read)?;
    Some(Sighting { read, row: Node::Element(row), field, wanted: wanted.clone() })
}
