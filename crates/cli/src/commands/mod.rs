//! One file a command.

mod doctor;
mod eval;
mod export;
mod forget;
mod learn;
mod list;
mod next;
mod recall;
mod resolve;
mod run;
mod show;

use crate::failure::Result;
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Command {
    Learn(learn::Learn),
    List(list::List),
    Show(show::Show),
    Recall(recall::Recall),
    Next(next::Next),
    Run(run::Run),
    Resolve(resolve::Resolve),
    Forget(forget::Forget),
    Export(export::Export),
    Eval(eval::Eval),
    Doctor(doctor::Doctor),
}

impl Command {
    pub fn run(self, settings: &Settings) -> Result {
        match self {
            Self::Learn(command) => command.run(settings),
            Self::List(command) => command.run(settings),
            Self::Show(command) => command.run(settings),
            Self::Recall(command) => command.run(settings),
            Self::Next(command) => command.run(settings),
            Self::Run(command) => command.run(settings),
            Self::Resolve(command) => command.run(settings),
            Self::Doctor(command) => command.run(settings),
            Self::Eval(command) => command.run(settings),
            Self::Forget(command) => command.run(settings),
            Self::Export(command) => command.run(settings),
        }
    }
}
