//! Prints the milliseconds from spawning a server to its tool listing. Node takes longer to spawn
//! a process than our server takes to start, so it cannot time that.
//!
//! Usage: time-start PROGRAM [ARGUMENT...]

use std::{
    io::{self, BufRead, BufReader, Write},
    process::{Command, Stdio},
    time::Instant,
};

const HELLO: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}
"#;
const LIST: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
"#;

#[expect(clippy::disallowed_methods, reason = "the benchmark gives it a throwaway environment")]
fn main() -> io::Result<()> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());

    let started = Instant::now();
    let mut server = command.spawn()?;
    let mut input = server.stdin.take().expect("it is piped");
    let mut output = BufReader::with_capacity(64 << 10, server.stdout.take().expect("it is piped"));
    let mut answers = String::new();
    for request in [HELLO, LIST] {
        input.write_all(request.as_bytes())?;
        output.read_line(&mut answers)?;
    }
    let taken = started.elapsed();

    server.kill().and(server.wait())?;
    assert!(answers.contains("inputSchema"), "no tools were listed: {answers}");
    println!("{}", taken.as_secs_f64() * 1000.0);
    Ok(())
}
