//! Redirections that bashkit carries out only when their command has ended: those of a block, a
//! function or a script. So the commands inside find the file as it was before.

use std::collections::HashSet;

use bashkit::parser::{Command, CompoundCommand, Redirect, RedirectKind};

use super::walk::{Node, UNKNOWN, name_and_args, redirects_of, text, visit, words_of};
use crate::engine::shell::builtins;
use crate::store::files::name;

pub struct LateWrite {
    target: String,
    /// The words inside the block that may name a file which is read there.
    named_inside: HashSet<String>,
    /// Whether a command inside prints the names of all files in a folder.
    lists_files: bool,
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
        let (mut tested_inside, mut lists_files) = (HashSet::new(), false);
        visit(Node::Command(command), &mut |node| {
            let Node::Command(inner) = node else { return };
            let (written, read) =
                redirects_of(inner).iter().partition::<Vec<_>, _>(|redirect| is_to_file(redirect));
            written_inside.extend(written.iter().map(|redirect| redirect.target.to_string()));
            let read = read.into_iter().filter(|redirect| redirect.kind == RedirectKind::Input);
            named_inside.extend(read.map(|redirect| text(&redirect.target)));
            match name_and_args(inner) {
                Some((name, _)) if is_block(&name) => _ = named_inside.insert(UNKNOWN.into()),
                Some((name, args)) if name == "[" || name == "test" => tested_inside.extend(args),
                Some((name, args)) if !builtins::exists(&name) => {
                    let picks_names = args.iter().any(|arg| arg.ends_with("name"));
                    lists_files |= name == "ls" || (name == "find" && !picks_names);
                    named_inside.extend(args)
                }
                None if matches!(inner, Command::Compound(CompoundCommand::Conditional(_), _)) => {
                    tested_inside.extend(words_of(inner).into_iter().map(text))
                }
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
            if !target.contains('$') && tested_inside.contains(&text(&redirect.target)) {
                return Err(format!(
                    "a block tests {target} and is redirected to it; write to /tmp, and then use mv"
                ));
            }
            Ok(Self {
                target: text(&redirect.target),
                named_inside: named_inside.clone(),
                lists_files,
            })
        };
        outputs.iter().map(late_write).collect()
    }

    /// Whether this may be the write to `path`, after a command inside the block has read that.
    pub fn may_follow_read_of(&self, path: &str) -> bool {
        let may_hold_it =
            |word: &str| word == "." || path.split('/').any(|part| part == name(word));
        may_name(&self.target, path)
            && self.named_inside.iter().any(|word| may_name(word, path) || may_hold_it(word))
    }

    /// Whether this may be the write to `path`, after a command inside the block has listed its folder.
    pub fn may_follow_listing_of(&self, path: &str) -> bool {
        self.lists_files && may_name(&self.target, path)
    }
}

fn may_name(word: &str, path: &str) -> bool {
    name(word).contains([UNKNOWN, '*', '?', '[']) || name(word) == name(path)
}

pub fn is_to_file(redirect: &Redirect) -> bool {
    use RedirectKind::*;
    matches!(redirect.kind, Output | Clobber | Append | OutputBoth)
        && !text(&redirect.target).starts_with("/dev/")
}
