//! Masking what an audit has found in a store, and making again what was learned from it.

use serde::Serialize;
use serde::de::DeserializeOwned;
use trodden_advice::{ItemId, ItemKind, Route};
use trodden_page::journal::{Attempt, mask_json};
use trodden_page::redact::mask_personal_data;
use trodden_page::{Run, redact};

use super::Leak;
use crate::revision::Edit;
use crate::{Error, ErrorKind, Memory, Result};

#[doc(hidden)]
impl Memory {
    /// Masks the records that [`Memory::audit`] has given.
    pub fn mask_leaks(&self, leaks: &[Leak]) -> Result<()> {
        for Leak { kind, stored_id: id, .. } in leaks {
            match *kind {
                "run" => self.mask_stored_run(id)?,
                "workflow" => self.mask_history(id)?,
                "tool" | "note" => self.mask_programs_and_notes()?,
                _ => {
                    let mut writer = self.writer()?;
                    if let Some(attempt) = writer.attempt(id)? {
                        writer.set_attempt(&self.masked(&attempt, &Run::default())?.masked(&self.secrets))?;
                    }
                    writer.commit()?;
                }
            }
        }
        Ok(self.store.erase_remains()?)
    }

    /// A record with each of its texts masked. `run` tells of secrets that only its pages mark as such.
    fn masked<T: Serialize + DeserializeOwned>(&self, record: &T, run: &Run) -> Result<T> {
        let masked = serde_json::to_value(record).and_then(|mut value| {
            mask_json(&mut value, &|text| self.secrets.mask_page_text(run, text));
            serde_json::from_value(value)
        });
        masked.map_err(|_| {
            Error::new(ErrorKind::Store, "a record can't be read once it is masked", "forget its run or its app")
        })
    }

    fn mask_stored_run(&self, id: &str) -> Result<()> {
        let writer = self.writer()?;
        let Some((stored, old)) = writer.run(id)?.zip(writer.route(id)?) else { return Ok(()) };
        let mut run = Run { verdicts: old.verdicts.clone(), ..stored.clone() };
        if writer.masks_personal_data()? {
            mask_personal_data(&mut run);
        }
        let run = redact(run, &self.secrets)?;
        if run.id() != id || Some(run.app()) != stored.app.as_deref() {
            return Err(Error::new(ErrorKind::Conflict, "a run's id or app holds a secret", "forget that run or app"));
        }
        let mut edit = Edit::begin(self, writer, run.app())?;
        let route = match old.bare {
            Some(_) => self.masked(&old, &Run::default())?,
            None => Route { digest: run.digest().to_owned(), ..old.clone() },
        };
        let new = Route { verdicts: run.verdicts().to_vec(), ..route }.again(&run);
        edit.writer.replace_run(&run, &new.digest)?;
        edit.replace_route(&old, &new)?;
        for attempt in edit.writer.attempts_of(run.app())?.into_iter().filter(|attempt| attempt.run() == Some(id)) {
            let attempt = Attempt { result: self.masked(&attempt.result, &stored)?, ..attempt };
            edit.writer.set_attempt(&attempt.masked(&self.secrets))?;
        }
        edit.commit()?;
        self.remove_screenshot(run.app(), id)
    }

    fn mask_programs_and_notes(&self) -> Result<()> {
        let mut writer = self.writer()?;
        for known in writer.apps()? {
            let notes = writer.notes(&known.app)?;
            writer.set_notes(&known.app, &notes, &self.secrets)?;
            for (name, stored) in writer.programs(&known.app)? {
                writer.set_program(&known.app, &name, &stored, &self.secrets)?;
            }
        }
        Ok(writer.commit()?)
    }

    fn mask_history(&self, id: &str) -> Result<()> {
        let writer = self.writer()?;
        let Some(app) = writer.app_of_workflow(id)? else { return Ok(()) };
        let mut edit = Edit::begin(self, writer, &app)?;
        if let Some(workflow) = edit.memory.workflows.get_mut(id) {
            workflow.history = self.masked(&workflow.history, &Run::default())?;
        }
        edit.rebuild(&[ItemId::new(ItemKind::Workflow, id)])?;
        edit.commit()
    }
}
