//! Every command that is not a builtin of the shell, with the options that it may be given.
//!
//! Where bashkit's command is right, it is run in a nested interpreter, so that we can choose how
//! it sees content and inspect its result. The others are our own.

mod archive;
mod awk;
mod bundled;
mod bytes;
mod diff;
mod files;
mod find;
mod glob;
mod grep;
mod gzip;
mod listing;
mod rg;
mod sed;
mod tar;
mod text;
mod tr;
mod xargs;
mod zip;

use std::io;

use self::bundled::{on_bytes, on_each_file, on_raw};
use super::{invocation::Invocation, options::ParsedOptions};
use crate::engine::zm;

pub type Implementation = fn(&mut Invocation) -> io::Result<()>;

pub struct Utility {
    pub name: &'static str,
    /// In the notation of `options`.
    options: &'static str,
    /// Without one, bashkit's command runs in the calling interpreter.
    pub run: Option<Implementation>,
}

const fn command(name: &'static str, run: Implementation, options: &'static str) -> Utility {
    Utility { name, options, run: Some(run) }
}

/// For a command that takes no file and has no limit, or that runs another command.
const fn unchanged(name: &'static str, options: &'static str) -> Utility {
    Utility { name, options, run: None }
}

const CHECKSUM: &str = "c|check";
const GREP: &str = "E|extended-regexp F|fixed-strings P|perl-regexp e|regexp= f|file= \
    i|ignore-case v|invert-match w|word-regexp x|line-regexp c|count l|files-with-matches \
    L|files-without-match m|max-count= o|only-matching q|quiet|silent s|no-messages n|line-number \
    H|with-filename h|no-filename A|after-context= B|before-context= C|#|context= r|R|recursive \
    include= exclude= exclude-dir= a|text I Z|null color|colour? ~line-buffered";
const GZIP: &str = "c|stdout d|decompress k|keep f|force t|test 1|fast 9|best ~n|no-name";
const HEAD: &str = "n|#|lines= c|bytes= q|quiet v|verbose";

#[rustfmt::skip]
pub const COMMANDS: &[Utility] = &[
    command("awk", awk::run, "+ F= v= f="),
    command("base64", on_raw, "d|decode w|wrap="),
    unchanged("basename", "a|multiple s|suffix="),
    command("cat", bytes::cat, "n|number b|number-nonblank s|squeeze-blank A|show-all v E T e"),
    command("chmod", files::chmod, "~R|recursive"),
    command("cmp", bytes::cmp, "s|silent|quiet"),
    command("comm", text::comm, "1 2 3"),
    command("cp", files::cp, "r|R|recursive a|archive p f|force i|interactive n|no-clobber \
        u|update v|verbose t|target-directory= T|no-target-directory"),
    command("cut", text::cut, "c|b|characters|bytes= f|fields= d|delimiter= s|only-delimited \
        complement output-delimiter="),
    command("date", bundled::date, "u|utc d|date= r|reference= iso-8601|I? R"),
    command("dd", bytes::dd, ""),
    command("diff", diff::run, "u U|unified= q|brief r|recursive N|new-file s i|ignore-case \
        w|ignore-all-space b|ignore-space-change strip-trailing-cr a|text x|exclude="),
    unchanged("dirname", ""),
    command("du", listing::du, "s|summarize a|all b|bytes h|human-readable k c|total d|max-depth="),
    command("egrep", grep::run, GREP),
    unchanged("env", "+ i|ignore-environment u|unset="),
    command("expr", text::expr, "*"),
    command("fgrep", grep::run, GREP),
    command("find", find::run, "*"),
    command("fold", on_bytes, "w|width= s|spaces"),
    command("grep", grep::run, GREP),
    command("gunzip", gzip::run, GZIP),
    command("gzip", gzip::run, GZIP),
    command("head", bytes::head, HEAD),
    command("ls", listing::ls, "1 a|all A|almost-all l h|human-readable d|directory R|recursive \
        r|reverse S t p F"),
    command("md5sum", on_each_file, CHECKSUM),
    command("mkdir", files::mkdir, "p|parents"),
    command("mktemp", on_raw, "d|directory p= t suffix="),
    command("mv", files::mv, "f|force i|interactive n|no-clobber u|update v|verbose \
        t|target-directory= T|no-target-directory"),
    command("nl", text::nl, "b= n= w= s= v="),
    command("od", on_raw, "A= t= c x b N= j= v w="),
    command("paste", on_bytes, "d|delimiters= s|serial"),
    unchanged("printenv", ""),
    command("readlink", listing::realpath, "f"),
    command("realpath", listing::realpath, "e m relative-to="),
    command("rev", text::rev, ""),
    command("rg", rg::run, rg::OPTIONS),
    command("rm", files::rm, "r|R|recursive f|force d|dir v|verbose"),
    command("rmdir", files::rmdir, "p|parents"),
    command("sed", sed::run, "n|quiet|silent e|expression= f|file= E|r|regexp-extended \
        in-place|i? s|separate z|null-data"),
    command("seq", text::seq, "*"),
    command("sha1sum", on_each_file, CHECKSUM),
    command("sha256sum", on_each_file, CHECKSUM),
    command("sha512sum", on_each_file, CHECKSUM),
    unchanged("sleep", ""),
    command("sort", on_bytes, "n|numeric-sort g h|human-numeric-sort V|version-sort r|reverse \
        u|unique f|ignore-case b s|stable k|key= t|field-separator= o|output= c|check z"),
    command("split", bytes::split, "l|lines= b|bytes= d a|suffix-length= additional-suffix="),
    command("stat", listing::stat, "c|format="),
    command("tac", on_bytes, ""),
    command("tail", bytes::tail, HEAD),
    command("tar", tar::run, "c|create x|extract t|list f|file= z|gzip v|verbose C|directory= \
        O|to-stdout exclude= strip-components="),
    command("tee", bytes::tee, "a|append"),
    unchanged("timeout", "+"),
    command("touch", bundled::touch, "c|no-create d|date= t= r|reference="),
    command("tr", tr::run, "+ d|delete s|squeeze-repeats c|C|complement"),
    command("truncate", bytes::truncate, "s|size="),
    command("uniq", on_bytes, "c|count d|repeated u|unique i|ignore-case f= s= w="),
    command("unzip", zip::unzip, "q o n j l p d="),
    command("wc", text::wc, "l|lines w|words c|bytes m|chars"),
    unchanged("which", ""),
    command("xargs", xargs::run, "+ 0|null n|max-args= I= d|delimiter= L= r|no-run-if-empty \
        ~P|max-procs="),
    command("xxd", bytes::xxd, "p r l= s= c= g="),
    command("zcat", gzip::run, ""),
    command("zip", zip::zip, "r q j x= ~9"),
    command("zm", zm, "*"),
];

