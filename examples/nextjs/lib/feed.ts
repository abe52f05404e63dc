import { assent, type Subscriber, weekly } from "./assent"
import { apply, feedPosition, replaceSubscribers } from "./users"

/** Gets what is older than the feed. What changes meanwhile is in the feed. */
async function copyReaders() {
  const confirmed: Subscriber[] = []
  let after: string | undefined
  do {
    const { data: page, error } = await assent.GET("/v1/subscribers", { params: { query: { list: weekly.key, status: "confirmed", after } } })
    if (!page) throw new Error(error?.detail ?? "Assent did not answer")
    confirmed.push(...page.data)
    after = page.next ?? undefined
  } while (after)
  replaceSubscribers(confirmed)
}

async function catchUp(): Promise<void> {
  if (!feedPosition.get()) await copyReaders()
  for (let more = true; more; ) {
    const { data: page, error } = await assent.GET("/v1/events", { params: { query: { after: feedPosition.get() } } })
    if (error?.code === "feed_position_gone") {
      feedPosition.forget() // events were missed, so start over
      return catchUp()
    }
    if (!page) throw new Error(error?.detail ?? "Assent did not answer")
    for (const event of page.data) {
      apply(event)
      feedPosition.set(event.seq)
    }
    more = page.next !== null
  }
}

/** Reads the feed now and every minute, for what no webhook brought. */
export async function followFeed() {
  await catchUp().catch(error => console.error("The feed:", error))
  setTimeout(followFeed, 60_000).unref()
}
