use super::*;
use crate::sync::listing::{FolderFile, LinkTarget};

type Version = Option<u8>;
const VERSIONS: [Version; 4] = [None, Some(1), Some(2), Some(3)];
const CHOICES: [Option<Side>; 3] = [None, Some(Side::Folder), Some(Side::World)];

fn hash(version: Version) -> Option<Hash> {
    version.map(|version| Hash::of(&[version]))
}

#[derive(Default)]
struct Case {
    base: Base,
    folder: FolderListing,
    world: WorldListing,
    options: SyncOptions,
    standing: Standing,
}

impl Case {
    /// With files that stay as they are, so that no loss is a large one.
    fn among_others() -> Self {
        (0..10).fold(Self::default(), |case, n| case.with(&format!("same/{n}"), [Some(9); 3]))
    }

    fn with(mut self, path: &str, [base, folder, world]: [Version; 3]) -> Self {
        let file = |hash| FolderFile {
            hash,
            size: 1,
            stamp: None,
            is_executable: false,
            is_git_ignored: false,
        };
        self.base.extend(hash(base).map(|hash| (path.into(), file(hash).as_synced())));
        self.folder.files.extend(hash(folder).map(|hash| (path.into(), file(hash))));
        self.world.files.extend(hash(world).map(|hash| (path.into(), hash)));
        self
    }

    fn reconcile(&self) -> Result<Plan, Halt> {
        let given = Circumstances {
            options: self.options,
            rules: &Rules::new(&["*.psd".into()], &[]).unwrap(),
            standing: self.standing.clone(),
            only: None,
            may_settle_halts: true,
            deleted_lately: Default::default(),
        };
        reconcile(&self.base, &self.folder, &self.world, &given)
    }

    /// Each transfer as `up PATH` or `down PATH`, with `-` before a deletion's path.
    fn outline(&self) -> String {
        let plan = self.reconcile().unwrap();
        let transfers = plan.transfers.iter().map(|Transfer { path, to, new, .. }| {
            format!(
                "{} {}{path}",
                if *to == Side::World { "up" } else { "down" },
                if new.is_none() { "-" } else { "" }
            )
        });
        let conflicts = plan.conflicts.iter().map(|path| format!("conflict {path}"));
        let left_out = plan.left_out.keys().map(|path| format!("left {path}"));
        transfers.chain(conflicts).chain(left_out).collect::<Vec<_>>().join(", ")
    }
}

fn every_state() -> impl Iterator<Item = [Version; 3]> {
    (0..64).map(|n| [VERSIONS[n % 4], VERSIONS[n / 4 % 4], VERSIONS[n / 16]])
}

fn every_option() -> impl Iterator<Item = SyncOptions> {
    (0..9).map(|n| SyncOptions {
        prefer: CHOICES[n % 3],
        only_change: CHOICES[n / 3],
        ..SyncOptions::default()
    })
}

#[test]
fn in_every_state_of_a_file_only_a_version_that_both_had_goes_without_a_preference() {
    let begun = Side::BOTH.into_iter().flat_map(|to| VERSIONS.map(|new| Some((to, hash(new)))));
    for underway in begun.chain([None]) {
        for (state @ [base, folder, world], options) in
            every_state().flat_map(|state| every_option().map(move |options| (state, options)))
        {
            let mut case = Case { options, ..Case::among_others().with("a/x", state) };
            if underway.is_some() {
                case.base.entry("a/x".into()).or_default().underway = underway;
            }
            let (plan, context) =
                (case.reconcile().unwrap(), format!("{state:?} {underway:?} {options:?}"));
            let now = |side| hash(if side == Side::Folder { folder } else { world });
            match &plan.transfers[..] {
                [] if folder == world => assert!(plan.conflicts.is_empty(), "{context}"),
                [] => {
                    assert!(plan.conflicts == ["a/x"] || options.only_change.is_some(), "{context}")
                }
                [Transfer { to, old, new, is_by_preference, .. }] => {
                    assert_eq!((*old, *new), (now(*to), now(to.other())), "{context}");
                    assert!(
                        options.only_change.is_none_or(|only| only == *to)
                            && plan.conflicts.is_empty(),
                        "{context}"
                    );
                    let both_had_it =
                        *old == hash(base) || underway.is_some_and(|(_, sent)| sent == *old);
                    assert!(both_had_it || options.prefer == Some(to.other()), "{context}");
                    assert!(both_had_it || old.is_none() || *is_by_preference, "{context}");
                }
                more => panic!("{context}: {more:?}"),
            }
            if underway.is_none() && options.prefer.is_none() {
                let have_both_changed = folder != base && world != base && folder != world;
                assert_eq!(!plan.conflicts.is_empty(), have_both_changed, "{context}");
            }
        }
    }
}

