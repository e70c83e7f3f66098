//! The gate: a request leaves only if it is known to read, or if every field agrees with its source.

use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fields::{Fields, same_values};
use crate::program::{Escape, Expected, Format, Kind, Source, Template};
use crate::read::{Item, is_submitted};
use crate::scope::{Likeness, Scope};
use crate::stop::Stop;
use crate::text::{fits_name, quote_all, whole_at};
use crate::traffic::Request;

/// What a mismatch has in place of a field if the request goes elsewhere.
pub const ADDRESS: &str = "the address";

#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    Read,
    /// It is the write with this name.
    Write(String),
    /// It stays in the browser. If it is meant as a write that is due, these fields are why.
    Hold(Vec<Mismatch>),
}

/// A field that disagrees with its source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mismatch {
    pub field: String,
    pub expected: String,
    pub sent: String,
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} is {} where {} is expected", self.field, self.sent, self.expected)
    }
}

/// `due` are the names of the writes that may leave now.
pub fn rule(scope: &Scope, due: &[String], request: &Request) -> Result<Ruling, Stop> {
    let (program, mut nearest) = (&scope.program, Vec::<Mismatch>::new());
    for name in due.iter().filter(|name| scope.is_like(&program.writes[*name].request, request)) {
        let mismatches = compare(scope, &program.writes[name], request)?;
        if mismatches.is_empty() {
            return Ok(Ruling::Write(name.clone()));
        } else if nearest.is_empty() || mismatches.len() < nearest.len() {
            nearest = mismatches;
        }
    }
    let passes = |pass: &Expected| match pass.fields {
        None => scope.is_like(&pass.request, request) && !request.declares_a_change(),
        Some(_) => compare(scope, pass, request).is_ok_and(|mismatches| mismatches.is_empty()),
    };
    let may_write = program.writes.values().any(|write| scope.has_marks_of(write, request))
        || request.is_asset && !written_by(scope, request).is_empty();
    let only_reads = request.is_safe() && !may_write;
    Ok(if only_reads || program.passes.iter().any(passes) { Ruling::Read } else { Ruling::Hold(nearest) })
}

/// The parameters whose values a request has for fields, but for those that only name the record.
pub fn written_by<'a>(scope: &'a Scope, request: &Request) -> Vec<&'a String> {
    let (program, fields, segments) = (&scope.program, request.fields(), request.segments());
    let sent: Vec<String> = fields.pairs().map(|(_, value)| value.to_owned()).chain(segments).collect();
    let is_sent = |name: &&String| {
        let has_text = scope.arguments[*name].iter().all(|value| !value.is_empty());
        has_text && scope.is_among(&Template::hole(name), &sent, Likeness::Sent).unwrap_or(false)
    };
    let is_written = |name: &&String| {
        !program.writes.is_empty() && !program.names_record(name) && program.parameters[*name].kind != Kind::Boolean
    };
    scope.arguments.keys().filter(is_written).filter(is_sent).collect()
}

/// Every way in which a request differs from what the program expects.
pub fn compare(scope: &Scope, expected: &Expected, request: &Request) -> Result<Vec<Mismatch>, Stop> {
    let mut mismatches = Vec::new();
    if !scope.is_at(&expected.request, request) {
        let (expected, sent) = (scope.in_words(&expected.request), request.in_words());
        mismatches.push(Mismatch { field: ADDRESS.to_owned(), expected, sent });
    }
    let (empty, no_sources) = (Item::default(), IndexMap::new());
    let served = expected.kept.as_ref().and_then(|read| scope.item(read)).unwrap_or(&empty);
    let mut check = Check::new(scope, request.fields(), served, Likeness::Sent);
    let sources = expected.fields.as_ref().unwrap_or(&no_sources);
    check.sends_all = sources.values().any(Source::is_served);
    check.all(sources.iter())?;
    check.rest();
    mismatches.extend(check.mismatches);
    Ok(mismatches)
}

