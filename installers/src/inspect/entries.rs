//! The checks of one config: that it is valid, and that our entry in it can start.

use serde_json::Value;
use zeromind_common::Os;

use super::{Examiner, Finding, Fix, Startable, finding::FixScope};
use crate::edit::Step;
use crate::error::At;
use crate::harness::{
    OffSwitch, Site,
    shape::{Shape, Slot, is_disabled},
};
use crate::launch::{NPX, SERVER};
use crate::receipt::{Entry, Part};
use crate::{Error, Launch, Machine, Scope, Subject};

impl Site {
    /// All the entries of the list that has ours at `at`.
    fn entries(&self, at: &[Step]) -> Result<Vec<Value>, Error> {
        let Self { config, path, .. } = self;
        let Some(text) = self.read()? else { return Ok(Vec::new()) };
        // This refuses a file that has our entry twice under one name.
        config.format.get(&text, at).at(path)?;
        Ok(match config.format.get(&text, &at[..at.len().saturating_sub(1)]).at(path)?.value {
            Some(Value::Object(entries)) => entries.into_values().collect(),
            Some(Value::Array(entries)) => entries,
            _ => Vec::new(),
        })
    }
}

impl Examiner<'_> {
    /// Tells whether the site has anything to do with us. What is wrong with one that
    /// `awaits_repair` is told as a leftover.
    pub(super) fn check_site(&mut self, site: &Site, awaits_repair: bool) -> bool {
        let Site { config, path, .. } = site;
        let slot = self.planner.slot(site, |_| true);
        // A file that cannot be parsed is reported below.
        let slot = slot.unwrap_or_else(|_| Slot {
            at: (config.at)(self.machine),
            value: None,
            launch: None,
        });
        let (shape, written) = (Shape::of(config), self.written_entry(site, &slot.at));
        let entries = match site.entries(&slot.at) {
            Ok(entries) => entries,
            Err(_) if awaits_repair => return true,
            Err(error) if self.concerns_us(site) => {
                self.add(Finding::of_error("config", &error), path);
                return true;
            }
            Err(_) => return false,
        };
        if written.is_none() && slot.value.is_none() {
            return false;
        }
        let read = |entry: &Value| shape.read(entry);
        let written = written.and_then(|written| read(&written.value));
        self.has_entry = true;
        let share = FixScope::File(Subject::Server, path.clone());
        let repair = Fix { scope: Some(site.scope), share, ..self.install() };

        self.add(Finding::passed("config", path.display().to_string()), path);
        let off_switch = self.report.harness.switched_off(self.machine, site, &slot);
        let counts = |switch: &OffSwitch| {
            slot.value.is_some() && (self.is_here || switch.file.starts_with(&self.machine.project))
        };
        if let Some(OffSwitch { file, setting }) = off_switch.filter(counts) {
            let detail = format!("it is switched off by `{setting}` in {}", file.display());
            let remedy = "Switch it on in the agent, or in that file.";
            self.add(Finding::failed("entry", detail, remedy), &file);
            return true;
        }
        let entry = match (&slot.value, &slot.launch) {
            (None, _) => repair.offer(self.machine, "entry", "it has been removed"),
            (Some(_), None) if awaits_repair => return true,
            (Some(_), None) if written.is_none() => Finding::note(
                "entry",
                "not checked: it is a remote server, or in a format that ZeroMind does not recognise",
            ),
            (Some(_), None) => {
                let remedy = format!("`{} --force` replaces it.", repair.command());
                Finding::failed("entry", "it has no command that can be started", &remedy)
                    .repairable(self.machine, Some(&repair))
            }
            (Some(entry), Some(launch)) => {
                let others = entries.iter().filter(|it| *it != entry && !is_disabled(it));
                let copies = entries.iter().filter(|it| *it == entry).skip(1);
                let is_twin =
                    |other: &Launch| other.names_us() && launch.choices() == other.choices();
                match others.chain(copies).filter_map(read).filter(is_twin).count() {
                    0 => Finding::passed("entry", "listed once"),
                    twins => Finding::failed(
                        "entry",
                        format!(
                            "listed {} times, so the agent gets each tool more than once",
                            twins + 1
                        ),
                        "Keep the entry named `zeromind` in this file, and remove the others.",
                    ),
                }
            }
        };
        self.add(entry, path);
        let Some(launch) = slot.launch else { return true };
        if site.scope == Scope::Project && !self.check_is_for_everyone(site, &launch, &repair) {
            return true;
        }
        match self.is_here {
            true => self.check_command(site, launch, written.as_ref(), repair),
            false if launch.names_us() => {
                self.add(Finding::passed("command", launch.command), path)
            }
            false => {
                self.add(Finding::note("command", "not checked: it is a custom command"), path)
            }
        }
        true
    }

    fn check_command(&mut self, site: &Site, launch: Launch, written: Option<&Launch>, to: Fix) {
        let is_ours = launch.is_ours(site.scope, written);
        let force = if is_ours { "" } else { " --force" };
        let reinstall = format!("`{}{force}` replaces the command with ZeroMind's.", to.command());
        // A command of the user's own is neither replaced nor quoted.
        let repair = is_ours.then_some(to);
        let shown = if is_ours { launch.command.as_str() } else { "a command of your own" };
        if launch.has_placeholder() {
            let detail = "not checked: it has a placeholder that only the agent can expand";
            return self.add(Finding::note("command", detail), &site.path);
        }
        if let Some(program) = launch.programs().find(|it| !self.exists(site, &launch, it)) {
            let named = if is_ours { program } else { "the entry's command" };
            let finding = if program == NPX[0] {
                let remedy = format!(
                    "Install Node.js, or run `zeromind install {}` for an entry that needs none.",
                    self.report.harness.id
                );
                Finding::failed("command", "npx is not on PATH", &remedy)
            } else if program == SERVER {
                let remedy = "Install ZeroMind so that it is on PATH, as the entry expects.";
                Finding::failed("command", "zeromind is not on PATH", remedy)
            } else if is_for_another_system(program, self.machine.env.os) {
                Finding::failed(
                    "command",
                    format!("{named} is for another operating system"),
                    &reinstall,
                )
            } else {
                let detail = format!("{named} is missing, or is not a program");
                Finding::failed("command", detail, &reinstall)
            };
            return self.add(finding.repairable(self.machine, repair.as_ref()), &site.path);
        }
        self.add(Finding::passed("command", shown), &site.path);
        if site.scope == Scope::Project
            && let Err(doubt) = launch.check_trust(&self.planner.own_services())
        {
            let detail = format!("not started: {doubt}");
            let remedy = format!("Read the entry before you trust it. {reinstall}");
            return self.add(Finding::note("handshake", detail).advise(&remedy), &site.path);
        }
        let position = self.report.findings.len();
        self.report.servers.push(Startable {
            launch,
            scope: site.scope,
            path: site.path.clone(),
            repair,
            position,
        });
    }

    fn exists(&self, site: &Site, launch: &Launch, program: &str) -> bool {
        let own_path = launch.env.get("PATH").map(AsRef::as_ref);
        let path = own_path.or(self.machine.env.get("PATH"));
        let Machine { env, project, .. } = self.machine;
        which::which_in(program, path, if site.scope == Scope::User { &env.home } else { project })
            .is_ok()
    }

    fn written_entry(&self, site: &Site, at: &[Step]) -> Option<Entry> {
        self.claims(&site.path).find_map(|part| match part {
            Part::Entry(entry) if entry.at == at => Some(entry),
            _ => None,
        })
    }
}

fn is_for_another_system(program: &str, os: Os) -> bool {
    match os {
        Os::Windows => program.starts_with('/'),
        _ => program == "cmd" || matches!(program.as_bytes(), [_, b':', b'\\' | b'/', ..]),
    }
}
