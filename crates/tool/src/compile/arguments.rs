//! The fields of a request, or of a record, that hold the call's arguments and keys.

use super::draft::{Draft, Sources};
use super::parameters::{enters, is_named, is_reformatted};
use super::values::{Known, are_akin, best, with_holes};
use crate::fields::{Fields, embedded_json, same_values};
use crate::gate::is_inserted;
use crate::program::{Action, Format, Hole, Kind, Part, Source, Template};
use crate::read::{Item, is_submitted};
use crate::recording::Control;
use crate::text::{as_sent, letters, named_by};

/// One request with what was served for it.
pub struct Tracing<'a> {
    pub at: usize,
    pub sent: &'a Fields,
    /// What the app had in these fields before.
    pub kept: &'a Item,
    /// Whether that was the record's own.
    pub is_keyed: bool,
}

impl Draft<'_> {
    /// The fields that carry an argument or a key. One that is as it was served may only equal it by chance.
    pub(super) fn arguments_in(&self, tracing: &Tracing) -> Sources {
        let Tracing { sent, kept, .. } = tracing;
        let names: Vec<&str> =
            sent.names().chain(kept.fields.names().filter(|name| !sent.has(name) && is_submitted(name))).collect();
        let traced = names.into_iter().filter_map(|name| Some((name.to_owned(), self.argument_source(tracing, name)?)));
        let traced: Sources = traced.collect();
        let is_changed = |name: &str| !kept.fields.has(name) || !same_values(sent.get(name), kept.fields.get(name));
        let roots = |source: &Source| -> Vec<String> {
            source.templates().iter().flat_map(|own| own.holes()).map(|hole| hole.name.clone()).collect()
        };
        let rank = |name: &str, hole: &str| (self.is_tied(hole, name), is_changed(name));
        let is_best = |name: &str, hole: &String| {
            let known = self.known.iter().find(|known| known.hole == *hole);
            let is_content =
                known.is_some_and(|known| self.is_content(known) || known.is_key() && self.is_option_key(known));
            let mut others = traced.iter().filter(|(_, source)| roots(source).contains(hole));
            match rank(name, hole) {
                (true, _) if is_content => true,
                (_, true) if is_content => {
                    known.is_some_and(|own| own.value.parse::<f64>().is_err())
                        || !others.any(|(other, _)| rank(other, hole).0)
                }
                (_, false) if is_content => others.all(|(other, _)| rank(other, hole) == (false, false)),
                (_, is_changed) => is_changed || !tracing.is_keyed,
            }
        };
        traced
            .iter()
            .filter(|(name, source)| roots(source).iter().any(|hole| is_best(name, hole)))
            .map(|(name, source)| (name.clone(), source.clone()))
            .collect()
    }

    /// Whether a key was found for something that is given to the record, and no request reads by it.
    pub(super) fn is_option_key(&self, key: &Known) -> bool {
        let key = self.known.iter().find(|own| own.is_key() && own.parameter == key.parameter).unwrap_or(key);
        let has_it = |at: usize| {
            self.address(at, self.example.seen[at].request().path())
                .uses(key.hole.split('.').next().unwrap_or_default())
        };
        let is_first = self.known.iter().find(|own| own.is_key()).is_some_and(|first| first.hole == key.hole);
        let is_read_by = |at: usize| {
            has_it(at)
                || self.example.seen[at].request().navigates
                    && self.example.seen[at].request().is_safe()
                    && self.carried(at, true).iter().any(|own| own.hole == key.hole)
        };
        let has_content = self.known.iter().any(|own| self.is_content(own));
        key.parameter.is_some() && !(is_first && (!has_content || self.example.task().any(|(at, _)| is_read_by(at))))
    }

    /// Whether the control that took a value has this field's name.
    pub(super) fn is_tied(&self, hole: &str, field: &str) -> bool {
        let parameter = self.known.iter().find(|known| known.hole == hole).and_then(|known| known.parameter.as_deref());
        parameter.is_some_and(|own| {
            are_akin(own, field) || self.gestures_of(own).any(|gesture| is_named(&gesture.element, field))
        })
    }

    /// One value of a field as an argument or a key.
    fn argument_template(&self, tracing: &Tracing, name: &str, text: &str) -> Option<Template> {
        let mut known = self.candidates(tracing.at, name, text);
        known.sort_by_key(|own| (!self.is_tied(&own.hole, name), !self.is_content(own), !own.is_key()));
        known.retain(|own| own.kind != Kind::Boolean || self.is_tied(&own.hole, name));
        let options = tracing.kept.options.get(name).map_or(&[][..], Vec::as_slice);
        for own in known.iter().filter(|own| !own.is_key()) {
            if own.kind == Kind::Boolean && options.len() == 1 {
                return Some(own.template(Format::Ticked));
            } else if named_by(&own.value, options, |option| &option.0).iter().any(|(_, code)| code == text) {
                return Some(own.template(Format::Option));
            }
        }
        let whole = best(known.iter().filter_map(|own| Some((own, own.format_of(text)?))), |(_, format)| {
            !matches!(format, Format::Lower | Format::Upper)
        });
        if let Some((own, format)) = whole {
            let is_rich = self.gestures_of(&own.hole).any(|gesture| gesture.element.control == Control::Editor);
            return Some(own.template(if is_rich && format == Format::Plain { Format::Html } else { format }));
        }
        // A small number stands in many a text by chance.
        known.retain(|own| {
            own.value.parse::<f64>().is_err()
                || own.is_key() && !tracing.kept.fields.has(name)
                || self.is_tied(&own.hole, name)
        });
        let mut template = with_holes(text, &known);
        if let [Part::Hole(_), Part::Text(time)] = template.0.as_slice()
            && self.example.is_clock(&format!("{}{time}", self.today()))
            && time.contains(['1', '2', '3', '4', '5', '6', '7', '8', '9'])
        {
            template.0[1] = Part::Any;
        }
        template.literal().is_none().then_some(template)
    }

    fn today(&self) -> String {
        let ended = jiff::Timestamp::from_millisecond(self.example.recording.ended).unwrap_or_default();
        ended.strftime("%Y-%m-%d").to_string()
    }

    fn argument_source(&self, tracing: &Tracing, name: &str) -> Option<Source> {
        let (values, before) = (tracing.sent.get(name), tracing.kept.fields.get(name));
        let trace = |text: &String| self.argument_template(tracing, name, text);
        let is_list = tracing.sent.is_list(name) || tracing.kept.fields.is_list(name) || values.len() > 1;
        let (added, removed) = (without(values, before), without(before, values));
        let one = |texts: &[String]| {
            let mut templates = texts.iter().map(trace).collect::<Option<Vec<_>>>()?;
            templates.dedup();
            <[Template; 1]>::try_from(templates).ok().map(|[only]| only)
        };
        if let Some(boolean) = self.unticked(tracing, name) {
            return Some(boolean);
        } else if is_list && tracing.kept.fields.has(name) && (tracing.is_keyed || !same_values(before, &[])) {
            match (one(&added), one(&removed)) {
                (Some(item), _) if removed.is_empty() && !self.is_records_key(&item) => {
                    return Some(Source::Added { item, to: None });
                }
                (_, Some(item)) if added.is_empty() => return Some(Source::Removed(item)),
                _ => {}
            }
        }
        if let ([old], [new]) = (before, values)
            && !old.trim().is_empty()
            && old != new
        {
            let grown = self.known.iter().find(|own| {
                self.is_content(own)
                    && own.format_of(new).is_none()
                    && is_inserted(old, new, std::slice::from_ref(&own.value))
            });
            if let Some(own) = grown {
                return Some(Source::Added { item: own.template(Format::Plain), to: None });
            }
        }
        if let [text] = values
            && let Some(of_list) = self.joined(text).or_else(|| self.end_of_path(text))
        {
            return Some(Source::one(of_list));
        }
        let mut templates: Vec<Template> =
            values.iter().map(|text| trace(text).unwrap_or_else(|| Template::text(text))).collect();
        templates.dedup();
        templates.iter().any(|own| own.literal().is_none()).then_some(Source::Values(templates))
    }

    /// Ticked rows are the records themselves, and nothing that a record gains.
    pub(super) fn is_records_key(&self, item: &Template) -> bool {
        let is_row_ticked = |parameter: &str| {
            self.gestures_of(parameter).any(|own| {
                own.action == Action::Check
                    && own.element.text.is_empty()
                    && own.element.locators.iter().any(|own| own.row.as_deref() == Some("tr"))
            })
        };
        item.holes().any(|hole| {
            self.known.iter().any(|own| own.hole == hole.name && own.parameter.as_deref().is_some_and(is_row_ticked))
        })
    }

    /// A box that a boolean has left unticked sends nothing.
    fn unticked(&self, tracing: &Tracing, name: &str) -> Option<Source> {
        let is_box =
            tracing.kept.options.get(name).is_some_and(|options| options.len() == 1) && !tracing.sent.has(name);
        let boolean =
            self.known.iter().find(|own| own.kind == Kind::Boolean && is_box && self.is_tied(&own.hole, name))?;
        Some(Source::one(boolean.template(Format::Ticked)))
    }

    /// A list parameter whose items a text has, with one separator.
    pub(super) fn joined(&self, text: &str) -> Option<Template> {
        self.known.iter().find_map(|first| {
            let items: Vec<&str> =
                self.known.iter().filter(|own| own.hole == first.hole).map(|own| own.value.as_str()).collect();
            let (separator, _) = text.strip_prefix(items[0])?.split_once(items.get(1)?)?;
            (items.join(separator) == text).then(|| first.template(Format::Join(separator.to_owned())))
        })
    }

    /// A path through menus whose last item a text is.
    fn end_of_path(&self, text: &str) -> Option<Template> {
        let is_path = |name: &str| self.example.gestures.iter().any(|gesture| self.is_path(name, gesture));
        let mut ending =
            self.program.parameters.iter().filter(|(_, list)| list.example.last().is_some_and(|last| last == text));
        let (name, _) = ending.find(|(name, _)| is_path(name))?;
        Some(Template(vec![Part::Hole(Hole::new(name, Format::Last))]))
    }

    /// An argument that a step has applied and no field shows has a code or a spelling that only the page knows.
    pub(super) fn explain_unplaced(&self, tracing: &Tracing, sources: &mut Sources) {
        for known in self.known.iter().filter(|known| self.is_content(known) && known.since <= tracing.at) {
            let all = sources
                .values()
                .chain(self.program.writes.values().flat_map(|own| own.fields.iter().flat_map(|own| own.values())));
            let is_placed = all.flat_map(Source::templates).any(|own| self.program.depends_on(own, &known.hole));
            let Some(gesture) = self.gestures_of(&known.hole).last().filter(|_| !is_placed) else { continue };
            if let Some(json) = embedded_json(&known.value)
                && let Some(name) = holder_of(tracing.sent, &json)
            {
                sources.retain(|own, _| !own.starts_with(&format!("{name}.")));
                sources.insert(name, Source::one(known.template(Format::Json)));
                continue;
            }
            let is_open = |(name, source): &(&String, &Source)| {
                (source.is_constant() || **source == Source::Derived)
                    && !same_values(tracing.sent.get(name), tracing.kept.fields.get(name))
            };
            let open: Vec<String> = sources.iter().filter(is_open).map(|(name, _)| name.clone()).collect();
            let is_spelled = |name: &&String| {
                tracing.sent.get(name).iter().any(|own| {
                    letters(own) == letters(&known.value)
                        || as_sent(own) == as_sent(&gesture.value) && is_reformatted(gesture, known)
                })
            };
            let tied =
                open.iter().find(|name| self.is_tied(&known.hole, name)).or_else(|| open.iter().find(is_spelled));
            let Some(name) = tied.or(open.first().filter(|_| open.len() == 1)) else { continue };
            sources[name] = match known.kind {
                Kind::Boolean
                    if let Some(format) = tracing.sent.get(name).iter().find_map(|own| known.format_of(own)) =>
                {
                    Source::one(known.template(format))
                }
                _ if gesture.action == Action::Select && enters(gesture, known) => {
                    Source::one(known.template(Format::Chosen))
                }
                _ => Source::Derived,
            };
        }
    }
}

pub fn without(all: &[String], others: &[String]) -> Vec<String> {
    all.iter().filter(|own| !own.is_empty() && !others.contains(own)).cloned().collect()
}

/// The name under which a request holds a whole object.
fn holder_of(sent: &Fields, json: &serde_json::Value) -> Option<String> {
    let own = Fields::of_json(json);
    let first = own.names().next()?;
    let holders = sent.names().filter_map(|name| name.strip_suffix(first)?.strip_suffix('.'));
    holders
        .map(str::to_owned)
        .find(|holder| own.iter().all(|(name, values)| same_values(values, sent.get(&format!("{holder}.{name}")))))
}
