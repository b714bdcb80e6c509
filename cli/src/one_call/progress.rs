//! A call's progress, on stderr when that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use zeromind_mcp::Caller;

#[derive(Default)]
pub struct Progress {
    bar: Mutex<Option<ProgressBar>>,
    lists_uploads: bool,
}

impl Progress {
    pub fn new(lists_uploads: bool) -> Self {
        Self { bar: Mutex::default(), lists_uploads }
    }

    pub fn clear(&self) {
        self.bar.lock().take().inspect(ProgressBar::finish_and_clear);
    }
}

impl Caller for Progress {
    fn name(&self) -> String {
        "cli".into()
    }

    fn uploaded(&self, path: &str) {
        if self.lists_uploads {
            println!("{}", crate::report::printable(path));
        }
    }

    fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        // The list shows the progress, and a bar would tear it.
        if self.lists_uploads {
            return;
        }
        let mut bar = self.bar.lock();
        let bar = bar.get_or_insert_with(|| {
            let bar = ProgressBar::no_length();
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        let template = match total {
            Some(_) => "{bar:30} {pos}/{len} {wide_msg}",
            None => "{spinner} {elapsed} {wide_msg}",
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        bar.update(|state| {
            state.set_len(total.unwrap_or(0.0) as u64);
            state.set_pos(done as u64);
        });
        // A file's name must not steer the terminal.
        bar.set_message(crate::report::printable(message));
    }
}
