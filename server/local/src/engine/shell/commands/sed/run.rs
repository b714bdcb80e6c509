//! Runs a sed script on lines. An error says why it is refused.

use std::{collections::VecDeque, time::Instant};

use super::replacement::characters;
use super::script::{Action, LineAddress, Pattern, SedScript, Statement, Substitution};
use crate::engine::matcher::Matcher;
use crate::engine::shell::invocation::Invocation;
use crate::store::files::MAX_FILE_BYTES;

type Ran<T = ()> = Result<T, String>;

#[derive(Clone)]
struct Line {
    text: Vec<u8>,
    /// False for the last line of a file that does not end in a line break.
    is_ended: bool,
}

#[derive(Default)]
pub struct Stream {
    pub bytes: Vec<u8>,
    /// The line break that the last line lacked. It is added only if more follows.
    owed: Option<u8>,
}

impl Stream {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend(self.owed.take());
        self.bytes.extend(bytes);
    }

    fn write_line(&mut self, text: &[u8], is_ended: bool, separator: u8) {
        self.write(text);
        if is_ended { self.bytes.push(separator) } else { self.owed = Some(separator) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum RangeState {
    Waiting,
    /// With the number of its last line, if that is known.
    Active(Option<usize>),
    Over,
}

/// How one run of the script ends.
enum Ending {
    Print,
    Delete,
    /// `D`, which starts again on what is left of the line.
    Restart,
}

pub struct Editor<'a> {
    script: &'a SedScript,
    is_quiet: bool,
    is_bytewise: bool,
    is_in_place: bool,
    separator: u8,
    deadline: Instant,
    /// Each with how much of it `R` has read.
    read_files: Vec<(Vec<u8>, usize)>,
    pub written_files: Vec<Stream>,
    /// Set once the script has quit.
    pub exit_status: Option<i32>,
    /// Each input's name, and what is left of it. None is empty.
    inputs: VecDeque<(&'a str, &'a [u8])>,
    input_name: &'a str,
    number: usize,
    line: Line,
    held: Line,
    /// What `a`, `r` and `R` have put after the line.
    appended: Option<Vec<u8>>,
    ranges: Vec<RangeState>,
    last_pattern: Option<&'a Matcher>,
    has_replaced: bool,
}

impl<'a> Editor<'a> {
    pub fn new(script: &'a SedScript, call: &Invocation, read_files: Vec<Vec<u8>>) -> Self {
        let empty = Line { text: Vec::new(), is_ended: true };
        Self {
            script,
            is_quiet: script.is_quiet || call.options.has("n"),
            is_bytewise: call.is_in_c_locale(),
            is_in_place: call.options.has("in-place"),
            separator: if call.options.has("z") { 0 } else { b'\n' },
            deadline: call.deadline,
            read_files: read_files.into_iter().map(|content| (content, 0)).collect(),
            written_files: script.written_files.iter().map(|_| Stream::default()).collect(),
            exit_status: None,
            inputs: VecDeque::new(),
            input_name: "",
            number: 0,
            line: empty.clone(),
            held: empty,
            appended: None,
            ranges: Vec::new(),
            last_pattern: None,
            has_replaced: false,
        }
    }

    /// Edits `inputs` as one text.
    pub fn edit(&mut self, inputs: &'a [(String, Vec<u8>)], output: &mut Stream) -> Ran {
        let filled = inputs.iter().filter(|(_, content)| !content.is_empty());
        self.inputs = filled.map(|(name, content)| (name.as_str(), &content[..])).collect();
        let start = |statement: &Statement| match statement.first {
            Some(LineAddress::Line(0)) => RangeState::Active(None),
            _ => RangeState::Waiting,
        };
        (self.number, self.ranges) = (0, self.script.statements.iter().map(start).collect());
        self.held.text.clear();
        self.read_files.iter_mut().for_each(|(_, read)| *read = 0);
        let mut ending = Ending::Print;
        while self.exit_status.is_none()
            && (matches!(ending, Ending::Restart) || self.read_line(false, output))
        {
            ending = self.run_script(output)?;
            if matches!(ending, Ending::Print) && !self.is_quiet {
                self.print(output);
            }
        }
        self.write_appended(output);
        Ok(())
    }

    /// False at the end of the input.
    fn read_line(&mut self, keeps_line: bool, output: &mut Stream) -> bool {
        self.write_appended(output);
        let Some((name, rest)) = self.inputs.pop_front() else { return false };
        let end = memchr::memchr(self.separator, rest);
        if keeps_line {
            self.line.text.push(self.separator)
        } else {
            self.line.text.clear()
        }
        self.line.text.extend(&rest[..end.unwrap_or(rest.len())]);
        self.line.is_ended = end.is_some();
        if let Some(end) = end.filter(|end| end + 1 < rest.len()) {
            self.inputs.push_front((name, &rest[end + 1..]));
        }
        (self.input_name, self.number, self.has_replaced) = (name, self.number + 1, false);
        true
    }

    fn print(&self, output: &mut Stream) {
        output.write_line(&self.line.text, self.line.is_ended, self.separator);
    }

    fn write_appended(&mut self, output: &mut Stream) {
        self.appended.take().inspect(|text| output.write(text));
    }

    fn run_script(&mut self, output: &mut Stream) -> Ran<Ending> {
        let (script, mut next) = (self.script, 0);
        while let Some(statement) = script.statements.get(next) {
            let place = next;
            next += 1;
            if self.selects(statement, place)? == statement.is_negated {
                if let Action::Block(end) = statement.action {
                    next = end;
                }
                continue;
            }
            match &statement.action {
                Action::Block(_) => {}
                Action::Substitute(substitution) => self.substitute(substitution, output)?,
                Action::Translate(table) => {
                    let old = characters(&self.line.text, self.is_bytewise);
                    let new = old.flat_map(|old| table.get(old).map_or(old, Vec::as_slice));
                    self.line.text = new.copied().collect();
                }
                Action::Text('a', text) => self.appended.get_or_insert_default().extend(text),
                Action::Text(letter, text) => {
                    let is_in_range = matches!(self.ranges[place], RangeState::Active(_));
                    if let Some((_, text)) =
                        text.split_last().filter(|_| *letter == 'i' || !is_in_range)
                    {
                        output.write_line(text, true, self.separator);
                    }
                    if *letter == 'c' {
                        return Ok(Ending::Delete);
                    }
                }
                Action::Branch(letter, label) => {
                    if *letter == 'b' || std::mem::take(&mut self.has_replaced) == (*letter == 't')
                    {
                        self.check_limits(output)?;
                        next = script.labels.get(label).copied().unwrap_or(usize::MAX);
                    }
                }
                Action::File(letter, file) => self.use_file(*letter, *file, output),
                Action::Counted('l', width) => output.write(&spelled_out(&self.line.text, *width)),
                Action::Counted(letter, status) => {
                    self.exit_status = Some((status.unwrap_or(0) % 256) as i32);
                    if *letter == 'Q' {
                        self.appended = None;
                        return Ok(Ending::Delete);
                    }
                    self.appended.get_or_insert_default();
                    break;
                }
                Action::Plain(letter) => {
                    if let Some(ending) = self.run_plain(*letter, output) {
                        return self.check_limits(output).map(|()| ending);
                    }
                }
            }
        }
        self.check_limits(output).map(|()| Ending::Print)
    }

    fn check_limits(&self, output: &Stream) -> Ran {
        if self.line.text.len().max(output.bytes.len()) > MAX_FILE_BYTES {
            return Err(format!(
                "its text is over {} MiB; do the work in parts",
                MAX_FILE_BYTES >> 20
            ));
        }
        if Instant::now() > self.deadline {
            return Err("the time limit is up; look for a loop that does not end".into());
        }
        Ok(())
    }

    fn run_plain(&mut self, letter: char, output: &mut Stream) -> Option<Ending> {
        let separator = self.separator;
        let join = |to: &mut Line, from: &Line| {
            to.text.extend([separator].iter().chain(&from.text));
            to.is_ended = from.is_ended;
        };
        match letter {
            '=' => output.write_line(self.number.to_string().as_bytes(), true, separator),
            'F' => output.write_line(self.input_name.as_bytes(), true, separator),
            'd' => return Some(Ending::Delete),
            'D' => {
                let Some(end) = memchr::memchr(separator, &self.line.text) else {
                    return Some(Ending::Delete);
                };
                self.line.text.drain(..=end);
                return Some(Ending::Restart);
            }
            'g' => self.line = self.held.clone(),
            'G' => join(&mut self.line, &self.held),
            'h' => self.held = self.line.clone(),
            'H' => join(&mut self.held, &self.line),
            'x' => std::mem::swap(&mut self.line, &mut self.held),
            'z' => self.line.text.clear(),
            'n' | 'N' if self.inputs.is_empty() => return Some(Ending::Print),
            'n' | 'N' => {
                if letter == 'n' && !self.is_quiet {
                    self.print(output);
                }
                self.read_line(letter == 'N', output);
            }
            'P' => write_first_line(&self.line, separator, output),
            _ => self.print(output),
        }
        None
    }

    fn use_file(&mut self, letter: char, file: usize, output: &mut Stream) {
        if letter == 'w' || letter == 'W' {
            let is_output = self.script.written_files[file] == "/dev/stdout" && !self.is_in_place;
            let stream = if is_output { output } else { &mut self.written_files[file] };
            return match letter {
                'w' => stream.write_line(&self.line.text, self.line.is_ended, self.separator),
                _ => write_first_line(&self.line, self.separator, stream),
            };
        }
        let (content, read) = &mut self.read_files[file];
        let is_used_up = letter == 'R' || self.script.read_files[file] == "/dev/stdin";
        let rest = &content[if is_used_up { *read } else { 0 }..];
        let end = memchr::memchr(self.separator, rest).filter(|_| letter == 'R');
        let taken = &rest[..end.map_or(rest.len(), |end| end + 1)];
        *read += if is_used_up { taken.len() } else { 0 };
        if letter == 'r' || !taken.is_empty() {
            self.appended.get_or_insert_default().extend(taken);
        }
    }

    fn matcher(&mut self, pattern: &'a Pattern) -> Ran<&'a Matcher> {
        self.last_pattern = pattern.as_deref().or(self.last_pattern);
        self.last_pattern.ok_or("an empty pattern follows no other; write it out".into())
    }

    fn is_at(&mut self, address: &'a LineAddress) -> Ran<bool> {
        Ok(match address {
            LineAddress::Line(line) => self.number == *line,
            LineAddress::LastLine => self.inputs.is_empty(),
            LineAddress::Matching(pattern) => self.matcher(pattern)?.is_match(&self.line.text)?,
            LineAddress::Every(first, step) => {
                self.number.checked_sub(*first).is_some_and(|further| further % step == 0)
            }
            LineAddress::Further(_) | LineAddress::UpToMultiple(_) => false,
        })
    }

    fn selects(&mut self, statement: &'a Statement, place: usize) -> Ran<bool> {
        let (first, last, number) = match (&statement.first, &statement.last) {
            (None, _) => return Ok(true),
            (Some(only), None) => return self.is_at(only),
            (Some(first), Some(last)) => (first, last, self.number),
        };
        let is_starting = !matches!(self.ranges[place], RangeState::Active(_));
        let starts_here = match first {
            _ if !is_starting => false,
            // Its first line may have been skipped, as by `n`.
            LineAddress::Line(line) => self.ranges[place] == RangeState::Waiting && number >= *line,
            _ => self.is_at(first)?,
        };
        let last_line = match (self.ranges[place], last) {
            (RangeState::Active(last_line), _) => last_line,
            _ if !starts_here => return Ok(false),
            (_, LineAddress::Line(line)) => Some(*line),
            (_, LineAddress::Further(count)) => Some(number.saturating_add(*count)),
            (_, LineAddress::UpToMultiple(multiple)) => {
                // GNU sed goes on to the next multiple even where this line is one.
                Some(number.saturating_add(1).checked_next_multiple_of(*multiple).unwrap_or(number))
            }
            _ => None,
        };
        let is_over = match last_line {
            Some(last_line) => number >= last_line,
            None if is_starting && matches!(last, LineAddress::Matching(_)) => false,
            None => self.is_at(last)?,
        };
        self.ranges[place] = if is_over { RangeState::Over } else { RangeState::Active(last_line) };
        let is_past = matches!(last, LineAddress::Line(line) if number > *line);
        Ok(!is_past || (is_starting && self.is_at(first)?))
    }

    fn substitute(&mut self, substitution: &'a Substitution, output: &mut Stream) -> Ran {
        let Substitution { replacement, occurrence, .. } = substitution;
        let (matcher, text) = (self.matcher(&substitution.pattern)?, &self.line.text);
        let (mut edited, mut copied, mut from) = (Vec::new(), 0, 0);
        let (mut count, mut last_end) = (0, None);
        while from <= text.len()
            && (count < *occurrence || substitution.is_global)
            && edited.len() <= MAX_FILE_BYTES
            && let Some(groups) = matcher.find(text, from)?
        {
            let place = groups[0].clone().unwrap_or_default();
            let next_character = || characters(&text[place.end..], self.is_bytewise).next();
            from = place.end
                + if place.is_empty() { next_character().map_or(1, <[_]>::len) } else { 0 };
            // An empty match right after another does not count.
            if place.is_empty() && last_end == Some(place.end) {
                continue;
            }
            (count, last_end) = (count + 1, Some(place.end));
            if count >= *occurrence {
                edited.extend(&text[copied..place.start]);
                replacement.expand(text, &groups, self.is_bytewise, &mut edited);
                copied = place.end;
            }
        }
        if count < *occurrence {
            return Ok(());
        }
        edited.extend(&text[copied..]);
        (self.line.text, self.has_replaced) = (edited, true);
        self.check_limits(output)?;
        if substitution.prints {
            self.print(output);
        }
        substitution.written_file.inspect(|file| self.use_file('w', *file, output));
        Ok(())
    }
}

fn write_first_line(line: &Line, separator: u8, output: &mut Stream) {
    let end = memchr::memchr(separator, &line.text);
    let first = &line.text[..end.unwrap_or(line.text.len())];
    output.write_line(first, end.is_some() || line.is_ended, separator);
}

/// A line as `l` shows it. A width of 0 wraps nothing.
fn spelled_out(text: &[u8], width: Option<usize>) -> Vec<u8> {
    let (mut shown, mut column, width) = (String::new(), 0, width.unwrap_or(70));
    for byte in text {
        let piece = match byte {
            b'\\' => r"\\".into(),
            7..=13 => format!(r"\{}", &"abtnvfr"[usize::from(byte - 7)..][..1]),
            b' '..=b'~' => char::from(*byte).to_string(),
            _ => format!(r"\{byte:03o}"),
        };
        if width > 0 && column + piece.len() >= width {
            (shown, column) = (shown + "\\\n", 0);
        }
        column += piece.len();
        shown += &piece;
    }
    (shown + "$\n").into()
}
