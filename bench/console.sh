#!/usr/bin/env bash
# Usage: bench/console.sh [READERS]
#
# Times each page of the console, with that many readers, an update for Resend
# waiting for most of them, and the held mail of a twenty-second rush of signups.
# It uses SQLite, or the empty PostgreSQL database in ASSENT_DATABASE_URL. It needs
# curl, and two free ports on loopback: PORT (default 8080) and the one after it.
set -euo pipefail
cd "$(dirname "$0")/.."

readers=${1:-1000000} port=${PORT:-8080} work=$(mktemp -d)
url=http://127.0.0.1:$port calls=100
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
go build -o "$work" ./cmd/assent ./bench
export ASSENT_CONFIG=$work/assent.toml ASSENT_DATA_DIR=$work/data ASSENT_LISTEN=127.0.0.1:$port ASSENT_MAIL=capture \
  ASSENT_SECRET_KEY=a-secret-key-only-for-this-benchmark ASSENT_API_KEY=an-api-key-only-for-this-benchmark

# With a segment and no key for Resend, the updates wait.
sed -e 's/^surge_per_hour.*/surge_per_hour = 1\nchallenge = "off"/' -e 's/^key = .*/&\nresend_segment_id = "bench"/' bench/assent.toml >"$ASSENT_CONFIG"
"$work/assent" serve >"$work/server.log" 2>&1 &
curl -fsS --retry 30 --retry-connrefused --retry-delay 1 -o /dev/null "$url/readyz" 2>/dev/null

# One in twenty has left, one in a hundred has bounced, and their dates are in no order.
seq "$readers" | awk 'BEGIN { print "email,first_name,status,confirmed_at"; split("Ana Benedict Émilie Dee", names) } {
  printf "reader%d@example.org,%s,%s,%d-%02d-%02dT%02d:%02d:00Z\n", $1, names[$1 % 4 + 1],
    $1 % 100 == 1 ? "bounced" : $1 % 20 ? "active" : "unsubscribed", 2015 + $1 % 11, $1 % 12 + 1, $1 % 23 + 1, $1 % 19, $1 % 59
}' >"$work/readers.csv"
"$work/assent" import "$work/readers.csv" --consent-source bench >"$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }
# It fails, as it waits in vain for the mail.
"$work/bench" -url "$url" -smtp $((port + 1)) -mode signup -seconds 20 -drain 1ms >/dev/null || true
curl -fsS -o /dev/null "$url/v1/email-verifications" -H "Authorization: Bearer $ASSENT_API_KEY" -H 'Idempotency-Key: bench' \
  -H 'Content-Type: application/json' -d '{"user_id": "42", "email": "reader1@example.org"}'
"$work/assent" outbox

visit() { curl -fsSL -b "$work/cookies" -c "$work/cookies" "${@:2}" "$url/console$1"; }
token=$(visit /sign-in -d "key=$ASSENT_API_KEY" | grep -oE 'name="form_token" value="[^"]+' | sed -n '1s/.*"//p')

# Each call is a new connection. A search includes the page that it leads to.
page() { visit "$1" -o /dev/null -w '%{time_total} %{url_effective}\n' "${@:2}"; }
search() { page /search -d "form_token=$token" --data-urlencode "who=${1/N/$(((RANDOM * 32768 + RANDOM) % readers + 1))}"; }
timed() {
  for _ in $(seq $calls); do "$@"; done >"$work/times"
  if grep -q sign-in "$work/times"; then echo "not signed in" >&2; exit 1; fi
  sort -n "$work/times" | awk -v what="$*" '{ took[NR] = $1 * 1000 } END { printf "%-64s median %5.1f ms, worst %5.1f ms\n", what, took[NR / 2], took[NR] }'
}

for path in '' '?period=year' /search /outbox '/outbox?show=held' '/outbox?show=failed' /lists /mails /mails/html /import /export /checkup /keys /activity; do
  timed page "$path"
done
for filters in '' list=weekly status={confirmed,pending,unsubscribed,stopped} source={form,nowhere,import:file} policy_version=old \
  since=2020-01-01 until=2015-01-31 'status=stopped&source=nowhere' 'status=pending&source=nowhere'; do
  timed page "/readers?$filters"
done
api() { curl -fsS -o /dev/null -w '%{time_total}\n' -H "Authorization: Bearer $ASSENT_API_KEY" "$url/v1/subscribers?order=newest&$1"; }
for filters in '' status={confirmed,unsubscribed} source=nowhere until=2015-01-31; do
  timed api "$filters"
done
calls=10
for filters in q={reader,reader1234@,nobody,z%C3%B6e} 'q=nobody&status=confirmed' 'q=example&status=unsubscribed' 'q=example&source=nowhere'; do
  timed page "/readers?$filters"
done
calls=100
for who in readerN@example.org nobodyN@example.org 42; do
  timed search "$who"
done
