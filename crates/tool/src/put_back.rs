//! What a page needs so that a write which was held would pass.

use crate::gate::Mismatch;
use crate::program::{Expected, Source};
use crate::read::Document;
use crate::scope::Scope;
use crate::traffic::Exchange;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PutBack {
    /// The steps that enter this parameter are taken again.
    Parameter(String),
    /// The control with this name gets these values.
    Field(String, Vec<String>),
}

/// Parameters come first, since entering one may empty another field. Nothing if a field is none that a person can set.
pub fn needed(scope: &Scope, write: &Expected, mismatches: &[Mismatch]) -> Option<Vec<PutBack>> {
    let served = write.kept.as_ref().and_then(|read| scope.item(read));
    let mut needed = Vec::new();
    for Mismatch { field, .. } in mismatches {
        let source = write.fields.iter().flatten().find(|(name, _)| scope.name(name) == *field).map(|(_, own)| own);
        let templates = source.map(Source::templates).unwrap_or_default();
        let parameter = scope.arguments.keys().find(|name| templates.iter().any(|own| own.uses(name)));
        let is_given = templates.iter().all(|own| scope.can_fill(own));
        needed.push(match (parameter, source) {
            (Some(name), _) => PutBack::Parameter(name.clone()),
            (None, Some(Source::Values(_))) if is_given => {
                let values = templates.iter().map(|own| scope.texts(own).ok()).collect::<Option<Vec<_>>>()?;
                PutBack::Field(field.clone(), values.concat())
            }
            _ => {
                let served = served.filter(|own| own.fields.has(field) && !own.hidden.contains(field))?;
                PutBack::Field(field.clone(), served.fields.get(field).to_vec())
            }
        });
    }
    needed.sort();
    needed.dedup();
    Some(needed)
}

/// The controls that a page would come with other values for now, each with its values then and now.
pub fn changed_meanwhile(loaded: &Exchange, again: &Exchange) -> Vec<(String, Vec<String>, Vec<String>)> {
    let (loaded, again, mut changed) = (Document::of(loaded), Document::of(again), Vec::new());
    for (then, now) in
        loaded.forms().iter().zip(again.forms()).filter(|(then, now)| then.fields.names().eq(now.fields.names()))
    {
        for name in then.fields.differing(&now.fields).into_iter().filter(|name| !then.hidden.contains(*name)) {
            changed.push((name.to_owned(), then.fields.get(name).to_vec(), now.fields.get(name).to_vec()));
        }
    }
    changed
}
