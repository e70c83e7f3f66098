//! Finding and starting a browser that ends when this process does.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::connection::VIEWPORT;
use crate::transport::Transport;
use crate::{BrowserError, Result};

const PROGRAMS: [&str; 9] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "chrome-headless-shell",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

/// No first-run pages, no traffic of the browser's own, and no slowing of tabs that nobody looks at.
const FLAGS: [&str; 21] = [
    "--remote-debugging-pipe",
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

/// How to start a browser.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub program: Option<PathBuf>,
    /// A folder that keeps cookies between runs. Without one, the profile is fresh and is deleted afterwards.
    pub profile: Option<PathBuf>,
    pub is_headed: bool,
}

pub struct Process {
    child: Child,
    program: PathBuf,
    scratch: TempDir,
    keeps_profile: bool,
}

/// The named program, or else the first known browser on the path.
pub fn find(program: Option<&Path>) -> Result<PathBuf> {
    match program {
        Some(program) => which::which(program)
            .map_err(|_| BrowserError::Launch(program.display().to_string(), "there is no such program".to_owned())),
        None => PROGRAMS.iter().find_map(|name| which::which(name).ok()).ok_or(BrowserError::NotFound),
    }
}

impl Launch {
    pub(crate) fn start(&self) -> Result<(Process, Box<dyn Transport>)> {
        let program = find(self.program.as_deref())?;
        let start = || {
            let scratch = tempfile::Builder::new().prefix("trodden-browser-").tempdir()?;
            let profile = std::path::absolute(self.profile.clone().unwrap_or_else(|| scratch.path().join("profile")))?;
            if !profile.join("Default").exists() {
                std::fs::create_dir_all(profile.join("Default"))?;
                std::fs::write(profile.join("Default/Preferences"), PREFERENCES)?;
            }
            let mut command = Command::new(&program);
            command.args(FLAGS).arg(format!("--user-data-dir={}", profile.display()));
            if self.is_headed {
                command.arg(format!("--window-size={},{}", VIEWPORT.0, VIEWPORT.1));
            } else {
                command.args(["--headless", "--disable-gpu", "--hide-scrollbars", "--mute-audio"]);
            }
            command.env("TMPDIR", scratch.path());
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(scratch.path().join("log"))?);
            let (child, transport) = spawn(command)?;
            Ok((Process { child, program: program.clone(), scratch, keeps_profile: self.profile.is_some() }, transport))
        };
        start().map_err(|error: std::io::Error| BrowserError::Launch(program.display().to_string(), error.to_string()))
    }
}

/// The browser speaks over descriptors 3 and 4. No port is open to other users, and it quits when they close,
/// even if this process is killed.
#[cfg(unix)]
fn spawn(mut command: Command) -> std::io::Result<(Child, Box<dyn Transport>)> {
    use std::os::unix::process::CommandExt;

    use command_fds::{CommandFdExt, FdMapping};

    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    let mapping = |child_fd| theirs.try_clone().map(|stream| FdMapping { parent_fd: stream.into(), child_fd });
    command.fd_mappings(vec![mapping(3)?, mapping(4)?]).map_err(std::io::Error::other)?;
    // Chromium refuses to run its sandbox as root.
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    Ok((command.process_group(0).spawn()?, Box::new(crate::transport::Pipe::new(ours))))
}

#[cfg(not(unix))]
fn spawn(_: Command) -> std::io::Result<(Child, Box<dyn Transport>)> {
    Err(std::io::Error::other("launching needs Linux or macOS; start a browser yourself and give --cdp"))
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
        while self.keeps_profile && Instant::now() < deadline && matches!(self.child.try_wait(), Ok(None)) {
            std::thread::sleep(Duration::from_millis(10));
        }
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.child),
            rustix::process::Signal::KILL,
        );
        let _ = self.child.wait();
        // A process that is dying may still add a file while its folder is being deleted.
        let _ = (0..3).find(|_| std::fs::remove_dir_all(self.scratch.path()).is_ok());
    }
}
