//! The texts that introduce ZeroMind to an agent, and the script that wakes it.

use std::path::Path;

use zeromind_common::Os;

use super::install::Install;
use super::proposal::Proposal;
use super::remarks;
use crate::change::{Intent, Request};
use crate::launch::shared_words;
use crate::legacy::old_skills;
use crate::onboarding::{COMMANDS, Invocation, Template};
use crate::receipt::{Part, Prose};
use crate::survey::{Found, Owner, State};
use crate::{Error, Launch, Machine, Program, Scope, Subject, program};

impl Install<'_> {
    pub fn guides(&self, local: bool) -> Vec<Proposal> {
        let scope = self.harness.onboarding.scope_for(self.options.scope);
        let mut proposals = Vec::new();
        if let Some(was_local) =
            self.survey.is_taught_local(self.harness).filter(|was_local| *was_local != local)
        {
            let name = |local| Launch::shared(self.machine, self.harness.id, local).service_name();
            proposals
                .push(Proposal::of_remark(remarks::service_change(&name(was_local), &name(local))));
        }
        for found in self
            .found()
            .filter(|found| found.scope == scope && found.subject() == Subject::Onboarding)
        {
            let Some(guide) = found.guide() else { continue };
            match (&found.part, proposals.last_mut()) {
                _ if !found.is_usual_place => {
                    let is_outdated = matches!(found.state, State::Outdated) && found.is_used();
                    let refreshed = is_outdated
                        .then(|| found.refresh(guide.template, guide.invocation.clone()));
                    proposals.extend(refreshed.map(Proposal::of));
                }
                // A name that is listed already may be the user's, so the receipt gets no claim on it.
                (Part::Entry(_), _) if matches!(found.state, State::Current) => {}
                // A name is listed only once its guide is written.
                (Part::Entry(_), Some(of_guide)) => {
                    of_guide.requests.push(self.put(found, found.part.clone(), String::new()));
                }
                _ => proposals.push(self.guide(found, guide.template, local)),
            }
        }
        proposals
    }

    /// Adds the script if hooks are asked for. Otherwise one that is there is kept current.
    pub fn waker(&self) -> Option<Proposal> {
        let (waker, scope) = (self.harness.waker.as_ref()?, self.scope_of_hooks());
        let found = self.found().find(|found| {
            found.subject() == Subject::Waker && found.scope == scope && found.is_usual_place
        })?;
        let template = found.guide()?.template;
        let mut proposal = match found.state {
            _ if self.options.hooks => self.guide(found, template, false),
            State::Current | State::Outdated => Proposal::of(found.refresh(template, None)),
            _ => return None,
        };
        proposal.remarks.push(format!(
            "{} To avoid that, delete {}.",
            waker.cost,
            found.path.display()
        ));
        Some(proposal)
    }

    fn guide(&self, found: &Found, template: &Template, local: bool) -> Proposal {
        let invocation = (template.name == COMMANDS.name)
            .then(|| Invocation { command: self.taught_command(found), local });
        // A personal install does not undo the team's edits.
        let spares_edits =
            self.is_teams(found) && !self.options.is_for_team() && !self.options.force;
        let mut proposal = Proposal::of(match found.state {
            State::Edited | State::Conflicted if spares_edits => {
                found.refresh(template, invocation)
            }
            _ => {
                let (part, text) = found.rendered(template, invocation);
                self.put(found, part, text)
            }
        });
        proposal.remarks.extend(remarks::on_text_link(found));
        proposal.remarks.extend(old_skills(&found.path).iter().map(|folder| {
            format!(
                "{} is the TypeScript package's skill, with old tool names. Delete it.",
                folder.display()
            )
        }));
        proposal
    }

    fn put(&self, found: &Found, part: Part, text: String) -> Result<Request, Error> {
        let request = found.write(part, Intent::Put { text, force: self.options.force })?;
        Ok(Request { is_shared: self.is_teams(found), ..request })
    }

    fn is_teams(&self, found: &Found) -> bool {
        let has_stamp = found.guide().is_some_and(|guide| guide.has_stamp);
        let was_shared = found.owner == Owner::Team && (has_stamp || found.is_recorded_as_shared);
        found.scope == Scope::Project && (self.options.is_for_team() || was_shared)
    }

    fn taught_command(&self, found: &Found) -> String {
        match self.is_teams(found) {
            true => shared_words(self.options.launcher, false, found.command().as_ref()).join(" "),
            false => own_command(self.machine),
        }
    }
}

impl Found {
    /// Our part of a guide's file, and that part's text.
    fn rendered(&self, template: &Template, invocation: Option<Invocation>) -> (Part, String) {
        let (prose, text) = Prose::of(template, invocation);
        (if let Part::File(_) = self.part { Part::File(prose) } else { Part::Block(prose) }, text)
    }

    /// Brings a guide up to this release, unless someone has edited it.
    pub(super) fn refresh(
        &self,
        template: &Template,
        invocation: Option<Invocation>,
    ) -> Result<Request, Error> {
        let (part, text) = self.rendered(template, invocation);
        self.write(part, Intent::Refresh { text })
    }
}

/// Words that start us in this user's shell. They may be committed, so they name nobody's home.
fn own_command(machine: &Machine) -> String {
    if program::is_on_path(machine) {
        return "zeromind".into();
    }
    let copy = Program::copy(machine);
    let in_home = copy.strip_prefix(&machine.env.home).ok().and_then(Path::to_str);
    let is_plain = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "/\\._-".contains(c));
    match (in_home.filter(is_plain), machine.env.os) {
        (Some(path), Os::Windows) => format!("\"%USERPROFILE%\\{}\"", path.replace('/', "\\")),
        (Some(path), _) => format!("~/{path}"),
        (None, _) => r#""$XDG_DATA_HOME/zeromind/bin/zeromind""#.into(),
    }
}
