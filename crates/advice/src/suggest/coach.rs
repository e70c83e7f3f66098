//! Advice for a run that is going wrong. Silence is the usual case.

use trodden_page::run::Action;
use trodden_page::text::{list, quote, shorten};
use trodden_page::{Snapshot, address};

use crate::learn::trouble::{self, Cycle, Visit};
use crate::memory::{Lesson, TroubleKind};
use crate::suggest::{Expectation, History};
use crate::task::Match;

/// How many lessons are consulted.
const NEAREST: usize = 5;
/// A lesson's task must be this similar before its page or its route says anything about this one.
const CLOSE: f32 = 0.55;
/// A failure this similar is worth a warning by itself, unless a success is at least this similar.
const NEARLY_SAME: f32 = 0.65;
const AKIN: f32 = 0.45;
/// What the same page, and being the newest, add to a lesson's similarity.
const SAME_PAGE: f32 = 0.15;
const RECENCY: f32 = 0.1;
/// A lesson counts half as recent after this many seconds.
const HALF_LIFE: f32 = 30.0 * 86_400.0;
/// A route on record is much shorter once the run has taken twice its steps and this many more.
const SPARE_STEPS: usize = 4;
/// A run that has retraced this many of its own steps is going in circles.
const REPEATS: usize = 3;
/// From this many steps, the route of a task that is only roughly similar is worth naming too, and the length is a sign of trouble.
const LONG_RUN: usize = 15;
const ROUGHLY: f32 = 0.2;

/// The lessons nearest by task, page and recency, successes too. `now` is in seconds since 1970.
fn lessons<'a>(matches: &'a [Match], page: &Snapshot, now: i64) -> Vec<&'a Match> {
    let pattern = address::pattern(&page.url, &[]);
    let nearness = |found: &Match| {
        let troubles = found.failure().into_iter().flat_map(|lesson| &lesson.troubles).map(|trouble| &trouble.pattern);
        let was_here = found
            .phrasing()
            .calls
            .iter()
            .map(|call| &call.pattern)
            .chain(troubles)
            .any(|own| address::covers(own, &pattern));
        let recency = 0.5_f32.powf((now - found.phrasing().at).max(0) as f32 / HALF_LIFE);
        found.similarity + SAME_PAGE * f32::from(u8::from(was_here)) + RECENCY * recency
    };
    let mut nearest: Vec<(f32, &Match)> =
        matches.iter().take(NEAREST * 4).map(|found| (nearness(found), found)).collect();
    nearest.sort_by(|left, right| right.0.total_cmp(&left.0));
    nearest.into_iter().take(NEAREST).map(|(_, found)| found).collect()
}

/// The nearest lessons, each as its run's id and its words.
pub fn lessons_in_words(expectation: &Expectation, page: &Snapshot, now: i64) -> Vec<(String, String)> {
    let words = |found: &Match| {
        let success =
            || format!("{} succeeded by: {}.", quote(&shorten(&found.phrasing().outline(), 90)), route(found));
        (found.phrasing().run.clone(), found.failure().map_or_else(success, Lesson::summary))
    };
    lessons(&expectation.matches, page, now).into_iter().map(words).collect()
}

/// One or two sentences that cite a run, a loop, or what this run has met.
pub fn advise(
    expectation: &Expectation,
    history: &History,
    page: &Snapshot,
    now: i64,
    is_finished: bool,
) -> Option<String> {
    let visits: Vec<Visit> =
        history.taken.iter().map(|taken| Visit::new(&taken.page, taken.node, Some(taken.step))).collect();
    let lessons = lessons(&expectation.matches, page, now);
    let effort = effort(history);
    let is_example = |found: &&Match| {
        found.failure().is_none() && found.similarity >= if effort >= LONG_RUN { ROUGHLY } else { CLOSE }
    };
    let success = lessons.iter().copied().filter(is_example).find(|found| steps(found) > 0);
    let with_route = |warning: String, otherwise: &str| match success {
        Some(found) => format!("{warning} Run {} did a similar task by: {}.", name(found), route(found)),
        None => format!("{warning} {otherwise}"),
    };
    if let Some((kind, text)) = trouble::barrier(page) {
        let says = quote(&shorten(text, 60));
        let last = visits.last().map(|last| format!(" after {}", last.doing(&[]))).unwrap_or_default();
        return Some(match kind {
            TroubleKind::Captcha => format!(
                "This run has met a CAPTCHA ({says}){last}. Don't retry it: hand over to a person or take another route."
            ),
            TroubleKind::Outage => format!(
                "This run has met an outage ({says}){last}. Wait or stop, and don't repeat a write that may have gone through."
            ),
            _ => with_route(
                format!("This run has reached a dead end ({says}){last}."),
                "Go back and take another route.",
            ),
        });
    }
    if let Some(repeated) = looping(&visits, page) {
        return Some(with_route(
            format!("This run is in a loop: it keeps repeating {repeated} with no progress."),
            "Try another control, or stop and report what blocks it.",
        ));
    }
    if is_finished {
        return None;
    }
    let pattern = address::pattern(&page.url, &[]);
    let went_wrong_here = |lesson: &Lesson| lesson.troubles.iter().any(|own| address::covers(&own.pattern, &pattern));
    if history.length > 2 && only_failure(&expectation.matches).is_some_and(went_wrong_here) {
        return caution(expectation);
    } else if let Some((lesson, trouble)) = failed_here(&lessons, &pattern) {
        let warning =
            format!("Run {} failed at a similar task on this page: it {trouble}.", quote(&shorten(lesson.id(), 40)));
        return Some(with_route(warning, "Check the result before going on."));
    }
    let longest = lessons.iter().copied().filter(is_example).map(steps).max().unwrap_or(0);
    let clauses = expectation.plan.as_ref().map_or(1, |plan| plan.clauses.len());
    if effort >= 2 * longest * clauses + SPARE_STEPS && success.is_some() {
        return Some(with_route(
            format!("A much shorter route is on record than this run's {} steps.", history.length),
            "",
        ));
    }
    let of_success = |found: &&Match| found.failure().is_none();
    let known = expectation.matches.iter().filter(of_success).take(NEAREST).map(steps).max()?;
    (history.length > LONG_RUN.max(known * clauses + SPARE_STEPS)).then(|| {
        let warning = format!(
            "This run has taken {} steps, and the most similar successes took at most {known}.",
            history.length
        );
        with_route(warning, "Read the task again, and see whether the page already has what it asks for.")
    })
}

