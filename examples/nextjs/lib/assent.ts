import createClient from "openapi-fetch"
import type { components, paths } from "./assent-api"

export type FeedEvent = components["schemas"]["FeedEvent"]
export type Problem = components["schemas"]["Problem"]
export type Subscriber = components["schemas"]["Subscriber"]
export type Verification = components["schemas"]["Verification"]

/** For the server only: it holds the key. */
export const assent = createClient<paths>({
  baseUrl: process.env.ASSENT_URL,
  headers: { Authorization: `Bearer ${process.env.ASSENT_API_KEY}` },
  fetch: request => fetch(request, { signal: AbortSignal.timeout(15_000) }),
})

/** As in assent.toml. The version tells the ledger which words the forms showed. */
export const weekly = { key: "weekly", formVersion: "2026-09", consentText: "Send me The Weekly by email. I can leave at any time." }
