//! What the shell does in a world, and where it refuses. `tests/interop/shell.test.js` compares it
//! with real bash.

use std::io::Write;

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde_json::{Value, json};

use super::{World, fresh};
use crate::support::local::text;

impl World {
    async fn bash(&mut self, command: &str) -> Value {
        self.call("bash", json!({"command": command})).await
    }

    /// Expects the whole call to end, even from inside `$(…)` and a pipeline.
    async fn sh_refuses(&mut self, command: &str, cause: &str) {
        let script = format!("echo before; x=$({command} | cat); echo after; touch after");
        let reply = self.bash(&script).await;
        let stderr = text(&reply["stderr"]);
        assert_eq!(reply["exit_code"], 2, "{command}: {reply}");
        assert!(stderr.contains("bash: refused: ") && stderr.contains(cause), "{command}: {reply}");
        assert!(!text(&reply["stdout"]).contains("after"), "{command}: {reply}");
        self.sh("test ! -e after").await;
    }

    async fn write_bytes(&mut self, path: &str, content: &[u8]) {
        self.call("write_file", json!({"path": path, "content_b64": BASE64.encode(content)})).await;
    }

    async fn has_same_content(&mut self, one: &str, other: &str) -> bool {
        self.eval(&format!("return vfs.read('{one}') == vfs.read('{other}')")).await == true
    }
}

#[tokio::test]
async fn the_shell_works_on_the_worlds_files() {
    let (_local, mut world) = fresh().await;
    let script = "mkdir -p é/deep && cat > é/deep/n <<EOF\nb\na\nEOF
        echo c >> é/deep/n; sed -i s/b/z/ é/deep/n; cp -r é copy; mv é /zero/source/moved
        touch gone; rm gone; ls nothing 2>/dev/null; sort moved/deep/n > /tmp/sorted
        pwd; ls; find /source -type f | sort; cat /tmp/sorted";
    let expected = "/source\ncopy\nmoved\n/source/copy/deep/n\n/source/moved/deep/n\na\nc\nz\n";
    assert_eq!(world.sh(script).await, expected);
    assert_eq!(world.eval("return vfs.read('copy/deep/n')").await, "z\na\nc\n");
    assert_eq!(world.sh("rm -r copy; ls /; grep -rl z .").await, "source\ntmp\n./moved/deep/n\n");
    world.sh_fails("mv moved /zero/source/moved/deep", "itself").await;
    assert_eq!(world.sh("rm -rf /source; ls /source").await, "");
    world.sh_fails("if", "parse error").await;
}

#[tokio::test]
async fn the_shell_sees_nothing_of_the_host() {
    let (_local, mut world) = fresh().await;
    let host = tempfile::NamedTempFile::new().unwrap();
    let path = host.path().display();
    world.sh_fails(&format!("cat '{path}'"), "No such file").await;
    world.sh_fails(&format!("cat '../../..{path}'"), "No such file").await;
    assert_eq!(world.sh("echo $HOME; env | grep ZEROMIND; true").await, "/source\n");
}

