"""The client's half of SCRAM-SHA-256, with a fixed nonce and salt so that both clusters get the same bytes."""

import hashlib
import hmac
from base64 import b64encode

from harness.schemas import Fields

MECHANISM, MECHANISM_CODE = "SCRAM-SHA-256", 1
_SALT, _ITERATIONS = b"pepper", 4096


def _salted(password: str) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", password.encode(), _SALT, _ITERATIONS)


def credential(user: str, password: str) -> Fields:
    secret = {"Salt": _SALT, "SaltedPassword": _salted(password)}
    return {"Name": user, "Mechanism": MECHANISM_CODE, "Iterations": _ITERATIONS, **secret}


def first(user: str) -> bytes:
    return f"n,,n={user},r=nonce".encode()


def final(user: str, password: str, challenge: bytes) -> bytes:
    unproved = b"c=biws," + challenge.split(b",")[0]
    key = hmac.digest(_salted(password), b"Client Key", "sha256")
    signed = b",".join([first(user).removeprefix(b"n,,"), challenge, unproved])
    signature = hmac.digest(hashlib.sha256(key).digest(), signed, "sha256")
    return unproved + b",p=" + b64encode(bytes(a ^ b for a, b in zip(key, signature, strict=True)))
