//! `kubectl diagnose redact`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use diagnose_core::{Destination, Redactor, render};

use crate::collect::files::{self, Input};
use crate::common::Common;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, folders and archives; - is standard input
    #[arg(required = true, value_name = "PATH|-")]
    paths: Vec<PathBuf>,
    /// Also give hosts and addresses stable stand-ins, and leave out certificates
    #[arg(long)]
    anonymize: bool,
    /// Write the copies into this new folder, not to standard output
    #[arg(long, value_name = "FOLDER")]
    to: Option<PathBuf>,
}

pub(crate) fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let inputs = files::list(&args.paths)?;
    let mut destination: Box<dyn Destination> = if let Some(root) = &args.to {
        fs::create_dir(root)
            .with_context(|| format!("cannot create the new folder {}", root.display()))?;
        Box::new(Folder { root: root.clone(), file: None })
    } else {
        ensure!(
            !inputs.iter().any(is_stdout),
            "standard output is one of the inputs; write to another file"
        );
        let lone_depth =
            if let [only] = &inputs[..] { Some(only.name.matches('/').count()) } else { None };
        Box::new(Stdout { lone_depth, ends_line: true })
    };
    let mut redactor = Redactor::new(args.anonymize);
    if args.anonymize {
        files::read(
            inputs.iter().filter(|input| input.can_be_read_twice()),
            true,
            |name, reader| {
                if let Ok(reader) = reader {
                    redactor.survey(name, reader);
                }
                Ok(())
            },
        )?;
    }
    let copied = files::read(&inputs, args.to.is_some(), |name, reader| {
        match reader {
            Ok(reader) => redactor.read(name, reader, destination.as_mut())?,
            Err(error) => output::notice(&format!("{name}: {error}")),
        }
        Ok(())
    });
    let is_pipe_closed = |error: &anyhow::Error| {
        error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    };
    if !copied.as_ref().is_err_and(is_pipe_closed) {
        copied.context("cannot write the copy")?;
        redactor.finish().notes(common.lang()).iter().for_each(|note| output::notice(note));
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints one file as it is, and several with their names between them, as `tail` does.
struct Stdout {
    /// With a single input, the number of slashes in its name: an archive's members have more.
    lone_depth: Option<usize>,
    ends_line: bool,
}

impl Destination for Stdout {
    fn begin(&mut self, name: &str) -> io::Result<()> {
        if self.lone_depth == Some(name.matches('/').count()) {
            return Ok(());
        }
        let gap = if self.ends_line { "" } else { "\n" };
        self.write(
            format!("{gap}==> {} <==\n", render::printable(name).replace('\n', " ")).as_bytes(),
        )
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.ends_line = bytes.ends_with(b"\n");
        let mut stdout = io::stdout().lock();
        if io::IsTerminal::is_terminal(&stdout) {
            // A log must not drive the terminal.
            let is_control = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
            stdout.write_all(String::from_utf8_lossy(bytes).replace(is_control, "").as_bytes())?;
        } else {
            stdout.write_all(bytes)?;
        }
        stdout.flush()
    }
}

/// Writes a tree that `analyze` reads like the original.
struct Folder {
    root: PathBuf,
    file: Option<File>,
}

impl Destination for Folder {
    fn begin(&mut self, name: &str) -> io::Result<()> {
        // Only plain components, so that no member of an archive lands outside the folder.
        let name = name.strip_suffix(".gz").unwrap_or(name);
        let parts =
            Path::new(name).components().filter(|part| matches!(part, Component::Normal(_)));
        let path = self.root.join(parts.collect::<PathBuf>());
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        let mut path = path.into_os_string();
        self.file = Some(loop {
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    path.push(if Path::new(&path) == self.root { "/~" } else { "~" });
                }
                created => break created?,
            }
        });
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.as_mut().map_or(Ok(()), |file| file.write_all(bytes))
    }
}

/// Whether the shell has pointed standard output at this input, as `redact log >> log` does.
#[cfg(unix)]
fn is_stdout(input: &Input) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path: &Path| {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| (file.dev(), file.ino()))
    };
    let path = input.path().unwrap_or(Path::new("/dev/stdin"));
    identity(path).is_some_and(|file| identity(Path::new("/dev/stdout")) == Some(file))
}

#[cfg(not(unix))]
fn is_stdout(_input: &Input) -> bool {
    false
}
