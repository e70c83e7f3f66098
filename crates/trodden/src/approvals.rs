//! Writes that wait for a person's yes. A yes is for those very writes, each once, and lasts a day.

use serde::{Deserialize, Serialize};
use trodden_page::text::{identifier, quote};
use trodden_store::{Entry, EntryHead, Reader};
use trodden_tool::Foreseen;

use crate::memory::now;
use crate::{Error, ErrorKind, Memory, Result};

const LIFE_SECONDS: i64 = 86_400;

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Approval {
    pub id: String,
    pub app: String,
    /// Who made the call.
    pub caller: String,
    /// Seconds since 1970.
    pub at: i64,
    /// Those that have not been sent yet.
    pub writes: Vec<Foreseen>,
    pub decision: Option<Decision>,
}

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Decision {
    pub is_yes: bool,
    pub by: String,
}

impl Entry for Approval {
    const KIND: &str = "approval";

    fn head(&self) -> EntryHead<'_> {
        EntryHead { id: &self.id, app: &self.app, at: self.at, ..EntryHead::default() }
    }
}

impl Approval {
    fn is_live(&self) -> bool {
        now() - self.at < LIFE_SECONDS
    }
}

/// The newest that has been answered, and has this write.
fn answered(reader: &Reader, digest: &str) -> Result<Option<Approval>> {
    let has_it = |own: &Approval| own.decision.is_some() && own.writes.iter().any(|write| write.digest == digest);
    Ok(reader.entries::<Approval>(None, usize::MAX)?.into_iter().filter(Approval::is_live).find(has_it))
}

#[doc(hidden)]
impl Memory {
    /// Puts writes before the tenant's people. The same writes that are asked for again are the same approval.
    pub fn ask_approval(&self, app: &str, caller: &str, writes: Vec<Foreseen>) -> Result<Approval> {
        let mask = |text: &str| self.secrets.mask_page_text(&Default::default(), text);
        let id = identifier('y', &writes.iter().map(|own| own.digest.as_str()).collect::<Vec<_>>());
        let writes = writes.iter().map(|own| own.masked(&mask)).collect();
        let approval =
            Approval { id, app: app.to_owned(), caller: caller.to_owned(), at: now(), writes, decision: None };
        let mut writer = self.writer()?;
        writer.delete_old_entries::<Approval>(now() - LIFE_SECONDS)?;
        if let Some(known) =
            writer.entry::<Approval>(&approval.id)?.filter(|known| known.writes.len() == approval.writes.len())
        {
            return Ok(known);
        }
        writer.set_entry(&approval)?;
        writer.commit()?;
        Ok(approval)
    }

    /// Those that nobody has answered, oldest first.
    pub fn waiting_approvals(&self) -> Result<Vec<Approval>> {
        let all = self.reader()?.entries::<Approval>(None, usize::MAX)?;
        Ok(all.into_iter().rev().filter(|own| own.is_live() && own.decision.is_none()).collect())
    }

    pub fn approval(&self, id: &str) -> Result<Option<Approval>> {
        Ok(self.reader()?.entry::<Approval>(id)?.filter(Approval::is_live))
    }

    /// An answer may be changed until its write has been sent.
    pub fn answer_approval(&self, id: &str, decision: Decision) -> Result<Approval> {
        let mut writer = self.writer()?;
        let Some(approval) = writer.entry::<Approval>(id)?.filter(Approval::is_live) else {
            let cause = format!("no call waits for the approval {}", quote(&trodden_page::text::shorten(id, 40)));
            return Err(Error::new(
                ErrorKind::NotFound,
                cause,
                "it has been sent or has lapsed; `trodden approve` lists those that wait",
            ));
        };
        let approval = Approval { decision: Some(decision), ..approval };
        writer.set_entry(&approval)?;
        writer.commit()?;
        Ok(approval)
    }

    /// What a person has said of a write.
    pub fn decision_on(&self, write: &Foreseen) -> Result<Option<Decision>> {
        Ok(answered(&self.reader()?, &write.digest)?.and_then(|own| own.decision))
    }

    /// The same for a write that is about to leave. A yes is used up by this.
    pub fn use_decision_on(&self, write: &Foreseen) -> Result<Option<Decision>> {
        let mut writer = self.writer()?;
        let Some(mut approval) = answered(&writer, &write.digest)? else { return Ok(None) };
        if let Some(at) = approval.writes.iter().position(|own| own.digest == write.digest)
            && approval.decision.as_ref().is_some_and(|own| own.is_yes)
        {
            approval.writes.remove(at);
            writer.set_entry(&approval)?;
            if approval.writes.is_empty() {
                writer.delete_entry::<Approval>(&approval.id)?;
            }
            writer.commit()?;
        }
        Ok(approval.decision)
    }
}
