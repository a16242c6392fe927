"""A connection that logs in by hand, so that a test can get any step wrong."""

import base64
import hashlib
import hmac
import secrets
import ssl
from typing import Self

from harness.ports import HOST
from harness.schemas import Fields, decode, encode, versions
from harness.wire import Connection, framed

HASHES = {"SCRAM-SHA-256": "sha256", "SCRAM-SHA-512": "sha512"}
AUTHENTICATION_FAILED = 58


class Session(Connection):
    def __init__(self, address: str, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(address)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=HOST)
        self._is_bare = False

    def ask(self, api: str, version: int | None = None, /, **fields: object) -> Fields:
        version = versions(api)[-1] if version is None else version
        self.socket.sendall(encode(api, version, fields))
        return decode(api, version, self.receive_frame())

    def is_served(self) -> bool:
        try:
            return "Brokers" in self.ask("Metadata", 4, Topics=[])
        except (ssl.SSLError, ConnectionError):
            return False

    def handshake(self, mechanism: str, version: int = 1) -> Fields:
        self._is_bare = version == 0
        return self.ask("SaslHandshake", version, Mechanism=mechanism)

    def exchange(self, message: str) -> Fields:
        """After version 0 of the handshake there is no error code, and a refusal closes the connection."""
        if not self._is_bare:
            return self.ask("SaslAuthenticate", AuthBytes=message.encode())
        self.socket.sendall(framed(message.encode()))
        return {"ErrorCode": 0, "AuthBytes": self.receive_frame()}

    def log_in(self, mechanism: str, user: str, secret: str, handshake_version: int = 1) -> Fields:
        """Returns the last response. `secret` is a password or a token."""
        assert self.handshake(mechanism, handshake_version)["ErrorCode"] == 0
        if mechanism == "PLAIN":
            return self.exchange(f"\0{user}\0{secret}")
        if mechanism == "OAUTHBEARER":
            response = self.exchange(f"n,,\x01auth=Bearer {secret}\x01\x01")
            return self.exchange("\x01") if response["AuthBytes"] else response
        return self._prove(HASHES[mechanism], user, secret)

    def as_user(self, mechanism: str, user: str, secret: str) -> Self:
        response = self.log_in(mechanism, user, secret)
        assert response["ErrorCode"] == 0, response
        return self

    def _prove(self, digest: str, user: str, password: str) -> Fields:
        first = f"n={user.replace('=', '=3D').replace(',', '=2C')},r={secrets.token_hex()}"
        response = self.exchange(f"n,,{first}")
        if response["ErrorCode"]:
            return response
        challenge = response["AuthBytes"].decode()
        nonce, salt, iterations = (part[2:] for part in challenge.split(","))
        salted = hashlib.pbkdf2_hmac(digest, password.encode(), base64.b64decode(salt), int(iterations))
        signed = f"{first},{challenge},c=biws,r={nonce}".encode()
        key = hmac.digest(salted, b"Client Key", digest)
        mask = hmac.digest(hashlib.new(digest, key).digest(), signed, digest)
        proof = base64.b64encode(bytes(one ^ other for one, other in zip(key, mask, strict=True)))
        response = self.exchange(f"c=biws,r={nonce},p={proof.decode()}")
        signature = hmac.digest(hmac.digest(salted, b"Server Key", digest), signed, digest)
        assert response["ErrorCode"] or response["AuthBytes"] == b"v=" + base64.b64encode(signature)
        return response
