//! One change to an app's memory: item by item, and all or nothing.

use std::collections::{BTreeSet, HashMap, HashSet};

use trodden_advice::memory::{Change, Event, Rulings, ToolNames};
use trodden_advice::task::app_words;
use trodden_advice::{AppMemory, ItemId, ItemKind, Route};
use trodden_store::Writer;

use crate::{Memory, Result};

pub(crate) struct Edit<'a> {
    owner: &'a Memory,
    pub writer: Writer<'a>,
    pub memory: AppMemory,
    changed: BTreeSet<ItemId>,
    /// Whether something was taken away, which may take words of the app along.
    has_removed: bool,
}

impl<'a> Edit<'a> {
    pub fn begin(owner: &'a Memory, writer: Writer<'a>, app: &str) -> Result<Self> {
        let mut memory = owner.take(&writer, app)?;
        let unsaved = memory
            .intents
            .values_mut()
            .filter_map(|intent| std::mem::take(&mut intent.names.is_unsaved).then_some(&intent.id));
        let changed = unsaved.map(|id| ItemId::new(ItemKind::Intent, id)).collect();
        Ok(Self { memory, owner, writer, changed, has_removed: false })
    }

    pub fn set_link(&mut self, item: &ItemId, run: &str, is_linked: bool) -> Result<()> {
        Ok(self.writer.set_link(&self.memory.app, item, run, is_linked)?)
    }

    pub fn runs_behind(&self, item: &ItemId) -> Result<Vec<String>> {
        Ok(self.writer.runs_behind(&self.memory.app, item)?)
    }

    /// Adds a stored run's route to each item that it stands behind. A copy of a stored run is only linked,
    /// so that it takes over if the original is forgotten.
    pub fn add(&mut self, route: &Route, is_copy: bool) -> Result<()> {
        for item in route.items() {
            if !is_copy {
                let rulings = if self.memory.has(&item) { None } else { self.waiting_rulings(&item)? };
                self.memory.absorb(&item, route);
                self.changed.insert(item.clone());
                self.uphold(&item, rulings)?;
            }
            self.set_link(&item, route.run(), true)?;
        }
        Ok(())
    }

