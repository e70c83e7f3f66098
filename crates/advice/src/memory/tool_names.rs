//! What an intent and its values are called as a tool. A name is given once, and every former one keeps working.

use serde::{Deserialize, Serialize};
use trodden_page::text::{Part, name_key, plain, words};

use super::workflow::PLAIN_NAMES;
use super::write_signature::field_label;
use super::{AppMemory, Intent, Phrasing};
use crate::lexicon::{Meanings, concept, is_record_noun, is_stop_word, lexicon, stem};

/// With an app's name before it, a name stays within the 64 characters that model APIs allow.
pub const MAX_TOOL_NAME: usize = 40;
const MAX_NAME_WORDS: usize = 4;
/// The fields that stand beside a tool's own parameters in an MCP call.
pub const RESERVED_PARAMETERS: [&str; 3] = ["start_url", "request_key", "new_options"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Name {
    pub current: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolNames {
    pub name: Name,
    /// When its first run was made, in seconds since 1970.
    pub since: i64,
    pub parameters: Vec<ParameterName>,
    /// Whether the store has yet to hold it, as after an upgrade from a format without names.
    #[serde(skip)]
    pub is_unsaved: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ParameterName {
    pub name: Name,
    /// Where its value has gone; see [`AppMemory::places`].
    pub places: Vec<String>,
}

/// Whether every client takes a text as the name of a tool or a parameter.
pub fn is_tool_name(name: &str) -> bool {
    name.len() <= MAX_TOOL_NAME
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// Any words as such a name, with room for a number after it.
pub fn as_tool_name(text: &str, fallback: &str) -> String {
    let mut name = words(&deunicode::deunicode(text)).join("_");
    name.truncate(MAX_TOOL_NAME - 4);
    let name = name.trim_matches(|c: char| !c.is_ascii_alphabetic() && (c == '_' || name.starts_with(c)));
    if is_tool_name(name) { name } else { fallback }.to_owned()
}

/// The first of `name`, `name_2` and so on that is free.
fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

impl Name {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        [&self.current].into_iter().chain(&self.former)
    }

    /// Whether it is or was called so, in any letter case and with any mark between its words.
    pub fn answers_to(&self, given: &str) -> bool {
        let letters = |name: &str| plain(name).replace(' ', "");
        let given = letters(&deunicode::deunicode(given));
        self.all().any(|own| letters(own) == given)
    }

    pub fn change_to(&mut self, name: &str) {
        self.former.push(std::mem::replace(&mut self.current, name.to_owned()));
        self.former.retain(|former| former != name);
    }
}

impl ToolNames {
    /// The parameter that each of a phrasing's slots is, given their places.
    pub fn parameters_of(&self, phrasing: &Phrasing, places: &[Option<String>]) -> Vec<Option<usize>> {
        let parameter = |(slot, place): (usize, &Option<String>)| {
            let (place, mut all) = (place.as_ref()?, self.parameters.iter());
            let declared = || all.clone().position(|own| own.name.answers_to(&phrasing.slots[slot].name));
            phrasing.tool.as_ref().and_then(|_| declared()).or_else(|| all.position(|own| own.places.contains(place)))
        };
        places.iter().enumerate().map(parameter).collect()
    }
}

impl AppMemory {
    pub fn intent_named(&self, name: &str) -> Option<&Intent> {
        let is_exact = |intent: &&Intent| intent.names.name.all().any(|own| own == name);
        self.namesakes(&deunicode::deunicode(name)).min_by_key(|intent| !is_exact(intent))
    }

    /// Whether memory has the intent.
    pub fn set_names(&mut self, intent: &str, names: ToolNames) -> bool {
        self.take_intent(intent).map(|intent| self.put_intent(Intent { names, ..intent })).is_some()
    }

    /// Whether a slot names a record, and gives no field a value.
    pub fn names_record(&self, phrasing: &Phrasing, slot: usize) -> bool {
        self.uses(phrasing, slot).any(|(.., finds)| finds)
            || phrasing.readings.iter().any(|reading| reading.row == Some(slot))
    }

    /// Where each slot's value goes: to a record, counted from the route's last, or into a field, by its label. A slot
    /// that no step or page uses has no place.
    pub fn places(&self, phrasing: &Phrasing) -> Vec<Option<String>> {
        let fed = phrasing.calls.iter().flat_map(|call| &call.arguments).flat_map(|argument| argument.task_slots());
        let shown = phrasing.calls.iter().flat_map(|call| &call.shows).chain(&phrasing.shows).map(|shown| shown.slot);
        let mut order: Vec<usize> = Vec::new();
        for slot in fed.chain(phrasing.readings.iter().filter_map(|reading| reading.row)).chain(shown) {
            order.extend((!order.contains(&slot)).then_some(slot));
        }
        let (mut places, mut records) = (vec![None; phrasing.slots.len()], 0);
        for &slot in order.iter().rev() {
            let label = self.taught_field(phrasing, slot);
            let place = if self.names_record(phrasing, slot) {
                records += 1;
                format!("record {records}")
            } else {
                format!("field {}", label.as_ref().unwrap_or(&phrasing.slots[slot].name))
            };
            places[slot] = Some(unused(&place, |place| places.iter().flatten().any(|known| known == place)));
        }
        places
    }

    /// The field that a slot's run gave it to, whatever repairs and edits have made of that step since.
    fn taught_field(&self, phrasing: &Phrasing, slot: usize) -> Option<String> {
        phrasing.calls.iter().find_map(|call| {
            let workflow = self.workflows.get(&call.workflow)?;
            let steps = workflow.learned.as_ref().unwrap_or(&workflow.steps);
            let is_fed = |own: usize| {
                call.arguments.get(own).is_some_and(|argument| argument.task_slots().any(|fed| fed == slot))
            };
            let at = steps.iter().position(|step| step.slots().any(is_fed))?;
            Some(
                Some(name_key(field_label(steps, at)))
                    .filter(|label| !label.is_empty())
                    .unwrap_or_else(|| steps[at].signature()),
            )
        })
    }

    /// Names those of these intents that have no name, and each of their parameters that has none.
    pub fn name_tools(&mut self, ids: &[String]) {
        for id in ids {
            let Some((intent, first)) = self.intents.get(id).and_then(|own| Some((own, own.phrasings.first()?))) else {
                continue;
            };
            let mut names = intent.names.clone();
            if names.name.current.is_empty() {
                let wanted = first.tool.clone().unwrap_or_else(|| self.derived_name(first));
                (names.name.current, names.since) =
                    (unused(&wanted, |name| self.namesakes(name).next().is_some()), first.at);
            }
            (0..intent.phrasings.len()).for_each(|at| self.name_parameters(&mut names, &intent.phrasings[..=at]));
            if names != intent.names {
                self.set_names(id, names);
            }
        }
    }

    /// Gives each slot of the last phrasing a parameter. After a redesign its field may have another label, and then the
    /// same wording says which one it is.
    fn name_parameters(&self, names: &mut ToolNames, phrasings: &[Phrasing]) {
        let Some((phrasing, earlier)) = phrasings.split_last() else { return };
        let places = self.places(phrasing);
        let mut own = names.parameters_of(phrasing, &places);
        let worded =
            earlier.iter().find(|other| plain(&other.template.wording()) == plain(&phrasing.template.wording()));
        for (position, slot) in phrasing.template.slots().enumerate() {
            let Some(place) = &places[slot] else { continue };
            let by_wording = || {
                let other = worded.filter(|other| other.slots.len() == phrasing.slots.len())?;
                names.parameters_of(other, &self.places(other))[other.template.slots().nth(position)?]
            };
            let known = own[slot].or_else(|| by_wording().filter(|&at| !own.contains(&Some(at))));
            let is_taken = |name: &str| {
                RESERVED_PARAMETERS.contains(&name) || names.parameters.iter().any(|own| own.name.answers_to(name))
            };
            let wanted = self.parameter_name(phrasing, slot);
            let (at, name) = (known.unwrap_or(names.parameters.len()), unused(&wanted, is_taken));
            if known.is_none() {
                names
                    .parameters
                    .push(ParameterName { name: Name { current: name, former: Vec::new() }, places: Vec::new() });
            } else if phrasing.tool.is_some() && name == wanted {
                names.parameters[at].name.former.push(name);
            }
            let places = &mut names.parameters[at].places;
            places.extend((!places.contains(place)).then(|| place.clone()));
            own[slot] = Some(at);
        }
    }

    /// A record goes by what its list calls it, so that it has one name in all of an app's tools.
    fn parameter_name(&self, phrasing: &Phrasing, slot: usize) -> String {
        let own = &phrasing.slots[slot].name;
        if phrasing.tool.is_some() {
            return own.clone();
        }
        let finders = self.uses(phrasing, slot).filter(|(.., finds)| *finds && phrasing.called.is_none());
        let listed = finders.filter_map(|(workflow, step, _)| Some(&workflow.slots[step.slots().next()?].name));
        let is_telling =
            |name: &&String| *name != "query" && !PLAIN_NAMES.iter().any(|plain| name.split('_').next() == Some(plain));
        let before =
            phrasing.template.0.split(|part| *part == Part::Slot(slot)).map(|parts| parts.last()).next().flatten();
        let after = phrasing.template.0.iter().skip_while(|part| **part != Part::Slot(slot)).nth(1);
        let text = |part: Option<&Part>| if let Some(Part::Text(text)) = part { words(text) } else { Vec::new() };
        let beside =
            [text(before).pop(), text(after).into_iter().next()].into_iter().flatten().find(|word| !is_stop_word(word));
        let is_address = phrasing.slots[slot].value.contains('@').then(|| "email".to_owned());
        as_tool_name(
            listed.chain([own]).find(is_telling).or(is_address.as_ref()).or(beside.as_ref()).unwrap_or(own),
            "value",
        )
    }

    /// The verb, the kind of record and what is done to it, as in `set_ticket_priority`.
    fn derived_name(&self, phrasing: &Phrasing) -> String {
        if let Some(name) = &phrasing.called {
            return name.clone();
        }
        let (lexicon, mut named, mut kind) = (lexicon(), Vec::<String>::new(), None);
        for part in &phrasing.template.0 {
            match part {
                Part::Text(text) => words(text).into_iter().for_each(|word| {
                    let is_idle = is_stop_word(&word)
                        || lexicon.greetings.has(&word)
                        || !named.is_empty() && lexicon.light_words.has(&word);
                    named.extend((!is_idle && !named.contains(&word)).then_some(word));
                }),
                Part::Slot(slot) if self.names_record(phrasing, *slot) => {
                    kind = named
                        .iter()
                        .skip(1)
                        .rfind(|word| is_record_noun(word) && !lexicon.field_nouns.has(word))
                        .cloned()
                }
                Part::Slot(_) => {}
            }
        }
        let entered: Vec<&str> = (0..phrasing.slots.len())
            .filter(|&slot| !self.names_record(phrasing, slot))
            .map(|slot| phrasing.slots[slot].name.as_str())
            .collect();
        let (verb, mut rest) = named.split_first().map_or(("", Vec::new()), |(verb, rest)| (verb, rest.to_vec()));
        let answer = phrasing.readings.first().filter(|_| !phrasing.writes).map(|reading| words(&reading.label));
        if entered.len() > 1 {
            let noun = rest.iter().position(|word| is_record_noun(word) && !lexicon.field_nouns.has(word));
            let labels = |word: &String| {
                entered.iter().any(|name| name.rsplit('_').next().is_some_and(|own| stem(own) == stem(word)))
            };
            let noun = noun.map(|first| {
                (first..rest.len()).find(|&at| is_record_noun(&rest[at]) && !labels(&rest[at])).unwrap_or(first)
            });
            rest = noun.map_or_else(
                || rest.iter().filter(|word| !labels(word)).cloned().collect(),
                |noun| vec![rest[noun].clone()],
            );
        }
        // "Mark" and "add" say little without the field that they are about.
        let is_vague = kind.is_none() || lexicon.light_words.has(verb) || lexicon.general_verbs.means(concept(verb));
        if is_vague && rest.iter().all(|word| Some(word) == kind.as_ref()) {
            rest.extend(entered.first().into_iter().flat_map(|name| words(name)).filter(|word| word != verb));
        }
        let verb = match () {
            () if phrasing.listing.is_some() => "list",
            () if answer.is_some() => "get",
            () => verb,
        };
        let rest = answer.unwrap_or(rest).into_iter().filter(|word| Some(word) != kind.as_ref() && !is_stop_word(word));
        let all: Vec<String> =
            [verb.to_owned()].into_iter().chain(kind.clone()).chain(rest).take(MAX_NAME_WORDS).collect();
        as_tool_name(&all.join(" "), "task")
    }
}
