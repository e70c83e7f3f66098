//! Which browser a command uses.

use std::path::PathBuf;

use trodden_agent::{Connect, Endpoint, Launch};

use crate::failure::{Failure, Result};
use crate::settings::Settings;

/// They may hold a hosted browser's key.
pub const VARIABLES: [&str; 2] = ["TRODDEN_CDP", "TRODDEN_CDP_HEADER"];

#[derive(Clone, clap::Args)]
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
    /// Use a browser that is running, such as http://127.0.0.1:9222 or a hosted one's wss:// address
    #[arg(long, env = VARIABLES[0], hide_env_values = true, value_name = "URL", conflicts_with_all = ["headed", "profile"])]
    pub cdp: Option<String>,
    /// A header to send to that browser, such as "Authorization: Bearer KEY"
    #[arg(long, env = VARIABLES[1], hide_env_values = true, value_name = "HEADER", requires = "cdp")]
    cdp_header: Vec<String>,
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
        let header = |header: &String| {
            let split = header.split_once(':').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
            split.ok_or_else(|| Failure::new("a header for the browser has no colon", "write it as \"Name: value\""))
        };
        let headers = self.cdp_header.iter().map(header).collect::<Result<_>>()?;
        Ok(self.cdp.clone().map_or(Connect::Launch(launch), |address| Connect::Attach(Endpoint { address, headers })))
    }
}
