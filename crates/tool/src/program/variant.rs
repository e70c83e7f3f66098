//! What one customer's form has besides the fields that a tool knows. It only adds, so the tool's file stays the same
//! for all of them.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Parameter, Program, Proof, Source, Step, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    /// The tool's name.
    pub variant_of: String,
    pub app: String,
    /// Further fields that may differ when the record is read again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub may_change: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: IndexMap<String, Parameter>,
    /// They are taken just before the step that sends the tool's first write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: Vec<Step>,
    /// Further fields of that write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields: IndexMap<String, Source>,
    /// What the record must show besides.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shows: IndexMap<String, Source>,
}

impl Program {
    /// Where a variant's steps go, and the write that gets its fields. A dialog belongs to the step that opens it.
    fn joint(&self) -> Option<(usize, String)> {
        let sender = self.first_sender()?;
        let write = self.steps[sender].sends.iter().find(|name| !self.writes[*name].optional)?;
        let opener =
            self.steps[..=sender].iter().rposition(|own| !matches!(own.action, Action::Dialog | Action::Prompt))?;
        let first_hover =
            self.steps[..opener].iter().rposition(|own| own.action != Action::Hover).map_or(0, |at| at + 1);
        Some((first_hover, write.clone()))
    }

    /// The place of the proof that compares the record's fields.
    pub(crate) fn proof_by_fields(&self) -> Option<usize> {
        self.proofs.iter().position(|proof| !proof.shows.is_empty())
    }
}

/// The entries of one table that another lacks.
fn beside<T: Clone>(all: &IndexMap<String, T>, known: &IndexMap<String, T>) -> IndexMap<String, T> {
    all.iter().filter(|(name, _)| !known.contains_key(*name)).map(|(name, own)| (name.clone(), own.clone())).collect()
}

impl Variant {
    /// The tool with these additions, or why they don't fit it.
    pub fn applied_to(&self, tool: &Program) -> Result<Program, String> {
        let (at, write) = tool.joint().ok_or("the tool has no write")?;
        let mut varied = tool.clone();
        let fields = varied.writes[&write].fields.get_or_insert_default();
        let parameter = self.parameters.keys().find(|name| tool.parameters.contains_key(*name));
        if let Some(name) = parameter.or(self.fields.keys().find(|name| fields.contains_key(*name))) {
            return Err(format!("the tool has {name} already"));
        }
        fields.extend(self.fields.clone());
        varied.parameters.extend(self.parameters.clone());
        varied.steps.splice(at..at, self.steps.clone());
        match tool.proof_by_fields() {
            Some(proof) => {
                varied.proofs[proof].shows.extend(beside(&self.shows, &tool.proofs[proof].shows));
                varied.proofs[proof].may_change.extend(self.may_change.clone());
            }
            None if self.shows.is_empty() => {}
            None => return Err("no proof of the tool has `shows`".to_owned()),
        }
        varied.check().map_err(|fault| fault.cause)?;
        Ok(varied)
    }

    /// The variant that makes one program of another, if there is one.
    pub fn between(tool: &Program, varied: &Program) -> Option<Self> {
        let ((at, write), count) = (tool.joint()?, varied.steps.len().checked_sub(tool.steps.len())?);
        let proof = |program: &Program| tool.proof_by_fields().and_then(|at| program.proofs.get(at).cloned());
        let (old, new): (Proof, Proof) = (proof(tool).unwrap_or_default(), proof(varied).unwrap_or_default());
        let variant = Self {
            variant_of: tool.tool.clone(),
            app: tool.app.clone(),
            may_change: new.may_change.into_iter().filter(|own| !old.may_change.contains(own)).collect(),
            parameters: beside(&varied.parameters, &tool.parameters),
            steps: varied.steps[at..at + count].to_vec(),
            fields: beside(varied.writes.get(&write)?.fields.as_ref()?, tool.writes[&write].fields.as_ref()?),
            shows: beside(&new.shows, &old.shows),
        };
        (variant.applied_to(tool).ok()? == *varied).then_some(variant)
    }

    /// The tool of which this variant makes a program, if there is one.
    pub fn taken_from(&self, varied: &Program) -> Option<Program> {
        let ((end, write), mut tool) = (varied.joint()?, varied.clone());
        tool.steps.drain(end.checked_sub(self.steps.len())?..end);
        tool.parameters = beside(&tool.parameters, &self.parameters);
        tool.writes[&write].fields = Some(beside(tool.writes[&write].fields.as_ref()?, &self.fields));
        if let Some(at) = tool.proof_by_fields() {
            tool.proofs[at].shows = beside(&tool.proofs[at].shows, &self.shows);
            tool.proofs[at].may_change.retain(|own| !self.may_change.contains(own));
        }
        (self.applied_to(&tool).ok()? == *varied).then_some(tool)
    }
}
