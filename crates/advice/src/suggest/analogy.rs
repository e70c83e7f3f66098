//! Widening by analogy. Where no route fits, a remembered step that took its element or its value from its task's
//! words is tried with this task's words.

use std::sync::Arc;

use foldhash::HashMap;
use trodden_page::role::{self, Family};
use trodden_page::run::Action;
use trodden_page::text::find_whole;

use super::ballot::{Ballot, Choice, Situation, Source};
use super::expectation::{Expectation, Move};
use crate::ground::{Control, Evidence, Feature as F, Identity};
use crate::lexicon::{Words, concepts, lexicon};
use crate::task::Match;

/// How many of a task's values are tried in a field, and in how many fields.
const VALUES: usize = 4;
const FIELDS: usize = 12;

/// What the nearest routes say about this task in general.
pub(super) struct Analogies {
    /// The task's stretches that similar tasks would have typed, each with its share of their votes.
    values: Vec<(Words, f32)>,
    /// For a click, a fill and a selection, the step that stands as the model, and its run.
    models: Vec<(Move, String)>,
}

impl Analogies {
    pub fn new(task: &str, matches: &[Match]) -> Self {
        let mut values: Vec<(Words, f32)> = Vec::new();
        let mut models: Vec<(Move, String)> = Vec::new();
        for found in matches.iter().filter(|found| found.failure().is_none()) {
            let (phrasing, memory) = (found.phrasing(), &found.index.memory);
            for (slot, value) in found.values.iter().enumerate() {
                if let Some(value) = value
                    .as_deref()
                    .filter(|_| memory.uses(phrasing, slot).any(|(_, step, _)| step.action == Action::Fill))
                {
                    let value = Words::of_value(value);
                    let known = values.iter().position(|(known, _)| known.is(&value)).unwrap_or(values.len());
                    values.extend((known == values.len()).then_some((value, 0.0)));
                    values[known].1 += (3.0 * found.similarity).exp();
                }
            }
            let own_task = Words::of_value(&phrasing.task());
            for workflow in found.workflows_in_use().filter(|workflow| !workflow.signs_in) {
                for (index, step) in workflow.steps.iter().enumerate() {
                    let is_by_task = |target: &crate::memory::Target| {
                        step.value.is_some()
                            || target.name.fixed().is_none_or(|name| Words::of_name(name).shared(&own_task) > 0)
                    };
                    let is_new = matches!(step.action, Action::Click | Action::Fill | Action::Select)
                        && models.iter().all(|(model, _)| model.action != step.action);
                    if is_new && step.target.as_ref().is_some_and(is_by_task) {
                        let (action, home, place) = (step.action.clone(), Some((workflow.id.clone(), index)), 0);
                        let model = Move {
                            index: Arc::clone(&found.index),
                            home,
                            step: index,
                            aside: None,
                            action,
                            sought: None,
                            values: Vec::new(),
                            place,
                            writes: true,
                            is_trusted: false,
                        };
                        models.push((model, phrasing.run.clone()));
                    }
                }
            }
        }
        let total: f32 = values.iter().map(|(_, votes)| votes).sum();
        values.iter_mut().for_each(|(_, votes)| *votes /= total);
        values.retain(|(value, _)| !find_whole(task, &value.text).is_empty());
        values.sort_by(|left, right| right.1.total_cmp(&left.1));
        Self { values, models }
    }
}

pub(super) fn vote<'a>(ballot: &mut Ballot<'a>, expectation: &'a Expectation, situation: &Situation) {
    let scene = situation.scene;
    let mut common = Evidence::default();
    common.add(F::Analogy, 1.0);
    let common = ballot.keep(common);
    let mut spread: HashMap<u64, f32> = HashMap::default();
    let named = scene.controls.iter().filter(|control| control.name.shared(situation.task) > 0);
    named.flat_map(|control| &control.name.concepts).for_each(|&concept| *spread.entry(concept).or_default() += 1.0);

    for (model, run) in &expectation.analogies.models {
        let source = Source {
            step: model,
            run,
            similarity: 0.0,
            identity: Identity::Guess,
            is_tied: false,
            is_own: false,
            is_accounted_for: false,
        };
        let mut cast = |control: usize, value: Option<String>, evidence: Evidence| {
            let own = ballot.keep(evidence);
            ballot.vote(
                situation,
                Choice::Step { action: model.action.clone(), control: Some(control), value },
                [common, own, 0],
                Some(source),
            );
        };
        let controls = scene.controls.iter().enumerate();
        let fields = controls.clone().filter(|(_, control)| control.family == Family::Field).take(FIELDS);
        match model.action {
            Action::Click => controls
                .filter_map(|(index, control)| Some((index, click(situation, control, &spread)?)))
                .for_each(|(index, evidence)| cast(index, None, evidence)),
            Action::Fill => {
                let is_unused = |(value, _): &&(Words, f32)| {
                    situation.history.taken.iter().all(|taken| taken.value.shared(value) == 0)
                };
                let values: Vec<&(Words, f32)> =
                    expectation.analogies.values.iter().filter(is_unused).take(VALUES).collect();
                for (index, control) in fields.filter(|(_, control)| scene.page.options(control.index).next().is_none())
                {
                    values.iter().for_each(|(value, votes)| {
                        cast(index, Some(value.text.clone()), fill(situation, control, value, *votes))
                    });
                }
            }
            _ => {
                for (index, control) in fields {
                    if let Some(option) = scene.named_option(control, situation.task) {
                        cast(index, Some(option.to_owned()), Evidence(vec![(F::AnalogySelects, 1.0)]));
                    }
                }
            }
        }
    }
}