impl Utility {
    pub fn parse(&self, args: Vec<String>) -> Result<ParsedOptions, String> {
        ParsedOptions::parse(
            self.options,
            if self.name == "tar" { tar::with_dashes(args) } else { args },
        )
    }

    /// Whether it reads standard input when it has these arguments.
    fn reads_input(&self, args: Vec<String>) -> bool {
        const FILTERS: &str = "base64 cat cut fold gunzip gzip head md5sum nl od paste rev sha1sum \
            sha256sum sha512sum sort split tac tail uniq wc xxd zcat";
        let names_input = args.iter().any(|arg| arg.contains("/dev/stdin"));
        let Ok(options) = self.parse(args) else { return false };
        let has_script_operand = !options.has("e") && !options.has("f");
        let files = options.operands.get(usize::from(has_script_operand)..).unwrap_or_default();
        let is_given_none = match self.name {
            "tee" | "tr" | "xargs" => return true,
            "dd" => return options.operands.iter().all(|operand| !operand.starts_with("if=")),
            "tar" => return !options.has("c") && options.value("f").is_none_or(|file| file == "-"),
            "awk" => {
                let program = options.operands.first().filter(|_| has_script_operand);
                awk::reads_input(program.map(String::as_str), files)
            }
            "grep" | "egrep" | "fgrep" => files.is_empty() && !options.has("r"),
            "rg" | "sed" => files.is_empty() && !options.has("files"),
            "cmp" | "comm" | "diff" => false,
            name if FILTERS.split_whitespace().any(|filter| filter == name) => {
                options.operands.is_empty()
            }
            _ => return names_input,
        };
        is_given_none
            || names_input
            || options
                .values("f")
                .chain(options.operands.iter().map(String::as_str))
                .any(|name| name == "-")
    }
}

pub fn find(name: &str) -> Option<&'static Utility> {
    COMMANDS.iter().find(|utility| utility.name == name)
}

/// Whether a command reads standard input when it has these arguments. `None` if there is no such command.
pub fn reads_input(name: &str, args: Vec<String>) -> Option<bool> {
    Some(find(name)?.reads_input(args))
}

pub fn not_found(name: &str) -> String {
    let advice = match name {
        "bc" => "use $((…)) or awk",
        "git" => "use zm",
        "join" => "use awk",
        "jq" | "node" | "perl" | "python" | "python3" => "use Luau",
        "ln" => "a world has no links, so use cp",
        "patch" => "use edit_file",
        "tree" => "use find",
        "yes" => "use seq COUNT | sed 's/.*/TEXT/'",
        _ => {
            let names: Vec<_> = COMMANDS.iter().map(|utility| utility.name).collect();
            &format!("besides bash's builtins, the commands are: {}", names.join(" "))
        }
    };
    format!("{name}: command not found; {advice}")
}

/// `zm` works on the store, so it gets the world with all of the shell's writes in it.
fn zm(call: &mut Invocation) -> io::Result<()> {
    call.printed = zm::run(call.disk.world()?, call.cwd, &call.options.operands);
    Ok(())
}
