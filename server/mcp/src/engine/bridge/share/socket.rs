//! What windows talk through: a Unix socket, or a named pipe on Windows.

pub(super) use system::{Listener, connect, remove};

#[cfg(unix)]
mod system {
    use std::{
        fs, io,
        os::unix::fs::PermissionsExt,
        path::{Path, PathBuf},
    };

    use tokio::net::{UnixListener, UnixStream};
    use zeromind_common::{OrLog, files};

    pub struct Listener(UnixListener);

    impl Listener {
        /// A socket's path has room for about 100 bytes, so a deep `folder` cannot hold it.
        pub fn bind(folder: &Path) -> io::Result<(Self, PathBuf)> {
            let name = format!("zeromind-{}.sock", crate::base::random_id());
            let bind = |folder: &Path| {
                let address = folder.join(&name);
                let listener = UnixListener::bind(&address)?;
                fs::set_permissions(&address, fs::Permissions::from_mode(0o600))?;
                files::give_to_folders_owner(&address);
                Ok((Self(listener), address))
            };
            bind(folder).or_else(|_: io::Error| bind(Path::new("/tmp")))
        }

        pub async fn accept(&mut self) -> io::Result<UnixStream> {
            Ok(self.0.accept().await?.0)
        }
    }

    pub async fn connect(address: &Path) -> io::Result<UnixStream> {
        UnixStream::connect(address).await
    }

    pub fn remove(address: &Path) {
        files::remove(address).or_log("remove the leader's socket");
    }
}

#[cfg(windows)]
mod system {
    use std::{
        io,
        path::{Path, PathBuf},
    };

    use tokio::net::windows::named_pipe::{
        ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions,
    };

    /// By default only a pipe's creator may write to it, and remote clients are refused.
    pub struct Listener {
        address: PathBuf,
        next: NamedPipeServer,
    }

    impl Listener {
        pub fn bind(_: &Path) -> io::Result<(Self, PathBuf)> {
            let address = PathBuf::from(format!(r"\\.\pipe\zeromind-{}", crate::base::random_id()));
            let next = ServerOptions::new().first_pipe_instance(true).create(&address)?;
            Ok((Self { address: address.clone(), next }, address))
        }

        pub async fn accept(&mut self) -> io::Result<NamedPipeServer> {
            self.next.connect().await?;
            Ok(std::mem::replace(&mut self.next, ServerOptions::new().create(&self.address)?))
        }
    }

    pub async fn connect(address: &Path) -> io::Result<NamedPipeClient> {
        ClientOptions::new().open(address)
    }

    /// A pipe goes with its last handle.
    pub fn remove(_: &Path) {}
}
