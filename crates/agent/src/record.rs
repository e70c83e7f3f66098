//! Recording what a person or another agent does in a browser, as a run.

use std::time::{Duration, Instant};

use trodden::Memory;
use trodden_advice::stated_values;
use trodden_browser::Watch;
use trodden_page::redact::{
    NEW_PASSWORD, ONE_TIME_CODE, PASSWORD, Secrets, placeholder, placeholder_name, secret_field_name,
};
use trodden_page::run::{Chooser, ToolCall, limits};
use trodden_page::text::{Template, find_whole, quote, shorten};
use trodden_page::{Action, Outcome, Run, RunStep, redact, role};
use trodden_tool::Recording;

use crate::error::Error;
use crate::kept_session::KeptSession;
use crate::lesson::Lesson;
use crate::place::origin;
use crate::report::Taken;
use crate::request::{Connect, Supervisor};

/// How often a recording asks whether it should end, and how long it then waits for the last page.
const TICK: Duration = Duration::from_millis(50);
const LAST_PAGE: Duration = Duration::from_millis(400);
/// How long the replies to an example's last step may take.
const LAST_REPLY: Duration = Duration::from_secs(20);

/// A run that has been seen and has no outcome yet.
pub struct Watched {
    run: Run,
    /// The tool's example, which holds secrets.
    pub example: Option<Recording>,
}

/// Watches until `is_over` says so, or the tabs are closed. A launched browser opens `url` for a person, and in an
/// attached one every tab is watched. `is_over` may ask for the run so far.
pub fn record(
    memory: &Memory,
    (task, app): (&str, Option<String>),
    lesson: Option<&Lesson>,
    (connect, url): (&Connect, &str),
    supervisor: &mut dyn Supervisor,
    mut is_over: impl FnMut(&dyn Fn() -> Run) -> bool,
) -> Result<Watched, Error> {
    limits::check_task(task).map_err(trodden::Error::from)?;
    if task.trim().is_empty() {
        return Err(Error::Request {
            cause: "the task is empty".to_owned(),
            hint: "say what will be done, with its values",
        });
    }
    let declared = lesson.map(Lesson::declared);
    let (mut watch, by) = match connect {
        Connect::Launch(launch) => {
            let app = memory.app_named(&app.clone().map_or_else(|| origin(url), Ok)?)?;
            let state = KeptSession::of(memory, &app, &origin(url)?, None)?
                .and_then(|own| own.ok())
                .filter(|_| launch.profile.is_none());
            let launch = launch.for_origins(&[origin(url)?]);
            (Watch::launch(&launch, url, declared, state.as_ref().map(KeptSession::state))?, Some(Chooser::Person))
        }
        Connect::Attach(endpoint) => (Watch::attach(endpoint, declared)?, None),
    };
    let mut is_open = watch.follow(TICK)?;
    supervisor.note("Recording. When the task is done, press Enter here or close its tabs.");
    let mut told = 0;
    let mut tell = |watch: &Watch, count: usize, supervisor: &mut dyn Supervisor| {
        for (step, _) in watch.steps().take(if count > told { count } else { 0 }).skip(told) {
            let writes = step.requests.iter().flatten().any(|request| !request.is_safe() && !request.unprompted);
            supervisor.took(&Taken {
                step: memory.secrets().mask(&in_words(&step)),
                workflow: None,
                writes,
                by_model: false,
            });
        }
        told = told.max(count);
    };
    let run_of = |watch: &Watch| {
        let steps =
            folded(watch.steps().take(limits::MAX_STEPS).map(|(step, is_secret)| (RunStep { by, ..step }, is_secret)));
        let (task, at, final_page) = (task.trim().to_owned(), Some(jiff::Timestamp::now()), watch.last_page.clone());
        without_passwords(
            Run { app: app.clone(), task, at, requests: watch.first_requests(), final_page, ..Run::default() },
            steps,
        )
    };
    while is_open && !is_over(&|| run_of(&watch)) && watch.count() < limits::MAX_STEPS {
        // What has been seen is kept, whatever happens to the browser.
        is_open = watch.follow(TICK).unwrap_or(false);
        // The last step may still get more keys, or cause a write.
        tell(&watch, watch.count().saturating_sub(1), supervisor);
    }
    let deadline = Instant::now() + LAST_REPLY;
    while is_open
        && watch.follow(LAST_PAGE).unwrap_or(false)
        && lesson.is_some()
        && watch.awaits_reply()
        && Instant::now() < deadline
    {}
    tell(&watch, watch.count(), supervisor);
    let run = run_of(&watch);
    if let Some(lesson) = lesson.filter(|lesson| lesson.tool.is_empty()) {
        // Such a run can be followed without its example.
        let values = redact(run.clone(), memory.secrets()).map(|run| stated_values(&run)).unwrap_or_default();
        return Ok(Watched { run, example: lesson.clone().with_values(values).example(&mut watch, is_open).ok() });
    }
    let lost = |cause: String| Error::Request {
        cause: format!("a step may have been lost, so nothing is stored: {cause}"),
        hint: "record it again",
    };
    if lesson.is_some() && watch.count() >= limits::MAX_STEPS {
        return Err(lost(format!("a recording has at most {} steps", limits::MAX_STEPS)));
    }
    let example = lesson.map(|lesson| lesson.example(&mut watch, is_open)).transpose();
    Ok(Watched { run, example: example.map_err(|error| lost(error.to_string()))? })
}

