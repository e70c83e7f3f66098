//! Learns the signature of a write from the request that made it.

use trodden_page::address::Address;
use trodden_page::run::{Action, Request};
use trodden_page::text::{plain, same_text};

use super::Observed;
use super::stage::Context;
use super::traffic::{record_names, searches};
use crate::memory::signature::{
    Carriage, FEW_FIELDS, Part, ReplyKind, RequestKind, Signature, Subject, carriage, codes_for, is_key, is_word,
    place_of, places, record_keys,
};

/// The steps up to a write whose entries it may send, each with its place among them.
pub fn entries<'s>(steps: &'s [Observed], task: &str) -> Vec<(usize, &'s str)> {
    let start = steps[..steps.len() - 1]
        .iter()
        .rposition(|step| step.effect.may_write() && step.leaves_page())
        .map_or(0, |last| last + 1);
    (start..steps.len())
        .filter(|&at| !searches(steps, at, task))
        .filter_map(|at| Some((at, steps[at].entered()?)))
        .collect()
}

/// The names of the records that the steps have chosen: those of the last to choose any, and of its like before it.
pub fn records(steps: &[Observed], task: &str, values: &[&str]) -> Vec<String> {
    let names = |step: &Observed| {
        let names = record_names(step, task);
        if names.is_empty() { values_in_row(step, values) } else { names }
    };
    let mut chosen = steps.iter().rev().map(|step| (step, names(step))).filter(|(_, names)| !names.is_empty());
    let Some((last, names)) = chosen.next() else { return Vec::new() };
    let alike = chosen.take_while(|(step, _)| step.role == last.role && step.before.url == last.before.url);
    names.into_iter().chain(alike.flat_map(|(_, names)| names)).collect()
}

/// The task's values that the row of a ticked box or a clicked control shows, perhaps between marks.
fn values_in_row(step: &Observed, values: &[&str]) -> Vec<String> {
    let chooses =
        matches!(step.action, Action::Click | Action::Check) && step.role != "radio" && step.gesture.is_none();
    let row = step.node.filter(|_| chooses).and_then(|node| step.before.card(node));
    let row = row.filter(|row| step.before.peers(row.start).len() > 1).unwrap_or_default();
    let is_shown = |value: &&&str| step.before.texts(row.clone()).any(|(_, text)| plain(text) == plain(value));
    values.iter().filter(is_shown).map(|&value| value.to_owned()).collect()
}

/// The signature of a request of the last step. `subject` says which workflow's step each step is.
pub fn of(
    request: &Request,
    steps: &[Observed],
    context: &Context,
    subject: impl Fn(usize) -> Option<Subject>,
) -> Signature {
    // A dialog has no page of its own.
    let step = steps.iter().rfind(|step| !step.action.answers_dialog()).unwrap_or(&steps[steps.len() - 1]);
    let (page, codes, sent) = (step.before, &step.step.codes, places(request));
    let earlier = || {
        steps.iter().flat_map(|step| step.requests.iter().copied()).take_while(|other| !std::ptr::eq(*other, request))
    };
    let holding = |is_it: &dyn Fn(&str, &str) -> bool| {
        let mut places: Vec<String> =
            sent.iter().filter(|(place, value)| is_it(place, value)).map(|(place, _)| place.clone()).collect();
        places.dedup();
        Some(places).filter(|places| !places.is_empty())
    };
    let entries = entries(steps, context.task);
    let part = |&(at, value): &(usize, &str)| {
        let as_text = [Carriage::Whole, Carriage::Among]
            .into_iter()
            .find_map(|way| Some((holding(&|_, sent| carriage(sent, value) == Some(way))?, way)));
        let named: Vec<String> =
            codes.iter().filter(|own| same_text(&own.label, value)).map(|own| place_of(&own.field)).collect();
        let known = codes_for(value, codes, earlier());
        let is_code = |place: &str, sent: &str| {
            known.iter().any(|code| code == sent)
                && (named.is_empty() || named.iter().any(|own| own == place))
                && !place.starts_with('/')
        };
        let as_code =
            holding(&is_code).filter(|_| steps[at].action != Action::Fill).map(|places| (places, Carriage::Coded));
        let (places, carriage) = if named.is_empty() { as_text.or(as_code) } else { as_code.or(as_text) }?;
        Some(Part { subject: subject(at)?, places, carriage })
    };
    let mut parts: Vec<Part> = entries.iter().filter_map(part).collect();

    let names = records(steps, context.task, context.values);
    let looked_up = names.iter().flat_map(|name| codes_for(name, &[], earlier()));
    let keys: Vec<String> = record_keys(page, &names, codes).into_iter().chain(looked_up).collect();
    let is_free = |place: &str| {
        parts.iter().all(|part| part.places.iter().all(|own| own != place))
            && codes.iter().all(|own| own.is_ticked || place_of(&own.field) != place)
    };
    let in_address = holding(&|place, sent| place.starts_with(['/', '?']) && is_key(sent, &keys));
    if let Some(places) = in_address.or_else(|| holding(&|place, sent| is_free(place) && is_key(sent, &keys))) {
        let is_alone = sent.iter().all(|(place, value)| !places.contains(place) || is_key(value, &keys));
        parts.push(Part {
            subject: Subject::Record,
            places,
            carriage: if is_alone { Carriage::Whole } else { Carriage::Among },
        });
    }

    let values: Vec<&str> = names.iter().map(String::as_str).chain(entries.iter().map(|(_, value)| *value)).collect();
    let mut kind = RequestKind::of(request, &values);
    // What a field or the record's row shows belongs to the record, and so may all of a long body.
    let row = step.node.and_then(|node| page.card(node)).unwrap_or_default();
    let is_of_record = |value: &str| {
        page.nodes.iter().any(|node| same_text(&node.value, value))
            || codes.iter().any(|own| own.code == value)
            || !same_text(&step.name, value) && page.texts(row.clone()).any(|(_, text)| same_text(text, value))
    };
    let is_short = request
        .fields
        .iter()
        .filter(|(name, value)| !value.is_empty() && !value.starts_with("token.") && name != "query")
        .count()
        <= FEW_FIELDS;
    kind.constants.retain(|(place, value)| {
        is_short && !is_of_record(value) && parts.iter().all(|part| !part.places.contains(place))
    });
    let is_usual = |place: &String, value: &str| {
        (is_word(value) || value.len() == 1)
            && !same_text(&step.name, value)
            && parts.iter().all(|part| !part.places.contains(place))
            && values.iter().all(|own| carriage(value, own).is_none())
            && sent.iter().filter(|(own, _)| own == place).count() == 1
    };
    let usual = sent.iter().filter(|(place, _)| !place.starts_with('/'));
    let usual =
        usual.map(|(place, value)| (place.clone(), if is_usual(place, value) { value.clone() } else { String::new() }));
    let address = Address::parse(&request.url);
    Signature {
        kind,
        usual: usual.collect(),
        shared_segments: address
            .segments()
            .zip(page.address().segments())
            .take_while(|(ours, theirs)| ours == theirs)
            .count(),
        parts,
        reply: request.reply.as_ref().map(|reply| ReplyKind::of(reply, &values)),
        delay_ms: request.after_ms,
    }
}
