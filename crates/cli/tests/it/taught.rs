//! A page of a test's own, and a memory that Playwright has shown one task on it.

use serde_json::Value;

use crate::Trodden;
use crate::live::{OpenBrowser, PASSWORD, Site};
use crate::recording::{drive, finish, record};

/// One page that has been taught a task. Whatever is posted leads back to it, with a message.
pub struct Taught {
    pub trodden: Trodden,
    pub site: Site,
    lessons: usize,
}

impl Taught {
    pub fn on(
        page: impl Fn(&str, &[String]) -> String + Send + 'static,
        task: &str,
        script: &str,
        flags: &[&str],
    ) -> Self {
        let site = Site::serve(move |url, posts, is_post| match is_post {
            true => ">/?done".to_owned(),
            false => format!(
                "<p role=status>{}</p>{}",
                if url.ends_with("?done") { "Alles klar" } else { "" },
                page(url, posts)
            ),
        });
        let mut taught = Self { trodden: Trodden::new(), site, lessons: 0 };
        taught.teach(task, script, flags);
        taught
    }

    pub fn teach(&mut self, task: &str, script: &str, flags: &[&str]) {
        let Self { trodden, site, lessons } = self;
        let browser = OpenBrowser::start(trodden);
        let recording = record(
            trodden,
            &[&["--cdp", &browser.endpoint, "--app", "yard", "--task", task, "--check", "true"], flags].concat(),
        );
        drive(&browser.endpoint, false, &format!("page.goto({:?})\n{script}\npage.wait_for_timeout(400)", site.url));
        finish(trodden, recording, "\n");
        *lessons = site.posts().len();
    }

    pub fn form(controls: &'static str, task: &str, script: &str) -> Self {
        let page = move |_: &str, _: &[String]| {
            format!("<h1>Yard</h1><form method=post action=/save>{controls}<p><button>Send</button></form>")
        };
        Self::on(page, task, &format!("{script}\npage.get_by_text('Send').click()"), &[])
    }

    /// The result, and what was posted for it. The lexicon is empty.
    pub fn run(&mut self, task: &str, flags: &[&str]) -> (Value, Vec<String>) {
        let lexicon = self.trodden.0.path().join("empty.toml");
        std::fs::write(&lexicon, "").unwrap();
        let arguments = [
            &["run", task, "--app", "yard", "--url", &self.site.url, "--lexicon", lexicon.to_str().unwrap(), "--json"],
            flags,
        ]
        .concat();
        let mut command = self.trodden.command(&arguments);
        command.env("TRODDEN_SECRET_PASSWORD", PASSWORD).env("TRODDEN_SECRET_TOTP_SEED", "JBSWY3DPEHPK3PXP");
        let output = crate::finish(command, "");
        let result = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", crate::stderr(&output)));
        let posts = self.site.posts().split_off(self.lessons);
        self.lessons += posts.len();
        (result, posts)
    }

    #[track_caller]
    pub fn posts(&mut self, task: &str, expected: &[&str]) {
        let (result, posts) = self.run(task, &[]);
        let status = if expected.is_empty() { "stopped" } else { "done" };
        assert_eq!(
            (result["status"].as_str().unwrap(), posts),
            (status, expected.iter().map(|post| post.to_string()).collect()),
            "{result:#}"
        );
    }
}
