use std::io::{BufRead, IsTerminal, Read};
use std::process::ExitCode;

use trodden::{NextOptions, Role, Situation};

use crate::failure::Result;
use crate::models::ModelOptions;
use crate::output;
use crate::settings::Settings;

/// One byte more than a request may have, so that a longer one is refused as too large.
const KEPT_BYTES: u64 = (64 << 20) + 1;

/// Suggest the next step on the current page, and advise a run that is going wrong
///
/// It reads one request a line from standard input, {"app", "task", "steps", "page"}, and answers each with one
/// line of JSON. A bad line gets {"error"} and the stream goes on. It stores nothing.
#[derive(clap::Args)]
pub struct Next {
    #[command(flatten)]
    precision: Precision,
    /// Add why this step, and what came second
    #[arg(long)]
    explain: bool,
    /// Ask the coach's model at every step, and not only once a sign of trouble has shown
    #[arg(long)]
    coach_always: bool,
    #[command(flatten)]
    models: ModelOptions,
}

#[derive(clap::Args)]
pub struct Precision {
    /// The share of `sure` steps that should be right, from 0.5 to 1
    #[arg(long, value_name = "SHARE", default_value_t = NextOptions::DEFAULT_PRECISION)]
    precision: f32,
}

impl Precision {
    pub fn options(&self) -> Result<NextOptions> {
        Ok(NextOptions::default().precision(self.precision)?)
    }
}

impl Next {
    pub fn run(self, settings: &Settings) -> Result {
        let options = self.precision.options()?.explain(self.explain).coach_always(self.coach_always);
        let memory = self.models.attach(settings.open_for_matching()?, settings, &[Role::Coach], self.coach_always)?;
        let mut input = std::io::BufReader::with_capacity(1 << 18, std::io::stdin());
        if input.get_ref().is_terminal() {
            eprintln!(
                r#"Reading one request a line, such as {{"task": "…", "page": {{"url": "…", "tree": "…"}}}}. End with Ctrl-D."#
            );
        }
        let mut line = Vec::new();
        while input.by_ref().take(KEPT_BYTES).read_until(b'\n', &mut line)? > 0 {
            let request = if line.len() as u64 == KEPT_BYTES {
                &line
            } else {
                line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii()
            };
            // A blank line is answered too, so that a caller that counts lines never waits for ever.
            match Situation::from_json(request).and_then(|situation| memory.next(&situation, &options)) {
                Ok(suggestion) => output::json(&suggestion)?,
                Err(error) => output::json(&serde_json::json!({"error": error.to_string(), "hint": error.hint()}))?,
            };
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            line.clear();
        }
        Ok(ExitCode::SUCCESS)
    }
}
