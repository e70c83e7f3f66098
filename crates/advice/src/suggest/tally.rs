//! Adds up the votes, and gathers the signals of the steps that have most.

use foldhash::HashMap;

use super::ballot::{Ballot, Choice, Situation, Vote};
use super::expectation::Expectation;
use super::habits::{Habits, StepKind};
use super::signals::{Signal, Signals};
use crate::ground::{Control, Identity, Scene};
use crate::lexicon::Words;

/// How many steps the ranker chooses among.
const CONTENDERS: usize = 5;
/// How much more a route's opinion counts for each step of similarity.
const SHARPNESS: f32 = 5.0;

pub struct Tally<'a> {
    pub ballot: Ballot<'a>,
    /// Largest share first.
    pub contenders: Vec<Contender>,
    pub(super) finished: f32,
    /// Each vote's share.
    shares: Vec<f32>,
}

pub struct Contender {
    /// An index into the ballot's choices.
    pub choice: usize,
    pub share: f32,
    pub signals: Signals,
}

impl<'a> Tally<'a> {
    pub(super) fn new(ballot: Ballot<'a>, own: &Expectation, situation: &Situation) -> Self {
        let (shares, mut totals) = (ballot.shares(), vec![0.0; ballot.choices.len()]);
        ballot.votes.iter().zip(&shares).for_each(|(vote, share)| totals[vote.choice] += share);
        let finished =
            ballot.choices.iter().position(|choice| *choice == Choice::Finished).map_or(0.0, |choice| totals[choice]);
        let steps = leading_steps(&ballot, &totals, situation.scene);
        let (tally, habits) =
            (Self { ballot, contenders: Vec::new(), finished, shares }, Habits::new(own, situation.history));
        let contender = |(rank, &(choice, share)): (usize, &(usize, f32))| {
            let mut signals = tally.backing(choice);
            signals[Signal::Odds] = ((share + 1e-3) / ((1.0 - share).max(0.0) + 1e-3)).ln();
            signals[Signal::RivalShare] = steps.get(usize::from(rank == 0)).map_or(0.0, |(_, share)| *share);
            weigh_step(&tally.ballot.choices[choice], &habits, situation, &mut signals);
            Contender { choice, share, signals }
        };
        Self { contenders: steps.iter().take(CONTENDERS).enumerate().map(contender).collect(), ..tally }
    }

    /// The votes for a choice, each with its share.
    pub(super) fn votes(&self, choice: usize) -> impl Iterator<Item = (&Vote<'a>, f32)> + Clone {
        self.ballot.votes.iter().zip(self.shares.iter().copied()).filter(move |(vote, _)| vote.choice == choice)
    }

    /// Who votes for a choice, and how far the routes agree on it when each has one voice and nearer ones are heard better.
    fn backing(&self, choice: usize) -> Signals {
        let mut routes: HashMap<&str, (f32, f32, f32)> = HashMap::default();
        for (vote, share) in self.ballot.votes.iter().zip(&self.shares) {
            if let Some(source) = vote.source.filter(|source| source.similarity > 0.0) {
                let (_, given, all) = routes.entry(source.run).or_insert((source.similarity, 0.0, f32::MIN_POSITIVE));
                (*given, *all) = (*given + if vote.choice == choice { *share } else { 0.0 }, *all + share);
            }
        }
        let voice = |similarity: f32| (SHARPNESS * similarity).exp();
        let agreed: f32 = routes.values().map(|&(similarity, given, all)| voice(similarity) * given / all).sum();
        let backers = routes.values().filter(|(_, given, _)| *given > 0.0);
        let mut signals = Signals::default();
        signals[Signal::Agreement] = agreed / routes.values().map(|own| voice(own.0)).sum::<f32>().max(1.0);
        signals[Signal::NearestBacker] = backers.map(|own| own.0).fold(0.0, f32::max);
        let best = self.votes(choice).map(|(_, share)| share).fold(0.0, f32::max);
        signals[Signal::BestVote] = (best * self.ballot.mass()).ln_1p();
        let total = self.votes(choice).map(|(_, share)| share).sum::<f32>().max(f32::MIN_POSITIVE);
        for (source, share) in self.votes(choice).filter_map(|(vote, share)| Some((vote.source?, share / total))) {
            signals[Signal::Identified] += share * f32::from(source.identity > Identity::Guess);
        }
        signals
    }
}

/// The steps with most votes. An element and its wrapper are one step, and so are two links to one page.
fn leading_steps(ballot: &Ballot, totals: &[f32], scene: &Scene) -> Vec<(usize, f32)> {
    let mut order = ballot.steps();
    order.sort_by(|&left, &right| totals[right].total_cmp(&totals[left]));
    let mut steps: Vec<(usize, f32)> = Vec::new();
    for choice in order.into_iter().take(2 * CONTENDERS + 2) {
        let is_same = |&(other, _): &(usize, f32)| match (&ballot.choices[choice], &ballot.choices[other]) {
            (
                Choice::Step { action, control: Some(ours), value },
                Choice::Step { action: other, control: Some(theirs), value: given },
            ) => action == other && value == given && scene.are_one(&scene.controls[*ours], &scene.controls[*theirs]),
            _ => false,
        };
        match steps.iter().position(is_same) {
            Some(known) => steps[known].1 += totals[choice],
            None => steps.push((choice, totals[choice])),
        }
    }
    steps.sort_by(|left, right| right.1.total_cmp(&left.1));
    steps
}

/// The signals that don't come from the vote.
fn weigh_step(choice: &Choice, habits: &Habits, Situation { scene, history, .. }: &Situation, signals: &mut Signals) {
    let Choice::Step { action, control: at, .. } = choice else { return };
    let (control, no_name) = (at.map(|at| &scene.controls[at]), Words::default());
    let label = |own| match own {
        &Control { ref name, node, .. } if name.is_empty() && trodden_page::role::is_field(&node.role) => {
            scene.caption(own)
        }
        Control { name, .. } => name,
    };
    let (role, name) = control.map_or(("", &no_name), |own| (&own.node.role, label(own)));
    habits.weigh(&StepKind { action, role, name }, signals);
    signals[Signal::ByMarkup] = control.is_some_and(|own| scene.markup(own).is_some()).into();
    // A bare list of elements has no order.
    let at = at.filter(|_| scene.page.is_tree);
    let offset = at.zip(history.last()).and_then(|(at, last)| {
        let namesakes = scene.named(&last.name).filter(|&other| scene.controls[other].node.role == last.role);
        namesakes.map(|other| at as isize - other as isize).min_by_key(|offset| offset.abs())
    });
    signals[Signal::Direction] = offset.map_or(0.0, |offset| offset.signum() as f32);
    signals[Signal::Depth] = at.map_or(-1.0, |at| at as f32 / scene.controls.len() as f32);
}
