use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use serde_json::{Value, json};
use trodden_page::{Secrets, redact};

use crate::{page, redacted, run, step};

fn stored(run: Value) -> String {
    serde_json::to_string(redacted(run).run()).unwrap()
}

fn sign_in(user: &str, password: &str, after: &Value) -> Value {
    let form = |shown: &str| {
        let tree = format!(
            "- link \"Site admin\" [ref=e0]:\n  - /url: /admin/\n- textbox \"User\" [ref=e1]: {user}\n- textbox \"Password\" [ref=e2]{shown}\n- button \"Log in\" [ref=e3]"
        );
        page("/admin/login/", &tree)
    };
    let steps = [
        step(&form(""), &format!("fill e1 {user}")),
        step(&form(""), &format!("fill e2 {password}")),
        step(&form(&format!(": {}", json!(password))), "click e3"),
    ];
    run("Sign in", &steps, after)
}

#[test]
fn a_password_is_masked_in_every_spelling_and_place() {
    let after = page(
        "/home?echo=C%C3%B6rrect+h%26rse%229&twice=c%25C3%25B6rrect%2520h%2526rse%25229",
        r#"- alert: "Weak: CÖRRECT H&amp;RSE\"9""#,
    );
    let mut run = sign_in("ada", "cörrect h&rse\"9", &after);
    run["task"] = json!("Sign in as ada, cörrect h&rse\"9");
    run["steps"][1]["thought"] = json!("I type Cörrect H&rse\"9");
    run["steps"][2]["error"] = json!("fill(\"c\\u00f6rrect h&rse\\\"9\") timed out");
    run["meta"] = json!({"log": ["cörrect h&rse\"9"], "db_password": "other", "sent": "Y8O2cnJlY3QgaCZyc2UiOQ=="});
    let stored = stored(run).to_lowercase();
    assert!(!stored.contains("rrect") && !stored.contains("y8o2") && !stored.contains("other"), "{stored}");
    assert!(stored.contains("sign in as ada, {secret:password}"));
}