/// The steps that the run keeps repeating, in words.
fn looping(visits: &[Visit], page: &Snapshot) -> Option<String> {
    let last = visits.last()?;
    // The step that would close the round may have led somewhere new.
    let returns = |period: usize| visits[visits.len() - period].leads_back_to(page);
    let is_retraced = |index: usize| {
        !visits[index].may_advance() && visits[..index].iter().any(|earlier| earlier.repeats(&visits[index]))
    };
    let repeated = match trouble::cycle(visits) {
        Some(Cycle { period, .. }) if returns(period) => &visits[visits.len() - period..],
        _ if is_retraced(visits.len() - 1)
            && (0..visits.len()).filter(|&index| is_retraced(index)).count() >= REPEATS =>
        {
            std::slice::from_ref(last)
        }
        _ => return None,
    };
    let mut words: Vec<String> = repeated.iter().map(|visit| visit.doing(&[])).collect();
    words.dedup();
    Some(list(&words))
}

/// What a run should know before it begins. It is no sign of trouble, so no model need judge it.
pub fn caution(expectation: &Expectation) -> Option<String> {
    let lesson = only_failure(&expectation.matches)?;
    let (run, summary) = (quote(&shorten(lesson.id(), 40)), lesson.summary());
    Some(format!(
        "No run has done a task like this one, so check the result before you finish. In run {run}, {summary}"
    ))
}

/// The lesson of nearly the same task, if no task that is even akin to it has succeeded.
fn only_failure(matches: &[Match]) -> Option<&Lesson> {
    let mut akin = matches.iter().filter(|found| found.similarity >= AKIN);
    let nearest = matches.first().filter(|found| found.similarity >= NEARLY_SAME)?;
    nearest.failure().filter(|_| akin.all(|found| found.failure().is_some()))
}

/// A close failure that went wrong on this page, unless closer tasks succeeded on it.
fn failed_here<'a>(lessons: &[&'a Match], pattern: &str) -> Option<(&'a Lesson, String)> {
    let close = lessons.iter().filter(|found| found.similarity >= CLOSE);
    let successes = close.clone().filter(|found| found.failure().is_none()).count();
    let failures = close.filter_map(|found| found.failure());
    let here: Vec<_> = failures
        .filter_map(|lesson| {
            Some((lesson, lesson.troubles.iter().find(|trouble| address::covers(&trouble.pattern, pattern))?))
        })
        .collect();
    // An ending says little about its page unless it recurs.
    let is_telling = |kind: TroubleKind| here.len() > successes + usize::from(kind == TroubleKind::WrongEnd);
    here.iter().find(|(_, trouble)| is_telling(trouble.kind)).map(|(lesson, trouble)| (*lesson, trouble.in_words()))
}

/// The steps so far, with a stretch of paging or scrolling counted as one.
fn effort(history: &History) -> usize {
    let goes_on = |pair: &[crate::suggest::Taken]| {
        pair[0].step.action == pair[1].step.action
            && (pair[1].step.action == Action::Scroll || pair[0].name.is(&pair[1].name))
    };
    history.length - history.taken.windows(2).filter(|pair| goes_on(pair)).count()
}

fn workflows(found: &Match) -> impl Iterator<Item = &crate::memory::Workflow> {
    found.phrasing().calls.iter().filter_map(|call| found.index.memory.workflows.get(&call.workflow))
}

fn steps(found: &Match) -> usize {
    workflows(found).map(|workflow| workflow.steps.len()).sum()
}

fn name(found: &Match) -> String {
    quote(&shorten(&found.phrasing().run, 40))
}

fn route(found: &Match) -> String {
    quote(&shorten(&workflows(found).map(|workflow| workflow.description.as_str()).collect::<Vec<_>>().join("; "), 220))
}
