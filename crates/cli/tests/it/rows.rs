//! A file of payments that is mended, renamed and called again.

use serde_json::Value;

use crate::live::Site;
use crate::{Trodden, root};

const PAY: &str = r##"tool = "pay"
app = "bank"
parameters = { payee_name = {}, amount = { type = "money" }, due = { type = "date", optional = true } }
reads.after = { request = "GET /", rows = "li", where = { text = "{payee_name}" } }
steps = [
  { do = "fill", on = [{ css = "#payee" }], value = "{payee_name}" },
  { do = "fill", on = [{ css = "#amount" }], value = "{amount}" },
  { do = "fill", on = [{ css = "#due" }], value = "{due}" },
  { do = "click", on = [{ css = "button" }], sends = ["write"] },
]
writes.write = { request = "POST /", fields = { payee = "{payee_name}", amount = "{amount}" } }
proofs = [{ read = "after", rows = "more" }]
"##;

fn bank() -> (Trodden, Site) {
    let trodden = Trodden::new();
    trodden.text(&["learn", &trodden.file("pay.toml", PAY)]);
    let site = Site::serve(|_, posts, is_post| {
        let paid: String = posts.iter().map(|post| format!("<li>{}", post.split(['=', '&']).nth(1).unwrap())).collect();
        let form =
            "<form method=post><input id=payee name=payee><input id=amount name=amount><button>Pay</button></form>";
        if is_post { ">/".to_owned() } else { format!("{form}<ul>{paid}</ul>") }
    });
    (trodden, site)
}

#[test]
fn no_row_is_paid_twice_or_skipped_without_a_word() {
    let (trodden, site) = bank();
    let call = |name: &str, rows: &str, more: &[&str]| {
        let file = trodden.file(name, &format!("PayeeName;Amount\n{rows}"));
        let (code, results) =
            trodden.signed_in(&[&["call", "pay", "--app", "bank", "--url", &site.url, "--rows", &file], more].concat());
        (code, site.posts().len(), results[0]["reason"].as_str().unwrap().to_owned())
    };
    assert_eq!(call("may.csv", "Ann;10,50\nBen;2O\n", &[]).1, 1);
    let (code, paid, reason) = call("mended.csv", "Ann;10.5\nBen;20\nBen;20\n", &["--parallel", "2"]);
    assert!((code, paid) == (0, 3) && reason.starts_with("it was done before, at 2"), "{code} {paid} {reason}");

    let (code, paid, reason) = call("mended.csv", "Ann;10.5\nCat;1.200,00\n", &[]);
    assert!((code, paid) == (3, 3) && reason.contains("was done at 2") && reason.contains("--again"), "{reason}");
    assert_eq!(call("mended.csv", "Ann;10.5\nCat;1.200,00\n", &["--resume"]).1, 4);
    assert_eq!(call("mended.csv", "Ann;10.5\n", &["--again"]).1, 5);
    assert_eq!(site.posts()[3..], ["/ payee=Cat&amount=1200.00", "/ payee=Ann&amount=10.5"]);
}

#[test]
fn a_workbook_gives_its_numbers_and_dates_and_refuses_its_errors() {
    let (trodden, site) = bank();
    let file = root().join("crates/cli/tests/it/payments.xlsx");
    let (code, plans) = trodden.signed_in(&[
        "call",
        "pay",
        "--app",
        "bank",
        "--url",
        &site.url,
        "--dry-run",
        "--rows",
        file.to_str().unwrap(),
    ]);
    let row = |plan: &Value| {
        format!("{} {}", plan["line"], if plan["reason"].is_null() { &plan["arguments"] } else { &plan["reason"] })
    };
    assert_eq!(code, 3);
    assert_eq!(
        plans.as_array().unwrap().iter().map(row).collect::<Vec<_>>(),
        [
            r#"4 {"payee_name":"Ann","amount":1.234,"due":"2027-09-04"}"#,
            r#"5 {"payee_name":"Ben","amount":0.3}"#,
            r##"7 "\"#N/A\" under Amount is a spreadsheet's error""##,
        ]
    );
}
