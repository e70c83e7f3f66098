//! The votes of remembered routes: each step that can be taken here, weighed by where the run stands in its route.

use std::rc::Rc;
use std::sync::LazyLock;

use trodden_page::run::Action;
use trodden_page::text::{option_for, same_text};

use super::Ablation;
use super::ballot::{Ballot, Choice, Situation, Source};
use super::expectation::{Course, Expectation, Move, Place, Value};
use super::history::{Progress, Resemblances};
use crate::ground::{self, Evidence, Feature as F, Grounding, Identity};

/// A move that could add less than this share to the votes so far isn't looked for on the page.
const NEGLIGIBLE: f32 = 0.004;

/// The controls for one target, each with the index of its evidence in the ballot.
type Grounded = Rc<[(Grounding, usize)]>;

/// Grounds each target once, when it is first needed.
struct Finder<'a> {
    expectation: &'a Expectation,
    situation: &'a Situation<'a>,
    found: Vec<Option<Grounded>>,
}

impl Finder<'_> {
    fn controls(&mut self, step: &Move, ballot: &mut Ballot) -> Grounded {
        let Some(index) = step.sought else { return Rc::new([(Grounding::none(), 0)]) };
        let (situation, sought) = (self.situation, &self.expectation.targets[index]);
        let ground = || {
            let found = match situation.settings.ablation {
                Some(Ablation::RawIds) => ground::ground_by_reference(situation.scene, sought),
                _ => ground::ground(situation.scene, sought, situation.task, &situation.settings.weights),
            };
            let keep = |mut grounding: Grounding| {
                let part = ballot.keep(std::mem::take(&mut grounding.evidence));
                (grounding, part)
            };
            found.into_iter().map(keep).collect()
        };
        Rc::clone(self.found[index].get_or_insert_with(ground))
    }
}

/// Casts the votes of every route, likeliest first, until the rest could change little.
pub(super) fn vote<'a>(ballot: &mut Ballot<'a>, expectation: &'a Expectation, situation: &Situation) {
    let (weights, is_flat) = (&situation.settings.weights, situation.settings.ablation == Some(Ablation::FlatMemory));
    let routes = expectation.routes.iter().filter(|route| !(is_flat && route.is_failure)).take(if is_flat {
        1
    } else {
        usize::MAX
    });
    let resemblances = Resemblances::new(expectation, situation.history);
    let voters: Vec<Voter> = routes
        .map(|route| Voter { expectation, route, situation, progress: Progress::of(&route.moves, &resemblances) })
        .collect();
    let fits: Vec<Evidence> = expectation.places.iter().map(|place| fit(place, expectation, situation)).collect();
    let fit_scores: Vec<f32> = fits.iter().map(|fit| weights.score(fit)).collect();

    let mut positions: Vec<(f32, &Voter, usize)> = Vec::new();
    let mut scratch = Evidence::default();
    for voter in &voters {
        let base = weights.score(&voter.route.evidence);
        for position in (0..=voter.route.moves.len()).filter(|&position| voter.may_stand_at(position)) {
            scratch.0.clear();
            voter.standing(position, &mut scratch);
            positions.push((base + fit_scores[voter.place(position)] + weights.score(&scratch), voter, position));
        }
    }
    positions.sort_unstable_by(|left, right| right.0.total_cmp(&left.0));
    let mut finder = Finder { expectation, situation, found: vec![None; expectation.targets.len()] };
    for (score, voter, position) in positions {
        if score.exp() < NEGLIGIBLE * ballot.mass() {
            break;
        }
        voter.vote(position, &fits[voter.place(position)], &mut finder, ballot);
    }
}

