//! Tells a run's requests apart: the writes, what prepares them, and the lookups and background traffic.
//!
//! The write is the request that commits the task's values, whatever its method. A request of no known kind whose
//! method isn't safe is a write too.

use trodden_page::address::{self, Address};
use trodden_page::run::{Action, Effect, Request, Run, SOCKET};
use trodden_page::text::{find_whole, plain, same_text};

use super::Observed;
use crate::lexicon::wording::Task;
use crate::lexicon::{asks_to_go, asks_to_see, says_it_writes};
use crate::memory::Gesture;
use crate::memory::requests::{RequestKind, carriage, codes_for, is_key, places};

/// A request that carries nothing of the task, and comes this long after a step, is the page's own doing.
const LATE_MS: u32 = 2_500;

/// A click sends its write at once. What follows it after this long, and has none of the entered values, is the page's too.
const SLOW_MS: u32 = 600;

/// One request, with what the run shows about it.
struct Sent<'a> {
    step: usize,
    request: &'a Request,
    kind: RequestKind,
    /// The steps whose entries it carries.
    entries: Vec<usize>,
    /// Whether it carries what was typed to find a record.
    searches: bool,
    names_record: bool,
}

/// The names by which a step chose a record: its element's, or a text of its row that the task has too.
pub fn record_names(step: &Observed, task: &str) -> Vec<String> {
    let Some(node) =
        step.node.filter(|_| step.entered().is_none() && !step.signs_in && step.gesture != Some(Gesture::Opens))
    else {
        return Vec::new();
    };
    // A radio button outside a row gives a value, and chooses no record.
    if step.role == "radio" && step.before.card(node).is_none() {
        return Vec::new();
    }
    let wording = Task::new(task);
    let is_value = |text: &&str| {
        find_whole(task, text).iter().any(|span| {
            wording.is_whole(span)
                && (wording.quotes.contains(span) || span.start > 0 && text.len() > 3 && wording.looks_like_value(span))
        })
    };
    let texts = step.before.texts(step.before.card(node).unwrap_or(step.before.subtree(node))).map(|(_, text)| text);
    let is_link = step.role == "link"
        && step.leaves_page()
        && !find_whole(task, &step.name).is_empty()
        && step.after.headlines().any(|text| same_text(&text, &step.name));
    let mut names: Vec<String> = texts
        .chain([step.name.as_str()])
        .filter(is_value)
        .chain(is_link.then_some(step.name.as_str()))
        .map(str::to_owned)
        .collect();
    names.dedup();
    names
}

/// Whether a step types the name of a record that a later step chooses.
pub fn searches(steps: &[Observed], at: usize, task: &str) -> bool {
    let typed = steps[at].entered().filter(|_| steps[at].action == Action::Fill).map(plain);
    let is_found = |typed: &String| {
        steps[at + 1..].iter().flat_map(|later| record_names(later, task)).any(|name| plain(&name).contains(typed))
    };
    steps[at].role == "searchbox" || typed.is_some_and(|typed| !typed.is_empty() && is_found(&typed))
}

fn survey<'a>(steps: &[Observed<'a>], task: &str) -> Vec<Sent<'a>> {
    let names: Vec<String> = steps.iter().flat_map(|step| record_names(step, task)).collect();
    let values: Vec<&str> =
        names.iter().map(String::as_str).chain(steps.iter().filter_map(Observed::entered)).collect();
    let is_search: Vec<bool> = (0..steps.len()).map(|at| searches(steps, at, task)).collect();
    let mut all: Vec<Sent> = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        for &request in &step.requests {
            let places = places(request);
            let carries = |earlier: &usize| {
                let Some(value) = steps[*earlier].entered() else { return false };
                let is_choice = steps[*earlier].action != Action::Fill;
                let codes = if is_choice {
                    codes_for(value, &step.step.codes, all.iter().map(|sent| sent.request))
                } else {
                    Vec::new()
                };
                places.iter().any(|(place, sent)| {
                    carriage(sent, value).is_some() || !place.starts_with('/') && codes.contains(sent)
                })
            };
            let (searched, entries): (Vec<usize>, _) =
                (0..=at).filter(carries).partition(|&earlier| is_search[earlier]);
            let keys = [names.clone(), step.before.address().keys()].concat();
            let names_record = places.iter().any(|(_, sent)| is_key(sent, &keys));
            all.push(Sent {
                step: at,
                request,
                kind: RequestKind::of(request, &values),
                entries,
                searches: !searched.is_empty(),
                names_record,
            });
        }
    }
    all
}

