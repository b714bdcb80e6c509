//! The command in an entry: what it needs, and whether it is safe to start.

use crate::launch::{IDE_NAME, NPX, SERVICE_VARIABLES, Starter, is_placeholder};
use crate::{Launch, Scope};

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

    /// Whether it does no more than what we would write. Variables count, since one such as
    /// `NODE_OPTIONS` makes any command run other code.
    pub(crate) fn is_vouched_for(&self) -> bool {
        let is_known =
            |name: &String| name == IDE_NAME || SERVICE_VARIABLES.contains(&name.as_str());
        self.env.keys().all(is_known)
            && self.parse().is_some_and(|command| {
                command.is_managed(Scope::Project)
                    && !matches!(command.starter, Starter::WindowsNpx(_))
            })
    }
}
