//! The ballots that memory casts on runs that it hasn't learned, each with its right choices.

use std::collections::BTreeMap;

use serde_json::Value;
use trodden::{Embeddings, Memory};
use trodden_advice::ground::Evidence;
use trodden_advice::suggest::{self, Choice, History, Settings, Signals, coach};
use trodden_page::text::hash;
use trodden_page::{Redacted, RunStep, Secrets, Snapshot, redact};

use super::trial::{self, Pool};
use crate::Result;

const FOLDS: usize = 6;
/// Each element is also tested as gone, which is far rarer on real pages than that.
const GONE: f32 = 0.25;
/// A set with this many apps also holds out whole apps, so that the weights of transfer are fitted.
const MANY_APPS: usize = 30;

pub struct Case {
    pub evidence: Vec<Evidence>,
    pub votes: Vec<(usize, [usize; 4])>,
    pub is_right: Vec<bool>,
    /// The choices that are steps.
    pub steps: Vec<usize>,
    /// The steps that the ranker chose among, each with whether it is right.
    pub contenders: Vec<(Signals, bool)>,
    pub app: u64,
    pub is_scored: bool,
    pub weight: f32,
}

pub struct Set {
    pub name: String,
    pub weight: f32,
    pub cases: Vec<Case>,
    /// The figures with the weights as they are.
    pub report: String,
    pub misses: Vec<String>,
    counts: BTreeMap<&'static str, (usize, usize)>,
}

struct Recorded {
    run: Redacted,
    json: Value,
}

/// What should be chosen.
enum Truth<'a> {
    Step(&'a RunStep, Vec<&'a str>),
    Finished,
    Nothing,
}

fn read(path: &str) -> Result<Vec<Recorded>> {
    let record = |(_, json): (usize, std::result::Result<Value, _>)| -> Result<Recorded> {
        let mut json: Value = json?;
        let run = redact(trodden_formats::runs::from_value(json.clone())?, &Secrets::default())?;
        json["steps"].as_array_mut().into_iter().flatten().for_each(|step| step["page"] = Value::Null);
        Ok(Recorded { run, json })
    };
    trodden_formats::read_json(std::fs::File::open(path)?).map(record).collect()
}

