//! Counts the votes: ranks the steps, gives each a confidence, and says whether the best is sure.

use foldhash::HashMap;

use super::ballot::{Ballot, Choice, Vote};
use super::{Decision, FINISHED_FROM, Settings, Suggestion};
use crate::ground::{Evidence, Feature as F, Identity, Scene, TABLE};

/// Below this share of the votes, other apps are consulted too.
const WIDEN_BELOW: f32 = 0.25;
/// Below this, there is no suggestion.
const ABSTAIN_BELOW: f32 = 0.001;
/// Steps above a confidence are on average this many times less often wrong than a step right at it.
const ERROR_RATIO: f32 = 2.7;
/// How alike a name, an id or a label must be to say what an element is.
const NAMING_STRENGTH: f32 = 0.6;
/// How much more a route's opinion counts for each step of similarity.
const SHARPNESS: f32 = 5.0;

/// The features whose words speak against a step.
#[rustfmt::skip]
const DOUBTS: &[F] = &[
    F::BehindBest, F::Detour, F::Unsound, F::WritesForOtherTask, F::FromFailure, F::Foreign, F::Unbound, F::LeftStage,
    F::Untimely, F::Behind, F::SkipsPresent, F::Skips, F::SkipsEdit, F::PatternDiffers, F::DialogDiffers,
    F::NameReworded, F::NameChanged, F::CaptionDiffers, F::RoleAkin, F::RoleDiffers, F::LinkDiffers, F::Rivals,
    F::OutdoneByExact, F::ValuePartlyInName, F::ExampleOfOtherTask, F::OpenName, F::OpenNameSameVerb, F::ValueNotInRow,
    F::OpenRow, F::MarkupFieldLost, F::AddressEndDiffers, F::MovedAcross, F::MovedDown, F::Resized, F::ValueDressed,
    F::ValueStripped, F::ValueLoose, F::ValueUnexplained, F::DoneBefore, F::DoneLast, F::AlreadySet, F::AlreadyFilled,
    F::ValueUsed, F::Expanded, F::FailedBefore, F::Disabled, F::OutsideDialog, F::AnalogyAllUsed,
    F::AnalogyUnnamedByTask,
];

