//! Where a page says which record it is about.

use serde::{Deserialize, Serialize};
use trodden_page::Snapshot;
use trodden_page::text::{Template, find_whole, same_text, shorten, words};

const MAX_PLACES: usize = 4;

/// A task's value in a page's title, in a heading or in a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown {
    pub slot: usize,
    /// The words around it in a title or heading; nothing for a field, which holds just the value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dress: Option<String>,
}

/// A text's words with `*` for a value and `0` for each number. "Fire 2 #7" is not dressed as "Fire #5" is.
pub fn dress_of(text: &str, value: &str) -> String {
    let holes = find_whole(text, value).into_iter().map(|range| (range, 0)).collect();
    let general = |word: String| if word.contains(|c: char| c.is_ascii_digit()) { "0".to_owned() } else { word };
    let parts = Template::cut(text, holes).0.into_iter().flat_map(|part| match part {
        trodden_page::text::Part::Slot(_) => vec!["*".to_owned()],
        trodden_page::text::Part::Text(text) => words(&text).into_iter().map(general).collect(),
    });
    shorten(&parts.collect::<Vec<_>>().join(" "), 160)
}

impl Shown {
    /// The places of one slot's value.
    pub fn find(page: &Snapshot, slot: usize, value: &str) -> Vec<Self> {
        let headings =
            (0..page.nodes.len()).filter(|&node| page.nodes[node].role == "heading").map(|node| page.name(node));
        let headlines = headings.chain([page.title.as_str().into()]).filter(|text| !find_whole(text, value).is_empty());
        let in_field = page.nodes.iter().any(|node| same_text(&node.value, value)).then_some(None);
        let mut dresses: Vec<Option<String>> =
            headlines.map(|text| Some(dress_of(&text, value))).chain(in_field).collect();
        dresses.dedup();
        dresses.into_iter().map(|dress| Self { slot, dress }).collect()
    }

    pub fn all(page: &Snapshot, values: &[&str]) -> Vec<Self> {
        values
            .iter()
            .enumerate()
            .flat_map(|(slot, value)| Self::find(page, slot, value).into_iter().take(MAX_PLACES))
            .collect()
    }
}
