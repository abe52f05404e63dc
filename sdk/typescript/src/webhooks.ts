import { Webhook } from "standardwebhooks"
import { AssentError } from "./errors.js"
import type { FeedEvent } from "./types.js"

/**
 * Returns the event in a webhook's body, which must be the text as it came, not parsed.
 * It throws `bad_signature` unless the body was signed with the secret within five minutes of now.
 */
export function verifyWebhook(
  secret: string | undefined,
  body: string,
  headers: Headers | Record<string, string | string[] | undefined>,
): FeedEvent {
  if (!secret) throw new TypeError("The secret for Assent's webhooks is empty.")
  if (typeof body !== "string") throw new TypeError("A webhook's body must be the text as it came, not parsed.")
  const webhook = verifierOf(secret)
  const plain = Symbol.iterator in headers ? Object.fromEntries(headers) : headers
  try {
    return webhook.verify(body, plain as Record<string, string>) as FeedEvent
  } catch (cause) {
    throw new AssentError("bad_signature", "The webhook's signature is missing, wrong or too old.", { cause })
  }
}

function verifierOf(secret: string) {
  try {
    return new Webhook(secret)
  } catch {
    throw new TypeError("The secret for Assent's webhooks must be whsec_ and then base64.")
  }
}

/**
 * Makes an endpoint that calls `handle` for each signed event. Events come in any order, and may come again.
 * If `handle` throws, so does the endpoint: your framework answers 500, and Assent sends the event again later.
 */
export function webhookHandler(secret: string | undefined, handle: (event: FeedEvent) => unknown) {
  return async (request: Request): Promise<Response> => {
    let event: FeedEvent
    try {
      event = verifyWebhook(secret, await request.text(), request.headers)
    } catch (error) {
      if (error instanceof AssentError) return new Response(error.message, { status: 401 })
      throw error
    }
    await handle(event)
    return new Response(null, { status: 204 })
  }
}
