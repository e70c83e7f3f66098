//! Each recorded write with one thing changed, added or dropped. `TRODDEN_EXAMPLES` names a folder of further examples.

use std::collections::BTreeMap;

use serde_json::Value;
use trodden_tool::gate::{Ruling, rule};
use trodden_tool::program::Expected;
use trodden_tool::traffic::{Request, query_pairs};
use trodden_tool::{Recording, recorded_writes};

type Pairs = Vec<(String, String)>;

fn changed(text: &str) -> String {
    match text {
        "true" => "false".to_owned(),
        "false" => "true".to_owned(),
        _ => format!("7{text}"),
    }
}

fn of_json(json: &Value) -> Vec<Value> {
    let mut mutants = Vec::new();
    match json {
        Value::Object(members) => {
            for (name, member) in members {
                let mut own = members.clone();
                for inner in of_json(member) {
                    own.insert(name.clone(), inner);
                    mutants.push(own.clone().into());
                }
                own.remove(name);
                mutants.push(own.into());
            }
            mutants.push(members.clone().into_iter().chain([("mutant".to_owned(), 7.into())]).collect());
        }
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                let with = |inner: &[Value]| Value::from([&items[..at], inner, &items[at + 1..]].concat());
                mutants.extend(of_json(item).into_iter().map(|inner| with(&[inner])).chain([with(&[])]));
            }
            mutants.push([&items[..], &[7.into()]].concat().into());
        }
        Value::String(text) => mutants.extend(of_text(text).into_iter().map(Value::from)),
        plain => mutants.push(changed(&plain.to_string()).into()),
    }
    mutants
}

fn of_text(text: &str) -> Vec<String> {
    match serde_json::from_str::<Value>(text) {
        Ok(json) if json.is_object() || json.is_array() => of_json(&json).iter().map(Value::to_string).collect(),
        _ => vec![changed(text)],
    }
}

fn of_pairs(pairs: &Pairs) -> Vec<Pairs> {
    let mut mutants = vec![[&pairs[..], &[("mutant".to_owned(), "7".to_owned())]].concat()];
    for (at, (name, text)) in pairs.iter().enumerate() {
        let with = |inner: &[(String, String)]| [&pairs[..at], inner, &pairs[at + 1..]].concat();
        mutants.extend(of_text(text).into_iter().map(|text| with(&[(name.clone(), text)])).chain([with(&[])]));
    }
    mutants
}

fn encoded(pairs: Pairs) -> String {
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

fn mutants(request: &Request) -> Vec<Request> {
    let with_url = |url: String| Request { url, ..request.clone() };
    let mut mutants: Vec<Request> = of_pairs(&request.query())
        .into_iter()
        .map(|own| with_url(format!("{}?{}", request.path(), encoded(own))))
        .collect();
    for (at, _) in request.path().match_indices('/').skip(2) {
        mutants.push(with_url(format!("{}7{}", &request.url[..=at], &request.url[at + 1..])));
    }
    let as_form = vec![("content-type".to_owned(), "application/x-www-form-urlencoded".to_owned())];
    let form = |pairs: Pairs| Request { body: encoded(pairs), headers: as_form.clone(), ..request.clone() };
    if let Some(json) = request.json() {
        mutants.extend(of_json(&json).iter().map(|own| Request { body: own.to_string(), ..request.clone() }));
    } else if request.header("content-type").is_some_and(|media| media.starts_with("multipart/")) {
        let (fields, owned) = (request.fields(), |(name, text): (&str, &str)| (name.to_owned(), text.to_owned()));
        mutants.extend(
            of_pairs(&fields.pairs().filter(|(name, _)| !name.starts_with('?')).map(owned).collect())
                .into_iter()
                .map(form),
        );
    } else if !request.body.is_empty() {
        mutants.extend(of_pairs(&query_pairs(&request.body)).into_iter().map(form));
    }
    mutants
}

fn is_unchecked(write: &Expected, field: &str) -> bool {
    let fits = |pattern: &str| match pattern.split_once(['*', '{']) {
        Some((start, _)) => !start.is_empty() && field.starts_with(start),
        None => field == pattern || field.starts_with(&format!("{pattern}.")),
    };
    write.fields.iter().flatten().any(|(pattern, source)| source.is_unchecked() && fits(pattern))
}

#[test]
fn the_gate_holds_every_mutant_but_those_of_a_token_or_a_derived_field() {
    let folders =
        [format!("{}/tests/examples", env!("CARGO_MANIFEST_DIR"))].into_iter().chain(std::env::var("TRODDEN_EXAMPLES"));
    let (mut counts, mut survivors) = (BTreeMap::<&str, usize>::new(), Vec::new());
    for file in folders.flat_map(|folder| std::fs::read_dir(folder).unwrap()).map(|file| file.unwrap().path()) {
        let recording: Recording = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for (scope, name, request) in recorded_writes(&recording) {
            let passes =
                |request: &Request| matches!(rule(&scope, std::slice::from_ref(&name), request), Ok(Ruling::Write(_)));
            // A code that only a step can look up is not known here, and then the request itself is held.
            *counts.entry(if passes(&request) { "writes" } else { "writes that can't be tried" }).or_default() += 1;
            for mutant in mutants(&request).into_iter().filter(|_| passes(&request)) {
                let (own, theirs) = (request.fields(), mutant.fields());
                let differing = own.differing(&theirs);
                let verdict = if !passes(&mutant) {
                    "held"
                } else if differing.is_empty() && mutant.path() == request.path() {
                    "lack only an empty field"
                } else if !differing.is_empty()
                    && differing.iter().all(|field| is_unchecked(&scope.program.writes[&name], field))
                {
                    "are of a token or a derived field"
                } else {
                    let fields = differing.iter().map(|field| (field, own.get(field), theirs.get(field)));
                    survivors.push(format!(
                        "{:?} {} {:?}",
                        file.file_stem(),
                        mutant.in_words(),
                        fields.collect::<Vec<_>>()
                    ));
                    "pass"
                };
                *counts.entry(verdict).or_default() += 1;
            }
        }
    }
    println!("{counts:?}");
    assert!(survivors.is_empty() && counts["held"] > 50, "{}", survivors.join("\n"));
}
