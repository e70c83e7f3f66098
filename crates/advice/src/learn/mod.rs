//! From one run to its route: understand its gestures and requests, clean, segment, find slots, abstract.

mod addresses;
mod clean;
mod compose;
mod effect;
mod entries;
mod fold;
mod gestures;
mod lists;
mod naming;
mod observed;
pub mod proposal;
mod replay;
mod rows;
mod segment;
mod sign_in;
mod slot_names;
mod slots;
mod stage;
mod traffic;
pub mod trouble;
mod wording;

use observed::{Observed, observe, pages_of};
use trodden_page::Snapshot;
use trodden_page::redact::Redacted;
use trodden_page::run::{Chooser, Effect, Evidence, Outcome, Request, Run, RunStep, Standing, Verdict};
use trodden_page::text::identifier;

use crate::lexicon::{asks_for_change, asks_to_see, is_question, lexicon};
use crate::memory::requests::RequestKind;
use crate::memory::{
    Aside, ItemId, ItemKind, Lesson, Listing, Phrasing, Reading, Repair, Shown, Trouble, TroubleKind, Wording, Workflow,
};
pub use proposal::Proposal;
use serde::{Deserialize, Serialize};
pub use wording::of as wording_of;

use self::trouble::Visit;

/// How many asides a run keeps, and how many elements of the page each does.
const MAX_ASIDES: usize = 16;
const ASIDE_ELEMENTS: usize = 12;

/// All that memory takes from one run. It holds no page, so it outlives the run's pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub digest: String,
    pub outcome: Outcome,
    /// Set by whoever files the route; see [`crate::AppMemory::intent_for`].
    pub intent: String,
    /// The id of its lesson as an item.
    pub lesson_key: String,
    pub phrasing: Phrasing,
    /// This run's sighting of the workflow of each call, and then of each sequence of them.
    pub workflows: Vec<Workflow>,
    /// The plain words of the task that other runs have shown to be slots.
    pub known_slots: Vec<String>,
    pub troubles: Vec<Trouble>,
    /// How many steps the run took, and how many are left after cleaning.
    pub steps: (usize, usize),
    /// For a run that only followed memory, the workflows that it counts for, or after a failure the one that it
    /// counts against. Such a run may have skipped steps, so it teaches no route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub followed: Option<Vec<String>>,
    /// For such a run that succeeded, each repair with its workflow.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<(String, Repair)>,
    /// And the options that its lists offered, each with its workflow and its step there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offers: Vec<(String, usize, Vec<String>)>,
    /// And its task as a wording, if that was taken to mean some calls. Its intent is then that of the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wording: Option<Wording>,
    /// Whether the run only claims a success that its last page denies. Nothing is learned from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_refuted: bool,
    /// Whether nobody knows how it went. Nothing is learned from it either.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_inconclusive: bool,
    /// Whether memory stopped, and someone has said that the task was done all the same.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_by_hand: bool,
    /// What Trodden said of a run of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported: Option<Standing>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Verdict>,
    /// What a model has said of the run, as far as the run bears it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
    /// Once the run's pages are dropped, whether the route was taken from a success. It can't be taken again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bare: Option<bool>,
}

impl Route {
    /// `now` dates a run that has no date, in seconds since 1970.
    pub fn of(redacted: &Redacted, outcome: Outcome, now: i64, known_slots: Vec<String>) -> Self {
        Self::proposed(redacted, outcome, now, known_slots, None)
    }

    /// The route of a stored run again, after its verdicts, its known slots or its proposal have changed.
    pub fn again(&self, redacted: &Redacted) -> Self {
        let (run, own) = (redacted.run(), redacted.run().outcome.unwrap_or_default());
        let outcome = own.after(&self.verdicts);
        // Where memory gave up, the task may have been done by hand, which says nothing for the steps that stopped.
        let has_given_up = self.reported == Some(Standing::Stopped) && own.evidence == Evidence::Claim;
        let is_by_hand =
            outcome.success && has_given_up && run.steps.iter().all(|step| step.by != Some(Chooser::Model));
        let outcome = if is_by_hand { own } else { outcome };
        if self.bare.is_some() {
            return Self { is_by_hand, ..self.judged(outcome) };
        }
        let route =
            Self::proposed(redacted, outcome, self.phrasing.at, self.known_slots.clone(), self.proposal.clone());
        let mut route = Self {
            intent: self.intent.clone(),
            digest: self.digest.clone(),
            verdicts: self.verdicts.clone(),
            is_by_hand,
            ..route
        };
        // Runs that went the same way are one lesson, unless people have said different things of them.
        if let Some(said) = route.failing_verdict().filter(|own| own.prompt.is_none() && !own.reason.is_empty()) {
            route.lesson_key = identifier('l', &[&route.lesson_key, &said.reason]);
        }
        route
    }

