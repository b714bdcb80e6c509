//! `find`. bashkit's stops at 1 MiB of output, and takes an empty path for the working folder.

mod expression;

use std::io;

use self::expression::{Expression, FindQuery};
use super::files::last_part;
use crate::engine::shell::disk::name_under;
use crate::store::files::is_within;

use crate::engine::shell::invocation::Invocation;
use crate::store::files::Entry;

pub fn run(call: &mut Invocation) -> io::Result<()> {
    let args = &call.options.operands;
    let is_path = |arg: &&String| !arg.starts_with('-') && *arg != "(" && *arg != "!";
    let (starts, words) = args.split_at(args.iter().take_while(is_path).count());
    let query = FindQuery::parse(call, words)?;
    let mut search =
        Traversal { query: &query, batches: Vec::new(), is_pruned: false, has_quit: false };
    let here = [".".to_owned()];
    call.for_each(if starts.is_empty() { &here } else { starts }, |call, start| {
        let tree = call.disk.tree(&call.path(start)?)?;
        search.visit(call, start, &tree[0], &tree, 0)
    })?;
    for (command, names) in search.batches {
        if call.execute(&[command, &names].concat())? != 0 {
            call.printed.status = 1;
        }
    }
    Ok(())
}

struct Traversal<'a> {
    query: &'a FindQuery,
    /// Each `-exec … +`, with the names gathered for it.
    batches: Vec<(&'a [String], Vec<String>)>,
    is_pruned: bool,
    has_quit: bool,
}

struct Visited<'a> {
    entry: &'a Entry,
    /// The path on the command line, and the entry's name as it follows from that.
    start: &'a str,
    name: String,
    depth: usize,
}

impl<'a> Traversal<'a> {
    /// `tree` is one entry, followed by everything under it.
    fn visit(
        &mut self,
        call: &mut Invocation,
        start: &str,
        root: &Entry,
        tree: &[Entry],
        depth: usize,
    ) -> io::Result<()> {
        let (query, entry) = (self.query, &tree[0]);
        let visited = Visited { entry, start, name: name_under(start, root, entry), depth };
        let is_tested = depth >= query.min_depth;
        self.is_pruned = false;
        if is_tested && !query.is_content_first {
            self.holds(call, &query.expression, &visited)?;
        }
        let mut rest = if self.is_pruned || depth >= query.max_depth { &[] } else { &tree[1..] };
        // As in GNU find, it is an error if a command removed a folder that is still to be read.
        if query.runs_commands
            && entry.is_folder()
            && !self.is_pruned
            && depth < query.max_depth
            && let Err(error) = call.disk.folder(&entry.path)
        {
            call.complain(format!("{}: {error}", visited.name));
            rest = &[];
        }
        while let Some(child) = rest.first().filter(|_| !self.has_quit) {
            let subtree;
            (subtree, rest) =
                rest.split_at(rest.partition_point(|it| is_within(&it.path, &child.path)));
            self.visit(call, start, root, subtree, depth + 1)?;
        }
        if is_tested && query.is_content_first {
            self.holds(call, &query.expression, &visited)?;
        }
        Ok(())
    }

    fn holds(
        &mut self,
        call: &mut Invocation,
        test: &'a Expression,
        at: &Visited,
    ) -> io::Result<bool> {
        let Visited { entry, name, .. } = at;
        if self.has_quit {
            return Ok(false);
        }
        match test {
            Expression::All(tests) | Expression::Any(tests) => {
                let decisive = matches!(test, Expression::Any(_));
                for test in tests {
                    if self.holds(call, test, at)? == decisive {
                        return Ok(decisive);
                    }
                }
                return Ok(!decisive);
            }
            Expression::Not(test) => return Ok(!self.holds(call, test, at)?),
            Expression::Name(pattern) => return Ok(pattern.is_match(last_part(name))),
            Expression::Path(pattern) => return Ok(pattern.is_match(name)),
            Expression::Entry(test) => return Ok(test(entry)),
            Expression::Empty if entry.is_folder() => {
                return Ok(call.disk.children(&entry.path).is_ok_and(|it| it.is_empty()));
            }
            Expression::Empty => return Ok(entry.size == Some(0)),
            Expression::Exec(command) => {
                let words: Vec<_> = command.iter().map(|it| it.replace("{}", name)).collect();
                return Ok(call.execute(&words)? == 0);
            }
            Expression::ExecOnce(command) => {
                match self.batches.iter_mut().find(|(it, _)| std::ptr::eq(*it, &command[..])) {
                    Some((_, names)) => names.push(name.clone()),
                    None => self.batches.push((command, vec![name.clone()])),
                }
            }
            Expression::Delete if name == "." => {}
            Expression::Delete => {
                if let Err(error) = call.disk.remove(&entry.path, false) {
                    call.disk.refusal.check()?;
                    call.complain(format!("cannot delete {name}: {error}"));
                    return Ok(false);
                }
            }
            Expression::Print(end) => call.print(format!("{name}{end}")),
            Expression::Printf(format) => call.print(formatted(call, format, at)?),
            Expression::Prune => self.is_pruned = true,
            Expression::Quit => self.has_quit = true,
        }
        Ok(true)
    }
}

fn formatted(call: &Invocation, format: &str, at: &Visited) -> io::Result<String> {
    let Visited { entry, start, name, depth } = at;
    let (mut text, mut rest) = (String::new(), format);
    while let Some(mark) = rest.find(['%', '\\']) {
        text += &rest[..mark];
        let length = if rest[mark..].starts_with("%T") { 3 } else { 2 };
        let directive = rest.get(mark..mark + length).unwrap_or_default();
        text += &match directive {
            "%p" => name.clone(),
            "%P" => name[start.len()..].trim_start_matches('/').into(),
            "%f" if *depth == 0 && name.ends_with('/') => format!("{}/", last_part(name)),
            "%f" => last_part(name).into(),
            "%h" => name.trim_end_matches('/').rsplit_once('/').map_or(".", |it| it.0).into(),
            "%s" => entry.size.unwrap_or(0).to_string(),
            "%d" => depth.to_string(),
            "%y" => if entry.is_folder() { "d" } else { "f" }.into(),
            "%T@" => format!("{}.{:03}0000000", entry.modified / 1000, entry.modified % 1000),
            "%%" => "%".into(),
            r"\n" => "\n".into(),
            r"\t" => "\t".into(),
            r"\0" if !rest[mark + 2..].starts_with(|it: char| it.is_digit(8)) => "\0".into(),
            _ => return Err(call.refuse(r"-printf has only %p %P %f %h %s %d %y %T@ %% \n \t \0")),
        };
        rest = &rest[mark + length..];
    }
    Ok(text + rest)
}
