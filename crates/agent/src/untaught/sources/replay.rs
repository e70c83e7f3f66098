//! The clauses of a task that memory knows, in turn.

use std::rc::Rc;

use trodden_advice::task::Clause;
use trodden_page::Action;
use trodden_tool::StopKind;

use super::source::{Last, Next, Source};
use crate::untaught::halt::OrHalt;
use crate::untaught::session::Session;
use crate::untaught::walk::{Mode, Walk};

pub struct Replay(pub Rc<[Clause]>);

impl Source for Replay {
    fn next(&mut self, session: &mut Session, last: Last) -> OrHalt<Next> {
        let from = if let Last::Ended(index) = last { index + 1 } else { 0 };
        let open: Vec<usize> =
            (from..self.0.len()).filter(|&index| !session.tab.ledger().is_confirmed(index)).collect();
        if from == 0 {
            session.tab.go_to_start()?;
            open.iter().skip(1).try_for_each(|&index| try_ahead(session, &self.0[..index], &self.0[index]))?;
        }
        Ok(open.first().map_or(Next::Finished, |&index| Next::Clause(Rc::clone(&self.0), index)))
    }
}

/// Walks a later clause up to its write before the first write is made, so that a task whose second half has no
/// record or option isn't half done. A record that an earlier clause makes or changes can't be looked for yet.
fn try_ahead(session: &mut Session, earlier: &[Clause], clause: &Clause) -> OrHalt {
    let typed = earlier
        .iter()
        .flat_map(|earlier| &earlier.steps)
        .filter(|step| step.step().action == Action::Fill && step.workflow.may_write());
    let typed: Vec<&str> = typed.filter_map(|step| step.entry.text()).collect();
    if earlier.iter().all(|earlier| earlier.first_write().is_none())
        || clause.records().any(|record| typed.contains(&record))
    {
        return Ok(());
    }
    session.tab.note(&format!("Checking first, without writing: {}", clause.description()));
    match Walk::new(&mut session.tab, clause, Mode::Rehearse).run() {
        Err(halt)
            if matches!(
                halt.kind(),
                StopKind::NoRecord | StopKind::NoOption | StopKind::Namesakes | StopKind::PartialList
            ) =>
        {
            Err(halt)
        }
        // Any other trouble may be one that the earlier clauses remove.
        Err(halt) if session.tab.sign_ins > 0 && session.tab.is_asked_to_sign_in(clause.needs_sign_in) => Err(halt),
        _ => session.tab.go_to_start(),
    }
}