#[test]
fn a_common_password_is_masked_where_it_newly_appears_and_ruins_no_address() {
    let after = page(
        "/admin/users/",
        "- link \"Site admin\" [ref=e0]:\n  - /url: /admin/logout/\n- alert: You entered admin, which is weak",
    );
    let stored = stored(sign_in("ada", "admin", &after));
    for kept in ["desk.test/admin/login/", "desk.test/admin/users/", "/url: /admin/logout/", r#"link \"Site admin\""#] {
        assert!(stored.contains(kept), "{kept} in {stored}");
    }
    assert!(
        stored.contains("You entered {secret:PASSWORD}")
            && !stored.contains(r#"\"admin\""#)
            && !stored.contains(r#":"admin""#),
        "{stored}"
    );
}

#[test]
fn a_password_that_equals_the_user_name_leaves_the_user_name() {
    let after =
        page("/admin/?user=admin&password=admin", "- text: Welcome, admin\n- alert: No account matches admin / admin");
    let run = redacted(sign_in("admin", "admin", &after)).run().clone();
    assert_eq!(
        [run.steps[0].value.as_deref(), run.steps[1].value.as_deref()],
        [Some("admin"), Some("{secret:PASSWORD}")]
    );
    assert!(
        run.steps[2]
            .page
            .as_ref()
            .unwrap()
            .tree
            .contains("[ref=e1]: admin\n- textbox \"Password\" [ref=e2]: \"{secret:PASSWORD}\"")
    );
    let last = run.final_page.unwrap();
    assert_eq!(last.url, "http://desk.test/admin/?user=admin&password={secret:PASSWORD}");
    assert_eq!(last.tree, "- text: Welcome, admin\n- alert: No account matches admin / {secret:PASSWORD}");
}

#[test]
fn a_short_number_is_masked_without_touching_a_reference() {
    let form = page("/pay", "[7] textbox 'PIN'\n[4321] button 'Pay'");
    let after =
        page("/pay", "[7] textbox 'PIN' value='4321'\n[4321] button 'Pay'\nStaticText '4321 is wrong for order 54321'");
    let run = redacted(run("Pay", &[step(&form, "fill 7 4321")], &after));
    let expected = "[7] textbox 'PIN' value='{secret:PIN}'\n[4321] button 'Pay'\nStaticText '{secret:PIN} is wrong for order 54321'";
    assert_eq!(run.run().final_page.as_ref().unwrap().tree, expected);
}

#[test]
fn a_password_field_is_recognised_without_a_label() {
    let unnamed = page("/", "- paragraph:\n  - textbox [ref=e1]\n  - textbox [ref=e2]\n  - button \"Login\" [ref=e3]");
    let marked =
        json!({"elements": [{"ref": "e2", "role": "textbox", "name": "", "attributes": {"type": "password"}}]});
    let target = |role: &str, name: &str| json!({"role": role, "name": name});
    let blind = [
        json!({"action": "fill", "target": target("textbox", ""), "value": "ada"}),
        json!({"action": "fill", "target": target("textbox", ""), "value": "opensesame"}),
        json!({"action": "click", "target": target("button", "Sign in")}),
    ];
    let dotted = page("/", "[5] textbox 'Word' value='••••••••••'");
    for run in [
        run("Enter", &[step(&unnamed, "fill e2 opensesame")], &unnamed),
        run("Enter", &[step(&marked, "fill e2 opensesame")], &marked),
        run("Enter", &blind, &json!({})),
        run("Enter", &[step(&page("/", "[5] textbox 'Word'"), "fill 5 opensesame")], &dotted),
        run("Enter", &[], &page("/", "- textbox \"Password\" [ref=e2]: opensesame")),
    ] {
        let stored = stored(run);
        assert!(!stored.contains("opensesame") && stored.contains("{secret:PASSWORD}"), "{stored}");
    }
}

#[test]
fn a_field_about_a_secret_keeps_its_value() {
    let form = page("/keys", "- textbox \"Token name\" [ref=e1]");
    assert!(stored(run("Add a key", &[step(&form, "fill e1 nightly-build")], &form)).contains("nightly-build"));
}

#[test]
fn a_new_password_gets_another_name_than_the_sign_in_s() {
    let form = page("/users/new", "- textbox \"Password\" [ref=e1]");
    let mut run = sign_in("ada", "first-secret", &form);
    run["steps"].as_array_mut().unwrap().push(step(&form, "fill e1 second-secret"));
    assert_eq!(redacted(run).masked(), ["NEW_PASSWORD", "PASSWORD"]);
}

#[test]
fn a_declared_secret_takes_its_own_name_wherever_it_stands() {
    let mut declared = Secrets::default();
    declared.declare("vault key", "zebra-crossing-9");
    let run = sign_in("ada", "zebra-crossing-9", &page("/", "- text: ZEBRA-CROSSING-9"));
    let run = redact(serde_json::from_value(run).unwrap(), &declared).unwrap();
    assert_eq!(run.masked(), ["VAULT_KEY"]);
    assert_eq!(run.run().final_page.as_ref().unwrap().tree, "- text: {secret:VAULT_KEY}");
    assert!(!format!("{declared:?}").contains("zebra"));
}

#[test]
fn a_token_found_by_its_place_is_masked_where_it_has_none() {
    let after = page("/back?access_token=k9f3m2x8q1w7", "- text: Copy K9F3M2X8Q1W7 now");
    assert!(!stored(run("Connect", &[], &after)).to_lowercase().contains("k9f3m2x8q1w7"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_password_survives_and_a_second_pass_changes_nothing(password in r#"zq[a-zA-Z0-9é%&+'"\\/ {}#]{4,12}xj"#) {
        let address = format!("/next?echo={}", utf8_percent_encode(&password, NON_ALPHANUMERIC));
        let after = page(&address, &format!("- alert: {}", json!(format!("Bad: {}", password.to_uppercase()))));
        let once = redacted(sign_in("ada", &password, &after));
        let text = serde_json::to_string(once.run()).unwrap().to_lowercase();
        prop_assume!(password.split_whitespace().collect::<Vec<_>>().join(" ").len() >= 8);
        prop_assert!(!text.contains("zq") && !text.contains("xj"), "{text}");
        let twice = redact(once.run().clone(), &Secrets::default()).unwrap();
        prop_assert_eq!((twice.run(), twice.digest()), (once.run(), once.digest()));
    }
}

#[test]
fn of_a_reply_and_of_a_link_nothing_is_kept_that_no_page_showed_and_no_request_asked_for() {
    let record =
        [("id", "7358"), ("name", "Oak"), ("env.0.value", "purple-dish"), ("pin2", "48213"), ("note", "tiger lily")];
    let tree = "- heading \"Oak\"\n- link \"Feed\" [ref=e1]:\n  - /url: /feed?key=qwhzkvmxbnrtplsdjfgycaue&sort=last_changed_first
- text: https://hooks.test/services/zqwhzkvmxbnrtplsdjfgycau\n- button \"Save\" [ref=e2]";
    let mut save = step(&page("/trees", tree), "click e2");
    save["requests"] = json!([
        {"method": "GET", "url": "http://app.test/trees/7358", "reply": {"status": 200, "fields": record}},
        {"method": "PUT", "url": "http://app.test/trees/7358", "fields": [record[4], ("do", "prune")], "reply": {"status": 200, "fields": [("state", "queued")]}},
    ]);
    let once = stored(run("Prune 'Oak'", &[save], &page("/trees", tree)));
    for secret in ["purple", "48213", "tiger", "qwhzk"] {
        assert!(!once.contains(secret), "{secret} in {once}");
    }
    assert!(
        [r#""id","7358""#, "prune", "queued", "last_changed_first"].iter().all(|kept| once.contains(kept)),
        "{once}"
    );
    assert_eq!(stored(serde_json::from_str(&once).unwrap()), once);
}
