//! Controls under wholly new names, which are never taken for the taught ones.

use crate::taught::Taught;

/// Teaches a form, and draws `later` in its place from then on.
fn redesigned(later: &'static str) -> Taught {
    let page = move |_: &str, posts: &[String]| {
        let first = "<label>Ziel <input name=to></label><input type=hidden name=state value=live><button>Los</button>";
        format!("<form method=post action=/save>{}</form>", if posts.is_empty() { first } else { later })
    };
    Taught::on(page, "Fahre nach 'Kiel'", "page.fill('[name=to]', 'Kiel')\npage.click('button')", &[])
}

#[test]
fn a_new_control_that_sends_anything_else_is_held_back() {
    for later in [
        "<label>Ziel <input name=to></label><input type=hidden name=state value=live><button name=draft value=1>Merken</button>",
        "<label>Ziel <input name=to></label><button name=state value=draft>Merken</button>",
        "<label>Start <input name=from></label><input type=hidden name=to value=Emden><input type=hidden name=state value=live><button>Los</button>",
    ] {
        redesigned(later).posts("Fahre nach 'Emden'", &[]);
    }
}
