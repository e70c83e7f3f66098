//! A call's arguments: their JSON Schema, and their check before anything is done.

use indexmap::IndexMap;
use jiff::civil::Date;
use serde_json::{Map, Value, json};
use unicode_normalization::UnicodeNormalization;

use super::{DATE_PATTERNS, Kind, Parameter, Part, Program, plain_number};
use crate::text::{letters, quote};

/// The values of each parameter that is given. A date is as in ISO 8601, and a number has a decimal point.
pub type Arguments = IndexMap<String, Vec<String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrongArgument(pub String);

/// A date in any spelling that can be read in only one way.
fn date(text: &str) -> Result<String, String> {
    // A spreadsheet may add midnight.
    let times = ["00:00:00", "00:00", "0:00"];
    let day = times.iter().find_map(|time| text.trim_end_matches('Z').strip_suffix(time)?.strip_suffix([' ', 'T']));
    let with_century = DATE_PATTERNS.iter().filter(|pattern| pattern.contains("%Y"));
    let readings = with_century.filter_map(|pattern| Date::strptime(pattern, day.unwrap_or(text)).ok());
    let mut readings: Vec<Date> = readings.filter(|date| text.contains(&format!("{:04}", date.year()))).collect();
    readings.sort();
    readings.dedup();
    match readings.as_slice() {
        [only] => Ok(only.to_string()),
        [] => Err(format!("must be a date such as 2027-01-31, and {} is none", quote(text))),
        _ => Err(format!("must be a date such as 2027-01-31, and {} doesn't say which number is the day", quote(text))),
    }
}

/// A point is a decimal mark. A comma is one unless it could set off thousands.
fn number(text: &str) -> Result<String, String> {
    match (plain_number(text, '.'), plain_number(text, ',')) {
        (Some(_), _) if !text.contains([',', ' ', '\'']) => Ok(text.to_owned()),
        (None, Some(_)) if !text.contains(['.', ' ', '\'']) => Ok(text.replace(',', ".")),
        (Some(only), None) | (None, Some(only)) => Ok(only),
        (Some(one), Some(other)) if one == other => Ok(one),
        _ => {
            Err(format!("must be a number such as 1200.50, and {} is none, or could be read in two ways", quote(text)))
        }
    }
}

impl Kind {
    pub(crate) fn check(self, text: &str) -> Result<String, String> {
        match self {
            Self::Date => date(text),
            Self::Number | Self::Money => number(text),
            Self::Boolean => match text.to_lowercase().as_str() {
                "true" | "1" => Ok("true".to_owned()),
                "false" | "0" => Ok("false".to_owned()),
                _ => Err(format!("must be true or false, and not {}", quote(text))),
            },
            Self::Text | Self::Option | Self::File | Self::Secret => Ok(text.to_owned()),
        }
    }

    fn typed(self, text: &str) -> Value {
        let is_literal = matches!(self, Self::Number | Self::Money | Self::Boolean);
        serde_json::from_str(text).ok().filter(|_| is_literal).unwrap_or_else(|| text.into())
    }
}

impl Parameter {
    pub fn is_required(&self) -> bool {
        !self.optional && self.default.is_none()
    }

    /// Values as the schema has them.
    pub fn typed(&self, values: &[String]) -> Value {
        let mut items = values.iter().map(|value| self.kind.typed(value));
        if self.list { items.collect() } else { items.next().unwrap_or_default() }
    }

    fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Kind::Number | Kind::Money => json!({"type": "number"}),
            Kind::Date => json!({"type": "string", "format": "date"}),
            Kind::Boolean => json!({"type": "boolean"}),
            Kind::Secret => json!({"type": "string", "format": "password"}),
            Kind::Text | Kind::Option | Kind::File => json!({"type": "string"}),
        };
        if self.list {
            schema = json!({"type": "array", "items": schema, "minItems": 1});
        }
        schema["description"] = self.description.clone().into();
        if !self.example.is_empty() {
            schema["examples"] = json!([self.typed(&self.example)]);
        }
        schema
    }

    /// Nothing for a value that is left out.
    fn check(&self, value: &Value) -> Result<Option<Vec<String>>, String> {
        let text = |value: &Value| match value {
            Value::String(text) if self.kind == Kind::Secret => Ok(text.clone()),
            Value::String(text) => Ok(text.trim().nfc().collect()),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err("must be a single value".to_owned()),
        };
        let mut items: Vec<String> = match value {
            Value::Null => return Ok(None),
            Value::Array(items) if self.list => items.iter().map(text).collect::<Result<_, _>>()?,
            Value::String(cell) if self.list => {
                cell.split([',', ';']).map(|item| item.trim().nfc().collect()).collect()
            }
            _ => vec![text(value)?],
        };
        items.retain(|item| !item.is_empty());
        if items.is_empty() {
            return Ok(self.empty.then(|| vec![String::new()]));
        }
        items.iter().map(|item| self.kind.check(item)).collect::<Result<_, _>>().map(Some)
    }
}

impl Program {
    /// The JSON Schema of its arguments.
    pub fn arguments_schema(&self) -> Value {
        let properties: Map<String, Value> =
            self.parameters.iter().map(|(name, own)| (name.clone(), own.schema())).collect();
        let required: Vec<&String> =
            self.parameters.iter().filter(|(_, own)| own.is_required()).map(|(name, _)| name).collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    /// The parameter that has or had a name, in any letter case and with any mark or none between its words.
    pub fn parameter_named(&self, name: &str) -> Option<usize> {
        let answers = |(own, parameter): (&String, &Parameter)| {
            [own].into_iter().chain(&parameter.former_names).any(|own| letters(own) == letters(name))
        };
        self.parameters.get_index_of(name).or_else(|| self.parameters.iter().position(answers))
    }

    /// Arguments as a call gives them.
    pub fn as_given(&self, arguments: &Arguments) -> Map<String, Value> {
        let typed = |(name, values): (&String, &Vec<String>)| {
            let is_list = self.parameters.get(name).is_some_and(|own| own.list);
            (name.clone(), if is_list { values.clone().into() } else { values.concat().into() })
        };
        arguments.iter().map(typed).collect()
    }

    pub fn check_arguments(&self, given: &Map<String, Value>) -> Result<Arguments, WrongArgument> {
        let mut checked = Arguments::new();
        for (name, value) in given {
            let found = self.parameter_named(name).and_then(|at| self.parameters.get_index(at));
            let Some((name, parameter)) = found else {
                return Err(WrongArgument(format!("{} has no parameter {}", self.tool, quote(name))));
            };
            let values = parameter.check(value).map_err(|cause| WrongArgument(format!("{name} {cause}")))?;
            if values.is_some_and(|values| checked.insert(name.clone(), values).is_some()) {
                return Err(WrongArgument(format!("{name} is given twice")));
            }
        }
        let mut arguments = Arguments::new();
        for (name, parameter) in &self.parameters {
            match checked.get(name).cloned().or_else(|| default(parameter, &checked)) {
                Some(values) => drop(arguments.insert(name.clone(), values)),
                None if parameter.optional => {}
                None => return Err(WrongArgument(format!("{} needs a value for {name}", self.tool))),
            }
        }
        Ok(arguments)
    }
}

fn default(parameter: &Parameter, given: &Arguments) -> Option<Vec<String>> {
    let part = |part: &Part| match part {
        Part::Text(text) => Some(text.clone()),
        Part::Hole(hole) => Some(given.get(&hole.name)?.join(", ")),
        Part::Any => None,
    };
    Some(vec![parameter.default.as_ref()?.0.iter().map(part).collect::<Option<String>>()?])
}
