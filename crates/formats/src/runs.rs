//! The run format. Reading is forgiving about spelling and strict about meaning.

use serde_json::{Map, Value};
use trodden_advice::memory::is_tool_name;
use trodden_page::run::limits::{self, OverLimit};
use trodden_page::run::{Chooser, Effect, Request, ToolCall};
use trodden_page::text::{composed, without_lone_surrogates};
use trodden_page::{Action, Element, Evidence, Outcome, Page, Run, RunStep};

use crate::Problem;

/// Reads one run's JSON.
pub fn parse(bytes: &[u8]) -> Result<Run, Problem> {
    from_value(json(bytes)?)
}

/// Reads any JSON value, with the same messages as for a run.
pub fn json(bytes: &[u8]) -> Result<Value, Problem> {
    let text = std::str::from_utf8(bytes).map_err(|error| Problem::Encoding(error.valid_up_to() + 1))?;
    let parsed = serde_json::from_str(text).or_else(|error| match without_lone_surrogates(text) {
        Some(mended) => serde_json::from_str(&mended),
        None => Err(error),
    });
    parsed.map_err(|error| match error.to_string() {
        _ if error.is_eof() || error.line() > text.trim_end().lines().count() => Problem::CutOff,
        message => {
            Problem::Json(message.replace("at line 1 column", "at column").replace("at line", "at the run's line"))
        }
    })
}

pub fn from_value(value: Value) -> Result<Run, Problem> {
    let mut fields = Fields::root(value)?;
    let task = fields.task()?;
    let steps =
        fields.steps()?.ok_or_else(|| fields.problem("steps", "is missing; give a list, which may be empty"))?;
    let at = fields.text("at")?.map(|at| {
        at.trim()
            .parse()
            .map_err(|_| fields.problem("at", "must be a time with its zone, such as 2027-01-31T09:30:00Z"))
    });
    let run = Run {
        id: fields.text("id")?.map(|id| id.trim().to_owned()),
        app: fields.text("app")?,
        task,
        calls: fields.take("calls").and_then(calls).unwrap_or_default(),
        at: at.transpose()?,
        requests: fields.list("requests", request).ok().flatten().unwrap_or_default(),
        steps,
        final_page: fields.page("final_page")?,
        answer: fields.take("answer").map(|answer| scalar(&answer).unwrap_or_else(|| answer.to_string())),
        outcome: fields.object("outcome")?.map(outcome).transpose()?,
        repairs: fields.take("repairs").and_then(|repairs| serde_json::from_value(repairs).ok()).unwrap_or_default(),
        borrowed_from: fields.text("borrowed_from")?,
        inconclusive: fields.take("inconclusive") == Some(Value::Bool(true)),
        proven: fields.take("proven") == Some(Value::Bool(true)),
        report: fields.take("report").and_then(|report| serde_json::from_value(report).ok()),
        verdicts: fields
            .take("verdicts")
            .and_then(|verdicts| serde_json::from_value(verdicts).ok())
            .unwrap_or_default(),
        meta: fields.take("meta"),
    };
    limits::check(&run)?;
    Ok(run)
}

/// Files are free to use this name for something else, which is ignored like any unknown field.
fn calls(value: Value) -> Option<Vec<ToolCall>> {
    let call = |call: &Value| {
        let argument =
            |(name, value): (&String, &Value)| Some((name.clone(), scalar(value).filter(|_| is_tool_name(name))?));
        let arguments = call["arguments"].as_object()?.iter().map(argument).collect::<Option<_>>()?;
        Some(ToolCall { tool: call["tool"].as_str().filter(|name| is_tool_name(name))?.to_owned(), arguments })
    };
    value.as_array()?.iter().map(call).collect()
}

/// Reads a task under way, as a run that ends on the current page. `steps` may be missing.
pub fn situation(value: Value) -> Result<Run, Problem> {
    let mut fields = Fields::root(value)?;
    let page = fields
        .page("page")?
        .ok_or_else(|| fields.problem("page", "is missing; give the current page with its tree or elements"))?;
    let run = Run {
        app: fields.text("app")?,
        task: fields.task()?,
        steps: fields.steps()?.unwrap_or_default(),
        final_page: Some(page),
        ..Run::default()
    };
    limits::check(&run)?;
    Ok(run)
}

/// Reads a page: its JSON, or just the text of its tree.
pub fn page_from_text(text: &str) -> Result<Page, Problem> {
    let text = text.trim_start_matches('\u{feff}');
    let value =
        if text.trim_start().starts_with('{') { json(text.as_bytes())? } else { serde_json::json!({"tree": text}) };
    let run = Run { final_page: Some(page(Fields::root(value)?)?), ..Run::default() };
    limits::check(&run)?;
    Ok(run.final_page.unwrap_or_default())
}

