//! The server entries in a harness's configs.

use serde_json::{Value, json};

use super::surveyor::{Place, Surveyor};
use super::{Found, Owner, ServerEntry, State, Thing};
use crate::edit::Step;
use crate::error::{At, Cause};
use crate::harness::shape::{EntryKind, disabling_key};
use crate::harness::{OffSwitch, Site};
use crate::launch::{NPX, SERVE};
use crate::locate::hiding;
use crate::receipt::{Entry, Part};
use crate::{Error, Launch, Scope};

impl Surveyor<'_> {
    /// For each config, the entry named `zeromind` or its place. Then those of other names that
    /// start ZeroMind, or that the receipt has.
    pub(super) fn entries(&self, scope: Scope) -> Vec<Found> {
        let sites = self.harness.sites(self.machine, scope);
        sites.iter().flat_map(|site| self.entries_in(site)).collect()
    }

    fn entries_in(&self, site: &Site) -> Vec<Found> {
        let (place, usual) = (self.open(&site.path, site.scope), (site.config.at)(self.machine));
        let Some((usual_name, list)) = usual.split_last() else { return Vec::new() };
        let (listed, fault) = match self.listed(site, &place, &usual) {
            Ok(listed) => (listed, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        let record = self.snapshot.receipt.files.get(&place.real_path);
        let claims = record.into_iter().flat_map(|record| &record.claims);
        let recorded_names = claims.filter_map(|claim| match &claim.part {
            Part::Entry(entry) => entry.at.split_last().filter(|at| at.1 == list).map(|at| at.0),
            _ => None,
        });
        let starts_us =
            |entry| site.config.launch_in(entry).is_some_and(|launch| launch.parse().is_some());
        let other_names = listed.iter().filter(|(_, entry)| starts_us(entry)).map(|(name, _)| name);
        let mut names = vec![usual_name];
        for name in recorded_names.chain(other_names) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let has_usual_entry = listed.iter().any(|(name, _)| name == usual_name);
        let entry_named = |name: &Step| {
            let value = listed.iter().find(|(listed, _)| listed == name).map(|(_, entry)| entry);
            let at = [list, std::slice::from_ref(name)].concat();
            let mut found = self.entry(site, &place, at, value, name == usual_name);
            // An install writes one entry, so a second one beside it is someone's copy.
            if has_usual_entry
                && name != usual_name
                && found.claim.is_none()
                && found.project.is_some()
            {
                found.owner = Owner::Handwritten;
            }
            fault.iter().for_each(|error| found.mark_unreadable(&place, error.clone()));
            found
        };
        names.into_iter().map(entry_named).collect()
    }

    /// The entries beside the one at `usual`, each with its name.
    fn listed(
        &self,
        site: &Site,
        place: &Place,
        usual: &[Step],
    ) -> Result<Vec<(Step, Value)>, Error> {
        let Some(text) = place.text().filter(|_| !self.is_users_config_too(site)) else {
            return Ok(Vec::new());
        };
        site.config.check_readable(text).at(&place.path)?;
        // A user's config can be huge, so it is parsed only if it may hold our entry.
        let is_recorded = self.snapshot.receipt.files.contains_key(&place.real_path);
        if site.scope == Scope::User && !is_recorded && !place.mentions_us() {
            return Ok(Vec::new());
        }
        let mut copy = String::new();
        let document = site.config.format.open(text, usual, &mut copy).at(&place.path)?;
        // This refuses a file that has our entry twice under one name.
        document.get(usual).at(&place.path)?;
        Ok(match document.get(&usual[..usual.len() - 1]).at(&place.path)?.value {
            Some(Value::Object(entries)) => {
                entries.into_iter().map(|(name, entry)| (Step::Key(name), entry)).collect()
            }
            Some(Value::Array(entries)) => {
                let named = entries.into_iter().filter(|entry| entry["name"].is_string());
                named.map(|entry| (Step::Item(json!({"name": entry["name"]})), entry)).collect()
            }
            _ => Vec::new(),
        })
    }

    fn entry(
        &self,
        site: &Site,
        place: &Place,
        at: Vec<Step>,
        value: Option<&Value>,
        has_usual_name: bool,
    ) -> Found {
        let launch = value.and_then(|value| site.config.launch_in(value));
        // A diff shows only what the part holds, and the user's additions may be secret.
        let command = launch.as_ref().map(|launch| launch.command.clone()).unwrap_or_default();
        let bare = Launch { command, args: vec![SERVE.into()], env: Default::default() };
        let part = Entry::new(site.config.format, at.clone(), (site.config.entry)(&bare));
        let mut found = self.at(place, Part::Entry(part), Thing::Recorded);
        let written = match found.claim.as_ref().map(|claim| &claim.part) {
            Some(Part::Entry(entry)) => Some(entry.value.clone()),
            _ => None,
        };
        let kind =
            value.map(|value| self.harness.kind_of(value, site.scope, &Vec::from_iter(&written)));
        if let Some(value) = value {
            let has_marks = launch.as_ref().is_some_and(Launch::has_install_marks);
            let is_installed =
                self.harness.is_installed_entry(value, site.scope) && (has_usual_name || has_marks);
            let is_recorded = written.is_some()
                && matches!(kind, Some(EntryKind::Managed | EntryKind::NoCommand));
            found.state = State::Current;
            if !is_installed && !is_recorded {
                found.owner = Owner::Handwritten;
            }
        }
        let mut entry = ServerEntry {
            site: site.clone(),
            at: at.clone(),
            value: value.cloned(),
            recorded: written.and_then(|written| site.config.launch_in(&written)),
            kind,
            launch,
            off_switch: None,
            missing_program: None,
            has_only_projects_program: false,
            obstacle: None,
        };
        if self.is_thorough {
            entry.off_switch = self.off_switch(site, &at, value);
            entry.missing_program =
                entry.launch.as_ref().and_then(|launch| self.missing_program(site, launch));
            entry.has_only_projects_program = site.scope == Scope::Project
                && entry.kind == Some(EntryKind::Managed)
                && entry.launch.as_ref().is_some_and(|launch| {
                    self.machine.find_program(&launch.command, None).is_none()
                });
            entry.obstacle = self.obstacle(site).map(|cause| cause.at(&site.path));
        }
        Found { thing: Thing::Entry(entry.into()), is_usual_place: has_usual_name, ..found }
    }

    /// The setting that keeps the harness from loading the entry, be that in the entry or not.
    fn off_switch(&self, site: &Site, at: &[Step], entry: Option<&Value>) -> Option<OffSwitch> {
        if let Some(setting) = entry.and_then(disabling_key) {
            return Some(OffSwitch { file: site.path.clone(), setting });
        }
        let server = match at.last()? {
            Step::Key(name) => name,
            Step::Item(fields) => fields["name"].as_str()?,
            Step::Index(_) => return None,
        };
        (self.harness.off_switch)(self.machine, site, server)
    }

    /// The command if it does not exist, or npx behind `cmd /c`.
    fn missing_program(&self, site: &Site, launch: &Launch) -> Option<String> {
        let own_path = launch.env.get("PATH").map(String::as_str);
        let npx = launch.args.iter().take(2).filter(|word| *word == NPX[0]);
        let mut programs = [&launch.command].into_iter().chain(npx);
        programs.find(|program| !self.has_program(site.scope, program, own_path)).cloned()
    }

    fn obstacle(&self, site: &Site) -> Option<Cause> {
        let hidden = hiding::hidden_by(self.machine, &site.path).map(Cause::WouldHide);
        hidden.or_else(|| self.is_users_config_too(site).then_some(Cause::NoProject))
    }

    /// A variable such as `CODEX_HOME` can move the user's own config into the project's place.
    fn is_users_config_too(&self, site: &Site) -> bool {
        site.scope == Scope::Project
            && site.config.files.in_scope(self.machine, Scope::User).contains(&site.path)
    }
}
