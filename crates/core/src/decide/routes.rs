//! The votes of remembered routes: each step that can be taken here, weighed by where the run stands in its route.

use super::ballot::{Ballot, Choice, Situation, Source};
use super::history::Progress;
use super::outlook::{Course, Move, Outlook, Place, Value};
use super::{Ablation, Evidence, Feature as F};
use crate::actor::{self, Grounding, Identity, Words};
use crate::run::Action;
use crate::text::{find_whole, same_text};

/// The controls for one target, with the index of each one's evidence in the ballot.
type Grounded = Vec<(Grounding, usize)>;

pub(super) fn vote<'a>(
    ballot: &mut Ballot<'a>,
    outlook: &'a Outlook,
    situation: &Situation,
    ablation: Option<Ablation>,
) {
    let mut grounded: Vec<Option<Grounded>> = vec![None; outlook.soughts.len()];
    let routes = outlook.routes.iter().filter(|route| ablation != Some(Ablation::FlatMemory) || !route.is_failure);
    for route in routes.take(if ablation == Some(Ablation::FlatMemory) { 1 } else { usize::MAX }) {
        for sought in route.moves.iter().filter_map(|step| step.sought) {
            grounded[sought].get_or_insert_with(|| {
                let found = match ablation {
                    Some(Ablation::RawIds) => actor::ground_by_reference(situation.scene, &outlook.soughts[sought]),
                    _ => actor::ground(situation.scene, &outlook.soughts[sought], situation.task, situation.weights),
                };
                found
                    .into_iter()
                    .map(|mut grounding| (ballot.keep(std::mem::take(&mut grounding.evidence)), grounding))
                    .map(|(part, grounding)| (grounding, part))
                    .collect()
            });
        }
        let controls: Vec<&[(Grounding, usize)]> = route
            .moves
            .iter()
            .map(|step| step.sought.and_then(|sought| grounded[sought].as_deref()).unwrap_or_default())
            .collect();
        let voter = Voter {
            outlook,
            route,
            situation,
            progress: Progress::of(outlook, &route.moves, situation.history),
            controls,
            ablation,
        };
        voter.vote(ballot);
    }
}

struct Voter<'a, 'b> {
    outlook: &'a Outlook,
    route: &'a Course,
    situation: &'b Situation<'b>,
    progress: Progress,
    /// For each move, the controls that could be its target.
    controls: Vec<&'b [(Grounding, usize)]>,
    ablation: Option<Ablation>,
}

