//! A throwaway home, and the binary started inside it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use tempfile::TempDir;

/// Nothing listens here, so a test that names no service reaches none.
pub const CLOSED_PORT: &str = "http://127.0.0.1:9";

pub struct Home {
    root: TempDir,
}

impl Home {
    pub fn new() -> Self {
        let home = Self { root: tempfile::tempdir().unwrap() };
        fs::create_dir(home.path("project")).unwrap();
        home
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A shell script in `bin`, which is the whole of `PATH`.
    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.write(&format!("bin/{name}"), format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// Runs the real git in `project`, and from then on has it in `bin`.
    #[cfg(unix)]
    pub fn git(&self, args: &[&str]) -> String {
        use super::Run;
        let git = self.path("bin/git");
        if !git.exists() {
            fs::create_dir_all(self.path("bin")).unwrap();
            std::os::unix::fs::symlink(which::which("git").unwrap(), &git).unwrap();
        }
        let author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        self.command(git)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(author)
            .args(args)
            .run()
            .exits(0)
            .stdout
    }

    /// Commits every file of `project`, which becomes a repository if it is none.
    #[cfg(unix)]
    pub fn commit(&self) {
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "test"]);
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// `zeromind ARGS`, in `project`, with an environment that leads nowhere but here.
    pub fn zeromind(&self, args: &[&str]) -> Command {
        let mut command = self.command(super::BINARY);
        command.args(args);
        command
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)))
            .env("HOME", self.root.path())
            .env("USERPROFILE", self.root.path())
            .env("PATH", self.path("bin"))
            .env("ZEROMIND_ISSUER", CLOSED_PORT)
            .env("ZEROMIND_RELEASES_URL", CLOSED_PORT)
            .current_dir(self.path("project"))
            .stdin(Stdio::null());
        command
    }
}
