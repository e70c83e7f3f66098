//! The things that tests run beside the binary: an app of `evals/`, a site of a few pages, and a browser.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::{Trodden, finish, root, stderr};

pub const PASSWORD: &str = "test-pass-123";

pub struct App {
    name: &'static str,
    language: &'static str,
    data: tempfile::TempDir,
    pub url: String,
    pub database: String,
}

impl App {
    pub fn start(name: &'static str) -> Self {
        Self::start_in(name, "en-us")
    }

    pub fn start_in(name: &'static str, language: &'static str) -> Self {
        let mut app =
            Self { name, language, data: tempfile::tempdir().unwrap(), url: String::new(), database: String::new() };
        let started: Value = serde_json::from_slice(&app.launcher("start")).unwrap();
        [app.url, app.database] = ["url", "database"].map(|key| started[key].as_str().unwrap().to_owned());
        app
    }

    fn launcher(&self, command: &str) -> Vec<u8> {
        let mut launcher = Command::new(root().join("evals/apps/apps"));
        let output = launcher
            .args([command, self.name])
            .env("APPS_DATA", self.data.path())
            .env("APP_LANGUAGE", self.language)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        output.stdout
    }

    /// The first column of a query's rows.
    pub fn query<T: rusqlite::types::FromSql>(&self, sql: &str) -> Vec<T> {
        let database = rusqlite::Connection::open(&self.database).unwrap();
        database.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.launcher("stop");
    }
}

/// Pages from a function of the address and of the posts so far, the request's own included.
pub struct Site {
    pub url: String,
    posts: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// A page that begins with `>` redirects to the rest, and one with the comment `500` has that status. `429` asks for a
    /// second's pause.
    pub fn serve(html: impl Fn(&str, &[String], bool) -> String + Send + 'static) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let site = Self { url: format!("http://{}", server.server_addr()), posts: Arc::default() };
        let posts = Arc::clone(&site.posts);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let (body, mut posts) = (std::io::read_to_string(request.as_reader()).unwrap(), posts.lock().unwrap());
                let is_post = *request.method() == tiny_http::Method::Post;
                posts.extend(is_post.then(|| format!("{} {body}", request.url()).trim().to_owned()));
                let page = html(request.url(), &posts, is_post);
                let (status, header) = match page.strip_prefix('>') {
                    Some(address) => (303, format!("Location: {address}")),
                    None if page == "429" => (429, "Retry-After: 1".to_owned()),
                    None => (
                        if page.contains("<!--500-->") { 500 } else { 200 },
                        "Content-Type: text/html; charset=utf-8".to_owned(),
                    ),
                };
                let header: tiny_http::Header = header.parse().unwrap();
                drop(
                    request
                        .respond(tiny_http::Response::from_string(page).with_status_code(status).with_header(header)),
                );
            }
        });
        site
    }

    pub fn posts(&self) -> Vec<String> {
        self.posts.lock().unwrap().clone()
    }
}

/// A browser that anyone may attach to.
pub struct OpenBrowser {
    pub process: Child,
    pub endpoint: String,
}

impl OpenBrowser {
    pub fn start(trodden: &Trodden) -> Self {
        let mut browser = Command::new(trodden_agent::find_browser(None).unwrap());
        browser.args(["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-port=0"]);
        browser.args(["--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"]);
        browser.arg(format!("--user-data-dir={}", trodden.0.path().join("profile").display())).arg("about:blank");
        let mut process = browser.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines();
        let endpoint = log.find_map(|line| Some(line.ok()?.split_once("listening on ")?.1.to_owned())).unwrap();
        std::thread::spawn(move || log.count());
        Self { process, endpoint }
    }
}

impl Drop for OpenBrowser {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

impl Trodden {
    /// The exit code and the JSON of a command that has the password.
    pub fn signed_in(&self, arguments: &[&str]) -> (i32, Value) {
        let mut command = self.command(&[arguments, &["--json"]].concat());
        command.env("TRODDEN_SECRET_PASSWORD", PASSWORD);
        let output = finish(command, "");
        let json = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output)));
        (output.status.code().unwrap(), json)
    }

    pub fn task(&self, task: &str, app: &str, url: &str) -> Value {
        self.signed_in(&["run", task, "--app", app, "--url", url]).1
    }

    /// The one listed workflow whose description begins so.
    pub fn workflow(&self, start: &str) -> Value {
        let mut listed: Vec<Value> = serde_json::from_value(self.json(&["list"])).unwrap();
        listed.retain(|workflow| {
            workflow["description"].as_str().unwrap().starts_with(start) && workflow["calls"][0].is_null()
        });
        assert_eq!(listed.len(), 1, "{start}: {}", self.text(&["list"]));
        listed.remove(0)
    }
}
