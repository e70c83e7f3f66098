//! A scout's way to a record, or to the form for a new one: by links to its list, by the app's search, through
//! menus, and through the app's projects or sections. Writes are blocked throughout.

use trodden_core::ground::{DraftStep, remedies};
use trodden_core::task::BorrowedClause;
use trodden_core::text::quote;
use trodden_core::{Action, RunStep, Snapshot};

use crate::halt::{Step, stop};
use crate::session::Session;

/// How many links deep the list of records may be, how many links of a page are tried, and how many in all.
const MAX_DEPTH: usize = 3;
const MAX_LEADS: usize = 3;
const MAX_VISITS: usize = 24;
const MAX_MENUS: usize = 6;
const MAX_SECTIONS: usize = 8;

/// The steps that led to the page, and the addresses that have been tried.
struct Way<'w> {
    borrowed: &'w BorrowedClause,
    trail: &'w mut Vec<RunStep>,
    visited: Vec<String>,
}

impl Session<'_> {
    /// Ends on the record's page or on the form, and adds the steps there to the trail.
    pub(super) fn find_way(&mut self, borrowed: &BorrowedClause, trail: &mut Vec<RunStep>) -> Step<bool> {
        let (home, steps) = (self.page.url.clone(), trail.len());
        let mut way = Way { borrowed, trail, visited: vec![home.clone()] };
        let methods: [fn(&mut Self, &mut Way) -> Step<bool>; 4] =
            [|session, way| session.by_links(way, MAX_DEPTH), Self::by_search, Self::by_menus, Self::by_sections];
        for method in methods {
            self.return_to(&home)?;
            if method(self, &mut way)? {
                return Ok(true);
            }
            way.trail.truncate(steps);
        }
        Ok(false)
    }

    fn return_to(&mut self, url: &str) -> Step {
        if self.page.url != url {
            self.explore(Action::Goto, None, url, ", to try another way")?;
        }
        Ok(())
    }

    /// Opens the record if this list has it. Stops if it has several of that name.
    fn open_record(&mut self, way: &mut Way, record: &str, may_search: bool) -> Step<bool> {
        let borrowed = way.borrowed;
        let sight = |page: &Snapshot| {
            borrowed
                .record_openers(page)
                .into_iter()
                .map(|node| page.link(node).unwrap_or_else(|| record.to_owned()))
                .collect()
        };
        match (self.count_records(record, may_search, &sight)?, borrowed.record_openers(&self.page).first()) {
            (1, Some(&opener)) => self.follow_lead(opener, way.trail),
            (count @ 2.., _) => stop(format!("{count} records have the name {}", quote(record))),
            _ => Ok(false),
        }
    }

    fn by_links(&mut self, way: &mut Way, depth: usize) -> Step<bool> {
        let (borrowed, url) = (way.borrowed, self.page.url.clone());
        let leads = self.links(borrowed.list_leads(&self.page), if depth > 0 { MAX_LEADS } else { 0 });
        match (&borrowed.record, borrowed.form_lead(&self.page)) {
            (Some(record), _) if borrowed.is_list(&self.page) && self.open_record(way, record, true)? => Ok(true),
            (None, Some(lead)) => self.follow_lead(lead, way.trail),
            _ => self.try_links(way, &url, leads, depth.saturating_sub(1)),
        }
    }

    fn links(&self, nodes: Vec<usize>, limit: usize) -> Vec<String> {
        nodes.into_iter().filter_map(|node| self.page.link(node)).take(limit).collect()
    }

    /// Goes on from each of these links of the page at `url` in turn.
    fn try_links(&mut self, way: &mut Way, url: &str, links: Vec<String>, depth: usize) -> Step<bool> {
        for link in links {
            if way.visited.len() > MAX_VISITS || way.visited.contains(&link) {
                continue;
            }
            self.return_to(url)?;
            let (page, steps) = (&self.page, way.trail.len());
            let node = (0..page.nodes.len()).find(|&node| page.link(node).as_ref() == Some(&link));
            way.visited.push(link);
            if let Some(node) = node
                && self.follow_lead(node, way.trail)?
                && self.by_links(way, depth)?
            {
                return Ok(true);
            }
            way.trail.truncate(steps);
        }
        Ok(false)
    }

    /// A search of the whole app finds all kinds of things, so its page or the link must name the record's kind.
    fn by_search(&mut self, way: &mut Way) -> Step<bool> {
        let (Some(record), Some(field)) = (&way.borrowed.record, remedies::app_search(&self.page)) else {
            return Ok(false);
        };
        let reference = self.page.nodes[field].reference.clone();
        for (action, value) in [(Action::Fill, record.as_str()), (Action::Press, "Enter")] {
            let Some(node) = self.page.by_reference(&reference) else { return Ok(false) };
            let draft = DraftStep { action: action.clone(), node, value: Some(value.to_owned()), writes: false };
            way.trail.push(self.drafted(draft));
            if !self.explore(action, Some(node), value, ", to find the record")? {
                return Ok(false);
            }
        }
        self.observe_change()?;
        Ok(way.borrowed.has_found_its_kind(&self.page) && self.open_record(way, record, false)?)
    }

    fn by_menus(&mut self, way: &mut Way) -> Step<bool> {
        let (url, steps) = (self.page.url.clone(), way.trail.len());
        let menus: Vec<String> =
            remedies::disclosures(&self.page).into_iter().take(MAX_MENUS).map(|node| self.element(node)).collect();
        for menu in menus {
            let node = remedies::disclosures(&self.page).into_iter().find(|&node| self.element(node) == menu);
            if let Some(node) = node
                && self.follow_lead(node, way.trail)?
                && self.by_links(way, MAX_DEPTH - 1)?
            {
                return Ok(true);
            }
            way.trail.truncate(steps);
            self.explore(Action::Goto, None, &url, ", to try another way")?;
        }
        Ok(false)
    }

    /// Two sections may each have a record of the name, so all are looked through before one is taken.
    fn by_sections(&mut self, way: &mut Way) -> Step<bool> {
        let (url, steps, links) =
            (self.page.url.clone(), way.trail.len(), self.links(remedies::sections(&self.page), usize::MAX));
        let Some(record) = way.borrowed.record.as_ref().filter(|_| links.len() <= MAX_SECTIONS) else {
            return Ok(false);
        };
        let mut found: Vec<(String, Vec<RunStep>)> = Vec::new();
        for link in links {
            // Each section gets its own share of visits.
            way.visited = vec![url.clone()];
            if self.try_links(way, &url, vec![link], 1)? && found.iter().all(|(known, _)| *known != self.page.url) {
                found.push((self.page.url.clone(), way.trail[steps..].to_vec()));
            }
            way.trail.truncate(steps);
        }
        if found.len() > 1 {
            return stop(format!("{} records have the name {}", found.len(), quote(record)));
        }
        let Some((address, trail)) = found.pop() else { return Ok(false) };
        way.trail.extend(trail);
        self.return_to(&address).map(|()| true)
    }
}
