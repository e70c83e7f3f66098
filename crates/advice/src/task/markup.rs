//! An element's markup and its place on the screen, prepared for comparison.

use trodden_page::Element;
use trodden_page::address::Address;
use trodden_page::text::{for_each_word, hash};

use crate::lexicon::Words;

#[derive(Clone, Debug, PartialEq)]
pub struct Markup {
    pub tag: String,
    pub name: Letters,
    pub id: Letters,
    pub field: Letters,
    pub class: Letters,
    /// Alternative text, title, label and placeholder.
    pub labels: Letters,
    pub link: Letters,
    pub link_end: u64,
    /// Every word that describes the element, whichever attribute it stands in.
    pub all: Words,
    pub near: Words,
    pub path: Vec<u64>,
    pub bounds: Option<[f32; 4]>,
}

/// A text as its pairs of letters, which survive the small changes that ids and classes go through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Letters(pub Vec<u16>);

impl Letters {
    fn of(text: &str) -> Self {
        let mut pairs = Vec::new();
        for_each_word(&text[..text.floor_char_boundary(160)], |word| {
            let bytes = [b" ", word.as_bytes(), b" "].concat();
            pairs.extend(bytes.windows(2).map(|pair| u16::from_be_bytes([pair[0], pair[1]])));
        });
        pairs.sort_unstable();
        pairs.dedup();
        Self(pairs)
    }

    /// Nothing if either is empty.
    pub fn likeness(&self, other: &Self) -> Option<f32> {
        let shared = || self.0.iter().filter(|pair| other.0.binary_search(pair).is_ok()).count();
        (!self.0.is_empty() && !other.0.is_empty())
            .then(|| 2.0 * shared() as f32 / (self.0.len() + other.0.len()) as f32)
    }
}

impl Markup {
    /// Nothing for an element that is only a role and a name.
    pub fn of(element: &Element, name: &str) -> Option<Self> {
        if element.tag.is_empty() && element.xpath.is_empty() && element.bounds.is_none() {
            return None;
        }
        let labels = ["alt", "title", "aria-label", "placeholder"].map(|key| element.attribute(key)).join(" ");
        let link = Address::parse(element.attribute("href"));
        let host = link.origin.rsplit('/').next().unwrap_or_default().trim_start_matches("www.");
        let subdomain = host.rsplitn(3, '.').nth(2).unwrap_or_default();
        let end = link.segments().last().map_or(subdomain, |last| last.split('.').next().unwrap_or(last));
        let (id, field) = (element.attribute("id"), element.attribute("name"));
        Some(Self {
            tag: element.tag.to_lowercase(),
            name: Letters::of(name),
            id: Letters::of(id),
            field: Letters::of(field),
            class: Letters::of(element.attribute("class")),
            labels: Letters::of(&labels),
            link: Letters::of(&format!("{subdomain} {} {}", link.path, link.fragment)),
            link_end: if end.is_empty() && link.origin.is_empty() && link.path.is_empty() {
                0
            } else {
                hash(&end.to_lowercase())
            },
            all: Words::of_value(
                &[&name[..name.floor_char_boundary(80)], &labels, id, field, end, element.attribute("class")].join(" "),
            ),
            near: Words::of_value(&element.near),
            path: element.xpath.split('/').map(hash).collect(),
            bounds: element.bounds,
        })
    }
}