/// The values that a source gives a field.
pub(crate) fn values_for(scope: &Scope, served: &Item, name: &str, source: &Source) -> Result<Vec<String>, Stop> {
    let (check, mut values) = (Check::new(scope, served.fields.clone(), served, Likeness::Sent), Vec::new());
    for template in
        source.templates().into_iter().take(if matches!(source, Source::Values(_)) { usize::MAX } else { 1 })
    {
        for coded in check.coded(name, template)? {
            values.extend(scope.texts(&coded)?);
        }
    }
    let others = check.base(name, source)?.into_iter().filter(|item| !values.contains(item));
    Ok(match source {
        Source::Added { .. } => others.chain(values.clone()).collect(),
        Source::Removed(_) => others.collect(),
        _ => values,
    })
}

/// The comparison of some fields with their sources. Each field is claimed by one source.
pub(crate) struct Check<'a> {
    scope: &'a Scope,
    actual: Fields,
    served: &'a Item,
    likeness: Likeness,
    /// Whether the request repeats fields that haven't changed, so that one which it lacks may be cleared.
    sends_all: bool,
    pub claimed: HashSet<String>,
    pub mismatches: Vec<Mismatch>,
}

impl<'a> Check<'a> {
    pub fn new(scope: &'a Scope, actual: Fields, served: &'a Item, likeness: Likeness) -> Self {
        Self { scope, actual, served, likeness, sends_all: false, claimed: HashSet::new(), mismatches: Vec::new() }
    }

    fn note(&mut self, field: &str, expected: String) {
        self.mismatches.push(Mismatch {
            field: field.to_owned(),
            expected,
            sent: quote_all(&self.actual.matching(field)),
        });
    }

    /// The names that fit a pattern, and those within the JSON that such a field holds.
    fn unclaimed(&self, pattern: &str) -> Vec<String> {
        let served = self.served.fields.names().filter(|name| is_submitted(name) && !self.actual.has(name));
        let fits = |name: &&str| fits_name(pattern, name) || fits_name(&format!("{pattern}.*"), name);
        self.actual
            .names()
            .chain(served)
            .filter(fits)
            .filter(|name| !self.claimed.contains(*name))
            .map(str::to_owned)
            .collect()
    }

