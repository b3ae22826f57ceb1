"""A file's name tells whether it holds secrets, or only handles them."""

import pytest

from elbowroom.text.redaction import is_secret_named

SECRET = """
    .env .env.local app/.envrc prod.env prod.env.local .dev.vars .dev.vars.staging .flaskenv
    secrets.yaml config/secrets.yml Secrets.JSON secrets.prod.toml secrets-prod.yaml
    secrets.yaml~ db-secret.yaml app.secrets.json .secrets secrets.txt secrets/db.txt secrets/stripe
    credentials credentials.json .credentials.json aws_credentials.csv config/credentials.yml.enc
    application_default_credentials.json service-account.json serviceAccountKey.json gcp-sa-key.json
    client_secret_12.apps.googleusercontent.com.json shop-firebase-adminsdk-x1.json token.json
    kubeconfig kubeconfig.yaml kubeconfig-prod prod.kubeconfig .kube/config .docker/config.json
    terraform.tfstate terraform.tfstate.backup prod.auto.tfvars prod.tfvars.json
    secrets.yaml.bak id_rsa .ssh/deploy server.pem server.key.old AuthKey_1.p8 vault.kdbx .npmrc
    .pgpass api_keys.json passwords.txt db_password.txt local.settings.json
"""
ORDINARY = """
    secrets.py credentials.ts secret.go SecretStore.java secrets.test.ts docs/secrets.md env.py
    src/secrets/store.rs src/credentials/package.json credentials.tsx password.html secrets.tf
    .github/workflows/secret-scan.yml k8s/serviceaccount.yaml tokens.json keys.json config.json
    environment.yml vite-env.d.ts secretary.json package.json requirements.txt Makefile a.txt
    kubeconfig.go tokenizer.json password_policy.yaml
"""


@pytest.mark.parametrize("path", SECRET.split())
def test_a_file_of_secrets_is_known(path):
    assert is_secret_named(path)
    assert is_secret_named(f"deep/in/{path}")


@pytest.mark.parametrize("path", ORDINARY.split())
def test_source_and_other_data_are_not(path):
    assert not is_secret_named(path)
