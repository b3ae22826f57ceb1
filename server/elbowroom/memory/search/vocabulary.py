"""What is known of words before anything is stored. The lists are model-written.

The table of cues holds what they said of each word, so a change here needs a migration that queues
its documents again.
"""

# These say nothing of a text's subject, like the stop words of a search. Some are not English.
EMPTY = """
able above across actual actually afterwards against ago ahead al allow almost along already
although always among another anybody anyone anything anyway anywhere appear aren around ask au auch
auf aus aux avec avoid away back bad basically became because become behind bei below best better
between big bit bitte bring came cannot care careful case cause ce certain come como con could
couldn current currently da dans das de definitely del dem den der des didn different directly done
down du due during each easy eg ein eine einen either el else em en enough ensure entire es
especially est et etc even ever every everybody everyone everything everywhere exactly except exist
expect favor few figure find fine first follow forget found fur further gave get give given go goes
going gone good got great guess happen hasn haven hello help hey hi however ich idea ie il im immer
inside instead ist itself jamais je keep kept kind know known la las last later le least leave left
les less let like likely little look los lot made make many matter may maybe mean might mind mine
mit much must myself nao ne near need neither never new next nice nicht nie nobody none note nothing
nous now nunca oder off often ok okay old one onto os otherwise outside own para part pas people per
perhaps pero please por possible pour prefer pretty probably proper properly put que quick quite
rather really reason remember right said say se see seem seen several shall shouldn siempre simple
simply since sind small somebody somehow someone something sometimes somewhere soon sort stay still
stuff sur sure take tell thank thing think though three through thus today together told took
toujours toward tried try turn two um uma un una und under une unless until up upon use used using
usual usually via von want way well went werden weren whatever whenever wherever whether whole whose
wir wird within without wonder work worth wouldn wrong yes yesterday yet zu
"""

# These occur in any talk of programming.
GENERAL = """
add again app application apply base bin block break broken bug call change changed check class
clean clear code codebase command common contain core count create data day default depend describe
dir directory edit empty end error example explain extra fail failure feature field file fix folder
full function go group hand handle helper hidden high hit hold hour implement improve include info
instance investigate issue item java js json kind large level lib line list live local logic long
look low main manual md method minute missing mode module month move multiple name number object
once only open option order output pass path people person place point problem program project
provide py ran reach read real repo repository require result return reuse review rs run script
second section service set setup short show side simplify single source src start state step stop
store summarise summarize support system task team text time toml tool top ts tsx twice txt type
update user util value variable visible week write written wrote yaml year yml
"""

# These name a subject, but have several meanings, or most projects have a lot of it.
COMMON = """
access account action address admin alter amount apache api archive argument array async attribute
backend background basket batch bill body branch browser bucket buffer build bulk bump business
button cache calendar charge checkout checkpoint chunk cli click client clock cluster color colour
column comment commit company compile component compose config connection console constant consume
container content context coordinate copy cursor customer daily dark dashboard database date delete
deliver dependency dev device display doc domain double download drop dump endpoint entry
environment escape event exception experiment export factory fake fast faster fetch filter flag
focus form format frontend generate generator git github gitlab golden graph grid guide handler hang
hash header home hourly http id image import index input install interface interrupt javascript job
key keyboard label language latest layout leak library limit link load location lock log loop map
margin master memory merge message mobile model monitor network newer newest node none notebook
offset organization package padding page parameter parse personal phone pin pipeline pool port
preference primary print process product profile promise property publish python query queue race
random react record refactor register release remove rename replace report request reset response
restore role round route row rule runner save schedule schema screen search seed select send server
session setting shell ship sign signed size slow sound spacing spec speed stale startup status stock
storage stream string style suite swift table tag template terminal test theme thread title token
trace track train typescript ui unique upload url valid vendor verify version view wait warning web
weekly widget window word worker workflow workspace zip
"""

# A task with one of these is about words or looks, whatever else it names.
SURFACE = """
animation badge banner blog caption copyright diagram docstring faq font footer headline icon logo
padding readme reword spelling tooltip typo wiki wording
"""

