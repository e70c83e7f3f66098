//! A workflow's history, and a person's word on it: approving, retiring and restoring.

use serde::Serialize;
use trodden_advice::memory::{Change, Event, Mend, Repair, Step, Version};
use trodden_advice::{AppMemory, Workflow};
use trodden_page::text::quote;

use crate::memory::now;
use crate::revision::Edit;
use crate::{Error, ErrorKind, Memory, Result, WorkflowSummary};

/// One thing that has happened to a workflow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HistoryEntry {
    /// `learned`, `healed`, `edited`, `restored`, `approved`, `retired`, `verified` or `broken`.
    pub event: String,
    /// When, in RFC 3339. Learning has no single time.
    pub at: Option<String>,
    /// The number of the version that it made, from 1.
    pub version: Option<usize>,
    /// The run that healed it.
    pub run: Option<String>,
    /// What changed, in words.
    pub changes: Vec<String>,
    /// The steps of that version, in words.
    pub steps: Vec<String>,
}

impl Memory {
    /// What has happened to a workflow, oldest first.
    pub fn history(&self, workflow: &str) -> Result<Vec<HistoryEntry>> {
        let (index, id) = self.find_workflow(&self.reader()?, workflow)?;
        let workflow = &index.memory.workflows[&id];
        let versions = workflow.versions();
        let entry = |event: &str, at: Option<i64>, version: Option<usize>| HistoryEntry {
            event: event.to_owned(),
            at: at.and_then(|at| jiff::Timestamp::from_second(at).ok()).map(|at| at.to_string()),
            version,
            run: None,
            changes: Vec::new(),
            steps: version
                .iter()
                .flat_map(|number| &versions[number - 1].steps)
                .map(|step| workflow.step_text(step))
                .collect(),
        };
        let source = workflow.borrowed_from.iter().map(|app| format!("made after a workflow of the app {app:?}"));
        let mut entries = vec![HistoryEntry { changes: source.collect(), ..entry("learned", None, Some(1)) }];
        let mut number = 1;
        for Change { at, deed } in &workflow.history {
            let earlier = &versions[number - 1];
            number += usize::from(deed.makes_version());
            let entry = |event| entry(event, Some(*at), deed.makes_version().then_some(number));
            entries.push(match deed {
                Event::Healed { run, repairs } => HistoryEntry {
                    run: Some(run.clone()),
                    changes: repairs.iter().filter_map(|repair| repair_text(workflow, earlier, repair)).collect(),
                    ..entry("healed")
                },
                Event::Edited(version) => {
                    HistoryEntry { changes: edit_texts(workflow, earlier, version), ..entry("edited") }
                }
                Event::Restored(old, _) => {
                    HistoryEntry { changes: vec![format!("as version {old}")], ..entry("restored") }
                }
                Event::Approved => entry("approved"),
                Event::Retired => entry("retired"),
                Event::Verified(holds) => entry(if *holds { "verified" } else { "broken" }),
            });
        }
        Ok(entries)
    }

    /// Makes a workflow trusted on a person's word, with those that it calls. It brings back a stale or retired
    /// one. One that it calls and that is retired must be approved by itself first.
    pub fn approve(&self, workflow: &str) -> Result<WorkflowSummary> {
        self.amend(workflow, |memory, workflow| {
            if let Some(retired) = memory.callees(workflow).find(|callee| callee.status() == crate::Status::Retired) {
                return Err(Error::new(
                    ErrorKind::Conflict,
                    format!("it calls {} ({}), which is retired", retired.id, retired.description),
                    format!("approve {} first, which brings it back for every task that uses it", retired.id),
                ));
            }
            let ids = workflow.calls.iter().map(|call| &call.workflow).chain([&workflow.id]);
            Ok(ids.map(|id| (id.clone(), Event::Approved)).collect())
        })
    }

    /// Takes a workflow out of use until it is approved, whatever runs show it meanwhile. The workflows that it
    /// calls stay in use for other tasks.
    pub fn retire(&self, workflow: &str) -> Result<WorkflowSummary> {
        self.amend(workflow, |_, workflow| Ok(vec![(workflow.id.clone(), Event::Retired)]))
    }

    /// Makes a new version of a workflow that is the same as an earlier one.
    pub fn restore(&self, workflow: &str, version: usize) -> Result<WorkflowSummary> {
        self.amend(workflow, |_, workflow| {
            let versions = workflow.versions();
            let old = version.checked_sub(1).and_then(|index| versions.get(index)).ok_or_else(|| {
                let hint = format!("its history has the versions 1 to {}", versions.len());
                Error::new(ErrorKind::NotFound, format!("the workflow has no version {version}"), hint)
            })?;
            Ok(vec![(workflow.id.clone(), Event::Restored(version, old.clone()))])
        })
    }

