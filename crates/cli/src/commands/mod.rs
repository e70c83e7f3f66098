//! One file a command.

mod export;
mod forget;
mod learn;
mod list;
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
    Forget(forget::Forget),
    Export(export::Export),
}

impl Command {
    pub fn run(self, settings: &Settings) -> Result {
        match self {
            Self::Learn(command) => command.run(settings),
            Self::List(command) => command.run(settings),
            Self::Show(command) => command.run(settings),
            Self::Recall(command) => command.run(settings),
            Self::Forget(command) => command.run(settings),
            Self::Export(command) => command.run(settings),
        }
    }
}
