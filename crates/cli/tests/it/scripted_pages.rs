//! Pages whose scripts fill in their own forms, draw their own lists and send requests of their own.

use crate::taught::Taught;

#[test]
fn what_a_page_puts_into_its_own_form_is_no_step() {
    let controls = "<input aria-label=Ort name=o><input aria-label=Farbe name=f id=f><script>
        document.forms[0].o.onchange = () => setTimeout(() => {
          f.value = document.forms[0].o.value.length + 'er'; f.dispatchEvent(new Event('input', {bubbles: true})) })</script>";
    let script = "page.get_by_label('Ort').press_sequentially('Hof')\npage.click('h1')\npage.wait_for_timeout(100)";
    let (result, _) = Taught::form(controls, "Trage den Ort 'Hof' ein", script).run("Trage den Ort 'Dach' ein", &[]);
    assert_eq!(
        (&result["status"], result["taken"].to_string().contains("Farbe")),
        (&"done".into(), false),
        "{result:#}"
    );
}

#[test]
fn a_tick_that_the_page_takes_back_and_sets_itself_is_a_step() {
    let controls = "<script>const later = (box) => (setTimeout(() => (box.checked = true), 20), false)</script>
        <label><input type=checkbox name=a value=Rot onclick='return later(this)'>Rot</label>
        <label><input type=checkbox name=a value=Blau onclick='return later(this)'>Blau</label>";
    let script = "page.get_by_label('Rot').click()\npage.wait_for_timeout(100)";
    Taught::form(controls, "Wähle 'Rot'", script).posts("Wähle 'Blau'", &["/save a=Blau"]);
}

#[test]
fn a_menu_that_stands_in_for_a_native_list_is_learned_as_that_list() {
    let controls = "<select aria-label=Halle name=h id=h onmousedown='menu.hidden = false; return false'>
          <option>-<option>Nord<option>West</select>
        <ul id=menu hidden onclick='h.value = event.target.textContent; menu.hidden = true; return false'>
          <li><a href=#>Nord</a><li><a href=#>West</a></ul>";
    let script = "page.click('select')\npage.click('a >> text=Nord')";
    Taught::form(controls, "Nimm die Halle 'Nord'", script).posts("Nimm die Halle 'West'", &["/save h=West"]);
}

#[test]
fn a_request_that_comes_long_after_a_click_and_has_no_value_is_not_its_write() {
    let controls = "<button type=button onclick=\"ort.hidden = false; setTimeout(() => fetch('/spur', {method: 'POST'}), 700)\">Mehr</button>
        <input aria-label=Ort name=o id=ort hidden>";
    let script = "page.click('text=Mehr')\npage.wait_for_timeout(1000)\npage.fill('#ort', 'Hof')";
    let (result, _) = Taught::form(controls, "Trage 'Hof' ein", script).run("Trage 'Dach' ein", &["--dry-run"]);
    let writes: Vec<_> = result["plan"][0]["steps"].as_array().unwrap().iter().map(|step| &step["writes"]).collect();
    assert_eq!(writes, [false, false, true], "{result:#}");
}

#[test]
fn a_word_that_the_page_asks_for_is_no_value_of_the_task() {
    let controls = "<input aria-label=Kiste name=k><input aria-label='Tippe \"leere\"' name=w>";
    let script = "page.fill('[name=k]', 'Obst')\npage.fill('[name=w]', 'leere')";
    Taught::form(controls, "Leere 'Obst'", script).posts("Leere 'Holz'", &["/save k=Holz&w=leere"]);
}
