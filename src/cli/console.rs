//! Standard output, standard error and `--output`: who reads each, and what a failed write means.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anstream::AutoStream;
use anstream::stream::{AsLockedWrite, RawStream};
use anstyle::{AnsiColor, Style};
use clap::ColorChoice;

use crate::error::{Error, Result};
use crate::output::{Look, printable};

const FIRST_PROGRESS: Duration = Duration::from_secs(1);
const LATER_PROGRESS: Duration = Duration::from_secs(10);
const BUFFER_BYTES: usize = 1 << 16;

type Stream = BufWriter<Box<dyn Write>>;

#[derive(Clone, Copy)]
pub struct Console {
    pub color: ColorChoice,
}

/// Where the chosen format goes.
pub struct ReportDestination {
    name: PathBuf,
    look: Look,
    out: Stream,
}

impl Console {
    pub fn open(self, output: Option<&Path>) -> Result<ReportDestination> {
        let (name, (look, out)) = match output.filter(|path| *path != "-") {
            None => (Path::new("standard output"), self.stream(io::stdout())),
            Some(path) => {
                let remedy = "Give --output a file in a folder that exists and can be written.";
                (path, self.stream(File::create(path).map_err(|e| Error::at(path, e, remedy))?))
            }
        };
        Ok(ReportDestination { name: name.to_owned(), look, out })
    }

    pub fn standard_error(self) -> (Look, Stream) {
        self.stream(io::stderr())
    }

    /// Only `--color always` colours a pipe: a variable set for other tools must not spoil a patch.
    fn stream(self, raw: impl RawStream + AsLockedWrite + 'static) -> (Look, Stream) {
        let look = match self.color {
            ColorChoice::Always => Look::Colored,
            _ if !raw.is_terminal() => Look::Exact,
            ColorChoice::Auto if AutoStream::choice(&raw) != anstream::ColorChoice::Never => {
                Look::Colored
            }
            _ => Look::Plain,
        };
        let out: Box<dyn Write> =
            if look == Look::Colored { Box::new(AutoStream::always(raw)) } else { Box::new(raw) };
        (look, BufWriter::with_capacity(BUFFER_BYTES, out))
    }

    /// Writes to standard error. If that fails, there is nowhere left to say so.
    pub fn tell(self, print: impl FnOnce(Look, &mut dyn Write) -> io::Result<()>) {
        let (look, mut out) = self.standard_error();
        let _ = print(look, &mut out).and_then(|()| out.flush());
    }

    pub fn print_error(self, error: &Error) {
        self.tell(|look, out| {
            let red = look.style(AnsiColor::Red.on_default().bold());
            let bold = look.style(Style::new().bold());
            writeln!(out, "{red}error{red:#}: {}", printable_lines(&error.cause).trim_end())?;
            write!(out, "  {bold}help{bold:#}: {}", printable_lines(&error.remedy))
        });
    }

    /// Does the work and, on a terminal, says what it is if it takes long.
    pub fn during<T>(self, activity: &str, work: impl FnOnce() -> T) -> T {
        if !IsTerminal::is_terminal(&io::stderr()) {
            return work();
        }
        thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                let (start, mut wait) = (Instant::now(), FIRST_PROGRESS);
                while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    let seconds = start.elapsed().as_secs();
                    self.tell(|_, out| writeln!(out, "{activity}... ({seconds} s)"));
                    wait = LATER_PROGRESS;
                }
            });
            work()
        })
    }
}

impl ReportDestination {
    /// A reader that has seen enough and closed the pipe is no failure.
    pub fn print(
        mut self,
        print: impl FnOnce(Look, &mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        match print(self.look, &mut self.out).and_then(|()| self.out.flush()) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                Err(Error::at(&self.name, cause, "Free some space, or send the output elsewhere."))
            }
            _ => Ok(()),
        }
    }

    pub fn print_lines(self, text: &str) -> Result<()> {
        self.print(|look, out| match look {
            Look::Exact => out.write_all(text.as_bytes()),
            Look::Plain | Look::Colored => out.write_all(printable_lines(text).as_bytes()),
        })
    }
}

fn printable_lines(text: &str) -> String {
    text.lines().map(|line| printable(line).into_owned() + "\n").collect()
}