#[test]
fn in_every_state_nothing_that_is_left_out_travels_and_nothing_protected_is_changed() {
    fn linked(case: &mut Case, path: &str, is_secret: bool) {
        case.folder.link_targets.insert(path.into(), LinkTarget { link: "link".into(), is_secret });
    }
    fn left_out(case: &mut Case, path: &str, exclusion: Exclusion) {
        case.folder.files.remove("a/x");
        case.folder.left_out.insert(path.into(), exclusion);
    }
    type Mark = fn(&mut Case);
    let marks: [(Mark, &[Side]); 7] = [
        (|case| left_out(case, "a", Exclusion::Failed("unreadable".into())), &[]),
        (|case| left_out(case, "a/x", Exclusion::StillBeingWritten), &[]),
        (|case| left_out(case, "a", Exclusion::GitIgnored("a/".into())), &[]),
        (|case| _ = case.world.unreadable.insert("a/x".into(), "unreadable".into()), &[]),
        (|case| linked(case, "a/x", true), &[]),
        (|case| linked(case, "a/x", false), &[Side::World]),
        (|case| linked(case, "a", false), &[Side::World]),
    ];
    for (mark, may_change) in marks {
        for (state, options) in
            every_state().flat_map(|state| every_option().map(move |options| (state, options)))
        {
            let mut case = Case { options, ..Case::among_others().with("a/x", state) };
            mark(&mut case);
            let plan = case.reconcile().unwrap();
            assert!(
                plan.transfers.iter().all(|transfer| may_change.contains(&transfer.to)),
                "{state:?} {plan:?}"
            );
        }
    }
}

#[test]
fn in_every_state_of_a_file_and_one_below_it_each_side_ends_as_a_tree() {
    let is_tree = |[file, below]: [Version; 2]| file.is_none() || below.is_none();
    for (file, below) in
        every_state().flat_map(|file| every_state().map(move |below| (file, below)))
    {
        if !(0..3).all(|n| is_tree([file[n], below[n]])) {
            continue;
        }
        for prefer in Side::BOTH {
            let mut case = Case::among_others().with("d/a", file).with("d/a/b", below);
            case.options.prefer = Some(prefer);
            let mut sides = [1, 2].map(|n| [hash(file[n]), hash(below[n])]);
            for Transfer { path, to, new, .. } in case.reconcile().unwrap().transfers {
                sides[to as usize][usize::from(path != "d/a")] = new;
            }
            let [folder, world] = sides;
            assert!(
                folder == world && folder.contains(&None),
                "{file:?} {below:?} {prefer:?}: {sides:?}"
            );
        }
    }
}

#[test]
fn an_executable_a_kind_that_may_run_and_a_file_that_git_ignores_go_one_way() {
    let [edited_here, edited_there] = [[Some(1), Some(2), Some(1)], [Some(1), Some(1), Some(2)]];
    for (path, state, is_executable, is_git_ignored, expected) in [
        ("a/x", edited_here, true, false, "up a/x"),
        ("a/x", edited_there, true, false, "left a/x"),
        ("Makefile", edited_here, false, false, "up Makefile"),
        ("Makefile", [None, None, Some(1)], false, false, "left Makefile"),
        ("a/x", edited_here, false, true, "up a/x"),
        ("a/x", [None, Some(1), Some(2)], false, true, "left a/x"),
        ("a/x", [None, Some(1), Some(1)], false, true, ""),
        ("a.psd", [Some(1), None, Some(1)], false, false, "left a.psd"),
        ("a.psd", [Some(1), None, None], false, false, ""),
    ] {
        let mut case = Case::among_others().with(path, state);
        if let Some(file) = case.folder.files.get_mut(path) {
            (file.is_executable, file.is_git_ignored) = (is_executable, is_git_ignored);
        }
        assert_eq!(case.outline(), expected, "{path} {state:?}");
    }
}

#[test]
fn a_second_spelling_of_a_name_does_not_arrive_but_a_renamed_file_does() {
    let [same, new, deleted] = [[Some(1); 3], [None, None, Some(1)], [Some(1), Some(1), None]];
    for (first, state, second, ignores_case, expected) in [
        ("d/a", same, "d/A", true, "left d/A"),
        ("d/a", same, "d/A", false, "down d/A"),
        ("d/a", same, "D/b", true, "left D/b"),
        ("d/a", deleted, "d/A", true, "down d/A, down -d/a"),
        ("d/A", new, "d/a", true, "down d/A, left d/a"),
        ("d/é", same, "d/e\u{301}", false, "left d/e\u{301}"),
    ] {
        let mut case = Case::among_others().with(first, state).with(second, new);
        case.folder.ignores_case = ignores_case;
        assert_eq!(case.outline(), expected);
    }
}

