#!/usr/bin/env bash
# Usage: bench/transfer.sh [ROWS]
#
# Times an import and the exports, each as a process beside a running server, and
# then signups with and without an import under way. It uses SQLite, or the empty
# PostgreSQL database in ASSENT_DATABASE_URL. It needs GNU time, curl and zip, and two
# free ports on loopback: PORT (default 8080) and the one after it.
set -euo pipefail
cd "$(dirname "$0")/.."

rows=${1:-1000000} port=${PORT:-8080} work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
go build -o "$work" ./cmd/assent ./bench
export ASSENT_CONFIG=bench/assent.toml ASSENT_DATA_DIR=$work/data ASSENT_LISTEN=127.0.0.1:$port \
  ASSENT_SECRET_KEY=a-secret-key-only-for-this-benchmark ASSENT_API_KEY=an-api-key-only-for-this-benchmark \
  ASSENT_FROM=news@example.org ASSENT_SMTP_URL="smtp://127.0.0.1:$((port + 1))?tls=none"

# In no order. Of 100 rows, 8 have unsubscribed, 2 have bounced and 3 never confirmed.
list() {
  awk -v rows="$1" -v run="$2" 'BEGIN {
    srand(1); print "Email,First Name,Last Name,Status,Subscribed At,Signup IP,Tags"
    for (i = 0; i < rows; i++) {
      n = i % 100; status = n < 8 ? "unsubscribed" : n < 10 ? "bounced" : n < 13 ? "unconfirmed" : "active"
      printf "%x.%s%d@mail%d.example.org,Name%d,\"Last, Jr.\",%s,20%d-%02d-%02d 09:15:41,192.0.2.%d,readers\n",
        rand() * 2^31, run, i, i % 50, i % 5000, status, 15 + i % 10, 1 + i % 12, 1 + i % 28, i % 250
    }
  }' >"$work/$2.csv"
}
# The same rows as Excel saves them: each text once in a table of its own, and dates as numbers with a style.
workbook() (
  mkdir -p "$work/book/xl/worksheets" "$work/book/xl/_rels" "$work/book/_rels" && cd "$work/book"
  main='xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"' kinds=http://schemas.openxmlformats.org/officeDocument/2006/relationships
  link() { echo "<Relationships xmlns=\"http://schemas.openxmlformats.org/package/2006/relationships\"><Relationship Id=\"r1\" Type=\"$kinds/$1\" Target=\"$2\"/></Relationships>"; }
  echo '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>' >'[Content_Types].xml'
  link officeDocument xl/workbook.xml >_rels/.rels
  link worksheet worksheets/sheet1.xml >xl/_rels/workbook.xml.rels
  echo "<workbook $main xmlns:r=\"$kinds\"><sheets><sheet name=\"Readers\" sheetId=\"1\" r:id=\"r1\"/></sheets></workbook>" >xl/workbook.xml
  echo "<styleSheet $main><fonts><font/></fonts><cellXfs><xf/><xf numFmtId=\"22\"/></cellXfs></styleSheet>" >xl/styles.xml
  sed 's/"Last, Jr."/Last/' "$work/$1.csv" | awk -F, -v main="$main" -v texts=xl/sharedStrings.xml '
    BEGIN { print "<sst " main ">" >texts; print "<worksheet " main "><sheetData>" }
    {
      printf "<row r=\"%d\">", NR
      for (i = 1; i <= NF; i++) {
        if (i == 5 && NR > 1) { printf "<c r=\"E%d\" s=\"1\"><v>%d.3858</v></c>", NR, 42000 + NR % 3000; continue }
        if (!($i in number)) { number[$i] = count++; print "<si><t>" $i "</t></si>" >texts }
        printf "<c r=\"%c%d\" t=\"s\"><v>%d</v></c>", 64 + i, NR, number[$i]
      }
      print "</row>"
    }
    END { print "</sst>" >texts; print "</sheetData></worksheet>" }' >xl/worksheets/sheet1.xml
  zip -qrm "$work/$1.xlsx" .
)
timed() {
  env time -o "$work/time" -f '%e %U %S %M' "$work/assent" "${@:2}" >"$work/out" 2>"$work/log" || { cat "$work/log" >&2; exit 1; }
  awk -v what="$1" '{ printf "%-28s %6.1f s %6.1f s of CPU %5d MB\n", what, $1, $2 + $3, $4 / 1024 }' "$work/time"
}
post() { curl -fsS -o /dev/null -H 'Content-Type: application/json' -d "$2" "${@:3}" "http://127.0.0.1:$port$1"; }
# A crowd, and then one at a time, which shows each wait.
signups() {
  { "$work/bench" -url "http://127.0.0.1:$port" -smtp $((port + 1)) -mode signup -seconds 3 -drain 1m || true; } |
    grep -oE '"(accepted_per_s|p99_ms|errors)":[0-9.]+' | xargs echo "  64 clients:"
  for i in $(seq 100); do
    post /api/newsletter/subscribe '{"email": "one@example.org", "consent": true}' -w '%{time_total}\n'
    sleep "0.0$((i % 5))"
  done | sort -n | awk '{ took[NR] = $1 * 1000 } END { printf "  one client: median %.0f ms, worst %.0f ms\n", took[50], took[100] }'
}

"$work/assent" serve >"$work/server.log" 2>&1 &
curl -fsS --retry 30 --retry-connrefused --retry-delay 1 -o /dev/null "http://127.0.0.1:$port/readyz" 2>/dev/null

list "$rows" a
timed "dry run" import "$work/a.csv" --consent-source bench --dry-run
timed "import" import "$work/a.csv" --consent-source bench
timed "import, a second time" import "$work/a.csv" --consent-source bench
workbook a
timed "dry run of a workbook" import "$work/a.xlsx" --consent-source bench --dry-run
timed "export subscribers, CSV" export subscribers
echo "  $(($(wc -l <"$work/out") - 1)) rows"
timed "export subscribers, JSONL" export subscribers --format jsonl
timed "export ledger, CSV" export ledger

echo "Signups alone:"
signups
list "$rows" b
echo "0.0@example.org,,,unsubscribed,,," >>"$work/b.csv" # the first to be written
timed "import, beside signups" import "$work/b.csv" --consent-source bench >"$work/beside" &
importing=$!
until post /v1/subscribers/lookup '{"email": "0.0@example.org"}' -H "Authorization: Bearer $ASSENT_API_KEY" 2>/dev/null; do
  kill -0 "$importing"
  sleep 0.1
done
echo "Signups during an import:"
signups
[ ! -s "$work/beside" ] || echo "The import ended before the signups did: use more rows."
wait "$importing"
cat "$work/beside"
