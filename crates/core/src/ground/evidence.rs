//! Features with their strengths, and the weights that turn them into a score.

use super::weights::{Feature, TABLE};

macro_rules! table {
    ($($name:ident = $weight:literal, $words:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($name),* }

        /// Each feature with its weight and its meaning, in the order of the enum.
        pub const TABLE: &[(Feature, f32, &str)] = &[$((Feature::$name, $weight, $words)),*];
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
        Self(TABLE.iter().map(|&(_, weight, _)| weight).collect())
    }
}

impl Weights {
    pub fn score(&self, evidence: &Evidence) -> f32 {
        evidence.0.iter().map(|&(feature, strength)| self.0[feature as usize] * strength).sum()
    }
}
