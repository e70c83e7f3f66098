//! What a stop says besides its reason: the locators tried, the candidates, and the fields of a held write.

use trodden_page::{Page, Snapshot};
use trodden_tool::mend::{Candidate, Wanted, shape_of};
use trodden_tool::program::Step;
use trodden_tool::{Scope, Stop, StopKind};

use super::observed::Observed;
use super::visit::Visit;
use crate::report::Stopped;

/// How many elements are described, and how many of those a stop offers.
const CANDIDATES: (usize, usize) = (24, 10);

impl Visit<'_> {
    pub fn observed(&mut self) -> Observed {
        let reads = &self.scope.program.reads;
        let replies = self.replies.iter().flat_map(|(name, reply)| shape_of(&reads[name], reply)).collect();
        Observed { scope: self.scope.clone(), replies, ..std::mem::take(&mut self.observed) }
    }

    pub fn stopped(&mut self, stop: &Stop) -> Stopped {
        let mut stopped = Stopped { step: self.step, candidates: stop.candidates.clone(), ..Stopped::of(stop.kind) };
        let program = self.scope.program.clone();
        match (stop.kind, self.step.map(|number| &program.steps[number - 1])) {
            (StopKind::Held, _) => {
                stopped.fields = self.observed.held.iter().flat_map(|own| own.mismatches.clone()).collect()
            }
            (StopKind::Element, Some(step)) if !step.on.is_empty() && !self.request.is_called_off() => {
                let scope = step.each.as_ref().map_or_else(|| self.scope.clone(), |list| self.scope.narrowed(list, 0));
                stopped.locators = step.on.iter().map(|own| own.in_words(&|text| scope.in_words(text))).collect();
                stopped.elements = self.candidates(step, &scope);
                stopped.candidates = stopped.elements.iter().map(Candidate::in_words).collect();
            }
            _ => {}
        }
        stopped
    }

    /// An element that another step gives a value is none. A page that can't be read has none.
    fn candidates(&mut self, step: &Step, scope: &Scope) -> Vec<Candidate> {
        let mut taken = Vec::new();
        for other in scope.program.steps.iter().filter(|other| !other.value.0.is_empty() && other.on != step.on) {
            taken.extend(self.locate(&other.on, other.frame, scope).unwrap_or_default());
        }
        let page = Snapshot::parse(&self.browser.look().unwrap_or_else(|_| Page::default()));
        let (wanted, mut found) = (Wanted::new(scope, step), Vec::<Candidate>::new());
        let free = wanted.nearest(&page).into_iter().filter(|node| !taken.contains(&page.nodes[*node].reference));
        for node in free.take(CANDIDATES.0) {
            let element = self.browser.describe(&page.nodes[node].reference, &wanted.values()).ok().flatten();
            found.extend(element.and_then(|element| wanted.candidate(&page, node, &element)));
            if found.len() == CANDIDATES.1 {
                break;
            }
        }
        found
    }
}
