//! A model's words for a tool that has just been taught.

use serde::Deserialize;
use serde_json::Value;
use trodden_page::Run;
use trodden_page::text::{shorten, tidy};
use trodden_tool::Program;
use trodden_tool::program::Template;

use super::read::arguments_of;
use super::{Meter, prompts};
use crate::{Memory, Result};

const MAX_WORDS: usize = 200;

#[derive(Deserialize)]
struct Reply {
    description: String,
    #[serde(default)]
    parameters: Value,
}

impl Memory {
    /// The program with descriptions of itself and of its parameters. One that doesn't name just those is left out.
    #[doc(hidden)]
    pub fn described(&self, program: &Program) -> Result<Program> {
        let text = format!("Program:\n{program}");
        let reply: Reply = self.ask(&prompts::DESCRIBE, &Run::default(), ("", &text), &mut Meter::default())?;
        let (mut described, words) = (program.clone(), shorten(&tidy(&reply.description), MAX_WORDS));
        let template = Template::try_from(words.clone()).unwrap_or_default();
        let names_all = program.parameters.keys().all(|name| template.uses(name));
        if !template.0.is_empty()
            && names_all
            && template.holes().all(|hole| program.parameters.contains_key(&hole.name))
        {
            described.description = words;
        }
        for (name, words) in arguments_of(&reply.parameters) {
            if let Some((parameter, words)) = described.parameters.get_mut(&name).zip(words.as_str()) {
                parameter.description = shorten(&tidy(words), MAX_WORDS);
            }
        }
        Ok(described)
    }
}
