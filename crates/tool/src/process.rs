//! What a process knows as it goes: its arguments and its calls' results, and what its templates and conditions make of them.

use std::cmp::Ordering;
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::civil::Date;
use serde_json::{Map, Value};
use trodden_page::text::of_json;

use crate::program::{Arguments, Call, Condition, Hole, ITEM, Kind, Part, Program, TODAY, Template};
use crate::stop::{Stop, StopKind};
use crate::text::{fold, quote, quote_all};

/// What a call gave: its `answer`, `number`, `address`, `rows` and columns, as far as it has them.
pub type Results = Map<String, Value>;

#[derive(Clone, Debug)]
pub struct Values {
    pub program: Arc<Program>,
    pub arguments: Arguments,
    pub today: Date,
    /// By the name of each call that has been made.
    pub results: IndexMap<String, Results>,
}

fn wrong<T>(reason: String) -> Result<T, Stop> {
    Err(Stop::new(StopKind::Argument, reason))
}

/// A column by its name in any letter case.
fn member<'a>(object: &'a Results, name: &str) -> Option<&'a Value> {
    let alike = || object.iter().find(|(own, _)| crate::text::letters(own) == crate::text::letters(name));
    object.get(name).or_else(|| Some(alike()?.1))
}

/// The day with which a text begins, whatever time follows it.
fn day_in(text: &str) -> Option<String> {
    let ends = text.char_indices().filter(|(_, own)| matches!(own, ' ' | 'T' | ',')).map(|(at, _)| at);
    ends.chain([text.len()]).find_map(|end| Kind::Date.check(&text[..end]).ok())
}

fn compare(left: &str, right: &str) -> Result<Ordering, Stop> {
    let number = |text: &str| Kind::Number.check(text).ok()?.parse::<f64>().ok();
    match (number(left).zip(number(right)), day_in(left).zip(day_in(right))) {
        (Some((left, right)), _) => Ok(left.total_cmp(&right)),
        (_, Some((left, right))) => Ok(left.cmp(&right)),
        _ => wrong(format!(
            "{} and {} are neither two numbers nor two days that can be read in one way",
            quote(left),
            quote(right)
        )),
    }
}

impl Values {
    /// Nothing for an optional parameter that is left out.
    fn value(&self, hole: &Hole, item: Option<&Value>) -> Result<Option<Value>, Stop> {
        let (root, field) = hole.name.split_once('.').unwrap_or((&hole.name, ""));
        let known = match root {
            TODAY => {
                let day = self.today.saturating_add(jiff::Span::new().days(field.parse::<i16>().unwrap_or(0)));
                return Ok(Some(day.to_string().into()));
            }
            ITEM if field.is_empty() && item.is_some_and(|own| !own.is_object()) => return Ok(item.cloned()),
            ITEM => item.and_then(Value::as_object),
            _ if field.is_empty() => return Ok(self.program.as_given(&self.arguments).remove(root)),
            _ => self.results.get(root),
        };
        let Some(value) = known.and_then(|own| member(own, field)) else {
            let names: Vec<String> = known.into_iter().flat_map(Map::keys).cloned().collect();
            let has = if names.is_empty() { "nothing".to_owned() } else { quote_all(&names) };
            return wrong(format!("there is no {{{}}}; {root} has given {has}", hole.name));
        };
        if value.to_string().contains("{secret:") {
            return wrong(format!("{{{}}} holds a secret, which is masked in results", hole.name));
        }
        Ok(Some(value.clone()))
    }

    /// A list stays one if it is all of its template.
    fn filled(&self, template: &Template, item: Option<&Value>) -> Result<Option<Value>, Stop> {
        if let Some(hole) = template.only_hole() {
            return self.value(hole, item);
        }
        let mut text = String::new();
        for part in &template.0 {
            match part {
                Part::Text(own) => text.push_str(own),
                Part::Any => text.push_str("{*}"),
                Part::Hole(hole) => match self.value(hole, item)? {
                    Some(Value::Array(items)) => {
                        text.push_str(&items.iter().map(of_json).collect::<Vec<_>>().join(", "))
                    }
                    Some(value) => text.push_str(&of_json(&value)),
                    None => return Ok(None),
                },
            }
        }
        Ok(Some(text.into()))
    }

    pub fn text(&self, template: &Template, item: Option<&Value>) -> Result<String, Stop> {
        Ok(self.filled(template, item)?.filter(|own| !own.is_null()).as_ref().map(of_json).unwrap_or_default())
    }

    /// A tool's arguments, without those that need a parameter which is left out.
    pub fn arguments(&self, with: &IndexMap<String, Template>, item: Option<&Value>) -> Result<Results, Stop> {
        let mut arguments = Map::new();
        for (name, template) in with {
            arguments.extend(self.filled(template, item)?.map(|value| (name.clone(), value)));
        }
        Ok(arguments)
    }

    /// What a call is made for: each item of its list, or else once.
    pub fn items(&self, call: &Call) -> Result<Vec<Option<Value>>, Stop> {
        let Some(list) = &call.each else { return Ok(vec![None]) };
        if self.program.parameters.contains_key(list) {
            return Ok(self.arguments.get(list).into_iter().flatten().map(|own| Some(own.as_str().into())).collect());
        }
        match self.results.get(list).and_then(|own| own.get("rows")?.as_array()) {
            Some(rows) => Ok(rows.iter().cloned().map(Some).collect()),
            None => wrong(format!("{list} has given no list")),
        }
    }

    pub fn holds(&self, condition: &Condition, item: Option<&Value>) -> Result<bool, Stop> {
        let value = self.text(&condition.value, item)?;
        let other = |template: &Option<Template>| template.as_ref().map(|own| self.text(own, item)).transpose();
        let plain = |text: &str| {
            Kind::Number
                .check(text)
                .ok()
                .and_then(|own| crate::program::plain_number(&own, '.'))
                .unwrap_or_else(|| fold(text).to_lowercase())
        };
        // An empty cell is neither below nor above anything.
        let is_on = |side: Ordering, other: Option<String>| match other {
            Some(other) if !value.is_empty() => compare(&value, &other).map(|own| own == side),
            other => Ok(other.is_none()),
        };
        Ok(other(&condition.is)?.is_none_or(|own| plain(&own) == plain(&value))
            && other(&condition.is_not)?.is_none_or(|own| plain(&own) != plain(&value))
            && other(&condition.contains)?
                .is_none_or(|own| fold(&value).to_lowercase().contains(&fold(&own).to_lowercase()))
            && is_on(Ordering::Less, other(&condition.below)?)?
            && is_on(Ordering::Greater, other(&condition.above)?)?)
    }

    /// A template with the values that are known, and its other holes as they stand.
    pub fn in_words(&self, template: &Template) -> String {
        let part = |part: &Part| {
            let alone = Template(vec![part.clone()]);
            self.text(&alone, None).unwrap_or_else(|_| alone.to_string())
        };
        template.0.iter().map(part).collect()
    }
}
