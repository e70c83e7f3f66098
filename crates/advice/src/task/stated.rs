//! Whether a task states the calls that a model has read in it, and nothing that they leave out.

use trodden_page::text::{Template, quote, same_text, shorten, word_ranges};

use super::{CheckedCall, Parameter};
use crate::lexicon::form::{Form, find_value, is_same_figure};
use crate::lexicon::wording::{Task, without_courtesies};
use crate::lexicon::{is_question, lexicon};

/// Why these calls may not be made unattended. `reason` is the part of the task that only says why it is asked.
pub fn unstated(task: &str, reason: &str, calls: &[CheckedCall]) -> Option<String> {
    let (task, mut spans) = (Task::new(without_courtesies(task)), Vec::new());
    let is_cut = |span: &std::ops::Range<usize>| {
        task.quotes
            .iter()
            .any(|quote| quote.contains(&span.start) && !same_text(&task.text[quote.clone()], &task.text[span.clone()]))
    };
    let items = |(parameter, value): (&'_ Parameter, &String)| {
        if parameter.is_list { Form::items("", value) } else { vec![value.clone()] }
    };
    for (parameter, value) in calls.iter().flat_map(CheckedCall::given) {
        for item in items((parameter, value)) {
            let stands_for_it = |word: &str| {
                let option = parameter.option_for(word);
                option.is_some() && option == parameter.option_for(&item)
                    || !item.contains(char::is_alphabetic) && is_same_figure(word, &item)
            };
            let mut found = find_value(task.text, &item);
            found.extend(word_ranges(task.text).filter(|word| stands_for_it(&task.text[word.clone()])));
            found.retain(|span| task.is_whole(span) && !is_cut(span));
            if found.is_empty() {
                return Some(format!("the task doesn't give the value {}", quote(&shorten(&item, 60))));
            }
            spans.extend(found);
        }
    }
    // A reason follows what is asked. One that came first might be the "don't" of the task itself.
    let reason = task.text.find(reason.trim()).map(|start| start..start + reason.trim().len());
    if let Some(reason) =
        reason.filter(|own| !own.is_empty() && own.start > 0 && spans.iter().all(|span| span.end <= own.start))
    {
        spans.push(reason);
    }
    if let Some(unused) = task
        .quotes
        .iter()
        .find(|quote| spans.iter().all(|span| !quote.contains(&span.start) && !span.contains(&quote.start)))
    {
        return Some(format!("no call uses {}", quote(&shorten(&task.text[unused.clone()], 60))));
    }
    let wording = Template::cut(task.text, spans.into_iter().map(|span| (span, 0)).collect()).wording().to_lowercase();
    let is_taught = |word: &str| {
        calls.iter().any(|call| trodden_page::text::words(&call.tool.description()).iter().any(|own| own == word))
    };
    let limits = |word: &&str| (lexicon().negations.has(word) || lexicon().conditions.has(word)) && !is_taught(word);
    match wording.split(|c: char| !c.is_alphabetic() && !"'’".contains(c)).find(limits) {
        Some(word) => Some(format!("the calls can't express {}", quote(word))),
        None if is_question(task.text) && calls.iter().any(|call| call.tool.writes()) => {
            Some("the task only asks, and a call would write".to_owned())
        }
        None => None,
    }
}
