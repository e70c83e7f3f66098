//! The lines of standard input, and the signals that end a wait for one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::failure::Result;
use crate::terminal::say;

pub struct Keyboard {
    lines: Receiver<String>,
    is_interrupted: Arc<AtomicBool>,
    is_terminated: Arc<AtomicBool>,
}

impl Keyboard {
    pub fn listen() -> Result<Self> {
        let (sender, lines) = mpsc::channel();
        let keyboard = Self { lines, is_interrupted: Arc::default(), is_terminated: Arc::default() };
        signal_hook::flag::register(SIGINT, Arc::clone(&keyboard.is_interrupted))?;
        signal_hook::flag::register(SIGTERM, Arc::clone(&keyboard.is_terminated))?;
        std::thread::spawn(move || {
            std::io::stdin().lines().map_while(std::io::Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(keyboard)
    }

    fn is_signalled(&self) -> bool {
        self.is_interrupted.swap(false, Ordering::Relaxed) || self.is_terminated.load(Ordering::Relaxed)
    }

    /// Whether Enter has been pressed, or a signal has come.
    pub fn has_ended(&self) -> bool {
        self.is_signalled() || self.lines.try_recv().is_ok()
    }

    /// Nothing if nobody is there to answer.
    pub fn ask(&self, question: &str) -> Option<String> {
        say(&format!("     {question} "));
        while !self.is_signalled() {
            match self.lines.recv_timeout(Duration::from_millis(50)) {
                Ok(line) => return Some(line.trim().to_owned()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        say("\n");
        None
    }

    pub fn has_succeeded(&self) -> Option<bool> {
        loop {
            match self.ask("Did the task succeed? [y/n]")?.to_lowercase().as_str() {
                "y" | "yes" => return Some(true),
                "n" | "no" => return Some(false),
                _ => {}
            }
        }
    }
}
