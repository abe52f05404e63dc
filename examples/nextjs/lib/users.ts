import type { FeedEvent, Subscriber, Verification } from "@assent-mail/sdk"
import Database from "libsql"
import { weekly } from "./assent"

const db = new Database("app.db")
db.exec(`
  PRAGMA busy_timeout = 5000;
  CREATE TABLE IF NOT EXISTS users (id TEXT PRIMARY KEY, email TEXT NOT NULL UNIQUE COLLATE NOCASE, verified_at TEXT);
  -- email is null unless the newsletter may go to it. seq is that of the latest event that was applied.
  CREATE TABLE IF NOT EXISTS subscribers (id TEXT PRIMARY KEY, email TEXT COLLATE NOCASE, seq INTEGER NOT NULL);
  CREATE TABLE IF NOT EXISTS feed (id INTEGER PRIMARY KEY, seq INTEGER);
`)

type User = { id: string; email: string }

/** Returns the user with that address, who may be new. */
export function addUser(email: string) {
  return db
    .prepare("INSERT INTO users (id, email) VALUES (?, ?) ON CONFLICT (email) DO UPDATE SET id = id RETURNING id, email")
    .get(crypto.randomUUID(), email.trim()) as User
}

export function allUsers() {
  return db
    .prepare("SELECT id, email, verified_at, EXISTS (SELECT 1 FROM subscribers s WHERE s.email = u.email) AS newsletter FROM users u ORDER BY email")
    .all() as (User & { verified_at: string | null; newsletter: number })[]
}

/** A consumed verification stays so, whatever comes later. It proves only the address that it was sent to. */
export function noteVerification({ status, consumed_at, user_id, email }: Verification) {
  if (status === "consumed") {
    db.prepare("UPDATE users SET verified_at = ? WHERE id = ? AND email = ? AND verified_at IS NULL").run(consumed_at, user_id, email)
  }
}

/** Takes events in any order and any number of times. It goes by the state in data, never by what the type says happened. */
export function apply({ type, seq, data }: FeedEvent) {
  if ("user_id" in data && "email" in data) return noteVerification(data)
  if (type.startsWith("verification.")) return // it was refused, or has been erased or pruned

  noteSubscriber(data, seq)
}

function noteSubscriber(data: Subscriber | { id: string }, seq: number) {
  const isReader = "subscriptions" in data && !data.suppressed && data.subscriptions.some(s => s.list === weekly.key && s.status === "confirmed")
  // The row of an erased subscriber stays, without the address, so that a late event cannot bring them back.
  db.prepare("INSERT INTO subscribers VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET email = excluded.email, seq = excluded.seq WHERE excluded.seq > seq")
    .run(data.id, isReader ? data.email : null, seq)
}

/** Any event overrides these rows. */
export const replaceSubscribers = db.transaction((subscribers: Subscriber[]) => {
  db.exec("DELETE FROM subscribers")
  for (const subscriber of subscribers) noteSubscriber(subscriber, 0)
})

/** Only the feed moves this. A webhook says nothing of the events before it. */
export const feedPosition = {
  loadPosition: () => (db.prepare("SELECT seq FROM feed").get() as { seq: number | null } | undefined)?.seq ?? null,
  savePosition: (seq: number | null) => db.prepare("REPLACE INTO feed VALUES (?, ?)").run(1, seq),
}
