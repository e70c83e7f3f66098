use trodden::Evidence;

use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// Say how a stored run really ended
///
/// A check outranks a person, a person the judge, and the judge a claim. What was learned from the run follows.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("outcome").required(true))]
pub struct Report {
    /// The run's id
    run: String,
    /// It succeeded
    #[arg(long, group = "outcome")]
    success: bool,
    /// It failed
    #[arg(long, group = "outcome")]
    failure: bool,
    /// A database, an API or a test says so, and not a person
    #[arg(long)]
    checked: bool,
    /// Why
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    reason: String,
}

impl Report {
    pub fn run(self, settings: &Settings) -> Result {
        let evidence = if self.checked { Evidence::Check } else { Evidence::Person };
        let run = settings.open()?.report(&self.run, self.success, evidence, &self.reason)?;
        if run.success == self.failure {
            eprintln!("warning: your verdict is kept, but a check outranks it");
        }
        if settings.json { output::json(&run) } else { output::lines(super::show::run_lines(&run)) }
    }
}
