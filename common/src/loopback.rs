//! Serving HTTP to programs on this machine, and to no web page from elsewhere.

use std::{convert::Infallible, net::IpAddr, time::Duration};

use axum::{
    Router,
    http::{HeaderMap, header, uri::Authority},
};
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

/// The origin by which a request reached us. A page from elsewhere is refused: it shows itself by
/// its Origin or, after DNS rebinding, by the Host.
pub fn own_origin(headers: &HeaderMap) -> Result<String, &'static str> {
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let own = host.filter(|host| is_loopback(host.host())).map(|host| format!("http://{host}"));
    own.filter(|own| headers.get_all(header::ORIGIN).iter().all(|origin| origin == own))
        .ok_or("The Host must be a loopback address, and an Origin must be this server's own.")
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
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
