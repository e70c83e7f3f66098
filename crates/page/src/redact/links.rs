//! An address may be a credential by itself, as a feed's or a webhook's is. What is opaque in one is kept only if the
//! run went there.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::placeholder;
use super::requests::looks_random;
use crate::page::address;
use crate::run::Run;

/// From this length on, a run of letters is no word.
const UNBROKEN: usize = 20;

fn pattern(expression: &str) -> Regex {
    Regex::new(expression).expect("a fixed pattern")
}

static IN_QUERY: LazyLock<Regex> = LazyLock::new(|| pattern(r"([?&][\w.-]+=)([A-Za-z0-9_%+~-]{12,}=*)"));
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://[^\s/]+(/[A-Za-z0-9_./~-]*)"));

struct Links {
    /// The origins of the run's pages. Their paths hold the keys of records.
    origins: Vec<String>,
    /// The task, what was typed, and where the run went.
    used: String,
}

impl Links {
    fn is_secret(&self, word: &str) -> bool {
        let is_unbroken = word.len() >= UNBROKEN && word.chars().all(|c| c.is_ascii_alphanumeric());
        (is_unbroken || word.len() >= 12 && !word.contains('%') && looks_random(word)) && !self.used.contains(word)
    }

    fn mask(&self, text: &mut String) {
        let hide = |word: &str| if self.is_secret(word) { placeholder("TOKEN") } else { word.to_owned() };
        let masked = IN_QUERY.replace_all(text, |found: &Captures| format!("{}{}", &found[1], hide(&found[2])));
        let masked = ADDRESS.replace_all(&masked, |found: &Captures| {
            let (whole, path) = (&found[0], &found[1]);
            match address::origin(whole).is_some_and(|own| self.origins.contains(&own)) {
                true => whole.to_owned(),
                false => {
                    whole[..whole.len() - path.len()].to_owned()
                        + &path.split('/').map(hide).collect::<Vec<_>>().join("/")
                }
            }
        });
        *text = masked.into_owned();
    }
}

pub fn mask(run: &mut Run) {
    let visited: Vec<&str> = run.pages().flatten().map(|page| page.url.as_str()).collect();
    let requests = run.requests.iter().chain(run.steps.iter().flat_map(|step| step.requests.iter().flatten()));
    let asked = requests.flat_map(|request| {
        let whole_values =
            request.fields.iter().map(|(_, value)| value.as_str()).filter(|own| !own.contains(['/', '=']));
        whole_values.chain([request.url.as_str()])
    });
    let typed = run.steps.iter().filter_map(|step| step.value.as_deref());
    let used: Vec<&str> = visited.iter().copied().chain(asked).chain(typed).chain([run.task.as_str()]).collect();
    let links =
        Links { origins: visited.iter().filter_map(|url| address::origin(url)).collect(), used: used.join("\n") };
    for page in run.steps.iter_mut().flat_map(|step| &mut step.page).chain(&mut run.final_page) {
        links.mask(&mut page.tree);
    }
    for request in run.steps.iter_mut().flat_map(|step| step.requests.iter_mut().flatten()) {
        let replied = request.reply.iter_mut().flat_map(|reply| reply.fields.iter_mut().flatten());
        request.fields.iter_mut().chain(replied).for_each(|(_, value)| links.mask(value));
    }
}
