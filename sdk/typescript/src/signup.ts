// The browser's side of a signup. It needs no key, but the site must be in allowed_origins.

import type { Schemas } from "./types.js"

/** The end of a signup. It has a message if it was accepted, and otherwise a detail that says what is wrong. */
export type Outcome = { message?: string; detail?: string; field?: string }

const at = (url: string, path: string) => `${url.replace(/\/+$/, "")}/${path}`

// The solver and the waiting line come from the server, so that they always fit its challenges.
const load = (url: string) => import(/* webpackIgnore: true */ /* @vite-ignore */ url)

/** Returns the lists' wording, their fields and the form's labels. */
export async function describeForm(url: string, query: URLSearchParams): Promise<Schemas["SignupForm"]> {
  const response = await fetch(at(url, `api/newsletter/form?${query}`)).catch(cause => {
    throw new Error(`Assent did not answer. Is "${location.origin}" in its allowed_origins?`, { cause })
  })
  if (!response.ok) throw new Error(`Assent has no form for ${query}: it answered ${response.status}.`)
  return response.json()
}

/** Sends a signup, solves the challenge if there is one, and waits in line if the mail is held. */
export async function sendSignup(url: string, signup: Schemas["PublicSignup"], onWait: () => void): Promise<Outcome> {
  // Without a Content-Type it needs no preflight.
  const post = (solution?: string) =>
    fetch(at(url, "api/newsletter/subscribe"), { method: "POST", body: JSON.stringify({ ...signup, solution }) })
  let answer = await (await post()).json()
  if (answer.code === "challenge_required") {
    const { solve } = await load(at(url, "solver.js"))
    answer = await (await post(await solve(answer.challenge))).json()
  }
  if (!answer.ticket) return answer
  onWait()
  const { waitInLine } = await load(at(url, "assets/line.js"))
  return waitInLine(answer.ticket)
}
