//! What a command of the shell has printed, and its exit status.

#[derive(Default)]
pub struct Printed {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub status: i32,
}

impl Printed {
    pub fn failure(message: String, status: i32) -> Self {
        Self { stdout: Vec::new(), stderr: message.into_bytes(), status }
    }
}

impl From<Vec<String>> for Printed {
    fn from(lines: Vec<String>) -> Self {
        let text: String = lines.into_iter().map(|line| line + "\n").collect();
        Self { stdout: text.into_bytes(), ..Self::default() }
    }
}
