//! A reply as a tree: HTML for CSS selectors, and JSON for JSONPath. The data in a page's scripts counts as its JSON.

use std::cell::OnceCell;

use scraper::{ElementRef, Html, Selector};
use serde_json::Value;
use serde_json_path::JsonPath;

use super::{Item, form, script};
use crate::fields::Fields;
use crate::markup::element_text;
use crate::program::Place;
use crate::traffic::{Exchange, decoded};

/// The attribute that stands for the address which a reply came from.
pub const ADDRESS: &str = "@address";

pub struct Document {
    pub address: String,
    pub html: Option<Html>,
    json: OnceCell<Value>,
    forms: OnceCell<Vec<Item>>,
    fragments: OnceCell<Option<Html>>,
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Element(ElementRef<'a>),
    Json(&'a Value),
}

impl Document {
    pub fn of(exchange: &Exchange) -> Self {
        Self::new(exchange.address(), exchange.body())
    }

    pub fn new(address: &str, body: &str) -> Self {
        let blank = Self {
            address: address.to_owned(),
            html: None,
            json: OnceCell::new(),
            forms: OnceCell::new(),
            fragments: OnceCell::new(),
        };
        // Some servers put a line before their JSON, so that no other site can load it as a script.
        match serde_json::from_str(body.trim_start_matches(")]}'").trim_start_matches(',')) {
            Ok(value) => Self { json: script::opened(value).into(), ..blank },
            Err(_) if body.trim().is_empty() => blank,
            Err(_) => Self { html: Some(Html::parse_document(body)), ..blank },
        }
    }

    /// The page, or else the tables and forms that a reply in JSON brings for its page.
    pub fn markup(&self) -> Option<&Html> {
        let fragments = || {
            let texts = self.json().as_object()?.values().filter_map(Value::as_str);
            let markup: String = texts.filter(|text| text.contains("</table>") || text.contains("</form>")).collect();
            (!markup.is_empty()).then(|| Html::parse_document(&markup))
        };
        self.html.as_ref().or_else(|| self.fragments.get_or_init(fragments).as_ref())
    }

    pub fn json(&self) -> &Value {
        self.json.get_or_init(|| self.html.as_ref().map_or(Value::Null, script::data_of_page))
    }

    pub fn forms(&self) -> &[Item] {
        self.forms.get_or_init(|| {
            self.markup().iter().flat_map(|html| form::forms_of(html.root_element(), &self.address)).collect()
        })
    }

    pub fn root(&self) -> Option<Node<'_>> {
        match &self.html {
            Some(html) => Some(Node::Element(html.root_element())),
            None if self.json().is_null() => None,
            None => Some(Node::Json(self.json())),
        }
    }

    pub fn select(&self, selector: &str) -> Vec<Node<'_>> {
        if let Ok(path) = JsonPath::parse(selector) {
            return path.query(self.json()).all().into_iter().map(Node::Json).collect();
        }
        match (self.markup(), Selector::parse(selector)) {
            (Some(html), Ok(selector)) => html.select(&selector).map(Node::Element).collect(),
            _ => Vec::new(),
        }
    }

    /// The texts of the elements that a selector gives, but for empty ones.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = self.select(selector).into_iter().flat_map(|node| self.values(&node, &Place::default()));
        texts.filter(|text| !text.is_empty()).collect()
    }

    pub fn values(&self, node: &Node, place: &Place) -> Vec<String> {
        let texts = match node {
            _ if place.attribute == ADDRESS => {
                vec![format!("/{}", self.address.splitn(4, '/').nth(3).unwrap_or_default())]
            }
            Node::Json(_) => node.fields().matching(&place.at),
            Node::Element(element) => {
                let value = |element: ElementRef| match place.attribute.as_str() {
                    "" => Some(element_text(element)),
                    name => element.attr(name).map(str::to_owned),
                };
                match Selector::parse(&place.at) {
                    Ok(selector) => element.select(&selector).filter_map(value).collect(),
                    Err(_) if place.at.is_empty() => value(*element).into_iter().collect(),
                    Err(_) => Vec::new(),
                }
            }
        };
        let mut parts: Vec<String> = texts.iter().filter_map(|text| place.part_of(text)).collect();
        // A label's own element may fit the selector too, and has nothing after the label.
        if !place.after.is_empty() && parts.iter().any(|part| !part.is_empty()) {
            parts.retain(|part| !part.is_empty());
        }
        parts
    }
}

