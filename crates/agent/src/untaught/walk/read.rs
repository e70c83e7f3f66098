//! What a clause brings back: values for its later steps, an answer, a list or a file.

use std::time::Instant;

use trodden_advice::ground::{Miss, row_key};
use trodden_advice::memory::requests::RequestKind;
use trodden_advice::memory::{Listing, Reading};
use trodden_advice::task::Entry;
use trodden_page::Snapshot;
use trodden_page::text::{quote, same_text};
use trodden_tool::StopKind;

use super::state::{Awaited, Walk};
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::step_failure::StepFailure;
use crate::untaught::tab::Tab;

fn unread(reading: &Reading) -> StepFailure {
    StepFailure::Doubt(format!("the page has no single value under {}", quote(&reading.label)))
}

impl Walk<'_, '_> {
    /// Reads the values that later steps take from this page.
    pub(super) fn carry_values(&mut self, call: usize) -> OrHalt {
        let clause = self.clause;
        for (at, step) in clause.steps.iter().enumerate() {
            if let Entry::Read { call: own, reading } = &step.entry
                && *own == call
            {
                let here = clause.steps.iter().position(|step| step.call == call);
                let awaited = Awaited {
                    step: Some(step),
                    previous: None,
                    record: None,
                    is_there: &|_| false,
                    sight: &|_| Vec::new(),
                    may_leave: false,
                };
                let value = self.persist(&awaited, |walk| {
                    let page = &walk.tab.page;
                    Ok(clause.doubt(here, page).map_or_else(
                        || clause.read(reading, page).ok_or_else(|| unread(reading)),
                        |doubt| Err(StepFailure::Doubt(doubt)),
                    ))
                })?;
                self.progress.carried.push((at, value));
            }
        }
        Ok(())
    }

    /// Waits until the page has fetched what the example's did, or else stays as it is.
    fn await_data(&mut self) -> OrHalt {
        let (tab, deadline) = (&mut *self.tab, Instant::now() + super::find::LIMIT);
        let has_come = |tab: &Tab, kind: &RequestKind| {
            tab.browser.caused().iter().any(|own| own.request.reply.is_some() && kind.has_address(&own.request))
        };
        while !self.clause.found.phrasing().fetches.iter().all(|kind| has_come(tab, kind)) {
            if Instant::now() > deadline || !tab.observe_change()? {
                let refusal = tab.guard.rules().refusals.first().cloned();
                return refusal.map_or(Ok(()), |refusal| {
                    stop(StopKind::Read, format!("the page's data has not come: {refusal}"))
                });
            }
        }
        Ok(())
    }

    pub(super) fn read_answer(&mut self) -> OrHalt<String> {
        let clause = self.clause;
        self.await_data()?;
        let reading = match (clause.readings().first().copied(), &clause.found.phrasing().listing) {
            (_, Some(listing)) => return self.read_list(listing),
            (Some(reading), None) => reading,
            (None, None) => {
                return stop(StopKind::Read, "memory knows the way to this page, but not where its answer is read");
            }
        };
        let record = reading.row.and_then(|row| clause.found.values[row].as_deref());
        let is_there = |page: &Snapshot| record.is_some_and(|record| page.lists(record));
        let sight = |page: &Snapshot| {
            let named = page
                .texts(0..page.nodes.len())
                .filter(|(_, text)| record.is_some_and(|record| same_text(text, record)));
            let mut rows: Vec<usize> = named.filter_map(|(node, _)| page.inside(node, &["row"])).collect();
            rows.dedup();
            rows.into_iter().map(|row| row_key(page, row + 1)).collect()
        };
        let awaited = Awaited {
            step: None,
            previous: clause.steps.last(),
            record,
            is_there: &is_there,
            sight: &sight,
            may_leave: true,
        };
        self.persist(&awaited, |walk| {
            let page = &walk.tab.page;
            Ok(match clause.answer(page) {
                _ if record.is_some() && !is_there(page) => Err(StepFailure::Miss(Miss::NoRecord)),
                Some(answer) => clause.doubt(None, page).map_or(Ok(answer), |doubt| Err(StepFailure::Doubt(doubt))),
                None => Err(unread(reading)),
            })
        })
    }

    /// The rows of all the list's pages, as JSON.
    fn read_list(&mut self, listing: &Listing) -> OrHalt<String> {
        let clause = self.clause;
        let awaited = Awaited {
            step: None,
            previous: clause.steps.last(),
            record: None,
            is_there: &|_| false,
            sight: &|_| Vec::new(),
            may_leave: false,
        };
        self.persist(&awaited, |walk| {
            let lacking = || {
                listing
                    .rows(&walk.tab.page)
                    .is_none()
                    .then(|| "the page has no single list like the example's".to_owned())
            };
            Ok(clause
                .doubt(None, &walk.tab.page)
                .or_else(lacking)
                .map_or(Ok(()), |doubt| Err(StepFailure::Doubt(doubt))))
        })?;
        // A list may be drawn before its rows have come.
        self.tab.observe_change()?;
        let (mut rows, mut is_broken) = (Vec::<Vec<String>>::new(), false);
        self.tab.go_through("all its rows", |page, overlaps| {
            let shown = listing.rows(page).unwrap_or_else(|| {
                is_broken = true;
                Vec::new()
            });
            let repeated =
                (0..=shown.len()).rev().find(|&count| overlaps && rows.ends_with(&shown[..count])).unwrap_or(0);
            rows.extend_from_slice(&shown[repeated..]);
            is_broken
        })?;
        if is_broken {
            stop(StopKind::Read, "a later page of the list is unlike the first")
        } else {
            let answer = listing.answer(rows);
            self.tab.found.rows = answer.as_array().cloned();
            Ok(answer.to_string())
        }
    }

    /// Waits for a download besides the `earlier` ones.
    pub(super) fn await_file(&mut self, earlier: usize) -> OrHalt {
        let tab = &mut *self.tab;
        if tab.browser.folder.is_none() {
            return stop(
                StopKind::Argument,
                "the task gives a file, and there is no folder for it; name one with --downloads",
            );
        }
        let deadline = Instant::now() + tab.request.patience.min(super::find::LIMIT);
        while !tab.browser.downloads()[earlier..].iter().any(|download| download.is_complete) {
            if Instant::now() > deadline {
                return stop(StopKind::Read, "no file was downloaded");
            }
            tab.observe_change()?;
        }
        Ok(())
    }
}
