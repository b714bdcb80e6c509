//! The plan for our entry in one config: its command, and what it keeps of the entry that is there.

use std::path::{Path, PathBuf};

use serde_json::Value;
use zeromind_common::files::Access;

use super::{Intent, Options, Plan, Planner, Request};
use crate::edit::Step;
use crate::error::{At, Cause};
use crate::harness::Site;
use crate::launch::{SERVICE_VARIABLES, shared_words};
use crate::legacy::remote;
use crate::locate::hiding;
use crate::receipt::{Entry, Part};
use crate::{Error, Harness, Launch, Machine, Program, Scope};

impl Planner<'_> {
    pub(super) fn server_entry(
        &mut self,
        plan: &mut Plan,
        harness: &Harness,
        site: &Site,
        program: &Program,
        options: Options,
        repaired_issuer: Option<&str>,
    ) -> Result<(), Error> {
        let (machine, Site { config, scope, path }) = (self.machine, site);
        self.check_site(site)?;
        let from_shell = |existing: Option<&Launch>| {
            let local = options.is_local(existing.map(Launch::is_local));
            let words = shared_words(
                options.launcher,
                options.renews_pin,
                existing.and_then(Launch::parse).as_ref(),
            );
            match scope {
                Scope::User => harness.personal_launch(machine, program.path(), local, Some(path)),
                Scope::Project => Ok(Launch::shared_by(&words, machine, harness.id, local)),
            }
        };
        // An entry that the user pointed at another stack or service is a second server.
        let asked = from_shell(None)?;
        let slot = self
            .slot(site, |other| other.choices().is_empty() || other.choices() == asked.choices())?;
        self.remark_on_state(plan, harness, site, &slot);
        let remote_issuer = slot.value.as_ref().and_then(remote::issuer_of);
        let remote_issuer =
            remote_issuer.as_deref().or(repaired_issuer.filter(|_| *scope == Scope::User));
        let upgraded = || Some(asked.clone().on_service(remote_issuer?));
        let existing =
            slot.launch.clone().or_else(|| self.precedent(harness, site)).or_else(upgraded);

        // The receipt gets the bare command, and the file the one with the user's additions.
        let bare = from_shell(existing.as_ref())?;
        let network = options.additions.network(machine, *scope, slot.launch.as_ref());
        let mut whole = options.additions.added_to(bare.clone());
        whole.env.extend(network.iter().cloned());

        let with_kept = |launch: Launch| match &existing {
            Some(existing) => {
                launch.with_variables_of(existing, &options.kept_variables(site, existing))
            }
            None => launch,
        };
        // What an entry has already is in the harness's own spelling, and is not escaped again.
        let spell = |launch| config.expansion.protect(machine, launch).map(with_kept).at(path);
        let as_entry = |launch: &Launch| named_as(&slot.at, (config.entry)(launch));
        let (recorded, written) = (spell(&bare)?, spell(&whole)?);
        let snippet = config.format.set("", &slot.at, &as_entry(&written.redacted())).at(path)?;
        plan.snippets.push((path.clone(), snippet));
        let entry = Entry::new(config.format, slot.at.clone(), as_entry(&recorded));
        let intent = Intent::Put { text: config.skeleton.into(), force: options.force };
        let request = self.entry_request(harness, site, entry, intent);
        plan.actions
            .push(self.file(path, Request { whole_entry: Some(as_entry(&written)), ..request })?);

        let launch = with_kept(whole);
        if !network.is_empty() {
            let names: Vec<_> = network.into_iter().map(|(name, _)| name).collect();
            plan.remark(format!("The entry gets {} from your shell.", names.join(", ")));
        }
        self.remark_on_service(plan, harness, site, existing.as_ref(), &launch);
        if *scope == Scope::Project {
            plan.remarks.extend(shared_variables(existing.as_ref(), &launch, path));
        }
        if !plan.launches.contains(&launch) {
            plan.launches.push(launch);
        }
        Ok(())
    }

    pub(super) fn entry_request(
        &self,
        harness: &Harness,
        site: &Site,
        entry: Entry,
        intent: Intent,
    ) -> Request {
        let Site { config, scope, path } = site;
        let request = self.request(harness, *scope, path, Part::Entry(entry), intent);
        match scope {
            Scope::User => {
                Request { access: Access::Private, lock: config.lock_of(path), ..request }
            }
            Scope::Project => request,
        }
    }

    fn check_site(&self, Site { config, scope, path }: &Site) -> Result<(), Error> {
        if let Some(hidden) = hiding::hidden_by(self.machine, path) {
            return Err(Cause::WouldHide(hidden).at(path));
        }
        let is_users_too =
            |locate: fn(&Machine) -> Vec<PathBuf>| locate(self.machine).contains(path);
        if *scope == Scope::Project && config.files.user.is_some_and(is_users_too) {
            return Err(Cause::NoProject.at(path));
        }
        config.check_readable(&self.read(path)?.1.unwrap_or_default()).at(path)
    }
}

/// An entry that holds its own name has the one under which it was found.
fn named_as(at: &[Step], mut entry: Value) -> Value {
    match (entry.get_mut("name"), at.last()) {
        (Some(name), Some(Step::Key(key))) => *name = key.as_str().into(),
        (Some(name), Some(Step::Item(fields))) => *name = fields["name"].clone(),
        _ => {}
    }
    entry
}

/// An address from one person's shell may be of no use to the others, as one on loopback is not.
fn shared_variables(existing: Option<&Launch>, launch: &Launch, path: &Path) -> Vec<String> {
    let remark = |name| {
        let value = launch
            .env
            .get(name)
            .filter(|it| existing.and_then(|old| old.env.get(name)) != Some(it))?;
        Some(format!(
            "{} is shared with your team, and gets {name}={value} from your shell. If only you can use that address, unset the variable and run this again with `--hosted`.",
            path.display(),
        ))
    };
    SERVICE_VARIABLES.into_iter().filter_map(remark).collect()
}
