//! Where on a page an answer stands that is a list or a table.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use trodden_page::Snapshot;
use trodden_page::text::{name_key, same_text};

/// The columns of a table, or else the list under a heading.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// Each column's header, with the name that it has in the answer. One without a name gives a plain list.
    pub columns: Vec<(String, String)>,
    pub section: String,
}

/// An answer's rows: a JSON array of texts or of objects, or texts that are set off by line breaks or commas.
fn rows_of(answer: &str) -> Vec<Vec<(String, String)>> {
    let text = trodden_page::text::of_json;
    let row = |item: &Value| match item {
        Value::Object(cells) => cells.iter().map(|(name, value)| (name.clone(), text(value))).collect(),
        _ => vec![(String::new(), text(item))],
    };
    match serde_json::from_str(answer) {
        Ok(Value::Array(items)) => items.iter().map(row).collect(),
        _ => {
            let items: Vec<&str> = answer
                .split(if answer.trim().contains('\n') { '\n' } else { ',' })
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .collect();
            items.iter().filter(|_| items.len() > 1).map(|item| vec![(String::new(), (*item).to_owned())]).collect()
        }
    }
}

impl Listing {
    /// Each text of an answer that is a list or a table; nothing for any other.
    pub fn items_of(answer: &str) -> Vec<String> {
        rows_of(answer).into_iter().flatten().map(|(_, text)| text).collect()
    }

    /// The place all of whose rows are in the answer. The answer may have more, from the list's other pages.
    pub fn find(page: &Snapshot, answer: &str) -> Option<Self> {
        let rows = rows_of(answer);
        let holders = |name: &str| {
            let values: Vec<&str> =
                rows.iter().flatten().filter(|(own, _)| own == name).map(|(_, value)| value.as_str()).collect();
            page.texts(0..page.nodes.len())
                .filter(move |(_, text)| values.iter().any(|value| same_text(value, text)))
                .map(|(node, _)| node)
        };
        let is_answer = |listing: &Self| {
            let is_given =
                |shown: &Vec<String>| {
                    rows.iter().any(|row| {
                        listing.columns.iter().zip(shown).all(|((_, name), cell)| {
                            row.iter().any(|(own, value)| own == name && same_text(value, cell))
                        })
                    })
                };
            listing.rows(page).is_some_and(|shown| !shown.is_empty() && shown.iter().all(is_given))
        };
        let column = |name: &String| {
            let mut headers = holders(name).filter_map(|node| page.column(node)).map(|header| (header, name.clone()));
            headers.find(|column| is_answer(&Self { columns: vec![column.clone()], ..Self::default() }))
        };
        let columns: Option<Vec<_>> = rows.first()?.iter().map(|(name, _)| column(name)).collect();
        let of_list = |node: usize| Self { columns: vec![Default::default()], section: page.section(node) };
        columns.map(|columns| Self { columns, ..Self::default() }).or_else(|| holders("").map(of_list).find(is_answer))
    }

    /// The texts of each row on this page. Nothing if the page doesn't have just one such table or list.
    pub fn rows(&self, page: &Snapshot) -> Option<Vec<Vec<String>>> {
        let with_role = |role: &'static str| (0..page.nodes.len()).filter(move |&node| page.nodes[node].role == role);
        let is_headed = |header: &str, node: usize| name_key(&page.name(node)) == name_key(header);
        if self.columns.iter().all(|(header, _)| header.is_empty()) {
            let is_own = |&list: &usize| {
                page.inside(list, &["navigation", "list"]).is_none()
                    && name_key(&page.section(list)) == name_key(&self.section)
            };
            let list = with_role("list").find(is_own)?;
            return Some(page.children(list).map(|item| vec![page.name(item).into_owned()]).collect());
        }
        let heads = with_role("columnheader").filter(|&head| is_headed(&self.columns[0].0, head));
        let mut tables: Vec<usize> = heads.filter_map(|head| page.inside(head, &["table"])).collect();
        tables.dedup();
        let [table] = tables[..] else { return None };
        let cell = |row: usize, header: &str| {
            let is_own = |&cell: &usize| {
                page.nodes[cell].role != "columnheader"
                    && page.header(cell).is_some_and(|own| name_key(&own) == name_key(header))
            };
            Some(page.name(page.children(row).find(is_own)?).into_owned())
        };
        // One cell across the table says that there is nothing, or heads a group.
        let is_record = |&row: &usize| {
            page.nodes[row].role == "row"
                && page.children(row).all(|cell| {
                    page.nodes[cell].columns.as_ref().is_none_or(|columns| columns.len() == 1)
                        || page.children(row).count() > 1
                })
        };
        Some(
            page.subtree(table)
                .filter(is_record)
                .filter_map(|row| self.columns.iter().map(|(header, _)| cell(row, header)).collect())
                .collect(),
        )
    }

    /// Rows as a JSON array.
    pub fn answer(&self, rows: Vec<Vec<String>>) -> Value {
        let item = |mut row: Vec<String>| match self.columns.as_slice() {
            [(_, name)] if name.is_empty() => Value::String(row.swap_remove(0)),
            columns => columns.iter().map(|(_, name)| name.clone()).zip(row).collect(),
        };
        rows.into_iter().map(item).collect()
    }
}
