//! A harness's guides, and the script that wakes it.

use super::surveyor::{Place, Surveyor, merge_conflict};
use super::{Found, Guide, Owner, State, Thing};
use crate::edit::{Format, Step};
use crate::error::At;
use crate::locate::{Onboarding, traces};
use crate::onboarding::{COMMANDS, Invocation, Template};
use crate::receipt::{Entry, Part, Prose};
use crate::{Scope, stamp};

impl Surveyor<'_> {
    /// Those in the usual places, present or not. Then those that are present in other places.
    pub(super) fn guides(&self, scope: Scope) -> Vec<Found> {
        let mut usual = self.harness.onboarding.in_scope(self.machine, scope);
        let has_waker = scope == Scope::User || self.project.is_some();
        let waker = self.harness.waker.as_ref().filter(|_| has_waker);
        usual.extend(waker.map(|waker| (waker.script)(self.machine, scope)));
        let mut others = if scope == Scope::Project {
            (self.harness.other_guides)(self.machine)
        } else {
            Vec::new()
        };
        others.retain(|other| {
            other.path().exists() && usual.iter().all(|guide| guide.path() != other.path())
        });

        let mut found: Vec<Found> = Vec::new();
        for (position, onboarding) in usual.iter().chain(&others).enumerate() {
            let is_usual_place = position < usual.len();
            let guide = Found { is_usual_place, ..self.guide(onboarding, scope, found.last()) };
            // One file may have two names, through a link or on a disk that ignores case.
            let is_listed = found.iter().any(|earlier| earlier.is_same_as(&guide));
            if !is_listed && (is_usual_place || guide.is_present()) {
                found.push(guide);
            }
        }
        found
    }

    /// A name in a list belongs to the guide that comes before it, `previous`.
    fn guide(&self, onboarding: &Onboarding, scope: Scope, previous: Option<&Found>) -> Found {
        let place = self.open(onboarding.path(), scope);
        match *onboarding {
            Onboarding::Block(_, template) => self.prose(&place, Part::Block, template),
            Onboarding::File(_, template) => self.prose(&place, Part::File, template),
            Onboarding::Commands(_) => self.prose(&place, Part::Block, &COMMANDS),
            Onboarding::Listed { key, name, is_there, .. } => {
                let entry = Entry::new(
                    Format::Yaml,
                    vec![key.into(), Step::Item(name.into())],
                    name.into(),
                );
                self.listing(&place, entry, is_there, previous)
            }
        }
    }

    fn prose(&self, place: &Place, kind: fn(Prose) -> Part, template: &'static Template) -> Found {
        let mut found = self.at(place, kind(Prose::unrecorded(template)), Thing::Recorded);
        let written = found.claim.as_ref().map_or(&found.part, |claim| &claim.part).clone();
        let prose = place.text().map(|text| written.prose_in(text)).transpose().at(&place.path);
        let prose = prose.unwrap_or_else(|error| {
            found.mark_unreadable(place, error);
            None
        });
        let prose = prose.flatten();
        let recorded_invocation = match &written {
            Part::Block(recorded) => recorded.invocation.clone(),
            _ => None,
        };
        let taught = prose
            .as_deref()
            .filter(|_| template.name == COMMANDS.name)
            .and_then(Invocation::taught_in);
        let invocation = taught.or(recorded_invocation);
        let has_stamp = prose.as_deref().is_some_and(stamp::is_in);
        if let Some(prose) = prose {
            found.state = if merge_conflict(&prose).is_some() {
                State::Conflicted
            } else if stamp::is_up_to_date(&prose, &template.render(invocation.as_ref())) {
                State::Current
            } else if written.is_unedited(&prose) {
                State::Outdated
            } else {
                State::Edited
            };
        }
        let is_in_default_scope = self.harness.onboarding.default == found.scope;
        Found {
            thing: Thing::Guide(Guide { template, invocation, has_stamp, is_in_default_scope }),
            ..found
        }
    }

    fn listing(&self, place: &Place, entry: Entry, is_there: bool, guide: Option<&Found>) -> Found {
        let parsed = entry.format.get(place.text().unwrap_or_default(), &entry.at).at(&place.path);
        let mut found = self.at(place, Part::Entry(entry), Thing::Recorded);
        let guide_is_present = guide.is_some_and(Found::is_present);
        // The user may have listed the file for their own text in it.
        let is_for_our_text = guide.is_some_and(|guide| traces::is_only_ours(&guide.path));
        match parsed {
            Err(error) if guide_is_present => found.state = State::Unreadable(error),
            Err(error) => found.mark_unreadable(place, error),
            Ok(_) if is_there => {
                found.state = State::Current;
                if found.claim.is_none() && !is_for_our_text {
                    found.owner = Owner::Handwritten;
                }
            }
            Ok(_) => {}
        }
        Found {
            thing: guide.and_then(Found::guide).cloned().map_or(Thing::Recorded, Thing::Guide),
            ..found
        }
    }
}
