//! A write as a person is asked about it, before it is sent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trodden_page::text::digest;

use crate::program::{Expected, Kind, Part, Program, Source, Template};
use crate::proof::Change;
use crate::scope::{NOW, Scope, USERNAME};
use crate::traffic::Request;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Foreseen {
    /// The call in words.
    pub task: String,
    /// Its method and its address. Empty for a tool that can't be rehearsed.
    pub request: String,
    /// The row of the record that it is about.
    pub record: Vec<String>,
    /// Each field that it sets, with what the app has there now.
    pub changes: Vec<Change>,
    /// Equal for the same write by the same user on the same record, as that is now.
    pub digest: String,
}

impl Foreseen {
    /// Of a call that is known only by its values. `place` says where it is made, and as whom.
    pub fn of_task(task: &str, place: &[&str]) -> Self {
        Self { task: task.to_owned(), digest: digest(&[&[task], place].concat()), ..Self::default() }
    }

    /// Of a request that has passed the gate as the write with this name.
    pub fn of(scope: &Scope, write: &str, request: &Request, task: &str) -> Self {
        let (program, expected) = (&scope.program, &scope.program.writes[write]);
        let served = expected.kept.as_ref().and_then(|read| scope.item(read));
        let mut changes = Vec::new();
        for (field, sent) in scope.checked_fields(request) {
            if !expected.source_of(&field).is_none_or(|own| program.may_show(own)) {
                continue;
            }
            let mut options = served.and_then(|item| item.options.get(&field)).into_iter().flatten();
            let after = options.find(|(_, code)| *code == sent).map_or(sent, |(label, _)| label.clone());
            let before = served.filter(|item| item.fields.has(&field)).map(|item| item.shown(&field));
            changes.push(Change { field, before, after: Some(after) });
        }
        changes.sort_by(|left, right| left.field.cmp(&right.field));
        let row = program.record.as_ref().and_then(|read| scope.item(read));
        let record = row.iter().flat_map(|item| item.fields.pairs()).filter(|(_, text)| !text.is_empty());
        let (user, text) = (scope.given.get(USERNAME).cloned().unwrap_or_default(), program.to_string());
        let address = if program.is_steady(&expected.request) { request.path() } else { scope.origin.as_str() };
        let keys =
            program.record.iter().flat_map(|read| scope.used_of(read)).flat_map(|own| row.map(|row| row.values(own)));
        let values = serde_json::json!([changes, keys.collect::<Vec<_>>()]).to_string();
        Self {
            task: task.to_owned(),
            request: request.in_words(),
            record: record.map(|(name, text)| format!("{name}: {text}")).collect(),
            digest: digest(&[&text, task, &user, address, &values]),
            changes,
        }
    }

    #[must_use]
    pub fn masked(&self, mask: &dyn Fn(&str) -> String) -> Self {
        let side = |text: &Option<String>| text.as_deref().map(mask);
        let change =
            |own: &Change| Change { field: own.field.clone(), before: side(&own.before), after: side(&own.after) };
        Self {
            task: mask(&self.task),
            request: mask(&self.request),
            record: self.record.iter().map(|own| mask(own)).collect(),
            changes: self.changes.iter().map(change).collect(),
            digest: self.digest.clone(),
        }
    }

    /// The task, and under it the evidence.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.task.clone()];
        if !self.record.is_empty() {
            lines.push(format!("  record: {}", trodden_page::text::shorten(&self.record.join("; "), 400)));
        }
        if !self.request.is_empty() {
            lines.push(format!("  request: {}", self.request));
        }
        for Change { field, before, after } in self.changes.iter().filter(|own| own.before != own.after) {
            let before = before.as_ref().map(|own| format!("{own:?} to ")).unwrap_or_default();
            lines.push(format!("  {field}: {before}{:?}", after.as_deref().unwrap_or_default()));
        }
        lines
    }
}

impl Expected {
    fn source_of(&self, field: &str) -> Option<&Source> {
        self.fields.as_ref().and_then(|own| own.get(field).or(own.get("*")))
    }
}

impl Scope {
    /// Each field of a write that has left, with its source and its value. Only a value that the call has set is given.
    pub fn sourced_fields(&self, write: &str, request: &Request) -> Vec<[String; 3]> {
        let field = |(name, values): (&str, &[String])| {
            let source = self.program.writes[write].source_of(name);
            let value =
                if source.is_some_and(|own| self.program.may_show(own)) { values.join(", ") } else { String::new() };
            [name.to_owned(), source.map(|own| own.to_string().trim_matches('"').to_owned()).unwrap_or_default(), value]
        };
        request.fields().iter().map(field).collect()
    }
}

impl Program {
    /// Whether it is the same at each try, and holds no secret.
    fn is_steady(&self, template: &Template) -> bool {
        let is_secret = |name: &str| self.parameters.get(name).is_some_and(|own| own.kind == Kind::Secret);
        !template.0.contains(&Part::Any)
            && !template.holes().any(|hole| [NOW, "@token", "@secret"].contains(&hole.root()) || is_secret(hole.root()))
    }

    /// What the app has served may hold anything, and is not the call's doing.
    fn may_show(&self, source: &Source) -> bool {
        !source.is_served() && !source.is_unchecked() && source.templates().into_iter().all(|own| self.is_steady(own))
    }

    /// Whether a request would do what this tool does, to any record: it has the address and the constants of its write.
    pub fn is_like_its_write(self: &std::sync::Arc<Self>, request: &Request) -> bool {
        let origin = trodden_page::address::origin(&request.url).unwrap_or_default();
        let (scope, sent) = (Scope::new(self.clone(), &origin, Default::default()), request.fields());
        let is_sent = |(field, source): (&String, &Source)| {
            source
                .templates()
                .iter()
                .filter_map(|own| own.literal())
                .all(|own| own.is_empty() || sent.get(field).iter().any(|text| text == own))
        };
        let mut needed = self.writes.values().filter(|write| !write.optional);
        needed
            .next_back()
            .is_some_and(|write| scope.is_like(&write.request, request) && write.fields.iter().flatten().all(is_sent))
    }
}