/// How well the page meets a condition.
fn fit(place: &Place, expectation: &Expectation, situation: &Situation) -> Evidence {
    let (scene, mut evidence) = (situation.scene, Evidence::default());
    if situation.settings.ablation == Some(Ablation::NoConditions) {
        return evidence;
    }
    if let (Some(ours), Some(theirs)) = (&place.segments, &situation.segments)
        && !expectation.is_foreign
    {
        let agree = |(ours, theirs): &(&u64, &u64)| ours == theirs || **ours == 0;
        let (from_start, from_end) = (
            ours.iter().zip(theirs).filter(agree).count(),
            ours.iter().rev().zip(theirs.iter().rev()).filter(agree).count(),
        );
        let likeness =
            if ours == theirs { 1.0 } else { from_start.max(from_end) as f32 / ours.len().max(theirs.len()) as f32 };
        evidence.add(F::PatternLike, likeness);
        evidence.note(F::PatternDiffers, ours.len() != theirs.len());
    }
    if scene.page.is_tree && !place.landmarks.is_empty() {
        let present = place.landmarks.iter().filter(|&&landmark| scene.has_landmark(landmark)).count();
        evidence.add(F::ElementsFit, present as f32 / place.landmarks.len() as f32);
        evidence.note(F::DialogDiffers, place.in_dialog != scene.dialog.is_some());
    }
    evidence
}

/// One route, and how far the run has come along it. A position is before one of its moves, or at its end.
struct Voter<'a, 'b> {
    expectation: &'a Expectation,
    route: &'a Course,
    situation: &'b Situation<'b>,
    progress: Progress,
}

