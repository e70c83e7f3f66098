//! A tool's task by a model's or a caller's steps, up to its write. That is checked, and never sent.

use trodden::{Memory, Meter};
use trodden_tool::{Recording, Stop, StopKind};

use crate::error::{Error, OrStop, Outcome};
use crate::keys::attempt_for;
use crate::ledger::Ledger;
use crate::lesson::Lesson;
use crate::pattern::Pattern;
use crate::place::origins;
use crate::request::{Allowance, Goal, Request, Supervisor};
use crate::task_browser::TaskBrowser;
use crate::untaught::free::state::Claim;
use crate::untaught::session::{Meaning, Session};
use crate::untaught::sources::caller::{Caller, Guide};
use crate::untaught::sources::model::Model;
use crate::untaught::tab::Tab;
use crate::untaught::walk::Ending;

const AS_USUAL: &str =
    "Do the task to its end, as usual. This is a rehearsal, so the step that saves ends it, and nothing is sent.";
const A_QUESTION: &str = "The task only asks. End on the page that shows the answer, and give it as that page has it.";

/// The example that the steps make. No run is stored, since the task is not done.
pub fn rehearse(
    (memory, request): (&Memory, &Request),
    (app, pattern): (&str, &Pattern),
    meter: &mut Meter,
    supervisor: &mut dyn Supervisor,
    guide: Option<&mut dyn Guide>,
) -> Result<Outcome<Recording>, Error> {
    let (task, allowance) = (pattern.task(), Allowance { uses_memory: false, ..request.allowance });
    let mut request = Request { goal: Goal::Task(task.clone()), key: None, pool: None, allowance, ..request.clone() };
    if request.username().is_none() {
        let known = memory.sign_in(app)?.or(memory.sign_in(&pattern.tool.app)?);
        request.values.extend(known.map(|own| ("username".to_owned(), own.username)));
    }
    let ledger = Ledger::new(memory, attempt_for(memory, &request, app.to_owned(), task)?);
    let mut browser = TaskBrowser::open(memory, &request, app, origins(memory, &request, app)?, None)?;
    let mut lesson =
        Lesson { tool: pattern.tool.name.clone(), arguments: pattern.arguments.clone(), ..Lesson::default() };
    browser.witness(lesson.declared())?;
    match crate::interpreter::sign_in((memory, &request), app, &mut browser, supervisor)? {
        Ok(true) => {}
        Ok(false) if browser.renew().is_ok() => browser.witness(lesson.declared())?,
        signed => {
            return Ok(Err(signed.err().unwrap_or_else(|| Stop::new(StopKind::Outage, "no browser could be started"))));
        }
    }
    let hints =
        [pattern.hints.clone(), vec![if pattern.tool.writes { AS_USUAL } else { A_QUESTION }.to_owned()]].concat();
    let tab = Tab::new(memory, &request, browser, ledger, supervisor)?;
    tab.guard.rules().rehearsed = Some(Vec::new());
    let mut session = Session::new(tab, Meaning { hints, ..Meaning::default() }, *meter);
    let ended = match guide {
        Some(guide) => session.drive(&mut Caller::new(guide)),
        None => session.drive(&mut Model::after(None)),
    };
    *meter = session.meter;
    match ended.as_deref() {
        Ok([Ending::Rehearsed]) => {
            let held = session.tab.guard.rules().rehearsed.clone();
            session.tab.browser.end_as_rehearsal(held.unwrap_or_default());
        }
        Ok([Ending::Claimed(Claim::Done(answer))]) if !pattern.tool.writes => lesson.answer.clone_from(answer),
        Ok(_) => {
            let reason = "the steps came to no write; give values that would change a record";
            return Ok(Err(Stop::new(StopKind::NotSent, reason)));
        }
        Err(halt) => return Ok(Err(Stop::new(halt.kind(), halt.reason()))),
    }
    Ok(lesson.example(&mut session.tab.browser, true).or_stop())
}

impl Session<'_> {
    pub fn is_rehearsal(&self) -> bool {
        self.tab.guard.rules().rehearsed.is_some()
    }

    /// Whether the last step has set off the write that a rehearsal ends with.
    pub fn has_rehearsed(&self) -> bool {
        self.tab.guard.rules().rehearsed.as_ref().is_some_and(|held| !held.is_empty())
    }

    /// What a step that isn't meant to save has sent is only held.
    pub fn rehearse_on(&mut self) {
        self.tab.guard.rules().rehearsed.iter_mut().for_each(Vec::clear);
    }
}
