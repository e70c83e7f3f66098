//! Advice, from the rules or from the coach's model.

use serde::Deserialize;
use trodden_advice::proposal;
use trodden_advice::suggest::{Expectation, coach, outline};
use trodden_page::text::{quote, shorten, tidy};
use trodden_page::{Run, Snapshot};

use super::act::page_section;
use super::{Meter, Role, prompts};
use crate::Memory;
use crate::memory::now;

const MAX_ADVICE: usize = 400;

#[derive(Deserialize)]
struct Reply {
    intervene: bool,
    advice: Option<String>,
    run: Option<String>,
}

impl Memory {
    /// The model is asked once the rules have seen a sign of trouble, or `always`. If it fails, or cites a run that it
    /// wasn't shown, the rules' advice stands.
    pub(crate) fn advise(
        &self,
        (run, notes): (&Run, &[String]),
        (expectation, sign): (&Expectation, Option<String>),
        always: bool,
        meter: &mut Meter,
    ) -> Option<String> {
        let mut advice = sign.clone().or_else(|| coach::caution(expectation).filter(|_| run.steps.is_empty()));
        if self.has_model(Role::Coach) && (always || sign.is_some()) {
            let run = &self.secrets.mask_run(run);
            let page = &run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default();
            let lessons = coach::lessons_in_words(expectation, page, now());
            let lines = outline::outline(page, run.final_page.as_ref().map_or("", |raw| &raw.tree), &run.task, &[]);
            let text = format!(
                "Task: {}\n\nThe run so far:\n{}\n{}\nLessons:\n{}\nSign of trouble: {}\n\n{}",
                run.task,
                proposal::listing(run, false),
                notes.iter().map(|note| format!("Note: {note}\n")).collect::<String>(),
                lessons.iter().map(|(id, words)| format!("Run {}: {words}\n", quote(id))).collect::<String>(),
                sign.as_deref().unwrap_or("none"),
                page_section(page, &lines),
            );
            match self.ask(&prompts::COACH, run, ("", &text), meter) {
                Ok(Reply { intervene: false, .. }) => advice = None,
                Ok(Reply { advice: Some(words), run: source, .. })
                    if !words.trim().is_empty()
                        && source.iter().all(|source| lessons.iter().any(|(id, _)| id == source)) =>
                {
                    let source = source.map_or_else(|| "this run".to_owned(), |id| format!("run {}", quote(&id)));
                    advice = Some(format!("{} (From {source}.)", shorten(&tidy(&words), MAX_ADVICE)));
                }
                _ => {}
            }
        }
        // Advice may quote the page, and the page may show what the run typed.
        advice.map(|advice| self.secrets.mask_echoes(run, &advice))
    }
}