# What these ask for is done again and again, and what came of it last time is out of date.
CHORES = "branch ci commit diff format lint pr pull push rebase status test typecheck"

# A line is a topic, and goes on where the next is indented. Words between commas mean the same.
RELATED = """
money monetary currency, price pricing cost, amount subtotal, cent penny pence pennies, dollar euro
  usd eur, refund reimburse chargeback, discount coupon voucher promo, tax vat, fee surcharge
payment pay paid, charge, stripe paypal adyen, billing bill, invoice receipt, checkout, subscription
float floating double, decimal, rounding round, precision
timezone tz utc gmt, dst daylight, date datetime timestamp, clock, midnight, calendar
database db, postgres postgresql psql pg, mysql mariadb, sqlite, sql, mongo mongodb, orm sqlalchemy
  prisma sequelize activerecord hibernate
migration migrate, alembic flyway liquibase, schema ddl, column, table, alter, backfill
transaction txn, atomic, rollback revert undo
test spec, pytest jest vitest mocha rspec junit unittest, suite, coverage, assert assertion
flaky flake intermittent sporadic random nondeterministic occasional
mock stub fake, monkeypatch
fixture, seed, factory
e2e playwright cypress selenium puppeteer
snapshot golden baseline, screenshot
lint linter, eslint ruff flake8 pylint clippy rubocop golangci
format formatter reformat, prettier gofmt rustfmt fmt, indent indentation, whitespace
typecheck mypy pyright tsc, annotation
dependency dep deps, package pkg, library, lockfile, vendor, requirements
install reinstall, npm, yarn, pnpm, pip, poetry, uv
upgrade bump, downgrade, pin, outdated, latest newest newer
release publish ship, changelog, version semver, tag, pypi
deploy deployment rollout redeploy, production prod, staging preprod, canary, hotfix
ci, pipeline, workflow, jenkins circleci travis, runner
docker dockerfile, container, compose
kubernetes k8s kubectl, helm, pod, cluster, namespace
terraform tofu pulumi cloudformation, infrastructure infra, provision
s3 bucket, blob, storage, upload, attachment
auth authentication authenticate, login signin logon, logout signout, oauth oidc, sso saml, jwt,
  session
signup register registration, onboarding
password passwd passphrase, bcrypt argon2 scrypt
secret credential, apikey, vault, token
permission authorization authorize privilege, role rbac, acl, forbidden denied
encrypt encryption decrypt, crypto cipher, aes
certificate cert, tls ssl, https
signature hmac, signing signed sign
sanitize sanitise escape, xss, injection
privacy pii gdpr, personal sensitive, redact mask anonymize scrub
log logging logger, trace tracing, debug
metric prometheus statsd, grafana datadog, monitor monitoring, alert alarm, telemetry
analytics tracking track
cache caching, redis, memcached, ttl expire expiry expiration, invalidate evict, stale, cdn
  cloudfront cloudflare
queue, kafka, rabbitmq amqp, sqs, celery sidekiq, worker, consumer consume, broker, background, job
cron crontab, schedule scheduler, nightly overnight, periodic recurring, daily weekly hourly
retry retried, backoff, idempotent idempotency
duplicate dedupe deduplicate dupe, unique
timeout deadline, hang hung freeze frozen stuck stall, deadlock
slow sluggish lag laggy, performance perf, latency, fast faster speed speedup, optimize optimise,
  benchmark bench, profiling
memory ram, oom, leak, heap, allocation allocate alloc malloc
concurrent concurrency parallel simultaneous, thread threading, race, mutex lock, goroutine
async asyncio asynchronous, await, promise, coroutine, blocking
crash panic segfault abort, traceback stacktrace
throttle ratelimit 429, quota
endpoint route, api rest, handler controller, graphql, openapi swagger
grpc rpc, protobuf proto protoc
webhook callback
websocket ws, socket, reconnect disconnect, realtime
pagination paginate paging, cursor, offset
email mail, smtp sendgrid mailgun ses, newsletter, inbox
notification notify, sms twilio, reminder
translation translate, i18n l10n localization localize localise internationalization, locale
  language, french german spanish japanese arabic italian chinese, rtl
unicode utf8 utf, encoding charset, ascii, accent umlaut diacritic, emoji, bom
newline crlf eol
csv tsv, excel xlsx spreadsheet
pdf, printable
image picture photo img, thumbnail, avatar, png jpeg jpg webp, resize
icon svg, logo
video, audio sound, ffmpeg, codec transcode
css stylesheet scss sass, style styling, tailwind
color colour hex, theme, palette, dark
font typeface typography
modal dialog popup, overlay, tooltip, dropdown
layout, responsive, margin padding spacing, grid flexbox
accessibility a11y accessible, aria, screenreader, keyboard, focus
react jsx, component widget, props, rerender render
ssr hydration hydrate
redux zustand, reducer
bundle bundler, webpack vite rollup esbuild, minify
browser, safari webkit, chrome chromium, firefox
ios iphone ipad, xcode, swift, cocoapods, testflight
android, gradle gradlew, kotlin, apk
mobile phone, tablet, device, simulator emulator
windows win32, powershell
mac macos osx macbook darwin
linux ubuntu debian, alpine musl
arm arm64 aarch64, x86 amd64
shell bash zsh sh, terminal tty, pager
env environment dotenv envvar
config configuration configure cfg conf, setting preference
flag toggle, experiment
generate generator regenerate codegen autogenerated regen
doc docs documentation document, readme, docstring, guide tutorial, sphinx mkdocs
commit, amend, squash
branch, rebase, merge, master trunk
pr pullrequest, reviewer
delete deletion remove removal drop erase, purge wipe destroy truncate prune
backup dump, restore recover, archive
search lookup, elasticsearch opensearch solr, reindex, fulltext
validate validation, verify verification, pydantic zod
serialize serialise serializer marshal, deserialize unmarshal, pickle
parse parser, lexer tokenizer, grammar syntax, ast
regex regexp
null none nil undefined nullable nan
id ids identifier, uuid guid ulid
url uri, link href, redirect, slug
network, dns domain, proxy, vpn, firewall, port, offline
nginx apache, gateway ingress, loadbalancer
cookie, csrf, cors
tenant multitenant tenancy, organization organisation org, workspace
customer shopper buyer
cart basket
inventory stock, warehouse, sku
shipping shipment, delivery deliver, carrier courier, parcel
address, postcode zipcode postal
location gps geolocation, coordinate latitude longitude lat lng lon
compile compiler, build rebuild, linker, cmake makefile
deprecate deprecated obsolete, legacy, compatible compatibility compat backward
batch bulk, chunk
stream streaming, buffer
compress compression gzip, zip
hash checksum digest, md5 sha256 sha
train training finetune, epoch, dataset, checkpoint
gpu cuda, torch pytorch, tensorflow
eval evaluation evaluate, accuracy
dataframe pandas polars, numpy, parquet
notebook jupyter ipynb
etl, airflow dag, dbt, bigquery snowflake redshift
chart graph plot, dashboard
restart reboot, reload, shutdown, startup boot
license licence, gpl, copyright
security vulnerability cve, audit
replica replication, primary, failover
connection connect conn, pool pgbouncer
sorting sorted ordering
error exception
argument arg param parameter
directory folder dir
function func fn method
request req fetch
message msg
button btn
admin administrator backoffice
frontend ui
typo spelling misspelled
gc garbage
fps framerate, jank stutter
bluetooth ble
firmware ota, bootloader
isr irq interrupt
endian endianness byteorder
ledger bookkeeping, debit, payout
appointment booking reservation
localstorage indexeddb sessionstorage
vulkan opengl webgl, shader
reproducible deterministic
symlink softlink symboliclink
stderr, stdout, stdin
scroll scrollbar
cpu processor
disk filesystem
markdown mdx
ldap activedirectory
recursion recursive
immutable readonly
middleware interceptor
submodule subtree
monorepo turborepo lerna nx
venv virtualenv conda
lambda serverless
aws ec2 iam, gcp, azure
llm openai anthropic gpt, embedding
mfa 2fa totp otp
captcha recaptcha
seo, sitemap
"""
