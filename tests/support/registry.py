"""A provider and module registry on loopback, with a signing key of its own."""

import datetime
import hashlib
import io
import ipaddress
import json
import ssl
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pysequoia
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from trueup.install.providers.packages import PLATFORM


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def private_ca(folder):
    """A server's TLS context, and the file of its CA. Like many made by hand, it has no keyUsage."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer, subject = map(x509.Name.from_rfc4514_string, ("CN=ca", "CN=server"))
    now, day, pem = datetime.datetime.now(datetime.UTC), datetime.timedelta(1), serialization.Encoding.PEM

    def issue(name, owner, extension):
        builder = x509.CertificateBuilder(issuer, name, owner.public_key(), 1, now - day, now + day)
        builder = builder.add_extension(extension, True)
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(owner.public_key()), False)
        authority = x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key())
        return builder.add_extension(authority, False).sign(ca_key, hashes.SHA256()).public_bytes(pem)

    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "ca.pem").write_bytes(issue(issuer, ca_key, x509.BasicConstraints(True, None)))
    (folder / "server.pem").write_bytes(issue(subject, key, address) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem")
    return context, folder / "ca.pem"


class Registry:
    """Serves `pages`: by path, the bytes, a JSON document, a status with its headers, or a function
    that takes the request's handler, and gives one of those or answers by itself.
    """

    def __init__(self, tls=None):
        self.pages = {"/.well-known/terraform.json": {"providers.v1": "/p/", "modules.v1": "/m/"}}
        self.missing = 404
        self.requests = []  # each path, with its Authorization header
        self.key = pysequoia.Tsk.generate("Test <test@example.com>")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.registry = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def cli_config(self, *hosts):
        services = f'{{ "providers.v1" = "{self.url}/p/", "modules.v1" = "{self.url}/m/" }}'
        return "".join(f'host "{host}" {{\n  services = {services}\n}}\n' for host in hosts)

    def sign(self, document, key=None):
        mode = pysequoia.SignatureMode.DETACHED
        return pysequoia.sign((key or self.key).signer(), document, mode=mode, armor=False)

    def add_provider(self, source, version, files=None, platform=PLATFORM):
        """Returns what the registry says of the package, for a test to alter."""
        stem = f"terraform-provider-{source.split('/')[1]}"
        package = zipped(files or {f"{stem}_v{version}": f"{version} {platform}", "docs/LICENSE": "terms"})
        filename, digest = f"{stem}_{version}_{platform}.zip", hashlib.sha256(package).hexdigest()
        sums = f"{digest}  {filename}\n{'0' * 64}  {stem}_{version}_plan9_386.zip\n".encode()
        about = {
            "protocols": ["5.0"],
            "os": platform.split("_")[0],
            "arch": platform.split("_")[1],
            "filename": filename,
            "shasum": digest,
            "download_url": f"/files/{filename}",
            "shasums_url": f"/files/{filename}.sums",
            "shasums_signature_url": f"/files/{filename}.sig",
            "signing_keys": {"gpg_public_keys": [{"ascii_armor": str(self.key.extract_certificate())}]},
        }
        listing = self.pages.setdefault(f"/p/{source}/versions", {"versions": []})
        if (entry := {"version": version, "protocols": ["5.0"]}) not in listing["versions"]:
            listing["versions"].append(entry)
        self.pages |= {
            f"/p/{source}/{version}/download/{platform.replace('_', '/')}": about,
            about["download_url"]: package,
            about["shasums_url"]: sums,
            about["shasums_signature_url"]: self.sign(sums),
        }
        return about

    def add_module(self, source, version, files):
        listing = self.pages.setdefault(f"/m/{source}/versions", {"modules": [{"versions": []}]})
        listing["modules"][0]["versions"].append({"version": version})
        path = f"/files/{source}/{version}.zip"
        self.pages |= {
            f"/m/{source}/{version}/download": (204, {"X-Terraform-Get": path}),
            path: zipped(files),
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, path = self.server.registry, urlsplit(self.path).path
        registry.requests.append((path, self.headers["Authorization"]))
        page = registry.pages.get(path, (registry.missing, {}))
        if callable(page) and (page := page(self)) is None:
            return
        status, headers = page if isinstance(page, tuple) else (200, {"Content-Type": "application/json"})
        body = (
            json.dumps(page).encode() if isinstance(page, dict) else page if isinstance(page, bytes) else b""
        )
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments):
        pass
