// Sends a call, and tries it again where that is safe.

import { AssentError, errorOf } from "./errors.js"
import type { CallOptions, Route } from "./types.js"

export interface Options {
  /** Where Assent is, such as https://assent.example.org. It may have a path. */
  url: string | undefined
  apiKey: string | undefined
  /** How often a call is tried at most. The default is 4, and 1 turns retries off. */
  tries?: number
  /** Sends each try, in place of the global fetch. */
  fetch?: typeof fetch
}

export interface AnyInput extends CallOptions {
  path?: Record<string, string>
  query?: Record<string, unknown>
  headers?: Record<string, string>
  body?: unknown
}

const tryMilliseconds = 15_000
const firstPauseMilliseconds = 250
const longestPauseMilliseconds = 10_000

/** These routes take an idempotency key, which makes a repeat safe. */
const keyed: Route[] = [
  "POST /v1/email-verifications",
  "POST /v1/email-verifications/consume",
  "POST /v1/email-verifications/{id}/consume",
]
/** A repeat of these changes nothing and gets the same answer, as with any GET. */
const repeatable: Route[] = [
  "POST /v1/access-reports",
  "POST /v1/eligibility",
  "POST /v1/email-verifications/lookup",
  "POST /v1/email-verifications/{id}/cancel",
  "POST /v1/proofs/lookup",
  "POST /v1/subscribers/lookup",
  "POST /v1/suppressions",
  "POST /v1/unsubscribes",
]
/** These take as long as their file needs, so only the caller's signal ends them. */
const untimed: Route[] = ["POST /v1/imports", "GET /v1/exports/{what}"]

export class Transport {
  // Private fields keep the key out of a log that prints the client.
  readonly #url: string
  readonly #apiKey: string
  readonly #tries: number
  readonly #fetch?: typeof fetch

  constructor({ url, apiKey, tries = 4, fetch }: Options) {
    if (!url || !/^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/.test(url)) {
      throw new TypeError("Assent's url must be like https://assent.example.org, with no user, query or fragment.")
    }
    if (!apiKey?.trim()) throw new TypeError("Assent's apiKey is empty.")
    // Headers would refuse this too, but with the key in its message.
    if (/[\r\n]/.test(apiKey.trim())) throw new TypeError("Assent's apiKey has a line break in it.")
    if (!Number.isInteger(tries) || tries < 1) throw new TypeError("The option tries must be a whole number from 1.")
    this.#url = url.replace(/\/+$/, "")
    this.#apiKey = apiKey.trim()
    this.#tries = tries
    this.#fetch = fetch
  }

  /** Reading the answer is part of each try, so that an answer which breaks off is asked for again. */
  async send<T>(route: Route, input: AnyInput, read: (response: Response) => Promise<T>): Promise<T> {
    const [method, template] = route.split(" ")
    const url = this.#url + pathOf(template, input)
    const headers = new Headers({ ...input.headers, Authorization: `Bearer ${this.#apiKey}` })
    const body = input.body instanceof Blob ? input.body : JSON.stringify(input.body)
    if (body) headers.set("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json")
    if (keyed.includes(route)) headers.set("Idempotency-Key", asASCII(input.idempotencyKey || crypto.randomUUID()))
    const isSafe = method === "GET" || keyed.includes(route) || repeatable.includes(route)

    for (let tried = 1; ; tried++) {
      input.signal?.throwIfAborted()
      const { signal, release } = untimed.includes(route) ? { signal: input.signal } : withTimeLimit(input.signal)
      try {
        // The API never redirects, and following a redirect would send a token to another host.
        const response = await (this.#fetch ?? fetch)(url, { method, headers, body, signal, redirect: "manual" })
        if (!response.ok) throw await errorOf(response)
        return await read(response)
      } catch (cause) {
        input.signal?.throwIfAborted()
        const error = cause instanceof AssentError ? cause : noAnswer(route, cause, signal?.aborted)
        const pause = Math.max(backOff(tried), 1000 * (error.retryAfter ?? 0))
        if (tried === this.#tries || pause > longestPauseMilliseconds || !mayRetry(error, isSafe)) throw error
        await sleep(pause, input.signal)
      } finally {
        release?.()
      }
    }
  }
}

/** Node's fetch says only "fetch failed", and keeps a code such as ECONNREFUSED in its own cause. */
function noAnswer(route: Route, cause: unknown, timedOut?: boolean) {
  const code = (cause as { cause?: { code?: unknown } } | undefined)?.cause?.code
  const why = timedOut ? ` within ${tryMilliseconds / 1000} seconds` : typeof code === "string" ? ` (${code})` : ""
  return new AssentError("no_answer", `Assent did not answer ${route}${why}.`, { cause })
}

/** AbortSignal.any would do this, but Next.js's edge runtime lacks it. */
function withTimeLimit(callers?: AbortSignal): { signal: AbortSignal; release?: () => void } {
  const controller = new AbortController()
  const abort = () => controller.abort()
  const timer = setTimeout(abort, tryMilliseconds)
  callers?.addEventListener("abort", abort)
  return {
    signal: controller.signal,
    release() {
      clearTimeout(timer)
      callers?.removeEventListener("abort", abort)
    },
  }
}

/** A key is often made of a name or an address, and runtimes refuse or garble a header that is not ASCII. */
const asASCII = (key: string) => key.replace(/\P{ASCII}+/gu, encodeURIComponent)

function pathOf(template: string, { path = {}, query = {} }: AnyInput) {
  const filled = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    // An ID from a visitor must not name another route, as "" and ".." would. No record has the ID "-".
    return /^\.*$/.test(path[name]) ? "-" : encodeURIComponent(path[name])
  })
  const search = new URLSearchParams()
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) search.append(name, String(value))
  }
  return String(search) ? `${filled}?${search}` : filled
}

function mayRetry({ code, status }: AssentError, isSafe: boolean) {
  // Assent's own 429s last too long for a retry to help, unlike a proxy's.
  const nothingHappened = code === "overloaded" || (code === "unexpected_answer" && status === 429)
  const outcomeUnknown = code === "no_answer" || ([502, 503, 504].includes(status) && code !== "restore_pending")
  return nothingHappened || (outcomeUnknown && isSafe)
}

function backOff(tried: number) {
  return Math.min(firstPauseMilliseconds * 2 ** (tried - 1), longestPauseMilliseconds) * (1 - Math.random() / 2)
}

/** The caller's signal ends a pause early. */
function sleep(milliseconds: number, signal?: AbortSignal) {
  return new Promise<void>(resume => {
    const timer = setTimeout(wake, milliseconds)
    signal?.addEventListener("abort", wake)
    function wake() {
      clearTimeout(timer)
      signal?.removeEventListener("abort", wake)
      resume()
    }
  })
}
