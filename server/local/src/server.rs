//! The two ways to run the stack: inside an MCP server, and by itself.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    thread,
};

use zeromind_common::loopback;

use crate::app::App;
use crate::store::{Store, identity::Credential};
use crate::{Error, Result, http};

/// Where an embedded stack listens, and the only credential that it takes.
pub struct Embedded {
    pub issuer: String,
    pub install_id: String,
    pub install_secret: String,
    _closer: Closer,
}

/// Leaves all data in the database's one file when it is dropped, so that a copy of that is whole.
struct Closer(Store);

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Starts a stack on a thread of its own, for as long as the process lives. The database is opened
/// by the first request.
pub fn embed(data_dir: PathBuf) -> io::Result<Embedded> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let issuer = format!("http://{}", listener.local_addr()?);
    let credential = Credential::generate()?;
    let app = App::new(data_dir, Some(&credential));
    let _closer = Closer(app.store.clone());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    thread::Builder::new()
        .name("zeromind-local".into())
        .spawn(move || runtime.block_on(serve(listener, app)))?;
    let Credential { install_id, install_secret } = credential;
    Ok(Embedded { issuer, install_id, install_secret, _closer })
}

/// A stack that any install on this machine can register with and link to.
pub struct Standalone {
    listener: TcpListener,
    app: App,
}

impl Standalone {
    /// Takes the address, which must be on loopback, and opens the database.
    pub async fn bind(address: SocketAddr, data_dir: PathBuf) -> Result<Self> {
        if !address.ip().is_loopback() {
            return Err(Error::Invalid(format!(
                "{address} is not on loopback, and the local stack serves only this machine; \
                 use 127.0.0.1 or [::1]"
            )));
        }
        let listener = TcpListener::bind(address).map_err(|cause| {
            Error::Unavailable(format!("cannot listen on {address}: {cause}; choose another port"))
        })?;
        let app = App::new(data_dir, None);
        app.read(|_| Ok(())).await?;
        Ok(Self { listener, app })
    }

    pub fn issuer(&self) -> io::Result<String> {
        Ok(format!("http://{}", self.listener.local_addr()?))
    }

    /// Serves until the future is dropped.
    pub async fn serve(self) -> io::Result<()> {
        let _closer = Closer(self.app.store.clone());
        serve(self.listener, self.app).await
    }
}

async fn serve(listener: TcpListener, app: App) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    match loopback::serve(listener, http::router(app)).await {}
}

#[cfg(test)]
mod tests {
    use std::{
        io::{Read, Write},
        net::TcpStream,
    };

    use super::*;

    fn ask(stack: &Embedded, secret: &str, line: &str) -> String {
        let host = stack.issuer.trim_start_matches("http://");
        let body = r#"{"install_name": "a", "public_key": "b", "user_code": "c"}"#;
        let request = format!(
            "{line} HTTP/1.0\r\nHost: {host}\r\nAuthorization: Bearer {secret}\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut socket = TcpStream::connect(host).unwrap();
        socket.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).unwrap();
        response
    }

    #[test]
    fn an_embedded_stack_serves_only_its_own_credential() {
        let folder = tempfile::tempdir().unwrap();
        let [stack, other] = [(); 2].map(|()| embed(folder.path().into()).unwrap());
        let status = format!("GET /v1/installs/{}/link-status", stack.install_id);
        let unlink = format!("POST /v1/installs/{}/unlink", stack.install_id);
        for (secret, line, expected) in [
            (
                &stack.install_secret,
                status.as_str(),
                r#""status":"approved","user_id":"usr_owner""#,
            ),
            (&stack.install_secret, &unlink, "403 Forbidden"),
            (&other.install_secret, "GET /v1/me", "401 Unauthorized"),
            (&other.install_secret, "POST /v1/installs/register", "403 Forbidden"),
            (&other.install_secret, "POST /v1/link/approve", "403 Forbidden"),
        ] {
            let response = ask(&stack, secret, line);
            assert!(response.contains(expected), "{line}: {response}");
        }
    }

    #[test]
    fn an_embedded_stack_answers_with_why_its_database_cannot_open() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("zeromind.db"), [7; 4096]).unwrap();
        let stack = embed(folder.path().into()).unwrap();
        let response = ask(&stack, &stack.install_secret, "GET /v1/me");
        assert!(response.contains("database_damaged") && response.contains("not a database"));
    }
}
