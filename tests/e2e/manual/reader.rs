//! Follows a page as a person would: types its commands, saves its files and makes its edits.

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::support::{BINARY, Home, Run};

/// What the pages use besides `zeromind`. The rest of `PATH` could hold real agents.
const PROGRAMS: [&str; 3] = ["git", "mkdir", "rm"];

pub struct Reader {
    home: Home,
    folder: PathBuf,
}

impl Reader {
    pub fn new() -> Self {
        let home = Home::new();
        home.write(".claude.json", "{}");
        home.script("claude", "exit 1");
        home.write(".gitconfig", "[user]\nname = reader\nemail = reader@example.com\n");
        symlink(BINARY, home.path("bin/zeromind")).unwrap();
        let path = env::var("PATH").unwrap();
        for program in PROGRAMS {
            home.script(program, &format!("PATH='{path}' exec {program} \"$@\""));
        }
        Self { folder: home.path("project"), home }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs the `console` blocks. The `sh` blocks need a network, or never end.
    pub fn follow(&mut self, page: &str) {
        let text = fs::read_to_string(super::checkout().join(page)).unwrap();
        assert!(text.contains("```console"), "{page} has nothing to run");
        let save = Regex::new(r"[Ss]ave this as `(.+)`:\s*$").unwrap();
        let change = Regex::new(r"In `(.+)`, change `(.+)` to `(.+)`").unwrap();
        let (mut paragraph, mut block) = ("", String::new());
        let mut is_console = false;
        for (event, range) in Parser::new(&text).into_offset_iter() {
            match event {
                Event::Start(Tag::Paragraph) => {
                    paragraph = &text[range];
                    if let Some((_, [file, old, new])) =
                        change.captures(paragraph).map(|it| it.extract())
                    {
                        let content = fs::read_to_string(self.folder.join(file)).unwrap();
                        self.saves(file, &content.replace(old, new));
                    }
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    is_console = &*language == "console";
                    block.clear();
                }
                Event::Text(more) => block += &more,
                Event::End(TagEnd::CodeBlock) if is_console => {
                    for step in format!("\n{block}").split("\n$ ").skip(1) {
                        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                        self.types(command, shown);
                    }
                }
                Event::End(TagEnd::CodeBlock) => {
                    if let Some(found) = save.captures(paragraph) {
                        self.saves(&found[1], &block);
                    }
                }
                _ => {}
            }
        }
    }

    /// In `shown`, `…` stands for any text.
    #[track_caller]
    pub fn types(&mut self, command: &str, shown: &str) {
        let mut shell = self.home.command("/bin/sh");
        shell.current_dir(&self.folder).args(["-c", &format!("{{ {command}\n}} 2>&1; pwd >&2")]);
        let ran = shell.run();
        self.folder = ran.stderr.trim_end().into();
        let pattern = regex::escape(shown.trim()).replace('…', ".*");
        let fits = Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(ran.stdout.trim());
        assert!(fits, "`{command}` should print\n{shown}\nbut printed\n{}", ran.stdout);
    }

    fn saves(&self, file: &str, content: &str) {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}
