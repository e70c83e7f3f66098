//! Tasks of several clauses, and what a task's words must say.

use serde_json::Value;

use crate::taught::Taught;

const FORMS: &str = "<form method=post action=/new><input aria-label=Name name=n><select aria-label=Hall name=h>
      <option>-<option>north<option>west</select><button>Make</button></form>
    <form method=post action=/light><select aria-label=Lamps name=l><option>-<option>north<option>west</select>
      <button>Light</button></form>";
const MAKE: &str = "page.fill('input', 'Fruit')\npage.select_option('[name=h]', 'north')\npage.click('text=Make')";
const LIGHT: &str = "page.select_option('[name=l]', 'north')\npage.click('button >> text=Light')";

/// The clauses of a task's plan, with the lexicon.
fn clauses(taught: &Taught, task: &str) -> Vec<String> {
    let arguments = ["run", task, "--app", "yard", "--url", &taught.site.url, "--dry-run", "--json"];
    let result: Value = serde_json::from_slice(&taught.trodden.run(&arguments, "").stdout).unwrap();

    println!("{task}: {}", result["reason"]);
    result["plan"].as_array().unwrap().iter().map(|clause| clause["task"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_later_clause_takes_the_value_that_an_earlier_one_calls_by_the_same_noun() {
    let mut taught = Taught::on(|_, _| FORMS.to_owned(), "Add the crate 'Fruit' to the hall north", MAKE, &[]);
    taught.teach("Light the hall north", LIGHT, &[]);
    let first = "Add the crate 'Wood' to the hall west";
    assert_eq!(clauses(&taught, &format!("{first} and light that hall")), [first, "Light the hall west"]);
    assert!(clauses(&taught, &format!("{first} and add the crate 'Sand'")).is_empty());
}

#[test]
fn a_word_that_joins_values_in_the_lessons_joins_clauses_and_no_other_does() {
    let mut taught = Taught::on(|_, _| FORMS.to_owned(), "Nimm die Kiste Fruit und die Halle north", MAKE, &[]);
    taught.teach("Beleuchte die Halle north", LIGHT, &[]);
    taught.posts(
        "Beleuchte die Halle west und nimm die Kiste Holz und die Halle west",
        &["/light l=west", "/new n=Holz&h=west"],
    );
    taught.posts("Nimm die Kiste Holz und die Halle west oder beleuchte die Halle west", &[]);
}

#[test]
fn a_general_verb_alone_doesn_t_ask_for_a_write_whose_wordings_share_no_word() {
    let page = |url: &str, _: &[String]| match url.strip_prefix("/project/") {
        Some(name) => {
            format!(
                "<h1>{name}</h1><form method=post><input aria-label='Project name' name=c><button>Save</button></form>"
            )
        }
        None => ["Fruit", "Wood"].map(|name| format!("<p><a href=/project/{name}>{name}</a>")).concat(),
    };
    let script = |old: &str| format!("page.click('text={old}')\npage.fill('input', 'Sand')\npage.click('button')");
    let mut taught = Taught::on(page, "Rename the project 'Fruit' to 'Sand'", &script("Fruit"), &[]);
    taught.teach("Change the name of 'Wood' to 'Sand'", &script("Wood"), &[]);

    assert_eq!(clauses(&taught, "Change the name of 'Wood' to 'Coal'").len(), 1);
    assert!(clauses(&taught, "Switch the project 'Wood' to 'Coal'").is_empty());
}

#[test]
fn a_task_may_give_a_new_password_where_its_lesson_did_and_it_is_not_stored() {
    let controls = "<input aria-label=Name name=n><input type=password aria-label='Neues Passwort' name=p>";
    let script = "page.fill('[name=n]', 'ada')\npage.fill('[name=p]', 'Anfang-11-aa')";
    let mut taught = Taught::form(controls, "Neues Konto 'ada' mit Losung Anfang-11-aa", script);
    taught.posts("Neues Konto 'bo' mit Losung Herbst-22-bb", &["/save n=bo&p=Herbst-22-bb"]);
    assert!(!taught.trodden.text(&["export", "--format", "runs"]).contains("Herbst"));
}

#[test]
fn a_joined_task_is_saved_as_a_process_in_which_a_shared_value_is_one_parameter() {
    let mut taught = Taught::on(|_, _| FORMS.to_owned(), "Add the crate 'Fruit' to the hall north", MAKE, &[]);
    taught.teach("Light the hall north", LIGHT, &[]);
    let task = "Add the crate 'Wood' to the hall west and light that hall";
    taught.trodden.text(&["run", task, "--app", "yard", "--url", &taught.site.url, "--save-as", "stock"]);
    let tool = taught.trodden.json(&["tools", "stock"]);
    let names: Vec<&String> = tool["parameters"]["properties"].as_object().unwrap().keys().collect();
    let [name, hall] = names[..] else { panic!("{tool}") };
    let (name, hall) = (format!("--set={name}=Sand"), format!("--set={hall}=north"));
    taught.trodden.text(&["call", "stock", "--app", "yard", "--url", &taught.site.url, &name, &hall]);
    assert_eq!(taught.site.posts().rchunks(2).next().unwrap(), ["/new n=Sand&h=north", "/light l=north"]);
}
