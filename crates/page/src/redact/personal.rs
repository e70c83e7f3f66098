//! E-mail addresses, phone numbers and IBANs in a run's pages, for tenants that want them masked.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::texts::{Kind, visit_texts};
use crate::run::Run;

/// The name of a group is what its match is called in a page.
const EXPRESSION: &str = r"(?x)
      (?<email> [\w.+-]+ (?:@|%40) [\w-]+ (?:\.[\w-]+)* \.\p{L}{2,} )
    | (?<iban> (?-u:\b) [A-Z]{2}[0-9]{2} (?:\x20?[A-Z0-9]{4}){2,7} (?:\x20?[0-9]{1,3})? (?-u:\b) )
    | (?<phone> \+[1-9] (?:[\x20./()-]{0,2}[0-9]){7,14}
        | (?:\([0-9]{2,5}\)\x20? | (?-u:\b)[0-9]{3}[.-]) [0-9]{3,4} [\x20.-] [0-9]{4} (?-u:\b)
        | (?-u:\b) 0[1-9][0-9]{0,3} (?:[\x20/-][0-9]{5,8} | (?:\x20[0-9]{3,4}){2} | (?:\x20[0-9]{2}){4}) (?-u:\b) )";

/// Puts `email.1`, `phone.1` and so on in their place, with equal numbers for equal values. What the task says, and what
/// the steps typed or acted on, stays, since a replay needs it. True if anything was masked.
pub fn mask_personal_data(run: &mut Run) -> bool {
    static PERSONAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(EXPRESSION).expect("a fixed pattern"));
    let used = run.steps.iter().flat_map(|step| {
        let (page, node) = step.snapshot();
        node.map(|node| page.name(node).into_owned()).into_iter().chain(step.value.clone())
    });
    let needed = used.chain([run.task.clone()]).collect::<Vec<_>>().join("\n").to_lowercase();
    let mut known: Vec<String> = Vec::new();
    let mut mask = |found: &Captures| {
        let value = found[0].replace("%40", "@").to_lowercase();
        if needed.contains(&value) {
            return found[0].to_owned();
        }
        let at = known.iter().position(|own| *own == value).unwrap_or(known.len());
        known.extend((at == known.len()).then_some(value));
        let kind = PERSONAL.capture_names().flatten().find(|kind| found.name(kind).is_some());
        format!("{}.{}", kind.unwrap_or_default(), at + 1)
    };
    visit_texts(run, &mut |text, kind| {
        if kind != Kind::Public {
            *text = PERSONAL.replace_all(text, &mut mask).into_owned();
        }
    });
    !known.is_empty()
}
