//! Browsers that stay signed in from one task to the next.

use serde_json::Value;

use crate::Trodden;
use crate::live::{OpenBrowser, PASSWORD, Site};
use crate::recording::{drive, finish, record};

/// A form behind a sign-in that lasts as long as the browser. Entering "Spent" ends the session, and "Odd" spoils it.
const PAGE: &str = "<div id=view></div><script>
    const signIn = `<form method=post action=/in onsubmit='document.cookie = \"user=\" + this.u.value'>
      <input aria-label=Username name=u><input type=password aria-label=Password><button>Sign in</button></form>`;
    const after = (form) => (document.cookie = {Spent: 'user=; max-age=0', Odd: 'odd=1'}[form.n.value] ?? 'x=');
    const form = `<h1>Crates</h1><form method=post action=/add onsubmit='this.by.value = document.cookie.match(/user=(\\\\w+)/)[1]'>
      <input aria-label=Crate name=n oninput='last = this.form'><input type=hidden name=by><button>Add</button></form>`;
    let last; addEventListener('pagehide', () => last && after(last));
    const isNew = location.search.includes('done');
    view.innerHTML = isNew && sessionStorage.added ? '<p role=status>The crate is added</p>' + form
      : !document.cookie.includes('user=') ? signIn : document.cookie.includes('odd') ? '<h1>Choose a hall</h1>' : form;
    sessionStorage.added = ''; addEventListener('submit', (event) => (sessionStorage.added = event.target.n?.value ?? ''));
  </script>";

fn taught() -> (Trodden, Site) {
    let site = Site::serve(|_, posts, is_post| match is_post {
        true if posts.last().is_some_and(|post| post.starts_with("/in")) => ">/".to_owned(),
        true => ">/?done".to_owned(),
        false => PAGE.to_owned(),
    });
    let trodden = Trodden::new();
    let browser = OpenBrowser::start(&trodden);
    let flags = ["--cdp", &browser.endpoint, "--app", "yard", "--task", "Add the crate 'Fruit'", "--check", "true"];
    let recording = record(&trodden, &flags);
    let script = format!(
        "page.goto({:?})\npage.fill('[name=u]', 'ada')\npage.fill('[type=password]', {PASSWORD:?})\npage.click('button')
page.fill('[name=n]', 'Fruit')\npage.click('button')\npage.wait_for_timeout(400)",
        site.url
    );
    drive(&browser.endpoint, false, &script);
    finish(&trodden, recording, "\n");
    (trodden, site)
}

/// What is posted for a file of crates.
fn posts_for(crates: &str, flags: &[&str]) -> Vec<String> {
    let (trodden, site) = taught();
    let (rows, before) = (trodden.0.path().join("crates.csv"), site.posts().len());
    std::fs::write(&rows, format!("crate\n{}", crates.replace(' ', "\n"))).unwrap();
    let call = ["call", "add_crate", "--app", "yard", "--url", &site.url, "--rows", rows.to_str().unwrap()];
    let (code, results) = trodden.signed_in(&[&call, flags].concat());
    let lines: Vec<&Value> = results.as_array().unwrap().iter().map(|result| &result["line"]).collect();
    assert!(code == 0 && lines.is_sorted_by_key(|line| line.as_u64()), "{results:#}");
    site.posts().split_off(before)
}

#[test]
fn rows_share_one_sign_in_and_a_session_that_has_ended_or_is_spoiled_is_replaced() {
    let (sign_in, add) = ("/in u=ada".to_owned(), |name: &str| format!("/add n={name}&by=ada"));
    let expected = [&sign_in, &add("Wood"), &add("Spent"), &sign_in, &add("Odd"), &sign_in, &add("Sand")];
    assert_eq!(posts_for("Wood Spent Odd Sand", &[]), expected.map(String::as_str));
}

#[test]
fn rows_side_by_side_sign_in_once_for_each_browser_and_are_each_written_once() {
    let mut posts = posts_for("Coal Iron Salt Sand Wood", &["--parallel", "2"]);
    posts.sort();
    let added = ["Coal", "Iron", "Salt", "Sand", "Wood"].map(|name| format!("/add n={name}&by=ada"));
    assert_eq!(posts, [&added[..], &["/in u=ada".to_owned(), "/in u=ada".to_owned()]].concat());
}
