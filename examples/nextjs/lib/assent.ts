import { Assent } from "@assent-mail/sdk"

/** For the server only: it holds the key. */
export const assent = new Assent({ url: process.env.ASSENT_URL, apiKey: process.env.ASSENT_API_KEY })

/** As in assent.toml. The version tells the ledger which words the sign-up's checkbox showed. */
export const weekly = { key: "weekly", formVersion: "2026-09", consentText: "Send me The Weekly by email. I can leave at any time." }
