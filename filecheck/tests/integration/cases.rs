//! Cases whose exit status was recorded from FileCheck 22.

use crate::support::run;
use serde_json::Value;

fn bytes(case: &Value, field: &str) -> Vec<u8> {
    let text = case[field].as_str().unwrap();
    match case["encoding"].as_str() {
        Some("latin-1") => text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        _ => text.into(),
    }
}

#[test]
fn every_case_gives_its_recorded_exit_status() {
    let mut wrong = Vec::new();
    for line in include_str!("cases.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let arguments: Vec<_> = case["args"]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| each.as_str().unwrap())
            .collect();
        let (outcome, report) = run(&arguments, bytes(&case, "check"), bytes(&case, "input"));
        if case["exit"] != outcome.exit_code {
            wrong.push(format!("{line}\ngave {}\n{report}", outcome.exit_code));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
