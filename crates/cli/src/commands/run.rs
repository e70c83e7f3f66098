use std::path::PathBuf;
use std::time::Duration;

use trodden::Role;
use trodden_agent::{Allowance, Goal, Request, Transfer};

use crate::acting::{ActingOptions, setting};
use crate::failure::Result;
use crate::models::ModelOptions;
use crate::settings::Settings;
use crate::terminal::say;

/// Do a task in a browser: from memory, and with a language model only where memory ends
///
/// It looks at the page before every step, and stops with a handover where it isn't certain. The password comes
/// from TRODDEN_SECRET_PASSWORD. Exit codes: 0 done, 3 stopped, 4 a write's outcome is unknown.
#[derive(clap::Args)]
pub struct Run {
    /// What to do, such as "Close the ticket 'Search is slow'"
    #[arg(required_unless_present_any = ["workflow", "tasks"])]
    task: Option<String>,
    /// The page to begin at; the browser stays on its origin and the app's
    #[arg(long, required_unless_present_any = ["dry_run", "tasks"])]
    url: Option<String>,
    /// The app whose memory to use [default: the origin of --url]
    #[arg(long, value_name = "NAME", required_unless_present_any = ["url", "workflow", "tasks"])]
    app: Option<String>,
    /// Run this workflow in place of a task
    #[arg(long, value_name = "ID", conflicts_with_all = ["task", "app"])]
    workflow: Option<String>,
    /// Do the tasks of a file in order, a line each; the same command goes on where it was cut
    #[arg(long, value_name = "FILE", conflicts_with_all = ["task", "workflow"])]
    tasks: Option<PathBuf>,
    /// Draw the tasks' success, steps, model calls and tokens into this SVG file
    #[arg(long, value_name = "FILE", requires = "tasks", conflicts_with = "dry_run")]
    curve: Option<PathBuf>,
    /// If the task is done by calling tools, keep those calls as a process with this name
    #[arg(long, value_name = "NAME", conflicts_with_all = ["tasks", "workflow", "dry_run", "no_memory"])]
    save_as: Option<String>,
    /// A value for a slot of the workflow, or the `username` to sign in with
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// When the model is given the steps that other apps' workflows suggest
    #[arg(long, value_name = "WHEN", default_value = "new-apps")]
    transfer: When,
    #[command(flatten)]
    acting: ActingOptions,
    #[command(flatten)]
    models: ModelOptions,
    /// How many replies the model may give for one task
    #[arg(long, value_name = "COUNT", default_value_t = Allowance::default().steps)]
    max_steps: usize,
    /// How many tokens the models may read and write for one task
    #[arg(long, value_name = "COUNT", default_value_t = Allowance::default().tokens)]
    max_tokens: usize,
    /// After how long no model is asked any more
    #[arg(long, value_name = "SECONDS", default_value_t = Allowance::default().time.as_secs())]
    max_time: u64,
    /// Ask the coach's model at every step, and not only once a sign of trouble has shown
    #[arg(long)]
    coach_always: bool,
    /// Leave the task to the model: recall nothing and learn nothing
    #[arg(long, conflicts_with = "workflow")]
    no_memory: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum When {
    Never,
    NewApps,
    Always,
}

impl Run {
    pub fn run(self, settings: &Settings) -> Result {
        self.save_as.iter().try_for_each(|name| trodden::Memory::check_tool_name(name))?;
        let memory = self.models.attach(
            settings.open_for_matching()?,
            settings,
            &[Role::Act, Role::Judge, Role::Learn, Role::Coach],
            true,
        )?;
        let goal = self.workflow.map_or_else(|| Goal::Task(self.task.unwrap_or_default()), Goal::Workflow);
        let request = Request {
            values: self.set,
            transfer: match self.transfer {
                When::Never => Transfer::Never,
                When::NewApps => Transfer::NewApps,
                When::Always => Transfer::Always,
            },
            allowance: Allowance {
                steps: self.max_steps,
                tokens: self.max_tokens,
                time: Duration::from_secs(self.max_time),
                coaches_always: self.coach_always,
                uses_memory: !self.no_memory,
            },
            ..self.acting.request(goal, self.app, self.url.unwrap_or_default(), settings)?
        };
        match &self.tasks {
            Some(tasks) if self.acting.dry_run => crate::stream::preview(&memory, tasks, &request, settings.json),
            Some(tasks) => crate::stream::run(
                &memory,
                tasks,
                &request,
                &self.acting.terminal(),
                self.curve.as_deref(),
                settings.json,
            ),
            None => self.acting.carry_out(&memory, &request, settings, &|report| {
                if let Some((name, Goal::Task(task))) = self.save_as.as_ref().zip(Some(&request.goal)) {
                    say(&match memory.save_as_process(&report.app, task, name) {
                        Ok(saved) => format!("Saved as the process {}. `trodden show {0}` prints it.\n", saved.name),
                        Err(error) => format!("warning: it is not saved as a process: {error}\n"),
                    });
                }
            }),
        }
    }
}
