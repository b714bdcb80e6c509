//! Corrects a scan by what git says. Git is asked only about files that are new, changed or missing.

use std::collections::{BTreeMap, BTreeSet};

use zeromind_common::capped;

use super::{Folder, Scan};
use crate::sync::content::{Hash, MAX_FILE_MIB, with_lf};
use crate::sync::git::Checkout;
use crate::sync::listing::Base;
use crate::sync::{Exclusion, prefixes};

impl Folder {
    /// A text travels as git stores it, so that every system's clone has the same version.
    pub(super) fn convert_line_ends(
        &self,
        scan: &mut Scan,
        checkout: &Checkout,
        with_crlf: Vec<String>,
    ) {
        if with_crlf.is_empty() {
            return;
        }
        for path in checkout.converted(&with_crlf) {
            let content =
                capped::file(&scan.file_at(&self.root, &path), MAX_FILE_MIB).unwrap_or_default();
            let listed = scan
                .listing
                .files
                .get_mut(&path)
                .filter(|listed| listed.hash == Hash::of(&content));
            if let Some(listed) = listed {
                let converted = with_lf(&content);
                (listed.hash, listed.size) = (Hash::of(&converted), converted.len() as u64);
                scan.has_converted = true;
            }
        }
    }

    pub(super) fn mark_ignored(&self, scan: &mut Scan, unsent: Vec<String>) {
        for path in self.git_ignored_among(scan, unsent.iter().map(String::as_str)) {
            scan.listing.files.entry(path).and_modify(|file| file.is_git_ignored = true);
        }
    }

    /// Each path is judged by the innermost repository that holds it. What `include` names does not count.
    pub fn git_ignored_among<'p>(
        &self,
        scan: &Scan,
        paths: impl Iterator<Item = &'p str>,
    ) -> BTreeSet<String> {
        let inner: BTreeSet<_> =
            scan.listing.left_out.keys().filter_map(|path| path.strip_suffix("/.git")).collect();
        let mut by_repository = BTreeMap::<_, Vec<_>>::new();
        for path in paths.filter(|path| !self.rules.includes(path, false)) {
            let top = prefixes(path).filter(|start| *start != path && inner.contains(start)).last();
            let (top, rest) = path.split_at(top.map_or(0, |top| top.len() + 1));
            by_repository.entry(top).or_default().push(rest);
        }
        let ask = |(top, paths): (&'p str, Vec<&str>)| {
            let is_listed =
                |path: &str| scan.listing.left_out.contains_key(&format!("{top}{path}"));
            let ignored =
                Checkout::at(&scan.file_at(&self.root, top)).ignored_among(&paths, is_listed);
            ignored.into_iter().map(move |path| format!("{top}{path}"))
        };
        by_repository.into_iter().flat_map(ask).collect()
    }
}

pub(super) fn leave_out_sparse(
    scan: &mut Scan,
    checkout: &Checkout,
    base: &Base,
    only: Option<&[String]>,
) {
    let listing = &mut scan.listing;
    if only.is_some() || base.keys().eq(listing.files.keys()) {
        return;
    }
    let is_missing = |path: &String| base.contains_key(path) && !listing.files.contains_key(path);
    if base.keys().any(is_missing) {
        let reason = || Exclusion::Refused("git's sparse checkout keeps it off this disk".into());
        let sparse = checkout.sparse_files().into_iter().filter(is_missing);
        listing.left_out.extend(sparse.map(|path| (path, reason())));
    }
}