fn references(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

impl Set {
    pub fn gather(name: &str, embeddings: Option<&str>, settings: &Settings) -> Result<Self> {
        let (files, weight) = name.split_once('*').unwrap_or((name, "1"));
        let (learn, test) = files.split_once(':').map_or((files, None), |(learn, test)| (learn, Some(test)));
        let (runs, tests) = (read(learn)?, test.map(read).transpose()?);
        let mut pool = Pool::default();
        runs.iter().for_each(|recorded| pool.add(recorded.run.app(), recorded.run.run()));
        let apps: std::collections::HashSet<&str> = runs.iter().map(|recorded| recorded.run.app()).collect();
        let fold_of = |(index, recorded): (usize, &Recorded)| match hash(recorded.run.app()) as usize % (FOLDS * 3) {
            fold if fold < FOLDS && apps.len() >= MANY_APPS => fold,
            _ => index % FOLDS,
        };
        let folder = tempfile::tempdir()?;
        let mut shared = Memory::open(folder.path().join("memory.db"))?;
        if let Some(embeddings) = embeddings {
            shared = shared.with_embeddings(Embeddings::from_folder(embeddings)?);
        }
        let mut set = Self {
            name: name.to_owned(),
            weight: weight.parse()?,
            cases: Vec::new(),
            report: String::new(),
            misses: Vec::new(),
            counts: BTreeMap::new(),
        };
        for fold in 0..if tests.is_some() { 1 } else { FOLDS } {
            let (held, learned): (Vec<_>, Vec<_>) =
                runs.iter().enumerate().partition(|&run| tests.is_none() && fold_of(run) == fold);
            shared.apps()?.iter().try_for_each(|app| shared.forget_app(&app.app).map(drop))?;
            for (_, recorded) in learned {
                shared.learn(trodden::Run::from_json(&trodden_formats::runs::write(recorded.run.run()))?)?;
            }
            for recorded in held.into_iter().map(|(_, recorded)| recorded).chain(tests.iter().flatten()) {
                set.test(&shared, recorded, &pool, settings)?;
            }
        }
        let shares = set
            .counts
            .iter()
            .map(|(name, (part, whole))| format!("{name} {:.1}", 100.0 * *part as f32 / *whole as f32));
        set.report = shares.collect::<Vec<_>>().join(", ");
        Ok(set)
    }

    fn count(&mut self, name: &'static str, holds: bool) {
        let (part, whole) = self.counts.entry(name).or_default();
        (*part, *whole) = (*part + usize::from(holds), *whole + 1);
    }

    fn test(&mut self, memory: &Memory, recorded: &Recorded, pool: &Pool, settings: &Settings) -> Result<()> {
        let run = pool.with_pages(recorded.run.app(), recorded.run.run().clone());
        let success = run.outcome.unwrap_or_default().success;
        let (mut earlier, mut advised) = (Vec::new(), None);
        for (step, json) in run.steps.iter().zip(recorded.json["steps"].as_array().into_iter().flatten()) {
            let (page, node) = step.snapshot();
            let history = History::new(&earlier);
            let (decision, expectations) = memory.decide(recorded.run.app(), &run.task, &history, &page, settings)?;
            advised = advised
                .or(coach::advise(&expectations[0], &history, &page, 0, decision.is_finished()))
                .or_else(|| coach::caution(&expectations[0]));
            let right =
                node.map(|node| page.nodes[node].reference.as_str()).into_iter().chain(references(&json["also_right"]));
            if success {
                self.ask(memory, &recorded.run, &history, &page, Truth::Step(step, right.collect()), settings)?;
            }
            if let (gone @ [_, ..], Some(mut without)) = (references(&json["gone"]).as_slice(), step.page.clone()) {
                without.elements.retain(|element| !gone.contains(&element.reference.as_str()));
                self.ask(memory, &recorded.run, &history, &Snapshot::parse(&without), Truth::Nothing, settings)?;
            }
            earlier.push(trial::as_history(step, &page, node));
        }
        self.count(if success { "advised good" } else { "advised failed" }, advised.is_some());
        self.misses.extend(advised.map(|advice| format!("advice ({success}, {} steps): {advice}", run.steps.len())));
        match run.final_page.as_ref().filter(|_| success) {
            Some(page) => self.ask(
                memory,
                &recorded.run,
                &History::new(&earlier),
                &Snapshot::parse(page),
                Truth::Finished,
                settings,
            ),
            None => Ok(()),
        }
    }

    fn ask(
        &mut self,
        memory: &Memory,
        run: &Redacted,
        history: &History,
        page: &Snapshot,
        truth: Truth,
        settings: &Settings,
    ) -> Result<()> {
        let (decision, expectations) = memory.decide(run.app(), &run.run().task, history, page, settings)?;
        let expectations: Vec<&suggest::Expectation> = expectations.iter().map(AsRef::as_ref).collect();
        let scene = suggest::scene(&expectations, page);
        let suggest::Tally { ballot, contenders, .. } = suggest::tally(&expectations, history, &scene, settings);
        let is_step = |action: &trodden_page::Action, node: Option<usize>, value: Option<&str>| {
            let Truth::Step(step, right) = &truth else { return false };
            trial::is_operation(action, value, step)
                && node.map_or(right.is_empty(), |node| right.contains(&page.nodes[node].reference.as_str()))
        };
        let is_right = |choice: &Choice| match choice {
            Choice::Step { action, control, value } => {
                is_step(action, control.map(|control| scene.controls[control].index), value.as_deref())
            }
            Choice::Finished => matches!(truth, Truth::Finished),
            Choice::NoAnswer => false,
        };
        let mut right: Vec<bool> = ballot.choices.iter().map(is_right).collect();
        let is_known = right.contains(&true);
        ballot
            .choices
            .iter()
            .zip(&mut right)
            .for_each(|(choice, right)| *right |= !is_known && *choice == Choice::NoAnswer);

        let weight = if matches!(truth, Truth::Nothing) { GONE } else { 1.0 };
        let best = decision.suggestion();
        let (is_sure, is_hit) = (
            best.is_some_and(|best| best.doubt.is_none()),
            best.is_some_and(|best| is_step(&best.action, best.node, best.value.as_deref())),
        );
        let is_scored = matches!(&truth, Truth::Step(_, right) if !right.is_empty());
        match &truth {
            Truth::Step(step, right) if is_scored => {
                [
                    ("right", is_hit),
                    ("among the choices", is_known),
                    ("sure", is_sure),
                    ("finished early", decision.is_finished()),
                ]
                .into_iter()
                .for_each(|(name, holds)| self.count(name, holds));
                if is_sure {
                    self.count("sure right", is_hit);
                }
                if !is_hit {
                    let wanted = page
                        .by_reference(right[0])
                        .map(|node| format!("{} {:.50?}", page.nodes[node].role, page.name(node)))
                        .unwrap_or_default();
                    let given = decision
                        .ranked
                        .first()
                        .map(|best| format!("{} {:.2}", best.in_words(page), best.confidence))
                        .unwrap_or_default();
                    let kind = if is_sure {
                        "sure"
                    } else if is_known {
                        "outvoted"
                    } else {
                        "unknown"
                    };
                    self.misses.push(format!(
                        "{kind} {} #{}: {} {wanted} {:?} <> {given} {}",
                        run.id(),
                        history.length,
                        step.action,
                        step.value.as_deref().unwrap_or_default(),
                        decision.abstention.unwrap_or_default()
                    ));
                }
            }
            Truth::Finished => [("finished", decision.is_finished()), ("sure after finish", is_sure)]
                .into_iter()
                .for_each(|(name, holds)| self.count(name, holds)),
            Truth::Nothing => self.count("sure when gone", is_sure),
            Truth::Step(..) => {}
        }
        let steps = ballot.steps();
        let votes = ballot.votes.iter().map(|vote| (vote.choice, vote.parts)).collect();
        let (contenders, app) =
            (contenders.iter().map(|own| (own.signals, right[own.choice])).collect(), hash(run.app()));
        self.cases.push(Case {
            evidence: ballot.evidence,
            votes,
            is_right: right,
            steps,
            contenders,
            app,
            is_scored,
            weight,
        });
        Ok(())
    }
}
