//! What a call gives, from what it has read.

use serde_json::{Map, Value};

use crate::markup::html_text;
use crate::program::{Escape, Template};
use crate::scope::Scope;
use crate::stop::{Stop, StopKind};
use crate::text::quote_all;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// A value, or else the JSON of an object or of the rows.
    pub text: Option<String>,
    pub rows: Option<Vec<Value>>,
}

pub fn answer(scope: &Scope) -> Result<Answer, Stop> {
    let Some(list) = &scope.program.result.rows else {
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        return Ok(Answer { text: row(scope, true)?.map(text), rows: None });
    };
    let count = scope.readings.get(list).map_or(0, |reading| reading.items.len());
    let mut rows = Vec::new();
    for at in 0..count {
        rows.extend(row(&scope.at_row(list, at), false)?);
    }
    Ok(Answer { text: Some(Value::from(rows.clone()).to_string()), rows: Some(rows) })
}

/// Nothing for a row that has none of the values, as a table's heading hasn't.
fn row(scope: &Scope, is_needed: bool) -> Result<Option<Value>, Stop> {
    let result = &scope.program.result;
    let value = |template: &Template| -> Result<Option<String>, Stop> {
        let texts = scope.texts(template)?;
        match texts.len() {
            0 if !is_needed => Ok(None),
            0 | 1 => scope.text(template, Escape::None).map(Some),
            _ if template.holes().any(|hole| hole.name.contains('*')) => Ok(Some(texts.join(", "))),
            _ => scope.text(template, Escape::None).map(Some),
        }
        .map(|text| text.map(|text| shown(template, text)))
    };
    if !result.columns.is_empty() {
        let mut cells = Map::new();
        for (name, template) in &result.columns {
            cells.insert(name.clone(), value(template)?.into());
        }
        return Ok(if cells.values().all(Value::is_null) { None } else { Some(cells.into()) });
    }
    let mut values: Vec<String> = Vec::new();
    for template in &result.answer {
        values.extend(value(template)?);
    }
    values.dedup();
    if values.len() > 1 {
        let reason = format!("the answer's sources disagree: {}; keep the right one in the tool", quote_all(&values));
        return Err(Stop::new(StopKind::Read, reason).among(values));
    }
    Ok(values.pop().map(Value::from))
}

fn shown(template: &Template, text: String) -> String {
    if template.only_hole().is_some_and(|hole| hole.format == crate::program::Format::Html) {
        html_text(&text)
    } else {
        text
    }
}
