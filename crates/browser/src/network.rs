//! What a company puts between a browser and an app: a proxy, its own certificate authority, a client's certificate, and
//! HTTP authentication.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::Url;

use crate::BrowserError;
use crate::connection::text;

#[derive(Clone, Default)]
pub struct Network {
    /// An address such as `http://user:password@proxy:3128`, or one with `socks5://`.
    pub proxy: Option<String>,
    /// The hosts that are reached without it, with commas between them.
    pub proxy_bypass: Option<String>,
    /// A file in PEM with the authorities to trust besides the system's.
    pub authorities: Option<PathBuf>,
    /// A PKCS #12 file with its password, and the origins that are shown that certificate.
    pub certificate: Option<PathBuf>,
    pub certificate_password: String,
    pub certificate_origins: Vec<String>,
}

type User = (String, String);

/// The answers to HTTP's challenges.
#[derive(Default)]
pub struct Challenges {
    pub site: Option<User>,
    pub proxy: Option<User>,
    /// The requests that have had theirs. A second challenge means that it was refused.
    answered: HashSet<(String, bool)>,
    /// Why a page could not be opened.
    pub unmet: Option<&'static str>,
}

fn invalid(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, cause)
}

impl Network {
    fn proxy_address(&self) -> io::Result<Option<Url>> {
        let parse =
            |text: &String| Url::parse(&if text.contains("://") { text.clone() } else { format!("http://{text}") });
        self.proxy
            .as_ref()
            .map(parse)
            .transpose()
            .map_err(|_| invalid("the proxy has no address such as http://proxy:3128".to_owned()))
    }

    pub(crate) fn proxy_user(&self) -> Option<User> {
        let address = self.proxy_address().ok().flatten().filter(|own| !own.username().is_empty())?;
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Some((decoded(address.username()), decoded(address.password().unwrap_or_default())))
    }

    /// No password is among them, since anyone can read a process's arguments.
    pub(crate) fn flags(&self) -> io::Result<Vec<String>> {
        let Some(proxy) = self.proxy_address()? else { return Ok(Vec::new()) };
        let server = format!("{}://{}", proxy.scheme(), &proxy[url::Position::BeforeHost..url::Position::AfterPort]);
        let bypass = self.proxy_bypass.as_deref().unwrap_or_default().replace(',', ";");
        Ok(vec![format!("--proxy-server={server}"), format!("--proxy-bypass-list=<-loopback>;{bypass}")])
    }

    /// Gives a profile the settings that Chrome's policies of the same purpose would.
    pub(crate) fn add_to(&self, preferences: &mut Value) -> io::Result<()> {
        let authorities = self.authorities.as_deref().map(certificates_in).transpose()?.unwrap_or_default();
        preferences["certificates"]["ca_certificates"] = authorities.into();
        let shown = self.certificate_origins.iter().filter(|_| self.certificate.is_some());
        let choice = |origin: &String| (format!("{origin},*"), json!({"setting": {"filters": [{}]}}));
        preferences["profile"]["content_settings"]["exceptions"]["auto_select_certificate"] =
            Value::Object(shown.map(choice).collect());
        Ok(())
    }

    /// Puts the client's certificate where a browser with this home folder looks for one.
    pub(crate) fn install_certificate(&self, file: &Path, home: &Path) -> io::Result<()> {
        if !cfg!(target_os = "linux") {
            return Err(invalid("a client's certificate can be given as a file only on Linux".to_owned()));
        }
        let folder = home.join(".pki/nssdb");
        std::fs::create_dir_all(&folder)?;
        let database = format!("sql:{}", folder.display());
        let lacking = |error: io::Error| {
            invalid(format!("a client's certificate needs NSS's tools, such as Debian's libnss3-tools: {error}"))
        };
        Command::new("certutil").args(["-N", "--empty-password", "-d", &database]).output().map_err(lacking)?;
        let mut import = Command::new("pk12util");
        import.args(["-d", &database, "-w", "/dev/stdin", "-i"]).arg(file);
        let mut import =
            import.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map_err(lacking)?;
        // It may have ended without reading.
        let _ = import.stdin.take().map(|mut input| writeln!(input, "{}", self.certificate_password));
        let refused = || {
            invalid(format!(
                "{} is no PKCS #12 file, or the secret CERTIFICATE_PASSWORD is not its password",
                file.display()
            ))
        };
        import.wait()?.success().then_some(()).ok_or_else(refused)
    }
}

