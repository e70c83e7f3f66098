//! The journal: what an attempt at a task has written, kept so that nothing is written twice.

use serde::{Deserialize, Serialize};

use crate::redact::Secrets;

/// One attempt at a task. Requests with the same key are the same attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub key: String,
    /// Whether the caller chose the key, and so may ask again.
    pub is_keyed: bool,
    pub app: String,
    pub task: String,
    /// For calls of tools, what stays equal however they are said or their tools are renamed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub calls: String,
    /// Stands for the origin and the user.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub place: String,
    /// Seconds since 1970.
    pub at: i64,
    pub writes: Vec<Write>,
    /// How it ended, as the caller was told.
    pub result: Option<serde_json::Value>,
    /// Whether its run has been forgotten. Then only its key is left, and hashes of its writes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_forgotten: bool,
}

/// The write of one clause of a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Write {
    pub clause: usize,
    /// Equal for the same workflow with the same values.
    pub signature: String,
    pub description: String,
    /// Whether a model chose it, so that it is no clause of the task.
    #[serde(default)]
    pub is_free: bool,
    /// False from just before it is sent until its result has been seen.
    pub is_confirmed: bool,
}

/// An attempt without secrets. Only [`Attempt::masked`] makes one.
pub struct Masked(Attempt);

impl Attempt {
    pub fn is_unresolved(&self) -> bool {
        self.writes.iter().any(|write| !write.is_confirmed)
    }

    /// Confirms the write whose result was never seen, or takes it out.
    pub fn settle(&mut self, was_made: bool) {
        self.writes.retain(|write| write.is_confirmed || was_made);
        self.writes.iter_mut().for_each(|write| write.is_confirmed = true);
    }

    /// The id of its stored run.
    pub fn run(&self) -> Option<&str> {
        self.result.as_ref()?["run"].as_str()
    }

    /// What must be left of it so that nothing is written twice; nothing if it wrote nothing.
    pub fn forgotten(&self) -> Option<Self> {
        let blank = |write: &Write| Write { description: "a write of a forgotten task".to_owned(), ..write.clone() };
        (!self.writes.is_empty()).then(|| Self {
            key: self.key.clone(),
            is_keyed: self.is_keyed,
            app: if self.is_unresolved() { self.app.clone() } else { String::new() },
            at: self.at,
            writes: self.writes.iter().map(blank).collect(),
            is_forgotten: true,
            ..Self::default()
        })
    }

    pub fn masked(&self, secrets: &Secrets) -> Masked {
        let mut attempt = self.clone();
        let descriptions = attempt.writes.iter_mut().map(|write| &mut write.description);
        descriptions.chain([&mut attempt.task]).for_each(|text| *text = secrets.mask(text));
        // Pages are kept with runs alone, where they can be dropped and forgotten.
        if let Some(tree) = attempt.result.as_mut().and_then(|result| result.pointer_mut("/page/tree")) {
            *tree = "".into();
        }
        attempt.result.iter_mut().for_each(|result| mask_json(result, &|text| secrets.mask(text)));
        Masked(attempt)
    }
}

/// Masks every text of a JSON value.
pub fn mask_json(value: &mut serde_json::Value, mask: &impl Fn(&str) -> String) {
    match value {
        serde_json::Value::String(text) => *text = mask(text),
        serde_json::Value::Array(items) => items.iter_mut().for_each(|item| mask_json(item, mask)),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(|field| mask_json(field, mask)),
        _ => {}
    }
}

impl Masked {
    pub fn attempt(&self) -> &Attempt {
        &self.0
    }
}