/// A run as one line of JSON.
pub fn write(run: &Run) -> String {
    serde_json::to_string(run).expect("a run is plain data")
}

/// An object's fields, and the path to it for messages.
struct Fields {
    path: String,
    map: Map<String, Value>,
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(composed(text.clone())),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

impl Fields {
    fn root(value: Value) -> Result<Self, Problem> {
        match value {
            Value::Object(map) => Ok(Self { path: String::new(), map }),
            Value::Array(_) => Err(Problem::NotAnObject("a list")),
            _ => Err(Problem::NotAnObject("a single value")),
        }
    }

    fn problem(&self, key: &str, expected: &'static str) -> Problem {
        Problem::Field { field: format!("{}{key}", self.path), expected }
    }

    /// A field that is null counts as missing. Its name may be in any letter case.
    fn take(&mut self, key: &str) -> Option<Value> {
        let value = self.map.remove(key).or_else(|| {
            let spelled = self.map.keys().find(|spelled| spelled.trim().eq_ignore_ascii_case(key))?.clone();
            self.map.remove(&spelled)
        });
        value.filter(|value| !value.is_null())
    }

    fn text(&mut self, key: &str) -> Result<Option<String>, Problem> {
        match self.take(key) {
            Some(Value::String(text)) => Ok(Some(composed(text))),
            value => value.map(|value| scalar(&value).ok_or_else(|| self.problem(key, "must be a string"))).transpose(),
        }
    }

    fn text_or_empty(&mut self, key: &str) -> Result<String, Problem> {
        Ok(self.text(key)?.unwrap_or_default())
    }

    /// A reference, which tools that pass through a spreadsheet or a data frame write as `12.0`.
    fn reference(&mut self) -> Result<Option<String>, Problem> {
        let is_number = self.map.get("ref").is_some_and(Value::is_number);
        let reference = self.text("ref")?;
        Ok(reference
            .map(|text| text.strip_suffix(".0").filter(|_| is_number).unwrap_or(text.trim()).to_owned())
            .filter(|text| !text.is_empty()))
    }

    fn word<T: Copy>(&mut self, key: &str, words: &[(&str, T)], expected: &'static str) -> Result<Option<T>, Problem> {
        let Some(text) = self.text(key)?.filter(|text| !text.trim().is_empty()) else { return Ok(None) };
        let known = words.iter().find(|(word, _)| text.trim().eq_ignore_ascii_case(word));
        known.map(|&(_, meaning)| Some(meaning)).ok_or_else(|| self.problem(key, expected))
    }

    fn nested(&self, key: &str, value: Value) -> Result<Self, Problem> {
        match value {
            Value::Object(map) => Ok(Self { path: format!("{}{key}.", self.path), map }),
            _ => Err(self.problem(key, "must be an object")),
        }
    }

    fn object(&mut self, key: &str) -> Result<Option<Self>, Problem> {
        self.take(key).map(|value| self.nested(key, value)).transpose()
    }

    fn list<T>(&mut self, key: &str, read: fn(Self) -> Result<T, Problem>) -> Result<Option<Vec<T>>, Problem> {
        match self.take(key) {
            None => Ok(None),
            Some(Value::Array(items)) => {
                let items = items.into_iter().enumerate();
                items
                    .map(|(index, item)| read(self.nested(&format!("{key}[{index}]"), item)?))
                    .collect::<Result<_, _>>()
                    .map(Some)
            }
            Some(_) => Err(self.problem(key, "must be a list")),
        }
    }

    fn task(&mut self) -> Result<String, Problem> {
        let task = self.text("task")?.filter(|task| !task.trim().is_empty());
        task.ok_or_else(|| self.problem("task", "is missing or empty; give the instruction in words"))
    }

    fn steps(&mut self) -> Result<Option<Vec<RunStep>>, Problem> {
        match self.map.get("steps").and_then(Value::as_array).map(Vec::len) {
            Some(count) if count > limits::MAX_STEPS => Err(OverLimit::Steps(count).into()),
            _ => self.list("steps", step),
        }
    }

