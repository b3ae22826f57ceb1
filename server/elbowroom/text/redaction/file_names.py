"""Files whose name says that they hold secrets."""

import re

# Whatever the rest of the name is.
_KNOWN = r"""(?x)
    (?:^|/) (?: \.env | \.dev\.vars | \.secrets?\b | id_(?:rsa|dsa|ecdsa|ed25519) ) [^/]*$
  | (?:^|/) \.(?:ssh|gnupg|kube|aws|secrets)/
  | \.(?:tfvars|tfstate)(?:\.[^/]*)?$
"""
# These and the rest are compared without the endings in `_VARIANTS`.
_EXTENSIONS = """
    env pem key p8 p12 pfx pkcs12 jks keystore ppk kdbx keytab ovpn kubeconfig publishsettings
    secret secrets token
"""
_PATHS = """
    .netrc _netrc .npmrc .pypirc .pgpass pgpass.conf .git-credentials .htpasswd htpasswd .dockercfg
    .dockerconfigjson .docker/config.json .vault-token .vault_pass .flaskenv .my.cnf .mylogin.cnf
    .s3cfg .boto .terraformrc .authinfo .codex/auth.json .composer/auth.json gh/hosts.yml
    rclone.conf token.json token.txt token.pickle local.settings.json key.properties
    keystore.properties wp-config.php prod.secret.exs dev.secret.exs
"""
# Of a copy, or of one stage's settings.
_VARIANTS = """
    bak backup old orig save swp tmp new copy enc dec txt local dev development test stage staging
    prod production live qa ci
"""
# `secrets.yaml` holds secrets, while `secrets.py` handles them. So words count only in data.
_DATA = "json jsonc json5 yaml yml toml ini cfg conf config properties xml plist csv hcl edn"
_WORDS = rf"""(?x)
    (?:^|/)(?:secrets|credentials)/(?!(?:.*/)?(?:package|tsconfig|cargo|pyproject)\.)
  | (?:^|[/._ -]) (?: secrets? | credentials? | creds | passwords? | kubeconfig
                    | (?:api|access|private|account|sa)[_-]?keys? )
    (?:[_-](?:{"|".join(_VARIANTS.split())}|\d{{1,20}}))? (?:\.[^/]*)?$
  | (?:service[_-]?account|client[_-]secret|firebase-adminsdk)[^/]*\.json$
  | (?:^|/)kubeconfig[^/]*$
"""

_ENDINGS = (
    *(f".{each}" for each in _EXTENSIONS.split()),
    *(f"/{each}" for each in _PATHS.split()),
)
_VARIANT_SET, _DATA_SET = frozenset(_VARIANTS.split()), frozenset(_DATA.split())
_JUDGED_CHARS = 300


def is_secret_named(path: str) -> bool:
    path = "/" + path[-_JUDGED_CHARS:].lower().rstrip("~")
    if re.search(_KNOWN, path):
        return True
    while not path.endswith(_ENDINGS):
        stem, _, extension = path.rpartition("/")[2].rpartition(".")
        if not (stem and (extension in _VARIANT_SET or extension.isdigit())):
            return (not stem or extension in _DATA_SET) and bool(re.search(_WORDS, path))
        path = path[: -len(extension) - 1]
    return True
