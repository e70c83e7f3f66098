//! From a tally to a decision: ranks the steps, and says whether the best is sure and why.

use super::ballot::{Choice, Vote};
use super::ranker::Ranker;
use super::signals::SIGNALS;
use super::tally::{Contender, Tally};
use super::{Decision, FINISHED_FROM, Settings, Suggestion};
use crate::ground::{Feature as F, Identity, Scene, TABLE};

const SHOWN: usize = 3;
/// Below this share of the votes, other apps are consulted too.
const WIDEN_BELOW: f32 = 0.25;
/// Below this, there is no suggestion.
const ABSTAIN_BELOW: f32 = 0.001;
/// Steps above a confidence are on average at least this many times less often wrong than a step right at it. It is
/// cautious, since the ratio is smaller on a new app than on those that were fitted.
const ERROR_RATIO: f32 = 1.8;
/// How alike a name, an id or a label must be to say what an element is.
const NAMING_STRENGTH: f32 = 0.6;

pub fn count(tally: &Tally, scene: &Scene, settings: &Settings) -> Decision {
    let chance = |own: &Contender| 1.0 / (1.0 + (-Ranker::fitted().log_odds(&own.signals)).exp());
    let mut ranked: Vec<(&Contender, f32)> = tally.contenders.iter().map(|own| (own, chance(own))).collect();
    ranked.sort_by(|left, right| right.1.total_cmp(&left.1));
    let suggested: Vec<(Suggestion, bool)> = ranked
        .into_iter()
        .take(SHOWN)
        .filter_map(|(own, chance)| suggest(tally, own, chance, scene, settings))
        .collect();
    let (best, finished) = (tally.contenders.first().map_or(0.0, |best| best.share), tally.finished);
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

/// All that has counted for a step and against it, as log odds, largest first. A feature counts as much as it did
/// in the step's votes on average.
fn reasons(tally: &Tally, contender: &Contender, settings: &Settings) -> Vec<(&'static str, f32)> {
    let (ranker, votes) = (Ranker::fitted(), tally.votes(contender.choice));
    let total = votes.clone().map(|(_, share)| share).sum::<f32>().max(f32::MIN_POSITIVE);
    let mut added = vec![0.0; TABLE.len()];
    for (vote, share) in votes {
        for &(feature, strength) in vote.parts.iter().flat_map(|&part| &tally.ballot.evidence[part].0) {
            added[feature as usize] += ranker.slope * settings.weights.0[feature as usize] * strength * share / total;
        }
    }
    let credits = ranker.credits(&contender.signals);
    let of_ranker =
        SIGNALS.iter().map(|own| (if credits[own.signal] > 0.0 { own.reason } else { own.doubt }, credits[own.signal]));
    let mut reasons: Vec<_> = TABLE.iter().map(|entry| entry.words).zip(added).chain(of_ranker).collect();
    // Features with the same words are one reason.
    reasons.dedup_by(|later, first| (later.0 == first.0).then(|| first.1 += later.1).is_some());
    reasons.retain(|(_, added)| *added != 0.0);
    reasons.sort_by(|left, right| right.1.total_cmp(&left.1));
    reasons
}

/// A step as a suggestion, and whether its element is tied with another.
fn suggest(
    tally: &Tally,
    contender: &Contender,
    confidence: f32,
    scene: &Scene,
    settings: &Settings,
) -> Option<(Suggestion, bool)> {
    let Choice::Step { action, control, value } = &tally.ballot.choices[contender.choice] else { return None };
    let mut votes: Vec<(&Vote, f32)> = tally.votes(contender.choice).collect();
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
    let features = vote.parts.iter().flat_map(|&part| &tally.ballot.evidence[part].0);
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
    let memory = &source.step.index.memory;
    let mut runs: Vec<&str> = sources().map(|(_, source)| source.run).collect();
    runs.sort_unstable();
    runs.dedup();
    let suggestion = Suggestion {
        action: action.clone(),
        node: control.map(|control| scene.controls[control].index),
        value: value.clone(),
        confidence,
        doubt,
        is_identified: sources().any(|(_, source)| source.is_own && source.identity > Identity::Guess),
        leads_to_write: memory.workflows[&workflow].may_write(),
        is_for_new_record: false,
        app: memory.app.clone(),
        description: memory.workflows[&workflow].description.clone(),
        workflow,
        step,
        run: source.run.to_owned(),
        routes: runs.len(),
        reasons: if settings.explains { reasons(tally, contender, settings) } else { Vec::new() },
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
