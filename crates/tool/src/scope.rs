//! What one call knows: its arguments and what its reads have given. It fills a program's templates.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use crate::markup::html_text;
use crate::program::{
    Arguments, Escape, Expected, Format, Hole, Kind, Locator, Part, Program, Read, Rows, Source, Template,
};
use crate::read::{Document, Fetch, Item, PAGE, Reading};
use crate::stop::{Stop, StopKind};
use crate::text::{as_sent, fits, fold, fold_case, quote};
use crate::traffic::{Exchange, Request, decoded, query_pairs};

/// The time of the call in milliseconds. In a comparison it fits anything.
pub const NOW: &str = "@now";
/// The fields of the writes as they left.
pub const SENT: &str = "@sent";
/// What the last `copy` step has taken from the page. It may be a secret.
pub const COPIED: &str = "@copied";
pub const USERNAME: &str = "@username";

/// How alike two texts must be to count as the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// But for what a browser changes in a value that it sends.
    Sent,
    /// But for white space.
    Shown,
    /// But for letter case and markup too.
    Loose,
}

impl Likeness {
    fn of(self, text: &str) -> String {
        match self {
            Self::Sent => as_sent(text),
            Self::Shown => fold(text),
            Self::Loose => fold_case(text),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub program: Arc<Program>,
    /// Where the addresses that begin with a slash lead.
    pub origin: String,
    pub arguments: Arguments,
    /// The values of the holes that begin with `@`.
    pub given: HashMap<String, String>,
    pub readings: IndexMap<String, Reading>,
    /// The code of each option that a step has chosen, by the value that named it.
    pub chosen: HashMap<String, String>,
    pub sent: Vec<Request>,
    /// The parameters whose control showed their value before the step for them.
    pub left_alone: Vec<String>,
    /// The controls in view that the page has changed since the steps began, each with what it holds now.
    pub changed_by_page: HashMap<String, Vec<String>>,
}

impl Scope {
    pub fn new(program: Arc<Program>, origin: &str, arguments: Arguments) -> Self {
        Self { program, origin: origin.to_owned(), arguments, ..Self::default() }
    }

    /// False if it needs a parameter that the call has left out, by itself or through a read.
    pub fn can_fill(&self, template: &Template) -> bool {
        template.holes().all(|hole| match self.program.reads.get(hole.root()).filter(|_| hole.name.contains('.')) {
            Some(read) => self.can_read(read),
            None => hole.name.starts_with('@') || self.arguments.contains_key(&hole.name),
        })
    }

    pub fn can_read(&self, read: &Read) -> bool {
        let is_filled = |template| self.can_fill(template);
        read.body.iter().chain([&read.request]).all(is_filled) && (!read.find || read.filter.values().all(is_filled))
    }

    /// The one form, object or row that a read has given.
    pub fn item(&self, read: &str) -> Option<&Item> {
        self.readings.get(read)?.items.first()
    }

    fn values(&self, hole: &Hole) -> Result<Vec<String>, Stop> {
        let lacks = |kind, what: &str| Stop::new(kind, format!("{{{}}} {what}", hole.name));
        let values = match hole.name.split_once('.') {
            Some(("@secret", name)) if !self.given.contains_key(&hole.name) => {
                let reason = format!("the secret {name} is needed; set TRODDEN_SECRET_{name}");
                return Err(Stop::new(StopKind::Secret, reason));
            }
            Some((SENT, field)) => self.sent.iter().flat_map(|request| request.fields().get(field).to_vec()).collect(),
            _ if hole.name.starts_with('@') => {
                vec![self.given.get(&hole.name).ok_or_else(|| lacks(StopKind::Read, "is not on the page"))?.clone()]
            }
            Some((read, field)) => {
                let reading = self.readings.get(read).ok_or_else(|| lacks(StopKind::Read, "has not been read"))?;
                reading.items.iter().flat_map(|item| item.values(field)).collect()
            }
            None => self.arguments.get(&hole.name).ok_or_else(|| lacks(StopKind::Argument, "is not given"))?.clone(),
        };
        Ok(match &hole.format {
            Format::Join(separator) => vec![values.join(separator)],
            Format::Last => values.last().cloned().into_iter().collect(),
            _ => values,
        })
    }

    /// Each way to fill a template, as the pieces between its wildcards. A list gives one for each item.
    fn fillings(&self, template: &Template, escape: Escape, wild: &[&str]) -> Result<Vec<Vec<String>>, Stop> {
        let mut fillings = vec![vec![String::new()]];
        for part in &template.0 {
            let texts = match part {
                Part::Text(text) => vec![text.clone()],
                Part::Hole(hole) if !wild.contains(&hole.root()) => self.spelled(hole, escape)?,
                Part::Hole(_) | Part::Any => {
                    fillings.iter_mut().for_each(|pieces| pieces.push(String::new()));
                    continue;
                }
            };
            let extended = |(mut pieces, text): (Vec<String>, &String)| {
                pieces.last_mut().expect("there is always a piece").push_str(text);
                pieces
            };
            let pairs = fillings.iter().flat_map(|pieces| texts.iter().map(|text| (pieces.clone(), text)));
            fillings = pairs.map(extended).collect();
        }
        Ok(fillings)
    }

    fn spelled(&self, hole: &Hole, escape: Escape) -> Result<Vec<String>, Stop> {
        let escape = if hole.name.ends_with(PAGE) { Escape::None } else { escape };
        let spell = |value: &String| match hole.format.write(value) {
            Ok(text) => Ok(escape.apply(&text)),
            Err(cause) => Err(Stop::new(StopKind::Argument, cause)),
        };
        self.values(hole)?.iter().map(spell).collect()
    }

    pub fn texts(&self, template: &Template) -> Result<Vec<String>, Stop> {
        Ok(self.fillings(template, Escape::None, &[])?.iter().map(|pieces| pieces.concat()).collect())
    }

    fn only_filling(&self, template: &Template, escape: Escape, wild: &[&str]) -> Result<Vec<String>, Stop> {
        let mut fillings = self.fillings(template, escape, wild)?;
        fillings.dedup();
        match fillings.as_slice() {
            [only] => Ok(only.clone()),
            [] => Err(Stop::new(StopKind::Read, format!("the app's reply has no value for {template}"))),
            _ => {
                let values: Vec<String> = fillings.iter().map(|pieces| pieces.concat()).collect();
                let reason = format!("{template} has several values: {}", crate::text::quote_all(&values));
                Err(Stop::new(StopKind::Read, reason).among(values))
            }
        }
    }

    pub fn text(&self, template: &Template, escape: Escape) -> Result<String, Stop> {
        Ok(self.only_filling(template, escape, &[])?.concat())
    }

    /// A field's name with its holes filled.
    pub(crate) fn name(&self, name: &str) -> String {
        let filled = Template::try_from(name.to_owned()).ok().and_then(|own| self.text(&own, Escape::None).ok());
        filled.unwrap_or_else(|| name.to_owned())
    }

    /// A template for a message: filled as far as it can be, and with no secret.
    pub fn in_words(&self, template: &Template) -> String {
        let part = |part: &Part| {
            let own = Template(vec![part.clone()]);
            let is_secret = |hole: &Hole| {
                matches!(hole.root(), "@secret" | "@token" | COPIED)
                    || self.program.parameters.get(&hole.name).is_some_and(|own| own.kind == Kind::Secret)
            };
            match part {
                Part::Any => "…".to_owned(),
                Part::Hole(hole) if is_secret(hole) => own.to_string(),
                _ => self.texts(&own).map_or_else(
                    |_| own.to_string(),
                    |mut texts| {
                        texts.dedup();
                        texts.join(", ")
                    },
                ),
            }
        };
        template.0.iter().map(part).collect()
    }

    /// A locator with each text as the pieces between its wildcards.
    pub fn locator(&self, locator: &Locator) -> Result<Locator<Vec<String>>, Stop> {
        locator.try_map(|own| self.only_filling(own, Escape::Css, &[]), |own| self.only_filling(own, Escape::None, &[]))
    }

    /// Whether each value of a template is among some texts.
    pub fn is_among(&self, template: &Template, texts: &[String], likeness: Likeness) -> Result<bool, Stop> {
        Ok(self.matches(template, texts, likeness)?.iter().all(|found| !found.is_empty()))
    }

    /// For each value of a template, the places of the texts that spell it.
    pub fn matches(&self, template: &Template, texts: &[String], likeness: Likeness) -> Result<Vec<Vec<usize>>, Stop> {
        let places = |test: &dyn Fn(&str) -> bool| {
            let passes = |text: &str| test(text) || likeness == Likeness::Loose && test(&html_text(text));
            (0..texts.len()).filter(|at| passes(&texts[*at])).collect()
        };
        if let Some(hole) = template.only_hole().filter(|hole| hole.name != NOW) {
            let mut found = Vec::new();
            for value in self.values(hole)? {
                let spelled = hole.format.write(&value).map_err(|cause| Stop::new(StopKind::Argument, cause))?;
                let spelled = likeness.of(&spelled);
                found.push(places(&|text| likeness.of(text) == spelled || hole.format.spells(&value, text)));
            }
            return Ok(found);
        }
        let of_filling = |pieces: &Vec<String>| {
            let joined = likeness.of(&pieces.join("\0"));
            let pieces: Vec<String> = joined.split('\0').map(str::to_owned).collect();
            places(&|text| fits(&pieces, &likeness.of(text)))
        };
        Ok(self.fillings(template, Escape::None, &[NOW, "@token"])?.iter().map(of_filling).collect())
    }

    fn absolute(&self, address: &str) -> String {
        if address.starts_with('/') { format!("{}{address}", self.origin) } else { address.to_owned() }
    }

    pub fn address(&self, template: &Template) -> Result<String, Stop> {
        let address = self.text(template, Escape::Address)?;
        let path = address.split(['?', '#']).next().unwrap_or_default();
        if path.split('/').any(|segment| matches!(segment, "." | "..")) {
            return Err(Stop::new(StopKind::Argument, format!("a value would lead {template} to another address")));
        }
        Ok(self.absolute(&address))
    }

    pub fn request(&self, read: &Read) -> Result<Request, Stop> {
        let (method, address) = read.request.method_and_address();
        let mut request = Request { method: method.to_owned(), url: self.address(&address)?, ..Request::default() };
        // A header that the page has never sent is left out, and the app says whether it needs it.
        let headers =
            read.headers.iter().filter_map(|(name, own)| Some((name.clone(), self.text(own, Escape::None).ok()?)));
        request.headers = headers.collect();
        if let Some(body) = &read.body {
            let is_json = matches!(body.0.first(), Some(Part::Text(text)) if text.starts_with(['{', '[']));
            request.body = self.text(body, if is_json { Escape::Json } else { Escape::Address })?;
        }
        Ok(request)
    }

    /// Whether a request has a template's method and path. A hole that can't be filled yet fits nothing.
    pub fn is_at(&self, template: &Template, request: &Request) -> bool {
        let (method, address) = template.method_and_address();
        let fits_path = |pieces: &Vec<String>| {
            let whole = self.absolute(&pieces.join("\0"));
            let path = decoded(whole.split(['?', '#']).next().unwrap_or_default());
            fits(&path.split('\0').map(str::to_owned).collect::<Vec<_>>(), &decoded(request.path()))
        };
        let fillings = self.fillings(&address, Escape::Address, &[NOW, "@token"]);
        method == request.method && fillings.is_ok_and(|fillings| fillings.iter().any(fits_path))
    }

    /// Whether a request has a template's method and path, with anything in its holes but a slash.
    pub fn is_like(&self, template: &Template, request: &Request) -> bool {
        let open = |part: &Part| if matches!(part, Part::Hole(_)) { Part::Any } else { part.clone() };
        let written = template.0.iter().map(|part| if let Part::Text(text) = part { text.as_str() } else { "_" });
        let (_, address) = Template::text(&written.collect::<String>()).method_and_address();
        let parts = Request::get(&self.absolute(address.literal().unwrap_or_default())).segments().len();
        let is_as_deep = template.0.contains(&Part::Any) || parts == request.segments().len();
        is_as_deep && self.is_at(&Template(template.0.iter().map(open).collect()), request)
    }

    /// Whether a request is like one that a step waits for, and has a value in each field that is named after its `?`.
    pub fn is_awaited(&self, template: &Template, request: &Request) -> bool {
        let (line, query) = (template.to_string(), request.query());
        let named = query_pairs(line.split_once('?').unwrap_or_default().1);
        let has_value = |name: &String| query.iter().any(|(own, value)| own == name && !value.is_empty());
        self.is_like(template, request) && named.iter().all(|(name, _)| has_value(name))
    }

    /// The same call with one item of a list, and with what was found for that item.
    pub fn narrowed(&self, list: &str, at: usize) -> Self {
        let mut scope = self.clone();
        if let Some(items) = scope.arguments.get_mut(list) {
            *items = items.get(at).cloned().into_iter().collect();
        }
        for (name, reading) in &mut scope.readings {
            if self.list_of(&self.program.reads[name]) == Some(list) {
                reading.items = reading.items.get(at).cloned().into_iter().collect();
            }
        }
        scope
    }

    /// The list parameter for each of whose items a `find` is made.
    pub(crate) fn list_of(&self, read: &Read) -> Option<&str> {
        let mut lists = self.program.parameters.iter().filter(|(_, own)| own.list && read.find);
        lists.find(|(name, _)| read.templates().any(|own| own.uses(name))).map(|(name, _)| name.as_str())
    }

    /// The same call with one row of a list.
    pub fn at_row(&self, list: &str, at: usize) -> Self {
        let mut readings = self.readings.clone();
        for (name, reading) in &mut readings {
            if name == list || self.program.reads[name].each.as_deref() == Some(list) {
                *reading =
                    Reading { items: reading.items.get(at).cloned().into_iter().collect(), ..Reading::default() };
            }
        }
        Self { readings, ..self.clone() }
    }

    /// The fields of a read that the program uses, by which its rows are told apart.
    pub fn used_of(&self, name: &str) -> Vec<&str> {
        let holes = self.program.templates().flat_map(Template::holes);
        let mut used: Vec<&str> = holes.filter_map(|hole| hole.name.strip_prefix(name)?.strip_prefix('.')).collect();
        used.retain(|field| *field != PAGE);
        used.sort_unstable();
        used.dedup();
        used
    }

    /// Makes a read as it is now, without insisting on one row. A row more shows in part of a list as well as in all.
    pub fn look(&self, name: &str, fetch: &mut Fetch) -> Result<Reading, Stop> {
        let counts_rows =
            self.program.proofs.iter().any(|own| own.read.as_deref() == Some(name) && own.rows == Some(Rows::More));
        self.gather(name, &mut |scope, read| match read.ask(scope, fetch) {
            Err(stop) if stop.kind == StopKind::PartialList && counts_rows => {
                Read { one_page: true, ..read.clone() }.ask(scope, fetch)
            }
            reading => reading,
        })
    }

    /// Makes a read, and keeps what it gives.
    pub fn read(&mut self, name: &str, fetch: &mut Fetch) -> Result<(), Stop> {
        let used = self.used_of(name);
        let reading = self.gather(name, &mut |scope, read| {
            let reading = read.ask(scope, fetch)?;
            if read.find { read.only(scope, reading, &used) } else { Ok(reading) }
        });
        let reading = match reading {
            Err(stop) if stop.kind == StopKind::NoRecord => self.find_by_other_name(name, fetch).ok_or(stop)?,
            reading => reading?,
        };
        self.readings.insert(name.to_owned(), reading);
        Ok(())
    }

    /// Finds a record by its key where the tool asks for its name, or the other way round, and makes the argument what
    /// the tool asks for. The value must be that of one row, in a column in which no two rows agree.
    fn find_by_other_name(&mut self, name: &str, fetch: &mut Fetch) -> Option<Reading> {
        let program = Arc::clone(&self.program);
        let read = &program.reads[name];
        let [(column, template)] = read.filter.iter().collect::<Vec<_>>()[..] else { return None };
        let parameter = &template.only_hole()?.name;
        let [given] = self.arguments.get(parameter)?.as_slice() else { return None };
        let bare = |text: &str| crate::text::fold_case(text.trim_start_matches('#'));
        let mut unfiltered = self.clone();
        unfiltered.arguments[parameter] = vec![String::new()];
        let mut others = Read { filter: Default::default(), ..read.clone() }.ask(&unfiltered, fetch).ok()?.items;
        let tells_apart =
            |field: &str| others.iter().map(|row| row.values(field)).collect::<HashSet<_>>().len() == others.len();
        let has_it =
            |row: &Item| row.fields.pairs().any(|(field, value)| bare(value) == bare(given) && tells_apart(field));
        let [at] = (0..others.len()).filter(|at| has_it(&others[*at])).collect::<Vec<_>>()[..] else { return None };
        let row = others.remove(at);
        let is_key = |text: &str| {
            self.used_of(name).iter().any(|field| field != column && bare(&row.shown(field)) == bare(text))
        };
        if !is_key(given) && !is_key(&row.shown(column)) {
            return None;
        }
        self.arguments[parameter] = vec![row.shown(column)];
        Some(Reading { items: vec![row], others, path: None })
    }

    fn gather(&self, name: &str, once: &mut dyn FnMut(&Self, &Read) -> Result<Reading, Stop>) -> Result<Reading, Stop> {
        let read = &self.program.reads[name];
        let scopes: Vec<Self> = match (self.list_of(read), &read.each) {
            (Some(list), _) => (0..self.arguments[list].len()).map(|at| self.narrowed(list, at)).collect(),
            (_, Some(list)) => {
                (0..self.readings.get(list).map_or(0, |own| own.items.len())).map(|at| self.at_row(list, at)).collect()
            }
            (None, None) => return once(self, read),
        };
        let mut all = Reading::default();
        for scope in &scopes {
            let mut reading = once(scope, read)?;
            if read.each.is_some() {
                reading.items.resize_with(1, Item::default);
            }
            all.items.extend(reading.items);
            all.others.extend(reading.others);
            all.path = reading.path;
        }
        Ok(all)
    }

    /// Takes from the page's own traffic its tokens, and the replies that the program only overhears.
    pub fn overhear(&mut self, traffic: &[&Exchange]) -> Result<(), Stop> {
        let program = Arc::clone(&self.program);
        for hole in program.reads.values().flat_map(Read::templates).flat_map(Template::holes) {
            let name = hole.name.strip_prefix("@token.");
            if let Some(token) = name.and_then(|name| traffic.iter().rev().find_map(|own| token_in(own, name))) {
                self.given.insert(hole.name.clone(), token);
            }
        }
        for (name, read) in program.reads.iter().filter(|(_, read)| read.overheard) {
            let is_wanted = |own: &&&Exchange| own.reply.is_some() && self.is_overheard_by(name, &own.request);
            let mut readings = traffic.iter().rev().filter(is_wanted).map(|own| read.of_reply(self, own));
            if let Some(reading) = readings.find(|own| !own.as_ref().is_ok_and(|own| own.items.is_empty())) {
                let reading = if read.find { read.only(self, reading?, &self.used_of(name)) } else { reading };
                self.readings.insert(name.clone(), reading?);
            }
        }
        Ok(())
    }

    /// An app may take all requests at one address. A write's reply is then told from the others by the write's constants.
    fn is_overheard_by(&self, name: &str, request: &Request) -> bool {
        let (read, writes) = (&self.program.reads[name], &self.program.writes);
        let is_served = read.rows.is_some()
            || !read.form.is_empty()
            || writes.values().any(|own| own.kept.as_deref() == Some(name));
        let mut alike = writes.values().filter(|write| !is_served && write.request == read.request).peekable();
        self.is_at(&read.request, request)
            && (alike.peek().is_none() || alike.any(|write| self.has_marks_of(write, request)))
    }

    /// Whether a request that is safe by its method may be a write all the same, since the tool has one like it: at that
    /// address, and with every field that the write has for a constant or an argument.
    pub(crate) fn has_marks_of(&self, write: &Expected, request: &Request) -> bool {
        let sent = request.fields();
        let is_there = |(name, source): (&String, &Source)| match source {
            Source::Values(templates) if source.is_constant() => {
                templates.iter().all(|constant| self.is_among(constant, sent.get(name), Likeness::Sent).unwrap_or(true))
            }
            _ => true,
        };
        self.is_like(&write.request, request) && write.fields.iter().flatten().all(is_there)
    }

    /// A write's fields without its tokens, each with its values.
    pub fn checked_fields(&self, request: &Request) -> Vec<(String, String)> {
        let write = self.program.writes.values().find(|write| self.is_at(&write.request, request));
        let served = write.and_then(|write| self.item(write.kept.as_ref()?));
        let is_token = |name: &str| match write.and_then(|write| write.fields.as_ref()?.get(name)) {
            Some(source) => *source == Source::Token,
            None => served.is_some_and(|served| served.hidden.contains(name)),
        };
        request
            .fields()
            .iter()
            .filter(|(name, _)| !is_token(name))
            .map(|(name, values)| (name.to_owned(), values.join(", ")))
            .collect()
    }

    /// The code of the option that a value names.
    pub(crate) fn option(&self, item: Option<&Item>, field: &str, value: &str) -> Result<String, Stop> {
        let options = item.and_then(|item| item.options.get(field)).map_or(&[][..], Vec::as_slice);
        let mut named = crate::text::named_by(value, options, |(label, _)| label);
        if named.is_empty() {
            named = options.iter().filter(|(_, code)| code == value).collect();
        }
        named.dedup_by_key(|(_, code)| code);
        let (kind, count, shown) = match named.as_slice() {
            [(_, code)] => return Ok(code.clone()),
            [] => (StopKind::NoOption, "no option", options.iter().collect()),
            _ => (StopKind::Namesakes, "several options", named),
        };
        let labels: Vec<String> = shown.iter().map(|(label, _)| label.clone()).collect();
        let reason = format!("{field} has {count} {}; it offers {}", quote(value), crate::text::quote_all(&labels));
        Err(Stop::new(kind, reason).among(labels))
    }
}

/// The token with this name that a request carried, or that a page holds in a hidden field.
pub(crate) fn token_in(exchange: &Exchange, name: &str) -> Option<String> {
    let in_page = || {
        let document = Document::of(exchange);
        document.forms().iter().find_map(|form| form.fields.get(name).first().cloned())
    };
    if exchange.request.navigates
        && exchange.body().contains(name)
        && let Some(token) = in_page()
    {
        return Some(token);
    }
    // A form's token may be spent by sending it, as every app does that renews its tokens at a sign-in.
    if exchange.request.navigates && !exchange.request.is_safe() {
        return None;
    }
    let fields = exchange.request.fields();
    let sent = fields.get(name).first().or(fields.get(&format!("?{name}")).first());
    exchange.request.header(name).map(str::to_owned).or(sent.cloned())
}
