//! The websocket that carries calls to the tabs.

use axum::{
    extract::{WebSocketUpgrade, ws::Message},
    response::Response,
};
use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::{sync::mpsc, time::sleep};

use crate::StandIn;

pub(crate) fn serve(service: StandIn, upgrade: WebSocketUpgrade) -> Response {
    upgrade.max_message_size(usize::MAX).max_frame_size(usize::MAX).on_upgrade(
        async move |socket| {
            let (sender, mut outgoing) = mpsc::unbounded_channel();
            {
                let mut scene = service.scene();
                scene.sockets.push(sender);
                if let Some(code) = scene.refusal {
                    scene.close_sockets(code);
                }
                let replayed = if scene.replays_tabs { scene.tabs.clone() } else { Vec::new() };
                replayed.iter().for_each(|(tab, world)| scene.announce(tab, world));
            }
            let (mut sink, mut stream) = socket.split();
            let reading = async {
                while let Some(Ok(message)) = stream.next().await {
                    if let Message::Text(text) = message {
                        let call: Value = serde_json::from_str(&text).unwrap();
                        answer_after_latency(&service, call);
                    }
                }
            };
            let writing = async {
                while let Some(message) = outgoing.recv().await
                    && sink.send(message).await.is_ok()
                {}
            };
            tokio::select! { () = reading => {}, () = writing => {} }
        },
    )
}

fn answer_after_latency(service: &StandIn, call: Value) {
    let mut scene = service.scene();
    let (answer, latency) = (scene.take(&call), scene.latency);
    if latency.is_zero() {
        return scene.answer(&call, answer);
    }
    let service = service.clone();
    tokio::spawn(async move {
        sleep(latency).await;
        service.scene().answer(&call, answer);
    });
}