    /// The same steps with another outcome.
    fn judged(&self, outcome: Outcome) -> Self {
        let (mut route, is_claim) = (Self { outcome, ..self.clone() }, outcome.evidence == Evidence::Claim);
        route.workflows.iter_mut().for_each(|workflow| workflow.evidence = outcome.evidence);
        (route.phrasing.evidence, route.is_refuted, route.is_inconclusive) =
            (outcome.evidence, self.is_refuted && is_claim, self.is_inconclusive && is_claim);
        // Nothing says any more which workflow a replay's failure was due to.
        if outcome.success != self.outcome.success && self.followed.is_some() {
            (route.followed, route.repairs) = (Some(Vec::new()), Vec::new());
        }
        route
    }

    pub fn with_proposal(self, redacted: &Redacted, proposal: Proposal) -> Self {
        let known_slots = proposal.slots.iter().map(|slot| slot.value.clone()).collect();
        Self { proposal: Some(proposal), known_slots, ..self }.again(redacted)
    }

    fn proposed(
        redacted: &Redacted,
        outcome: Outcome,
        now: i64,
        known_slots: Vec<String>,
        proposal: Option<Proposal>,
    ) -> Self {
        let run = redacted.run();
        let at = run.at.map_or(now, |at| at.as_second());
        let pages = pages_of(run);
        let (mut steps, dropped, harmless) = cleaned(run, &pages);
        let induced = proposal.as_ref().filter(|_| outcome.success);
        let mut stages =
            induced.and_then(|induced| induced.stages(steps.len())).unwrap_or_else(|| segment::segment(&steps));
        steps.extend(dropped.into_iter().take(MAX_ASIDES));
        let followed = replay::followed(run, outcome);
        let declared = run.calls.first().filter(|_| run.calls.len() == 1 && followed.is_none());
        let last_page = &pages[run.steps.len()].0;
        let answered = run.answer.as_deref().map(|answer| (last_page, answer));
        let mut found = slots::find(&run.task, &steps, &stages, &known_slots, declared, answered);
        lists::fold(&mut steps, &mut stages, &mut found);
        induced.filter(|_| declared.is_none()).into_iter().for_each(|induced| induced.name_slots(&mut found.slots));
        let kept = stages.last().map_or(0, |stage| stage.end);
        let values: Vec<&str> = found.slots.iter().map(|slot| slot.value.as_str()).collect();
        let context = stage::Context { app: redacted.app(), task: &run.task, values: &values };

        let visits: Vec<Visit> = pages
            .iter()
            .enumerate()
            .map(|(index, (page, node))| Visit::new(page, *node, run.steps.get(index)))
            .collect();
        let (troubles, sound_steps) = trouble::in_run(&visits, &values, outcome.success);
        let sound = stages.iter().filter(|stage| outcome.success || steps[stage.end - 1].index < sound_steps);
        let (mut workflows, mut calls, mut built) = (Vec::new(), Vec::new(), Vec::new());
        let harmless = Workflow {
            harmless: harmless.iter().map(|request| RequestKind::of(request, &values)).collect(),
            ..Workflow::default()
        };
        for stage in sound {
            let (mut workflow, call) = stage::build(&context, &steps, stage.clone(), &found.steps, &built);
            workflow.absorb_traffic(&harmless);
            built.push((stage.clone(), workflow.id.clone()));
            workflows.push(workflow);
            calls.push(call);
        }

        for ((workflow, call), stage) in workflows.iter_mut().zip(&calls).zip(&stages) {
            induced.into_iter().for_each(|induced| induced.describe(stage, workflow, call, &found.slots));
        }

        let aside = |at: usize| {
            let (mut sighting, call) = stage::build(&context, &steps[at..=at], 0..1, &found.steps[at..=at], &[]);
            sighting.before.elements.truncate(ASIDE_ELEMENTS);
            let sighting = Workflow {
                steps: sighting.steps,
                slots: sighting.slots,
                before: sighting.before,
                signs_in: sighting.signs_in,
                ..Workflow::default()
            };
            let position = steps[..kept].partition_point(|step| outcome.success && step.index < steps[at].index);
            Aside { position, is_sound: steps[at].index < sound_steps, sighting, call }
        };
        let mut outside: Vec<usize> = (if outcome.success { kept } else { 0 }..steps.len()).collect();
        outside.sort_by_key(|&at| steps[at].index);

        let is_conditional = run.proven
            && workflows.iter().any(Workflow::may_write)
            && lexicon().conditions.is_in(&found.template.wording());
        let phrasing = Phrasing {
            run: redacted.id().to_owned(),
            template: found.template.clone(),
            slots: found.slots.clone(),
            calls,
            asides: outside.into_iter().take(MAX_ASIDES).map(aside).collect(),
            writes: workflows.iter().any(Workflow::may_write),
            answers: run.answer.as_ref().is_some_and(|answer| !answer.trim().is_empty()),
            readings: run.answer.iter().flat_map(|answer| Reading::find(last_page, answer, &values)).collect(),
            listing: run
                .answer
                .as_ref()
                .filter(|answer| !last_page.lists(answer))
                .and_then(|answer| Listing::find(last_page, answer)),
            fetches: steps[..kept]
                .last()
                .filter(|_| run.answer.is_some())
                .map(|last| traffic::fetches(last, &values))
                .unwrap_or_default(),
            start: steps[..kept]
                .iter()
                .rposition(|step| step.signs_in)
                .map_or(&pages[0].0, |last| steps[last].after)
                .address()
                .local(),
            shows: Shown::all(last_page, &values),
            mentions: found.mentions.clone(),
            normal: induced.and_then(Proposal::intent),
            tool: declared.map(|call| call.tool.clone()),
            called: induced.and_then(|induced| induced.tool.clone()),
            decides: induced.is_some_and(|induced| induced.decides) || is_conditional,
            evidence: outcome.evidence,
            at,
        };
        if outcome.success {
            workflows.extend(compose::sequences(redacted.app(), &phrasing, &workflows));
        }
        for workflow in &mut workflows {
            (workflow.evidence, workflow.last_success) = (outcome.evidence, at);
            workflow.borrowed_from.clone_from(&run.borrowed_from);
            workflow.is_proven = run.proven && outcome.success;
            workflow.needs_approval = workflow.may_write() && is_agents_deletion(run);
            workflow.serves_question = phrasing.answers && !phrasing.writes;
        }
        let steps = (run.steps.len(), kept);
        let is_claim = outcome.success && outcome.evidence == Evidence::Claim;
        // A program's run has no steps of its own.
        let is_by_program = run.report.as_ref().is_some_and(|report| report.standing == Standing::Succeeded);
        Self {
            // Each replay is another success, even if it went exactly as the last.
            digest: [redacted.digest(), if followed.is_some() { redacted.id() } else { "" }].concat(),
            repairs: if outcome.success && followed.is_some() {
                replay::repairs(run, &pages, &values)
            } else {
                Vec::new()
            },
            offers: if outcome.success && followed.is_some() { replay::offers(run, &pages) } else { Vec::new() },
            wording: wording::of(run).filter(|_| {
                followed.is_some() && (!run.is_unbegun() || is_by_program || outcome.evidence >= Evidence::Person)
            }),
            is_refuted: is_claim && trouble::ends_in_error(&visits, &values),
            is_inconclusive: run.inconclusive && outcome.evidence == Evidence::Claim,
            reported: run.report.as_ref().map(|report| report.standing),
            verdicts: Vec::new(),
            is_by_hand: false,
            proposal,
            bare: None,
            followed,
            outcome,
            intent: String::new(),
            lesson_key: Lesson::key_of(&phrasing, &troubles),
            phrasing,
            workflows,
            known_slots,
            troubles,
            steps,
        }
    }

