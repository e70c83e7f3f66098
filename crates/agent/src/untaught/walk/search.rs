//! Bounded searches that write nothing: for a record in the rest of its list, and for a control behind a menu, a
//! tab or a disclosure.

use trodden_advice::ground::remedies;
use trodden_advice::task::BoundStep;
use trodden_page::address::Address;
use trodden_page::run::{RepairKind, RunRepair};
use trodden_page::text::quote;
use trodden_page::{Action, Snapshot};
use trodden_tool::StopKind;

use super::state::{Awaited, Walk};
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::tab::Tab;
use crate::untaught::tab::lists::Sight;

const MAX_MENUS: usize = 6;
const MAX_TABS: usize = 8;

type Test<'a> = &'a dyn Fn(&Snapshot) -> bool;

impl Tab<'_> {
    /// Notes a repair. `taken` is the run's step on the element, from 1, and `element` is that element in words.
    pub fn repair(&mut self, step: &BoundStep, kind: RepairKind, taken: Option<usize>, element: &str) {
        let news = match kind {
            RepairKind::Changed => format!("is now {element}"),
            RepairKind::Behind => format!("is behind {element}"),
            RepairKind::Gone => "is gone".to_owned(),
        };
        let words = self.mask(&format!("{} {news}", step.target_in_words()));
        let repair = RunRepair { workflow: step.workflow.id.clone(), step: step.index + 1, kind, taken };
        let is_same = |(other, _): &(RunRepair, String)| RunRepair { taken, ..other.clone() } == repair;
        match self.mending.repairs.iter().position(is_same) {
            Some(known) => drop(self.mending.repairs.remove(known)),
            None => self.supervisor.note(&format!("Healing: {words}")),
        }
        self.mending.repairs.push((repair, words));
    }
}

impl Walk<'_, '_> {
    pub fn search(&mut self, awaited: &Awaited) -> OrHalt<bool> {
        let is_list = awaited.may_leave
            && awaited.step.is_none_or(|step| self.clause.is_like(&self.clause.call(step).pattern, &self.tab.page));
        // A page that draws itself again folds up what the last step opened.
        let opener = awaited
            .previous
            .filter(|step| !step.writes && !step.edits())
            .and_then(|step| self.clause.locate(step, &self.tab.page, None).ok());
        // One that isn't ready yet may let a click pass without opening its dialog.
        let lacks_dialog = self.tab.page.dialog().is_none()
            && awaited.step.is_some_and(|step| step.index == 0 && step.workflow.before.dialog.is_some());
        if opener.is_some_and(|node| self.tab.page.nodes[node].state.expanded.map_or(lacks_dialog, |is_open| !is_open))
        {
            return self.tab.explore(Action::Click, opener, "", ", to open it again");
        }
        match (awaited.record, awaited.step) {
            (Some(record), Some(step)) if step.has_row() && !(awaited.sight)(&self.tab.page).is_empty() => Ok(self
                .open_menus(remedies::row_disclosures(&self.tab.page, record), step, awaited.is_there)?
                || self.hover_row(record, awaited.is_there)?),
            (Some(record), step) if is_list => {
                let is_alone = step.is_none_or(|step| self.record_steps(step.call).count() == 1);
                let is_found = self.find_record(record, is_alone, awaited.sight)?;
                self.progress.counted = step.filter(|_| is_alone).map(|step| step.call);
                Ok(is_found
                    && ((awaited.is_there)(&self.tab.page)
                        || self.take_preludes(awaited)?
                        || self.search(&Awaited { may_leave: false, ..*awaited })?))
            }
            (None, Some(step)) => Ok(self.open_menus(remedies::disclosures(&self.tab.page), step, awaited.is_there)?
                || self.open_tabs(step, awaited.is_there)?),
            _ => Ok(false),
        }
    }

