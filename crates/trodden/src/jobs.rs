//! Calls that wait in the store until some server makes them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use trodden_page::text::quote;
use trodden_store::{Entry, EntryHead};

use crate::memory::now;
use crate::{Error, ErrorKind, Memory, Result};

/// How long a job is kept after its end.
const KEPT_SECONDS: i64 = 7 * 86_400;
/// How many of a tenant's jobs may be open.
const MAX_OPEN: usize = 10_000;

#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub key: String,
    /// It is new each time that the key is started.
    pub id: String,
    pub app: String,
    pub tool: String,
    /// Equal for equal calls.
    pub identity: String,
    /// When it was started, and before when it is not tried, in seconds since 1970.
    pub at: i64,
    pub not_before: i64,
    /// What a server needs to make the call, as JSON. It is dropped at the end.
    pub order: String,
    /// Whether that is encrypted, since it has a secret.
    pub is_sealed: bool,
    /// How often the call, or after its end the webhook, has been tried in vain.
    pub tries: u32,
    /// The approval that it waits for.
    pub approval: Option<String>,
    /// The webhook that has yet to hear of its end.
    pub webhook: Option<String>,
    /// The call's result or its error, as JSON without secrets.
    pub result: Option<Value>,
    pub error: Option<Value>,
}

impl Job {
    pub fn has_ended(&self) -> bool {
        self.result.is_some() || self.error.is_some()
    }
}

impl Entry for Job {
    const KIND: &str = "job";

    fn head(&self) -> EntryHead<'_> {
        let run = self.result.as_ref().and_then(|result| result["run"].as_str()).unwrap_or_default();
        EntryHead {
            id: &self.key,
            app: &self.app,
            run,
            at: self.at,
            is_open: !self.has_ended() || self.webhook.is_some(),
        }
    }
}

#[doc(hidden)]
impl Memory {
    /// Gives the job with its key, which may be an earlier one. One that has ended is begun anew if `may_redo` says so.
    pub fn add_job(&self, job: Job, may_redo: impl Fn(&Job) -> bool) -> Result<Job> {
        let is_sealed = job.is_sealed || self.secrets.mask_page_text(&Default::default(), &job.order) != job.order;
        let order = if is_sealed { self.seal(&job.key, &job.order)? } else { job.order.clone() };
        let (job, mut writer) = (Job { at: now(), is_sealed, order, ..job }, self.writer()?);
        match writer.entry::<Job>(&job.key)?.filter(|known| !(known.has_ended() && may_redo(known))) {
            Some(known) if known.identity == job.identity => return Ok(known),
            Some(_) => {
                let cause = format!("the key {} is that of another job", quote(&job.key));
                return Err(Error::new(ErrorKind::Conflict, cause, "give each request a key of its own"));
            }
            None if writer.count_open::<Job>()? >= MAX_OPEN => {
                let cause = format!("{MAX_OPEN} jobs of this tenant are waiting");
                return Err(Error::new(ErrorKind::Store, cause, "start it again when some have ended"));
            }
            None => {}
        }
        writer.delete_old_entries::<Job>(now() - KEPT_SECONDS)?;
        writer.set_entry(&job)?;
        writer.commit()?;
        Ok(job)
    }

    pub fn job(&self, key: &str) -> Result<Option<Job>> {
        Ok(self.reader()?.entry(key)?)
    }

    pub fn order_of(&self, job: &Job) -> Result<String> {
        if job.is_sealed { self.unseal(&job.key, &job.order) } else { Ok(job.order.clone()) }
    }

    /// Oldest first.
    pub fn open_jobs(&self, count: usize) -> Result<Vec<Job>> {
        Ok(self.reader()?.open_entries(count)?)
    }

    pub fn tenants_with_jobs(&self) -> Result<Vec<String>> {
        Ok(self.store.tenants_with_open::<Job>()?)
    }

    /// A job that has been forgotten or started anew meanwhile stays so.
    pub fn update_job(&self, job: &Job) -> Result<()> {
        let mut writer = self.writer()?;
        if writer.entry::<Job>(&job.key)?.is_some_and(|own| own.id == job.id) {
            writer.set_entry(job)?;
        }
        Ok(writer.commit()?)
    }
}
