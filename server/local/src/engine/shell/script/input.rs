//! Which commands read the standard input that they inherit.
//!
//! In bashkit only `read` uses that input up. After any other reader, the next would get it again.

use std::collections::HashMap;

use bashkit::parser::{Command, CompoundCommand, Redirect, RedirectKind, WordPart};

use super::walk::{UNKNOWN, commands_in, name_and_args, redirects_of, text, words_of};
use crate::engine::shell::builtins;

/// Whether a command reads standard input when it has these arguments. `None` if there is no such command.
pub type ReadsInput = fn(&str, Vec<String>) -> Option<bool>;

/// Each takes more of the input than the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Reading {
    #[default]
    Nothing,
    /// It runs a script or a command that is not known yet.
    Perhaps,
    Line,
    Rest,
}

pub struct Readers {
    reads_input: ReadsInput,
    functions: HashMap<String, Reading>,
    pub reads_twice: bool,
    /// The arguments of each `rg` that has a pipe or a file as its input.
    pub fed_searches: Vec<Vec<String>>,
}

impl Readers {
    pub fn new(reads_input: ReadsInput) -> Self {
        Self {
            reads_input,
            functions: HashMap::new(),
            reads_twice: false,
            fed_searches: Vec::new(),
        }
    }

    pub fn of_all<'a>(&mut self, commands: impl IntoIterator<Item = &'a Command>) -> Reading {
        let in_turn = |before, command| {
            let next = self.of(command, false);
            self.then(before, next)
        };
        commands.into_iter().fold(Reading::Nothing, in_turn)
    }

    fn then(&mut self, before: Reading, next: Reading) -> Reading {
        self.reads_twice |= before == Reading::Rest && next >= Reading::Line;
        before.max(next)
    }

    fn of(&mut self, command: &Command, is_piped_into: bool) -> Reading {
        let substituted = words_of(command).into_iter().flat_map(|word| &word.parts).flat_map(
            |part| match part {
                WordPart::CommandSubstitution(inner)
                | WordPart::ProcessSubstitution { commands: inner, is_input: true } => &inner[..],
                _ => &[],
            },
        );
        let in_words = self.of_all(substituted);
        let input = redirects_of(command).iter().rfind(|redirect| is_input(redirect));
        let has_own_input = input.is_some_and(|input| text(&input.target) != "/dev/stdin");
        let own = match name_and_args(command) {
            Some((name, _)) if name.is_empty() && input.is_some() => Reading::Rest,
            Some((name, args)) => {
                if name == "rg" && (is_piped_into || has_own_input) {
                    self.fed_searches.push(args.clone());
                }
                self.of_simple(&name, args)
            }
            None => self.of_compound(command),
        };
        self.then(in_words, if has_own_input { Reading::Nothing } else { own })
    }

    fn of_compound(&mut self, command: &Command) -> Reading {
        use CompoundCommand::*;
        match command {
            Command::Pipeline(pipeline) => {
                let stages = pipeline.commands.iter().enumerate();
                let readings =
                    Vec::from_iter(stages.map(|(place, stage)| self.of(stage, place > 0)));
                readings.first().copied().unwrap_or_default()
            }
            Command::Function(function) => {
                let reading = self.of(&function.body, false);
                self.functions.insert(function.name.clone(), reading);
                Reading::Nothing
            }
            Command::Compound(If(choice), _) => {
                let tests = choice.elif_branches.iter().flat_map(|(test, _)| test);
                let in_tests = self.of_all(choice.condition.iter().chain(tests));
                let others = choice.elif_branches.iter().map(|(_, body)| body);
                let bodies = others.chain([&choice.then_branch]).chain(&choice.else_branch);
                let in_bodies = bodies.map(|body| self.of_all(body)).max();
                self.then(in_tests, in_bodies.unwrap_or_default())
            }
            Command::Compound(Case(case), _) => {
                case.cases.iter().map(|item| self.of_all(&item.commands)).max().unwrap_or_default()
            }
            Command::Compound(For(_) | ArithmeticFor(_) | While(_) | Until(_), _) => {
                let each_time = self.of_all(commands_in(command));
                self.then(each_time, each_time)
            }
            _ => self.of_all(commands_in(command)),
        }
    }

    fn of_simple(&mut self, name: &str, args: Vec<String>) -> Reading {
        if let Some(reading) = self.functions.get(name) {
            return *reading;
        }
        let inline =
            builtins::inline_script(name, &args).filter(|script| !script.contains(UNKNOWN));
        match (name, inline) {
            ("trap", _) => Reading::Nothing,
            (_, Some(script)) => self.of_all(&super::parse(&script)),
            ("read" | "mapfile" | "readarray", _)
                if args.iter().any(|arg| arg.starts_with("-u")) =>
            {
                Reading::Nothing
            }
            ("read", _) => Reading::Line,
            ("mapfile" | "readarray", _) => Reading::Rest,
            ("command" | "timeout" | "env" | "exec", _) => {
                let is_command = |word: &str| (self.reads_input)(word, Vec::new()).is_some();
                let known =
                    args.iter().position(|arg| is_command(arg) || builtins::runs_script(arg));
                known
                    .map_or(Reading::Nothing, |at| self.of_simple(&args[at], args[at + 1..].into()))
            }
            _ if builtins::runs_script(name) || name.contains(UNKNOWN) => Reading::Perhaps,
            _ => match (self.reads_input)(name, args) {
                // With no input it searches the working folder.
                Some(true) if name == "rg" => Reading::Perhaps,
                Some(true) => Reading::Rest,
                _ => Reading::Nothing,
            },
        }
    }
}

fn is_input(redirect: &Redirect) -> bool {
    use RedirectKind::*;
    redirect.fd.unwrap_or(0) == 0
        && matches!(
            redirect.kind,
            Input | HereDoc | HereDocStrip | HereString | DupInput | ReadWrite
        )
}
