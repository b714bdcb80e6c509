//! The checks that a project's entry will work for everyone who clones it.

use super::{Examiner, Finding, Fix};
use crate::Launch;
use crate::harness::Site;
use crate::launch::{NPX, variables};
use crate::version::VERSION;

pub const RENEW_PROJECT: &str = "`zeromind update --project` moves the project to this release.";

impl Examiner<'_> {
    /// Tells whether the entry's command is worth a further look.
    pub(super) fn check_is_for_everyone(
        &mut self,
        site: &Site,
        launch: &Launch,
        repair: &Fix,
    ) -> bool {
        let path = &site.path;
        let personal = launch.env.iter().filter(|(name, it)| variables::is_personal(name, it));
        let has_secret_argument = launch.args.iter().any(|word| variables::looks_secret(word));
        let names = personal.map(|(name, _)| name.as_str());
        for name in names.chain(has_secret_argument.then_some("an argument")) {
            let detail =
                format!("{name} may be a secret or a personal setting, and this file is committed");
            let remedy = "Remove it, or replace its value with a placeholder. If it is a secret and you have pushed it, revoke it.";
            self.add(Finding::failed("variable", detail, remedy), path);
        }
        if !launch.names_us() {
            return true;
        }
        if !launch.is_portable() {
            let detail = "it names a program that only one machine or system has";
            self.add(repair.offer(self.machine, "command", detail), path);
            return false;
        }
        let detail = match launch.pin() {
            Some(pin) if pin.is_older() => {
                let pin = pin.text().unwrap_or_default();
                format!("the project is pinned to {pin}, but you are running {VERSION}")
            }
            None if launch.command == NPX[0] => {
                "not pinned, so teammates may run different versions".into()
            }
            _ => return true,
        };
        self.add(Finding::note("version", detail).advise(RENEW_PROJECT), path);
        true
    }
}
