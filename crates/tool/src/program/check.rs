//! What a parser can't see: that every name in a program stands for something, and that no write goes unchecked.

use scraper::Selector;
use serde_json_path::JsonPath;

use super::template::{MAX_NAME, is_name};
use super::{Action, Expected, Program, Proof, Read, Source, Step, Template};
use crate::text::quote;

/// The holes that every call can fill.
const BUILT_IN: [&str; 6] = ["@copied", "@now", "@sent", "@token", "@secret", "@username"];

pub struct Fault {
    /// The keys that lead to it in the file.
    pub path: Vec<String>,
    pub cause: String,
}

type Checked = Result<(), String>;

fn check_selector(selector: &str) -> Checked {
    if selector.starts_with('$') {
        JsonPath::parse(selector).map(drop).map_err(|error| format!("{selector:?} is no JSONPath: {error}"))
    } else {
        Selector::parse(selector).map(drop).map_err(|_| format!("{selector:?} is no CSS selector"))
    }
}

fn require(holds: bool, cause: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err(cause.into()) }
}

fn name(name: &str) -> Checked {
    let cure = format!("begin with a letter, and use up to {MAX_NAME} of a to z, digits, _ and -");
    require(is_name(name), format!("{} can't be a name; {cure}", quote(name)))
}

fn at(section: &str, key: &dyn ToString, checked: Checked) -> Result<(), Fault> {
    checked.map_err(|cause| Fault { path: vec![section.to_owned(), key.to_string()], cause })
}

impl Program {
    pub(crate) fn check(&self) -> Result<(), Fault> {
        at("tool", &"", name(&self.tool))?;
        at("app", &"", require(!self.app.trim().is_empty(), "the app has no name"))?;
        if self.is_process() {
            return self.check_process();
        }
        at("start", &"", self.knows([&self.start]))?;
        at("record", &"", self.record.iter().try_for_each(|read| self.has_read(read)))?;
        for (own, parameter) in &self.parameters {
            let is_applied = self.templates().any(|template| template.uses(own)) || !self.problems.is_empty();
            at("parameters", own, name(own).and(self.knows(&parameter.default)))?;
            at("parameters", own, require(is_applied, format!("nothing uses the parameter {own}")))?;
        }
        for (index, (own, read)) in self.reads.iter().enumerate() {
            at("reads", own, name(own).and_then(|()| self.check_read(index, read)))?;
        }
        self.check_steps(&self.steps)?;
        for (index, pass) in self.passes.iter().enumerate() {
            at("passes", &index, self.check_expected(pass))?;
        }
        for (own, write) in &self.writes {
            let is_sent = self.steps.iter().any(|step| step.sends.contains(own));
            at("writes", own, self.check_expected(write))?;
            at("writes", own, require(write.fields.is_some(), "a write needs `fields`, even if it has none"))?;
            at("writes", own, require(is_sent, format!("no step has `sends = [{}]`", quote(own))))?;
        }
        let is_proven = self.writes.is_empty() || !self.proofs.is_empty() || !self.problems.is_empty();
        at("writes", &"", require(is_proven, "a tool that writes needs one of `proofs`"))?;
        for (index, proof) in self.proofs.iter().enumerate() {
            at("proofs", &index, self.check_proof(proof))?;
        }
        at("result", &"", self.knows(self.result.templates().chain(&self.result.shown)))?;
        let is_question = !self.may_write() && !self.result.answer.is_empty() && self.result.rows.is_none();
        let cause = "`shown` is only for a question with one `answer`";
        at("result", &"shown", require(self.result.shown.is_none() || is_question, cause))?;
        at("result", &"rows", self.result.rows.iter().try_for_each(|read| self.has_read(read)))
    }

