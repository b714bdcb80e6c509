//! Test results as the JUnit XML that CI systems read.

use super::Suite;
use crate::report::escaped;

pub fn render(suites: &[Suite]) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for suite in suites {
        let (path, tests, failures) =
            (text(&suite.path), suite.tests.len(), suite.failures().count());
        let time = suite.time.as_secs_f64();
        xml += &format!(
            "  <testsuite name=\"{path}\" tests=\"{tests}\" failures=\"{failures}\" time=\"{time:.3}\">\n"
        );
        for (name, error) in &suite.tests {
            let failure = error.as_ref().map(|error| {
                let message = text(error.lines().next().unwrap_or_default());
                format!("<failure message=\"{message}\">{}</failure>", text(error))
            });
            let (name, failure) = (text(name), failure.unwrap_or_default());
            xml += &format!(
                "    <testcase classname=\"{path}\" file=\"{path}\" name=\"{name}\">{failure}</testcase>\n"
            );
        }
        if !suite.logs.is_empty() {
            xml += &format!("    <system-out>{}</system-out>\n", text(&suite.logs.join("\n")));
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

/// XML has no way to hold most control characters, or these two, so they are spelled out.
fn text(raw: &str) -> String {
    let spelled = escaped(raw).replace('\u{fffe}', "\\ufffe").replace('\u{ffff}', "\\uffff");
    quick_xml::escape::escape(spelled).into()
}