    /// A name may have holes. With `*` it stands for the fields of a new row, where its source is a value.
    pub fn all<'s>(&mut self, sources: impl Iterator<Item = (&'s String, &'s Source)>) -> Result<(), Stop> {
        let mut named: Vec<(String, &Source)> = sources.map(|(name, source)| (self.scope.name(name), source)).collect();
        named.sort_by_key(|(_, source)| source.is_served());
        let is_of_row = |(name, source): &(String, &Source)| name.contains('*') && matches!(source, Source::Values(_));
        let (of_row, others): (Vec<_>, Vec<_>) = named.into_iter().partition(is_of_row);
        self.new_row(&of_row)?;
        others.iter().try_for_each(|(name, source)| self.field(name, source))
    }

    fn field(&mut self, pattern: &str, source: &Source) -> Result<(), Stop> {
        let is_left_out = source.templates().iter().any(|template| !self.scope.can_fill(template));
        match source {
            Source::Token | Source::Derived => self.claimed.extend(self.unclaimed(pattern)),
            Source::Kept | Source::Default => {
                let is_known = |name: &String| name == pattern || self.served.fields.has(name);
                for name in self.unclaimed(pattern).into_iter().filter(is_known).collect::<Vec<_>>() {
                    let by_page = self.scope.changed_by_page.get(&name).filter(|_| *source == Source::Default);
                    if by_page.is_some_and(|values| same_values(values, self.actual.get(&name))) {
                        self.claimed.insert(name);
                    } else {
                        self.keep(&name);
                    }
                }
            }
            _ if is_left_out => self.unclaimed(pattern).iter().for_each(|name| self.keep(name)),
            _ => self.value(pattern, source)?,
        }
        Ok(())
    }

    fn keep(&mut self, name: &str) {
        self.claimed.insert(name.to_owned());
        if same_values(self.actual.get(name), self.served.fields.get(name)) {
            return;
        } else if !self.served.hidden.contains(name) {
            return self.note(name, format!("the app's own {}", quote_all(self.served.fields.get(name))));
        }
        // A hidden field may hold a token, which no message may show.
        let (expected, sent) = ("the app's own".to_owned(), "another value".to_owned());
        self.mismatches.push(Mismatch { field: name.to_owned(), expected, sent });
    }

    /// A form with a row for each entry numbers its fields. These must all be in one row, which the app served blank.
    fn new_row(&mut self, sources: &[(String, &Source)]) -> Result<(), Stop> {
        let Some((start, end)) = sources.first().and_then(|(first, _)| first.split_once('*')) else { return Ok(()) };
        let names = self.actual.names().chain(self.served.fields.names());
        let numbers = names.filter_map(|name| name.strip_prefix(start)?.strip_suffix(end));
        let is_blank = |number: &&str| {
            let mut arguments = sources.iter().filter(|(_, source)| !source.is_constant());
            arguments.any(|(name, _)| same_values(self.served.fields.get(&name.replace('*', number)), &[]))
        };
        let faults = |number: &&str| {
            sources
                .iter()
                .filter(|(name, source)| !self.agrees(&name.replace('*', number), source).unwrap_or(false))
                .count()
        };
        let number = numbers.filter(is_blank).min_by_key(faults).unwrap_or("*").to_owned();
        sources.iter().try_for_each(|(name, source)| self.field(&name.replace('*', &number), source))?;
        // A script may draw further blank rows, as copies of that one.
        let is_spare = |name: &&str| {
            let mut alike = self.served.fields.iter().filter(|(field, _)| shape_of(field) == shape_of(name));
            let is_copy = |(field, values): (&str, &[String])| {
                field.starts_with(&format!("{start}{number}")) && same_values(values, self.actual.get(name))
            };
            name.starts_with(start)
                && !self.served.fields.has(name)
                && (same_values(self.actual.get(name), &[]) || alike.any(is_copy))
        };
        let spare: Vec<String> = self.actual.names().filter(is_spare).map(str::to_owned).collect();
        let is_whole_copy = |name: &String| {
            let Some(copy) = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else { return true };
            let blank = self.served.fields.pairs().filter(|(_, value)| !value.is_empty());
            let mut ends = blank.filter_map(|(field, _)| field.strip_prefix(start)?.strip_prefix(&number));
            ends.all(|rest| rest.starts_with(char::is_numeric) || self.actual.has(&format!("{start}{copy}{rest}")))
        };
        let spare: Vec<String> = spare.into_iter().filter(is_whole_copy).collect();
        self.claimed.extend(spare);
        Ok(())
    }

    fn value(&mut self, name: &str, source: &Source) -> Result<(), Stop> {
        self.claimed
            .extend(self.unclaimed(name).into_iter().filter(|field| fits_name(name, field)).chain([name.to_owned()]));
        if let Some(parts) = self.json_of(name, source) {
            if let [text] = self.actual.get(name).to_vec().as_slice() {
                self.actual.set(name, Vec::new());
                self.actual.add(name, text);
            }
            for inner in self.unclaimed(name).iter().map(String::as_str).chain(parts.names()).collect::<HashSet<_>>() {
                self.claimed.insert(inner.to_owned());
                if !same_values(self.actual.get(inner), parts.get(inner)) {
                    self.note(inner, quote_all(parts.get(inner)));
                }
            }
        } else if !self.agrees(name, source)? && !self.is_left_as_asked(name, source) {
            let words = |templates: &[&Template]| {
                quote_all(&templates.iter().map(|template| self.scope.in_words(template)).collect::<Vec<_>>())
            };
            let expected = match source {
                Source::Added { item, .. } => {
                    format!("{} with {}", quote_all(&self.base(name, source)?), words(&[item]))
                }
                Source::Removed(item) => format!("{} without {}", quote_all(&self.base(name, source)?), words(&[item])),
                _ => words(&source.templates()),
            };
            self.note(name, expected);
        }
        Ok(())
    }

    /// A script that sends only what has changed leaves out a field that the record, or a blank form, has as asked.
    fn is_left_as_asked(&self, name: &str, source: &Source) -> bool {
        let is_of_object =
            self.likeness == Likeness::Sent && self.served.options.is_empty() && self.served.hidden.is_empty();
        let as_served =
            || Check::new(self.scope, self.served.fields.clone(), self.served, self.likeness).agrees(name, source);
        let is_default = |template: &&Template| {
            self.scope.left_alone.iter().any(|parameter| self.scope.program.depends_on(template, parameter))
        };
        if !is_of_object || self.actual.has(name) {
            false
        } else if self.served.fields.has(name) {
            !self.sends_all && as_served().unwrap_or(false)
        } else {
            source.templates().iter().any(is_default)
        }
    }

    /// The fields in an expected text that is JSON.
    fn json_of(&self, name: &str, source: &Source) -> Option<Fields> {
        let Source::Values(templates) = source else { return None };
        let [only] = templates.as_slice() else { return None };
        let mut parts = Fields::default();
        parts.add_json(name, &crate::fields::embedded_json(&self.scope.text(only, Escape::None).ok()?)?);
        Some(parts)
    }

    fn base(&self, name: &str, source: &Source) -> Result<Vec<String>, Stop> {
        match source {
            Source::Added { to: Some(to), .. } => self.scope.texts(to),
            _ => Ok(self.served.fields.matching(name)),
        }
    }

    /// A template with the codes of options and boxes in place of their values.
    fn coded(&self, name: &str, template: &Template) -> Result<Vec<Template>, Stop> {
        let Some(hole) = template.only_hole() else { return Ok(vec![template.clone()]) };
        let mut coded = Vec::new();
        for value in self.scope.texts(template)? {
            match hole.format {
                // A list that is gone is a changed form, and no fault of the argument.
                Format::Option
                    if !self.served.fields.has(name)
                        && !self.served.options.contains_key(name)
                        && !self.actual.has(name) =>
                {
                    coded.push(Template::text(&value))
                }
                Format::Option => coded.push(Template::text(&self.scope.option(Some(self.served), name, &value)?)),
                Format::Chosen => coded.push(Template::text(self.scope.chosen.get(&value).unwrap_or(&value))),
                Format::Ticked if value == "false" => {}
                Format::Ticked => {
                    let code = self.served.options.get(name).and_then(|options| options.first());
                    coded.push(Template::text(code.map_or("on", |(_, code)| code)));
                }
                _ => return Ok(vec![template.clone()]),
            }
        }
        Ok(coded)
    }

    fn agrees(&self, name: &str, source: &Source) -> Result<bool, Stop> {
        let mut wanted = Vec::new();
        if let Source::Added { item, .. } = source {
            let (base, items) = (self.base(name, source)?, self.coded(name, item)?);
            if let ([before], [now]) = (base.as_slice(), self.actual.get(name))
                && !self.actual.is_list(name)
                && !self.served.fields.is_list(name)
            {
                return Ok(is_inserted(before, now, &self.scope.texts(item)?));
            } else if let ([shown], Source::Added { to: Some(_), .. }) = (base.as_slice(), source) {
                return Ok(is_listed_with(shown, self.actual.get(name), &self.scope.texts(item)?));
            }
            wanted.extend(base.iter().map(|text| Template::text(text)).chain(items));
        } else if let Source::Removed(item) = source {
            let mut base = self.base(name, source)?;
            for template in self.coded(name, item)? {
                let gone = self.scope.matches(&template, &base, self.likeness)?.concat();
                base =
                    base.into_iter().enumerate().filter(|(at, _)| !gone.contains(at)).map(|(_, item)| item).collect();
            }
            return Ok(same_values(&base, &self.actual.matching(name)));
        } else {
            for template in source.templates() {
                wanted.extend(self.coded(name, template)?);
            }
        }
        let mut actual = self.actual.matching(name);
        actual.push(String::new());
        let mut unexplained: Vec<bool> = actual.iter().map(|value| !value.trim().is_empty()).collect();
        let has_value = unexplained.contains(&true);
        for template in &wanted {
            for places in self.scope.matches(template, &actual, self.likeness)? {
                if places.is_empty() || has_value && wanted.len() == 1 && places == [actual.len() - 1] {
                    return Ok(false);
                }
                places.into_iter().for_each(|at| unexplained[at] = false);
            }
        }
        Ok(!unexplained.contains(&true))
    }

    /// A form without an action is sent to the address of its page.
    fn is_in_forms_address(&self, name: &str) -> bool {
        let in_address = Request::get(&self.served.page).fields();
        name.strip_prefix('?').is_some_and(|name| {
            in_address.has(name) && same_values(in_address.get(name), self.actual.get(&format!("?{name}")))
        })
    }

    /// A field that the program doesn't name may only repeat what the app served.
    fn rest(&mut self) {
        let names = self.actual.names().filter(|name| !self.claimed.contains(*name));
        for name in names.map(str::to_owned).collect::<Vec<_>>() {
            if self.served.fields.has(&name) {
                self.keep(&name);
            } else if !self.is_in_forms_address(&name) {
                self.note(&name, "no such field".to_owned());
            }
        }
    }
}

