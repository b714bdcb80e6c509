//! The checks that a project's entry will start for everyone who clones it.

use serde_json::Value;
use zeromind_common::loopback::is_loopback;

use super::examiner::Examiner;
use super::paths::{is_personal_path, own_program};
use super::{Examination, Finding, RENEW_PROJECT, ServerSettings, Status};
use crate::Launch;
use crate::harness::shape::EntryKind;
use crate::launch::{
    NPX, PACKAGE, Pin, SERVICE_VARIABLES, Starter, is_fit_to_show, is_placeholder, variables,
};
use crate::legacy::remote::ADDRESS_KEYS;
use crate::survey::{Found, ServerEntry};
use crate::version::VERSION;

const ONE_MACHINE: &str = "it names a program that only one machine or system has";

impl Examiner<'_> {
    pub fn check_for_teammates(
        &self,
        found: &Found,
        entry: &ServerEntry,
        report: &mut Examination,
    ) {
        let Some(value) = &entry.value else { return };
        report.findings.extend(personal_settings(value, entry.launch.as_ref()).into_iter().map(|name| {
            let detail = format!("{name} may be a secret or a personal setting, and this file is committed");
            let remedy = "Remove it, or replace its value with a placeholder. If it is a secret and you have pushed it, revoke it.";
            Finding::failed("variable", detail, remedy)
        }));
        if names_loopback_service(value, entry.launch.as_ref()) {
            let force = if entry.kind == Some(EntryKind::Managed) { "" } else { " --force" };
            let remedy = format!(
                "Run `{}{force}` with `--local`, or with `--hosted` in a shell that has no ZEROMIND_ISSUER.",
                self.fix_for(found).command()
            );
            let finding = Finding::failed(
                "variable",
                "its service is on loopback, which only one machine can reach",
                &remedy,
            );
            report.findings.push(self.for_teammates_only(finding));
        }
        let Some(launch) = &entry.launch else { return };
        if let Some(name) = entry.site.config.variable_without_text(value) {
            let detail =
                format!("the value of {name} is not text, and most agents refuse such an entry");
            report.findings.push(Finding::failed("variable", detail, "Put the value in quotes."));
        }
        let command = launch.parse();
        report.findings.extend(
            match (&entry.kind, command.as_ref().map(|command| &command.starter)) {
                (Some(EntryKind::Managed), Some(Starter::WindowsNpx(_))) => {
                    Some(self.repairable("command", ONE_MACHINE, self.fix_for(found)))
                }
                (Some(EntryKind::Managed), Some(Starter::Npx(pin))) => note_pin(pin),
                (Some(EntryKind::Managed), _) => None,
                _ => Some(self.check_teams_own(found, entry, launch)),
            },
        );
        // A later release may have flags and values that this one lacks.
        if let Some(command) = command.filter(|command| !command.pin().is_some_and(Pin::is_newer)) {
            let (arguments, variables) = (command.arguments, launch.env.clone());
            report.settings.push(ServerSettings { arguments, variables, path: found.path.clone() });
        }
    }

    /// What works for this user fails only `doctor --project`.
    pub fn for_teammates_only(&self, finding: Finding) -> Finding {
        if self.only_project { finding } else { Finding { status: Status::Note, ..finding } }
    }

    fn check_teams_own(&self, found: &Found, entry: &ServerEntry, launch: &Launch) -> Finding {
        let remedy = format!(
            "Correct the entry, or replace it with `{} --force`.",
            self.fix_for(found).command()
        );
        let is_missing_file = |word: &String| {
            let is_relative = ["./", "../"].iter().any(|start| word.starts_with(start));
            is_relative && !self.machine.project.join(word).exists()
        };
        let lacks_program =
            own_program(self.machine, launch).is_some() && entry.missing_program.is_some();
        let fault = match fault_in_words(launch) {
            None if lacks_program => {
                Some("its program is not in the project, or is not executable")
            }
            None if launch.args.iter().any(is_missing_file) => {
                Some("it names a file that is not in the project")
            }
            fault => fault,
        };
        if let Some(fault) = fault {
            return Finding::failed("command", fault, &remedy);
        }
        let program = if is_fit_to_show(&launch.command) {
            format!("`{}`", launch.command)
        } else {
            "a program".into()
        };
        let detail = match entry.kind {
            Some(EntryKind::TeamsOwn) => {
                format!("not checked: it starts ZeroMind with {program}, in the team's own way")
            }
            _ => format!(
                "not checked: it runs {program} with no release of ZeroMind that can be recognised"
            ),
        };
        Finding::note("command", detail)
    }
}

