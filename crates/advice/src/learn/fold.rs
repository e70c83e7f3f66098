//! Folds a route into an app's memory, one item at a time.

use super::Route;
use crate::memory::{AppMemory, Change, Event, Intent, ItemId, ItemKind, MAX_LESSONS, Repair, Workflow};

impl AppMemory {
    /// Folds a route into one of the items that it stands behind.
    pub fn absorb(&mut self, item: &ItemId, route: &Route) {
        match item.kind {
            ItemKind::Workflow => self.absorb_workflow(&item.id, route),
            ItemKind::Intent if route.followed.is_some() => {
                self.intents
                    .get_mut(&item.id)
                    .into_iter()
                    .zip(&route.wording)
                    .for_each(|(intent, wording)| intent.add_wording(wording));
            }
            ItemKind::Intent => {
                let mut intent =
                    self.take_intent(&item.id).unwrap_or_else(|| Intent { id: item.id.clone(), ..Intent::default() });
                intent.absorb(&route.phrasing);
                self.put_intent(intent);
            }
            ItemKind::Lesson => {
                self.remove(item);
                self.lessons.push(route.lesson());
                self.lessons.drain(..self.lessons.len().saturating_sub(MAX_LESSONS));
            }
        }
    }

    fn absorb_workflow(&mut self, id: &str, route: &Route) {
        if route.followed.is_some() {
            let Some(workflow) = self.workflows.get_mut(id) else { return };
            workflow.count(route.outcome, route.phrasing.at);
            for (_, at, offered) in route.offers.iter().filter(|(workflow, ..)| workflow == id) {
                let steps =
                    workflow.learned.iter_mut().chain([&mut workflow.steps]).filter_map(|steps| steps.get_mut(*at));
                let lists = steps.filter_map(|step| step.target.as_mut()).filter(|target| !target.options.is_empty());
                lists.for_each(|list| list.add_options(offered.iter().map(String::as_str)));
            }
            let own = route.repairs.iter().filter(|(workflow, _)| workflow == id);
            let repairs: Vec<Repair> = own.map(|(_, repair)| repair.clone()).collect();
            if !repairs.is_empty() {
                let deed = Event::Healed { run: route.run().to_owned(), repairs };
                workflow.undergo(Change { at: route.phrasing.at, deed });
            }
            return;
        }
        for (index, sighting) in route.workflows.iter().filter(|workflow| workflow.id == id).enumerate() {
            // A run that shows a workflow twice supports it once.
            let once = u32::from(index == 0);
            let sighting = Workflow {
                support: sighting.support * once,
                successes: once,
                intents: vec![route.intent.clone()],
                ..sighting.clone()
            };
            let workflow =
                self.workflows.entry(id.to_owned()).and_modify(|known| known.absorb(&sighting)).or_insert(sighting);
            workflow.apply_history();
        }
    }
}
