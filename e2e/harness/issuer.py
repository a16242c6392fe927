"""An issuer of access tokens, which publishes its keys over HTTP."""

import base64
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from harness.pki import Identity
from harness.ports import HOST

NAME, AUDIENCE = "https://issuer.example/realm", "klamm"
_HASHES = {"256": hashes.SHA256(), "384": hashes.SHA384(), "512": hashes.SHA512()}


def base64url(data: bytes | int) -> str:
    octets = data.to_bytes((data.bit_length() + 7) // 8) if isinstance(data, int) else data
    return base64.urlsafe_b64encode(octets).decode().rstrip("=")


class SigningKey:
    def __init__(self, key_id: str, algorithm: str = "ES256") -> None:
        self.id, self._algorithm = key_id, algorithm
        self._key: rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey
        if algorithm == "EdDSA":
            self._key = ed25519.Ed25519PrivateKey.generate()
        elif algorithm.startswith("ES"):
            self._key = ec.generate_private_key(ec.SECP256R1() if algorithm == "ES256" else ec.SECP384R1())
        else:
            self._key = rsa.generate_private_key(65537, 2048)

    def public(self) -> dict[str, str]:
        if isinstance(self._key, ed25519.Ed25519PrivateKey):
            fields = {"kty": "OKP", "crv": "Ed25519", "x": base64url(self._key.public_key().public_bytes_raw())}
        elif isinstance(self._key, rsa.RSAPrivateKey):
            numbers = self._key.public_key().public_numbers()
            fields = {"kty": "RSA", "n": base64url(numbers.n), "e": base64url(numbers.e)}
        else:
            point = self._key.public_key().public_numbers()
            fields = {"kty": "EC", "crv": f"P-{self._algorithm[2:]}", "x": base64url(point.x), "y": base64url(point.y)}
        return {"kid": self.id, "use": "sig", **fields}

    def token(self, user: str, lifetime: float = 3600, **claims: object) -> str:
        """A claim that is None is left out."""
        claims = {"iss": NAME, "aud": [AUDIENCE], "sub": user, "exp": time.time() + lifetime, **claims}
        parts = [{"alg": self._algorithm, "kid": self.id}, {name: it for name, it in claims.items() if it is not None}]
        signed = ".".join(base64url(json.dumps(part).encode()) for part in parts)
        return f"{signed}.{base64url(self._sign(signed.encode()))}"

    def _sign(self, data: bytes) -> bytes:
        if isinstance(self._key, ed25519.Ed25519PrivateKey):
            return self._key.sign(data)
        digest = _HASHES[self._algorithm[2:]]
        if isinstance(self._key, rsa.RSAPrivateKey):
            pss = padding.PSS(padding.MGF1(digest), digest.digest_size)
            return self._key.sign(data, pss if self._algorithm.startswith("PS") else padding.PKCS1v15(), digest)
        halves = decode_dss_signature(self._key.sign(data, ec.ECDSA(digest)))
        return b"".join(half.to_bytes(digest.digest_size) for half in halves)


def key_set(keys: list[SigningKey]) -> str:
    return json.dumps({"keys": [key.public() for key in keys]})


class Issuer:
    """Serves `keys` as they are at each request, over TLS if it has an identity."""

    def __init__(self, keys: list[SigningKey], identity: Identity | None = None, host: str = HOST) -> None:
        self.keys = keys
        self.is_down = False
        self.requests = 0
        issuer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                issuer.requests += 1
                self.send_response(503 if issuer.is_down else 200 if self.path == "/certs" else 404)
                self.end_headers()
                self.wfile.write(key_set(issuer.keys).encode())

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer((host, 0), Handler)
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(identity.path)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if identity else 'http'}://{host}:{self._server.server_port}/certs"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
