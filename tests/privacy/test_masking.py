"""The forms that secrets take, and the ordinary text that resembles them. All are made up."""

import pytest

from elbowroom.text.redaction import MASK, mask, mask_data

RANDOM = "q7Zt2LmX9vKd4RbN8wYc3HsJ6pFg5TaE"
HEX = "9f3a1c7e5b2d48a6c0e1f7b3d9a25c84"
KEY_LINE = RANDOM + RANDOM[::-1]

# The secret is between « and ».
SECRETS = rf"""
aws_secret_access_key = «{RANDOM}/+aB3xYz»
aws configure set aws_secret_access_key «{RANDOM}»
password = "«Tr0ub4dor!&3»"
password = «Tr0ub4dor!&3»
password = «letmein»
password: «s3cr3t!pass»
  password: «swordfish»  # staging
  POSTGRES_PASSWORD: «mysecretpassword»
  - MYSQL_ROOT_PASSWORD=«rootbeer»
passphrase: "«correct horse battery staple»"
DB_PASSWORD=«p@ss(w0rd)#1»
DB_PASS=«hunter2»
export API_TOKEN=«abcdefghijklmnop»
export SECRET_KEY='«django-insecure-x!4$k(2@b»'
PGPASSWORD=«swordfish» psql -h db
MAPS_KEY=«{HEX}»
GITHUB_TOKEN_PROD=«{HEX}»
secret_key_base: «{HEX}»
DB_PASSWORD=${{DB_PASSWORD:-«swordfish»}}
{{"user": "a", "password": "«it's me\"!»", "port": 1}}
{{\"client_secret\":\"«{RANDOM}»\"}}
{{"auths": {{"r.example.com": {{"auth": "«dXNlcjpodW50ZXIy»"}}}}}}
config["db"]["password"] = '«hunter2»'
const apiKey: string = "«abcd-efgh-ijkl»";
password: str = "«hunter2»"
dbPassword := "«hunter2»"
'password' => '«hunter2»',
define('DB_PASSWORD', '«swordfish»');
os.getenv("DB_PASSWORD", "«swordfish»")
process.env.JWT_SECRET || '«keyboardcat»'
if password == "«hunter2»":
dataSource.setPassword("«hunter2»");
requests.get(url, auth=("admin", "«swordfish»"))
spring.datasource.password=«hunter2»
token = "«3f2b8c1e-7a4d-4e9b-b5c6-0d1e2f3a4b5c»"
<password>«swordfish»</password>
<add key="ApiKey" value="«abcd1234efgh»" />
<user name="a" password="«swordfish»"/>
redis://:«hunter2»@cache:6379/0
postgres://app:«p@ss/w0rd!»@db.example.com/app
mongodb+srv://me@example.com:«swordfish»@cluster.example.com
https://«{HEX}»@git.example.com/a.git
https://example.com/v1?api_key=«abcdefghijkl»&page=2
https://a.example.com/b?sv=1&sig=«{RANDOM}%3D»
app:«hunter2»@tcp(db:3306)/app
jdbc:oracle:thin:scott/«tiger»@db:1521
Server=db;User Id=sa;Password=«swordfish»;Encrypt=true
Server=db;Pwd=«Hunter!2»;
AccountName=a;AccountKey=«{RANDOM}==»;EndpointSuffix=example.com
host=db user=app password=«hunter2» dbname=app
db.example.com:5432:app:me:«swordfish»
machine example.com login me password «swordfish»
  password «swordfish»
requirepass «foobared1»
//registry.example.com/:_authToken=«{HEX}»
_auth=«dXNlcjpodW50ZXIy»
ENV DB_PASSWORD «swordfish»
docker run -e DB_PASSWORD=«swordfish» -p 80:80 app
docker login -u me -p «swordfish» r.example.com
echo «swordfish» | docker login --password-stdin
deploy --password «swordfish» --force
deploy --token=«abcd1234efgh»
deploy --api-key «abcd1234efgh»
kubectl create secret generic a --from-literal=password=«swordfish»
curl -s -u admin:«hunter2» https://example.com
curl --user 'admin:«two words»' https://example.com
curl -H "Authorization: Basic «dXNlcjpodW50ZXIy»" https://example.com
curl -H 'X-Api-Key: «{HEX}»' https://example.com
Authorization: Bearer «abc123def456»
Authorization: token «{HEX}»
Cookie: sid=«{HEX}; theme=dark»
mysql -u root -p«swordfish» app
sshpass -p «swordfish» ssh -p 22 host
redis-cli -h cache -a «swordfish»
openssl pkcs12 -passin pass:«swordfish»
keytool -storepass «hunter22»
htpasswd -bc file me «swordfish»
CREATE USER a WITH PASSWORD '«swordfish»';
CREATE USER a IDENTIFIED BY '«swordfish»';
the staging password is «hunter2»
The staging password is «swordfish», please deploy
the password for the staging database is «Winter2024!».
my password is "«open sesame»"
the wifi password is «correct-horse-battery»
change the admin password to «swordfish»
log in as admin with password «Hunter!2» and look
log in with admin / «hunter2» and look
use «hunter2» as the password
our API key is «{HEX}»
Here is the token: «{RANDOM}»
**Password:** «hunter2»
the staging password is «correct horse battery staple»
the staging password is «sunshine» don't share it
Password for 'https://example.com': «hunter2»
password: «Pa(ss)w0rd!»
password: «SuperSecret»
password = "«testing»"
psk="«my wifi pass 1»"
jwt_secret: «changemenow»
key: «{RANDOM}»
let password = String::from("«hunter2»");
ConvertTo-SecureString "«Hunter!2»" -AsPlainText
İstanbul password: «şifre123»
use «ghp_{RANDOM}» here
«sk-ant-api03-{RANDOM}»
«xoxb-1234567890-{RANDOM}»
«SG.{RANDOM}.{RANDOM}»
«shpat_{HEX}»
«hvs.{RANDOM}»
«AKIA{HEX[:16].upper()}»
«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}»
https://hooks.slack.com/services/«T0000/B0000/{RANDOM}»
"-----BEGIN PRIVATE KEY-----\n«{KEY_LINE}»\n«Zm9v»\n-----END PRIVATE KEY-----\n"
""".strip().split("\n")

