//! The closed set of things that the acting model may reply.

use serde::Deserialize;
use serde_json::{Map, Value};
use trodden_page::Action;
use trodden_page::text::shorten;

/// How many steps of one reply are taken, and how many characters of its notes are kept.
const MAX_MOVES: usize = 30;
const MAX_NOTES: usize = 4_000;

#[doc(hidden)]
#[derive(Debug, Deserialize)]
#[serde(try_from = "Reply")]
pub struct Choice {
    pub explanation: String,
    /// What the model wants to be told from now on, if that has changed.
    pub notes: Option<String>,
    /// At least one.
    pub moves: Vec<Move>,
    /// What the coach told the model.
    pub advice: Option<String>,
}

#[doc(hidden)]
#[derive(Debug, PartialEq)]
pub enum Move {
    /// `saves` is whether it is meant to change records, if the model says.
    Step {
        action: Action,
        reference: Option<String>,
        value: String,
        saves: Option<bool>,
    },
    Call {
        tool: String,
        arguments: Map<String, Value>,
    },
    Workflow {
        id: String,
        values: Vec<(String, String)>,
    },
    More(usize),
    Done(Option<String>),
    /// With the reason why the task needs no change.
    Nothing(String),
    Stop(String),
}

/// A small model may give its one step beside the explanation, and not in a list.
#[derive(Deserialize)]
struct Reply {
    #[serde(default, alias = "thought")]
    explanation: String,
    #[serde(default)]
    notes: Value,
    #[serde(default)]
    steps: Vec<Step>,
    #[serde(flatten)]
    only: Option<Step>,
}

#[derive(Deserialize)]
struct Step {
    action: String,
    #[serde(default)]
    r#ref: Value,
    #[serde(default)]
    value: Value,
    saves: Option<bool>,
}

pub(super) fn text(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| trodden_page::text::of_json(value))
}

impl TryFrom<Reply> for Choice {
    type Error = String;

    fn try_from(Reply { explanation, notes, mut steps, only }: Reply) -> Result<Self, String> {
        steps.extend(only.filter(|_| steps.is_empty()));
        if !(1..=MAX_MOVES).contains(&steps.len()) {
            return Err(format!("it needs 1 to {MAX_MOVES} `steps`"));
        }
        let moves = steps.into_iter().map(|step| step.into_move(&explanation)).collect::<Result<_, _>>()?;
        Ok(Self { explanation, notes: text(&notes).map(|notes| shorten(&notes, MAX_NOTES)), moves, advice: None })
    }
}

impl Step {
    fn into_move(self, explanation: &str) -> Result<Move, String> {
        let reference =
            text(&self.r#ref).map(|own| own.trim_matches(['[', ']', ' ']).to_owned()).filter(|own| !own.is_empty());
        let value = text(&self.value);
        let given = value.clone().filter(|value| !value.trim().is_empty());
        let object = || {
            serde_json::from_str::<Map<String, Value>>(given.as_deref().unwrap_or("{}"))
                .map_err(|_| "the `value` of a call or a workflow is a JSON object")
        };
        Ok(match Action::from(self.action) {
            Action::Other(name) => match name.as_str() {
                "done" => Move::Done(given),
                "nothing" => Move::Nothing(given.unwrap_or_else(|| explanation.to_owned())),
                "stop" => Move::Stop(given.unwrap_or_else(|| explanation.to_owned())),
                "more" => {
                    Move::More(given.and_then(|part| part.trim().parse().ok()).unwrap_or(1_usize).saturating_sub(1))
                }
                "call" => {
                    Move::Call { tool: reference.ok_or("a call's `ref` is its tool's name")?, arguments: object()? }
                }
                "workflow" => Move::Workflow {
                    id: reference.ok_or("a workflow's `ref` is its id")?,
                    values: object()?.into_iter().filter_map(|(name, value)| Some((name, text(&value)?))).collect(),
                },
                _ => return Err("an `action` is none of the listed ones".to_owned()),
            },
            Action::Upload => return Err("an `action` is none of the listed ones".to_owned()),
            action if action.needs_target() && reference.is_none() => return Err(format!("{action} needs a `ref`")),
            action @ (Action::Fill | Action::Select | Action::Press | Action::Goto | Action::Dialog)
                if value.is_none() =>
            {
                return Err(format!("{action} needs a `value`"));
            }
            action => {
                let reference = reference.filter(|_| action.needs_target() || action == Action::Press);
                Move::Step { action, reference, value: value.unwrap_or_default(), saves: self.saves }
            }
        })
    }
}
