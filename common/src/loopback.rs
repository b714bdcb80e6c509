//! Serving HTTP to programs on this machine.

use std::{convert::Infallible, time::Duration};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::TcpListener;

/// A connection that sends no whole request head for this long is closed, be it stalled or idle.
pub const HEADER_TIMEOUT: Duration = Duration::from_secs(5);
const ACCEPT_RETRY_PAUSE: Duration = Duration::from_millis(50);

/// `axum::serve` has no header timeout, so stalled connections would use up its descriptors.
pub async fn serve(listener: TcpListener, routes: Router) -> Infallible {
    raise_descriptor_limit();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The usual cause is a lack of descriptors, which passes as connections close.
            tokio::time::sleep(ACCEPT_RETRY_PAUSE).await;
            continue;
        };
        // A socket that refuses the option still works, with small frames held back for a moment.
        stream.set_nodelay(true).ok();
        let service = TowerToHyperService::new(routes.clone());
        tokio::spawn(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    }
}

/// macOS starts a process with room for 256 open files, and each client takes at least one.
fn raise_descriptor_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        /// The most that macOS grants.
        const WANTED: u64 = 10_240;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let wanted = maximum.map_or(WANTED, |maximum| maximum.min(WANTED));
        if current.is_some_and(|current| current < wanted) {
            // If this is refused, connections wait in the listener's queue.
            setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).ok();
        }
    }
}
