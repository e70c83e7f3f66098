//! What a read gives.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::fields::Fields;
use crate::stop::Stop;
use crate::traffic::{Exchange, Request};

/// The field that holds the address of the page on which a row stands.
pub const PAGE: &str = "@page";

/// Sends a request that only reads.
pub type Fetch<'a> = dyn FnMut(&Request) -> Result<Exchange, Stop> + 'a;

/// One form, object or row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    pub fields: Fields,
    /// For each field that is a choice, the label and the code of each option.
    pub options: IndexMap<String, Vec<(String, String)>>,
    pub hidden: BTreeSet<String>,
    /// What a form would send, just as it stands there, and the names of its fields for files.
    pub entries: Vec<(String, String)>,
    pub files: BTreeSet<String>,
    /// An object or a found row with its types.
    pub json: serde_json::Value,
    /// The address of the reply that it stood in.
    pub page: String,
    /// Where a row's links lead.
    pub links: Vec<String>,
    /// For each cell that has one link and more besides, such as a badge, that link's text.
    pub link_texts: Fields,
}

/// What a read gave.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub items: Vec<Item>,
    /// The rows that its filter left out.
    pub others: Vec<Item>,
    /// Where its redirects ended, if it had any. That may be a page that asks to sign in.
    pub path: Option<String>,
}

impl Item {
    pub fn values(&self, field: &str) -> Vec<String> {
        if field == PAGE { vec![self.page.clone()] } else { self.fields.matching(field) }
    }

    /// A field's values as a person sees them.
    pub fn shown(&self, field: &str) -> String {
        let label = |code: &String| {
            let option = self.options.get(field).into_iter().flatten().find(|(_, own)| own == code);
            option.map_or(code, |(label, _)| label).clone()
        };
        self.fields.get(field).iter().map(label).collect::<Vec<_>>().join(", ")
    }
}