/// A field's name without its numbers.
pub(crate) fn shape_of(name: &str) -> String {
    name.replace(|c: char| c.is_ascii_digit() || c == '.', "")
}

/// Whether a text is an earlier one, whole, with one stretch put in that holds the items. White space is free. A text
/// that had the items already must be unchanged.
pub(crate) fn is_inserted(before: &str, now: &str, items: &[String]) -> bool {
    let dense = |text: &str| text.chars().filter(|c| !c.is_whitespace()).collect::<Vec<char>>();
    let (old, new) = (dense(before), dense(now));
    let start = old.iter().zip(&new).take_while(|(left, right)| left == right).count();
    let keeps_all = new.len() >= old.len() && new.ends_with(&old[start..]);
    let count = |text: &str, item: &str| crate::markup::html_text(&text.replace('<', " ")).matches(item).count();
    let is_there = |item: &String| match old == new {
        true => whole_at(now, item).is_some(),
        false => count(now, item) > count(before, item),
    };
    keeps_all && items.iter().all(is_there)
}

/// Whether some values are all that a text lists, with any marks between them, and these items too.
pub(crate) fn is_listed_with(shown: &str, values: &[String], items: &[String]) -> bool {
    let (mut rest, mut longest_first) = (shown.to_owned(), values.to_vec());
    longest_first.sort_by_key(|value| std::cmp::Reverse(value.len()));
    for value in &longest_first {
        match whole_at(&rest, value) {
            Some(at) => rest.replace_range(at..at + value.len(), " "),
            None if items.contains(value) => {}
            None => return false,
        }
    }
    !rest.contains(char::is_alphanumeric) && items.iter().all(|item| values.contains(item))
}

/// Stops before any step if the app doesn't offer an option that a write needs.
pub fn check_options(scope: &Scope) -> Result<(), Stop> {
    for write in scope.program.writes.values() {
        let Some(served) = write.kept.as_ref().and_then(|read| scope.item(read)) else { continue };
        for (name, source) in write.fields.iter().flatten().filter(|(name, _)| served.options.contains_key(*name)) {
            let is_option =
                |template: &&Template| template.only_hole().is_some_and(|hole| hole.format == Format::Option);
            for template in source.templates().into_iter().filter(is_option).filter(|option| scope.can_fill(option)) {
                scope
                    .texts(template)?
                    .iter()
                    .try_for_each(|value| scope.option(Some(served), name, value).map(drop))?;
            }
        }
    }
    Ok(())
}
