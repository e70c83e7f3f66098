use std::io::IsTerminal;
use std::path::PathBuf;

use trodden::{Callable, Memory, ProgramCall, Role, TypedCall};
use trodden_agent::{Answer, Connect, Goal, Keeping, Outcome, Person, StopKind, ToMend, Way};
use trodden_page::address::origin;
use trodden_tool::mend::Offer;

use super::call::arguments;
use super::rehearse::TrialOptions;
use crate::acting::{STOPPED, setting};
use crate::failure::{Failure, Result};
use crate::keyboard::Keyboard;
use crate::mending;
use crate::models::ModelOptions;
use crate::settings::Settings;
use crate::terminal::{Terminal, say};

/// Mend a tool that stops: show the step in a window, accept a held field, give a new text, or ask a model
///
/// The new version is rehearsed before it is kept, and nothing is written. It takes the address and the values of the
/// tool's last stop. Exit codes: 0 the tool passes its rehearsal now, 3 it doesn't, or its new version needs approval.
#[derive(clap::Args)]
pub struct Mend {
    /// The tool's name
    tool: String,
    /// The page to begin at [default: that of the last stop]
    #[arg(long)]
    url: Option<String>,
    /// The app whose tool it is [default: the one at --url, or the only one with such a tool]
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// A value to rehearse with; a new name becomes a parameter of the step that you show with that value
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// The user to sign in as [default: that of the last stop]
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// Show this step, or further ones before it, although the tool doesn't stop there
    #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(u16).range(1..), conflicts_with_all = ["from", "model"])]
    step: Option<u16>,
    /// Let a field of the held write be as the page sends it, or give it a source such as {@token}
    #[arg(long, value_name = "FIELD[=SOURCE]", conflicts_with_all = ["from", "model"])]
    accept: Vec<String>,
    /// Take the whole program from this file, or from standard input for `-`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["model", "variant"])]
    from: Option<PathBuf>,
    /// Keep the added steps and fields as this customer's variant, and leave the tool's own file as it is
    #[arg(long, conflicts_with = "model")]
    variant: bool,
    #[command(flatten)]
    trial: TrialOptions,
    #[command(flatten)]
    models: ModelOptions,
}

struct AtTerminal<'a> {
    keyboard: &'a Keyboard,
    memory: &'a Memory,
    step: Option<usize>,
    accepted: &'a [String],
    has_window: bool,
}

fn agrees(keyboard: &Keyboard, question: &str) -> bool {
    keyboard.ask(&format!("{question} [y/N]")).is_some_and(|own| matches!(own.to_lowercase().as_str(), "y" | "yes"))
}

impl Person for AtTerminal<'_> {
    fn step(&self) -> Option<usize> {
        self.step
    }

    fn has_window(&self) -> bool {
        self.has_window
    }

    fn has_finished(&mut self) -> bool {
        self.keyboard.has_ended()
    }

    fn accepts(&mut self, Offer { mismatch, source }: &Offer) -> Answer {
        let given = self.accepted.iter().find_map(|own| own.strip_prefix(&mismatch.field)?.strip_prefix('='));
        match (given, source) {
            (Some(source), _) => Answer::Source(source.to_owned()),
            _ if self.accepted.contains(&mismatch.field) => Answer::Yes,
            (None, Some(source)) if std::io::stdin().is_terminal() => {
                let question =
                    format!("The write was held, since {mismatch}. Send {} as {source} from now on?", mismatch.field);
                let question = crate::output::printable(&self.memory.secrets().mask(&question)).to_string();
                if agrees(self.keyboard, &question) { Answer::Yes } else { Answer::No }
            }
            _ => Answer::No,
        }
    }
}

fn has_screen() -> bool {
    !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some_and(|own| !own.is_empty()))
}

impl Mend {
    /// With `takes_new`, a name that the tool lacks is kept beside its arguments.
    fn call(&self, memory: &Memory, tool: &ToMend, takes_new: bool) -> Result<ProgramCall> {
        let (mut call, callable) = (tool.call.clone(), Callable::Program(tool.call.program.clone()));
        let (new, known): (Vec<_>, Vec<_>) =
            self.set.iter().cloned().partition(|(name, _)| takes_new && callable.parameter_named(name).is_none());
        if let TypedCall::Program(checked) =
            memory.typed_call(&callable, &tool.arguments(arguments(&callable, known)), true)?
        {
            call = checked;
        }
        for (name, value) in new {
            Memory::check_tool_name(&name)?;
            call.arguments.insert(name, vec![value]);
        }
        Ok(call)
    }

    pub fn run(self, settings: &Settings) -> Result {
        let memory = self.models.attach(settings.open()?, settings, &[Role::Act], false)?;
        let app = self.app.clone().or_else(|| origin(self.url.as_deref()?));
        let tool = ToMend::of(&memory, app.as_deref(), &self.tool)?;
        let is_attended = self.from.is_none() && !memory.has_model(Role::Act);
        let (call, last) = (self.call(&memory, &tool, is_attended)?, tool.last_stop.as_ref());
        let url = self.url.clone().or(last.map(|last| last.url.clone()));
        let url = url.ok_or_else(|| {
            Failure::new(format!("the last call of {} didn't stop", self.tool), "give the page to begin at with --url")
        })?;
        let mut request = self.trial.request(url, Goal::Program(call.clone()), settings)?;
        let user = self.username.clone().or(last.and_then(|last| last.username.clone()));
        request.values.extend(user.map(|user| ("username".to_owned(), user)));
        let text = self.from.as_deref().map(super::edit::read).transpose()?;
        // A rehearsal sends nothing, so it can't come to the app's refusal.
        let was_refused = last.is_some_and(|last| last.stop.kind == StopKind::Rejected && last.is_of(&call.program));
        let step = self.step.map(usize::from).or(call.program.first_sender().filter(|_| was_refused).map(|at| at + 1));
        let has_window = has_screen() || matches!(request.connect, Connect::Attach(_));
        let keyboard = Keyboard::listen()?;
        let mut person = AtTerminal { keyboard: &keyboard, memory: &memory, step, accepted: &self.accept, has_window };
        let way = match &text {
            Some(text) => Way::Text(text),
            None if is_attended => Way::Attended(&mut person),
            None => Way::Unattended,
        };
        let keeping = if self.variant { Keeping::AsVariant } else { Keeping::InTool };
        let mended = trodden_agent::mend(&memory, &request, &call, way, keeping, &mut Terminal::default())?;
        if is_attended && !has_window && mended.status == Outcome::Stopped {
            say("There is no screen to show a step on. Give --cdp, --accept, --from or --model.\n");
        }
        let status = mending::conclude(&memory, &mended, settings.json, &|question| agrees(&keyboard, question))?;
        Ok(if matches!(status, Outcome::Mended | Outcome::Unchanged) { 0 } else { STOPPED }.into())
    }
}
