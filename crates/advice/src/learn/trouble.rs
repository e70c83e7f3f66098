//! The signs that a run is going wrong. Learning reads them in a finished run, and the coach in a running one.

use trodden_page::run::{Action, Effect, RunStep};
use trodden_page::text::{bare_name, hash, list, quote, shorten};
use trodden_page::{Snapshot, address, role};

use crate::lexicon::lexicon;
use crate::memory::{Condition, Trouble, TroubleKind, holds_value, place};

/// The longest cycle that is looked for, in steps.
const MAX_PERIOD: usize = 6;
/// A page of no more nodes than this is nothing but its message.
const SMALL_PAGE: usize = 40;

/// A page, and the step taken on it if there was one.
pub struct Visit<'a> {
    pub page: &'a Snapshot,
    pub step: Option<&'a RunStep>,
    node: Option<usize>,
    /// The address and the step.
    key: u64,
    state: Option<u64>,
}

/// Steps that a run keeps repeating.
pub struct Cycle {
    pub period: usize,
    /// How many steps at the end of the run belong to it.
    pub length: usize,
}

impl<'a> Visit<'a> {
    pub fn new(page: &'a Snapshot, node: Option<usize>, step: Option<&'a RunStep>) -> Self {
        let address = page.address();
        let target = node.map(|node| (&page.nodes[node].role, bare_name(&page.name(node)).to_owned()));
        let key = hash(&(&address.path, &address.query, target, step.map(|step| (&step.action, &step.value))));
        Self { page, step, node, key, state: page.fingerprint() }
    }

    /// Whether both are the same step at the same address, on pages in the same state as far as is known.
    pub fn repeats(&self, other: &Self) -> bool {
        self.key == other.key && self.state.zip(other.state).is_none_or(|(ours, theirs)| ours == theirs)
    }

    /// Whether a page is the one that this step was taken on.
    pub fn leads_back_to(&self, page: &Snapshot) -> bool {
        self.page.address().same_document(page.address())
            && self.state.is_none_or(|state| page.fingerprint().is_none_or(|other| other == state))
    }

    /// Without a tree, a step that pages or scrolls may be making progress that the address doesn't show.
    pub fn may_advance(&self) -> bool {
        let pages_on = self.node.is_some_and(|node| lexicon().paging.is_in(&self.page.name(node)));
        self.state.is_none()
            && (pages_on || self.step.is_some_and(|step| matches!(step.action, Action::Scroll | Action::Press)))
    }

    /// Whether the step only opened another page. A notice there is that page's own, and no answer to the step.
    fn only_leads_to(&self, next: &Snapshot) -> bool {
        let is_link = self.node.is_some_and(|node| self.page.nodes[node].role == "link");
        let opens = |step: &RunStep| {
            is_link && step.effect != Some(Effect::Write) || matches!(step.action, Action::Goto | Action::Back)
        };
        self.step.is_some_and(opens) && self.page.address().path != next.address().path
    }

    /// The step in words. A name that holds one of `values` is left out, and an element without one goes by its label.
    pub fn doing(&self, values: &[&str]) -> String {
        let Some(step) = self.step else { return String::new() };
        let name = self.node.map(|node| self.page.name(node)).unwrap_or_default();
        let verb = if matches!(step.action, Action::Other(_)) { "an action" } else { step.action.name() };
        let Some(node) = self.node else { return verb.to_owned() };
        let (role, caption) = (&self.page.nodes[node].role, self.page.caption(node));
        let role = if role::is_control(role) { role } else { "element" };
        match () {
            () if holds_value(&name, values) => format!("{verb} the {role} that the task names"),
            () if !name.is_empty() => format!("{verb} {}", quote(&shorten(bare_name(&name), 40))),
            () if caption.is_empty() || holds_value(&caption, values) => format!("{verb} an unnamed {role}"),
            () => format!("{verb} the {role} beside {}", quote(&shorten(&caption, 40))),
        }
    }
}

/// The cycle that these steps end in: the same steps at the same addresses, on pages in the same state.
pub fn cycle(visits: &[Visit]) -> Option<Cycle> {
    (1..=MAX_PERIOD).find_map(|period| {
        let pairs = visits.iter().rev().zip(visits.iter().rev().skip(period));
        let repeated = pairs.take_while(|(later, earlier)| later.repeats(earlier)).count();
        let is_paging = visits.iter().rev().take(period).all(Visit::may_advance);
        (repeated >= period.max(2) && !is_paging).then_some(Cycle { period, length: repeated + period })
    })
}

