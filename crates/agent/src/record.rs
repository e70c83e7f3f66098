//! Recording what a person or another agent does in a browser, as a run.

use std::time::Duration;

use trodden::Memory;
use trodden_browser::{Deed, Watch};
use trodden_core::page::role;
use trodden_core::redact::{PASSWORD, placeholder, secret_field_name};
use trodden_core::run::{Chooser, Effect, limits};
use trodden_core::text::{quote, shorten};
use trodden_core::{Action, Outcome, Run, RunStep, acting};

use crate::attempt::origin;
use crate::{Connect, Error, Supervisor, Taken};

/// How often a recording asks whether it should end, and how long it then waits for the last page.
const TICK: Duration = Duration::from_millis(50);
const LAST_PAGE: Duration = Duration::from_millis(400);

/// A run that has been seen and has no outcome yet.
pub struct Recording(Run);

/// Watches until `is_over` says so, or the tabs are closed. A launched browser opens `url` for a person, and in an
/// attached one every tab is watched. `is_over` may ask for the run so far.
pub fn record(
    memory: &Memory,
    (task, app): (&str, Option<String>),
    (connect, url): (&Connect, &str),
    supervisor: &mut dyn Supervisor,
    mut is_over: impl FnMut(&dyn Fn() -> Run) -> bool,
) -> Result<Recording, Error> {
    limits::check_task(task).map_err(trodden::Error::from)?;
    if task.trim().is_empty() {
        return Err(Error::Request {
            cause: "the task is empty".to_owned(),
            hint: "say what will be done, with its values",
        });
    }
    let (mut watch, by) = match connect {
        Connect::Launch(launch) => (origin(url).and_then(|_| Ok(Watch::launch(launch, url)?))?, Some(Chooser::Person)),
        Connect::Attach(address) => (Watch::attach(address)?, None),
    };
    let mut is_open = watch.follow(TICK)?;
    supervisor.note("Recording. When the task is done, press Enter here or close its tabs.");
    let mut told = 0;
    let mut tell = |deeds: &[Deed], supervisor: &mut dyn Supervisor| {
        for deed in deeds.iter().skip(told) {
            let step = memory.secrets().mask(&in_words(deed));
            supervisor.took(&Taken { step, workflow: None, writes: deed.has_written, by_model: false });
        }
        told = told.max(deeds.len());
    };
    let run_of = |watch: &Watch| Run {
        app: app.clone(),
        task: task.trim().to_owned(),
        at: Some(jiff::Timestamp::now()),
        steps: folded(watch.deeds.clone()).into_iter().map(|deed| RunStep { by, ..step_of(deed) }).collect(),
        final_page: watch.last_page.clone(),
        ..Run::default()
    };
    while is_open && !is_over(&|| run_of(&watch)) && watch.deeds.len() < limits::MAX_STEPS {
        // What has been seen is kept, whatever happens to the browser.
        is_open = watch.follow(TICK).unwrap_or(false);
        // The last deed may still get more keys, or cause a write.
        tell(&watch.deeds[..watch.deeds.len().saturating_sub(1)], supervisor);
    }
    if is_open {
        let _ = watch.follow(LAST_PAGE);
    }
    watch.deeds.truncate(limits::MAX_STEPS);
    tell(&watch.deeds, supervisor);
    if watch.deeds.is_empty() {
        let hint = "begin the recording before the task, and do the task in that browser";
        return Err(Error::Request { cause: "no step was seen, so nothing is stored".to_owned(), hint });
    }
    Ok(Recording(run_of(&watch)))
}

/// A step with no value, which may be a secret that only the redactor will know for one.
fn in_words(deed: &Deed) -> String {
    let (page, node) = deed.step.snapshot();
    let element = node.map(|node| {
        let name = if page.name(node).is_empty() { page.caption(node).into() } else { page.name(node) };
        format!(" {} {}", page.nodes[node].role, quote(&shorten(&name, 60)))
    });
    format!("{}{}", deed.step.action, element.unwrap_or_default())
}

/// Drops the click that only put the cursor into a field, and gives an upload the button that asked for its file.
fn folded(deeds: Vec<Deed>) -> Vec<Deed> {
    let mut kept: Vec<Deed> = Vec::new();
    for mut deed in deeds {
        let is_click = |last: &Deed| last.step.action == Action::Click && !last.has_written;
        let (page, node) = deed.step.snapshot();
        let is_hidden_input =
            deed.step.action == Action::Upload && node.is_none_or(|node| !role::is_control(&page.nodes[node].role));
        let only_focused = |last: &Deed| {
            deed.step.action == Action::Fill
                && last.step.reference == deed.step.reference
                && last.step.page.as_ref().is_some_and(|own| own.url == page.url)
        };
        if let Some(click) = kept.pop_if(|last| is_click(last) && (is_hidden_input || only_focused(last))) {
            (deed.step.page, deed.step.reference) = (click.step.page, click.step.reference);
        }
        kept.push(deed);
    }
    kept
}

/// A step that sent no write is a read, unless its name or a socket says otherwise. Then learning judges it.
fn step_of(Deed { step, is_secret, has_written, has_sent }: Deed) -> RunStep {
    let (page, node) = step.snapshot();
    let says_so = step.action == Action::Click && node.is_some_and(|node| acting::says_it_writes(&page, node));
    let effect = match () {
        () if has_written => Some(Effect::Write),
        () if has_sent || says_so || step.action == Action::Dialog => None,
        () => Some(Effect::Read),
    };
    let secret = || placeholder(node.and_then(|node| secret_field_name(&page, node)).unwrap_or(PASSWORD));
    RunStep { effect, value: is_secret.then(secret).or(step.value.clone()), ..step }
}

impl Recording {
    /// Whether its task asks for an answer.
    pub fn is_question(&self) -> bool {
        trodden_core::lexicon::is_question(&self.0.task)
    }

    /// With no outcome, it is a claimed success.
    pub fn ended(self, answer: Option<String>, outcome: Option<Outcome>) -> trodden::Run {
        Run { answer, outcome, ..self.0 }.into()
    }
}
