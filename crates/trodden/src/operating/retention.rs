//! Keeping less: dropping old pages, and erasing a tenant.

use trodden_advice::Route;
use trodden_page::{Secrets, redact};

use crate::{Forgotten, Memory, Result};

/// How many runs one transaction changes, so that other writers get their turn.
const BATCH: usize = 50;

#[doc(hidden)]
impl Memory {
    /// Drops the pages and screenshots of the runs from before a time, in seconds since 1970, and gives their number.
    /// What was learned from them stays.
    pub fn drop_pages(&self, before: i64) -> Result<usize> {
        let ids = self.reader()?.runs_with_pages(before)?;
        ids.chunks(BATCH).try_for_each(|batch| self.drop_pages_of(batch))?;
        let mut writer = self.writer()?;
        writer.delete_old_entries::<crate::Job>(before)?;
        writer.delete_old_entries::<crate::Approval>(before)?;
        writer.commit()?;
        self.store.erase_remains()?;
        Ok(ids.len())
    }

    pub fn drop_pages_of(&self, runs: &[String]) -> Result<()> {
        let mut writer = self.writer()?;
        for id in runs {
            if let Some((run, route)) = writer.run(id)?.zip(writer.route(id)?) {
                let route = Route { bare: route.bare.or(Some(route.outcome.success)), ..route };
                writer.drop_pages(&redact(run.without_pages(), &Secrets::default())?, &route)?;
            }
        }
        Ok(writer.commit()?)
    }

    /// Erases all that this tenant has, its journal too, and revokes its tokens.
    pub fn erase_tenant(&self) -> Result<Forgotten> {
        let mut writer = self.writer()?;
        let apps = writer.app_counts()?;
        let sum = |count: fn(&trodden_store::AppCounts) -> usize| apps.iter().map(count).sum();
        writer.delete_tenant()?;
        writer.commit()?;
        self.store.erase_remains()?;
        Ok(Forgotten {
            runs: sum(|app| app.runs),
            workflows: sum(|app| app.workflows),
            intents: sum(|app| app.intents),
        })
    }

    /// Whether e-mail addresses, phone numbers and IBANs are masked in the pages that this tenant stores.
    pub fn masks_personal_data(&self) -> Result<bool> {
        Ok(self.reader()?.masks_personal_data()?)
    }

    pub fn mask_personal_data(&self, is_on: bool) -> Result<()> {
        let mut writer = self.writer()?;
        writer.mask_personal_data(is_on.then(crate::memory::now))?;
        Ok(writer.commit()?)
    }

    /// Keeps the picture of the page where a stored run stopped.
    pub fn keep_screenshot(&self, run: &str, picture: &[u8]) -> Result<()> {
        let mut writer = self.writer()?;
        writer.set_screenshot(run, picture)?;
        Ok(writer.commit()?)
    }
}
