//! The one door into the store: secrets are found, named and masked here.

mod echo;
mod fields;
mod links;
mod patterns;
mod personal;
mod requests;
mod scrub;
mod second_factor;
mod shown;
mod texts;
mod unread;
mod words;

use std::fmt;

use crate::page::{Page, address};
use crate::run::limits::{self, OverLimit};
use crate::run::{Run, RunStep, Verdict};
use crate::text::identifier;

pub use fields::{NEW_PASSWORD, ONE_TIME_CODE, PASSWORD, by_label, names_a_user, secret_field_name};
pub use personal::mask_personal_data;
pub use requests::looks_random;
pub use shown::shows_secret;
pub use unread::{password_like_words, speaks_of_a_secret};
pub use words::{names_a_sign_in, secret_words};

/// The app of a run that names none and shows no address.
const DEFAULT_APP: &str = "default";

/// Values that must never be stored, each under the name of the slot that stands for it.
#[derive(Clone, Default)]
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    /// Declares a secret. Its name is kept in upper case, as in `API_KEY`.
    pub fn declare(&mut self, name: &str, value: &str) {
        let name = crate::text::words(name).join("_").to_uppercase();
        if !value.trim().is_empty() {
            self.0.push((
                if name.is_empty() { "SECRET".to_owned() } else { name },
                crate::text::composed(value.to_owned()),
            ));
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(declared, _)| declared == name).map(|(_, value)| value.as_str())
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, value)| value.as_str())
    }

    /// A run under way with its secrets masked. Whatever shortens a text must come after this, or it may leave part
    /// of a secret that is no longer known for one.
    pub fn mask_run(&self, run: &Run) -> Run {
        let mut run = run.clone();
        scrub::scrub(&mut run, self);
        run
    }

    /// Masks the declared secrets, and tokens and keys, in a text that belongs to no run.
    pub fn mask(&self, text: &str) -> String {
        self.mask_echoes(&Run::default(), text)
    }

    /// The same, and whatever a run typed into a secret field.
    pub fn mask_echoes(&self, run: &Run, text: &str) -> String {
        let mut run = Run { task: crate::text::composed(text.to_owned()), ..run.clone() };
        scrub::scrub(&mut run, self);
        run.task
    }

    /// The same for a text that is made of a run's task and pages. It counts as a page, since the patterns for
    /// sentences would take whatever follows a label "Password" for one.
    pub fn mask_page_text(&self, run: &Run, text: &str) -> String {
        let mut run = run.clone();
        let page = run.final_page.replace(Page { title: text.to_owned(), ..Page::default() });
        run.steps.push(RunStep { page, ..RunStep::default() });
        scrub::scrub(&mut run, self);
        run.final_page.unwrap_or_default().title
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.0.iter().map(|(name, _)| name)).finish()
    }
}

/// The text that stands for a secret.
pub fn placeholder(name: &str) -> String {
    format!("{{secret:{name}}}")
}

/// The secret that a whole text stands for.
pub fn placeholder_name(text: &str) -> Option<&str> {
    let name = text.strip_prefix("{secret:")?.strip_suffix('}')?;
    (!name.is_empty() && name.chars().all(|c| c == '_' || c.is_alphanumeric() && !c.is_lowercase())).then_some(name)
}

/// Whether a text is the same as a masked one, but for what stands in place of its placeholders.
pub fn is_masked_as(text: &str, masked: &str) -> bool {
    let mut pieces = masked.split("{secret:");
    let Some(mut rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let mut pieces: Vec<&str> = pieces.map(|piece| piece.split_once('}').map_or(piece, |(_, after)| after)).collect();
    let Some(last) = pieces.pop() else { return rest.is_empty() };
    let mut passes = |piece| rest.split_once(piece).map(|(_, after)| rest = after).is_some();
    pieces.into_iter().all(&mut passes) && rest.ends_with(last)
}

/// A run without secrets, with its id and app settled. Only [`redact`] makes one.
#[derive(Clone, Debug)]
pub struct Redacted {
    run: Run,
    digest: String,
    masked: Vec<String>,
    verdicts: Vec<Verdict>,
}

impl Redacted {
    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn id(&self) -> &str {
        self.run.id.as_deref().unwrap_or_default()
    }

    pub fn app(&self) -> &str {
        self.run.app.as_deref().unwrap_or_default()
    }

    /// The verdicts that came with it.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// The names of the secrets that stand masked in it.
    pub fn masked(&self) -> &[String] {
        &self.masked
    }

    /// A hash of what happened, without `id`, `at` and `meta`. It is taken after masking, so it can't be
    /// used to test guesses at a password.
    pub fn digest(&self) -> &str {
        &self.digest
    }
}

/// Masks every secret in a run. Redacting the result again changes nothing.
pub fn redact(mut run: Run, declared: &Secrets) -> Result<Redacted, OverLimit> {
    limits::check(&run)?;
    let masked = scrub::scrub(&mut run, declared);
    second_factor::blank_digits(&mut run);
    run.app = Some(app_of(&run));
    run.id.iter().chain(&run.app).try_for_each(|name| limits::check_name(name))?;
    let verdicts = std::mem::take(&mut run.verdicts);
    let mut hasher = blake3::Hasher::new();
    let happened = (&run.app, &run.task, &run.steps, &run.final_page, &run.answer, run.outcome.unwrap_or_default());
    let mut buffered = std::io::BufWriter::with_capacity(1 << 16, &mut hasher);
    serde_json::to_writer(&mut buffered, &happened).expect("a run is plain data, and a hasher takes any bytes");
    if !run.calls.is_empty() {
        serde_json::to_writer(&mut buffered, &run.calls).expect("so are its calls");
    }
    drop(buffered);
    let digest = hasher.finalize().to_hex()[..32].to_owned();
    if run.id.as_ref().is_none_or(|id| id.trim().is_empty()) {
        let at = run.at.map(|at| at.to_string()).unwrap_or_default();
        run.id = Some(identifier('r', &[&digest, &at]) + &digest[..6]);
    }
    Ok(Redacted { run, digest, masked, verdicts })
}

/// The app that a run names, or else the origin of its first page.
pub fn app_of(run: &Run) -> String {
    let named = run.app.as_deref().map(str::trim).filter(|app| !app.is_empty()).map(str::to_owned);
    let visited = run
        .steps
        .iter()
        .filter(|step| step.action == crate::run::Action::Goto)
        .filter_map(|step| step.value.as_deref());
    let mut urls =
        run.pages().flatten().map(|page| page.url.as_str()).chain(visited).filter(|url| url.starts_with("http"));
    named.or_else(|| urls.find_map(address::origin)).unwrap_or_else(|| DEFAULT_APP.to_owned())
}
