//! What a program needs and does, as far as its text shows.

use super::{Action, Expected, Locator, Program, Proof, Read, Rows, Source, Step, Template};

impl Program {
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        (self.parameters.values().flat_map(|parameter| &parameter.default))
            .chain([&self.start])
            .chain(self.reads.values().flat_map(Read::templates))
            .chain(self.steps.iter().flat_map(Step::templates))
            .chain(self.calls.iter().flat_map(super::Call::templates))
            .chain(self.passes.iter().chain(self.writes.values()).flat_map(Expected::templates))
            .chain(self.proofs.iter().flat_map(Proof::templates))
            .chain(self.result.templates().chain(&self.result.shown))
    }

    /// Whether its own reads give all that it is for.
    pub fn answers_by_reads(&self) -> bool {
        self.steps.is_empty() || self.result.shown.is_some()
    }

    /// Whether its first step loads a page of its own.
    pub fn begins_elsewhere(&self) -> bool {
        self.steps.first().is_some_and(|first| first.action == Action::Goto)
    }

    /// Whether it takes a text from the page, which only its steps can tell.
    pub fn copies(&self) -> bool {
        self.steps.iter().any(|step| step.action == Action::Copy)
    }

    /// Whether a template takes a value from a parameter or a read, by itself or through reads.
    pub fn depends_on(&self, template: &Template, name: &str) -> bool {
        template.holes().any(|hole| {
            let read = self.reads.get(hole.root()).filter(|_| hole.name.contains('.'));
            hole.root() == name || read.is_some_and(|read| read.templates().any(|own| self.depends_on(own, name)))
        })
    }

    /// Whether a write, or the way to it, needs a read. Any other is made after the steps.
    pub fn reads_first(&self, name: &str) -> bool {
        let expected = || self.writes.values().chain(&self.passes);
        let named = expected()
            .flat_map(|own| &own.kept)
            .chain(self.proofs.iter().flat_map(|own| &own.read))
            .chain(&self.record);
        let templates = self.steps.iter().flat_map(Step::templates).chain(expected().flat_map(Expected::templates));
        let is_for_result = self.result.templates().any(|own| own.uses(name));
        self.reads[name].find && (self.writes.is_empty() || !is_for_result)
            || templates.chain(self.proofs.iter().flat_map(Proof::templates)).any(|own| self.depends_on(own, name))
            || named
                .into_iter()
                .any(|own| own == name || self.reads[own].templates().any(|own| self.depends_on(own, name)))
    }

    /// Whether a read is of the record that a write makes, which has no earlier state.
    pub fn reads_new_record(&self, name: &str) -> bool {
        let is_reply = |read: &Read| read.overheard && self.writes.values().any(|write| write.request == read.request);
        let mut holes = self.reads[name].asked().flat_map(Template::holes);
        holes.any(|hole| self.reads.get(hole.root()).is_some_and(is_reply))
    }

    /// Whether a read asks the app by a parameter, or by what another read has given.
    pub fn asks_by(&self, read: &str, name: &str) -> bool {
        self.reads[read].asked().any(|own| self.depends_on(own, name))
    }

    /// Whether a read's reply tells of the written record alone, so that the page's script may go by any of it.
    pub fn is_about_record(&self, name: &str) -> bool {
        let read = &self.reads[name];
        let is_kept = read.rows.is_none() && self.writes.values().any(|write| write.kept.as_deref() == Some(name));
        is_kept || !read.find && self.parameters.keys().any(|own| self.names_record(own) && self.asks_by(name, own))
    }

    /// Whether a parameter says which record is written.
    pub fn names_record(&self, parameter: &str) -> bool {
        let reads = self
            .record
            .iter()
            .chain(self.writes.values().flat_map(|own| &own.kept))
            .flat_map(|own| self.reads[own].templates());
        reads.chain(self.writes.values().map(|own| &own.request)).any(|own| self.depends_on(own, parameter))
    }

    /// The parameters that no write shows, as when its body is encrypted. Only the page can vouch for them.
    pub fn unseen(&self) -> Vec<&String> {
        let is_seen = |name: &str| {
            let names = self.writes.values().flat_map(|write| write.fields.iter().flat_map(|own| own.keys()));
            let names: Vec<Template> = names.filter_map(|own| Template::try_from(own.clone()).ok()).collect();
            let expected = self.writes.values().chain(&self.passes).filter(|own| own.fields.is_some());
            // A record's form is sent back with its key in it.
            let sends_back = |own: &&Expected| own.fields.iter().flatten().any(|(_, source)| *source == Source::Kept);
            let forms = self.writes.values().filter(sends_back).flat_map(|own| &own.kept);
            let forms = forms.flat_map(|own| self.reads[own].templates());
            expected.flat_map(Expected::templates).chain(&names).chain(forms).any(|own| self.depends_on(own, name))
        };
        self.parameters.keys().filter(|name| !self.writes.is_empty() && !is_seen(name)).collect()
    }

    /// Whether a step's element or the answer has no name, no label and no mark, and so is known only by its place.
    pub fn goes_by_place(&self) -> bool {
        let is_bare = |selector: &str| !selector.contains(['.', '[', '#']) || selector.contains(":nth-");
        let is_placed = |own: &Locator| {
            own.role.is_none()
                && own.text.is_none()
                && own.has.is_none()
                && own.css.iter().all(|css| is_bare(&css.to_string()))
        };
        let places = self.result.templates().chain(&self.result.shown).flat_map(Template::holes).filter_map(|hole| {
            let read = self.reads.get(hole.root()).filter(|read| read.rows.is_none())?;
            read.values.get(hole.name.split_once('.')?.1)
        });
        let mut steps = self.steps.iter().filter(|step| !step.on.is_empty() && step.action != Action::Hover);
        steps.any(|step| step.on.iter().all(is_placed))
            || places.into_iter().any(|place| {
                place.after.is_empty() && place.before.is_empty() && place.attribute.is_empty() && is_bare(&place.at)
            })
    }

    /// A task that sends nothing may still change what the browser keeps.
    pub fn may_write(&self) -> bool {
        !self.writes.is_empty() || !self.proofs.is_empty() || self.is_process()
    }

    /// Whether its method says so, or the record's absence is all that proves it.
    pub fn deletes(&self) -> bool {
        let is_gone = |proof: &Proof| proof.rows == Some(Rows::Gone);
        self.writes.values().any(|write| write.request.method_and_address().0 == "DELETE")
            || self.proofs.iter().any(is_gone) && self.proofs.iter().all(|proof| proof.shows.is_empty())
    }

    /// Whether it may change or remove what a record holds, and doesn't only add.
    pub fn may_destroy(&self) -> bool {
        let only_adds = |proof: &Proof| {
            let is_of_new_record = proof
                .read
                .iter()
                .flat_map(|own| self.reads[own].request.holes())
                .any(|hole| self.reads.get(hole.root()).is_some_and(|own| own.overheard));
            proof.rows == Some(Rows::More)
                || is_of_new_record
                || !proof.shows.is_empty() && proof.shows.values().all(|own| matches!(own, Source::Added { .. }))
        };
        !self.writes.is_empty() && !self.proofs.iter().all(only_adds) || self.is_process()
    }

    /// Whether its own read of the record shows all that it writes, so that a second call finds it done.
    pub fn only_sets_state(&self) -> bool {
        let is_of_record = |read: &String| self.reads[read].is_own() && !self.reads_new_record(read);
        let is_state = |proof: &Proof| {
            let are_values =
                proof.shows.values().all(|own| matches!(own, Source::Values(_))) && !proof.shows.is_empty();
            are_values && proof.rows.is_none() && proof.read.as_ref().is_some_and(is_of_record)
        };
        let shown = || self.proofs.iter().flat_map(Proof::templates);
        let finds = |name: &str| {
            self.record.iter().flat_map(|read| self.reads[read].templates()).any(|own| self.depends_on(own, name))
        };
        !self.proofs.is_empty()
            && self.proofs.iter().all(is_state)
            && !shown().any(|own| own.uses(crate::scope::SENT))
            && self.parameters.keys().all(|name| finds(name) || shown().any(|own| self.depends_on(own, name)))
    }

    /// The parameters that some steps take their values from.
    pub fn parameters_of(&self, steps: &[Step]) -> Vec<&String> {
        let templates = || steps.iter().flat_map(|step| step.on.iter().flat_map(Locator::texts).chain([&step.value]));
        self.parameters.keys().filter(|name| templates().any(|own| self.depends_on(own, name))).collect()
    }

    /// The place of the first step that sets off a write which the task needs. A rehearsal ends there.
    pub fn first_sender(&self) -> Option<usize> {
        self.steps.iter().position(|step| step.sends.iter().any(|name| !self.writes[name].optional))
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.tool == name || self.former_names.iter().any(|former| former == name)
    }
}
