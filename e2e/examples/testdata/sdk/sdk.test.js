// Runs in an empty project that has installed the SDK's tarball, against the real server.

import assert from "node:assert/strict"
import { createHmac } from "node:crypto"
import { test } from "node:test"
import { Assent, AssentError, verifyWebhook, webhookHandler } from "@assent-mail/sdk"
import { confirmMail, pressButton, waitForMail } from "@assent-mail/sdk/testing"

// Next.js's edge runtime lacks this, so the SDK must do without.
Reflect.deleteProperty(AbortSignal, "any")

const options = { url: process.env.ASSENT_URL, apiKey: process.env.ASSENT_API_KEY }
const assent = new Assent(options)

/** @type {<T>(items: AsyncIterable<T>) => Promise<T[]>} */
async function all(items) {
  const found = []
  for await (const item of items) found.push(item)
  return found
}

/**
 * Returns a client whose first tries end in these faults, and the keys that its tries carried.
 * @param {(typeof fetch)[]} faults
 */
function failing(...faults) {
  /** @type {(string | null)[]} */
  const keys = []
  /** @type {typeof fetch} */
  const send = (url, init) => {
    keys.push(new Headers(init?.headers).get("Idempotency-Key"))
    return (faults.shift() ?? fetch)(url, init)
  }
  return { client: new Assent({ ...options, fetch: send }), keys }
}

/** @type {typeof fetch} */
async function loseAnswer(url, init) {
  await (await fetch(url, init)).text()
  throw new TypeError("fetch failed")
}

/** @type {(status: number, headers?: HeadersInit) => typeof fetch} */
const proxyAnswers = (status, headers) => async () => new Response("<h1>A proxy</h1>", { status, headers })

test("a user is verified by the button, the token or the code", async () => {
  const { id } = await assent.createVerification({ user_id: 1, email: "ana@example.org", mode: "link_and_code" })
  const mail = await waitForMail(assent, "ana@example.org")
  await assert.rejects(pressButton({ ...mail, code: mail.code === "000000" ? "000001" : "000000" }), /did not confirm/)
  await pressButton(mail)
  assert.equal((await assent.call("GET /v1/email-verifications/{id}", { path: { id } })).status, "consumed")
  await assert.rejects(pressButton(mail), /no button/)

  const return_url = "https://app.example.org/account"
  await assent.createVerification({ user_id: 9, email: "back@example.org", return_url })
  const used = await confirmMail(assent, "back@example.org")
  await assert.rejects(pressButton(used), /leads straight to https:\/\/app.example.org\/account.*used already/)

  await assent.createVerification({ user_id: 2, email: "ben@example.org" })
  const { token } = await waitForMail(assent, "ben@example.org")
  assert.equal((await assent.consumeToken({ token })).user_id, "2")
  await assert.rejects(assent.consumeToken({ token }), { name: "AssentError", code: "already_consumed", status: 409 })

  const third = await assent.createVerification({ user_id: 3, email: "cat@example.org", mode: "code" })
  const { code } = await waitForMail(assent, "cat@example.org")
  assert.equal((await assent.consumeCode(third.id, code)).status, "consumed")
})

test("a reader subscribes, is listed page by page and exported, and leaves", async () => {
  await assent.subscribe({ email: "dan@example.org", consent: true })
  await confirmMail(assent, "dan@example.org")
  const body = new Blob(["email,status\neve@example.org,subscribed\n"])
  await assent.call("POST /v1/imports", { query: { list: "weekly", consent_source: "the old form" }, body })
  const readers = await all(assent.subscribers({ list: "weekly", status: "confirmed", limit: 1 }))
  assert.deepEqual(readers.map(reader => reader.email).sort(), ["dan@example.org", "eve@example.org"])
  const csv = await assent.response("GET /v1/exports/{what}", { path: { what: "subscribers" } })
  assert.match(await csv.text(), /dan@example\.org/)
  assert.equal((await assent.unsubscribe({ email: "dan@example.org" })).unsubscribed, true)
})

test("a test run's mail is confirmed", async () => {
  const run = await assent.call("POST /v1/test-runs", { body: {} })
  const email = `fay@${run.domain}`
  const { id } = await assent.createVerification({ user_id: `${run.user_id_prefix}1`, email })
  await confirmMail(assent, email, { runId: run.id })
  assert.equal((await assent.call("GET /v1/email-verifications/{id}", { path: { id } })).status, "consumed")
})

test("a lost answer is retried with the same key, and makes one verification", async () => {
  const { client, keys } = failing(loseAnswer)
  await client.createVerification({ user_id: 4, email: "gil@example.org" })
  assert.deepEqual(keys, [keys[0], keys[0]])
  assert.equal((await all(assent.each("GET /v1/email-verifications", { query: { user_id: "4" } }))).length, 1)
})

test("an idempotency key may be in any script", async () => {
  const create = () => assent.createVerification({ user_id: 40, email: "li@example.org" }, { idempotencyKey: "jörg-李-🙂" })
  assert.equal((await create()).id, (await create()).id)
})

