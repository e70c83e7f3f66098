//! A write that the gate has held and that a person knows to be right.

use serde::Deserialize;
use trodden_page::redact::by_label;

use super::known::{has_random_word, values_of};
use crate::compile::values::{Known, with_holes};
use crate::fields::same_values;
use crate::gate::{ADDRESS, Mismatch};
use crate::program::{Format, Kind, Program, Source, Template};
use crate::read::Item;
use crate::scope::Scope;
use crate::text::{named_by, quote};
use crate::traffic::Request;

#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    /// The name of the write that it was meant as.
    pub write: String,
    pub request: Request,
    pub mismatches: Vec<Mismatch>,
}

/// One field of such a write, and what accepting it would mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub mismatch: Mismatch,
    /// Its source from then on, as a program has it. A value that may be a credential gets none.
    pub source: Option<String>,
}

impl Held {
    fn served<'a>(&self, scope: &'a Scope) -> Option<&'a Item> {
        scope.item(scope.program.writes[&self.write].kept.as_ref()?)
    }

    pub fn offers(&self, scope: &Scope) -> Vec<Offer> {
        let offer = |mismatch: &Mismatch| Offer {
            mismatch: mismatch.clone(),
            source: self.traced(scope, &mismatch.field).map(|source| source.to_string()),
        };
        self.mismatches.iter().map(offer).collect()
    }

    /// The source that the sent value has at this call: an argument, a key, or else itself.
    fn traced(&self, scope: &Scope, field: &str) -> Option<Source> {
        let all = values_of(scope, &scope.arguments.keys().collect::<Vec<_>>());
        if field == ADDRESS {
            return Some(Source::one(self.address(scope, &all)));
        }
        let (sent, served) = (self.request.fields(), self.served(scope));
        let options = served.and_then(|own| own.options.get(field)).map_or(&[][..], Vec::as_slice);
        // The code of an option is a key or a truth value only by chance.
        let is_telling = |own: &&Known| options.is_empty() && own.kind != Kind::Boolean;
        let template = |value: &String| {
            let names_it = |own: &&Known| {
                !own.is_key() && named_by(&own.value, options, |(label, _)| label).iter().any(|(_, code)| code == value)
            };
            match all.iter().find(names_it) {
                Some(argument) => argument.template(Format::Option),
                None => with_holes(value, &all.iter().filter(is_telling).collect::<Vec<_>>()),
            }
        };
        let templates: Vec<Template> = sent.get(field).iter().filter(|own| !own.is_empty()).map(template).collect();
        let is_hidden = served.is_some_and(|own| own.hidden.contains(field));
        let may_be_secret = |text: &str| is_hidden || by_label(field).is_some() || has_random_word(text);
        (!templates.iter().filter_map(Template::literal).any(may_be_secret)).then_some(Source::Values(templates))
    }

    /// Only what the write's address has held so far becomes a hole, and only as a whole part of the path.
    fn address(&self, scope: &Scope, known: &[Known]) -> Template {
        let old = &scope.program.writes[&self.write].request;
        let known: Vec<&Known> = known.iter().filter(|own| old.holes().any(|hole| hole.name == own.hole)).collect();
        let path = self.request.path();
        let mut template = Template::text(&format!("{} ", self.request.method));
        for (at, part) in path.strip_prefix(&scope.origin).unwrap_or(path).split('/').enumerate() {
            template.push_text(if at == 0 { "" } else { "/" });
            match known.iter().find(|own| own.value == crate::traffic::decoded(part)) {
                Some(own) => template.0.extend(own.template(Format::Plain).0),
                None => template.push_text(part),
            }
        }
        template
    }

    /// The call's program with a source for each of these fields: the one that is given, or else the traced one.
    pub fn accepted(&self, scope: &Scope, fields: &[(String, Option<String>)]) -> Result<Program, String> {
        let mut mended = Program::clone(&scope.program);
        for (field, given) in fields {
            let source = match given {
                Some(text) => {
                    Source::deserialize(serde_json::Value::from(text.as_str())).map_err(|error| error.to_string())?
                }
                None => self.traced(scope, field).ok_or_else(|| {
                    format!(
                        "the value of {} may be a credential, so it is not stored; give it the source {{@token}}",
                        quote(field)
                    )
                })?,
            };
            match source.templates().as_slice() {
                [address] if field == ADDRESS => {
                    let old = std::mem::replace(&mut mended.writes[&self.write].request, (*address).clone());
                    let of_reply = mended.reads.values_mut().filter(|read| read.overheard && read.request == old);
                    of_reply.for_each(|read| read.request = (*address).clone());
                }
                _ => self.give_source(scope, &mut mended, field, source),
            }
        }
        let before = scope.program.unseen();
        match mended.unseen().into_iter().find(|name| !before.contains(name)) {
            Some(name) => Err(format!("the write would no longer carry {name}")),
            None => Ok(mended),
        }
    }

    fn give_source(&self, scope: &Scope, program: &mut Program, field: &str, source: Source) {
        let served = self.served(scope).filter(|own| own.fields.has(field));
        let is_gone = served.is_none() && !self.request.fields().has(field);
        let write = &mut program.writes[&self.write];
        let (fields, kept) = (write.fields.get_or_insert_default(), write.kept.clone());
        if is_gone {
            fields.shift_remove(field);
        } else {
            fields.insert(field.to_owned(), source.clone());
        }
        let Some(at) = scope.program.proof_by_fields().filter(|at| program.proofs[*at].read == kept) else { return };
        // A text field that came blank may come blank again, as that for the reason of a change does.
        let is_lasting = served.is_some_and(|own| {
            own.options.contains_key(field)
                || !same_values(own.fields.get(field), &[])
                || scope.program.proofs[at].shows.values().any(|shown| *shown == source)
        });
        let proof = &mut program.proofs[at];
        proof.shows.shift_remove(field);
        if is_lasting && !source.is_unchecked() {
            proof.shows.insert(field.to_owned(), source);
        } else if served.is_some() && !proof.may_change.iter().any(|own| own == field) {
            proof.may_change.push(field.to_owned());
        }
    }
}