/// Gives each step its effect, its writes and its preparations, and returns the harmless requests that look like writes.
pub fn classify<'a>(steps: &mut [Observed<'a>], run: &'a Run, only_asks: bool) -> Vec<&'a Request> {
    let all = survey(steps, &run.task);
    let unprompted = all
        .iter()
        .map(|sent| sent.request)
        .chain(&run.requests)
        .filter(|request| request.unprompted && !request.navigates);
    let unprompted: Vec<RequestKind> = unprompted.map(|request| RequestKind::of(request, &[])).collect();
    let is_prompted = |sent: &&Sent| {
        let page = &steps[sent.step].before.url;
        let is_outside = !sent.request.navigates
            && sent.request.method != SOCKET
            && !page.is_empty()
            && address::site(&sent.request.url) != address::site(page);
        let is_unrelated = is_outside && sent.entries.is_empty() && !sent.names_record;
        !(steps[sent.step].signs_in || sent.request.unprompted || is_unrelated)
    };
    let is_background = |sent: &Sent| unprompted.iter().any(|kind| kind.has(sent.request));
    let recurs =
        |sent: &Sent| all.iter().any(|other| other.step != sent.step && other.kind.is_at_address_of(&sent.kind));
    let is_answered = |sent: &Sent| {
        let location = sent.request.reply.as_ref().map_or("", |reply| &reply.location);
        run.answer.as_ref().is_some_and(|answer| is_key(answer, &Address::parse(location).keys()))
    };
    let may_write = |sent: &&Sent| match only_asks {
        true => {
            !sent.request.is_safe()
                && (sent.request.declares_a_change() && !sent.entries.is_empty() || is_answered(sent))
        }
        false => {
            !(sent.request.is_safe() || sent.searches && sent.entries.is_empty() && finds_later(steps, sent, &run.task))
        }
    };
    let candidates: Vec<&Sent> = all.iter().filter(is_prompted).filter(may_write).collect();
    let best = |is_it: &dyn Fn(&Sent) -> bool| {
        let last = candidates.iter().rfind(|sent| is_it(sent))?;
        // Of one step's requests, those that follow the first mostly fetch what it has changed.
        candidates
            .iter()
            .copied()
            .filter(|sent| sent.step == last.step && is_it(sent))
            .rev()
            .max_by_key(|sent| (sent.entries.len(), sent.names_record))
    };
    let main = best(&|sent| !sent.entries.is_empty() && !is_background(sent))
        .or_else(|| {
            best(&|sent| {
                !recurs(sent) && !is_background(sent) && (sent.names_record || sent.request.after_ms < LATE_MS)
            })
        })
        .or_else(|| {
            best(&|sent| {
                sent.names_record && !recurs(sent)
                    || sent.request.navigates
                    || !is_background(sent) && sent.step + 1 == steps.len() && !steps[sent.step].leaves_page()
            })
        });

    let (mut writes, mut preparations): (Vec<&Sent>, Vec<&Sent>) = Default::default();
    for (&sent, main) in candidates.iter().filter_map(|sent| Some((sent, main?))) {
        let is_main_kind = sent.kind.is_at_address_of(&main.kind);
        let is_redirected = sent.request.reply.as_ref().is_some_and(|reply| !reply.location.is_empty());
        let is_sent_again = sent.step < main.step && sent.entries.iter().all(|entry| main.entries.contains(entry));
        let is_idle = sent.entries.is_empty() && !sent.request.navigates && !is_main_kind;
        let is_slow = sent.request.after_ms >= SLOW_MS
            && !sent.request.declares_a_change()
            && (steps[sent.step].leaves_page() || !sent.names_record)
            && !steps[sent.step].action.edits()
            && steps[sent.step].gesture.is_none();
        let is_unrelated = is_slow
            || !sent.names_record && (sent.request.method == SOCKET || sent.request.after_ms >= LATE_MS || lists(sent));
        match () {
            () if std::ptr::eq(sent, main) => writes.push(sent),
            () if is_main_kind && sent.step == main.step && sent.entries.len() < main.entries.len() => {}
            () if is_background(sent) || is_idle && (recurs(sent) || is_unrelated) => {}
            () if sent.entries.is_empty() && finds_later(steps, sent, &run.task)
                || steps[sent.step].gesture == Some(Gesture::Narrows) => {}
            () if is_sent_again
                && !is_redirected
                && !sent.request.declares_a_change()
                && (is_main_kind && sent.request.navigates || !sent.entries.is_empty() && !is_main_kind) =>
            {
                preparations.push(sent)
            }
            () => writes.push(sent),
        }
    }
    let is_guess = writes.is_empty()
        && !only_asks
        && !asks_to_see(&run.task)
        && !asks_to_go(&run.task)
        && steps.iter().all(|step| step.step.download.is_none());
    let by_safe_method = all.iter().filter(is_prompted).filter(|sent| {
        let (step, is_first) = (&steps[sent.step], std::ptr::eq(steps[sent.step].requests[0], sent.request));
        let only_opens = record_names(step, &run.task).contains(&step.name) && step.leaves_page() || sent.searches;
        let comes_back = sent
            .request
            .reply
            .as_ref()
            .is_some_and(|reply| Address::parse(&reply.location).path == step.before.address().path);
        let is_told = step.step.effect == Some(Effect::Write)
            || comes_back && step.node.is_some_and(|node| says_it_writes(step.before, node));
        let is_last = steps[sent.step + 1..].iter().all(|later| later.requests.is_empty() && later.entered().is_none());
        sent.request.is_safe()
            && is_first
            && writes.iter().all(|write| write.step != sent.step)
            && !only_asks
            && (is_told || is_guess && is_last && !only_opens)
    });
    let by_safe_method: Vec<&Sent> = by_safe_method.collect();

    steps.iter_mut().for_each(|step| step.effect = Effect::Read);
    for sent in writes.iter().chain(&by_safe_method) {
        steps[sent.step].effect = if sent.request.is_safe() { Effect::Unknown } else { Effect::Write };
        steps[sent.step].writes.push(sent.request);
    }
    preparations.iter().for_each(|sent| steps[sent.step].preparations.push(sent.request));
    let is_apart = |sent: &&Sent| {
        let is_own = |other: &&Sent| {
            std::ptr::eq(*other, *sent)
                || other.step == sent.step
                    && other.kind.is_at_address_of(&sent.kind)
                    && !is_background(sent)
                    && sent.request.method != SOCKET
        };
        !writes.iter().chain(&preparations).any(is_own)
            && (!steps[sent.step].signs_in || recurs(sent) || sent.request.unprompted)
    };
    all.iter()
        .filter(is_apart)
        .map(|sent| sent.request)
        .chain(&run.requests)
        .filter(|request| !request.is_safe())
        .collect()
}

