//! Grows the ranker: gradient-boosted trees that keep to each signal's side, calibrated on apps that they haven't seen.

use trodden_advice::ground::Side;
use trodden_advice::suggest::{Ranker, SIGNALS, Signal, Signals, Split, Tree};

use crate::cases::{Case, Set};

const TREES: usize = 60;
const DEPTH: usize = 3;
const RATE: f32 = 0.2;
/// The trees begin with this much of the vote's log odds. Routes are much alike, so their votes overstate a lead.
const SLOPE: f32 = 0.6;
/// How many bounds are tried for a signal.
const BOUNDS: usize = 24;
/// Added to a node's curvature, which shrinks the values of small nodes. No leaf has less than this of its own.
const DAMPING: f32 = 10.0;
const FOLDS: u64 = 5;

struct Row<'a> {
    signals: &'a Signals,
    is_right: bool,
    weight: f32,
    /// For each signal in use, how many of its bounds the row is above.
    bins: Vec<u8>,
    log_odds: f32,
}

/// The slope and the curvature of the likelihood, summed over rows.
#[derive(Clone, Copy, Default)]
struct Pull(f32, f32);

impl Pull {
    fn of(log_odds: f32, is_right: bool, weight: f32) -> Self {
        let chance = chance(log_odds);
        Self(weight * (f32::from(is_right) - chance), weight * chance * (1.0 - chance))
    }

    fn and(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }

    fn best_value(self, (least, most): (f32, f32)) -> f32 {
        (self.0 / (self.1 + DAMPING)).clamp(least, most)
    }

    fn gain(self, value: f32) -> f32 {
        value * self.0 - value * value * (self.1 + DAMPING) / 2.0
    }
}

fn chance(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// No leaf's value leaves `range`, which is how a split's side holds for all the splits below it.
fn grow(rows: &[(&Row, Pull)], bounds: &[(Signal, Vec<f32>)], depth: usize, range: (f32, f32)) -> Tree {
    let all = rows.iter().fold(Pull::default(), |sum, (_, pull)| sum.and(*pull));
    let value = all.best_value(range);
    let (mut best_gain, mut best) = (all.gain(value) + 1.0, None);
    for (column, (signal, own)) in bounds.iter().enumerate().filter(|_| depth > 0) {
        let (side, mut bins, mut low) =
            (SIGNALS[*signal as usize].side, [Pull::default(); BOUNDS + 1], Pull::default());
        for (row, pull) in rows {
            let bin = &mut bins[usize::from(row.bins[column])];
            *bin = bin.and(*pull);
        }
        for (bin, &bound) in bins.into_iter().zip(own) {
            low = low.and(bin);
            let high = Pull(all.0 - low.0, all.1 - low.1);
            let (below, above) = (low.best_value(range), high.best_value(range));
            let (gain, middle) = (low.gain(below) + high.gain(above), (below + above) / 2.0);
            let ranges = match side {
                _ if gain <= best_gain || low.1.min(high.1) < DAMPING => continue,
                Side::For if below < above => ((range.0, middle), (middle, range.1)),
                Side::Against if below > above => ((middle, range.1), (range.0, middle)),
                Side::Either => (range, range),
                _ => continue,
            };
            (best_gain, best) = (gain, Some((*signal, bound, ranges)));
        }
    }
    let split = best.map(|(signal, bound, ranges)| {
        let (low, high): (Vec<_>, Vec<_>) = rows.iter().partition(|(row, _)| row.signals[signal] <= bound);
        Box::new(Split(
            signal,
            bound,
            grow(&low, bounds, depth - 1, ranges.0),
            grow(&high, bounds, depth - 1, ranges.1),
        ))
    });
    Tree(RATE * value, split)
}

fn rounded(value: f32) -> f32 {
    (value * 1000.0).round() / 1000.0
}

fn boost(sets: &[Set], signals: &[Signal], takes: impl Fn(&Case) -> bool) -> Ranker {
    let mut rows = Vec::new();
    for (set, case) in
        sets.iter().flat_map(|set| set.cases.iter().filter(|case| takes(case)).map(move |case| (set, case)))
    {
        rows.extend(case.contenders.iter().map(|(signals, is_right)| Row {
            signals,
            is_right: *is_right,
            weight: set.weight * case.weight,
            bins: Vec::new(),
            log_odds: SLOPE * signals[Signal::Odds],
        }));
    }
    let bounds_of = |&signal: &Signal| {
        // Most rows are plainly wrong, and their values would crowd out those at which a choice is made.
        let mut values: Vec<f32> =
            rows.iter().filter(|row| row.log_odds > -2.0).map(|row| row.signals[signal]).collect();
        values.sort_by(f32::total_cmp);
        let mut bounds: Vec<f32> = (0..BOUNDS).map(|at| rounded(values[at * values.len() / BOUNDS] + 0.001)).collect();
        bounds.dedup();
        (signal, bounds)
    };
    let bounds: Vec<(Signal, Vec<f32>)> = signals.iter().map(bounds_of).collect();
    for row in &mut rows {
        let bin = |(signal, own): &(Signal, Vec<f32>)| own.partition_point(|&bound| bound < row.signals[*signal]) as u8;
        row.bins = bounds.iter().map(bin).collect();
    }
    let next_tree = |_| {
        let pulls: Vec<_> = rows.iter().map(|row| (row, Pull::of(row.log_odds, row.is_right, row.weight))).collect();
        let tree = grow(&pulls, &bounds, DEPTH, (f32::MIN, f32::MAX));
        rows.iter_mut().for_each(|row| row.log_odds += tree.value(row.signals, &mut |_, _| {}));
        tree
    };
    Ranker { slope: SLOPE, offset: 0.0, trees: (0..TREES).map(next_tree).collect() }
}

/// A case's first step, by trees that have seen no run of its app.
struct Choice<'a> {
    case: &'a Case,
    log_odds: f32,
    is_right: bool,
}

