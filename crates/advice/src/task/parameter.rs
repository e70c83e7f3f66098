//! A tool's parameter: its type as the runs showed it, its JSON Schema, and the check of a value.

use serde_json::{Value, json};
use trodden_page::text::{composed, in_quotes, list, quote, same_text, shorten};

use super::{Entry, Match};
use crate::lexicon::form::{Form, date_ranges, read_date};
use crate::memory::{Name, Source, field_label};

const MAX_EXAMPLES: usize = 3;

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    pub kind: Kind,
    pub is_list: bool,
    pub is_required: bool,
    /// Whether it says which record is meant.
    pub names_record: bool,
    /// What the app calls its field.
    pub label: String,
    pub examples: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Text,
    Number,
    Date,
    File,
    /// One of the options that its list has offered.
    Choice(Vec<String>),
}

impl Parameter {
    /// `uses` are the routes that have it, each with its slot there.
    pub(super) fn of(name: Name, uses: &[(&Match, usize)], is_required: bool) -> Self {
        let (found, slot) = uses[0];
        let (phrasing, memory) = (found.phrasing(), &found.index.memory);
        let names_record = memory.names_record(phrasing, slot);
        let steps: Vec<_> = uses.iter().flat_map(|(found, slot)| memory.uses(found.phrasing(), *slot)).collect();
        let targets = || steps.iter().filter_map(|(_, step, _)| step.target.as_ref());
        let arguments = phrasing
            .calls
            .iter()
            .flat_map(|call| &call.arguments)
            .filter(|own| own.task_slots().any(|own| own == slot));
        let forms: Vec<&Form> = arguments
            .filter_map(|own| if let Source::Task { form, .. } = &own.source { Some(form) } else { None })
            .collect();
        let (mut options, mut examples) = (Vec::<String>::new(), Vec::<String>::new());
        for option in
            targets().flat_map(|target| &target.options).filter(|option| option.contains(char::is_alphanumeric))
        {
            options.extend((!options.contains(option)).then(|| option.clone()));
        }
        let kind = match () {
            () if names_record => Kind::Text,
            () if forms.iter().any(|form| matches!(form, Form::Date { .. } | Form::UnorderedDate { .. })) => Kind::Date,
            () if !options.is_empty()
                && targets().all(|target| target.options.is_empty() || target.all_options().is_some()) =>
            {
                Kind::Choice(options)
            }
            () if forms.iter().any(|form| matches!(form, Form::Number { .. } | Form::Scaled { .. }))
                || targets().any(|own| own.role == "spinbutton") =>
            {
                Kind::Number
            }
            () if steps.iter().any(|(_, step, _)| step.action == trodden_page::run::Action::Upload) => Kind::File,
            () => Kind::Text,
        };
        for example in uses.iter().map(|(found, slot)| &found.phrasing().slots[*slot].value) {
            examples.extend(
                (examples.len() < MAX_EXAMPLES && !examples.iter().any(|own| same_text(own, example)))
                    .then(|| example.clone()),
            );
        }
        let mut labels = steps
            .iter()
            .filter(|_| !names_record)
            .map(|(workflow, step, _)| field_label(&workflow.steps, workflow.position(step)));
        let label = labels.find(|label| !label.is_empty()).unwrap_or_default().to_owned();
        Self { name, kind, is_list: phrasing.joiner(slot).is_some(), is_required, names_record, label, examples }
    }

    pub fn schema(&self) -> Value {
        let mut schema = match &self.kind {
            Kind::Text | Kind::File => json!({"type": "string"}),
            Kind::Number => json!({"type": "number"}),
            Kind::Date => json!({"type": "string", "format": "date"}),
            Kind::Choice(options) => json!({"type": "string", "enum": options}),
        };
        if self.is_list {
            schema = json!({"type": "array", "items": schema, "minItems": 1});
        }
        schema["description"] = match &self.kind {
            _ if self.names_record => "The record's whole name, or its number.".to_owned(),
            Kind::File => "The path of a file to upload.".to_owned(),
            _ if self.label.is_empty() => "A value to enter.".to_owned(),
            _ => format!("The value for {}.", quote(&shorten(&self.label, 60))),
        }
        .into();
        schema["examples"] = self.examples.iter().map(|example| self.typed(example)).collect();
        schema
    }

