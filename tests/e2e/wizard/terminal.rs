//! The binary on a real pseudo-terminal.

use std::{
    io::{Read, Write},
    process::{Child, Command},
    sync::{Arc, mpsc},
    thread,
};

use pty_process::blocking::Pty;
use rustix::termios::{LocalModes, tcgetattr};

use crate::support::HANG_TIMEOUT;

pub const ENTER: &str = "\r";
pub const DOWN: &str = "\x1b[B";
pub const RIGHT: &str = "\x1b[C";
pub const CTRL_C: &str = "\x03";

pub struct Terminal {
    pty: Arc<Pty>,
    child: Child,
    output: mpsc::Receiver<Vec<u8>>,
    parser: vt100::Parser,
    /// All that was printed, with its escape sequences.
    pub raw: Vec<u8>,
}

impl Terminal {
    pub fn start(command: Command) -> Self {
        Self::of_size(command, 80, 24)
    }

    pub fn of_size(mut command: Command, columns: u16, rows: u16) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(rows, columns)).unwrap();
        command.env("TERM", "xterm-256color").env("LANG", "C.UTF-8");
        let child = pty_process::blocking::Command::from(command).spawn(pts).unwrap();
        let (pty, (sender, output)) = (Arc::new(pty), mpsc::channel());
        let reader = pty.clone();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = (&*reader).read(&mut buffer) {
                sender.send(buffer[..length].to_vec()).ok();
            }
        });
        Self { pty, child, output, parser: vt100::Parser::new(rows, columns, 0), raw: Vec::new() }
    }

    /// The screen, once `text` is on it.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        while !self.screen().contains(text) {
            assert!(self.read(), "no {text:?} in:\n{}", self.screen());
        }
        self.screen()
    }

    /// The same for text that may be drawn over at once.
    pub fn wait_for_output(&mut self, text: &str) {
        while !String::from_utf8_lossy(&self.raw).contains(text) {
            assert!(self.read(), "no {text:?} in:\n{}", self.screen());
        }
    }

    pub fn press(&mut self, keys: &str) {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn answer(&mut self, question: &str, keys: &[&str]) {
        self.wait_for(question);
        self.press(&keys.concat());
    }

    /// The last screen. The program must exit with `status`, and leave the terminal usable.
    #[track_caller]
    pub fn finish(&mut self, status: i32) -> String {
        while self.read() {}
        let screen = self.screen();
        assert_eq!(self.child.wait().unwrap().code(), Some(status), "{screen}");
        assert!(!self.parser.screen().hide_cursor(), "the cursor is hidden:\n{screen}");
        let modes = tcgetattr(&*self.pty).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG));
        screen
    }

    /// Whether the terminal itself has had to break a line.
    pub fn has_broken_line(&self) -> bool {
        let screen = self.parser.screen();
        (0..screen.size().0).any(|row| screen.row_wrapped(row))
    }

    fn screen(&self) -> String {
        self.parser.screen().contents()
    }

    /// False once the program has closed the terminal.
    fn read(&mut self) -> bool {
        let bytes = match self.output.recv_timeout(HANG_TIMEOUT) {
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("stuck at:\n{}", self.screen()),
            Err(mpsc::RecvTimeoutError::Disconnected) => return false,
            Ok(bytes) => bytes,
        };
        self.parser.process(&bytes);
        self.raw.extend(bytes);
        true
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
