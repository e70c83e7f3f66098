//! One file a command.

mod adapt;
mod app;
mod audit;
pub mod call;
mod calls;
mod completions;
mod compose;
mod copy;
mod demo;
mod doctor;
mod edit;
mod eval;
mod export;
mod forget;
mod history;
mod learn;
mod list;
mod login;
mod mcp;
mod mend;
mod next;
mod note;
mod prune;
mod recall;
mod record;
pub mod rehearse;
mod report;
mod resolve;
mod ruling;
mod run;
mod serve;
mod share;
mod show;
mod tenant;
mod token;
pub mod tools;
mod verify;

use crate::failure::Result;
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Command {
    Demo(demo::Demo),
    Learn(learn::Learn),
    Record(Box<record::Record>),
    Login(Box<login::Login>),
    List(list::List),
    Show(show::Show),
    Recall(recall::Recall),
    Next(next::Next),
    Note(note::Note),
    Tools(tools::Tools),
    Call(Box<call::Call>),
    Rehearse(rehearse::Rehearse),
    Mend(Box<mend::Mend>),
    Adapt(Box<adapt::Adapt>),
    Compose(compose::Compose),
    Rename(tools::Rename),
    Run(Box<run::Run>),
    Resolve(resolve::Resolve),
    Report(report::Report),
    Verify(verify::Verify),
    Edit(edit::Edit),
    Approve(ruling::Approve),
    Retire(ruling::Retire),
    History(history::History),
    App(app::App),
    Serve(serve::Serve),
    Mcp(mcp::Mcp),
    Forget(forget::Forget),
    Export(export::Export),
    Token(token::Token),
    Tenant(tenant::Tenant),
    Share(share::Share),
    Prune(prune::Prune),
    Calls(calls::Calls),
    Audit(audit::Audit),
    Backup(copy::Backup),
    Copy(copy::Copy),
    Eval(eval::Eval),
    Doctor(doctor::Doctor),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, settings: &Settings) -> Result {
        match self {
            Self::Demo(command) => command.run(settings),
            Self::Learn(command) => command.run(settings),
            Self::Login(command) => command.run(settings),
            Self::Compose(command) => command.run(settings),
            Self::Calls(command) => command.run(settings),
            Self::List(command) => command.run(settings),
            Self::Show(command) => command.run(settings),
            Self::Recall(command) => command.run(settings),
            Self::Next(command) => command.run(settings),
            Self::Note(command) => command.run(settings),
            Self::Run(command) => command.run(settings),
            Self::Tools(command) => command.run(settings),
            Self::Call(command) => command.run(settings),
            Self::Rehearse(command) => command.run(settings),
            Self::Mend(command) => command.run(settings),
            Self::Adapt(command) => command.run(settings),
            Self::Rename(command) => command.run(settings),
            Self::Resolve(command) => command.run(settings),
            Self::Record(command) => command.run(settings),
            Self::Report(command) => command.run(settings),
            Self::Verify(command) => command.run(settings),
            Self::Edit(command) => command.run(settings),
            Self::Approve(command) => command.run(settings),
            Self::Retire(command) => command.run(settings),
            Self::History(command) => command.run(settings),
            Self::App(command) => command.run(settings),
            Self::Doctor(command) => command.run(settings),
            Self::Serve(command) => command.run(settings),
            Self::Mcp(command) => command.run(settings),
            Self::Token(command) => command.run(settings),
            Self::Tenant(command) => command.run(settings),
            Self::Share(command) => command.run(settings),
            Self::Prune(command) => command.run(settings),
            Self::Audit(command) => command.run(settings),
            Self::Backup(command) => command.run(settings),
            Self::Copy(command) => command.run(settings),
            Self::Completions(command) => command.run(),
            Self::Eval(command) => command.run(settings),
            Self::Forget(command) => command.run(settings),
            Self::Export(command) => command.run(settings),
        }
    }
}
