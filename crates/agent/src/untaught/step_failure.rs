//! Why one try at a step came to nothing.

use trodden_advice::ground::Miss;
use trodden_browser::Obstacle;

use crate::untaught::halt::OrHalt;

/// The page is as it was.
#[derive(PartialEq)]
pub enum StepFailure {
    Miss(Miss),
    Obstacle(Obstacle),
    /// The page may not be the one that the step is for.
    Doubt(String),
}

impl StepFailure {
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Miss(Miss::Absent | Miss::NoRecord))
    }

    /// Whether no element fits, or several do.
    pub fn is_unclear(&self) -> bool {
        self.is_missing() || matches!(self, Self::Miss(Miss::Tied(_)))
    }

    /// Whether another gesture may have to come first.
    pub fn is_unready(&self) -> bool {
        use Obstacle::{Covered, Disabled, Hidden, NotEditable};
        self.is_missing() || matches!(self, Self::Obstacle(Hidden | Covered(_) | NotEditable | Disabled))
    }
}

impl std::fmt::Display for StepFailure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Miss(miss) => miss.fmt(formatter),
            Self::Obstacle(obstacle) => obstacle.fmt(formatter),
            Self::Doubt(doubt) => doubt.fmt(formatter),
        }
    }
}

pub type Try<T> = OrHalt<Result<T, StepFailure>>;