#[test]
fn a_share_is_large_by_its_files_or_its_bytes() {
    for (lost, all, is_large) in [
        ((1, 0), (1, 0), true),
        ((2, 0), (3, 0), false),
        ((3, 0), (5, 0), true),
        ((9, 0), (18, 0), false),
        ((10, 0), (30, 0), true),
        ((10, 0), (31, 0), false),
        ((500, 0), (100_000, 0), true),
        ((1, 9), (50, 9), false),
        ((1, 50), (50, 150), true),
    ] {
        let [lost, all] =
            [lost, all].map(|(files, mib): (u64, u64)| Amount { files, bytes: mib << 20 });
        assert_eq!(lost.is_large_share_of(all), is_large, "{lost:?} of {all:?}");
    }
}

#[test]
fn a_file_has_moved_only_if_one_of_its_own_content_arrives_in_its_place() {
    let lost = |case: Case, n| case.with(&format!("old/{n}"), [Some(1), None, Some(1)]);
    for (arrivals, halts) in [(0, true), (1, true), (20, false)] {
        let arrived = |case: Case, n| case.with(&format!("new/{n}"), [None, Some(1), None]);
        let mut case = (0..arrivals).fold((0..20).fold(Case::among_others(), lost), arrived);
        assert_eq!(
            matches!(case.reconcile(), Err(Halt::LargeLoss(loss)) if loss.side == Side::Folder),
            halts
        );
        case.options.prefer = Some(Side::World);
        assert_eq!(case.outline().matches("down old/").count(), if halts { 20 } else { 0 });
    }
}

#[test]
fn a_world_that_has_gone_back_changes_nothing_until_a_side_is_preferred() {
    let mut case = Case::among_others()
        .with("a/edited", [Some(2), Some(2), Some(1)])
        .with("a/new", [Some(1), Some(1), None]);
    case.world.has_gone_back = true;
    assert_eq!(case.reconcile().unwrap_err(), Halt::WorldHasGoneBack);
    for (prefer, expected) in
        [(Side::Folder, "up a/edited, up a/new"), (Side::World, "down a/edited, down -a/new")]
    {
        case.options.prefer = Some(prefer);
        assert_eq!(case.outline(), expected);
    }
}

#[test]
fn a_world_that_has_gone_back_ends_the_agreement_on_a_file_that_is_left_out_too() {
    let mut case = Case::among_others().with("a.psd", [Some(2), None, Some(1)]);
    (case.world.has_gone_back, case.options.prefer) = (true, Some(Side::Folder));
    assert_eq!(case.reconcile().unwrap().corrections, [("a.psd".into(), Synced::default())]);
}

#[test]
fn only_an_empty_or_equal_world_that_no_other_folder_has_is_bound_unasked() {
    let unbound = |leaves_another, is_new_project, rival: Option<&str>| Standing::Unbound {
        leaves_another,
        is_new_project,
        rival: rival.map(Into::into),
        is_worktree: false,
    };
    let (clone, new, moving, second) = (
        unbound(false, false, None),
        unbound(false, true, None),
        unbound(true, false, None),
        unbound(false, false, Some("a")),
    );
    let [ours, theirs, equal] =
        [[None, Some(1), None], [None, None, Some(1)], [None, Some(1), Some(1)]];
    for (standing, states, unasked, if_named) in [
        (&clone, &[ours][..], None, None),
        (&clone, &[equal], None, None),
        (&clone, &[equal, ours], Some(Halt::WorldHasOtherFiles), None),
        (&clone, &[theirs], Some(Halt::WorldHasOtherFiles), None),
        (&new, &[theirs], None, None),
        (&new, &[ours, theirs], Some(Halt::WorldHasOtherFiles), None),
        (&second, &[equal], Some(Halt::WorldIsAnothers("a".into())), None),
        (&moving, &[ours], Some(Halt::NamesAnotherDestination), None),
        (&moving, &[ours, theirs], Some(Halt::NamesAnotherDestination), Some(Halt::WouldMerge)),
    ] {
        let case = states
            .iter()
            .enumerate()
            .fold(Case::default(), |case, (n, state)| case.with(&format!("a/{n}"), *state));
        let mut case = Case { standing: standing.clone(), ..case };
        assert_eq!(case.reconcile().err(), unasked, "{standing:?} {states:?}");
        case.options.names_world = true;
        assert_eq!(case.reconcile().err(), if_named, "{standing:?} {states:?}");
    }
}
