//! Which browser a command uses.

use std::path::PathBuf;

use trodden_agent::{Connect, Launch};

use crate::failure::{Failure, Result};
use crate::settings::Settings;

#[derive(clap::Args)]
#[command(next_help_heading = "The browser")]
pub struct BrowserOptions {
    /// The program to launch [default: the first Chromium or Chrome on PATH]
    #[arg(long, env = "TRODDEN_BROWSER", hide_env_values = true, value_name = "PROGRAM")]
    pub browser: Option<PathBuf>,
    /// Show its window
    #[arg(long)]
    pub headed: bool,
    /// Keep cookies between runs in a profile with this name [default: a fresh one each time]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Use a browser that is running, such as http://127.0.0.1:9222
    #[arg(long, value_name = "URL", conflicts_with_all = ["headed", "profile"])]
    pub cdp: Option<String>,
}

impl BrowserOptions {
    pub fn connect(&self, settings: &Settings) -> Result<Connect> {
        let is_plain =
            |name: &&String| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        let profile = match &self.profile {
            Some(name) if !is_plain(&name) => {
                return Err(Failure::new(format!("{name:?} is no name for a profile"), "use letters, digits, - and _"));
            }
            name => {
                name.as_ref().map(|name| settings.folder("profiles").map(|folder| folder.join(name))).transpose()?
            }
        };
        let launch = Launch { program: self.browser.clone(), profile, is_headed: self.headed };
        Ok(self.cdp.clone().map_or(Connect::Launch(launch), Connect::Attach))
    }
}
