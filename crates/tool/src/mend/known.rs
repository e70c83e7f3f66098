//! A call's values, by which what the page shows at this call is made to hold for any.

use trodden_page::redact::looks_random;

use crate::compile::locators::{MAX_LOCATORS, lasting, with_values};
use crate::compile::values::Known;
use crate::program::{Kind, Locator, Template};
use crate::recording::Element;
use crate::scope::Scope;

/// The values of these parameters, and the keys that the call has found by them.
pub fn values_of(scope: &Scope, parameters: &[&String]) -> Vec<Known> {
    let (program, mut known) = (&scope.program, Vec::new());
    let mut add = |hole: String, kind: Kind, parameter: &String| {
        for value in scope.texts(&Template::hole(&hole)).unwrap_or_default() {
            known.push(Known { hole: hole.clone(), value, kind, since: 0, parameter: Some(parameter.clone()) });
        }
    };
    for &name in parameters {
        add(name.clone(), program.parameters[name].kind, name);
        for read in program.reads.iter().filter(|(_, own)| own.find).map(|(read, _)| read) {
            let keys = scope.used_of(read).into_iter().map(|field| format!("{read}.{field}"));
            for key in keys.filter(|key| program.depends_on(&Template::hole(key), name)) {
                add(key, Kind::Text, name);
            }
        }
    }
    known
}

/// Whether a text has a word that may be a credential.
pub fn has_random_word(text: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
        .any(|word| word.len() >= 10 && looks_random(word))
}

/// If one locator is a value, all must hold one, since any other would give this call's element.
pub fn locators_of(element: &Element, known: &[Known], must_hold: bool) -> Vec<Locator> {
    let known: Vec<&Known> = known.iter().collect();
    let mut found: Vec<Locator> = lasting(element).map(|own| with_values(own, &known)).collect();
    if must_hold || found.iter().flat_map(Locator::texts).any(|own| own.only_hole().is_some()) {
        found.retain(|own| own.texts().any(|own| own.literal().is_none()));
    }
    found.retain(|own| !own.css.iter().any(|css| has_random_word(&css.to_string())));
    found.truncate(MAX_LOCATORS);
    found
}
