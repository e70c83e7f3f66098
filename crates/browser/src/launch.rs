//! Finding and starting a browser that ends when this process does.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::connection::VIEWPORT;
use crate::scratch::Scratch;
use crate::transport::Transport;
use crate::{BrowserError, Endpoint, Network, Result};

/// The builds without a window, which start in half the time.
const SHELLS: [&str; 2] = ["chromium-headless-shell", "chrome-headless-shell"];
const PROGRAMS: [&str; 12] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
];

/// No first-run pages, no traffic of the browser's own, and no slowing of tabs that nobody looks at.
const FLAGS: [&str; 20] = [
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-domain-reliability",
    "--disable-quic",
    "--no-pings",
    "--disable-dev-shm-usage",
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,NetworkTimeServiceQuerying,HttpsUpgrades,PaintHolding,SpareRendererForSitePerProcess,RenderDocument,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton",
    "--password-store=basic",
    "--use-mock-keychain",
];
/// The browser must not save what is typed, nor send it off to be checked.
const PREFERENCES: &str = r#"{"credentials_enable_service":false,"profile":{"password_manager_leak_detection":false},"autofill":{"profile_enabled":false,"credit_card_enabled":false},"safebrowsing":{"enabled":false},"net":{"network_prediction_options":2}}"#;
/// How long a browser with a named profile may take to save it.
const CLOSE_LIMIT: Duration = Duration::from_secs(5);
/// How long a browser may take to open its port.
const PORT_LIMIT: Duration = Duration::from_secs(20);

/// How to start a browser.
#[derive(Clone, Default)]
pub struct Launch {
    pub program: Option<PathBuf>,
    /// A folder that keeps cookies between runs. Without one, the profile is fresh and is deleted afterwards.
    pub profile: Option<PathBuf>,
    pub is_headed: bool,
    pub network: Network,
}

pub struct Process {
    child: Child,
    program: PathBuf,
    scratch: Scratch,
    /// If it is a named one.
    pub profile: Option<PathBuf>,
}

/// The named program, or else the first known browser on the path.
pub fn find(program: Option<&Path>) -> Result<PathBuf> {
    match program {
        Some(program) => which::which(program)
            .map_err(|_| BrowserError::Launch(program.display().to_string(), "there is no such program".to_owned())),
        None => PROGRAMS.iter().find_map(|name| which::which(name).ok()).ok_or(BrowserError::NotFound),
    }
}

/// Starts a browser with a profile, and connects to it.
type Spawn = fn(Command, &Path) -> std::io::Result<(Child, Box<dyn Transport>)>;

#[cfg(unix)]
const SPAWN: Spawn = spawn_with_pipe;
#[cfg(not(unix))]
const SPAWN: Spawn = spawn_with_port;

impl Launch {
    /// The same, where only these origins are shown a client's certificate.
    #[must_use]
    pub fn for_origins(&self, origins: &[String]) -> Self {
        Self { network: Network { certificate_origins: origins.to_vec(), ..self.network.clone() }, ..self.clone() }
    }

    /// A headless shell reads no profile's settings, and so knows of no certificates.
    pub fn find_program(&self) -> Result<PathBuf> {
        let needs_settings =
            self.profile.is_some() || self.network.authorities.is_some() || self.network.certificate.is_some();
        let suits_shell = self.program.is_none() && !self.is_headed && !needs_settings;
        let shell = SHELLS.iter().filter(|_| suits_shell).find_map(|name| which::which(name).ok());
        shell.map_or_else(|| find(self.program.as_deref()), Ok)
    }

    pub(crate) fn start(&self) -> Result<(Process, Box<dyn Transport>)> {
        self.start_by(SPAWN)
    }

    fn start_by(&self, spawn: Spawn) -> Result<(Process, Box<dyn Transport>)> {
        let program = self.find_program()?;
        let start = || {
            let scratch = Scratch::new()?;
            let profile = std::path::absolute(self.profile.clone().unwrap_or_else(|| scratch.path().join("profile")))?;
            let (child, transport) = spawn(self.command(&program, &profile, &scratch)?, &profile)?;
            Ok((Process { child, program: program.clone(), scratch, profile: self.profile.clone() }, transport))
        };
        start().map_err(|error: std::io::Error| BrowserError::Launch(program.display().to_string(), error.to_string()))
    }

