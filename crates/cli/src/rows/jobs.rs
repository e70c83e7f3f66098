//! The rows that are to be called, each with its key and with what keeps it in order.

use std::collections::HashMap;

use trodden::{Begun, Meant, Sheet, TypedCall, row_key};
use trodden_agent::{Preview, Status, result_under};
use trodden_page::text::plain;

use super::{Batch, Row};
use crate::failure::Result;

pub struct Job<'a> {
    /// The index of its row.
    pub at: usize,
    pub call: &'a TypedCall,
    /// It has none if calling it again can do no harm.
    pub key: Option<String>,
    /// The cells that name the record which it changes.
    pub record: Option<String>,
    /// Equal for equal rows.
    pub identity: &'a str,
}

pub struct Jobs<'a> {
    pub jobs: Vec<Job<'a>>,
    /// Nothing if the rows need no keys.
    pub begun: Option<Begun>,
}

fn is_number(record: &str) -> bool {
    record.trim_start_matches('#').parse::<u64>().is_ok()
}

impl Job<'_> {
    /// One record may be called by its name in one row, and by its number in another.
    pub fn may_share_record(&self, other: &Self) -> bool {
        self.record
            .as_deref()
            .zip(other.record.as_deref())
            .is_some_and(|(own, other)| own == other || is_number(own) != is_number(other))
    }
}

impl Jobs<'_> {
    /// For each job, the names by which it waits for earlier ones.
    pub fn turns(&self) -> Vec<Vec<String>> {
        let records = || self.jobs.iter().flat_map(|job| &job.record);
        let is_mixed = records().any(|own| is_number(own)) && !records().all(|own| is_number(own));
        let turns = |job: &Job| {
            [job.identity.to_owned()].into_iter().chain(job.record.clone()).chain(is_mixed.then(String::new)).collect()
        };
        self.jobs.iter().map(turns).collect()
    }
}

impl Batch<'_> {
    pub(super) fn app(&self) -> String {
        self.common.app.clone().unwrap_or_default()
    }

    fn record(&self, row: &Row) -> Option<String> {
        let named = self.parameters.iter().zip(&row.cells).filter(|(own, _)| own.names_record && self.tool.writes());
        let record: Vec<String> = named.map(|(_, cell)| plain(cell)).collect();
        (!record.is_empty()).then(|| record.join("\n"))
    }

    pub(super) fn jobs(&self, plans: &[Preview], is_dry: bool) -> Result<Jobs<'_>> {
        let job = |at: usize| {
            let (call, identity) = self.rows[at].call.as_ref().ok().filter(|_| plans[at].reason.is_none())?;
            Some(Job { at, call, key: None, record: self.record(&self.rows[at]), identity })
        };
        let mut jobs: Vec<Job> = (0..self.rows.len()).filter_map(job).collect();
        let is_by_state =
            !matches!(self.meant, Meant::Named(_)) && self.memory.only_sets_state(&self.app(), self.tool.name())?;
        if !self.tool.writes() || is_by_state || jobs.is_empty() {
            return Ok(Jobs { jobs, begun: None });
        }
        let sheet = self.sheet(&jobs);
        let (begun, mut seen) = (self.memory.begin_batch(&sheet, &self.meant, is_dry)?, HashMap::<&str, usize>::new());
        let (Begun::As(name) | Begun::Unclear(name)) = &begun;
        for job in &mut jobs {
            job.key =
                Some(row_key(name, job.identity, *seen.entry(job.identity).and_modify(|own| *own += 1).or_insert(1)));
        }
        Ok(Jobs { jobs, begun: Some(begun) })
    }

    fn sheet(&self, jobs: &[Job]) -> Sheet {
        Sheet {
            app: self.app(),
            file: self.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            user: self.common.username().cloned(),
            tool: self.tool.name().to_owned(),
            rows: jobs.iter().map(|job| (self.rows[job.at].line, job.identity.to_owned())).collect(),
        }
    }

    /// A mended row of a process goes on where the row that it was has stopped. One that may be another file's is left out.
    pub(super) fn carry_progress(&self, jobs: &mut Jobs, plans: &mut [Preview], is_dry: bool) -> Result<()> {
        let Some(Begun::As(batch)) = &jobs.begun else { return Ok(()) };
        let beginning = |job: &Job| match job.call {
            TypedCall::Program(call) if call.program.is_process() => {
                let (memory, request) = self.request(&self.rows[job.at], job.call);
                Some(trodden_agent::beginning(&memory, &request, call, job.key.as_ref()?))
            }
            _ => None,
        };
        let rows: Vec<_> = jobs.jobs.iter().filter_map(beginning).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let unclear = self.memory.carry_progress((&self.sheet(&jobs.jobs), batch, &self.meant), &rows, is_dry)?;
        for job in jobs.jobs.extract_if(.., |job| job.key.as_ref().is_some_and(|key| unclear.contains(key))) {
            let reason = "a row of another file has stopped after writing the same values; add --resume to go on with that, or --again to begin anew";
            plans[job.at].reason = Some(reason.to_owned());
        }
        Ok(())
    }

    /// Where it is unclear what is meant, no row is called. Each says what is known of it.
    pub(super) fn ask_which(&self, jobs: &Jobs, plans: &mut [Preview]) -> Result<bool> {
        if !matches!(jobs.begun, Some(Begun::Unclear(_))) {
            return Ok(false);
        }
        for job in &jobs.jobs {
            let known = match result_under(self.memory, job.key.as_deref().unwrap_or_default())? {
                Some((report, at)) if report.status == Status::Done => format!("an equal row was done at {at}"),
                Some((_, at)) => format!("an equal row may have been written at {at}"),
                None => "other rows of this file have been done before".to_owned(),
            };
            plans[job.at].reason =
                Some(format!("{known}; add --again to do every row, or --resume to do only those that are not done"));
        }
        Ok(true)
    }
}