    /// Takes the steps that seemed to do nothing in the example, until the element is there. False if there were none.
    pub(super) fn take_preludes(&mut self, awaited: &Awaited) -> OrHalt<bool> {
        let Some(step) = awaited.step else { return Ok(false) };
        let (mut has_taken, was_there) = (false, (awaited.is_there)(&self.tab.page));
        for (at, prelude) in step.step().preludes.iter().filter(|prelude| prelude.target.is_some()).enumerate() {
            if let Some(node) = self
                .clause
                .prelude(step, at, &self.tab.page)
                .filter(|_| was_there || !(awaited.is_there)(&self.tab.page))
            {
                has_taken |= self.tab.explore(prelude.action.clone(), Some(node), "", ", as the example did")?;
            }
        }
        Ok(has_taken)
    }

    /// Moves the pointer over a record's row until the element shows.
    fn hover_row(&mut self, record: &str, is_there: Test) -> OrHalt<bool> {
        for reference in self.references(remedies::row_hovers(&self.tab.page, record), MAX_MENUS) {
            let node = self.tab.page.by_reference(&reference);
            if node.is_some()
                && self.tab.explore(Action::Hover, node, "", ", to show the row's controls")?
                && is_there(&self.tab.page)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Stops if the whole list has several records with a name. False if it has none.
    pub(super) fn find_record(&mut self, record: &str, may_search: bool, sight: Sight) -> OrHalt<bool> {
        match self.tab.count_records(record, may_search, sight)? {
            count @ 2.. => {
                stop(StopKind::Namesakes, format!("{count} records in the list have the name {}", quote(record)))
            }
            count => Ok(count == 1),
        }
    }

    fn references(&self, nodes: Vec<usize>, limit: usize) -> Vec<String> {
        nodes.into_iter().take(limit).map(|node| self.tab.page.nodes[node].reference.clone()).collect()
    }

    /// Clicks an element of the page at `url`, and gives it in words. Nothing if it or its page is gone.
    fn open(&mut self, reference: &str, url: &str, purpose: &str) -> OrHalt<Option<String>> {
        let is_here = |page: &Snapshot| page.address().same_document(&Address::parse(url));
        let Some(node) = self.tab.page.by_reference(reference).filter(|_| is_here(&self.tab.page)) else {
            return Ok(None);
        };
        let element = self.tab.element(node);
        Ok((self.tab.explore(Action::Click, Some(node), "", purpose)? && is_here(&self.tab.page)).then_some(element))
    }

    fn open_menus(&mut self, menus: Vec<usize>, step: &BoundStep, is_there: Test) -> OrHalt<bool> {
        let url = self.tab.page.url.clone();
        for menu in self.references(menus, MAX_MENUS) {
            let Some(element) = self.open(&menu, &url, ", to look for the control")? else { continue };
            if is_there(&self.tab.page) {
                self.tab.repair(step, RepairKind::Behind, Some(self.tab.steps.len()), &element);
                return Ok(true);
            } else if self
                .tab
                .page
                .by_reference(&menu)
                .is_some_and(|node| self.tab.page.nodes[node].state.expanded == Some(true))
            {
                self.open(&menu, &url, ", to close it again")?;
            }
        }
        Ok(false)
    }

    /// Tabs often have fields of the same names, so the control must be under just one.
    fn open_tabs(&mut self, step: &BoundStep, is_there: Test) -> OrHalt<bool> {
        let (url, tabs, mut holders) = (self.tab.page.url.clone(), remedies::tabs(&self.tab.page), Vec::new());
        if tabs.len() > MAX_TABS {
            return Ok(false);
        }
        for tab in self.references(tabs, MAX_TABS) {
            if self.open(&tab, &url, ", to look for the control")?.is_some() && is_there(&self.tab.page) {
                holders.push(tab);
            }
        }
        let [tab] = holders.as_slice() else {
            return if holders.is_empty() {
                Ok(false)
            } else {
                stop(StopKind::Element, format!("can't {step}: {} tabs have it", holders.len()))
            };
        };
        let Some(element) = self.open(tab, &url, ", which has it")? else { return Ok(false) };
        self.tab.repair(step, RepairKind::Behind, Some(self.tab.steps.len()), &element);
        Ok(true)
    }
}