/// The kinds of request by which a step's page soon fetched data.
pub fn fetches(step: &Observed, values: &[&str]) -> Vec<RequestKind> {
    const MAX_FETCHES: usize = 16;
    let brings_data = |request: &&&Request| {
        !request.navigates
            && request.method != SOCKET
            && request.after_ms < LATE_MS
            && request.reply.as_ref().is_some_and(|reply| reply.status == 200)
            && address::site(&request.url) == address::site(&step.before.url)
    };
    let mut kinds: Vec<RequestKind> = Vec::new();
    for request in step.requests.iter().filter(brings_data) {
        let kind = RequestKind { constants: Vec::new(), ..RequestKind::of(request, values) };
        kinds.extend((!kinds.contains(&kind) && kinds.len() < MAX_FETCHES).then_some(kind));
    }
    kinds
}

/// Whether a request's reply is a list.
fn lists(sent: &Sent) -> bool {
    let fields = sent.request.reply.iter().flat_map(|reply| reply.fields.iter().flatten());
    !sent.request.declares_a_change() && fields.into_iter().any(|(name, _)| name.split('.').any(|key| key == "0"))
}

/// Whether a request searches for a record that a later step chooses, or its step brings that record onto the page.
fn finds_later(steps: &[Observed], sent: &Sent, task: &str) -> bool {
    let step = &steps[sent.step];
    let is_brought = |name: String| step.after.lists(&name) && !step.before.lists(&name);
    let later = &steps[sent.step + 1..];
    sent.searches && later.iter().any(|later| later.requests.iter().any(|request| !request.is_safe()))
        || !sent.request.declares_a_change()
            && later.iter().take(2).flat_map(|later| record_names(later, task)).any(is_brought)
}
