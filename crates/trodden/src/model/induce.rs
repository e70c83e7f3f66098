//! A model's help with learning one run: a verdict if it has no outcome, then workflows or a lesson.

use trodden_advice::{Proposal, Route, proposal};
use trodden_page::Redacted;
use trodden_page::run::Chooser;
use trodden_page::text::quote;

use super::{Judgement, Meter, Role, prompts};
use crate::memory::now;
use crate::{Learned, Memory, RecallOptions, Result};

impl Memory {
    /// Learns a run that Trodden made itself. A model is asked only about a success that a model took part in, and the
    /// acting one stands in where the role has none.
    #[doc(hidden)]
    pub fn learn_attempt(&self, run: trodden_page::Run, meter: &mut Meter) -> Result<Learned> {
        let is_found = run.outcome.is_some_and(|outcome| outcome.success)
            && run.steps.iter().any(|step| step.by == Some(Chooser::Model));
        let model = self.models.of(Role::Learn).or(self.models.of(Role::Act)).cloned().flatten();
        let mut memory = self.clone();
        memory.models.0.push((Role::Learn, model.filter(|_| is_found)));
        memory.learn_as(run.into(), now(), None, meter)
    }

    /// The route with whatever the models add to it. Where one fails, the route stays as it is and `learned` says why.
    pub(crate) fn aided(&self, run: &Redacted, mut route: Route, learned: &mut Learned, meter: &mut Meter) -> Route {
        let earlier = meter.usage.calls;
        if self.has_model(Role::Judge) && run.run().outcome.is_none() && route.verdicts.is_empty() && !route.is_refuted
        {
            match self.judge(run.run(), meter) {
                Ok(Judgement::Verdict(verdict)) => route = Route { verdicts: vec![verdict], ..route }.again(run),
                Ok(Judgement::Unsure(_)) => {}
                Err(error) => learned.model_error = Some(error.to_string()),
            }
        }
        if self.has_model(Role::Learn) && route.followed.is_none() && !route.items().is_empty() && route.steps.1 > 0 {
            match self.induce(run, &route, meter) {
                Ok(Some(proposal)) => {
                    route = route.with_proposal(run, proposal);
                    learned.is_aided = true;
                }
                Ok(None) => {}
                Err(error) => learned.model_error = Some(error.to_string()),
            }
        }
        learned.model_calls = meter.usage.calls - earlier;
        route
    }

    fn induce(&self, redacted: &Redacted, route: &Route, meter: &mut Meter) -> Result<Option<Proposal>> {
        let run = redacted.run();
        let text = format!("Task: {}\n\n{}", run.task, proposal::listing(run, route.outcome.success));
        if !route.outcome.success {
            let reply = self.ask(&prompts::CONDENSE, run, ("", &text), meter)?;
            return Ok(Proposal::of_condensation(run, reply, prompts::CONDENSE.version()));
        }
        let index = self.index(&self.reader()?, redacted.app())?;
        let recalled = self.recall(&run.task, &RecallOptions::default().app(redacted.app()))?.workflows;
        let known = recalled.iter().filter_map(|id| index.memory.workflows.get(id));
        let known: String = known.map(|workflow| format!("{}\n", quote(&workflow.description))).collect();
        let reply = self.ask(&prompts::INDUCE, run, ("", &format!("{text}\n\nKnown workflows:\n{known}")), meter)?;
        // Cutting a known route in another way would split the support of its workflows.
        let is_known = route.phrasing.calls.iter().all(|call| index.memory.workflows.contains_key(&call.workflow));
        let mut proposal = Proposal::of_induction(run, reply, prompts::INDUCE.version());
        proposal.iter_mut().for_each(|proposal| proposal.segments &= !is_known);
        Ok(proposal)
    }
}