test("a signup is retried only if nothing has happened", async () => {
  const { client, keys } = failing(proxyAnswers(429), loseAnswer)
  await assert.rejects(client.subscribe({ email: "hal@example.org", consent: true }), { code: "no_answer" })
  assert.equal(keys.length, 2)
})

test("a try that hangs ends at its time limit, or by the caller's signal", async ({ mock }) => {
  /** @type {typeof fetch} */
  const hang = (_, init) => new Promise((_, reject) => init?.signal?.addEventListener("abort", reject))
  const controller = new AbortController()
  const cancelled = failing(hang).client.call("GET /v1/lists", { signal: controller.signal })
  controller.abort(new Error("enough"))
  await assert.rejects(cancelled, /enough/)

  const timers = mock.method(globalThis, "setTimeout")
  const late = failing(hang).client.subscribe({ email: "hal@example.org", consent: true })
  const [expire, milliseconds] = timers.mock.calls[0].arguments
  assert.equal(milliseconds, 15_000)
  expire()
  await assert.rejects(late, { code: "no_answer", message: /within 15 seconds/ })
})

test("a connection that fails says why", async () => {
  const client = new Assent({ ...options, url: options.url?.replace("http:", "https:"), tries: 1 })
  await assert.rejects(client.call("GET /v1/lists"), { code: "no_answer", message: /GET \/v1\/lists \(E[A-Z_]+\)/ })
})

test("a malformed key or secret is named, and not quoted", () => {
  assert.throws(() => new Assent({ ...options, apiKey: "Keep this key now\nassent_123" }),
    { message: "Assent's apiKey has a line break in it." })
  assert.throws(() => verifyWebhook("my secret!", "{}", {}),
    { name: "TypeError", message: "The secret for Assent's webhooks must be whsec_ and then base64." })
})

test("errors name their cause", async () => {
  await assert.rejects(assent.createVerification({ user_id: 5, email: "no" }), { code: "invalid_field", field: "email" })
  const twice = { user_id: 6, email: "ida@example.org" }
  const first = await assent.createVerification(twice, { idempotencyKey: "one" })
  assert.equal((await assent.createVerification(twice, { idempotencyKey: "one" })).id, first.id)
  await assert.rejects(assent.createVerification(twice),
    error => error instanceof AssentError && error.code === "cooldown" && !!error.retryAfter && !!error.requestId)
  for (const id of ["..", "", "../lists"]) {
    await assert.rejects(assent.call("GET /v1/subscribers/{id}", { path: { id } }), { code: "not_found" })
  }
  for (const fault of [proxyAnswers(200), proxyAnswers(503, { "Retry-After": "60" })]) {
    await assert.rejects(failing(fault).client.call("GET /v1/lists"), { code: "unexpected_answer" })
  }
  await assert.rejects(assent.call("GET /v1/lists", { signal: AbortSignal.abort() }), { name: "AbortError" })
  assert.throws(() => new Assent({ ...options, apiKey: undefined }), /apiKey is empty/)
  assert.throws(() => new Assent({ ...options, url: "assent.example.org" }), /url must be/)
})

test("the feed starts over when its position is gone, and goes on after a failure", async () => {
  /** @type {number | null} */
  let position = 1e12
  /** @type {(number | string)[]} */
  const steps = []
  /** @type {import("@assent-mail/sdk").Feed} */
  const feed = {
    loadPosition: () => position,
    savePosition: seq => (position = seq),
    startOver: () => steps.push(`start over at ${position}`),
    handle: ({ seq }) => steps.push(seq),
  }
  const failsOnTheSecond = { ...feed, handle: event => (steps.length < 2 ? feed.handle(event) : assert.fail("down")) }
  await assert.rejects(assent.catchUp(failsOnTheSecond), /down/)
  await assent.catchUp(feed)
  const events = await all(assent.each("GET /v1/events", { query: { limit: 5 } }))
  assert.ok(steps.length > 5)
  assert.deepEqual(steps, ["start over at null", ...events.slice(0, steps.length - 1).map(event => event.seq)])
})

test("only a webhook with a fresh signature is handled", async () => {
  const key = Buffer.from("the secret of this test"), secret = `whsec_${key.toString("base64")}`, body = '{"seq":7}'
  const signed = (at = Math.floor(Date.now() / 1000)) => ({
    "webhook-id": "1",
    "webhook-timestamp": String(at),
    "webhook-signature": `v1,${createHmac("sha256", key).update(`1.${at}.${body}`).digest("base64")}`,
  })
  /** @type {number[]} */
  const handled = []
  const endpoint = webhookHandler(secret, event => handled.push(event.seq))
  for (const [text, headers, status] of [[body, signed(), 204], [`${body} `, signed(), 401], [body, signed(1e9), 401]]) {
    assert.equal((await endpoint(new Request("http://127.0.0.1/", { method: "POST", body: text, headers }))).status, status)
  }
  assert.deepEqual(handled, [7])
  assert.equal(verifyWebhook(secret, body, signed()).seq, 7)
  assert.throws(() => verifyWebhook("", body, signed()), /secret .* is empty/)
})