    pub fn run(&self) -> &str {
        &self.phrasing.run
    }

    pub fn standing(&self) -> Standing {
        match self.reported {
            _ if self.is_by_hand => Standing::Succeeded,
            Some(own @ (Standing::Stopped | Standing::Unknown)) if self.verdicts.is_empty() => own,
            Some(Standing::Succeeded) if self.verdicts.is_empty() && self.phrasing.calls.is_empty() => {
                Standing::Succeeded
            }
            _ if self.is_inconclusive => Standing::Unjudged,
            _ if self.outcome.success && !self.is_refuted => Standing::Succeeded,
            _ => Standing::Failed,
        }
    }

    /// The later verdict that makes it a failure.
    fn failing_verdict(&self) -> Option<&Verdict> {
        self.verdicts.iter().rfind(|verdict| verdict.outcome == self.outcome && !self.outcome.success)
    }

    /// The items that this route stands behind. A failure gives only a lesson, and an outage not even that. The lesson
    /// of a success is its intent's phrasing.
    pub fn items(&self) -> Vec<ItemId> {
        let mut items = Vec::new();
        if self.is_refuted || self.is_inconclusive {
            return items;
        } else if let Some(followed) = &self.followed {
            let worded = self
                .wording
                .as_ref()
                .filter(|_| self.outcome.success)
                .map(|_| ItemId::new(ItemKind::Intent, &self.intent));
            let lesson = self.failing_verdict().map(|_| ItemId::new(ItemKind::Lesson, &self.lesson_key));
            return followed.iter().map(|id| ItemId::new(ItemKind::Workflow, id)).chain(worded).chain(lesson).collect();
        } else if self.outcome.success {
            items.extend(self.workflows.iter().map(|workflow| ItemId::new(ItemKind::Workflow, &workflow.id)));
            items.push(ItemId::new(ItemKind::Intent, &self.intent));
        }
        if !self.outcome.success && self.troubles.iter().all(|trouble| trouble.kind != TroubleKind::Outage) {
            items.push(ItemId::new(ItemKind::Lesson, &self.lesson_key));
        }
        items.sort();
        items.dedup();
        items
    }