SECRETS_OVER_LINES = [
    "- name: DB_PASSWORD\n  value: «swordfish»\n- name: PORT\n  value: eighty",
    "   - name: DB_PASSWORD\n-    value: «swordfish»\n+    value: «marlinspike»",
    "password: |\n  «swordfish»\nuser: admin",
    'API_KEY = (\n    "«abcd1234efgh»"\n)',
    "curl https://example.com \\\n  -u admin:«hunter2»",
    f"+-----BEGIN PGP PRIVATE KEY BLOCK-----\n+\n+«{KEY_LINE}»\n+«Zm9v»\n+-----END PGP PRIV",
    f"@@ -9 +9 @@\n «{KEY_LINE}»\n-«{KEY_LINE}»\n+«Zm9v»\n -----END RSA PRIVATE KEY-----\n more",
]

ORDINARY = rf"""
password = request.form["password"]
password = new_password
self.password = password
password = getpass()
connect(user=user, password=password, token=token2)
token: str
password: Optional[str] = None
password: SecretStr
  password: string;
  password: userPassword,
  password: password
token = base64Token
secret = os.environ["APP_SECRET"]
const token = await getToken();
api_key = settings.API_KEY
password1 = form.password1
PASSWORD_MIN_LENGTH = 12
max_tokens = 100000000
token = "identifier"
token_url = "https://example.com/oauth2/token"
password_file: /run/secrets/db
API_KEY_HEADER = "X-Api-Key"
ACCESS_TOKEN = "access_token"
fields = ["password", "username"]
errors = {{"password": "This field is required."}}
password = input("Password: ")
print("password: " + password)
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD=${{DB_PASSWORD}}
password: ${{{{ secrets.DB_PASSWORD }}}}
password: "{{{{ vault_password }}}}"
password=<your password>
PWD=/home/me/app
postgres://{{user}}:{{password}}@db/app
http://localhost:8080/users/@me
ssh://git@example.com:22/a.git
Authorization: Bearer $TOKEN
headers["Authorization"] = f"Bearer {{token}}"
the password is required
The password is wrong, so the token is invalid.
the password is stored in the vault
fix the password reset form
ask for the password to continue
the token is base64 encoded
add a --password option to the command
commit {HEX}9f3a1c7e
{HEX}{HEX}
id = "3f2b8c1e-7a4d-4e9b-b5c6-0d1e2f3a4b5c"
cache_key = "{HEX}"
from hub import hf_hub_download_with_retries
the task-{HEX} is done
if line.startswith("-----BEGIN PRIVATE KEY-----"): return parse(line)
mkdir -p build && docker run -u 1000:1000 -p 80:80 app
mysql -u root -p app
tests pass: 1200
<Row key="{HEX}" />
labels = {{"password": "Confirm password"}}
user, password = split
""".strip().split("\n")


def check(marked, prefix=""):
    pieces = marked.replace("»", "«").split("«")
    masked = prefix + MASK.join(pieces[::2])
    assert mask(prefix + "".join(pieces)) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize("marked", SECRETS)
def test_a_secret_is_masked_and_nothing_else(marked):
    for sign in ("", "+", "-", " "):  # as it stands in a diff
        check(marked, sign)


@pytest.mark.parametrize("marked", SECRETS_OVER_LINES)
def test_a_secret_is_masked_on_a_later_line(marked):
    check(marked)


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_text_stays(line):
    for sign in ("", "+", "-"):
        check(line, sign)


def test_a_long_secret_is_masked_to_its_end():
    check(f'token = "«{RANDOM * 200}»", API_TOKEN=«{RANDOM * 200}» end')


def test_data_is_masked_by_its_names_and_by_its_text():
    data = {"db": [{"password": "swordfish", "port": 5432}], "command": "mysql -phunter2"}
    assert mask_data(data) == {
        "db": [{"password": MASK, "port": 5432}],
        "command": f"mysql -p{MASK}",
    }
