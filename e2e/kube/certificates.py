"""Certificates as somebody other than the operator would make them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

Key = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey
# For how long a new certificate has been valid already.
AGE = timedelta(days=2)


@dataclass(frozen=True)
class Pair:
    key: Key
    certificate: x509.Certificate

    @staticmethod
    def load(key: bytes, certificate: bytes) -> "Pair":
        loaded = load_pem_private_key(key, None)
        assert isinstance(loaded, Key)
        return Pair(loaded, x509.load_pem_x509_certificate(certificate))

    @property
    def key_pem(self) -> bytes:
        """PKCS#1 or SEC1, as cert-manager writes a key."""
        return self.key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())

    @property
    def pem(self) -> bytes:
        return self.certificate.public_bytes(Encoding.PEM)

    def issue(
        self, subject: str, hosts: Sequence[x509.GeneralName] = (), key: Key | None = None, age: timedelta = AGE
    ) -> "Pair":
        names = [x509.SubjectAlternativeName(hosts)] if hosts else []
        return _certify(self, subject, key or new_key(), names, age)

    def expired(self, pair: "Pair") -> "Pair":
        """The same certificate, signed by this CA, with a life that ended yesterday."""
        old = pair.certificate
        builder = _builder(self.certificate.subject, old.subject, pair.key, timedelta(days=-1))
        for each in old.extensions:
            builder = builder.add_extension(each.value, each.critical)
        return Pair(pair.key, builder.sign(self.key, hashes.SHA256()))


def new_key() -> Key:
    return ec.generate_private_key(ec.SECP256R1())


def new_rsa_key() -> Key:
    return rsa.generate_private_key(65537, 2048)


def authority(subject: str, parent: Pair | None = None, key: Key | None = None) -> Pair:
    usage = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    return _certify(parent, subject, key or new_key(), [x509.BasicConstraints(True, None), usage])


def _certify(
    issuer: Pair | None, subject: str, key: Key, critical: Sequence[x509.ExtensionType], age: timedelta = AGE
) -> Pair:
    name, signer = x509.Name.from_rfc4514_string(subject), issuer.key if issuer else key
    builder = _builder(issuer.certificate.subject if issuer else name, name, key, timedelta(days=90), age)
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    for extension in critical:
        builder = builder.add_extension(extension, critical=True)
    if issuer:
        known = issuer.certificate.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value
        builder = builder.add_extension(x509.AuthorityKeyIdentifier(known.digest, None, None), critical=False)
    return Pair(key, builder.sign(signer, hashes.SHA256()))


def _builder(
    issuer: x509.Name, subject: x509.Name, key: Key, left: timedelta, age: timedelta = AGE
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - age, now + left
    )
