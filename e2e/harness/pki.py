"""Throw-away certificate authorities."""

import ipaddress
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from harness.ports import HOST


@dataclass(frozen=True)
class Identity:
    # The key, then the certificate: Kafka's PEM key store.
    path: Path
    certificate: bytes


class Authority:
    def __init__(self, directory: Path, name: str = "ca") -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name(name)
        builder = self._builder(self._name, self._key, timedelta(hours=1)).add_extension(
            x509.BasicConstraints(True, 0), critical=True
        )
        usage = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        certificate = builder.add_extension(usage, critical=True).sign(self._key, hashes.SHA256())
        self.path = directory / f"{name}.crt"
        self.path.write_bytes(certificate.public_bytes(Encoding.PEM))

    def issue(
        self, name: str, host: str = HOST, *, subject: str | None = None, age: timedelta = timedelta(hours=1)
    ) -> Identity:
        """Writes a key store for servers and clients alike. An earlier one of that name is replaced in one step.

        The certificate became valid `age` ago, for 30 days. Its subject is `CN=<name>`, unless another is given.
        """
        key = ec.generate_private_key(ec.SECP256R1())
        hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(host))])
        holder = x509.Name.from_rfc4514_string(subject) if subject else _name(name)
        builder = self._builder(holder, key, age).add_extension(hosts, critical=False)
        certificate = builder.sign(self._key, hashes.SHA256())
        fresh = self._directory / f"{name}.new"
        key_pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        fresh.write_bytes(key_pem + certificate.public_bytes(Encoding.PEM))
        return Identity(fresh.replace(self._directory / f"{name}.pem"), certificate.public_bytes(Encoding.DER))

    def client_context(self, identity: Identity | None = None) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.path)
        if identity:
            context.load_cert_chain(identity.path)
        return context

    def _builder(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey, age: timedelta) -> x509.CertificateBuilder:
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=self._name,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - age,
            not_valid_after=now - age + timedelta(days=30),
        )
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        own = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        return builder.add_extension(issuer, critical=False).add_extension(own, critical=False)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