#[tokio::test]
async fn an_empty_operand_or_a_dot_removes_nothing() {
    let (_local, mut world) = fresh().await;
    world.write("d/keep", "x").await;
    world.sh(r#"rm -rf "$UNSET""#).await;
    world.sh_fails(r#"find "$UNSET" -delete"#, "No such file").await;
    world.sh_fails(r#"mv "$UNSET" /tmp/x"#, "No such file").await;
    world.sh_fails("rm -rf .", "cannot be removed").await;
    world.sh_fails("rm -rf d/..", "cannot be removed").await;
    world.sh_refuses(r#"[ -d "$UNSET" ] || [[ -d $UNSET ]] && rm -r d"#, "use [ with").await;
    world.sh_fails(r#"grep -r x "$UNSET""#, "No such file").await;
    world.sh_refuses("rm -rf /", "the root").await;
    assert_eq!(world.sh("cat d/keep").await, "x");
}

#[tokio::test]
async fn no_option_is_ignored() {
    let (_local, mut world) = fresh().await;
    world.sh("echo a > a; echo b > b; mv -n a b; cp -n a b").await;
    world.sh_refuses("mv -i a b", "cannot ask").await;
    for command in ["mv -b a b", "cp --backup a b", "rm -i a </dev/null", "sort -R a > b"] {
        world.sh_refuses(command, "is not supported; the options are: -").await;
    }
    world.sh_fails("mv a nodir/", "Not a directory").await;
    assert_eq!(world.sh("ls; cat a b").await, "a\nb\na\nb\n");
}

#[tokio::test]
async fn archives_keep_long_names() {
    let (_local, mut world) = fresh().await;
    let long = format!("d/{}/{}", "x".repeat(90), "y".repeat(90));
    world.write(&format!("{long}1"), "one").await;
    world.write(&format!("{long}2"), "two").await;
    world
        .sh("tar czf a.tgz d; zip -qr a.zip d; mkdir t; tar xf a.tgz -C t; unzip -q a.zip -d z")
        .await;
    assert_eq!(world.sh(&format!("cat t/{long}? z/{long}?")).await, "onetwoonetwo");
}

#[tokio::test]
async fn unpacking_stays_in_the_target_and_within_bounds() {
    let (_local, mut world) = fresh().await;
    world.sh("mkdir in; mkdir ._; echo 1 > first; echo 2 > ._/x; tar cf a.tar first ._/x").await;
    world.sh("zip -q a.zip first ._/x; LC_ALL=C sed -i 's|\\._/x|../x|g' a.zip").await;
    // `_` is `.` plus `1`, so the header's checksum still holds.
    world.sh(r"LC_ALL=C sed -i 's|\._/x\x00|../x1|' a.tar").await;
    world.sh_refuses("tar xf a.tar -C in", "outside").await;
    world.sh_refuses("unzip a.zip -d in", "outside").await;
    assert_eq!(world.sh("ls in; ls").await, "a.tar\na.zip\nfirst\nin\n");

    let mut megabyte = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    megabyte.write_all(&vec![0; 1 << 20]).unwrap();
    world.write_bytes("huge.gz", &megabyte.finish().unwrap().repeat(1000)).await;
    world.sh_refuses("gunzip huge.gz", "64 MiB").await;
}

#[tokio::test]
async fn nothing_is_cut_on_its_way_to_a_file_or_a_pipe() {
    let (_local, mut world) = fresh().await;
    world.write("big", &"0123456789abcde\n".repeat(1 << 17)).await;
    world.write("build.sh", "cat big").await;
    for command in
        ["./build.sh", "sh -c 'cat big'", "eval 'cat big'", ". build.sh", r#"echo "$(< big)""#]
    {
        world.sh(&format!("{command} > o")).await;
        assert!(world.has_same_content("big", "o").await, "{command}");
    }
    let names = format!("seq 6000 | split -l 1 -a 4 - {}", "n".repeat(200));
    assert_eq!(world.sh(&format!("{names}; find . -name 'n*' | wc -l")).await, "6000\n");

    let reply = world.bash("cat big").await;
    assert_eq!((&reply["exit_code"], &reply["truncated"]), (&json!(2), &json!(true)));
    assert_eq!(text(&reply["stdout"]).len(), 1 << 20);
}

#[tokio::test]
async fn a_limit_that_is_met_ends_the_call() {
    let (_local, mut world) = fresh().await;
    let letters = "a".repeat(3000);
    world.write("letters", &letters).await;
    world.write("ranges.sh", "echo {1..20000}").await;
    let parentheses = format!("echo '{}1' | bc", "(".repeat(200_000));
    for (command, cause) in [
        ("echo {1..20000}", "use $(seq"),
        ("n=20000; eval echo {1..$n}", "use $(seq"),
        ("bash ranges.sh", "use $(seq"),
        ("./ranges.sh", "use $(seq"),
        ("echo '2^64' | bc", "bc: command not found"),
        (&parentheses, "bc: command not found"),
        ("seq -w 200000", "limit"),
        ("printf %20000s x", "a width may be"),
        ("truncate -s 100G f", "64 MiB"),
        ("dd if=/dev/zero of=f bs=1M count=100000", "64 MiB"),
        ("cat /dev/zero", "has no end"),
        ("yes | head", "yes: command not found"),
        ("x=$(head -c 11M /dev/zero | tr '\\0' a)", "not in variables"),
        ("f() { f; }; f", "depth"),
        ("echo 'find . -maxdepth 0 -exec sh again \\;' > /tmp/again; cd /tmp; sh again", "nested"),
    ] {
        world.sh_refuses(command, cause).await;
    }
    assert_eq!(world.sh("cat letters; ls").await, letters + "letters\nranges.sh\n");
    assert_eq!(world.sh("sed -i ':a;s/a/b/;ta' letters; cat letters").await, "b".repeat(3000));
    assert_eq!(world.sh("echo '{1..20000}'; cat ranges.sh").await, "{1..20000}\necho {1..20000}");
}

#[tokio::test]
async fn an_endless_script_is_stopped_and_keeps_what_it_wrote() {
    let (_local, mut world) = fresh().await;
    let reply = world.bash("echo first; echo a >> log; sleep 50").await;
    assert_eq!((&reply["stdout"], &reply["exit_code"]), (&json!("first\n"), &json!(2)));
    assert!(text(&reply["stderr"]).contains("time limit of 30 s"), "{reply}");
    assert_eq!(world.eval("return vfs.read('log')").await, "a\n");
}

#[tokio::test]
async fn appended_lines_reach_the_file_before_anything_looks() {
    let (_local, mut world) = fresh().await;
    let script = "for i in $(seq 4000); do echo $i >> a; echo $i >> b; done; wc -l < a
        echo end >> a; zm add a; zm status -s; echo last >> b; no-such-command";
    let reply = world.bash(script).await;
    assert_eq!(reply["stdout"], "4000\nA  a\n?? b\n", "{reply}");
    assert_eq!(world.sh("zm status -s; tail -n 2 b").await, "A  a\n?? b\n4000\nlast\n");
}

#[tokio::test]
async fn binary_data_stays_whole() {
    let (_local, mut world) = fresh().await;
    // The text has the shell's own escapes in it, and U+FFFD.
    let mut content = "x\u{ef80}\u{efff}\u{fffd}".as_bytes().to_vec();
    content.extend((0..5000).map(|_| fastrand::u8(1..)).chain(*b"x\n"));
    world.write_bytes("f", &content).await;
    for command in [
        "grep -r x .; split -b 1000 f /tmp/p && cat /tmp/p* > o",
        "cat f | tee o > /dev/null",
        "cut -f 1- f > o",
        "base64 f | base64 -d > o",
        "cp f o; sed -i s/zzzzz/y/ o",
        "awk 1 f > o",
        r#"x=$(cat f); printf '%s\n' "$x" > o"#,
        r#"while IFS= read -r line; do printf '%s\n' "$line"; done < f > o"#,
        "cat /dev/stdin < f | dd of=o",
    ] {
        world.sh(&format!("rm -f o; {command}")).await;
        assert!(world.has_same_content("f", "o").await, "{command}");
    }
    world.sh_fails(r"x=$(printf '\xff')$'\xfe'; echo $x > o", "use $(printf").await;
    let printed = world.sh(r"x=$(printf '\xff\xfe'); printf '%s\x001\\x00' $x | xxd -p").await;
    assert_eq!(printed, "fffe00315c783030\n");
}

#[tokio::test]
async fn the_largest_files_can_be_copied() {
    let (_local, mut world) = fresh().await;
    world.sh("head -c 1M /dev/urandom > big; truncate -s 64M big").await;
    for command in ["cat big > o", "dd if=big of=o bs=1M", "cp big o", "cat big | cat > o"] {
        world.sh(&format!("rm -f o; {command}; cmp big o")).await;
    }
    world.sh_refuses("echo >> o; rm big", "64 MiB").await;
    world.sh("cmp big o").await;
}

#[tokio::test]
async fn folders_can_be_compared() {
    let (_local, mut world) = fresh().await;
    let reply = world.bash("mkdir -p a/d b/d; echo 1 > a/d/f; echo 2 > b/d/f; diff -r a b").await;
    assert_eq!(reply["stdout"], "diff -r a/d/f b/d/f\n1c1\n< 1\n---\n> 2\n");
    assert_eq!(reply["exit_code"], 1);
}

#[tokio::test]
async fn the_standard_devices_work() {
    let (_local, mut world) = fresh().await;
    let script = "echo a > f; cat f missing > /dev/null 2>&1; cp /dev/null f; wc -c f; grep x f /dev/null
        echo b | tee /dev/stderr /dev/null; echo c | awk '{print > \"/dev/stderr\"}'
        head -c 2 /dev/zero | xxd -p; diff /dev/null f && [ -e /dev/null ] && echo d | sed p /dev/stdin";
    let expected = json!({"stdout": "0 f\nb\n0000\nd\nd\n", "stderr": "b\nc\n", "exit_code": 0});
    assert_eq!(world.bash(script).await, expected);
}

#[tokio::test]
async fn the_guide_names_every_command() {
    let (_local, mut world) = fresh().await;
    let guide = include_str!("../../../../templates/engine/shell.md");
    let stderr = text(&world.bash("no-such-command").await["stderr"]);
    for command in stderr.rsplit(": ").next().unwrap().split_whitespace() {
        assert!(guide.split([' ', '`', '\n']).any(|word| word == command), "{command}");
    }
}

#[tokio::test]
async fn an_empty_path_is_never_taken_for_the_current_folder() {
    let (_local, mut world) = fresh().await;
    world.sh_fails(r#"[[ -n a && -d "$(true)" ]]"#, "use [ with").await;
    let trapped = r#"trap '[[ -d $none ]] || echo no' EXIT; [ -d "$(true)" ] || echo no"#;
    world.sh_fails(trapped, "use [ with").await;
}

#[tokio::test]
async fn an_edit_gives_the_file_that_gnus_tools_give_or_is_refused() {
    let (_local, mut world) = fresh().await;
    let original = "X 1.25\n";
    for (command, edited) in [
        ("sed -i 's/X/[[:alpha:]]/' f", "[[:alpha:]] 1.25\n"),
        ("sed -i '1r /dev/stdin' f <<EOF\nmore\nEOF", "X 1.25\nmore\n"),
        (r"sed -i -E 's/[0-9]+|[0-9]+\.[0-9]+/N/' f", "X N\n"),
        (r"printf 'a\nb' > f; sed -i G f", "a\n\nb\n\n"),
        (r"printf 'a\nb\n' | sed 'N;s/a[^x]b/X/M' > f", "a\nb\n"),
        ("echo aab | awk '{ sub(/a+?/, \"X\"); print }' > /tmp/f && mv /tmp/f f", "Xb\n"),
        ("{ if [ -s f ]; then echo full; else echo empty; fi; } > f", "empty\n"),
        ("seq 9 | sed -n '4,~4p' | xargs > f", "4 5 6 7 8\n"),
        ("echo atb | awk -Ft '{ print $1 }' > /tmp/f && mv /tmp/f f", "a\n"),
        ("mkdir d; { ls d; } > d/list && mv d/list f", "list\n"),
        (
            "awk -v f=<(echo read) 'BEGIN { getline line < f; print line }' > /tmp/f && mv /tmp/f f",
            "read\n",
        ),
        ("x=$(seq 9000)z; echo \"${x##*9000}\" > f", "z\n"),
        ("x=$(seq 9000)z; y=${x#1}; echo ${#x} ${#y} > f", "43893 43892\n"),
    ] {
        world.write("f", original).await;
        let reply = world.call("bash", json!({ "command": command })).await;
        let expected = if reply["exit_code"] == 0 { edited } else { original };
        assert!(reply["exit_code"] == 0 || !command.starts_with("sed"), "{command}: {reply}");
        assert_eq!(world.sh("cat f").await, expected, "{command}: {reply}");
    }
}

#[tokio::test]
async fn a_long_here_document_of_quoted_lines_is_written_as_it_is() {
    let (_local, mut world) = fresh().await;
    let quote = "> docs/ has it\n".repeat(20_000);
    world.write("expected", &quote).await;
    world.sh(&format!("cat > f <<'EOF'\n{quote}EOF\ncmp f expected")).await;
}