fn fault_in_words(Launch { command, args, .. }: &Launch) -> Option<&'static str> {
    let is_for_windows = ["cmd", ".exe", ".bat", ".ps1"].iter().any(|end| command.ends_with(end))
        || command.contains('\\');
    // An alias, an address or a file may well start. A tag that we never publish cannot.
    let is_unknown_tag = |word: &String| {
        let pin = word.strip_prefix(PACKAGE).and_then(|rest| rest.strip_prefix('@'));
        pin.is_some_and(|pin| {
            !pin.contains([':', '/', '$', '{']) && Pin::of_package(word).is_none()
        })
    };
    if is_for_windows || is_personal_path(command) {
        Some(ONE_MACHINE)
    } else if command.starts_with("npx ") || command.starts_with("zeromind ") {
        Some("its arguments are in its command, where agents expect a program alone")
    } else if command == NPX[0] && args.iter().all(|word| word.starts_with('-')) {
        Some("it gives npx no package")
    } else if args.iter().any(is_unknown_tag) {
        Some("it asks npm for a version of ZeroMind that is neither a release nor a range")
    } else {
        None
    }
}

fn note_pin(pin: &Pin) -> Option<Finding> {
    let detail = match pin.text() {
        Some(text) if pin.is_older() => {
            format!("the project is pinned to {text}, but you are running {VERSION}")
        }
        None => "not pinned, so teammates may run different versions".into(),
        Some(_) => return None,
    };
    Some(Finding::note("version", detail).advise(RENEW_PROJECT))
}

/// The variables and other parts of an entry that have no place in a committed file.
fn personal_settings(entry: &Value, launch: Option<&Launch>) -> Vec<String> {
    let variables = launch.iter().flat_map(|launch| &launch.env);
    let mut names: Vec<_> = variables
        .filter(|(name, value)| variables::is_personal(name, value))
        .map(|(name, _)| name.clone())
        .collect();
    let is_personal = |text: &str| {
        let has_token = text.starts_with("Bearer ") && !is_placeholder(text);
        // `cmd` takes options such as `/c`.
        has_token || variables::looks_secret(text) || (is_personal_path(text) && text.len() > 2)
    };
    if launch.is_some_and(|launch| launch.args.iter().any(|word| is_personal(word))) {
        names.push("an argument".into());
    }
    let headers = ["headers", "http_headers"].into_iter().filter_map(|key| entry[key].as_object());
    if headers.flat_map(|headers| headers.values()).filter_map(Value::as_str).any(is_personal) {
        names.push("a header".into());
    }
    let others = ["cwd", "envFile"].into_iter().chain(ADDRESS_KEYS);
    names.extend(
        others
            .filter(|key| entry[key].as_str().is_some_and(is_personal))
            .map(|key| format!("`{key}`")),
    );
    names
}

fn names_loopback_service(entry: &Value, launch: Option<&Launch>) -> bool {
    let hosted = launch.filter(|launch| !launch.is_local());
    let variables =
        SERVICE_VARIABLES.into_iter().filter_map(|name| Some(hosted?.env.get(name)?.as_str()));
    let addresses = variables.chain(ADDRESS_KEYS.into_iter().filter_map(|key| entry[key].as_str()));
    let mut urls = addresses.filter_map(|address| url::Url::parse(address).ok());
    urls.any(|url| {
        url.host_str().is_some_and(|host| {
            is_loopback(host) || host == "0.0.0.0" || host.ends_with(".localhost")
        })
    })
}
