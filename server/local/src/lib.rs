//! The ZeroMind service and a headless engine, on loopback.
