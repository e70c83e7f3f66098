//! A tool's example: what the recorder adds to it once the task is done, and the program that it compiles to.

use std::time::{Duration, Instant};

use trodden_browser::{BrowserError, Declared, Witness};
use trodden_page::address::origin;
use trodden_page::redact::{by_label, looks_random};
use trodden_page::text::quoted_values;
use trodden_tool::program::{Arguments, Template};
use trodden_tool::traffic::Request;
use trodden_tool::{Recording, compile, further_pages, reads_to_repeat, spellings};

const TICK: Duration = Duration::from_millis(50);
/// How many reads are made a second time, and how much later. A token that holds the time changes once a second.
const SECOND_READS: (usize, Duration) = (6, Duration::from_millis(1100));

/// How far into a list the example's new row is looked for.
const FURTHER_PAGES: usize = 10;

/// What the teacher declares before the example.
#[derive(Clone, Debug, Default)]
pub struct Lesson {
    pub tool: String,
    pub arguments: Arguments,
    pub description: String,
    pub answer: Option<String>,
}

impl Lesson {
    /// For a task in words, whose tool has no name yet. What it quotes is sure to be a value.
    pub fn of_words(task: &str) -> Self {
        Self { description: task.to_owned(), ..Self::default() }
            .with_values(quoted_values(task).into_iter().map(str::to_owned))
    }

    pub(crate) fn with_values(self, values: impl IntoIterator<Item = String>) -> Self {
        let arguments = values.into_iter().zip(1..).map(|(value, number)| (format!("value_{number}"), vec![value]));
        Self { arguments: arguments.collect(), ..self }
    }

    pub(crate) fn declared(&self) -> Declared {
        let is_boolean = |values: &[String]| values.iter().all(|value| value == "true" || value == "false");
        let booleans = self.arguments.iter().filter(|(_, values)| is_boolean(values)).map(|(name, _)| name.clone());
        let sentence = if self.tool.is_empty() { self.description.clone() } else { String::new() };
        Declared { values: spellings(&self.arguments), booleans: booleans.collect(), sentence }
    }

    /// The whole example. If its tab is still open, the app is read again, which shows what the example changed.
    pub(crate) fn example(&self, watch: &mut dyn Witness, is_open: bool) -> Result<Recording, BrowserError> {
        let seen = watch.recording()?;
        let screen = if is_open { watch.last_screen().unwrap_or_default() } else { Default::default() };
        let mut recording = Recording {
            tool: self.tool.clone(),
            description: self.description.clone(),
            arguments: self.arguments.clone(),
            answer: self.answer.clone(),
            ended: jiff::Timestamp::now().as_millisecond(),
            screen: screen.markup,
            language: screen.language,
            time_zone: screen.time_zone,
            address: if screen.address.is_empty() { seen.address.clone() } else { screen.address },
            ..seen
        };
        recording.credentials = credentials(&recording);
        if is_open {
            recording.tokens = watch.tokens().unwrap_or_default();
            recording.computed = computed(&recording, watch);
            let (reads, started) = (reads_to_repeat(&recording), Instant::now());
            recording.afterwards = reads.iter().filter_map(|request| watch.read_again(request).ok()).collect();
            while !reads.is_empty() && started.elapsed() < SECOND_READS.1 && watch.pause(TICK)? {}
            recording
                .afterwards
                .extend(reads.iter().take(SECOND_READS.0).filter_map(|request| watch.read_again(request).ok()));
            for _ in 0..FURTHER_PAGES {
                let pages: Vec<_> =
                    further_pages(&recording).iter().filter_map(|request| watch.read_again(request).ok()).collect();
                if pages.is_empty() {
                    break;
                }
                recording.afterwards.extend(pages);
            }
        }
        Ok(recording)
    }
}

/// The values that would be constants, and that the app's scripts don't hold either. If a script can't be read, it may.
fn computed(recording: &Recording, watch: &mut dyn Witness) -> Vec<String> {
    let program = compile(recording).program;
    let sources = program.writes.values().chain(&program.passes).flat_map(|own| own.fields.iter().flatten());
    let constants: Vec<&str> =
        sources.flat_map(|(_, source)| source.templates()).filter_map(Template::literal).collect();
    let (measures, mut open): (Vec<_>, Vec<_>) = recording
        .unexplained()
        .into_iter()
        .filter(|(value, _)| constants.contains(&value.as_str()))
        .partition(|(_, words)| words.is_empty());
    for address in watch.scripts().into_iter().filter(|own| origin(own) == origin(&recording.address)) {
        if open.is_empty() {
            break;
        }
        match watch.read_again(&Request::get(&address)).ok().filter(|script| script.status() != 0) {
            Some(script) => {
                open.iter_mut().for_each(|(_, words)| words.retain(|word| !script.body().contains(word.as_str())))
            }
            None => open.clear(),
        }
        open.retain(|(_, words)| !words.is_empty());
    }
    measures.into_iter().chain(open).map(|(value, _)| value).collect()
}

/// The values that the redactor would mask by their name or their shape. One that a reply gives as data is a key.
fn credentials(recording: &Recording) -> Vec<String> {
    let is_data = |value: &str| {
        recording.exchanges.iter().any(|own| own.body().starts_with(['{', '[']) && own.body().contains(value))
    };
    let mut found = Vec::new();
    for exchange in &recording.exchanges {
        let fields = exchange.request.fields();
        // A form may say which of its fields has set it off.
        for (name, value) in
            fields.pairs().filter(|(_, own)| !matches!(*own, "" | "true" | "false") && !fields.has(own))
        {
            let is_named = by_label(name.rsplit('.').next().unwrap_or(name)).is_some();
            let is_random = value.len() >= 10
                && !value.contains(char::is_whitespace)
                && value.split(['/', '.', ':', '%']).any(|word| word.len() >= 10 && looks_random(word));
            // GraphQL repeats the name that its query has.
            let is_plain = name == "operationName" || is_data(value);
            if (is_named || is_random && !is_plain) && !found.iter().any(|own| own == value) {
                found.push(value.to_owned());
            }
        }
    }
    found
}
