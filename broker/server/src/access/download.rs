//! One HTTP GET. A key set needs no more, and the request goes through [`Env`] like all other traffic.

use std::io;

use klamm_types::Address;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::env::Env;
use crate::tls::Connector;

const MAX_BYTES: usize = 1 << 20;

pub async fn download(
    env: &Env,
    address: &Address,
    authority: &str,
    path: &str,
    tls: Option<&Connector>,
) -> io::Result<Vec<u8>> {
    let mut stream = env.connect(address.clone()).await?;
    if let Some(tls) = tls {
        stream = tls.connect(&address.host, stream).await?;
    }
    let headers = "Accept: application/json\r\nUser-Agent: klamm\r\nConnection: close";
    stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: {authority}\r\n{headers}\r\n\r\n").as_bytes()).await?;
    stream.flush().await?;
    let mut received = Vec::new();
    while received.len() <= MAX_BYTES {
        received.reserve(16 << 10);
        let has_ended = match stream.read_buf(&mut received).await {
            // Many servers end TLS without saying so. What is cut short is no JSON, and is refused as such.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => true,
            read => read? == 0,
        };
        match body_of(&received, has_ended)? {
            Some(body) => return Ok(body),
            None if has_ended => return Err(io::Error::other("the answer is cut short, or is not HTTP")),
            None => {}
        }
    }
    Err(io::Error::other(format!("the answer is over {MAX_BYTES} bytes long")))
}

/// `None` while more is to come.
fn body_of(response: &[u8], has_ended: bool) -> io::Result<Option<Vec<u8>>> {
    let Some((head, body)) = split(response, b"\r\n\r\n") else { return Ok(None) };
    let head = String::from_utf8_lossy(head).to_ascii_lowercase();
    // A redirect is not followed, since it could lead from https to anywhere.
    match head.split_ascii_whitespace().nth(1).and_then(|status| status.parse::<u16>().ok()) {
        Some(200) => {}
        Some(status) => return Err(io::Error::other(format!("the answer has HTTP status {status}"))),
        None => return Err(io::Error::other("the answer is not HTTP")),
    }
    let header = |name| head.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    Ok(match (header("transfer-encoding:"), header("content-length:").and_then(|length| length.parse().ok())) {
        (Some("chunked"), _) => join_chunks(body),
        (_, Some(length)) => body.get(..length).map(<[u8]>::to_vec),
        _ => has_ended.then(|| body.to_vec()),
    })
}

fn join_chunks(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let (line, after) = split(rest, b"\r\n")?;
        let size = usize::from_str_radix(str::from_utf8(line).ok()?.split(';').next()?.trim(), 16).ok()?;
        if size == 0 {
            return Some(body);
        }
        let (chunk, after) = after.split_at_checked(size)?;
        body.extend_from_slice(chunk);
        rest = after.strip_prefix(b"\r\n")?;
    }
}

fn split<'a>(bytes: &'a [u8], separator: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = bytes.windows(separator.len()).position(|window| window == separator)?;
    Some((&bytes[..at], &bytes[at + separator.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_taken_only_when_it_is_whole() {
        let sized = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello";
        let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\n";
        for response in [sized, chunked].map(str::as_bytes) {
            assert_eq!(body_of(response, false).unwrap().unwrap(), b"hello");
            assert!((0..response.len()).all(|cut| body_of(&response[..cut], true).unwrap().is_none()));
        }
        let unsized_body = b"HTTP/1.0 200 OK\r\n\r\nhello";
        assert_eq!(body_of(unsized_body, false).unwrap(), None);
        assert_eq!(body_of(unsized_body, true).unwrap().unwrap(), b"hello");
    }

    #[test]
    fn a_redirect_is_an_error() {
        let error = body_of(b"HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\n\r\n", true).unwrap_err();
        assert_eq!(error.to_string(), "the answer has HTTP status 302");
    }
}