impl<'a> Voter<'a, '_> {
    fn place(&self, position: usize) -> usize {
        self.route.moves.get(position).map_or(self.route.end, |step| step.place)
    }

    fn may_stand_at(&self, position: usize) -> bool {
        let (route, progress) = (self.route, &self.progress);
        match route.moves.get(position) {
            // A step with no element can always be taken, so it only counts at its turn.
            Some(step) => {
                !step.values.is_empty()
                    && (step.sought.is_some()
                        || position == progress.pointer
                        || position > 0 && progress.last[position - 1] > 0.5)
            }
            // A task that changes records isn't finished before the step that does.
            None => !route.is_failure && route.moves[progress.pointer..].iter().all(|step| !step.writes),
        }
    }

    fn vote(&self, position: usize, fit: &Evidence, finder: &mut Finder, ballot: &mut Ballot<'a>) {
        let route = self.route;
        let step = route.moves.get(position);
        let controls = step.map(|step| finder.controls(step, ballot));
        if controls.as_ref().is_some_and(|controls| controls.is_empty()) {
            return;
        }
        let mut evidence = Evidence(Vec::with_capacity(40));
        evidence.0.extend(route.evidence.0.iter().chain(&fit.0));
        self.standing(position, &mut evidence);
        let skipped = self.progress.pointer..position.max(self.progress.pointer);
        let pending = skipped.filter(|&earlier| self.is_pending(earlier, finder, ballot) == Some(true)).count();
        let skips_edit = step.is_some() && self.skips_edit(position, finder, ballot);
        evidence.add(F::SkipsPresent, (pending as f32).ln_1p());
        evidence.note(F::SkipsEdit, skips_edit);
        let standing = ballot.keep(evidence);
        let Some((step, controls)) = step.zip(controls) else {
            return ballot.vote(self.situation, Choice::Finished, [standing, 0, 0], None);
        };
        for (grounding, found) in controls.iter() {
            let control = step.sought.map(|_| grounding.control);
            for value in self.values(step, control) {
                let source = Source {
                    step,
                    run: &route.run,
                    similarity: route.similarity,
                    identity: grounding.identity,
                    is_tied: grounding.is_tied,

                    is_own: !route.is_failure
                        && (step.aside.is_none() || step.home.is_some() && !step.writes)
                        && !self.expectation.is_foreign,
                    is_accounted_for: route.is_planned && value.is_explained && !skips_edit,
                };
                let given = value.feature.map_or(0, |feature| ballot.keep(Evidence(vec![(feature, 1.0)])));
                let choice = Choice::Step { action: step.action.clone(), control, value: value.text };
                ballot.vote(self.situation, choice, [standing, *found, given], Some(source));
            }
        }
    }

    /// Whether a move has yet to have its effect; nothing if its element is not on this page.
    fn is_pending(&self, position: usize, finder: &mut Finder, ballot: &mut Ballot) -> Option<bool> {
        let step = &self.route.moves[position];
        let controls = step.sought.map(|_| finder.controls(step, ballot))?;
        let control = controls.iter().find(|(grounding, _)| grounding.identity > Identity::Guess)?.0.control;
        let node = self.situation.scene.controls[control].node;
        let is_set = |value: &Value| value.text.as_deref().is_some_and(|text| same_text(text, &node.value));
        let has_value = step.action.enters_value() && self.values(step, Some(control)).iter().any(is_set);
        Some(!(has_value || step.action == Action::Check && node.state.checked || node.state.expanded == Some(true)))
    }

    /// Whether an earlier field of this move's form is neither done nor seen to be set.
    fn skips_edit(&self, position: usize, finder: &mut Finder, ballot: &mut Ballot) -> bool {
        let moves = &self.route.moves;
        let same_stage = (0..position).rev().take_while(|&earlier| moves[earlier].step < moves[earlier + 1].step);
        let mut open = same_stage.filter(|&earlier| moves[earlier].action.edits() && !self.progress.was_taken[earlier]);
        open.any(|earlier| self.is_pending(earlier, finder, ballot) != Some(false))
    }

    /// What speaks for the run standing at this position, as far as it is known without the page.
    fn standing(&self, position: usize, evidence: &mut Evidence) {
        let (route, progress, history, moves) = (self.route, &self.progress, self.situation.history, &self.route.moves);
        let follows = position.checked_sub(1).map_or(0.0, |before| progress.last[before]);
        let is_inside = moves.get(position).is_some_and(|step| step.step > 0);
        evidence.note(F::Start, position == 0 && history.length == 0);
        evidence.add(F::FollowsLast, follows);
        evidence.add(
            F::FollowsBeforeLast,
            (1.0 - follows) * position.checked_sub(1).map_or(0.0, |before| progress.before_last[before]),
        );
        evidence.add(F::RepeatsLast, progress.last.get(position).copied().unwrap_or(0.0));
        evidence.add(F::StartNear, if history.length == 0 { self.route.similarity } else { 0.0 });
        evidence.add(F::AtPointerNear, if position == progress.pointer { self.route.similarity } else { 0.0 });
        evidence.note(F::LeftStage, is_inside && self.situation.has_moved);
        evidence.add(F::Untimely, log_count(position.abs_diff(history.length)));
        evidence.add(
            F::FollowsLastTwo,
            follows
                * position
                    .checked_sub(2)
                    .map_or(f32::from(u8::from(history.length == 1)), |before| progress.before_last[before]),
        );
        evidence.add(F::FollowsLastInStage, if is_inside { follows } else { 0.0 });
        evidence.note(F::Behind, position < progress.pointer);
        if let Some(step) = moves.get(position) {
            evidence.note(F::Detour, step.aside.is_some() && !route.is_failure);
            evidence.note(F::Unsound, step.aside == Some(false));
        } else {
            evidence.add(F::Finished, 1.0);
            evidence.add(F::FinishedNear, route.similarity);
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
        let named = control
            .and_then(|control| scene.named_option(&scene.controls[control], self.situation.task))
            .map(|option| Value { text: Some(option.to_owned()), feature: None, is_explained: false });
        step.values.iter().filter_map(listed).chain(named).collect()
    }
}

/// ln(1 + count), from a table since it is needed for every position of every route.
fn log_count(count: usize) -> f32 {
    static TABLE: LazyLock<[f32; 64]> = LazyLock::new(|| std::array::from_fn(|count| (count as f32).ln_1p()));
    TABLE[count.min(63)]
}
