//! The shell's own builtins, such as `cd` and `printf`. They are bashkit's, and parse their own
//! options; here their arguments are changed to a form that it gets right.

use super::escape::expand_high_bytes;
use super::options::ParsedOptions;
use super::pattern::pattern;

const NAMES: &str = ". : [ alias bash break builtin cd command continue declare echo eval exec \
    exit export false getopts let local mapfile popd printf pushd pwd read readarray readonly \
    return set sh shift shopt source test trap true type typeset unalias unset wait";
/// No file can have this name, which has a control character.
const NO_FILE: &str = "/\u{7f}";
const MAX_PRINTF_WIDTH: f64 = 10_000.0;
const SHELL_OPTIONS: &str = "+ c e u x n o= l|login";

pub fn exists(name: &str) -> bool {
    NAMES.split(' ').any(|builtin| builtin == name)
}

pub fn adjust(name: &str, mut args: Vec<String>) -> Result<Vec<String>, String> {
    match name {
        "echo" => adjust_echo(&mut args),
        "printf" => adjust_printf(&mut args)?,
        "read" => drop(ParsedOptions::parse("+ r s a= d= n= N= p= t= u=", args.clone())?),
        "pwd" => drop(ParsedOptions::parse("L P", args.clone())?),
        "test" | "[" => adjust_test(&mut args),
        "bash" | "sh" => adjust_shell(&mut args)?,
        _ => {}
    }
    Ok(args)
}

/// Whether the command `name` runs a script: one of these builtins, or a file.
pub fn runs_script(name: &str) -> bool {
    matches!(name, "." | "source" | "bash" | "sh" | "eval") || name.contains('/')
}

/// The script that a builtin is given as text.
pub fn inline_script(name: &str, args: &[String]) -> Option<String> {
    match name {
        "eval" => Some(args.join(" ")),
        "trap" => args.iter().find(|arg| *arg != "--").cloned(),
        "bash" | "sh" => {
            let options = ParsedOptions::parse(SHELL_OPTIONS, args.into()).ok()?;
            options.operands.first().filter(|_| options.has("c")).cloned()
        }
        _ => None,
    }
}

/// The file that a builtin is about to run.
pub fn script_file(name: &str, args: &[String]) -> Option<String> {
    if !matches!(name, "." | "source" | "bash" | "sh") {
        return None;
    }
    let options =
        ParsedOptions::parse(SHELL_OPTIONS, args.into()).ok().filter(|it| !it.has("c"))?;
    options.operands.into_iter().next()
}

fn adjust_shell(args: &mut Vec<String>) -> Result<(), String> {
    let options = ParsedOptions::parse(SHELL_OPTIONS, args.clone())?;
    let is_inline = options.has("c");
    if options.operands.is_empty() {
        return Err("a script cannot come from standard input; use -c or a file".into());
    }
    let before = options.given.iter().filter(|(name, _)| *name != "c" && *name != "l");
    let before =
        before.flat_map(|(name, value)| [format!("-{name}")].into_iter().chain(value.clone()));
    *args = before.chain(is_inline.then(|| "-c".into())).chain(options.operands).collect();
    Ok(())
}

fn adjust_echo(args: &mut Vec<String>) {
    let is_option = |arg: &&String| {
        arg.len() > 1
            && arg.strip_prefix('-').is_some_and(|it| it.trim_matches(['n', 'e', 'E']).is_empty())
    };
    let count = args.iter().take_while(is_option).count();
    let letters = args[..count].concat();
    // bashkit would answer these words with its own help.
    if args.iter().any(|arg| arg == "--help" || arg == "--version") {
        match args.split_off(count).join(" ") {
            text if text.contains(' ') => args.push(text),
            word => args.extend(["-e".into(), word.replace('-', r"\x2d")]),
        }
    }
    if letters.rfind('e') > letters.rfind('E') {
        args.iter_mut().for_each(|arg| *arg = expand_high_bytes(arg, "0"));
    }
}

fn adjust_printf(args: &mut [String]) -> Result<(), String> {
    let skipped = if args.first().is_some_and(|arg| arg == "-v") { 2 } else { 0 };
    let mut rest = args.iter_mut().skip(skipped).skip_while(|arg| *arg == "--");
    let Some(format) = rest.next() else { return Ok(()) };
    // bashkit drops `\x00`, and keeps the same byte in octal.
    let parts = format.split(r"\\").map(|part| part.replace(r"\x00", r"\000"));
    *format = expand_high_bytes(&parts.collect::<Vec<_>>().join(r"\134"), "");
    let mut rest: Vec<_> = rest.collect();
    let widths = pattern!(r"%[-+ #0]*\d*\.?(\d{5,}|\*)").captures_iter(format);
    let is_too_wide = |width: &str| width.parse().is_ok_and(|it: f64| it.abs() > MAX_PRINTF_WIDTH);
    for width in widths {
        let digits = width[0].trim_start_matches(['%', '-', '+', ' ', '#']);
        if digits.split('.').any(is_too_wide)
            || (&width[1] == "*" && rest.iter().any(|it| is_too_wide(it)))
        {
            return Err(format!(
                "a width may be {MAX_PRINTF_WIDTH} at most; use head -c COUNT /dev/zero | tr"
            ));
        }
    }
    if format.contains("%b") {
        let expands_all = format.matches('%').count() == format.matches("%b").count();
        for arg in &mut rest {
            let expanded = expand_high_bytes(arg, "0");
            if expanded != **arg && !expands_all {
                return Err("%b cannot take a byte above 127 here; give it its own printf".into());
            }
            **arg = expanded;
        }
    }
    Ok(())
}

/// bashkit takes an empty path for the working folder.
fn adjust_test(args: &mut [String]) {
    for at in 1..args.len() {
        if args[at].is_empty() && ["-d", "-e", "-r", "-s", "-w", "-x"].contains(&&*args[at - 1]) {
            args[at] = NO_FILE.into();
        }
    }
}
