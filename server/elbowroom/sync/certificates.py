"""Tells libpq where the certificates are."""

import os
import ssl
from collections.abc import Mapping

_SYSTEM = "system"
_FILE_PARAMETERS = ("sslrootcert", "sslcert", "sslkey", "sslcrl", "sslcrldir", "passfile")
# Debian, Fedora, SUSE, and macOS with Alpine: for a Python that was built to look elsewhere.
_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


def with_absolute_paths(parameters: Mapping[str, str]) -> dict[str, str]:
    """Makes the parameters' files absolute, since syncing runs in another folder than `join`."""
    return dict(parameters) | {
        name: os.path.abspath(os.path.expanduser(value))
        for name in _FILE_PARAMETERS
        if (value := parameters.get(name)) and value != _SYSTEM
    }


def with_system_roots(parameters: Mapping[str, str]) -> dict[str, str]:
    """Names the file of the system's authorities, if they are asked for or no others are given.

    libpq leaves `sslrootcert=system` to OpenSSL, and the copy inside psycopg's wheel looks in a
    folder that exists only where the wheel was built.
    """
    mode = parameters.get("sslmode") or os.environ.get("PGSSLMODE")
    roots = parameters.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    if roots:
        wanted = roots == _SYSTEM and mode in (None, "verify-full")  # libpq refuses weaker modes
    else:
        wanted = mode == "verify-full" and not _has_own_roots(parameters)
    files = (ssl.get_default_verify_paths().cafile, *_BUNDLES) if wanted else ()
    if bundle := next((file for file in files if file and os.path.isfile(file)), None):
        return {**parameters, "sslmode": "verify-full", "sslrootcert": bundle}
    return dict(parameters)


def _has_own_roots(parameters: Mapping[str, str]) -> bool:
    """Whether libpq may find authorities itself: through a service file, or in its usual place."""
    usual = os.path.expanduser("~/.postgresql/root.crt")
    return "service" in parameters or "PGSERVICE" in os.environ or os.path.exists(usual)
