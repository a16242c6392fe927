//! One HTTP GET. A key set needs no more, and the request goes through [`Env`] like all other traffic.

use std::io;

use httparse::Status;
use klamm_types::Address;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::env::Env;
use crate::tls::Connector;

const MAX_BYTES: usize = 1 << 20;
const MAX_HEADERS: usize = 256;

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
    // Kubernetes' API server refuses a request that accepts only plain JSON.
    let headers = "Accept: application/json, application/jwk-set+json, */*\r\nUser-Agent: klamm\r\nConnection: close";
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
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut head = httparse::Response::new(&mut headers);
    // A header that does not matter here must not keep every client from logging in.
    let parsed = httparse::ParserConfig::default()
        .allow_multiple_spaces_in_response_status_delimiters(true)
        .ignore_invalid_headers_in_responses(true)
        .parse_response(&mut head, response)
        .map_err(|cause| io::Error::other(format!("the answer is not HTTP: {cause}")))?;
    let Status::Complete(start) = parsed else { return Ok(None) };
    // A redirect is not followed, since it could lead from https to anywhere.
    if let Some(status) = head.code.filter(|status| *status != 200) {
        return Err(io::Error::other(format!("the answer has HTTP status {status}")));
    }
    let header = |name: &str| {
        let found = head.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        str::from_utf8(found.value).ok()
    };
    let body = &response[start..];
    Ok(match (header("transfer-encoding"), header("content-length").and_then(|length| length.parse().ok())) {
        (Some(encoding), _) if encoding.eq_ignore_ascii_case("chunked") => join_chunks(body),
        (_, Some(length)) => body.get(..length).map(<[u8]>::to_vec),
        _ => has_ended.then(|| body.to_vec()),
    })
}

fn join_chunks(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let Status::Complete((start, size)) = httparse::parse_chunk_size(rest).ok()? else { return None };
        if size == 0 {
            return Some(body);
        }
        let (chunk, after) = rest[start..].split_at_checked(size.try_into().ok()?)?;
        body.extend_from_slice(chunk);
        rest = after.strip_prefix(b"\r\n")?;
    }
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
    fn a_malformed_header_is_passed_over_and_another_protocol_is_named() {
        let odd = b"HTTP/1.1 200\r\nX Odd: a\r\n folded\r\ncontent-length:  2 \r\n\r\n{}";
        assert_eq!(body_of(odd, false).unwrap().unwrap(), b"{}");
        assert!(body_of(b"SSH-2.0\r\n", false).unwrap_err().to_string().starts_with("the answer is not HTTP"));
    }

    #[test]
    fn a_redirect_is_an_error() {
        let error = body_of(b"HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\n\r\n", true).unwrap_err();
        assert_eq!(error.to_string(), "the answer has HTTP status 302");
    }
}
