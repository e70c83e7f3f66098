//! One file a command.

mod eval;
mod export;
mod forget;
mod learn;
mod list;
mod next;
mod recall;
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
    Forget(forget::Forget),
    Export(export::Export),
    Eval(eval::Eval),
}

impl Command {
    pub fn run(self, settings: &Settings) -> Result {
        match self {
            Self::Learn(command) => command.run(settings),
            Self::List(command) => command.run(settings),
            Self::Show(command) => command.run(settings),
            Self::Recall(command) => command.run(settings),
            Self::Next(command) => command.run(settings),
            Self::Eval(command) => command.run(settings),
            Self::Forget(command) => command.run(settings),
            Self::Export(command) => command.run(settings),
        }
    }
}
