//! Ctrl-C that waits for the write in hand, restores the terminal and says where things stand.

use std::{
    future::poll_fn,
    io::{self, Write},
    iter,
    pin::pin,
    process,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use console::Term;
use parking_lot::Mutex;
use zeromind_installers::{Error, Machine, Plan, Planner, plan_and_apply};

pub const UNFINISHED: &str =
    "Stopped. No file was left half written. Run the command again to finish.";
const INTERRUPTED: i32 = 130;

static PRESSED: AtomicBool = AtomicBool::new(false);
/// What to say on the way out. Whoever holds it is not to be cut short.
static EXIT_MESSAGE: Mutex<String> = Mutex::new(String::new());

/// From here on, Ctrl-C ends the process by way of [`exit`].
pub fn handle(exit_message: impl Into<String>) -> io::Result<()> {
    set_exit_message(exit_message);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _context = runtime.enter();
    #[cfg(unix)]
    let mut signal = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
    #[cfg(windows)]
    let mut signal = tokio::signal::windows::ctrl_c()?;
    thread::spawn(move || {
        if runtime.block_on(signal.recv()).is_some() {
            exit();
        }
    });
    Ok(())
}

pub fn set_exit_message(words: impl Into<String>) {
    *EXIT_MESSAGE.lock() = words.into();
}

/// Lets `work` finish before a Ctrl-C takes effect. Calls do not nest.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let held = EXIT_MESSAGE.lock();
    let result = (!is_pending()).then(work);
    drop(held);
    result.filter(|_| !is_pending()).unwrap_or_else(|| exit())
}

/// Makes plans and applies them. A Ctrl-C takes effect between two plans.
pub fn apply(
    machine: &Machine,
    make_plans: impl Fn(&mut Planner) -> Vec<Plan>,
) -> Result<Vec<Plan>, Error> {
    let mut applying = plan_and_apply(machine, make_plans)?;
    Ok(iter::from_fn(|| deferred(|| applying.next())).collect())
}

/// Lets a Ctrl-C take effect only while `work` is waiting.
pub async fn while_waiting<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| deferred(|| work.as_mut().poll(context))).await
}

/// Whether work that is [`deferred`] should start nothing new.
fn is_pending() -> bool {
    PRESSED.load(Ordering::SeqCst)
}

pub async fn pressed() {
    while !is_pending() {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

pub fn exit() -> ! {
    PRESSED.store(true, Ordering::SeqCst);
    let words = EXIT_MESSAGE.lock();
    // With both streams held, no spinner or other thread prints after this.
    let (_stdout, mut stderr) = (io::stdout().lock(), io::stderr().lock());
    let term = Term::stderr();
    if term.is_term() {
        term.clear_line().and_then(|()| term.show_cursor()).ok();
    }
    // If the terminal has gone, there is nobody to tell.
    writeln!(stderr, "{words}").ok();
    process::exit(INTERRUPTED)
}
