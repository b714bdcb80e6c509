//! Serves MCP on standard input and output, a message a line.

use std::{io, sync::Arc, time::Duration};

use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{Mutex, mpsc},
};

use super::{
    handler::Handler,
    messages::{self, Incoming, MAX_LINE_BYTES},
};
use crate::Session;

/// After the end of input, calls in flight get this long to answer.
const LAST_CALLS: Duration = Duration::from_millis(1500);
const BUFFER_BYTES: usize = 64 << 10;

type Reader = BufReader<Box<dyn AsyncRead + Send + Unpin>>;

#[derive(Clone)]
struct Writer(Arc<Mutex<Box<dyn AsyncWrite + Send + Unpin>>>);

/// Returns when the input ends or the process is told to stop.
pub async fn serve_stdio(session: Arc<Session>) {
    let (reader, writer) = streams();
    let (reader, writer) =
        (BufReader::with_capacity(BUFFER_BYTES, reader), Writer(Arc::new(Mutex::new(writer))));
    let (sender, incoming) = mpsc::channel(16);
    let reading = async {
        let _ = read(reader, &writer, sender).await;
        tokio::time::sleep(LAST_CALLS).await;
    };
    let serving = async {
        let handler = Handler::new(session.clone());
        if let Ok(service) = handler.serve(Lines { incoming, writer: writer.clone() }).await {
            let _ = service.waiting().await;
        }
    };
    tokio::select! {
        () = reading => {}
        () = serving => {}
        () = stop_signal() => {}
    }
    session.watchers.cancel_all("The server stopped.");
}

/// Node gives its children sockets, not pipes. Either is read without a thread in between.
fn streams() -> (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>) {
    #[cfg(unix)]
    {
        use std::os::{fd::AsFd, unix::net::UnixStream};
        fn socket(stream: impl AsFd) -> io::Result<tokio::net::UnixStream> {
            let socket = UnixStream::from(stream.as_fd().try_clone_to_owned()?);
            socket.local_addr()?;
            socket.set_nonblocking(true)?;
            socket.try_into()
        }
        if let Ok((input, output)) =
            socket(io::stdin()).and_then(|input| Ok((input, socket(io::stdout())?)))
        {
            return (Box::new(input), Box::new(output));
        }
    }
    let (input, output) = rmcp::transport::io::stdio_pipes();
    (Box::new(input), Box::new(output))
}

async fn read(
    mut reader: Reader,
    writer: &Writer,
    sender: mpsc::Sender<ClientJsonRpcMessage>,
) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        let incoming =
            match (&mut reader).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line).await? {
                0 => return Ok(()),
                MAX_LINE_BYTES if !line.ends_with(b"\n") => skip_rest(&mut reader, line).await?,
                _ if line.trim_ascii().is_empty() => continue,
                _ => messages::parse(&line),
            };
        match incoming {
            Incoming::Message(message) => {
                sender.send(message).await.map_err(|_| io::ErrorKind::BrokenPipe)?
            }
            Incoming::Refused(answer) => writer.clone().send(answer).await?,
        }
    }
}

async fn skip_rest(reader: &mut Reader, mut line: Vec<u8>) -> io::Result<Incoming> {
    const KEPT: usize = 256;
    loop {
        line.drain(KEPT..line.len() - KEPT);
        if line.ends_with(b"\n")
            || reader.take(BUFFER_BYTES as u64).read_until(b'\n', &mut line).await? == 0
        {
            return Ok(messages::refuse_long([&line[..KEPT], &line[KEPT..]]));
        }
    }
}

impl Writer {
    async fn send(self, message: ServerJsonRpcMessage) -> io::Result<()> {
        let mut line = serde_json::to_vec(&message)?;
        drop(message);
        line.push(b'\n');
        let mut output = self.0.lock().await;
        output.write_all(&line).await?;
        output.flush().await
    }
}

struct Lines {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    writer: Writer,
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.writer.clone().send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.0.lock().await.flush().await
    }
}

/// Claude Code stops a server with SIGINT, and Codex with SIGTERM.
pub(super) async fn stop_signal() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        if let [Ok(mut a), Ok(mut b), Ok(mut c)] = kinds.map(signal) {
            tokio::select! { _ = a.recv() => {}, _ = b.recv() => {}, _ = c.recv() => {} }
            return;
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
