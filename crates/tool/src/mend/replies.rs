//! What a reply holds, for whoever mends the read that it no longer fits.

use crate::fields::Fields;
use crate::program::Read;
use crate::read::Document;
use crate::traffic::Exchange;

const MAX_NAMES: usize = 60;
const MAX_LINKS: usize = 3;

fn names(fields: &Fields) -> String {
    fields.names().take(MAX_NAMES).collect::<Vec<_>>().join(", ")
}

/// A line for each form, list or object in it. It gives names and no values, which may be secrets that no page shows.
pub fn shape_of(read: &Read, exchange: &Exchange) -> Vec<String> {
    let (document, request) = (Document::of(exchange), exchange.request.in_words());
    let ended = crate::traffic::Request::get(exchange.address());
    let mut lines = vec![format!("{request} ended at {} with status {}.", ended.path(), exchange.status())];
    lines.extend(document.forms().iter().map(|form| format!("A form has the fields {}.", names(&form.fields))));
    if document.html.is_none() {
        lines.push(format!("Its data has the fields {}.", names(&Fields::of_json(document.json()))));
    }
    for selector in read.rows.iter().map(String::as_str).chain(["table tr"]) {
        let rows = Read { rows: Some(selector.to_owned()), ..Read::default() }.items(&document);
        lines.push(format!("{selector:?} gives {} rows.", rows.len()));
        if let Some(row) = rows.iter().max_by_key(|row| row.fields.names().count()) {
            let links: Vec<&str> = row.links.iter().take(MAX_LINKS).filter_map(|own| own.split('?').next()).collect();
            lines.push(format!("One has the fields {}, and links to {links:?}.", names(&row.fields)));
            break;
        }
    }
    lines
}
