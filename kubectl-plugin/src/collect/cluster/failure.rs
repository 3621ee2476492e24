//! Why a request failed, in the words that kubectl would use.

use std::error::Error;
use std::time::Duration;
use std::{fmt, io, iter};

use http::StatusCode;
use jiff::Timestamp;
use rustls::CertificateError;
use rustls::pki_types::UnixTime;
use serde_json::Value;

#[derive(Debug)]
pub(super) enum Failure {
    /// The server, or something in front of it, answered with an error.
    Status {
        code: StatusCode,
        message: String,
    },
    /// The server's certificate is not valid at this time.
    Dates(String),
    /// Any other failure to connect or to read.
    Transport(String),
    Timeout(Duration),
    /// The reply is not what an API server would send.
    Garbled(&'static str),
}

impl Failure {
    pub(super) fn status(code: StatusCode, body: &[u8]) -> Self {
        const LONGEST: usize = 400;
        let status: Value = serde_json::from_slice(body).unwrap_or_default();
        let text = String::from_utf8_lossy(body);
        // Rancher spells its own errors both ways.
        let message = ["message", "Message"].into_iter().find_map(|key| status[key].as_str());
        let words: Vec<_> = message.unwrap_or(&text).split_whitespace().collect();
        Self::Status { code, message: words.join(" ").chars().take(LONGEST).collect() }
    }

    pub(super) fn transport(error: &(dyn Error + 'static), proxy: Option<&str>) -> Self {
        let causes = || iter::successors(Some(error), |&error| cause(error));
        if let Some(rustls::Error::InvalidCertificate(problem)) =
            causes().find_map(|cause| cause.downcast_ref())
        {
            return certificate(problem);
        }
        let root = causes().last().unwrap_or(error).to_string();
        let root = root.split(" (os error").next().unwrap_or_default().to_lowercase();
        Self::Transport(match proxy {
            Some(proxy) => format!("{root} (through the proxy {proxy})"),
            None => root,
        })
    }

    pub(super) fn code(&self) -> Option<StatusCode> {
        match self {
            Self::Status { code, .. } => Some(*code),
            _ => None,
        }
    }

    pub(super) fn is_not_found(&self) -> bool {
        self.code() == Some(StatusCode::NOT_FOUND)
    }

    pub(super) fn is_denied(&self) -> bool {
        matches!(self.code(), Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN))
    }

    /// The reason for a piece that was not collected.
    pub(super) fn reason(&self) -> String {
        match self {
            Self::Status { message, .. } if self.is_denied() => format!("denied: {message}"),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status { code, message } => {
                let reason = code.canonical_reason().unwrap_or(code.as_str()).replace(' ', "");
                write!(f, "Error from server ({reason}): {message}")
            }
            Self::Dates(text) | Self::Transport(text) => f.write_str(text),
            Self::Timeout(limit) => write!(f, "no complete reply within {limit:?}"),
            Self::Garbled(how) => write!(f, "the reply is {how}"),
        }
    }
}

impl Error for Failure {}

/// Like `source`, which skips the error that an `io::Error` wraps.
fn cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    }
}

fn certificate(problem: &CertificateError) -> Failure {
    const PREFIX: &str = "tls: failed to verify certificate: x509:";
    let dates = |now, relation, limit| {
        let (now, limit) = (timestamp(now), timestamp(limit));
        Failure::Dates(format!(
            "{PREFIX} certificate has expired or is not yet valid: \
             current time {now} is {relation} {limit}"
        ))
    };
    match problem {
        CertificateError::ExpiredContext { time, not_after } => dates(*time, "after", *not_after),
        CertificateError::NotValidYetContext { time, not_before } => {
            dates(*time, "before", *not_before)
        }
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            Failure::Transport(format!("{PREFIX} certificate signed by unknown authority"))
        }
        other => Failure::Transport(format!("{PREFIX} {other}")),
    }
}

fn timestamp(time: UnixTime) -> Timestamp {
    let seconds = i64::try_from(time.as_secs()).ok();
    seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()).unwrap_or(Timestamp::MAX)
}