    fn check_process(&self) -> Result<(), Fault> {
        let acts =
            !self.reads.is_empty() || !self.steps.is_empty() || !self.writes.is_empty() || !self.proofs.is_empty();
        let acts = acts || self.record.is_some() || !self.passes.is_empty();
        at(
            "calls",
            &0,
            require(!acts, "a process has only `calls`; its tools have the reads, steps, writes and proofs"),
        )?;
        for (own, parameter) in &self.parameters {
            at("parameters", own, name(own).and(self.knows(&parameter.default)))?;
            at("parameters", own, require(own != super::ITEM, "`item` stands for the item of a list"))?;
            let is_applied = self.calls.iter().any(|call| call.uses(own));
            at("parameters", own, require(is_applied, format!("nothing uses the parameter {own}")))?;
        }
        (0..self.calls.len()).try_for_each(|index| at("calls", &index, self.check_call(index)))?;
        let is_plain = self.result.rows.is_none() && !self.result.download && self.result.answer.len() <= 1;
        at("result", &"", require(is_plain, "a process gives one `answer` or `columns`, and `key` and `address`"))?;
        at("result", &"", self.result.templates().try_for_each(|own| self.check_holes(own, &self.calls, false)))
    }

    fn has_read(&self, read: &str) -> Checked {
        require(self.reads.contains_key(read), format!("there is no read {}", quote(read)))
    }