fn click(situation: &Situation, control: &Control, spread: &HashMap<u64, f32>) -> Option<Evidence> {
    let (name, task, history) = (&control.name, situation.task, situation.history);
    let echoes =
        history.just_typed().filter(|_| control.family != Family::Field).map_or(0.0, |typed| typed.within(name));
    let follows_edit = history.last().is_some_and(|last| {
        last.step.action.edits() || matches!(role::family(&last.role), Family::Toggle | Family::Choice)
    });
    let submits = control.node.role == "button"
        && (follows_edit || !situation.scene.page.is_tree && history.length > 0)
        && name.concepts.len() <= 3
        && lexicon().submitting.is_in(&name.text);
    let shared = name.shared(task);
    if shared == 0 && echoes == 0.0 && !submits
        || situation.scene.twins(control).iter().take(2).all(|&twin| twin != control.index)
    {
        return None;
    }
    let unused: Vec<&u64> = name.concepts.iter().filter(|concept| situation.unused.contains(concept)).collect();
    let mut evidence = Evidence::default();
    evidence.add(F::AnalogyNameInTask, name.within(task));
    evidence.note(
        F::AnalogyWholeName,
        name.within(task) == 1.0 && !find_whole(&task.text, trodden_page::text::bare_name(&name.text)).is_empty(),
    );
    evidence.note(F::AnalogyAllUsed, unused.is_empty() && shared > 0);
    evidence.add(F::AnalogyRare, unused.iter().map(|concept| 1.0 / spread[*concept]).fold(0.0, f32::max));
    evidence.add(F::AnalogyEchoes, echoes);
    evidence.note(
        F::AnalogyEchoesStart,
        echoes > 0.0 && history.just_typed().is_some_and(|typed| typed.concepts.first() == name.concepts.first()),
    );
    evidence.add(F::AnalogyLikeLast, history.last().map_or(0.0, |last| last.name.likeness(name)));
    evidence.note(F::AnalogySameRole, history.last().is_some_and(|last| last.role == control.node.role));
    let leads_away = matches!(control.node.role.as_str(), "link" | "tab" | "menuitem");
    evidence.note(F::AnalogyStart, leads_away && history.length == 0);
    evidence.add(F::AnalogyLate, if leads_away { (history.length as f32).ln_1p() } else { 0.0 });
    evidence.note(F::AnalogyLink, leads_away);
    evidence.note(F::AnalogyField, control.family == Family::Field);
    evidence.note(F::AnalogySubmits, submits);
    evidence.note(F::AnalogySubmitsEntry, submits && follows_edit);
    evidence.add(
        F::AnalogySubmitsAll,
        if submits { 1.0 - situation.unused.len() as f32 / task.concepts.len().max(1) as f32 } else { 0.0 },
    );
    Some(evidence)
}

fn fill(situation: &Situation, control: &Control, value: &Words, votes: f32) -> Evidence {
    let (task, history) = (situation.task, situation.history);
    let start = find_whole(&task.text, &value.text).first().map_or(0, |found| found.start);
    let before = task.text[..start].split_whitespace().rev().take(2).collect::<Vec<_>>().join(" ");
    let label = if control.name.is_empty() { situation.scene.caption(control) } else { &control.name };
    let cue = before.split(' ').next().unwrap_or_default().to_lowercase();
    let is_cued = lexicon()
        .field_cues
        .iter()
        .any(|(cues, labels)| cues.split(", ").any(|own| own == cue) && labels.is_in(&label.text));
    let is_labelled = is_cued || concepts(&before).iter().any(|word| label.concepts.contains(word));
    let mut evidence = Evidence::default();
    evidence.add(F::AnalogyTypes, 1.0);
    evidence.add(F::AnalogyTypesValue, (50.0 * votes).ln_1p());
    evidence.note(
        F::AnalogyTypesClicked,
        history.last().is_some_and(|last| last.step.action == Action::Click && last.name.likeness(label) > 0.4),
    );
    evidence.note(F::AnalogyTypesLabel, is_labelled);
    evidence
}