    /// Makes items again from the runs that are linked to them now, reading each route once. With no run, an item is gone.
    pub fn rebuild<'i>(&mut self, items: impl IntoIterator<Item = &'i ItemId>) -> Result<()> {
        let (mut rulings, mut behind) = (Vec::new(), HashMap::<String, Vec<&ItemId>>::new());
        for item in items {
            rulings.push((
                item,
                if self.memory.has(item) { self.memory.rulings(item) } else { self.waiting_rulings(item)? },
            ));
            self.remove(item);
            self.runs_behind(item)?.into_iter().for_each(|run| behind.entry(run).or_default().push(item));
        }
        let mut counted = HashSet::new();
        for run in if behind.is_empty() { Vec::new() } else { self.writer.run_ids(Some(&self.memory.app))? } {
            let Some(items) = behind.get(&run) else { continue };
            if let Some(route) = self.writer.route(&run)? {
                items
                    .iter()
                    .filter(|item| counted.insert((**item, route.digest.clone())))
                    .for_each(|item| self.memory.absorb(item, &route));
            }
        }
        rulings.into_iter().try_for_each(|(item, rulings)| self.uphold(item, rulings))
    }

    fn waiting_rulings(&self, item: &ItemId) -> Result<Option<Rulings>> {
        Ok(if item.kind == ItemKind::Lesson { None } else { self.writer.rulings(&self.memory.app, &item.id)? })
    }

    /// Applies what a person has said to an item that has been made anew. If it is gone, that waits for its return.
    fn uphold(&mut self, item: &ItemId, rulings: Option<Rulings>) -> Result<()> {
        let Some(rulings) = rulings else { return Ok(()) };
        self.writer.set_rulings(&self.memory.app, &item.id, (!self.memory.has(item)).then_some(&rulings))?;
        rulings.changes.into_iter().for_each(|change| self.change(&item.id, change));
        let is_free = |name: &String| self.memory.intent_named(name).is_none_or(|owner| owner.id == item.id);
        if let Some(names) = rulings.names.filter(|names| names.name.all().all(is_free)) {
            self.set_names(&item.id, names);
        }
        Ok(())
    }

    /// Of what waits for an item's return, keeps only a retirement. An edit holds the steps that were learned.
    pub fn forget_rulings(&mut self, item: &str) -> Result<()> {
        let Some(Rulings { changes, .. }) = self.writer.rulings(&self.memory.app, item)? else { return Ok(()) };
        let last = changes.into_iter().rfind(|change| change.deed.is_ruling());
        let kept =
            last.filter(|last| last.deed == Event::Retired).map(|last| Rulings { changes: vec![last], names: None });
        Ok(self.writer.set_rulings(&self.memory.app, item, kept.as_ref())?)
    }

    pub fn set_names(&mut self, intent: &str, names: ToolNames) {
        if self.memory.set_names(intent, names) {
            self.changed.insert(ItemId::new(ItemKind::Intent, intent));
        }
    }

    /// Adds to a workflow's history.
    pub fn change(&mut self, workflow: &str, change: Change) {
        if let Some(known) = self.memory.workflows.get_mut(workflow) {
            known.undergo(change);
            self.changed.insert(ItemId::new(ItemKind::Workflow, workflow));
        }
    }

    pub fn remove(&mut self, item: &ItemId) {
        self.has_removed = true;
        self.memory.remove(item);
        self.changed.insert(item.clone());
    }

    /// Replaces a stored run's route, and makes again the items that this affects.
    pub fn replace_route(&mut self, old: &Route, new: &Route) -> Result<()> {
        self.writer.replace_route(new)?;
        let (before, after) = (old.items(), new.items());
        let sightings = |route: &Route, item: &ItemId| {
            route.workflows.iter().filter(|workflow| workflow.id == item.id).cloned().collect::<Vec<_>>()
        };
        let mut affected = Vec::new();
        for item in before.iter().chain(&after).collect::<BTreeSet<_>>() {
            if before.contains(item) != after.contains(item) {
                self.set_link(item, new.run(), after.contains(item))?;
                // A workflow that many runs share would else be read from them all, each time that it gains one.
                let is_gained = item.kind == ItemKind::Workflow && after.contains(item) && self.memory.has(item);
                if is_gained && old.outcome == new.outcome {
                    self.memory.absorb(item, new);
                    self.changed.insert(item.clone());
                    continue;
                }
            } else if item.kind == ItemKind::Workflow
                && old.outcome == new.outcome
                && sightings(old, item) == sightings(new, item)
            {
                continue;
            }
            affected.push(item);
        }
        // The run stays, and so do its words.
        let has_removed = self.has_removed;
        self.rebuild(affected).map(|()| self.has_removed = has_removed)
    }

    pub fn commit(mut self) -> Result<()> {
        let intents = self.changed.iter().filter(|item| item.kind == ItemKind::Intent);
        self.memory.name_tools(&intents.map(|item| item.id.clone()).collect::<Vec<_>>());
        let app = &self.memory.app;
        for item in &self.changed {
            self.writer.set_item(app, item, self.memory.get(item).as_ref())?;
        }
        let words = if self.has_removed {
            let failed = self.memory.lessons.iter().map(|lesson| &lesson.phrasing);
            app_words("", self.memory.phrasings().map(|(_, phrasing)| phrasing).chain(failed))
        } else {
            let intents = self.changed.iter().filter_map(|item| self.memory.intents.get(&item.id)?.phrasings.last());
            app_words(
                &self.writer.words(app)?,
                intents.chain(self.memory.lessons.last().map(|lesson| &lesson.phrasing)),
            )
        };
        let earlier = self.writer.revision(app)?;
        let revision = self.writer.revise(app, &words)?;
        self.writer.commit()?;
        self.owner.keep(self.memory, &self.changed, earlier, revision);
        Ok(())
    }
}
