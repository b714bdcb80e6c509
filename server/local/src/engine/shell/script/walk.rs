//! Visits every command and word of a parsed script.

use bashkit::parser::{
    AssignmentValue, Command, CompoundCommand, ParameterOp, Parser, Redirect, SimpleCommand, Word,
    WordPart,
};

/// Stands for an expansion in the `text` of a word.
pub const UNKNOWN: char = '\u{fffc}';

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Command(&'a Command),
    Word(&'a Word),
}

/// Gives `node` to `see`, and then all that is inside it.
pub fn visit(node: Node, see: &mut dyn FnMut(Node)) {
    see(node);
    match node {
        Node::Command(command) => {
            words_of(command).into_iter().for_each(|word| visit(Node::Word(word), see));
            commands_in(command).into_iter().for_each(|inner| visit(Node::Command(inner), see));
            if let Command::Compound(CompoundCommand::Arithmetic(text), _) = command {
                visit_text(text, see);
            }
        }
        Node::Word(word) => word.parts.iter().for_each(|part| visit_part(part, see)),
    }
}

fn visit_part(part: &WordPart, see: &mut dyn FnMut(Node)) {
    match part {
        WordPart::CommandSubstitution(commands)
        | WordPart::ProcessSubstitution { commands, .. } => {
            commands.iter().for_each(|command| visit(Node::Command(command), see))
        }
        WordPart::CompoundAssignment { elements, .. } => {
            elements.iter().for_each(|word| visit(Node::Word(word), see))
        }
        WordPart::ParameterExpansion {
            operator:
                ParameterOp::ReplaceFirst { pattern, replacement }
                | ParameterOp::ReplaceAll { pattern, replacement },
            ..
        } => [pattern, replacement].into_iter().for_each(|text| visit_text(text, see)),
        WordPart::ParameterExpansion { operand: text, .. }
        | WordPart::IndirectExpansion { operand: text, .. }
        | WordPart::ArithmeticExpansion(text) => visit_text(text, see),
        _ => {}
    }
}

/// The parser leaves some expansions as text, until they are run.
fn visit_text(text: &str, see: &mut dyn FnMut(Node)) {
    if text.contains(['$', '`']) {
        visit(Node::Word(&Parser::parse_word_string(text)), see);
    }
}

pub fn redirects_of(command: &Command) -> &[Redirect] {
    match command {
        Command::Simple(SimpleCommand { redirects, .. }) | Command::Compound(_, redirects) => {
            redirects
        }
        _ => &[],
    }
}

/// A command's own words, without those of the commands in it.
pub fn words_of(command: &Command) -> Vec<&Word> {
    let mut words: Vec<_> = match command {
        Command::Simple(SimpleCommand { name, args, assignments, .. }) => {
            let values = assignments.iter().flat_map(|assignment| match &assignment.value {
                AssignmentValue::Scalar(word) => std::slice::from_ref(word),
                AssignmentValue::Array(words) => words,
            });
            values.chain([name]).chain(args).collect()
        }
        Command::Compound(CompoundCommand::For(each), _) => each.words.iter().flatten().collect(),
        Command::Compound(CompoundCommand::Select(menu), _) => menu.words.iter().collect(),
        Command::Compound(CompoundCommand::Conditional(words), _) => words.iter().collect(),
        Command::Compound(CompoundCommand::Case(case), _) => {
            case.cases.iter().flat_map(|item| &item.patterns).chain([&case.word]).collect()
        }
        _ => Vec::new(),
    };
    words.extend(redirects_of(command).iter().map(|redirect| &redirect.target));
    words
}

/// The commands directly inside one, in the order in which they are written.
pub fn commands_in(command: &Command) -> Vec<&Command> {
    use CompoundCommand::*;
    match command {
        Command::Simple(_) => Vec::new(),
        Command::Pipeline(pipeline) => pipeline.commands.iter().collect(),
        Command::List(list) => {
            [&*list.first].into_iter().chain(list.rest.iter().map(|(_, next)| next)).collect()
        }
        Command::Function(function) => vec![&function.body],
        Command::Compound(compound, _) => match compound {
            If(choice) => {
                let others = choice.elif_branches.iter().flat_map(|(test, body)| [test, body]);
                let parts = [&choice.condition, &choice.then_branch].into_iter().chain(others);
                parts.chain(&choice.else_branch).flatten().collect()
            }
            For(each) => each.body.iter().collect(),
            ArithmeticFor(each) => each.body.iter().collect(),
            Select(menu) => menu.body.iter().collect(),
            While(repeat) => repeat.condition.iter().chain(&repeat.body).collect(),
            Until(repeat) => repeat.condition.iter().chain(&repeat.body).collect(),
            Case(case) => case.cases.iter().flat_map(|item| &item.commands).collect(),
            Subshell(commands) | BraceGroup(commands) => commands.iter().collect(),
            Time(timed) => timed.command.as_deref().into_iter().collect(),
            Coproc(coprocess) => vec![&coprocess.body],
            Arithmetic(_) | Conditional(_) => Vec::new(),
        },
    }
}

/// What is known of a word before it is expanded.
pub fn text(word: &Word) -> String {
    let text_of = |part: &WordPart| match part {
        WordPart::Literal(text) => text.clone(),
        _ => UNKNOWN.into(),
    };
    word.parts.iter().map(text_of).collect()
}

/// The `text` of a simple command's name, and of its arguments.
pub fn name_and_args(command: &Command) -> Option<(String, Vec<String>)> {
    let Command::Simple(simple) = command else { return None };
    Some((text(&simple.name), simple.args.iter().map(text).collect()))
}
