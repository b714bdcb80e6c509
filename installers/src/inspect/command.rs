//! The command in an entry: what it needs, and whether it is safe to start.

use crate::Launch;
use crate::launch::{IDE_NAME, NPX, is_placeholder};

impl Launch {
    /// The same without the harness's label, which has no bearing on whether it starts.
    pub fn unlabelled(&self) -> Self {
        let mut launch = self.clone();
        launch.env.remove(IDE_NAME);
        launch
    }

    /// The programs that have to exist: the command, and npx behind `cmd /c`.
    pub(super) fn programs(&self) -> impl Iterator<Item = &str> {
        let npx = self.args.iter().take(2).filter(|word| *word == NPX[0]);
        [&self.command].into_iter().chain(npx).map(String::as_str)
    }

    /// Whether it holds a variable that the harness fills in.
    pub(super) fn has_placeholder(&self) -> bool {
        let settings = self.env.iter().filter(|(name, _)| name.starts_with("ZEROMIND_"));
        let mut words = self.args.iter().chain([&self.command]).chain(settings.map(|it| it.1));
        words.any(|word| is_placeholder(word))
    }
}
