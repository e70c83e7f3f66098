//! The program is run on its own recording. What doesn't come out as it was recorded is a problem.

use std::sync::Arc;

use super::draft::Draft;
use crate::gate::compare;
use crate::program::{Action, File, Format, Kind, Source, Step, Template};
use crate::read::Reading;
use crate::scope::{COPIED, NOW, Scope, USERNAME};
use crate::text::quote;
use crate::traffic::Request;

impl Draft<'_> {
    /// A call with the example's arguments, before any read.
    pub(super) fn scope(&self) -> Scope {
        let mut scope = Scope::new(Arc::default(), &self.example.origin, Default::default());
        for known in self.known.iter().filter(|known| !known.is_key()) {
            scope.arguments.entry(known.hole.clone()).or_default().push(known.value.clone());
        }
        scope.given.insert(NOW.to_owned(), self.example.recording.ended.to_string());
        scope.given.insert(USERNAME.to_owned(), self.example.username.clone());
        scope.given.extend(self.copied().map(|text| (COPIED.to_owned(), text.clone())));
        scope
    }

    /// The last text that the example took from the page.
    pub(super) fn copied(&self) -> Option<&String> {
        Some(&self.example.gestures.iter().rfind(|gesture| gesture.action == Action::Copy)?.value)
    }

    /// The call once it has made its reads, and what is wrong with those.
    pub(super) fn read_example(&self) -> (Scope, Vec<String>) {
        let mut scope = Scope { program: Arc::new(self.program.clone()), ..self.scope() };
        let mut problems = Vec::new();
        for (name, read) in &self.program.reads {
            let reading = match self.example.seen.get(self.read_from[name]).filter(|_| !read.is_screen()) {
                Some(_) if scope.list_of(read).is_some() => {
                    let items = self.known.iter().filter_map(|known| {
                        let field = known.hole.strip_prefix(&format!("{name}."))?;
                        let mut item = crate::Item::default();
                        item.fields.set(field, vec![known.value.clone()]);
                        Some(item)
                    });
                    Ok(Reading { items: items.collect(), ..Reading::default() })
                }
                Some(seen) => read.filtered(&scope, read.items(seen.document())),
                None => read.filtered(&scope, read.items(&self.example.screen)),
            };
            let is_one = read.find && scope.list_of(read).is_none();
            match reading.and_then(|own| if is_one { read.only(&scope, own, &scope.used_of(name)) } else { Ok(own) }) {
                Ok(reading) => drop(scope.readings.insert(name.clone(), reading)),
                Err(stop) => problems.push(format!(
                    "on the example itself, {}; record it on a record whose name is its own",
                    stop.reason
                )),
            }
        }
        (scope, problems)
    }

    /// Each write's name and recorded request, with the call as it is just then.
    pub(super) fn recorded_writes(&self) -> Vec<(Scope, String, Request)> {
        let (scope, _) = self.read_example();
        let of_write = |(name, at): (&String, usize)| {
            let step = self.program.steps.iter().find(|step| step.sends.contains(name));
            let list = step.and_then(|step| step.each.as_ref());
            let scope = list.map_or_else(|| scope.clone(), |list| scope.narrowed(list, 0));
            (scope, name.clone(), self.example.seen[at].request().clone())
        };
        self.program.writes.keys().zip(self.writes()).map(of_write).collect()
    }

    pub(super) fn check_on_its_example(&mut self) {
        let (_, mut problems) = self.read_example();
        for (scope, name, request) in self.recorded_writes() {
            let write = &self.program.writes[&name];
            let is_chosen = |field: &str| {
                let templates = write.fields.iter().filter_map(|fields| fields.get(field)).flat_map(Source::templates);
                templates.flat_map(Template::holes).any(|hole| hole.format == Format::Chosen)
            };
            match compare(&scope, write, &request) {
                Ok(mismatches) => {
                    let fields = mismatches.iter().filter(|own| !is_chosen(&own.field));
                    problems.extend(fields.map(|own| {
                        format!(
                            "the example's own write would be held for its field {}; edit its source",
                            quote(&own.field)
                        )
                    }));
                }
                Err(stop) => problems.push(format!("on the example itself, {}", stop.reason)),
            }
        }
        for (name, parameter) in &self.program.parameters {
            let is_applied = self
                .program
                .steps
                .iter()
                .flat_map(|step| step.templates())
                .chain([&self.program.start])
                .chain(self.program.result.templates())
                .any(|own| self.program.depends_on(own, name));
            if !is_applied {
                let value = if parameter.kind == Kind::Secret {
                    String::new()
                } else {
                    format!(" {}", quote(&parameter.example.join(", ")))
                };
                problems.push(format!(
                    "no step enters or picks the value{value} of {name}; declare it as the page shows it"
                ));
            }
        }
        if let Some(at) = self.program.steps.iter().position(Step::lacks_locator) {
            problems.push(format!("nothing tells the element of step {} from the others; give it a locator", at + 1));
        }
        problems.into_iter().for_each(|problem| self.problem(problem));
        if let Err(flaw) = File::parse(&self.program.to_string()) {
            self.problem(flaw.cause);
        }
    }
}