    fn knows<'a>(&self, templates: impl IntoIterator<Item = &'a Template>) -> Checked {
        templates.into_iter().flat_map(Template::holes).try_for_each(|hole| {
            let is_known = match hole.name.contains('.') {
                _ if BUILT_IN.contains(&hole.root()) => true,
                true => self.reads.contains_key(hole.root()),
                false => self.parameters.contains_key(&hole.name),
            };
            require(is_known, format!("{{{}}} is neither a parameter nor a value of a read", hole.name))
        })
    }

    fn check_read(&self, index: usize, read: &Read) -> Checked {
        self.knows(read.templates())?;
        if !read.is_screen() {
            check_request(&read.request)?;
        }
        let (method, _) = read.request.method_and_address();
        let changes = matches!(method, "PUT" | "PATCH" | "DELETE") && !read.overheard;
        require(!changes, format!("{method} changes records, so the program may only overhear it"))?;
        for (later, _) in self.reads.iter().skip(index) {
            let is_used =
                read.templates().flat_map(Template::holes).any(|own| own.name.starts_with(&format!("{later}.")));
            require(!is_used, format!("it needs the read {later}, which must stand above it"))?;
        }
        let shapes = [!read.form.is_empty(), read.object.is_some(), read.rows.is_some()];
        require(shapes.iter().filter(|given| **given).count() <= 1, "give only one of `form`, `object` and `rows`")?;
        require(!read.find || !read.filter.is_empty(), "`find` needs `where`")?;
        read.each.iter().try_for_each(|other| self.has_read(other))?;
        read.rows.iter().chain(&read.object).try_for_each(|selector| check_selector(selector))
    }

    pub(super) fn check_steps(&self, steps: &[Step]) -> Result<(), Fault> {
        steps.iter().enumerate().try_for_each(|(index, step)| at("steps", &index, self.check_step(step)))
    }

    fn check_step(&self, step: &Step) -> Checked {
        self.knows(step.templates())?;
        require(!step.lacks_locator() || !self.problems.is_empty(), "the step needs a locator in `on`")?;
        require(
            step.action != Action::Slide || !step.onto.is_empty(),
            "a slider needs `onto`, where its number is shown",
        )?;
        for locator in step.on.iter().chain(&step.onto) {
            let names_element = locator.role.is_some() || locator.css.is_some() || locator.text.is_some();
            require(names_element || locator.row.is_some(), "a locator needs `role`, `css`, `text` or `row`")?;
            require(locator.row.is_some() == locator.has.is_some(), "a locator has both `row` and `has`, or neither")?;
        }
        if let Some(list) = &step.each {
            require(self.parameters.get(list).is_some_and(|own| own.list), format!("{list} is no list parameter"))?;
        }
        step.sends.iter().try_for_each(|write| {
            require(self.writes.contains_key(write), format!("there is no write {}", quote(write)))
        })
    }

    fn check_expected(&self, expected: &Expected) -> Checked {
        self.knows(expected.templates().chain(&expected.says))?;
        check_request(&expected.request)?;
        require(
            !expected.request.to_string().contains('?'),
            "the query belongs in `fields`, with names such as \"?id\"",
        )?;
        expected.kept.iter().try_for_each(|read| self.has_read(read))?;
        let keeps = expected.fields.iter().flatten().any(|(_, source)| source.is_served());
        require(
            !keeps || expected.kept.is_some(),
            "`{@kept}` and `{@default}` need `kept`, the read that has those values",
        )
    }

    fn check_proof(&self, proof: &Proof) -> Checked {
        self.knows(proof.templates())?;
        let Some(read) = &proof.read else {
            return require(
                proof.message.is_some() || proof.traced || proof.check,
                "a proof needs `read`, `message`, `traced` or `check`",
            );
        };
        self.has_read(read)?;
        let says_something = !proof.shows.is_empty() || proof.rows.is_some() || self.reads[read].overheard;
        require(says_something, "a proof needs `shows` or `rows`")
    }

    /// The checks that an older version makes and this one doesn't, in words.
    pub fn dropped_checks(&self, older: &Self) -> Vec<String> {
        let mut dropped = Vec::new();
        if self.approval != older.approval && self.approval.unwrap_or_default() <= older.approval.unwrap_or_default() {
            dropped.push("fewer of its calls may wait for approval".to_owned());
        }
        for (name, old) in &older.writes {
            let Some(new) = self.writes.get(name) else {
                dropped.push(format!("the write {name} is gone"));
                continue;
            };
            let old_source = |field: &str| old.fields.as_ref().and_then(|fields| fields.get(field));
            for (field, source) in new.fields.iter().flatten() {
                if old_source(field) == Some(source) {
                    continue;
                } else if source.is_open() {
                    dropped.push(format!("the field {field} of the write {name} may hold anything"));
                } else if *source == Source::Default {
                    dropped.push(format!("the page may change the field {field} of the write {name}"));
                }
            }
            if new.request != old.request && Source::one(new.request.clone()).is_open() {
                dropped.push(format!("the address of the write {name} may hold anything"));
            }
        }
        if older.result.shown.is_some() && self.result.shown.is_none() {
            dropped.push("the answer isn't compared with the page's".to_owned());
        }
        for pass in self.passes.iter().filter(|pass| !older.passes.contains(pass)) {
            dropped.push(format!("{} passes as a read", pass.request));
        }
        for (name, old) in older.reads.iter().filter(|(_, read)| read.find) {
            if !self.reads.get(name).is_some_and(|new| new.find && (old.one_page || !new.one_page)) {
                dropped.push(format!("the read {name} needn't be the only such row of the whole list"));
            }
        }
        for old in &older.proofs {
            let keeps_up = |new: &Proof| {
                (&new.read, new.rows, &new.message, new.traced) == (&old.read, old.rows, &old.message, old.traced)
                    && old.shows.keys().all(|field| new.shows.get(field).is_some_and(|source| !source.is_open()))
                    && new.may_change.iter().all(|field| old.may_change.contains(field))
            };
            if !self.proofs.contains(old) && !self.proofs.iter().any(keeps_up) {
                let other = if old.traced { "tracing" } else { "the message" };
                dropped.push(format!("the proof by {} asks for less", old.read.as_deref().unwrap_or(other)));
            }
        }
        dropped
    }
}

impl Source {
    fn is_open(&self) -> bool {
        self.is_unchecked() || self.templates().iter().any(|template| template.0.contains(&super::Part::Any))
    }
}

fn check_request(request: &Template) -> Checked {
    let (method, address) = request.method_and_address();
    let is_method = !method.is_empty() && method.chars().all(|c| c.is_ascii_uppercase());
    require(is_method && !address.0.is_empty(), "a request is a method and an address, as in \"GET /tickets\"")
}
