//! Redirections that bashkit carries out only when their command has ended: those of a block, a
//! function or a script. So the commands inside find the file as it was before.

use std::collections::HashSet;

use bashkit::parser::{Command, Redirect, RedirectKind};

use super::walk::{Node, UNKNOWN, name_and_args, redirects_of, text, visit};
use crate::engine::shell::builtins;
use crate::store::files::name;

pub struct LateWrite {
    target: String,
    /// The words inside the block that may name a file which is read there.
    named_inside: HashSet<String>,
}

impl LateWrite {
    pub fn of(command: &Command, functions: &HashSet<String>) -> Result<Vec<Self>, String> {
        let is_block = |name: &str| functions.contains(name) || builtins::runs_script(name);
        let outputs =
            Vec::from_iter(redirects_of(command).iter().filter(|redirect| is_to_file(redirect)));
        if outputs.is_empty() || name_and_args(command).is_some_and(|(name, _)| !is_block(&name)) {
            return Ok(Vec::new());
        }
        let (mut named_inside, mut written_inside) = (HashSet::new(), Vec::new());
        visit(Node::Command(command), &mut |node| {
            let Node::Command(inner) = node else { return };
            let (written, read) =
                redirects_of(inner).iter().partition::<Vec<_>, _>(|redirect| is_to_file(redirect));
            written_inside.extend(written.iter().map(|redirect| redirect.target.to_string()));
            let read = read.into_iter().filter(|redirect| redirect.kind == RedirectKind::Input);
            named_inside.extend(read.map(|redirect| text(&redirect.target)));
            match name_and_args(inner) {
                Some((name, _)) if is_block(&name) => _ = named_inside.insert(UNKNOWN.into()),
                Some((name, args)) if !builtins::exists(&name) => named_inside.extend(args),
                _ => {}
            }
        });
        let late_write = |redirect: &&Redirect| {
            let target = redirect.target.to_string();
            if written_inside.iter().filter(|written| **written == target).count() > 1 {
                return Err(format!(
                    "a block writes {target} and is redirected to it; do one of the two"
                ));
            }
            Ok(Self { target: text(&redirect.target), named_inside: named_inside.clone() })
        };
        outputs.iter().map(late_write).collect()
    }

    /// Whether this may be the write to `path`, after a command inside the block has read that.
    pub fn may_follow_read_of(&self, path: &str) -> bool {
        let is_unsure = |word: &str| word.contains([UNKNOWN, '*', '?', '[']);
        let may_be_it = |word: &str| is_unsure(name(word)) || name(word) == name(path);
        let may_hold_it =
            |word: &str| word == "." || path.split('/').any(|part| part == name(word));
        may_be_it(&self.target)
            && self.named_inside.iter().any(|word| may_be_it(word) || may_hold_it(word))
    }
}

pub fn is_to_file(redirect: &Redirect) -> bool {
    use RedirectKind::*;
    matches!(redirect.kind, Output | Clobber | Append | OutputBoth)
        && !text(&redirect.target).starts_with("/dev/")
}
