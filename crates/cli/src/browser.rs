//! Which browser a command uses.

use std::path::PathBuf;

use trodden_agent::{Connect, Endpoint, Launch, Network};

use crate::failure::{Failure, Result};
use crate::settings::{Settings, with_home};

/// They may hold a hosted browser's key, or a proxy's password.
pub const VARIABLES: [&str; 3] = ["TRODDEN_CDP", "TRODDEN_CDP_HEADER", "TRODDEN_PROXY"];
pub const CERTIFICATE_PASSWORD: &str = "CERTIFICATE_PASSWORD";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "The browser")]
pub struct BrowserOptions {
    /// The program to launch [default: Chromium's headless shell where that will do, or else the first Chromium or Chrome on PATH]
    #[arg(long, env = "TRODDEN_BROWSER", hide_env_values = true, value_name = "PROGRAM")]
    pub browser: Option<PathBuf>,
    /// Show its window
    #[arg(long)]
    pub headed: bool,
    /// Keep cookies between runs in a profile with this name [default: a fresh one each time]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Use a browser that is running: `chrome` or `edge` for your own, or an address such as http://127.0.0.1:9222 or wss://…
    #[arg(long, env = VARIABLES[0], hide_env_values = true, value_name = "URL", conflicts_with_all = ["headed", "profile"])]
    pub cdp: Option<String>,
    /// A header to send to that browser, such as "Authorization: Bearer KEY"
    #[arg(long, env = VARIABLES[1], hide_env_values = true, value_name = "HEADER", requires = "cdp")]
    cdp_header: Vec<String>,
    /// Reach the app through this proxy, such as http://USER:PASSWORD@proxy:3128
    #[arg(long, env = VARIABLES[2], hide_env_values = true, value_name = "URL")]
    proxy: Option<String>,
    /// The hosts to reach without it, with commas between them
    #[arg(long, env = "TRODDEN_PROXY_BYPASS", hide_env_values = true, value_name = "HOSTS")]
    proxy_bypass: Option<String>,
    /// Trust the certificate authorities in this PEM file too
    #[arg(long, env = "TRODDEN_CA_FILE", hide_env_values = true, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Show the app the certificate in this PKCS #12 file; its password is the secret CERTIFICATE_PASSWORD
    #[arg(long, value_name = "FILE", conflicts_with = "cdp")]
    client_certificate: Option<PathBuf>,
}

/// The folder in which the user's own browser names its socket, or else the address as it is.
fn own_browser(address: &str) -> String {
    let folders = match address {
        "chrome" => ["google-chrome", "Google/Chrome", "Google/Chrome/User Data"],
        "chromium" => ["chromium", "Chromium", "Chromium/User Data"],
        "edge" => ["microsoft-edge", "Microsoft Edge", "Microsoft/Edge/User Data"],
        _ => return address.to_owned(),
    };
    let [linux, macos, windows] = folders;
    let folder = if cfg!(windows) {
        windows
    } else if cfg!(target_os = "macos") {
        macos
    } else {
        linux
    };
    dirs::config_local_dir().unwrap_or_default().join(folder).display().to_string()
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
        let password = settings.secrets()?.iter().rfind(|(name, _)| name == CERTIFICATE_PASSWORD);
        let network = Network {
            proxy: self.proxy.clone().filter(|own| !own.is_empty()),
            proxy_bypass: self.proxy_bypass.clone(),
            authorities: self.ca_file.as_deref().map(with_home),
            certificate: self.client_certificate.as_deref().map(with_home),
            certificate_password: password.map(|(_, own)| own.clone()).unwrap_or_default(),
            certificate_origins: Vec::new(),
        };
        let launch = Launch { program: self.browser.clone(), profile, is_headed: self.headed, network };
        let header = |header: &String| {
            let split = header.split_once(':').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
            split.ok_or_else(|| Failure::new("a header for the browser has no colon", "write it as \"Name: value\""))
        };
        let headers = self.cdp_header.iter().map(header).collect::<Result<_>>()?;
        Ok(self
            .cdp
            .as_deref()
            .map(own_browser)
            .map_or(Connect::Launch(launch), |address| Connect::Attach(Endpoint { address, headers })))
    }
}
