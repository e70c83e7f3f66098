//! Features with their strengths, and the weights that turn them into a score.

use super::weights::{Feature, TABLE};

/// Whom more of something may speak for. Fitting keeps to it, so no explanation says the opposite of what counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    For,
    Against,
    Either,
}

pub struct Entry {
    pub feature: Feature,
    pub side: Side,
    pub weight: f32,
    pub words: &'static str,
}

macro_rules! table {
    ($($name:ident: $side:ident = $weight:literal, $words:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($name),* }

        /// In the order of the enum.
        pub const TABLE: &[super::evidence::Entry] = &[$(
            super::evidence::Entry { feature: Feature::$name, side: super::Side::$side, weight: $weight, words: $words }
        ),*];
    };
}
pub(super) use table;

/// What speaks for or against something. A feature that is absent has strength 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence(pub Vec<(Feature, f32)>);

impl Evidence {
    pub fn add(&mut self, feature: Feature, strength: f32) {
        if strength != 0.0 {
            self.0.push((feature, strength));
        }
    }

    pub fn note(&mut self, feature: Feature, holds: bool) {
        self.add(feature, f32::from(u8::from(holds)));
    }
}

/// One weight for each feature.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights(pub Vec<f32>);

impl Default for Weights {
    fn default() -> Self {
        Self(TABLE.iter().map(|entry| entry.weight).collect())
    }
}

impl Weights {
    pub fn score(&self, evidence: &Evidence) -> f32 {
        evidence.0.iter().map(|&(feature, strength)| self.0[feature as usize] * strength).sum()
    }
}