/// Each set's choices on held-out apps.
pub struct Trial<'a>(Vec<(&'a Set, Vec<Choice<'a>>)>);

impl<'a> Trial<'a> {
    pub fn new(sets: &'a [Set], signals: &[Signal]) -> Self {
        let rankers: Vec<Ranker> = std::thread::scope(|scope| {
            let without = |fold| scope.spawn(move || boost(sets, signals, |case| case.app % FOLDS != fold));
            let threads: Vec<_> = (0..FOLDS).map(without).collect();
            threads.into_iter().map(|thread| thread.join().expect("boosting doesn't panic")).collect()
        });
        let choose = |case: &'a Case| {
            let ranker = &rankers[(case.app % FOLDS) as usize];
            let rated = case.contenders.iter().rev().map(|(signals, is_right)| (ranker.log_odds(signals), *is_right));
            let (log_odds, is_right) = rated.max_by(|left, right| left.0.total_cmp(&right.0))?;
            Some(Choice { case, log_odds, is_right })
        };
        Self(sets.iter().map(|set| (set, set.cases.iter().filter_map(choose).collect())).collect())
    }

    fn weighted(&self) -> impl Iterator<Item = (&Choice<'a>, f32)> {
        self.0.iter().flat_map(|(set, choices)| choices.iter().map(|own| (own, set.weight * own.case.weight)))
    }

    /// The slope and the offset that make these log odds true.
    fn calibration(&self) -> (f32, f32) {
        let (mut slope, mut offset) = (1.0, 0.0);
        for _ in 0..50 {
            let sum = |factor: &dyn Fn(f32) -> f32, (slope, offset): (f32, f32)| {
                self.weighted().fold(Pull::default(), |sum, (own, weight)| {
                    let (pull, factor) =
                        (Pull::of(slope * own.log_odds + offset, own.is_right, weight), factor(own.log_odds));
                    sum.and(Pull(pull.0 * factor, pull.1 * factor * factor))
                })
            };
            slope += sum(&|log_odds| log_odds, (slope, offset)).best_value((-1.0, 1.0));
            offset += sum(&|_| 1.0, (slope, offset)).best_value((-1.0, 1.0));
        }
        (slope, offset)
    }

    /// For each set: the steps right, and at each confidence the steps above it and their precision.
    pub fn report(&self, confidences: &[f32]) -> String {
        let (slope, offset) = self.calibration();
        let percent = |part: usize, whole: usize| 100.0 * part as f32 / whole.max(1) as f32;
        let of_set = |(set, choices): &(&Set, Vec<Choice>)| {
            let steps = set.cases.iter().filter(|case| case.is_scored).count();
            let above = |least: f32| {
                let own =
                    choices.iter().filter(|own| own.case.is_scored && chance(slope * own.log_odds + offset) >= least);
                (own.clone().count(), own.filter(|own| own.is_right).count())
            };
            let at = |&least: &f32| {
                let (count, right) = above(least);
                format!(", from {least}: {:.1} at {:.1}", percent(count, steps), percent(right, count))
            };
            format!("right {:.1}{}", percent(above(0.0).1, steps), confidences.iter().map(at).collect::<String>())
        };
        self.0.iter().map(of_set).collect::<Vec<_>>().join(" | ")
    }

    /// How surprising the right steps are to the held-out trees' first choices: the weighted log loss.
    pub fn loss(&self) -> f32 {
        let loss = |own: &Choice| if own.is_right { -own.log_odds } else { own.log_odds }.exp().ln_1p();
        self.weighted().map(|(own, weight)| weight * loss(own)).sum()
    }
}

/// The trees for all the sets, with a trial's calibration.
pub fn fit(sets: &[Set], signals: &[Signal], trial: &Trial) -> Ranker {
    fn scaled(Tree(value, split): Tree, factor: f32) -> Tree {
        let scale =
            |split: Box<Split>| Box::new(Split(split.0, split.1, scaled(split.2, factor), scaled(split.3, factor)));
        Tree(rounded(value * factor), split.map(scale))
    }
    let (slope, offset) = trial.calibration();
    let trees = boost(sets, signals, |_| true).trees.into_iter().map(|tree| scaled(tree, slope)).collect();
    Ranker { slope: rounded(SLOPE * slope), offset: rounded(offset), trees }
}
