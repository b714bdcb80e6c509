//! Serves MCP on standard input and output, a message a line.

use std::{io, sync::Arc, time::Duration};

use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, GetExtensions, JsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{Mutex, Semaphore, mpsc},
};
use zeromind_common::{OrLog, signal};

use super::handler::{ClientHandler, Via};
use super::messages::{self, Incoming, MAX_LINE_BYTES};
use super::stdout::Stdout;
use crate::base::{ProjectFolder, Result};
use crate::server::{Server, Session};
use crate::tools::Role;

/// After the end of input, calls in flight get this long to answer.
const EXIT_TIMEOUT: Duration = Duration::from_millis(1500);
const BUFFER_BYTES: usize = 64 << 10;
/// Past either limit, no more is read until some requests have been answered.
const MAX_UNANSWERED: usize = 4096;
const MAX_UNANSWERED_BYTES: usize = 64 << 20;

type Input = BufReader<Box<dyn AsyncRead + Send + Unpin>>;

/// Returns when the input ends or the process is told to stop. `server_for_project` is asked which
/// server to go on with, whenever the client has named its project.
pub async fn serve_stdio(
    server: &Server,
    folder: ProjectFolder,
    server_for_project: impl Fn(&ProjectFolder) -> Result<Server> + Send + Sync + 'static,
) {
    let (reader, writer) = streams();
    let (reader, writer) =
        (BufReader::with_capacity(BUFFER_BYTES, reader), Stdout(Arc::new(Mutex::new(writer))));
    let (sender, incoming) = mpsc::channel(MAX_UNANSWERED);
    let reading = async {
        read(reader, &writer, sender).await.or_log("read from the client");
        tokio::time::sleep(EXIT_TIMEOUT).await;
    };
    let via =
        Via::Stdio { output: writer.clone(), server_for_project: Box::new(server_for_project) };
    // In an `Arc` as over HTTP, so that rmcp's dispatch is compiled once.
    let handler =
        Arc::new(ClientHandler::new(Session::of_window(server, Role::OnlyWindow, folder), via));
    let serving = async {
        // A failed handshake is not logged, since its error quotes the client's message.
        if let Ok(service) = handler.clone().serve(Lines { incoming, writer: writer.clone() }).await
        {
            service.waiting().await.or_log("serve the client");
        }
    };
    tokio::select! {
        () = reading => {}
        () = serving => {}
        () = signal::stop() => {}
    }
    handler.current.session().close("The server stopped.");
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
    mut reader: Input,
    writer: &Stdout,
    sender: mpsc::Sender<ClientJsonRpcMessage>,
) -> io::Result<()> {
    let room = Arc::new(Semaphore::new(MAX_UNANSWERED_BYTES));
    loop {
        let mut line = Vec::new();
        let length = (&mut reader).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line).await?;
        let incoming = match length {
            0 => return Ok(()),
            MAX_LINE_BYTES if !line.ends_with(b"\n") => skip_rest(&mut reader, line).await?,
            _ if line.trim_ascii().is_empty() => continue,
            _ => messages::parse(&line),
        };
        match incoming {
            Incoming::Message(mut message) => {
                if let JsonRpcMessage::Request(request) = &mut message {
                    // No request takes all the room, or a long `wait` would keep it out.
                    let bytes = length
                        .clamp(MAX_UNANSWERED_BYTES / MAX_UNANSWERED, MAX_UNANSWERED_BYTES / 2);
                    let share = room.clone().acquire_many_owned(bytes as u32).await.ok();
                    request.request.extensions_mut().insert(Arc::new(share));
                }
                sender.send(message).await.map_err(|_| io::ErrorKind::BrokenPipe)?
            }
            Incoming::Refused(answer) => writer.clone().send(answer).await?,
        }
    }
}

async fn skip_rest(reader: &mut Input, mut line: Vec<u8>) -> io::Result<Incoming> {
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

struct Lines {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    writer: Stdout,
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
        self.writer.drained().await;
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.0.lock().await.flush().await
    }
}
