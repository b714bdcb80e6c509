//! How this copy was installed, and so who may replace it.

use std::{
    env::consts::ARCH,
    fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use zeromind_common::{Os, files::real_path, shell};
use zeromind_installers::{Machine, Program};

use super::{PACKAGE, REPOSITORY};

#[derive(PartialEq)]
pub enum Owner {
    /// The per-user copy, or the one from the shell or PowerShell installer.
    Us,
    Homebrew,
    /// With the folder that holds the outermost `node_modules`.
    Npm(PathBuf),
    Cargo,
    /// One of our native packages, with its file's extension and the command that installs such a file.
    Package(&'static (&'static str, &'static str)),
    Scoop,
    Winget,
    Unknown,
}

const WINGET_ID: &str = "OrigoZero.ZeroMind";
const PACKAGE_FORMATS: [(&str, &str); 4] = [
    ("deb", "sudo apt install ./"),
    ("rpm", "sudo dnf install ./"),
    ("apk", "sudo apk add --allow-untrusted ./"),
    ("msi", "msiexec /i "),
];

impl Owner {
    pub fn of(machine: &Machine) -> Self {
        let program = real_path(&machine.executable).unwrap_or(machine.executable.clone());
        let is_program = |path: &Path| real_path(path).is_ok_and(|path| path == program);
        let outermost = |name| program.ancestors().filter(|it| it.ends_with(name)).last();
        if outermost("Cellar").is_some() {
            Self::Homebrew
        } else if let Some(root) = outermost("node_modules").and_then(Path::parent) {
            Self::Npm(root.into())
        } else if let Some(format) = package_format(&program) {
            Self::Package(format)
        } else if is_from_scoop(&program) {
            Self::Scoop
        } else if is_from_winget(&program) {
            Self::Winget
        } else if is_listed_by_cargo(&program) {
            Self::Cargo
        } else if Program::existing_copies(machine).iter().any(|copy| is_program(copy))
            || installer_places(machine).is_some_and(|it| it.iter().any(|it| is_program(it)))
        {
            Self::Us
        } else {
            Self::Unknown
        }
    }

    pub fn npm_root(&self) -> Option<&Path> {
        let Self::Npm(root) = self else { return None };
        Some(root)
    }

    pub fn advice(&self, machine: &Machine) -> String {
        let then_refresh = |command: &str| format!("Run `{command}`, then `zeromind update`.");
        match self {
            Self::Us => format!("Run `{} update`.", own_command(machine)),
            Self::Homebrew => then_refresh("brew upgrade origozero/tap/zeromind"),
            Self::Package((format, install)) => {
                let file = format!("zeromind-{ARCH}.{format}");
                let command = then_refresh(&format!("{install}{file}"));
                format!("Download {REPOSITORY}/releases/latest/download/{file}. {command}")
            }
            Self::Scoop => then_refresh("scoop update zeromind"),
            Self::Winget => then_refresh(&format!("winget upgrade {WINGET_ID}")),
            Self::Cargo => {
                then_refresh(&format!("cargo install --locked --git {REPOSITORY} zeromind"))
            }
            Self::Npm(root) if root.iter().any(|part| part == "_npx" || part == "dlx") => {
                format!("Run `npx -y {PACKAGE}@latest update`.")
            }
            Self::Npm(root) if root.join("package.json").exists() => format!(
                "In {}, run `{} {PACKAGE}@latest`, then `npx {PACKAGE} update`.",
                root.display(),
                project_installer(root)
            ),
            Self::Npm(_) => then_refresh(&format!("npm install -g {PACKAGE}@latest")),
            Self::Unknown => format!(
                "Replace {} the way that you installed it; releases are at {REPOSITORY}/releases.",
                machine.executable.display()
            ),
        }
    }
}

/// Each of our packages says what it is, in a file beside its `bin`.
fn package_format(program: &Path) -> Option<&'static (&'static str, &'static str)> {
    let named =
        fs::read_to_string(program.parent()?.with_file_name("share/zeromind/package-format"))
            .ok()?;
    PACKAGE_FORMATS.iter().find(|(format, _)| *format == named.trim())
}

/// Scoop keeps each version in `apps/zeromind/VERSION`, under a root that the user may rename.
fn is_from_scoop(program: &Path) -> bool {
    program.ancestors().nth(2).is_some_and(|app| app.ends_with("apps/zeromind"))
}

/// winget names a package's folder for its identifier and its source.
fn is_from_winget(program: &Path) -> bool {
    let folder = program.parent().and_then(|folder| folder.file_name()?.to_str()?.split_once('_'));
    folder.is_some_and(|(identifier, _source)| identifier == WINGET_ID)
}

fn is_listed_by_cargo(program: &Path) -> bool {
    let root = program.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
    let list = root.and_then(|root| fs::read_to_string(root.join(".crates.toml")).ok());
    list.is_some_and(|list| list.lines().any(|line| line.starts_with("\"zeromind ")))
}

/// Where the installer's receipt puts the program, in each of the layouts that it knows.
fn installer_places(machine: &Machine) -> Option<[PathBuf; 2]> {
    #[derive(Deserialize)]
    struct Receipt {
        install_prefix: PathBuf,
    }
    let env = &machine.env;
    let is_xdg = env.os != Os::Windows || env.get("XDG_CONFIG_HOME").is_some();
    let config = if is_xdg { env.xdg_config() } else { env.local_data() };
    let text = fs::read_to_string(config.join("zeromind").join("zeromind-receipt.json")).ok()?;
    let Receipt { install_prefix } =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let name = machine.executable.file_name()?;
    Some([install_prefix.join(name), install_prefix.join("bin").join(name)])
}

fn project_installer(root: &Path) -> &'static str {
    let locks =
        [("pnpm-lock.yaml", "pnpm add"), ("yarn.lock", "yarn add"), ("bun.lock", "bun add")];
    locks.into_iter().find(|(lock, _)| root.join(lock).exists()).map_or("npm install", |it| it.1)
}

/// A word that starts this very copy in a shell. The per-user one is seldom on `PATH`.
fn own_command(machine: &Machine) -> String {
    let real = |path: &Path| real_path(path).ok();
    if which::which("zeromind").is_ok_and(|found| real(&found) == real(&machine.executable)) {
        return "zeromind".into();
    }
    shell::program(machine.env.os, &machine.executable)
}
