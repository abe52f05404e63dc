import { assent } from "./assent"
import { apply, feedPosition } from "./users"

async function catchUp() {
  for (let more = true; more; ) {
    const { data: page, error } = await assent.GET("/v1/events", { params: { query: { after: feedPosition.get() } } })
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
