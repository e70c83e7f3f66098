//! A write's body as JSON.

use serde_json::{Map, Value};

use super::write::Write;
use crate::program::Kind;
use crate::traffic::WHOLE_BODY;

fn below(path: &str, part: &str) -> String {
    if path.is_empty() { part.to_owned() } else { format!("{path}.{part}") }
}

fn root(body: &Value) -> &'static str {
    if body.is_array() { WHOLE_BODY } else { "" }
}

/// The same object or array, with each member made from its path and itself.
fn map_members(
    value: &Value,
    path: &str,
    make: &dyn Fn(&str, &Value) -> Result<Value, String>,
) -> Result<Value, String> {
    match value {
        Value::Object(members) => {
            let members = members.iter().map(|(name, own)| Ok((name.clone(), make(&below(path, name), own)?)));
            members.collect::<Result<Map<_, _>, String>>().map(Value::Object)
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, own)| make(&below(path, &at.to_string()), own)).collect()
        }
        other => Ok(other.clone()),
    }
}

/// Whether the program sets something within the member at a path.
fn has_parts(write: &Write, path: &str) -> bool {
    write.sources().any(|(name, source)| name.starts_with(&format!("{path}.")) && !source.is_served())
}

fn blank_like(value: &Value) -> Value {
    match value {
        Value::Null => Value::Null,
        Value::Bool(_) => false.into(),
        Value::Number(_) => 0.into(),
        Value::String(_) => "".into(),
        Value::Array(items) => items.iter().take(1).map(blank_like).collect(),
        Value::Object(_) => Map::new().into(),
    }
}

fn blank(write: &Write, path: &str, value: &Value) -> Result<Value, String> {
    if has_parts(write, path) {
        map_members(value, path, &|path, own| blank(write, path, own))
    } else {
        Ok(blank_like(value))
    }
}

/// A body's members with their types, and none of their values.
pub fn blanked(write: &Write, body: &Value) -> Value {
    map_members(body, root(body), &|path, own| blank(write, path, own)).unwrap_or_default()
}

fn served<'a>(write: &'a Write, path: &str) -> Option<&'a Value> {
    write.served.json.pointer(&format!("/{}", path.replace('~', "~0").replace('/', "~1").replace('.', "/")))
}

/// A member for each field of the program, with the type that the record has there, or else that of its parameter.
pub fn guessed(write: &Write) -> Option<Value> {
    let mut body = Value::Null;
    for (name, source) in write.sources().filter(|(name, _)| !name.starts_with('?') && !name.contains('*')) {
        let hole = source.templates().first().and_then(|own| own.only_hole());
        let by_kind = match hole.and_then(|hole| write.scope.program.parameters.get(&hole.name)).map(|own| own.kind) {
            Some(Kind::Boolean) => false.into(),
            Some(Kind::Number | Kind::Money) => 0.into(),
            _ => "".into(),
        };
        let mut member = &mut body;
        for part in name.split('.') {
            member = Some(member).filter(|own| own.is_null() || own.is_object()).map(|own| &mut own[part])?;
        }
        *member = served(write, &name).filter(|own| !own.is_null()).map_or(by_kind, blank_like);
    }
    Some(body).filter(|own| !own.is_null())
}

fn typed(blank: &Value, values: &[String]) -> Option<Value> {
    match (blank, values) {
        (Value::Array(kinds), _) => values.iter().map(|own| typed(kinds.first()?, std::slice::from_ref(own))).collect(),
        (Value::Null | Value::String(_), []) => Some(blank.clone()),
        (Value::String(_), [text]) => Some(text.as_str().into()),
        (Value::Null, [text]) if text.is_empty() => Some(Value::Null),
        (Value::Number(_), [text]) => text.parse().ok().map(Value::Number),
        (Value::Bool(_), [text]) => text.parse().ok().map(Value::Bool),
        _ => None,
    }
}

fn fill(write: &Write, path: &str, blank: &Value) -> Result<Value, String> {
    if has_parts(write, path) {
        return map_members(blank, path, &|path, own| fill(write, path, own));
    }
    let value = match write.values(path)? {
        Some(values) => typed(blank, &values),
        None => served(write, path).or(Some(blank).filter(|own| own.is_object())).cloned(),
    };
    value.ok_or_else(|| format!("the page has never sent such a value in {path}"))
}

pub fn filled(write: &Write, blank: &Value) -> Result<Value, String> {
    map_members(blank, root(blank), &|path, own| fill(write, path, own))
}

/// Each plain or empty member with its path, as JSON. A script sends 1.0 as 1.
pub fn leaves(body: &Value) -> Vec<(String, String)> {
    let (mut found, mut unread) = (Vec::new(), vec![(root(body).to_owned(), body)]);
    while let Some((path, value)) = unread.pop() {
        match value {
            Value::Object(members) if !members.is_empty() => {
                unread.extend(members.iter().map(|(name, own)| (below(&path, name), own)))
            }
            Value::Array(items) if !items.is_empty() => {
                unread.extend(items.iter().enumerate().map(|(at, own)| (below(&path, &at.to_string()), own)));
            }
            Value::Number(number) if number.is_f64() => {
                found.push((path, number.as_f64().unwrap_or_default().to_string()))
            }
            plain => found.push((path, plain.to_string())),
        }
    }
    found
}