impl<'a> Voter<'a, '_> {
    fn vote(&self, ballot: &mut Ballot<'a>) {
        let route = self.route;
        for (position, step) in route.moves.iter().enumerate() {
            // A step with no element can always be taken, so it only counts at its turn.
            let is_due = position == self.progress.pointer || position > 0 && self.progress.last[position - 1] > 0.5;
            if self.controls[position].is_empty() && (step.sought.is_some() || !is_due) {
                continue;
            }
            let mut evidence = self.standing(position, &step.place);
            evidence.add(F::Support, (step.support.max(1) as f32).ln());
            evidence.note(F::Detour, step.aside.is_some() && !route.is_failure);
            evidence.note(F::Unsound, step.aside == Some(false));
            evidence.add(F::WritesForOtherTask, if step.writes { 1.0 - route.similarity } else { 0.0 });
            let standing = ballot.keep(evidence);
            let no_element = [(Grounding::none(), 0)];
            for (grounding, found) in if step.sought.is_some() { self.controls[position] } else { &no_element } {
                let control = step.sought.map(|_| grounding.control);
                for value in self.values(step, control) {
                    let source = Source {
                        step,
                        run: &route.run,
                        identity: grounding.identity,
                        is_tied: grounding.is_tied,
                        is_own: !route.is_failure && step.aside.is_none() && !self.outlook.is_foreign,
                        is_accounted_for: route.is_planned
                            && value.is_explained
                            && (step.action.edits() || !self.skips_edit(position)),
                    };
                    let given = value.feature.map_or(0, |feature| ballot.keep(Evidence(vec![(feature, 1.0)])));
                    let choice = Choice::Step { action: step.action.clone(), control, value: value.text };
                    ballot.vote(self.situation, choice, [standing, *found, given], Some(source));
                }
            }
        }
        if !route.is_failure {
            let end = route.moves.len();
            let mut evidence = self.standing(end, &route.end);
            evidence.add(F::Finished, 1.0);
            evidence.add(F::FinishedNear, route.similarity);
            evidence.add(F::FinishedAfterLast, self.progress.last.last().copied().unwrap_or(0.0));
            evidence.note(F::FinishedAnswer, route.answers);
            evidence.note(F::FinishedAtOnce, self.situation.history.length == 0 && end > 0);
            // A task that changes records isn't finished before the step that does.
            if route.moves[self.progress.pointer..].iter().all(|step| !step.writes) {
                let standing = ballot.keep(evidence);
                ballot.vote(self.situation, Choice::Finished, [standing, 0, 0], None);
            }
        }
    }

    /// Whether a move could be taken on this page and hasn't had its effect yet.
    fn is_pending(&self, position: usize) -> bool {
        let step = &self.route.moves[position];
        self.controls[position].iter().find(|(grounding, _)| grounding.identity > Identity::Guess).is_some_and(
            |(grounding, _)| {
                let node = self.situation.scene.controls[grounding.control].node;
                let is_set = |value: &Value| value.text.as_deref().is_some_and(|text| same_text(text, &node.value));
                !(self.values(step, Some(grounding.control)).iter().any(is_set)
                    || step.action == Action::Check && node.state.checked
                    || node.state.expanded == Some(true))
            },
        )
    }

    /// Whether this move would send a form of which an earlier field is neither done nor seen to be set.
    fn skips_edit(&self, position: usize) -> bool {
        let moves = &self.route.moves;
        let same_stage = (0..position).rev().take_while(|&earlier| moves[earlier].step < moves[earlier + 1].step);
        let is_shown_set = |earlier: usize| {
            self.controls[earlier].iter().any(|(grounding, _)| grounding.identity > Identity::Guess)
                && !self.is_pending(earlier)
        };
        same_stage
            .filter(|&earlier| moves[earlier].action.edits())
            .any(|earlier| !self.progress.was_taken[earlier] && !is_shown_set(earlier))
    }

    /// What speaks for the run standing before this move.
    fn standing(&self, position: usize, place: &Place) -> Evidence {
        let (progress, history, moves) = (&self.progress, self.situation.history, &self.route.moves);
        let mut evidence = self.route.evidence.clone();
        let follows = position.checked_sub(1).map_or(0.0, |before| progress.last[before]);
        let is_inside = moves.get(position).is_some_and(|step| step.step > 0);
        evidence.note(F::Start, position == 0 && history.length == 0);
        evidence.add(F::FollowsLast, follows);
        evidence.add(F::FollowsLastNear, follows * self.route.similarity);
        evidence.add(
            F::FollowsBeforeLast,
            (1.0 - follows) * position.checked_sub(1).map_or(0.0, |before| progress.before_last[before]),
        );
        evidence.add(F::RepeatsLast, progress.last.get(position).copied().unwrap_or(0.0));
        evidence.add(F::StartNear, if history.length == 0 { self.route.similarity } else { 0.0 });
        evidence.add(F::AtPointerNear, if position == progress.pointer { self.route.similarity } else { 0.0 });
        evidence.note(F::LeftStage, is_inside && self.situation.has_moved);
        evidence.add(F::Untimely, (position.abs_diff(history.length) as f32).ln_1p());
        evidence.add(
            F::FollowsLastTwo,
            follows
                * position
                    .checked_sub(2)
                    .map_or(f32::from(u8::from(history.length == 1)), |before| progress.before_last[before]),
        );
        evidence.add(F::FollowsLastInStage, if is_inside { follows } else { 0.0 });
        evidence.note(F::JoinsInside, is_inside && follows < 0.5);
        evidence.note(F::AtPointer, position == progress.pointer);
        evidence.note(F::Behind, position < progress.pointer);
        evidence.add(F::RouteFollowed, progress.followed);
        let skipped = progress.pointer..position.max(progress.pointer);
        let pending = skipped.clone().filter(|&earlier| self.is_pending(earlier)).count();
        evidence.add(F::SkipsPresent, (pending as f32).ln_1p());
        evidence.add(F::SkipsAbsent, ((skipped.len() - pending) as f32).ln_1p());
        evidence.note(F::SkipsEdit, position < moves.len() && self.skips_edit(position));
        if self.ablation != Some(Ablation::NoConditions) {
            self.fit(place, &mut evidence);
        }
        evidence
    }

    fn fit(&self, place: &Place, evidence: &mut Evidence) {
        let scene = self.situation.scene;
        if let (Some(ours), Some(theirs)) = (&place.segments, &self.situation.segments)
            && !self.outlook.is_foreign
        {
            let agree = |(ours, theirs): &(&u64, &u64)| ours == theirs || **ours == 0;
            let (from_start, from_end) = (
                ours.iter().zip(theirs).filter(agree).count(),
                ours.iter().rev().zip(theirs.iter().rev()).filter(agree).count(),
            );
            let likeness = if ours == theirs {
                1.0
            } else {
                from_start.max(from_end) as f32 / ours.len().max(theirs.len()) as f32
            };
            evidence.note(F::PatternSame, likeness == 1.0);
            evidence.add(F::PatternLike, likeness);
            evidence.note(F::PatternDiffers, ours.len() != theirs.len());
        }
        if scene.page.is_tree && !place.landmarks.is_empty() {
            let present = place.landmarks.iter().filter(|&&landmark| scene.has_landmark(landmark)).count();
            evidence.add(F::ElementsFit, present as f32 / place.landmarks.len() as f32);
            evidence.note(F::DialogDiffers, place.in_dialog != scene.dialog.is_some());
        }
    }

    /// A move's values. Those for a list become its own options, and one that it lacks is dropped.
    fn values(&self, step: &Move, control: Option<usize>) -> Vec<Value> {
        let scene = self.situation.scene;
        let options: Vec<&str> = control
            .filter(|_| step.action == Action::Select)
            .map(|control| scene.page.options(scene.controls[control].index).collect())
            .unwrap_or_default();
        if options.is_empty() {
            return step.values.clone();
        }
        let listed = |value: &Value| {
            Some(Value { text: Some(option_for(&options, value.text.as_deref()?)?.to_owned()), ..value.clone() })
        };
        let named = named_option(&options, self.situation.task).map(|option| Value {
            text: Some(option.to_owned()),
            feature: Some(F::ValueNamedOption),
            is_explained: false,
        });
        step.values.iter().filter_map(listed).chain(named).collect()
    }
}

/// The option that a value stands for: the one that equals it, or else the only one that holds it, as
/// "Ada Lovelace" holds "ada".
pub fn option_for<'a>(options: &[&'a str], value: &str) -> Option<&'a str> {
    let only = |is_it: &dyn Fn(&str) -> bool| {
        let mut found = options.iter().copied().filter(|option| is_it(option));
        found.next().filter(|_| found.next().is_none())
    };
    let is_word = value.chars().all(|c| c.is_alphabetic() || c == ' ');
    only(&|option| option == value)
        .or_else(|| only(&|option| same_text(option, value)))
        .or_else(|| only(&|option| is_word && !find_whole(option, value).is_empty()))
}

/// The longest option whose words are all in the task.
pub(super) fn named_option<'a>(options: &[&'a str], task: &Words) -> Option<&'a str> {
    let is_named = |option: &&str| {
        option.len() > 1 && task.text.len() > option.len() && Words::of_value(option).within(task) == 1.0
    };
    options.iter().take(80).copied().filter(is_named).max_by_key(|option| option.len())
}
