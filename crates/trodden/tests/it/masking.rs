//! Secrets that pages show, personal data, and masking a store that has either.

use serde_json::json;
use trodden::{Memory, Run};

use crate::{empty, files_hold, runs};

const PAGE: &str = r#"- table:
  - row:
    - cell "API key"
    - cell "q7Zt4Lm9Xc2Vb8Nk1Rw5"
  - row:
    - cell "Card"
    - cell "4242 4242 4242 4242"
  - row:
    - cell "Build"
    - cell "7c1e9a2b5d8f3c6e0a4b"
  - row:
    - cell "Order"
    - cell "4242 4242 4242 4241"
- paragraph: Your new token is shown only once.
- code: f3a9c1e7b5d2084613fa9e7c5b1d
- status: Uusi avain h8G2k4J6m1N3p5Q7r9S0t2V4
- link "Ada" [ref=e1]:
  - /url: /people/7?sid=a1b2c3d4e5f6
- text: ada@example.test, grace@example.test, +49 30 901820, DE89 3704 0044 0532 0130 00, 2027-01-31, 1 204 500"#;

fn run() -> Run {
    let page = json!({"url": "https://crm.test/back?code=SplxlOBeZQQYbYS6WxSbIA", "tree": PAGE});
    let steps = json!([{"page": page, "action": "click", "ref": "e1"}]);
    serde_json::from_value(json!({"task": "Open the person with ada@example.test", "steps": steps, "final_page": page}))
        .unwrap()
}

fn stored(memory: &Memory) -> String {
    serde_json::to_string(&runs(memory)).unwrap()
}

#[test]
fn secrets_that_a_page_shows_are_masked_and_what_only_resembles_them_is_not() {
    let (folder, memory) = empty();
    memory.learn(run()).unwrap();
    for secret in ["q7Zt4Lm9", "4242 4242 4242 4242", "f3a9c1e7", "h8G2k4J6", "a1b2c3d4e5f6", "SplxlOBe"] {
        assert!(!files_hold(&folder, secret), "{secret}");
    }
    ["7c1e9a2b5d8f3c6e0a4b", "4242 4241", "grace@"]
        .iter()
        .for_each(|text| assert!(stored(&memory).contains(text), "{text}"));
    assert_eq!(memory.audit().unwrap().1, []);
}

#[test]
fn a_tenant_can_have_personal_data_masked_in_new_runs_and_in_stored_ones() {
    let (folder, memory) = empty();
    let (early, late) = (memory.tenant("early"), memory.tenant("late"));
    early.mask_personal_data(true).unwrap();
    [&early, &late].iter().for_each(|memory| drop(memory.learn(run()).unwrap()));
    assert!(stored(&late).contains("grace@") && late.audit().unwrap().1.is_empty());
    late.mask_personal_data(true).unwrap();
    late.mask_leaks(&late.audit().unwrap().1).unwrap();
    for memory in [early, late] {
        assert!(
            stored(&memory).contains("ada@example.test, email.1, phone.2, iban.3, 2027-01-31, 1 204 500"),
            "{}",
            stored(&memory)
        );
        assert_eq!(memory.audit().unwrap().1, []);
    }
    assert!(!files_hold(&folder, "grace@"));
}

#[test]
fn a_secret_that_was_stored_is_masked_in_all_that_was_learned_from_it() {
    let (folder, memory) = crate::taught("helpdesk");
    let (before, memory) = (memory.list(None).unwrap().len(), memory.with_secret("PLAN", "Smoke on the second floor"));
    let leaks = memory.audit().unwrap().1;
    assert!(!leaks.is_empty() && files_hold(&folder, "Smoke on the second"));
    memory.mask_leaks(&leaks).unwrap();
    assert!(memory.audit().unwrap().1.is_empty() && !files_hold(&folder, "Smoke on the second"));
    assert!(runs(&memory).len() == 12 && memory.list(None).unwrap().len() >= before - 1);
}
