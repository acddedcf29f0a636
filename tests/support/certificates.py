"""A throw-away certificate authority, and a certificate from it for a server on loopback."""

import subprocess

NEW_CERTIFICATE = "openssl req -x509 -nodes -days 30 -newkey ec -pkeyopt ec_paramgen_curve:P-256"


def write_certificates(folder):
    """Writes ca.crt, server.crt and server.key. The names are localhost and 127.0.0.1."""
    for arguments in (
        "-subj /CN=rowlift-test-ca -keyout ca.key -out ca.crt",
        "-subj /CN=localhost -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key "
        "-addext subjectAltName=DNS:localhost,IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        command = f"{NEW_CERTIFICATE} {arguments}".split()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
