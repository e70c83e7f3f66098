//! Boosted trees that correct a step's share of the votes into the chance that it is right.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::signals::{Signal, Signals};

/// A step's log odds are `slope` times those of its share, plus `offset` and each tree's value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ranker {
    pub slope: f32,
    pub offset: f32,
    pub trees: Vec<Tree>,
}

/// A node's value, and its split unless it is a leaf.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tree(pub f32, #[serde(default, skip_serializing_if = "Option::is_none")] pub Option<Box<Split>>);

/// A signal and a bound, with the tree for values up to that bound and the one for those above it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Split(pub Signal, pub f32, pub Tree, pub Tree);

impl Tree {
    /// The leaf's value. `credit` hears what each split on the way has added.
    pub fn value(&self, signals: &Signals, credit: &mut impl FnMut(Signal, f32)) -> f32 {
        let Some(Split(signal, bound, low, high)) = self.1.as_deref() else { return self.0 };
        let next = if signals[*signal] <= *bound { low } else { high };
        credit(*signal, next.0 - self.0);
        next.value(signals, credit)
    }
}

impl Ranker {
    /// The example `fit` of the `trodden` crate writes its file.
    pub fn fitted() -> &'static Self {
        static FITTED: LazyLock<Ranker> = LazyLock::new(|| {
            serde_json::from_str(include_str!("ranker.json")).expect("the file is part of the program")
        });
        &FITTED
    }

    pub fn log_odds(&self, signals: &Signals) -> f32 {
        let trees: f32 = self.trees.iter().map(|tree| tree.value(signals, &mut |_, _| {})).sum();
        self.slope * signals[Signal::Odds] + self.offset + trees
    }

    /// What each signal has added to the log odds in the trees.
    pub(super) fn credits(&self, signals: &Signals) -> Signals {
        let mut credits = Signals::default();
        for tree in &self.trees {
            tree.value(signals, &mut |signal, added| credits[signal] += added);
        }
        credits
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ground::{Side, TABLE};
    use crate::suggest::SIGNALS;

    fn leaves(tree: &Tree) -> Vec<f32> {
        tree.1.as_deref().map_or(vec![tree.0], |Split(_, _, low, high)| [leaves(low), leaves(high)].concat())
    }

    #[test]
    fn no_weight_and_no_split_speaks_against_its_meaning() {
        for entry in TABLE.iter().filter(|entry| entry.side != Side::Either) {
            assert_eq!(entry.weight > 0.0, entry.side == Side::For, "{:?}", entry.feature);
        }
        let mut open: Vec<&Tree> = Ranker::fitted().trees.iter().collect();
        assert!(!open.is_empty());
        while let Some(tree) = open.pop() {
            let Some(Split(signal, _, low, high)) = tree.1.as_deref() else { continue };
            let is_below =
                |lower, upper| leaves(lower).iter().all(|own| leaves(upper).iter().all(|other| own <= other));
            match SIGNALS[*signal as usize].side {
                Side::For => assert!(is_below(low, high), "{signal:?}"),
                Side::Against => assert!(is_below(high, low), "{signal:?}"),
                Side::Either => {}
            }
            open.extend([low, high]);
        }
    }
}