    fn page(&mut self, key: &str) -> Result<Option<Page>, Problem> {
        self.object(key)?.map(page).transpose()
    }
}

fn step(mut fields: Fields) -> Result<RunStep, Problem> {
    let action = fields.text("action")?.filter(|action| !action.trim().is_empty());
    let action =
        Action::from(action.ok_or_else(|| fields.problem("action", "is missing; give one such as click or fill"))?);
    let value = match fields.take("value") {
        // Several options or files are one value, a line each.
        Some(Value::Array(items)) => {
            items.iter().map(scalar).collect::<Option<Vec<_>>>().map(|items| Some(items.join("\n")))
        }
        Some(value) => scalar(&value)
            .or_else(|| matches!(action, Action::Other(_) | Action::Scroll).then(|| value.to_string()))
            .map(Some),
        None => Some(None),
    };
    let value = value.ok_or_else(|| fields.problem("value", "must be a string"))?;
    let effects = [("read", Effect::Read), ("write", Effect::Write), ("unknown", Effect::Unknown)];
    let choosers = [("memory", Chooser::Memory), ("model", Chooser::Model), ("person", Chooser::Person)];
    Ok(RunStep {
        page: fields.page("page")?,
        thought: fields.text("thought")?,
        advice: fields.text("advice")?,
        reference: fields.reference()?,
        target: fields.object("target")?.map(element).transpose()?,
        value: if action == Action::Dialog { value.map(|value| value.trim().to_lowercase()) } else { value },
        error: fields
            .take("error")
            .filter(|error| *error != Value::Bool(false))
            .map(|error| scalar(&error).unwrap_or_else(|| error.to_string())),
        effect: fields.word("effect", &effects, "must be read, write or unknown")?,
        by: fields.word("by", &choosers, "must be memory, model or person")?,
        workflow: fields.text("workflow")?,
        // Files are free to use these names for something else, which is ignored like any unknown field.
        workflow_step: fields.take("workflow_step").and_then(|step| usize::try_from(step.as_u64()?).ok()),
        proof: fields.text("proof").ok().flatten(),
        onto: fields.text("onto").ok().flatten(),
        question: fields.text("question").ok().flatten(),
        requests: fields.list("requests", request).ok().flatten(),
        codes: fields.take("codes").and_then(|codes| serde_json::from_value(codes).ok()).unwrap_or_default(),
        download: fields.text("download").ok().flatten(),
        action,
    })
}

fn request(fields: Fields) -> Result<Request, Problem> {
    let problem = fields.problem("method", "and url must be strings, and fields a list of pairs of strings");
    let request: Request = serde_json::from_value(Value::Object(fields.map)).map_err(|_| problem)?;
    Ok(Request { method: request.method.trim().to_uppercase(), ..request })
}

fn page(mut fields: Fields) -> Result<Page, Problem> {
    let tree = fields.text_or_empty("tree")?;
    Ok(Page {
        url: fields.text_or_empty("url")?.trim().to_owned(),
        title: fields.text_or_empty("title")?,
        tree: if tree.contains('\r') { tree.replace("\r\n", "\n") } else { tree },
        elements: fields.list("elements", element)?.unwrap_or_default(),
    })
}

fn element(mut fields: Fields) -> Result<Element, Problem> {
    let attributes = fields.object("attributes")?.map(|attributes| attributes.map).unwrap_or_default();
    let number = |value: &Value| {
        value
            .as_f64()
            .or_else(|| value.as_str()?.trim().parse().ok())
            .map(|number| number as f32)
            .filter(|number| number.is_finite())
    };
    let bounds = fields.take("box").map(|bounds| {
        let sides: Option<Vec<f32>> = match &bounds {
            Value::Array(sides) => sides.iter().map(number).collect(),
            _ => ["x", "y", "width", "height"].iter().map(|side| number(&bounds[side])).collect(),
        };
        sides
            .and_then(|sides| sides.try_into().ok())
            .ok_or_else(|| fields.problem("box", "must be four numbers: x, y, width and height"))
    });
    Ok(Element {
        reference: fields.reference()?.unwrap_or_default(),
        role: fields.text_or_empty("role")?,
        name: fields.text_or_empty("name")?,
        tag: fields.text_or_empty("tag")?,
        attributes: attributes
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_lowercase(), scalar(&value)?)))
            .collect(),
        xpath: fields.text_or_empty("xpath")?,
        bounds: bounds.transpose()?,
        near: fields.text_or_empty("near")?,
    })
}

fn outcome(mut fields: Fields) -> Result<Outcome, Problem> {
    let truths = [("true", true), ("false", false), ("1", true), ("0", false), ("1.0", true), ("0.0", false)];
    let success = fields.word("success", &truths, "must be true or false")?;
    let kinds = [Evidence::Check, Evidence::Person, Evidence::Judge, Evidence::Claim]
        .map(|evidence| (evidence.name(), evidence));
    Ok(Outcome {
        success: success.ok_or_else(|| fields.problem("success", "is missing; give true or false"))?,
        evidence: fields.word("evidence", &kinds, "must be check, person, judge or claim")?.unwrap_or_default(),
    })
}
