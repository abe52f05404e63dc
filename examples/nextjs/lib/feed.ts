import { assent, weekly } from "./assent"
import { apply, feedPosition, replaceSubscribers } from "./users"

/** Gets what is older than the feed. What changes meanwhile is in the feed. */
async function startOver() {
  const confirmed = []
  for await (const subscriber of assent.subscribers({ list: weekly.key, status: "confirmed" })) confirmed.push(subscriber)
  replaceSubscribers(confirmed)
}

/** Reads the feed now and every minute, for what no webhook brought. */
export async function followFeed() {
  await assent.catchUp({ ...feedPosition, startOver, handle: apply }).catch(error => console.error("The feed:", error))
  setTimeout(followFeed, 60_000).unref()
}