/// A step with no value, which may be a secret that only the redactor will know for one.
fn in_words(step: &RunStep) -> String {
    let (page, node) = step.snapshot();
    let element = node.map(|node| {
        let name = if page.name(node).is_empty() { page.caption(node).into() } else { page.name(node) };
        format!(" {} {}", page.nodes[node].role, quote(&shorten(&name, 60)))
    });
    format!("{}{}", step.action, element.unwrap_or_default())
}

/// Drops the click that only put the cursor into a field, and gives an upload the button that asked for its file.
fn folded(steps: impl Iterator<Item = (RunStep, bool)>) -> Vec<(RunStep, bool)> {
    let mut kept: Vec<(RunStep, bool)> = Vec::new();
    for (mut step, is_secret) in steps {
        let is_click = |last: &RunStep| {
            last.action == Action::Click && last.requests.iter().flatten().all(|request| request.is_safe())
        };
        let (page, node) = step.snapshot();
        let is_hidden_input =
            step.action == Action::Upload && node.is_none_or(|node| !role::is_control(&page.nodes[node].role));
        let only_focused = |last: &RunStep| {
            step.action == Action::Fill
                && last.reference == step.reference
                && last.page.as_ref().is_some_and(|own| own.url == page.url)
        };
        if let Some((click, _)) = kept.pop_if(|(last, _)| is_click(last) && (is_hidden_input || only_focused(last))) {
            (step.page, step.reference) = (click.page, click.reference);
        }
        kept.push((step, is_secret));
    }
    kept
}

/// Gives a run its steps, with a placeholder for what was typed into a password field, wherever a request carried it
/// and in the task.
fn without_passwords(run: Run, steps: Vec<(RunStep, bool)>) -> Run {
    let mut typed: Vec<(String, String)> = Vec::new();
    let mut hide = |(step, is_secret): (RunStep, bool)| {
        let Some(value) = step.value.clone().filter(|_| is_secret) else { return step };
        let (page, node) = step.snapshot();
        let name = node.and_then(|node| secret_field_name(&page, node)).unwrap_or(PASSWORD);
        // The task names a password that it gives to someone, and never the one that signs in.
        let is_new =
            name == PASSWORD && typed.first().is_some_and(|(first, _)| *first != value) && run.task.contains(&value);
        // Digits that follow the password, and that the task doesn't give, are its second factor.
        let follows_password = matches!(typed.as_slice(), [(first, _)] if *first != value);
        let is_code = follows_password && !run.task.contains(&value) && value.bytes().all(|own| own.is_ascii_digit());
        let mask = placeholder(if is_code {
            ONE_TIME_CODE
        } else if is_new {
            NEW_PASSWORD
        } else {
            name
        });
        typed.extend((!value.is_empty()).then(|| (value, mask.clone())));
        RunStep { value: Some(mask), ..step }
    };
    let mut steps: Vec<RunStep> = steps.into_iter().map(&mut hide).collect();
    let mask_of = |sent: &str| {
        typed.iter().find(|(value, _)| sent == value || value.len() > 5 && sent.contains(value)).map(|(_, mask)| mask)
    };
    for request in steps.iter_mut().flat_map(|step| step.requests.iter_mut().flatten()) {
        if trodden_page::address::Address::parse(&request.url).pairs().any(|(_, sent)| mask_of(&sent).is_some()) {
            request.url.truncate(request.url.find('?').unwrap_or(request.url.len()));
        }
        for (_, sent) in request
            .fields
            .iter_mut()
            .chain(request.reply.iter_mut().flat_map(|reply| reply.fields.iter_mut().flatten()))
        {
            mask_of(sent).into_iter().for_each(|mask| sent.clone_from(mask));
        }
    }
    // A short one may be a word of the task by chance, as "admin" is.
    let task = typed.iter().filter(|(value, _)| value.len() > 5).fold(run.task, |task, (value, mask)| {
        Template::cut(&task, find_whole(&task, value).into_iter().map(|span| (span, 0)).collect())
            .render(|_| mask.clone())
    });
    // A later page may show it.
    let mut secrets = Secrets::default();
    for (value, mask) in typed.iter().filter(|(value, _)| value.len() > 5) {
        secrets.declare(placeholder_name(mask).unwrap_or(PASSWORD), value);
    }
    secrets.mask_run(&Run { steps, task, ..run })
}

impl Watched {
    /// Says which tool it shows, and with which values.
    pub fn declare(&mut self, call: ToolCall) {
        self.run.calls = vec![call];
    }

    /// Whether its task asks for an answer.
    pub fn is_question(&self) -> bool {
        trodden_advice::lexicon::is_question(&self.run.task)
    }

    /// With no outcome, it is a claimed success. Only an answer that stood on the first page needs no step.
    pub fn ended(self, answer: Option<String>, outcome: Option<Outcome>) -> Result<trodden::Run, Error> {
        if self.run.steps.is_empty() && (answer.is_none() || self.run.final_page.is_none()) {
            let hint = "begin the recording before the task, and do the task in that browser";
            return Err(Error::Request { cause: "no step was seen, so nothing is stored".to_owned(), hint });
        }
        let mut run = Run { answer, outcome, ..self.run };
        let effects = trodden_advice::effects(&run);
        run.steps.iter_mut().zip(effects).for_each(|(step, effect)| step.effect = Some(effect));
        Ok(run.into())
    }
}
