import { Webhook } from "standardwebhooks"
import type { FeedEvent } from "@/lib/assent"
import { apply } from "@/lib/users"

export async function POST(request: Request) {
  const webhook = new Webhook(process.env.ASSENT_WEBHOOK_SECRET ?? "")
  let event: FeedEvent
  try {
    // The signature is of the body as it came, so it is read as text.
    event = webhook.verify(await request.text(), Object.fromEntries(request.headers)) as FeedEvent
  } catch {
    return new Response("The signature is wrong.", { status: 401 })
  }
  apply(event) // if it throws, Assent gets a 500 and sends the event again
  return new Response(null, { status: 204 })
}