/// Each in Base64.
fn certificates_in(file: &Path) -> io::Result<Vec<String>> {
    let bytes = std::fs::read(file).map_err(|error| invalid(format!("{}: {error}", file.display())))?;
    let pem = String::from_utf8_lossy(&bytes);
    let bodies =
        pem.split("-----BEGIN CERTIFICATE-----").skip(1).filter_map(|rest| Some(rest.split_once("-----END")?.0));
    let found: Vec<String> = bodies.map(|body| body.split_whitespace().collect()).collect();
    if found.is_empty() { Err(invalid(format!("{} holds no certificate in PEM", file.display()))) } else { Ok(found) }
}

impl Challenges {
    /// A site's password goes only to an allowed origin, and a refused one is not tried again.
    pub fn answer(&mut self, event: &Value, is_allowed: bool) -> Value {
        let is_proxy = event["authChallenge"]["source"] == "Proxy";
        let user = if is_proxy { self.proxy.as_ref() } else { self.site.as_ref().filter(|_| is_allowed) };
        let is_first = self.answered.insert((text(&event["requestId"]).to_owned(), is_proxy));
        if let Some((username, password)) = user.filter(|_| is_first) {
            return json!({"response": "ProvideCredentials", "username": username, "password": password});
        } else if event["resourceType"] == "Document" && (is_allowed || is_proxy) {
            self.unmet = Some(match (is_proxy, is_first) {
                (true, true) => "the proxy asks for a user and a password; put them into the address of --proxy",
                (true, false) => "the proxy has refused the user and the password in the address of --proxy",
                (false, true) => "the app asks for HTTP authentication; set the secret HTTP_AUTH to USER:PASSWORD",
                (false, false) => "the app has refused the user and the password of the secret HTTP_AUTH",
            });
        }
        json!({"response": "CancelAuth"})
    }
}

/// A page's failure by Chromium's name for it. Trying again mends none of those that are told apart here.
pub fn failure(code: &str, url: &str) -> BrowserError {
    // The rest of the address may hold a key.
    let origin = trodden_page::address::origin(url).unwrap_or_default();
    let cause = match code.trim_start_matches("net::ERR_") {
        "CERT_AUTHORITY_INVALID" => {
            "the app's certificate is not from a known authority; name its authority's file with --ca-file"
        }
        "CERT_COMMON_NAME_INVALID" => "the app's certificate is for another name; use the address that it names",
        "CERT_DATE_INVALID" => "the app's certificate has expired, or this machine's clock is wrong",
        "BAD_SSL_CLIENT_AUTH_CERT" | "SSL_CLIENT_AUTH_CERT_NEEDED" => {
            "the app wants a client's certificate that it trusts; give one with --client-certificate"
        }
        "PROXY_CONNECTION_FAILED" | "SOCKS_CONNECTION_FAILED" => {
            return BrowserError::Unreachable(format!("the proxy can't be reached ({code})"));
        }
        "TUNNEL_CONNECTION_FAILED" => {
            "the proxy doesn't let the browser through to the app; see --proxy and --proxy-bypass"
        }
        "SSL_PROTOCOL_ERROR" | "SSL_VERSION_OR_CIPHER_MISMATCH" => {
            "the app speaks no TLS that the browser takes; check whether its address begins with http://"
        }
        other if other.starts_with("CERT_") => "the browser refuses the app's certificate",
        // Under TLS 1.3 a client's certificate is refused after the handshake, and the reset may overtake the alert.
        "SOCKET_NOT_CONNECTED" | "CONNECTION_RESET" if origin.starts_with("https:") => {
            let hint = "if it wants a client's certificate, give one with --client-certificate";
            return BrowserError::Unreachable(format!("{origin} gives {code}; {hint}"));
        }
        _ => return BrowserError::Unreachable(format!("{origin} gives {code}")),
    };
    BrowserError::Network(format!("{cause} ({code})"))
}