    /// Keeps the result of walking a workflow up to its write, where that changes its health.
    #[doc(hidden)]
    pub fn note_verification(&self, workflow: &str, holds: bool) -> Result<WorkflowSummary> {
        self.amend(workflow, |_, workflow| {
            let is_news = if holds { !workflow.misses.is_empty() } else { workflow.status() != crate::Status::Stale };
            Ok(is_news.then(|| (workflow.id.clone(), Event::Verified(holds))).into_iter().collect())
        })
    }

    /// Adds to the histories of a workflow and its callees, from the workflow as it is under the store's lock.
    pub(crate) fn amend(
        &self,
        workflow: &str,
        deeds: impl FnOnce(&AppMemory, &Workflow) -> Result<Vec<(String, Event)>>,
    ) -> Result<WorkflowSummary> {
        let writer = self.writer()?;
        let (index, id) = self.find_workflow(&writer, workflow)?;
        let deeds = deeds(&index.memory, &index.memory.workflows[&id])?;
        if deeds.is_empty() {
            return Ok(WorkflowSummary::of(&index.memory, &index.memory.workflows[&id]));
        }
        let mut edit = Edit::begin(self, writer, &index.memory.app)?;
        for (id, deed) in deeds {
            if !deed.is_ruling() {
                crate::programs::drop_completions(&mut edit.writer, &index.memory, Some(&id))?;
            }
            // A run may be dated ahead of this clock, and a person's word must still come after it.
            let known = edit.memory.workflows.get(&id).into_iter();
            let latest =
                known.flat_map(|known| known.history.iter().map(|change| change.at).chain(known.misses.clone()));
            let at = latest.fold(now(), i64::max);
            edit.change(&id, Change { at, deed });
        }
        let summary = WorkflowSummary::of(&edit.memory, &edit.memory.workflows[&id]);
        edit.commit().map(|()| summary)
    }
}

/// What an edit changed that the words of its steps don't show.
fn edit_texts(workflow: &Workflow, old: &Version, new: &Version) -> Vec<String> {
    let mut texts = Vec::new();
    if old.title != new.title {
        texts.push(
            new.title.as_ref().map_or_else(
                || "named after its steps again".to_owned(),
                |title| format!("renamed to {}", quote(title)),
            ),
        );
    }
    for (number, step) in (1..).zip(&new.steps) {
        let is_same = |own: &&Step| workflow.step_text(own) == workflow.step_text(step);
        // A step that reads like no earlier one is the one whose place it has, if that one is gone.
        let is_gone = |own: &&Step| new.steps.iter().all(|other| workflow.step_text(other) != workflow.step_text(own));
        let in_place = old.steps.get(number - 1);
        let Some(earlier) =
            in_place.filter(is_same).or_else(|| old.steps.iter().find(is_same)).or(in_place.filter(is_gone))
        else {
            continue;
        };
        let marks = |step: &Step| [("writes", step.effect.may_write()), ("optional", step.is_optional)];
        for ((mark, was), (_, is)) in marks(earlier).into_iter().zip(marks(step)) {
            let news = if is { "now" } else { "no longer" };
            texts.extend((was != is).then(|| format!("step {number} is {news} marked {}", quote(mark))));
        }
        let section = |step: &Step| step.target.as_ref().map(|target| target.section.clone()).unwrap_or_default();
        match section(step) {
            own if own == section(earlier) => {}
            own if own.is_empty() => texts.push(format!("step {number} looks in any section")),
            own => texts.push(format!("step {number} looks in the section {}", quote(&own))),
        }
    }
    texts
}

fn repair_text(workflow: &Workflow, earlier: &Version, Repair { step, mend }: &Repair) -> Option<String> {
    let old = earlier.steps.get(*step)?.target.as_ref()?;
    let news = match mend {
        Mend::Changed(target) => {
            format!(
                "is now {}",
                workflow.target_text(&trodden_advice::memory::Target { row: old.row, ..target.clone() })
            )
        }
        Mend::Behind(opener) => format!("is behind {}", workflow.target_text(opener)),
        Mend::Gone => "is gone".to_owned(),
    };
    Some(format!("step {}: {} {news}", step + 1, workflow.target_text(old)))
}
