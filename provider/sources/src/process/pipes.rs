//! Reads a program's output without ever waiting on the pipe itself.
//!
//! No thread is joined: a daemon that the program started, such as ssh's control master, can hold a pipe open.

use std::io::{self, BufRead, Cursor, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;

use crate::FetchContext;

/// Enough of a program's standard error to explain a failure.
const COMPLAINT_BYTES: u64 = 64 << 10;

const CHUNK_BYTES: usize = 32 << 10;
/// How far the program may get ahead of its reader.
const CHUNKS_AHEAD: usize = 4;

/// A program's standard output. A read fails when the lookup has no time left.
pub struct Output<'a> {
    lookup: FetchContext<'a>,
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

impl<'a> Output<'a> {
    pub fn new(lookup: FetchContext<'a>, mut stream: impl Read + Send + 'static) -> Self {
        let (sender, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
        thread::spawn(move || {
            loop {
                let mut chunk = Vec::with_capacity(CHUNK_BYTES);
                let chunk = match stream
                    .by_ref()
                    .take(CHUNK_BYTES as u64)
                    .read_to_end(&mut chunk)
                {
                    Ok(0) => return,
                    read => read.map(|_| chunk),
                };
                if sender.send(chunk).is_err() {
                    return;
                }
            }
        });
        Self {
            lookup,
            chunks,
            current: Cursor::default(),
        }
    }
}

impl BufRead for Output<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.current.fill_buf()?.is_empty() {
            let left = self.lookup.remaining("output");
            let left = left.map_err(|_| io::ErrorKind::TimedOut)?;
            match self.chunks.recv_timeout(left) {
                Ok(chunk) => self.current = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => {}
            }
        }
        self.current.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        self.current.consume(bytes);
    }
}

impl Read for Output<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.current.read(buffer)
    }
}

/// The first [`COMPLAINT_BYTES`] of `stream`, a line at a time. The rest is dropped.
pub fn lines_in_background(mut stream: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        for line in io::BufReader::new(stream.by_ref().take(COMPLAINT_BYTES))
            .split(b'\n')
            .map_while(Result::ok)
        {
            sender
                .send(String::from_utf8_lossy(&line).into_owned() + "\n")
                .ok();
        }
        drop(sender);
        io::copy(&mut stream, &mut io::sink())
    });
    receiver
}
