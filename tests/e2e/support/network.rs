//! A stretch of network on loopback, in front of a service, that can go wrong.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use tokio::{
    io::{AsyncReadExt, copy_bidirectional},
    net::{TcpListener, TcpStream},
    sync::watch,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Weather {
    Clear,
    /// Connections are cut, new ones after their first bytes.
    Down,
    /// Connections stay open and never carry another byte, as after a laptop's sleep.
    Silent,
}

pub struct Network {
    pub address: String,
    weather: watch::Sender<Weather>,
    accepted: Arc<AtomicUsize>,
    ended: Arc<AtomicUsize>,
}

impl Network {
    pub async fn to(issuer: &str, weather: Weather) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let network = Self {
            address,
            weather: watch::Sender::new(weather),
            accepted: Arc::default(),
            ended: Arc::default(),
        };
        let target = issuer.trim_start_matches("http://").to_owned();
        let (weather, accepted, ended) =
            (network.weather.clone(), network.accepted.clone(), network.ended.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                accepted.fetch_add(1, SeqCst);
                let (carrying, ended) =
                    (carry(client, target.clone(), weather.subscribe()), ended.clone());
                tokio::spawn(async move { (carrying.await, ended.fetch_add(1, SeqCst)) });
            }
        });
        network
    }

    pub fn turn(&self, weather: Weather) {
        self.weather.send_replace(weather);
    }

    pub fn accepted(&self) -> usize {
        self.accepted.load(SeqCst)
    }

    pub fn open(&self) -> usize {
        self.accepted() - self.ended.load(SeqCst)
    }
}

async fn carry(mut client: TcpStream, target: String, mut weather: watch::Receiver<Weather>) {
    let mut now = *weather.borrow_and_update();
    if now == Weather::Down {
        return drop(client.read(&mut [0]).await);
    }
    let mut server = TcpStream::connect(target).await.unwrap();
    if now == Weather::Clear {
        tokio::select! {
            biased;
            changed = weather.wait_for(|it| *it != Weather::Clear) => now = *changed.unwrap(),
            _ = copy_bidirectional(&mut client, &mut server) => {}
        }
    }
    if now == Weather::Silent {
        tokio::io::copy(&mut client, &mut tokio::io::sink()).await.ok();
    }
}