    fn command(&self, program: &Path, profile: &Path, scratch: &Scratch) -> std::io::Result<Command> {
        let file = profile.join("Default/Preferences");
        let known = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let mut preferences =
            known.filter(serde_json::Value::is_object).map_or_else(|| serde_json::from_str(PREFERENCES), Ok)?;
        self.network.add_to(&mut preferences)?;
        std::fs::create_dir_all(profile.join("Default"))?;
        std::fs::write(file, preferences.to_string())?;
        let mut command = Command::new(program);
        command.args(FLAGS).args(self.network.flags()?).arg(format!("--user-data-dir={}", profile.display()));
        if self.is_headed {
            command.arg(format!("--window-size={},{}", VIEWPORT.0, VIEWPORT.1));
        } else {
            command.args(["--headless", "--disable-gpu", "--hide-scrollbars", "--mute-audio"]);
        }
        if let Some(file) = &self.network.certificate {
            self.network.install_certificate(file, scratch.path())?;
            command.env("HOME", scratch.path());
        }
        #[cfg(unix)]
        {
            // Chromium refuses to run its sandbox as root.
            command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        command.env("TMPDIR", scratch.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(scratch.path().join("log"))?);
        Ok(command)
    }
}

/// The browser speaks over descriptors 3 and 4. No port is open to other users, and it quits when they close,
/// even if this process is killed.
#[cfg(unix)]
fn spawn_with_pipe(mut command: Command, _: &Path) -> std::io::Result<(Child, Box<dyn Transport>)> {
    use command_fds::{CommandFdExt, FdMapping};

    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    let mapping = |child_fd| theirs.try_clone().map(|stream| FdMapping { parent_fd: stream.into(), child_fd });
    command.fd_mappings(vec![mapping(3)?, mapping(4)?]).map_err(std::io::Error::other)?;
    Ok((command.arg("--remote-debugging-pipe").spawn()?, Box::new(crate::transport::Pipe::new(ours))))
}

/// The browser takes a free port of loopback, and names it in its profile.
#[cfg_attr(all(unix, not(test)), expect(dead_code, reason = "it is compiled and tested wherever the rest is"))]
fn spawn_with_port(mut command: Command, profile: &Path) -> std::io::Result<(Child, Box<dyn Transport>)> {
    let _ = std::fs::remove_file(profile.join(crate::endpoint::PORT_FILE));
    let (mut child, deadline) = (command.arg("--remote-debugging-port=0").spawn()?, Instant::now() + PORT_LIMIT);
    let endpoint = Endpoint { address: profile.display().to_string(), headers: Vec::new() };
    loop {
        match endpoint.connect() {
            Ok(socket) => return Ok((child, Box::new(socket))),
            Err(_) if Instant::now() < deadline && child.try_wait()?.is_none() => {
                std::thread::sleep(Duration::from_millis(50))
            }
            Err(error) => return child.kill().and(child.wait()).and(Err(std::io::Error::other(error))),
        }
    }
}

impl Process {
    /// Why the browser ended before it answered: the last thing that it said.
    pub fn failure(&self) -> BrowserError {
        let log = std::fs::read_to_string(self.scratch.path().join("log")).unwrap_or_default();
        let last = log.lines().rfind(|line| !line.trim().is_empty() && !line.contains("dbus"));
        BrowserError::Launch(self.program.display().to_string(), last.unwrap_or("it ended at once").to_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let deadline = Instant::now() + CLOSE_LIMIT;
        while self.profile.is_some() && Instant::now() < deadline && matches!(self.child.try_wait(), Ok(None)) {
            std::thread::sleep(Duration::from_millis(10));
        }
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.child),
            rustix::process::Signal::KILL,
        );
        let _ = self.child.kill().and(self.child.wait());
        // A process that is dying may still add a file while its folder is being deleted.
        let _ = (0..3).find(|_| std::fs::remove_dir_all(self.scratch.path()).is_ok());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_browser_can_be_launched_with_a_port_as_on_windows() {
        let (process, transport) = Launch::default().start_by(spawn_with_port).unwrap();
        let mut browser = crate::Browser::new(transport, Some(process));
        browser.open_tab(true).unwrap();
        assert_eq!(browser.evaluate("6 * 7").unwrap(), 42);
    }
}