impl Place {
    pub fn is_in_address(&self) -> bool {
        matches!(self.attribute.as_str(), "href" | "action" | "formaction" | "src" | ADDRESS)
    }

    pub fn part_of(&self, text: &str) -> Option<String> {
        let (_, rest) = text.split_once(&self.after)?;
        let part = rest.split_once(&self.before).filter(|_| !self.before.is_empty()).map_or(rest, |(part, _)| part);
        let is_in_query = self.after.starts_with('&') && self.after.ends_with('=');
        Some(match self.is_in_address() || is_in_query {
            true if self.after.ends_with('=') => decoded(&part.replace('+', " ")),
            true if !self.after.is_empty() || !self.before.is_empty() => decoded(part),
            _ if self.after.is_empty() && self.before.is_empty() => part.to_owned(),
            _ => part.trim().to_owned(),
        })
    }
}

impl Node<'_> {
    /// Where a row's links lead from the page at an address. A whole page is no row.
    pub fn links(&self, page: &str) -> Vec<String> {
        let (Self::Element(row), Ok(page)) = (self, url::Url::parse(page)) else { return Vec::new() };
        let inner =
            Some(row).filter(|row| row.value().name() != "html").into_iter().flat_map(|row| row.descendent_elements());
        inner.filter_map(|own| page.join(own.attr("href")?).ok()).map(String::from).collect()
    }

    /// The text of each cell's only link, under the cell's name, where that is not the cell's whole text.
    pub fn link_texts(&self) -> Fields {
        let mut texts = Fields::default();
        let Self::Element(row) = self else { return texts };
        if !is_table_row(*row) {
            return texts;
        }
        for (cell, (name, whole)) in row.child_elements().zip(self.fields().iter()) {
            let links = cell.descendent_elements().filter(|own| own.value().name() == "a").map(element_text);
            let links: Vec<String> = links.filter(|text| !text.is_empty()).collect();
            // After other words, as in "Copy of Pump", a link names another record.
            if links.len() == 1 && links != whole && whole.concat().starts_with(&links[0]) {
                texts.set(name, links);
            }
        }
        texts
    }

    /// An object's members, or a table row's cells under their headings.
    pub fn fields(&self) -> Fields {
        let row = match self {
            Self::Json(value) => return Fields::of_json(value),
            Self::Element(row) if is_table_row(*row) => row,
            Self::Element(element) => {
                let mut fields = Fields::default();
                if element.value().name() != "html" {
                    fields.set("text", vec![element_text(*element)]);
                }
                return fields;
            }
        };
        let (mut fields, headings) = (Fields::default(), headings(*row));
        for (at, cell) in row.child_elements().enumerate() {
            let heading = headings.get(at).filter(|heading| !heading.is_empty() && !fields.has(heading));
            fields.set(&heading.cloned().unwrap_or_else(|| (at + 1).to_string()), vec![element_text(cell)]);
        }
        fields
    }
}

fn is_table_row(element: ElementRef) -> bool {
    element.value().name() == "tr" || element.attr("role") == Some("row")
}

/// The texts of a table's first row, if that is a row of headings as wide as this one.
fn headings(row: ElementRef) -> Vec<String> {
    let is_table = |element: &ElementRef| {
        element.value().name() == "table" || matches!(element.attr("role"), Some("grid" | "table" | "treegrid"))
    };
    let is_heading = |cell: ElementRef| cell.value().name() == "th" || cell.attr("role") == Some("columnheader");
    let table = row.ancestors().filter_map(ElementRef::wrap).find(is_table);
    match table.and_then(|table| table.descendent_elements().find(|own| is_table_row(*own))) {
        Some(first)
            if first != row
                && first.child_elements().count() == row.child_elements().count()
                && first.child_elements().last().is_some_and(is_heading) =>
        {
            first.child_elements().map(element_text).collect()
        }
        _ => Vec::new(),
    }
}
