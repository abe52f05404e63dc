#!/usr/bin/env bash
# Usage: bench/console.sh [READERS]
#
# Times each page of the console and the operator's commands, with that many readers, an update for
# Resend waiting for most of them, and the held mail of a twenty-second rush of signups.
# It uses SQLite, or the empty PostgreSQL database in ASSENT_DATABASE_URL. It needs
# curl, and two free ports on loopback: PORT (default 8080) and the one after it.
#
# KEEP names a folder that keeps the data for the next run, and for "bench -mode routes -run seed".
# CALLS (default 20) is how often each page is opened.
set -euo pipefail
cd "$(dirname "$0")/.."

readers=${1:-1000000} port=${PORT:-8080} work=${KEEP:-$(mktemp -d)}
url=http://127.0.0.1:$port calls=${CALLS:-20}
trap 'jobs -p | xargs -r kill; wait; [ -n "${KEEP:-}" ] || rm -rf "$work"' EXIT
go build -o "$work/" ./cmd/assent ./bench
export ASSENT_CONFIG=$work/assent.toml ASSENT_DATA_DIR=$work/data ASSENT_LISTEN=127.0.0.1:$port ASSENT_MAIL=capture \
  ASSENT_SECRET_KEY=a-secret-key-only-for-this-benchmark ASSENT_API_KEY=an-api-key-only-for-this-benchmark

# With a segment and no key for Resend, the updates wait.
sed -e 's/^surge_per_hour.*/surge_per_hour = 1\nchallenge = "off"/' -e 's/^key = .*/&\nresend_segment_id = "bench"/' bench/assent.toml >"$ASSENT_CONFIG"
"$work/assent" serve >"$work/server.log" 2>&1 &
curl -fsS --retry 30 --retry-connrefused --retry-delay 1 -o /dev/null "$url/readyz" 2>/dev/null

call() { curl -fsS -H "Authorization: Bearer $ASSENT_API_KEY" -H 'Content-Type: application/json' "${@:2}" "$url/v1$1"; }
run() { "$work/assent" "$@" >"$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }; }

# One in twenty has left, one in a hundred has bounced, and their dates are in no order.
seed() {
  seq 0 $((readers - 1)) | awk 'BEGIN { print "email,first_name,status,confirmed_at"; split("Ana Benedict Émilie Dee", names) } {
    printf "useedx%d@load.test,%s,%s,%d-%02d-%02dT%02d:%02d:00Z\n", $1, names[$1 % 4 + 1],
      $1 % 100 == 1 ? "bounced" : $1 % 20 ? "active" : "unsubscribed", 2015 + $1 % 11, $1 % 12 + 1, $1 % 23 + 1, $1 % 19, $1 % 59
  }' >"$work/readers.csv"
  run import "$work/readers.csv" --consent-source bench
  # It fails, as it waits in vain for the mail.
  "$work/bench" -url "$url" -smtp $((port + 1)) -mode signup -seconds 20 -drain 1ms >/dev/null || true
  call /email-verifications -o /dev/null -H 'Idempotency-Key: bench' -d '{"user_id": "42", "email": "useedx2@load.test"}'
  call /lists/tips -o /dev/null -X PUT -d '{"name": "Tips", "consent_text": "Send me tips.", "policy_version": "1"}'
  touch "$work/seeded"
}
[ -e "$work/seeded" ] || seed
"$work/assent" outbox

visit() { curl -fsSL -b "$work/cookies" -c "$work/cookies" "${@:2}" "$url/console$1"; }
token=$(visit /sign-in -d "key=$ASSENT_API_KEY" | grep -oE 'name="form_token" value="[^"]+' | sed -n '1s/.*"//p')

# Each call is a new connection. A form includes the page that it leads to. N in its field stands for a random reader.
page() { visit "$1" -o /dev/null -w '%{time_total} %{time_starttransfer} %{url_effective}\n' "${@:2}"; }
form() { page "$1" -d "form_token=$token" --data-urlencode "${2/N/$(((RANDOM * 32768 + RANDOM) % readers))}"; }
api() { call "$1" -o /dev/null -w '%{time_total}\n'; }
assent() {
  local TIMEFORMAT=%R
  { time run "$@" 2>&3; } 3>&2 2>&1
}
timed() {
  for _ in $(seq "$calls"); do "$@"; done >"$work/times"
  if grep -q sign-in "$work/times"; then echo "not signed in" >&2; exit 1; fi
  sort -n "$work/times" | awk -v what="$*" '{ took[NR] = $1 * 1000; began = $2 * 1000 } END {
    printf "%-72s median %6.1f ms, worst %6.1f ms", what, took[int((NR + 1) / 2)], took[NR]
    print (began && took[NR] - began > 50 ? sprintf(", first part %.1f ms", began) : "")
  }'
}

reader=$(visit /search -o /dev/null -w '%{url_effective}' -d "form_token=$token" -d who=useedx2@load.test | sed 's/.*\/console//')
for path in '' '?period=year' /search /outbox '/outbox?show=held' '/outbox?show=failed' /lists /lists/new /lists/tips/edit /publisher \
  /mails /mails/html /import /export /checkup /keys /activity '/activity?action=erase&via=api' "$reader" "$reader/move"; do
  timed page "$path"
done
for who in useedxN@load.test nobodyN@load.test 42; do
  timed form /search "who=$who"
done
timed form /proof email=useedxN@load.test
timed form /access-report email=useedxN@load.test
for filters in '' list={weekly,tips} status={confirmed,pending,unsubscribed,stopped} source={form,nowhere,import:file} policy_version=old \
  since=2020-01-01 until=2015-01-31 'status=stopped&source='{nowhere,form} 'status=pending&source=nowhere'; do
  timed page "/readers?$filters"
done
for filters in '' status={confirmed,pending,unsubscribed} source={form,nowhere} until=2015-01-31 suppressed=true; do
  timed api "/subscribers?$filters"
  timed api "/subscribers?order=newest&$filters"
done

# These may read every reader.
calls=$(((calls + 4) / 5))
for filters in q={seed,seedx1234@,nobody,z%C3%B6e} 'q=nobody&status=confirmed' 'q=load&status=unsubscribed' 'q=load&source=nowhere'; do
  timed page "/readers?$filters"
done
timed page '/invitations?list=weekly'
timed api '/invitations?list=weekly'
timed assent invite status --list weekly
timed assent access useedx2@load.test
timed assent audit
timed assent move useedx2@load.test moved@load.test
calls=1
timed page '/invitations/start?list=weekly&kind=outdated'
timed assent invite --list weekly --audience outdated --dry-run
timed assent invite stop --list weekly