    /// A value as its schema has it.
    pub fn typed(&self, value: &str) -> Value {
        let item = |item: &str| {
            let checked = self.check_item(item, true).unwrap_or_else(|_| item.to_owned());
            let number = checked.parse::<serde_json::Number>().ok().filter(|_| self.kind == Kind::Number);
            number.map_or_else(|| self.option_for(item).map_or(checked, str::to_owned).into(), Value::Number)
        };
        if self.is_list { Form::items("", value).iter().map(|own| item(own)).collect() } else { item(value) }
    }

    /// A value as routes take it; nothing for an empty one. An error says what the value must be.
    pub fn check(&self, value: &Value, takes_new_options: bool) -> Result<Option<String>, String> {
        let text = |value: &Value| match value {
            Value::String(text) => Ok(composed(text.trim().to_owned())),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err("must be a single value".to_owned()),
        };
        let mut items = match value {
            Value::Null => Vec::new(),
            Value::Array(items) if self.is_list => items.iter().map(text).collect::<Result<_, _>>()?,
            _ if self.is_list => Form::items("", &text(value)?),
            _ => vec![text(value)?],
        };
        items.retain(|item| !item.is_empty());
        let items = items.iter().map(|item| self.check_item(item, takes_new_options)).collect::<Result<Vec<_>, _>>()?;
        Ok(match items.as_slice() {
            [] => None,
            _ if self.is_list => Some(items.iter().map(|item| in_quotes(item)).collect::<Vec<_>>().join(", ")),
            _ => items.into_iter().next(),
        })
    }

    /// The option that a value stands for.
    pub fn option_for(&self, value: &str) -> Option<&str> {
        let Kind::Choice(options) = &self.kind else { return None };
        Entry::Option { label: value.to_owned(), may_be_part: false }
            .among(&options.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn check_item(&self, item: &str, takes_new_options: bool) -> Result<String, String> {
        let given = quote(&shorten(item, 60));
        match &self.kind {
            Kind::Choice(options) if !takes_new_options && self.option_for(item).is_none() => Err(format!(
                "has no option {given}; its list has offered {}",
                list(&options.iter().map(|own| quote(own)).collect::<Vec<_>>())
            )),
            Kind::Date => {
                // A spreadsheet may add midnight to a date.
                let day = ["00:00:00", "00:00", "0:00"]
                    .iter()
                    .find_map(|time| item.trim_end_matches('Z').strip_suffix(time)?.strip_suffix([' ', 'T']));
                let day = day.unwrap_or(item);
                read_date(day, None).map(|date| date.to_string()).ok_or_else(|| {
                    let is_unordered = date_ranges(day).next().is_some() && read_date(day, Some(true)).is_some();
                    format!(
                        "must be a date such as 2027-01-31, and {given} {}",
                        if is_unordered { "doesn't say which number is the day" } else { "is none" }
                    )
                })
            }
            Kind::Number => number(item).ok_or_else(|| {
                format!("must be a number such as 1200.50, and {given} is none, or could be read in two ways")
            }),
            _ => Ok(item.to_owned()),
        }
    }
}

/// A number with a decimal point and nothing else. A comma is a decimal mark unless it could set off thousands.
fn number(text: &str) -> Option<String> {
    let (sign, digits) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let digits = match digits.split_once(',').filter(|(_, rest)| !rest.contains([',', '.'])) {
        Some((_, fraction)) if fraction.len() == 3 => return None,
        Some((whole, fraction)) if !whole.contains('.') => format!("{whole}.{fraction}"),
        _ => digits.to_owned(),
    };
    Some(format!("{sign}{}", Form::Number { decimals: 0 }.apply(&digits)?))
}
