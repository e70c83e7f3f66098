//! A program in a few plain lines.

use super::{Action, Locator, Program, Proof, Rows, Source, Step, Template};

impl Program {
    /// The record, the writes, the proof, the constants and anything derived, each with its heading.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let mut lines: Vec<_> = self.calls.iter().map(|call| ("calls", call.in_words(&Template::to_string))).collect();
        for (name, read) in self.reads.iter().filter(|(_, read)| read.find) {
            let wanted: Vec<String> = read.filter.iter().map(|(field, is)| format!("{field} is {is}")).collect();
            let heading = if self.record.as_ref() == Some(name) { "record" } else { "finds" };
            lines.push((heading, format!("the one row of {} whose {}", path(&read.request), wanted.join(" and "))));
        }
        for write in self.writes.values() {
            let fields = |is_wanted: &dyn Fn(&Source) -> bool| {
                let wanted = write.fields.iter().flatten().filter(|(_, source)| is_wanted(source));
                wanted.map(|(name, source)| format!("{name} = {source}")).collect::<Vec<_>>().join(", ")
            };
            let varies = |source: &Source| !source.templates().is_empty() && !source.is_constant();
            lines.push(("write", write.request.to_string()));
            lines.push(("  carries", fields(&varies)));
            lines.push(("  constants", fields(&|source| source.is_constant() && !source.templates().is_empty())));
            lines.push(("  derived", fields(&|source| *source == Source::Derived)));
            lines.extend(
                write.kept.iter().map(|read| ("  keeps", format!("the other fields of {}", self.source(read)))),
            );
        }
        let unseen: Vec<&str> = self.unseen().into_iter().map(String::as_str).collect();
        if !unseen.is_empty() {
            lines.push(("  unseen", format!("no request shows {}, so only the page is checked", unseen.join(", "))));
        }
        lines.extend(self.passes.iter().map(|pass| ("only reads", pass.request.to_string())));
        lines.extend(self.proofs.iter().map(|proof| ("proof", self.proof_in_words(proof))));
        let given = self.result.answer.iter().chain(self.result.columns.values()).map(Template::to_string);
        let given = given.collect::<Vec<_>>().join(", ");
        lines.push(match &self.result.rows {
            Some(read) => ("result", format!("{given} for each row of {}", self.source(read))),
            None => ("result", given),
        });
        lines.retain(|(_, text)| !text.is_empty());
        lines
    }

    fn source(&self, read: &str) -> String {
        self.reads.get(read).map_or_else(|| read.to_owned(), |read| path(&read.request))
    }

    fn proof_in_words(&self, proof: &Proof) -> String {
        if proof.traced {
            return "what the app served before the write, read again, shows the arguments".to_owned();
        } else if proof.check {
            return "none in the app, so only a --check can make a call done; a question needs --answer".to_owned();
        }
        let Some(read) = &proof.read else {
            return format!("the page says \"{}\"", proof.message.clone().unwrap_or_default());
        };
        let place = match self.reads.get(read).is_some_and(|read| read.overheard) {
            true => format!("the reply to {}", self.source(read)),
            false => format!("{}, read again,", self.source(read)),
        };
        let shown: Vec<String> = proof.shows.iter().map(|(name, source)| format!("{name} = {source}")).collect();
        match proof.rows {
            Some(Rows::Gone) => format!("{place} lacks the record"),
            Some(Rows::More) => {
                let values = self.reads.get(read).into_iter().flat_map(|read| read.filter.values());
                format!("{place} has a new row with {}", values.map(Template::to_string).collect::<Vec<_>>().join(", "))
            }
            None if shown.is_empty() => format!("{place} has the example's status"),
            None => format!("{place} shows {}", shown.join(", ")),
        }
    }
}

fn path(request: &Template) -> String {
    request.to_string().split('?').next().unwrap_or_default().to_owned()
}

impl Action {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Step {
    /// `show` gives the text of a template.
    pub fn in_words(&self, show: &dyn Fn(&Template) -> String) -> String {
        let mut words = vec![self.action.name()];
        words.extend(self.on.first().map(|locator| locator.in_words(show)));
        match show(&self.value) {
            value if value.is_empty() && self.action != Action::Fill => {}
            value if self.on.is_empty() => words.push(value),
            value => words.push(format!("with {value:?}")),
        }
        words.join(" ")
    }
}

impl Locator {
    pub fn in_words(&self, show: &dyn Fn(&Template) -> String) -> String {
        let mut words: Vec<String> = self.role.iter().cloned().chain(self.css.iter().map(show)).collect();
        words.extend(self.name.iter().chain(&self.text).map(|text| format!("{:?}", show(text))));
        words.extend(self.nth.iter().map(|place| format!("at place {}", show(place))));
        match &self.has {
            Some(text) if words.is_empty() => words.push(format!("the row of {:?}", show(text))),
            Some(text) => words.push(format!("in the row of {:?}", show(text))),
            None => {}
        }
        words.join(" ")
    }
}
