//! Bounded searches that write nothing: for a record in the rest of its list, and for a control behind a menu, a
//! tab or a disclosure.

use trodden_core::acting::{Move, remedies};
use trodden_core::page::address::Address;
use trodden_core::run::RepairKind;
use trodden_core::{Action, Snapshot};

use crate::find::Quest;
use crate::halt::Step;
use crate::pilot::Pilot;

const MAX_MENUS: usize = 6;
const MAX_TABS: usize = 8;
const MAX_PAGES: usize = 50;

type Test<'a> = &'a dyn Fn(&Snapshot) -> bool;

impl Pilot<'_> {
    pub fn search(&mut self, quest: &Quest) -> Step<bool> {
        let is_list = quest.may_leave
            && quest.step.is_none_or(|step| quest.clause.is_like(&quest.clause.call(step).pattern, &self.page));
        // A page that draws itself again folds up what the last move opened.
        let opener = quest
            .previous
            .filter(|step| !step.writes && !step.edits())
            .and_then(|step| quest.clause.locate(step, &self.page, None).ok());
        // One that isn't ready yet may let a click pass without opening its dialog.
        let lacks_dialog = self.page.dialog().is_none()
            && quest.step.is_some_and(|step| step.index == 0 && step.workflow.before.dialog.is_some());
        if opener.is_some_and(|node| self.page.nodes[node].state.expanded.map_or(lacks_dialog, |is_open| !is_open)) {
            return self.explore(Action::Click, opener, "", ", to open it again");
        }
        match (quest.record, quest.step) {
            (Some(record), Some(step)) if step.has_row() && self.page.lists(record) => {
                self.open_menus(remedies::row_disclosures(&self.page, record), step, quest.is_there)
            }
            (Some(record), _) if is_list => self.search_records(record, quest.is_there),
            (None, Some(step)) => Ok(self.open_menus(remedies::disclosures(&self.page), step, quest.is_there)?
                || self.open_tabs(step, quest.is_there)?),
            _ => Ok(false),
        }
    }

    pub fn search_records(&mut self, record: &str, is_there: Test) -> Step<bool> {
        Ok(self.search_list(record, is_there)? || self.turn_pages(is_there)?)
    }

    fn search_list(&mut self, record: &str, is_there: Test) -> Step<bool> {
        let (Some(field), url) = (remedies::search_field(&self.page), self.page.url.clone()) else { return Ok(false) };
        if !self.explore(Action::Fill, Some(field), record, ", to find the record")? || is_there(&self.page) {
            return Ok(is_there(&self.page));
        }
        self.explore(Action::Press, None, "Enter", "")?;
        // A search of the whole site lists other things than this list's records.
        let is_same_list = self.page.address().path == Address::parse(&url).path;
        if is_same_list && (is_there(&self.page) || self.observe_change()? && is_there(&self.page)) {
            return Ok(true);
        }
        self.explore(Action::Goto, None, &url, ", to see the whole list again").map(|_| false)
    }

    fn turn_pages(&mut self, is_there: Test) -> Step<bool> {
        for number in 1..MAX_PAGES {
            let state = self.page.fingerprint();
            let Some(next) = remedies::next_page(&self.page, number) else { break };
            if !self.explore(Action::Click, Some(next), "", ", to find the record")?
                || self.page.fingerprint() == state && !self.observe_change()?
            {
                break;
            } else if is_there(&self.page) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn references(&self, nodes: Vec<usize>, limit: usize) -> Vec<String> {
        nodes.into_iter().take(limit).map(|node| self.page.nodes[node].reference.clone()).collect()
    }

    /// Clicks an element of the page at `url`, and gives it in words. Nothing if it or its page is gone.
    fn open(&mut self, reference: &str, url: &str, purpose: &str) -> Step<Option<String>> {
        let is_here = |page: &Snapshot| page.address().same_document(&Address::parse(url));
        let Some(node) = self.page.by_reference(reference).filter(|_| is_here(&self.page)) else { return Ok(None) };
        let element = self.element(node);
        Ok((self.explore(Action::Click, Some(node), "", purpose)? && is_here(&self.page)).then_some(element))
    }

    fn open_menus(&mut self, menus: Vec<usize>, step: &Move, is_there: Test) -> Step<bool> {
        let url = self.page.url.clone();
        for menu in self.references(menus, MAX_MENUS) {
            let Some(element) = self.open(&menu, &url, ", to look for the control")? else { continue };
            if is_there(&self.page) {
                self.repair(step, RepairKind::Behind, Some(self.steps.len()), &element);
                return Ok(true);
            } else if self
                .page
                .by_reference(&menu)
                .is_some_and(|node| self.page.nodes[node].state.expanded == Some(true))
            {
                self.open(&menu, &url, ", to close it again")?;
            }
        }
        Ok(false)
    }

    /// Tabs often have fields of the same names, so the control must be under just one.
    fn open_tabs(&mut self, step: &Move, is_there: Test) -> Step<bool> {
        let (url, tabs, mut holders) = (self.page.url.clone(), remedies::tabs(&self.page), Vec::new());
        if tabs.len() > MAX_TABS {
            return Ok(false);
        }
        for tab in self.references(tabs, MAX_TABS) {
            if self.open(&tab, &url, ", to look for the control")?.is_some() && is_there(&self.page) {
                holders.push(tab);
            }
        }
        let [tab] = holders.as_slice() else {
            return if holders.is_empty() {
                Ok(false)
            } else {
                crate::halt::stop(format!("can't {step}: {} tabs have it", holders.len()))
            };
        };
        let Some(element) = self.open(tab, &url, ", which has it")? else { return Ok(false) };
        self.repair(step, RepairKind::Behind, Some(self.steps.len()), &element);
        Ok(true)
    }
}
