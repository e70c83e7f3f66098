//! The steps of a process, as docs/processes.md describes them.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Format, Hole, Program, Template, is_default, is_name};

/// The item of a list, and the day on which the process runs.
pub const ITEM: &str = "item";
pub const TODAY: &str = "@today";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ProcessCall")]
pub struct Call {
    /// By which later calls take its results. Without it, the tool's name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    pub tool: String,
    /// Without it, that of the process.
    #[serde(default, skip_serializing_if = "is_default")]
    pub app: Option<String>,
    /// A list parameter or an earlier call, for each of whose items or rows it is made.
    #[serde(default, skip_serializing_if = "is_default")]
    pub each: Option<String>,
    /// It is made only if all of these hold.
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: Vec<Condition>,
    /// It is not made if this question finds its record.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unless: Option<Lookup>,
    /// An earlier call without which it can't work, although the two share no value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Option<String>,
    /// The tool's arguments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub with: IndexMap<String, Template>,
}

/// All the comparisons that it gives must hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ProcessCondition")]
pub struct Condition {
    pub value: Template,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is: Option<Template>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_not: Option<Template>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub contains: Option<Template>,
    /// A smaller number, or an earlier day.
    #[serde(default, skip_serializing_if = "is_default")]
    pub below: Option<Template>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub above: Option<Template>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    pub tool: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub with: IndexMap<String, Template>,
    /// The result that its answer stands for, such as `number`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gives: Option<String>,
}

impl Condition {
    pub fn comparisons(&self) -> impl Iterator<Item = (&'static str, &Template)> {
        let all = [
            ("is", &self.is),
            ("is not", &self.is_not),
            ("contains", &self.contains),
            ("is below", &self.below),
            ("is above", &self.above),
        ];
        all.into_iter().filter_map(|(words, other)| Some((words, other.as_ref()?)))
    }
}

impl Call {
    pub fn name(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.tool)
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        let compared = self.when.iter().flat_map(|own| own.comparisons().map(|(_, other)| other).chain([&own.value]));
        self.with.values().chain(compared).chain(self.unless.iter().flat_map(|own| own.with.values()))
    }

    /// Whether it takes something from a parameter or from an earlier call.
    pub fn uses(&self, name: &str) -> bool {
        [&self.each, &self.after].iter().any(|own| own.as_deref() == Some(name))
            || self.templates().any(|own| own.uses(name))
    }

    /// `show` gives the text of a template.
    pub fn in_words(&self, show: &dyn Fn(&Template) -> String) -> String {
        let called = |tool: &str, with: &IndexMap<String, Template>| {
            let arguments: Vec<String> = with.iter().map(|(name, own)| format!("{name} = {:?}", show(own))).collect();
            format!("{tool}({})", arguments.join(", "))
        };
        let mut words = vec![called(&self.tool, &self.with)];
        words.extend(self.app.iter().map(|app| format!("on {app}")));
        words.extend(self.each.iter().map(|list| format!("for each of {list}")));
        for condition in &self.when {
            let value = show(&condition.value);
            words.extend(condition.comparisons().map(|(test, other)| format!("if {value} {test} {:?}", show(other))));
        }
        words.extend(self.unless.iter().map(|own| format!("unless {} finds it", called(&own.tool, &own.with))));
        words.join(", ")
    }
}

impl Program {
    pub fn is_process(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Whether a call takes a parameter, by itself or through the results of earlier calls.
    pub fn call_takes(&self, call: &Call, parameter: &str) -> bool {
        let mut earlier = self.calls.iter().take_while(|own| own.name() != call.name());
        call.uses(parameter) || earlier.any(|own| call.uses(own.name()) && self.call_takes(own, parameter))
    }

    /// What is wrong with the call at a place.
    pub(super) fn check_call(&self, at: usize) -> Result<(), String> {
        let (call, earlier) = (&self.calls[at], &self.calls[..at]);
        let is_earlier = |name: &str| earlier.iter().any(|own| own.name() == name);
        let is_list = |name: &str| self.parameters.get(name).is_some_and(|own| own.list);
        if !is_name(call.name()) || call.name() == ITEM {
            return Err(format!("{:?} can't be a call's name", call.name()));
        } else if is_earlier(call.name()) || self.parameters.contains_key(call.name()) {
            return Err(format!(
                "an earlier call or a parameter is called {}; give this one another `name`",
                call.name()
            ));
        } else if let Some(list) = call.each.as_ref().filter(|own| !is_earlier(own) && !is_list(own)) {
            return Err(format!("{list} is neither a list parameter nor an earlier call"));
        } else if let Some(other) = call.after.as_ref().filter(|own| !is_earlier(own)) {
            return Err(format!("{other} is no earlier call"));
        } else if call.when.iter().any(|own| own.comparisons().next().is_none()) {
            return Err("a condition needs `is`, `is_not`, `contains`, `below` or `above`".to_owned());
        }
        call.templates().try_for_each(|own| self.check_holes(own, earlier, call.each.is_some()))
    }

    pub(super) fn check_holes(&self, template: &Template, earlier: &[Call], has_item: bool) -> Result<(), String> {
        let is_known = |hole: &&Hole| match hole.name.split_once('.') {
            _ if hole.format != Format::Plain => false,
            _ if hole.root() == ITEM && has_item => true,
            Some((TODAY, days)) => days.parse::<i16>().is_ok(),
            Some((call, _)) => earlier.iter().any(|own| own.name() == call),
            None => hole.name == TODAY || self.parameters.contains_key(&hole.name),
        };
        match template.holes().find(|hole| !is_known(hole)) {
            Some(hole) => {
                Err(format!("{} is neither a parameter nor a result of an earlier call", Template::from(hole.clone())))
            }
            None => Ok(()),
        }
    }
}
