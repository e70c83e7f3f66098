//! A second example adds to a program, and never weakens a check.

use super::{Program, Source, Step};

impl Step {
    fn is_same_as(&self, other: &Self) -> bool {
        let shares_locator = self.on.iter().any(|locator| other.on.contains(locator)) || self.on == other.on;
        self.action == other.action && self.value == other.value && shares_locator
    }

    fn uses(&self, parameter: &str) -> bool {
        self.templates().any(|template| template.uses(parameter))
    }
}

impl Program {
    /// This program with what another example of the same tool shows: more locators, and parameters that only one of
    /// the two has, which become optional. Nothing if the other example is of another task.
    pub fn with_example(&self, other: &Self) -> Option<Self> {
        let requests = |program: &Self| program.writes.values().map(|own| own.request.clone()).collect::<Vec<_>>();
        let same_reads = other.reads.iter().all(|(name, read)| {
            self.reads
                .get(name)
                .is_none_or(|own| own.request.method_and_address().0 == read.request.method_and_address().0)
        });
        if requests(self) != requests(other) || !same_reads || self.result.answer.len() != other.result.answer.len() {
            return None;
        }
        let mut merged = self.clone();
        let added: Vec<&String> = other.parameters.keys().filter(|name| !self.parameters.contains_key(*name)).collect();
        merged.parameters.extend(added.iter().map(|name| ((*name).clone(), other.parameters[*name].clone())));
        for (name, parameter) in &mut merged.parameters {
            parameter.optional |= !self.parameters.contains_key(name) || !other.parameters.contains_key(name);
        }
        let is_record_optional = (merged.record.iter().flat_map(|record| merged.reads[record].templates()))
            .any(|own| merged.parameters.iter().any(|(name, parameter)| parameter.optional && own.uses(name)));
        if is_record_optional {
            return None;
        }
        merged.add_steps(other, &added);
        merged.add_sources(other, &added);
        let needed = |name: &String| merged.templates().any(|template| template.uses(name));
        let reads: Vec<_> =
            other.reads.iter().filter(|(name, _)| needed(name) && !self.reads.contains_key(*name)).collect();
        merged.reads.extend(reads.into_iter().map(|(name, read)| (name.clone(), read.clone())));
        Some(merged)
    }

    fn add_steps(&mut self, other: &Self, added: &[&String]) {
        let mut unmatched: Vec<&Step> = Vec::new();
        for step in &other.steps {
            let Some(at) = self.steps.iter().position(|own| own.is_same_as(step)) else {
                unmatched.push(step);
                continue;
            };
            let new: Vec<_> = step.on.iter().filter(|locator| !self.steps[at].on.contains(locator)).cloned().collect();
            self.steps[at].on.extend(new);
            if unmatched.iter().any(|own| added.iter().any(|name| own.uses(name))) {
                self.steps.splice(at..at, unmatched.iter().map(|own| Step { sends: Vec::new(), ..(*own).clone() }));
            }
            unmatched.clear();
        }
    }

    fn add_sources(&mut self, other: &Self, added: &[&String]) {
        let is_new = |source: &Source| source.templates().iter().any(|own| added.iter().any(|name| own.uses(name)));
        for (own, theirs) in self.writes.values_mut().zip(other.writes.values()) {
            for (field, source) in theirs.fields.iter().flatten().filter(|(_, source)| is_new(source)) {
                own.fields.get_or_insert_default().insert(field.clone(), source.clone());
            }
        }
        for theirs in &other.proofs {
            for own in self.proofs.iter_mut().filter(|own| own.read == theirs.read && !own.shows.is_empty()) {
                let shown = theirs.shows.iter().filter(|(_, source)| is_new(source));
                own.shows.extend(shown.map(|(field, source)| (field.clone(), source.clone())));
            }
        }
    }

    /// Gives a parameter another name wherever it is used. Its former name keeps working.
    pub fn rename_parameter(&self, old: &str, new: &str) -> Option<Self> {
        let mut renamed = self.clone();
        let (at, _, mut parameter) = renamed.parameters.shift_remove_full(old)?;
        parameter.former_names.retain(|former| former != new);
        parameter.former_names.push(old.to_owned());
        renamed.parameters.shift_insert(at, new.to_owned(), parameter);
        for step in renamed.steps.iter_mut().filter(|step| step.each.as_deref() == Some(old)) {
            step.each = Some(new.to_owned());
        }
        let rename = |text: &str| {
            let Ok(mut template) = super::Template::try_from(text.to_owned()) else { return text.to_owned() };
            for part in &mut template.0 {
                if let super::Part::Hole(hole) = part
                    && hole.name == old
                {
                    new.clone_into(&mut hole.name);
                }
            }
            if template.uses(new) { template.to_string() } else { text.to_owned() }
        };
        toml_edit::de::from_str(&super::map_strings(&renamed.to_string(), &rename)).ok()
    }
}
