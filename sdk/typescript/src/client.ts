import { AssentError } from "./errors.js"
import { type AnyInput, type Options, Transport } from "./transport.js"
import type { Arguments, CallOptions, FeedEvent, Input, Item, JSONRoute, Output, PagedRoute, Route, Schemas } from "./types.js"

/** How an app follows the feed. Each function may be async. */
export interface Feed {
  /** Returns what `savePosition` was last given, or null at first. */
  loadPosition(): number | null | Promise<number | null>
  savePosition(seq: number | null): unknown
  /** Replaces your copy of the subscribers. It is called while there is no position, and after events were missed. */
  startOver(): unknown
  /** Gets events in order. After a crash it may get the last one again. */
  handle(event: FeedEvent): unknown
}

/** Calls Assent's private API. It holds the key, so keep it on the server. A call that fails throws an AssentError. */
export class Assent {
  readonly #transport: Transport

  constructor(options: Options) {
    this.#transport = new Transport(options)
  }

  /** Calls any route, and returns its JSON. */
  call<R extends JSONRoute>(route: R, ...[input]: Arguments<R>): Promise<Output<R>> {
    return this.#transport.send(route, (input ?? {}) as AnyInput, readJSON<Output<R>>)
  }

  /** Calls any route, and leaves the answer unread: for an export, a page to print, or a header such as ETag. */
  response<R extends Route>(route: R, ...[input]: Arguments<R>): Promise<Response> {
    return this.#transport.send(route, (input ?? {}) as AnyInput, async response => response)
  }

  /** Yields every item of a paged route, and fetches each page when it gets to it. */
  async *each<R extends PagedRoute>(route: R, ...[input]: Arguments<R>): AsyncGenerator<Item<R>> {
    type Page = { data: Item<R>[]; next: string | null }
    let asked = (input ?? {}) as AnyInput
    for (;;) {
      const page = await this.#transport.send(route, asked, readJSON<Page>)
      yield* page.data
      if (page.next === null) return
      asked = { ...asked, query: { ...asked.query, after: page.next } }
    }
  }

  /** Mails a link and a code to a user, once for each idempotency key. */
  createVerification(body: Schemas["CreateVerificationRequest"], options?: CallOptions) {
    return this.call("POST /v1/email-verifications", { ...options, body })
  }

  /** Uses a verification up by its link's token. Call it on a POST only, because mail scanners follow links. */
  consumeToken(body: Schemas["ConsumeTokenRequest"], options?: CallOptions) {
    return this.call("POST /v1/email-verifications/consume", { ...options, body })
  }

  /** Uses a verification up by its code. */
  consumeCode(id: string, code: string, options?: CallOptions) {
    return this.call("POST /v1/email-verifications/{id}/consume", { ...options, path: { id }, body: { code } })
  }

  /** Starts a newsletter's double opt-in. It has no challenge or IP limit, unlike the signup form. */
  subscribe(body: Schemas["SubscribeRequest"], options?: Pick<CallOptions, "signal">) {
    return this.call("POST /v1/subscriptions", { ...options, body })
  }

  /** Records an opt-out from one list, or from all. */
  unsubscribe(body: Schemas["UnsubscribeRequest"], options?: Pick<CallOptions, "signal">) {
    return this.call("POST /v1/unsubscribes", { ...options, body })
  }

  /** Yields the subscribers that match. */
  subscribers(query?: Input<"GET /v1/subscribers">["query"]) {
    return this.each("GET /v1/subscribers", { query })
  }

  /** Handles the feed up to its present end. Call it from a timer or a cron job, one call at a time. */
  async catchUp(feed: Feed, options?: Pick<CallOptions, "signal">): Promise<void> {
    let position = await feed.loadPosition()
    for (;;) {
      if (!position) await feed.startOver()
      try {
        const query = { after: position ? String(position) : undefined }
        for await (const event of this.each("GET /v1/events", { ...options, query })) {
          await feed.handle(event)
          await feed.savePosition(event.seq)
        }
        return
      } catch (error) {
        if (!(error instanceof AssentError && error.code === "feed_position_gone")) throw error
        // The position goes first, so that a crash while starting over leads to starting over again.
        position = null
        await feed.savePosition(null)
      }
    }
  }
}

async function readJSON<T>(response: Response): Promise<T> {
  if (response.headers.get("Content-Type")?.startsWith("application/json")) return response.json()
  await response.body?.cancel()
  const error = new AssentError("unexpected_answer", "The answer is not JSON. Check Assent's URL, or use response().")
  throw Object.assign(error, { status: response.status })
}
