//! JUnit XML, with lit's names for suites, classes and cases.

use std::io::{self, Write};

use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Code, Entry, Record, Results, describe, printable};

type Xml<'a> = Writer<&'a mut dyn Write>;

pub(super) fn write(out: &mut dyn Write, results: &Results) -> Result<()> {
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let time = format!("{:.3}", results.elapsed.as_secs_f64());
    xml.create_element("testsuites")
        .with_attribute(("time", &*time))
        .write_inner_content(|xml| {
            let mut suites = results
                .entries
                .chunk_by(|a, b| split_name(&a.record).0 == split_name(&b.record).0);
            suites.try_for_each(|entries| write_suite(xml, entries, results))
        })?;
    Ok(writeln!(xml.get_mut())?)
}

/// The suite's name, and the test's path in it.
fn split_name(record: &Record) -> (&str, &str) {
    record.name.split_once(" :: ").unwrap_or(("", &record.name))
}

fn write_suite(xml: &mut Xml, entries: &[&Entry], results: &Results) -> io::Result<()> {
    let suite = printable(split_name(&entries[0].record).0).replace('.', "-");
    let count = |wanted: fn(Code) -> bool| {
        entries
            .iter()
            .filter(|entry| wanted(entry.record.code))
            .count()
            .to_string()
    };
    let attributes = [
        ("name", &*suite),
        ("tests", &count(|_| true)),
        ("failures", &count(Code::is_failure)),
        ("errors", "0"),
        ("skipped", &count(|code| code <= Code::Unsupported)),
        (
            "time",
            &format!(
                "{:.3}",
                entries
                    .iter()
                    .map(|entry| entry.record.elapsed)
                    .sum::<f64>()
            ),
        ),
    ];
    let content = |xml: &mut Xml| {
        let by_nvcc = results.run.compiler == warplit_interp::Compiler::Nvcc;
        let emulated = results.run.emulated.then_some(("emulated", "true"));
        if let Some((name, value)) = emulated.or(by_nvcc.then_some(("compiler", "nvcc"))) {
            let property = |xml: &mut Xml| {
                xml.create_element("property")
                    .with_attributes([("name", name), ("value", value)])
                    .write_empty()
                    .map(drop)
            };
            xml.create_element("properties")
                .write_inner_content(property)?;
        }
        entries
            .iter()
            .try_for_each(|entry| write_case(xml, &suite, entry, results))
    };
    xml.create_element("testsuite")
        .with_attributes(attributes)
        .write_inner_content(content)
        .map(drop)
}

fn write_case(xml: &mut Xml, suite: &str, entry: &Entry, results: &Results) -> io::Result<()> {
    let record = &entry.record;
    let path = printable(split_name(record).1);
    let (folder, name) = path.rsplit_once('/').unwrap_or((suite, &path));
    let (class, time) = (
        format!("{suite}.{}", folder.replace('.', "_")),
        format!("{:.3}", record.elapsed),
    );
    let case = xml.create_element("testcase").with_attributes([
        ("classname", &*class),
        ("name", name),
        ("time", &time),
    ]);
    let reason = record
        .reason
        .as_ref()
        .map_or(record.code.label().into(), |reason| {
            record.locate(reason, "")
        });
    let message = std::iter::once(reason)
        .chain(record.causes.iter().map(describe::cause))
        .collect::<Vec<_>>()
        .join("; ");
    let message = ("message", &*printable(&message));
    if record.code.is_failure() {
        let output = results.spool.get(&entry.output).map_err(io::Error::other)?;
        let text = output.lines().map(printable).collect::<Vec<_>>().join("\n");
        let attributes = [message, ("type", &record.code.name())];
        case.write_inner_content(|xml| {
            xml.create_element("failure")
                .with_attributes(attributes)
                .write_text_content(BytesText::new(&text))
                .map(drop)
        })?;
    } else if record.code <= Code::Unsupported {
        case.write_inner_content(|xml| {
            xml.create_element("skipped")
                .with_attribute(message)
                .write_empty()
                .map(drop)
        })?;
    } else {
        case.write_empty()?;
    }
    Ok(())
}