/// What is wrong with a page that offers no way on, and the text that says so.
pub fn barrier(page: &Snapshot) -> Option<(TroubleKind, &str)> {
    let is_small = page.is_tree && page.nodes.len() <= SMALL_PAGE;
    let headlines = page.nodes.iter().filter(|node| node.role == "heading" || is_small && node.role == "text").take(6);
    // A headline that reports an error is short; a longer one is a record about an error.
    let mut headlines = [page.title.as_str()]
        .into_iter()
        .chain(headlines.map(|node| node.name.as_str()))
        .filter(|text| text.len() <= 70);
    let is_record = place::of(&address::pattern(&page.url, &[])).contains('*')
        && page.nodes.iter().filter(|node| node.role == "button").count() > 3;
    let challenge = page.nodes.iter().find(|node| {
        let may_ask = matches!(node.role.as_str(), "iframe" | "checkbox" | "textbox")
            || is_small && !role::is_control(&node.role);
        may_ask
            && node.name.len() > 6
            && lexicon().captchas.is_in(&node.name)
            && !lexicon().captcha_notices.is_in(&node.name)
    });
    let by_headline = || {
        headlines.find_map(|text| {
            let kinds = [
                (TroubleKind::Outage, &lexicon().outages),
                (TroubleKind::Captcha, &lexicon().captchas),
                (TroubleKind::DeadEnd, &lexicon().dead_ends),
            ];
            let is_number_of_record = text.contains("#40") || text.contains("0040");
            kinds
                .into_iter()
                .find(|(_, phrases)| !is_record && !is_number_of_record && phrases.is_in(text))
                .map(|(kind, _)| (kind, text))
        })
    };
    let unreachable = page.url.starts_with("chrome-error:").then_some((TroubleKind::Outage, page.title.as_str()));
    unreachable.or(challenge.map(|node| (TroubleKind::Captcha, node.name.as_str()))).or_else(by_headline)
}

/// A new message on `after` that says that something was refused. `values` are what the user entered, which
/// may hold any words.
pub fn refusal<'a>(before: &Snapshot, after: &'a Snapshot, values: &[&str]) -> Option<&'a str> {
    let is_message = |&node: &usize| {
        let text = &after.nodes[node].name;
        let is_alert = after.nodes[node].role == "alert" || after.inside(node, &["alert"]).is_some();
        let shape = crate::memory::sentence_shape(text, values);
        let is_prose =
            after.nodes[node].role == "text" && after.inside(node, &["row", "link", "article", "button"]).is_none();
        let stays = before.address().path == after.address().path;
        lexicon().errors.is_in(&shape)
            && (is_alert || is_prose && stays && text.len() <= 160 && lexicon().plain_errors.is_in(&shape))
    };
    after.new_texts(before).filter(|_| before.is_tree).find(is_message).map(|node| after.nodes[node].name.as_str())
}

/// Whether a run's last page is an error page, or turns down its last step.
pub fn ends_in_error(visits: &[Visit], values: &[&str]) -> bool {
    let [earlier @ .., last] = visits else { return false };
    let is_refused = |before: &Visit| {
        let sends = |step: &RunStep| step.effect != Some(Effect::Read) && !step.action.edits();
        let is_announced = |text: &str| lexicon().successes.is_in(text);
        before.step.is_some_and(sends)
            && refusal(before.page, last.page, values).is_some_and(|text| !is_announced(text))
    };
    barrier(last.page).is_some_and(|(_, text)| !holds_value(text, values)) || earlier.last().is_some_and(is_refused)
}

/// What went wrong in a finished run, and how many of its steps came before the first sign of it.
pub fn in_run(visits: &[Visit], values: &[&str], success: bool) -> (Vec<Trouble>, usize) {
    let steps = visits.len() - 1;
    let mut troubles: Vec<Trouble> = Vec::new();
    let mut sound = steps;
    let mut note = |kind: TroubleKind, at: usize, doing: String, from: usize| {
        if troubles.iter().all(|known| known.kind != kind) {
            let Condition { page, pattern, .. } = Condition::of(visits[at].page, values);
            troubles.push(Trouble { kind, page, pattern, doing });
            sound = sound.min(from);
        }
    };
    for at in 0..=steps {
        let before = at.saturating_sub(1);
        let doing = || if at == 0 { String::new() } else { visits[before].doing(values) };
        let is_unreachable = visits[at]
            .step
            .and_then(|step| step.error.as_deref())
            .is_some_and(|error| lexicon().connection_errors.is_in(error));
        match barrier(visits[at].page).map(|(kind, _)| kind).or(is_unreachable.then_some(TroubleKind::Outage)) {
            // An outage that the run got past is not why it failed.
            Some(TroubleKind::Outage) if at + 2 < steps => {}
            Some(kind) => note(kind, before, doing(), before),
            None if at > 0
                && !visits[before].only_leads_to(visits[at].page)
                && refusal(visits[before].page, visits[at].page, values)
                    .is_some_and(|text| visits[..before].iter().all(|earlier| !earlier.page.lists(text))) =>
            {
                note(TroubleKind::Refused, before, doing(), before)
            }
            None => {}
        }
        if let Some(Cycle { period, length }) = cycle(&visits[..at]) {
            let mut repeated: Vec<String> = visits[at - period..at].iter().map(|visit| visit.doing(values)).collect();
            repeated.dedup();
            note(TroubleKind::Loop, at - period, list(&repeated), at - length + period);
        }
    }
    if !success && steps > 0 {
        let last = if visits[steps].page.url.is_empty() { steps - 1 } else { steps };
        // A wait or a message to the user is not where a run goes wrong.
        let is_deed = |visit: &&Visit| visit.step.is_some_and(|step| !matches!(step.action, Action::Other(_)));
        let doing = visits[..steps].iter().rfind(is_deed).map(|visit| visit.doing(values));
        note(TroubleKind::WrongEnd, last, doing.unwrap_or_default(), steps);
    }
    (troubles, sound)
}
