//! The command in an entry: what it needs, and whether it is safe to start.

use crate::launch::{IDE_NAME, LOCAL, NPX, SERVE, SERVER, additions, is_placeholder, launcher};
use crate::version::compare_version;
use crate::{Launch, Machine, Program};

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

    /// Whether it does no more than what we would write, or `written`. Variables count, since one
    /// such as `NODE_OPTIONS` makes any command run other code.
    pub(super) fn is_vouched_for(&self, machine: &Machine, written: Option<&Self>) -> bool {
        let personal = Self::personal(machine, Program::locate(machine).path(), "", false).ok();
        // A pin that is no version could name any package, or a file.
        let pinned = Some(self).filter(|it| it.pin().and_then(compare_version).is_some());
        let shared = Self::shared_by(&launcher::words(None, false, pinned), machine, "", false);
        let unpinned = Self::shared_by(&NPX.map(String::from), machine, "", false);
        let from_path = Self::shared_by(&[SERVER.into()], machine, "", false);
        let env = self.unlabelled().env;
        [&shared, &unpinned, &from_path].into_iter().chain(&personal).chain(written).any(|known| {
            known.command == self.command
                && known.telling_args().eq(self.telling_args())
                && env.iter().all(|(name, value)| known.env.get(name) == Some(value))
        })
    }

    /// The arguments without the harmless ones at their end.
    fn telling_args(&self) -> impl Iterator<Item = &String> {
        let is_harmless =
            |word: &&String| [SERVE, LOCAL].contains(&word.as_str()) || additions::is_flag(word);
        self.args.iter().rev().skip_while(is_harmless)
    }
}
