//! The control that has taken a taught one's place under a name that says nothing of it.
//!
//! No word speaks for it, so it is only a guess. The gate decides: it is right if the request is the taught write.

use trodden_page::Snapshot;
use trodden_page::role::{self, Family};

use super::meaning;
use crate::lexicon::{lexicon, names_a_dismissal, names_a_search};
use crate::task::{BoundStep, Clause};

impl Clause {
    /// The one new control of the step's kind, if a signature can tell whether it is right. `last` is the ref of the
    /// element of the step before.
    pub fn successor(&self, step: &BoundStep, page: &Snapshot, last: Option<&str>) -> Option<usize> {
        let target = step.step().target.as_ref().filter(|target| target.name.fixed().is_some())?;
        let signatures = step.workflow.current_signatures();
        let is_carried = signatures.iter().flat_map(|own| &own.parts).any(|part| part.subject == step.subject());
        let is_free = |&node: &usize| {
            let mut others = self.steps.iter().filter(|other| other.call == step.call && other.index != step.index);
            self.is_free(step, target, page, node)
                && !others.any(|other| {
                    self.locate(other, page, None).ok().or_else(|| self.heal(other, page, None)) == Some(node)
                })
        };
        let found: Vec<usize> = if step.edits() {
            let is_alike = |&node: &usize| {
                let own = &page.nodes[node];
                own.role == target.role
                    && !own.state.is_password
                    && !own.state.is_read_only
                    && (!target.was_empty || own.value.is_empty())
            };
            meaning::fields(page).filter(|_| is_carried).filter(is_alike).filter(is_free).collect()
        } else {
            let is_watched = step.writes && signatures.iter().any(|own| !own.usual.is_empty() || !own.parts.is_empty());
            let is_command = role::family(&target.role) == Family::Command;
            let buttons = meaning::controls(page)
                .filter(|&node| is_watched && is_command && may_send(page, node, target.label()));
            nearest(page, buttons.filter(is_free).collect(), last.and_then(|last| page.by_reference(last)))
        };
        found.first().copied().filter(|_| found.len() == 1)
    }
}

fn may_send(page: &Snapshot, node: usize, taught: &str) -> bool {
    let (name, grave) = (page.name(node), &lexicon().grave_deeds);
    page.nodes[node].role == "button"
        && page.nodes[node].state.expanded.is_none()
        && page.inside(node, &["search", "navigation", "banner", "toolbar"]).is_none()
        && !names_a_dismissal(&name)
        && !names_a_search(&name)
        && (grave.is_in(taught) || !grave.is_in(&name))
}

/// Those of the nodes that share the smallest container with a field.
fn nearest(page: &Snapshot, mut nodes: Vec<usize>, field: Option<usize>) -> Vec<usize> {
    let shared = |node: usize| {
        page.ancestors(node).find(|&outer| field.is_some_and(|field| page.subtree(outer).contains(&field)))
    };
    let closest = nodes.iter().map(|&node| shared(node)).max();
    nodes.retain(|&node| Some(shared(node)) == closest);
    nodes
}
