//! Secrets in the copies that upgrades have left. Only texts are replaced, so each copy stays in its own format.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::{Value, json};
use trodden_page::Run;
use trodden_page::journal::mask_json;
use trodden_store::Backup;

use super::Leak;
use super::audit::newly_masked;
use crate::{Memory, Result};

/// Each text of a value that its masked twin has otherwise.
fn note_changes(stored: &Value, masked: &Value, changes: &mut HashMap<String, String>) {
    match (stored, masked) {
        (Value::String(old), Value::String(new)) if !newly_masked(old, new).is_empty() => {
            changes.insert(old.clone(), new.clone());
        }
        (Value::Array(old), Value::Array(new)) => {
            old.iter().zip(new).for_each(|(old, new)| note_changes(old, new, changes))
        }
        (Value::Object(old), Value::Object(new)) => {
            old.iter().for_each(|(name, old)| note_changes(old, new.get(name).unwrap_or(old), changes));
        }
        _ => {}
    }
}

#[doc(hidden)]
impl Memory {
    /// The backups of the store at a place that hold secrets. With `masks`, they hold them no longer.
    pub fn audit_backups(&self, store: &Path, masks: bool) -> Result<Vec<Leak>> {
        let mut leaks = Vec::new();
        for backup in Backup::all_of(store) {
            let mut names = BTreeSet::new();
            backup.visit(&mut |stored| {
                let masked = self.masked_in_any_format(stored);
                let found = newly_masked(&stored.to_string(), &masked.to_string());
                let is_changed = masks && !found.is_empty();
                names.extend(found);
                is_changed.then_some(masked)
            })?;
            if !names.is_empty() {
                let (id, secrets) = (backup.path.display().to_string(), names.into_iter().collect());
                leaks.push(Leak { tenant: String::new(), kind: "backup", stored_id: id.clone(), id, secrets });
            }
        }
        Ok(leaks)
    }

    fn masked_in_any_format(&self, stored: &Value) -> Value {
        let (mut masked, mut changes) = (stored.clone(), HashMap::new());
        match serde_json::from_value::<Run>(stored.clone()).ok().filter(|_| stored.get("steps").is_some()) {
            Some(run) => {
                note_changes(&json!(run), &json!(self.secrets.mask_run(&run)), &mut changes);
                mask_json(&mut masked, &|text| changes.get(text).map_or(text, String::as_str).to_owned());
            }
            None => {
                let text = stored.to_string();
                if self.secrets.mask_page_text(&Run::default(), &text) != text {
                    mask_json(&mut masked, &|text| self.secrets.mask_page_text(&Run::default(), text));
                }
            }
        }
        masked
    }
}
