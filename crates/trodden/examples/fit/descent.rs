//! Makes the recorded steps as likely as possible, by gradient descent with Adam.

use std::ops::RangeInclusive;

use trodden_advice::ground::{Feature, Side, TABLE, Weights};
use trodden_advice::suggest;

use crate::cases::{Case, Set};

const ROUNDS: i32 = 150;
const RATE: f32 = 0.08;
/// Each weight is pulled towards its value in the table, so that one that the runs say little about stays put.
const PULL: f32 = 3.0;
/// A feature with a side counts at least this much, so that it still breaks a tie.
const LEAST: f32 = 0.2;
/// The weights of markup are left as they are. A few hundred redesigned elements are too few to fit thirty weights.
const HELD: RangeInclusive<usize> = Feature::MarkupNameSame as usize..=Feature::Resized as usize;

pub fn fit(sets: &[Set], start: &Weights) -> Weights {
    let cases: Vec<(&Case, f32)> =
        sets.iter().flat_map(|set| set.cases.iter().map(|case| (case, set.weight * case.weight))).collect();
    let mut weights = start.clone();
    let (mut mean, mut variance) = (vec![0.0; start.0.len()], vec![0.0; start.0.len()]);
    for round in 1..=ROUNDS {
        let half = |offset: usize| gradient(cases.iter().skip(offset).step_by(2), &weights);
        let (even, odd) = std::thread::scope(|scope| {
            let other = scope.spawn(|| half(1));
            (half(0), other.join().expect("a gradient doesn't panic"))
        });
        for (index, weight) in weights.0.iter_mut().enumerate().filter(|(index, _)| !HELD.contains(index)) {
            let slope = even[index] + odd[index] - PULL * (*weight - start.0[index]);
            mean[index] = 0.9 * mean[index] + 0.1 * slope;
            variance[index] = 0.99 * variance[index] + 0.01 * slope * slope;
            let step = (mean[index] / (1.0 - 0.9_f32.powi(round)))
                / ((variance[index] / (1.0 - 0.99_f32.powi(round))).sqrt() + 1e-3);
            *weight += RATE * (1.0 - round as f32 / ROUNDS as f32 * 0.9) * step;
            *weight = match TABLE[index].side {
                Side::For => weight.max(LEAST),
                Side::Against => weight.min(-LEAST),
                Side::Either => *weight,
            };
        }
    }
    weights
}

fn shares(case: &Case, weights: &Weights) -> Vec<f32> {
    let scores: Vec<f32> = case.evidence.iter().map(|evidence| weights.score(evidence)).collect();
    suggest::shares(&scores, case.votes.iter().map(|(_, parts)| parts))
}

fn gradient<'a>(cases: impl Iterator<Item = &'a (&'a Case, f32)>, weights: &Weights) -> Vec<f32> {
    let mut gradient = vec![0.0; weights.0.len()];
    for (case, weight) in cases {
        let shares = shares(case, weights);
        let right: f32 = case
            .votes
            .iter()
            .zip(&shares)
            .filter(|((choice, _), _)| case.is_right[*choice])
            .map(|(_, share)| share)
            .sum();
        let mut pulls = vec![0.0; case.evidence.len()];
        for ((choice, parts), share) in case.votes.iter().zip(&shares) {
            let pull = if case.is_right[*choice] { share / right.max(1e-30) - share } else { -share };
            parts.iter().for_each(|&part| pulls[part] += pull * weight);
        }
        for (evidence, pull) in case.evidence.iter().zip(pulls) {
            evidence.0.iter().for_each(|&(feature, strength)| gradient[feature as usize] += pull * strength);
        }
    }
    gradient
}

/// Of the steps on an element, how often the likeliest step is the right one, in percent.
pub fn accuracy(set: &Set, weights: &Weights) -> f32 {
    let is_right = |case: &&Case| {
        let mut totals = vec![0.0; case.is_right.len()];
        let shares = shares(case, weights);
        case.votes.iter().zip(shares).for_each(|((choice, _), share)| totals[*choice] += share);
        case.steps
            .iter()
            .max_by(|&&left, &&right| f32::total_cmp(&totals[left], &totals[right]))
            .is_some_and(|&best| case.is_right[best])
    };
    let scored = || set.cases.iter().filter(|case| case.is_scored);
    100.0 * scored().filter(is_right).count() as f32 / scored().count().max(1) as f32
}