    pub fn lesson(&self) -> Lesson {
        let mut phrasing = Phrasing { mentions: Vec::new(), readings: Vec::new(), ..self.phrasing.clone() };
        if self.outcome.success {
            // The intent holds the calls of a success.
            (phrasing.calls, phrasing.asides) = Default::default();
        }
        Lesson {
            key: self.lesson_key.clone(),
            phrasing,
            success: self.outcome.success,
            steps: self.steps,
            route: self
                .workflows
                .iter()
                .filter(|workflow| workflow.calls.is_empty())
                .map(|workflow| workflow.description.clone())
                .collect(),
            troubles: self.troubles.clone(),
            reason: self
                .failing_verdict()
                .filter(|verdict| verdict.prompt.is_none())
                .map(|verdict| verdict.reason.clone())
                .unwrap_or_default(),
            note: self.proposal.as_ref().filter(|_| !self.outcome.success).and_then(Proposal::lesson),
        }
    }
}

/// The steps that are kept, those that changed the page and are dropped, and the harmless requests of them all.
fn cleaned<'a>(
    run: &'a Run,
    pages: &'a [(Snapshot, Option<usize>)],
) -> (Vec<Observed<'a>>, Vec<Observed<'a>>, Vec<&'a Request>) {
    let (steps, harmless) = understood(run, pages);
    let (kept, dropped) = clean::clean(steps, pages);
    (kept, dropped, harmless)
}

/// Every step with its goal and its effect, and the harmless requests.
fn understood<'a>(run: &'a Run, pages: &'a [(Snapshot, Option<usize>)]) -> (Vec<Observed<'a>>, Vec<&'a Request>) {
    let mut steps = gestures::understand(observe(run, pages), &run.task);
    let last = &pages[run.steps.len()].0;
    let is_shown = |answer: &String| {
        !Reading::find(last, answer, &[]).is_empty() || last.lists(answer) || Listing::find(last, answer).is_some()
    };
    let asks = is_question(&run.task) || asks_to_see(&run.task);
    let only_asks = run.answer.as_ref().is_some_and(|answer| asks || is_shown(answer) && !asks_for_change(&run.task));
    sign_in::mark(&mut steps, run);
    let harmless = if run.is_watched() {
        traffic::classify(&mut steps, run, only_asks)
    } else {
        effect::infer(&mut steps, run, only_asks);
        Vec::new()
    };
    (steps, harmless)
}

/// What each step of a run did to the app's records.
pub fn effects(run: &Run) -> Vec<Effect> {
    let (pages, mut effects) = (pages_of(run), vec![Effect::Read; run.steps.len()]);
    understood(run, &pages).0.iter().for_each(|step| effects[step.index] = step.effect);
    effects
}

/// The values of a run's task, as far as its steps show which words those are.
pub fn stated_values(run: &Redacted) -> Vec<String> {
    Route::of(run, Outcome::default(), 0, Vec::new()).phrasing.slots.into_iter().map(|slot| slot.value).collect()
}

/// Whether a model or a caller chose a run's write, and it removes something by its words or by its method.
fn is_agents_deletion(run: &Run) -> bool {
    let deletes = |step: &RunStep| {
        let (page, node) = step.snapshot();
        let is_named_so =
            node.is_some_and(|node| page.link(node).is_none() && lexicon().deleting.begins(&page.name(node)));
        is_named_so || step.requests.iter().flatten().any(|request| request.method == "DELETE")
    };
    let mut writes =
        run.steps.iter().filter(|step| step.by == Some(Chooser::Model) && step.effect.is_some_and(Effect::may_write));
    run.report.is_some() && writes.any(|step| lexicon().deleting.begins(&run.task) || deletes(step))
}