pub fn count(ballot: &Ballot, scene: &Scene, settings: &Settings) -> Decision {
    const SHOWN: usize = 3;
    let shares = ballot.shares(&settings.weights);
    let mut totals = vec![0.0; ballot.choices.len()];
    ballot.votes.iter().zip(&shares).for_each(|(vote, share)| totals[vote.choice] += share);
    let mut order = ballot.steps();
    order.sort_by(|&left, &right| totals[right].total_cmp(&totals[left]));
    order.truncate(SHOWN * 4);

    // An element and its wrapper are one step, and so are two links to one page.
    let mut steps: Vec<(usize, f32)> = Vec::new();
    for choice in order {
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
    let finished =
        ballot.choices.iter().position(|choice| *choice == Choice::Finished).map_or(0.0, |choice| totals[choice]);
    let mut ceiling = 1.0;
    let rate = |(rank, &(choice, share)): (usize, &(usize, f32))| {
        let mut standing = agreement(ballot, &shares, choice);
        let is_by_markup = matches!(ballot.choices[choice], Choice::Step { control: Some(control), .. } if scene.markup(&scene.controls[control]).is_some());
        let odds = ((share + 1e-3) / ((1.0 - share).max(0.0) + 1e-3)).ln();
        standing.add(F::Confidence, 1.0);
        standing.add(F::ShareOdds, odds);
        standing.add(F::RivalShare, steps.get(usize::from(rank == 0)).map_or(0.0, |(_, share)| *share));
        standing.add(F::FinishedShare, finished);
        standing.note(F::ByMarkup, is_by_markup);
        standing.add(F::ByMarkupOdds, if is_by_markup { odds } else { 0.0 });
        ceiling = f32::min(ceiling, 1.0 / (1.0 + (-settings.weights.score(&standing)).exp()));
        let (suggestion, is_tied) = suggest(ballot, &shares, choice, ceiling, scene, settings)?;
        Some((Suggestion { standing, ..suggestion }, is_tied))
    };
    let suggested: Vec<(Suggestion, bool)> = steps.iter().take(SHOWN).enumerate().filter_map(rate).collect();
    let best = steps.first().map_or(0.0, |(_, share)| *share);
    let abstention = match suggested.first() {
        _ if finished >= FINISHED_FROM => Some("the task is finished"),
        None => Some("no remembered step can be taken on this page"),
        Some((_, true)) => Some("two elements fit equally well"),
        Some(_) if best < ABSTAIN_BELOW => Some("no step is likely"),
        Some(_) => None,
    };
    let wants_wider = best.max(finished) < WIDEN_BELOW && settings.may_widen();
    Decision {
        ranked: suggested.into_iter().map(|(suggestion, _)| suggestion).collect(),
        abstention,
        finished,
        wants_wider,
    }
}

/// How far the routes agree on a choice, when each has one voice and nearer ones are heard better.
fn agreement(ballot: &Ballot, shares: &[f32], choice: usize) -> Evidence {
    let mut routes: HashMap<&str, (f32, f32, f32)> = HashMap::default();
    for (vote, share) in ballot.votes.iter().zip(shares) {
        if let Some(source) = vote.source.filter(|source| source.similarity > 0.0) {
            let (_, given, all) = routes.entry(source.run).or_insert((source.similarity, 0.0, f32::MIN_POSITIVE));
            (*given, *all) = (*given + if vote.choice == choice { *share } else { 0.0 }, *all + share);
        }
    }
    let voice = |similarity: f32| (SHARPNESS * similarity).exp();
    let agreed: f32 = routes.values().map(|&(similarity, given, all)| voice(similarity) * given / all).sum();
    let backers = || routes.values().filter(|(_, given, _)| *given > 0.0);
    let mut evidence = Evidence::default();
    evidence
        .add(F::Agreement, agreed / routes.values().map(|&(similarity, ..)| voice(similarity)).sum::<f32>().max(1.0));
    evidence.add(F::Backers, (backers().count() as f32).ln_1p());
    evidence.add(F::NearestBacker, backers().map(|&(similarity, ..)| similarity).fold(0.0, f32::max));
    let best = ballot
        .votes
        .iter()
        .zip(shares)
        .filter(|(vote, _)| vote.choice == choice)
        .map(|(_, share)| *share)
        .fold(0.0, f32::max);
    evidence.add(F::BestVote, (best * ballot.mass()).max(1.0).ln().min(14.0) - 8.0);
    evidence
}

/// A choice as a suggestion, and whether its element is tied with another.
fn suggest(
    ballot: &Ballot,
    shares: &[f32],
    choice: usize,
    confidence: f32,
    scene: &Scene,
    settings: &Settings,
) -> Option<(Suggestion, bool)> {
    let Choice::Step { action, control, value } = &ballot.choices[choice] else { return None };
    let mut votes: Vec<(&Vote, f32)> =
        ballot.votes.iter().zip(shares.iter().copied()).filter(|(vote, _)| vote.choice == choice).collect();
    votes.sort_by(|left, right| right.1.total_cmp(&left.1));
    let sources = || {
        votes
            .iter()
            .filter(|(_, share)| *share >= 0.01 * votes[0].1)
            .filter_map(|(vote, _)| Some((*vote, vote.source?)))
    };
    let housed =
        || votes.iter().filter_map(|(vote, _)| Some((*vote, vote.source.filter(|source| source.step.home.is_some())?)));
    let (vote, source) = sources().find(|(_, source)| source.is_own).or_else(|| housed().next())?;
    let (workflow, step) = source.step.home.clone()?;
    let tied: f32 =
        votes.iter().filter(|(vote, _)| vote.source.is_some_and(|source| source.is_tied)).map(|(_, share)| share).sum();
    let features = vote.parts.iter().flat_map(|&part| &ballot.evidence[part].0);
    let doubt = match () {
        () if confidence < 1.0 - (ERROR_RATIO * (1.0 - settings.precision)).min(0.9) || settings.precision >= 1.0 => {
            Some("its confidence is too low for the precision")
        }
        () if rests_on_place(features.clone()) => Some("only its place and its looks speak for the element"),
        () if !source.is_own => Some("no successful run of this app took this step"),
        () if !sources().any(|(_, source)| source.is_own && source.step.is_trusted) => {
            Some("its workflow is unconfirmed or stale")
        }
        () if source.step.writes && !sources().any(|(_, source)| source.is_accounted_for) => {
            Some("it may write, and the task or the form isn't fully accounted for")
        }
        () if source.step.writes
            && control.is_some()
            && sources().all(|(_, source)| source.identity == Identity::Guess) =>
        {
            Some("it may write, and the element's name is not the wanted one")
        }
        () => None,
    };
    // Features overlap, so a fitted weight may only offset another's. As a reason it would say the opposite of its words.
    let mut reasons: Vec<(&str, f32)> = features
        .filter(|&&(feature, _)| DOUBTS.contains(&feature) == (settings.weights.0[feature as usize] < 0.0))
        .map(|&(feature, strength)| (TABLE[feature as usize].2, settings.weights.0[feature as usize] * strength))
        .collect();
    reasons.sort_by(|left, right| right.1.total_cmp(&left.1));
    let memory = &source.step.index.memory;
    let mut runs: Vec<&str> = sources().map(|(_, source)| source.run).collect();
    runs.sort_unstable();
    runs.dedup();
    let suggestion = Suggestion {
        action: action.clone(),
        node: control.map(|control| scene.controls[control].index),
        value: value.clone(),
        confidence,
        standing: Evidence::default(),
        doubt,
        is_identified: sources().any(|(_, source)| source.is_own && source.identity > Identity::Guess),
        leads_to_write: memory.workflows[&workflow].may_write(),
        app: memory.app.clone(),
        description: memory.workflows[&workflow].description.clone(),
        workflow,
        step,
        run: source.run.to_owned(),
        routes: runs.len(),
        reasons,
    };
    Some((suggestion, tied > 0.5 * votes.iter().map(|(_, share)| share).sum::<f32>()))
}

/// Whether an element was found by markup with nothing that says what it is. When an element is gone, its neighbour
/// often takes its place, its path and its class.
fn rests_on_place<'a>(mut features: impl Iterator<Item = &'a (F, f32)> + Clone) -> bool {
    const NAMING: [F; 7] = [
        F::MarkupNameSame,
        F::NameSpelling,
        F::IdLike,
        F::FieldLike,
        F::LabelsLike,
        F::LabelsAsName,
        F::AddressEndSame,
    ];
    features.clone().any(|(feature, _)| *feature == F::Markup)
        && !features.any(|(feature, strength)| NAMING.contains(feature) && *strength >= NAMING_STRENGTH)
}
