//! What the ranker knows of a step. Each signal is a share, a score or a position, so none depends on a language.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::ground::Side;

/// A signal, with what an explanation says when it has spoken for a step and against one.
pub struct Meaning {
    pub signal: Signal,
    pub side: Side,
    pub reason: &'static str,
    pub doubt: &'static str,
}

macro_rules! signals {
    ($($name:ident: $side:ident, $reason:literal, $doubt:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Signal { $($name),* }

        /// In the order of the enum.
        pub const SIGNALS: &[Meaning] =
            &[$(Meaning { signal: Signal::$name, side: Side::$side, reason: $reason, doubt: $doubt }),*];
    };
}

signals! {
    // The vote
    Odds: For, "it has a large share of the votes", "it has a small share of the votes";
    RivalShare: Against, "no other step has a large share", "another step has a large share";
    Agreement: For, "the routes agree on it", "the routes don't agree on it";
    NearestBacker: For, "a very similar task votes for it", "no very similar task votes for it";
    BestVote: For, "its best vote is strong", "its best vote is weak";
    Identified: For, "its element has the wanted name", "its element is a guess";
    ByMarkup: For, "its element's markup was compared", "its element has no markup to compare";
    // The app's habits
    UsualAfterLast: For, "it is what runs usually do at this point", "runs usually do something else at this point";
    UsualKind: For, "this kind of step usually comes next", "this kind of step seldom comes next";

    // The page
    Direction: For, "it comes after the last step's element", "it doesn't come after the last step's element";
    Depth: Either, "its place on the page is a likely one", "its place on the page is an unlikely one";
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Signals([f32; SIGNALS.len()]);

impl Index<Signal> for Signals {
    type Output = f32;

    fn index(&self, signal: Signal) -> &f32 {
        &self.0[signal as usize]
    }
}

impl IndexMut<Signal> for Signals {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}
